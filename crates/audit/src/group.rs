//! What findings are grouped by. A report shows the smallest case of each group, and a run repeats that case.

use scathe_evidence::audit::{Case, Cause, Edit, Guard, Insert, Lane, Observation, Outcome, Regions};
use scathe_evidence::{Ending, Entry, Note};

/// What the findings with one cause have in common.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Group<'a> {
    /// Whether checksums were repaired.
    pub resealed: bool,
    /// The guard that they ran under.
    pub guard: Guard,
    /// Their outcome.
    pub outcome: Outcome,
    /// In a folder: the pattern of their files.
    pub files: Option<&'a str>,
    /// Their cause, or else where their damage lies.
    pub place: Place<'a>,
    /// What the reader did.
    pub symptom: Symptom,
}

/// The cause of a finding, or the nearest thing to it that is known.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Place<'a> {
    /// The map or another reader showed the cause.
    Cause(Cause),
    /// The damage lies in regions of this name.
    Region(&'a str),
    /// Bytes were added after the last.
    PastTheEnd,
    /// The file was cut short. A reader that misses cuts in twenty header fields has one fault, and not twenty.
    Cut,
    /// A stretch of several regions, such as a frame, changed places with another.
    Moved,
    /// Such a stretch was dropped.
    Dropped,
    /// Such a stretch was written twice.
    Repeated,
    /// The damage of this name is about a whole file or a call.
    Damage(String),
}

/// What the reader did, without the details that differ from case to case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Symptom {
    /// The output is wrong.
    WrongOutput,
    /// It is the output for the older subject.
    RolledBack,
    /// The reader accepted a file that the decoder fails on.
    DecoderFailed,
    /// A signal ended the reader.
    Signal(Option<i32>),
    /// It failed with a panic or a sanitizer's report.
    Panic,
    /// A signal ended a program that it had started.
    SignalThroughShell,
    /// The outcome says it all.
    Plain,
}

impl<'a> Group<'a> {
    /// The group of a row.
    pub fn of(case: &Case, row: &Observation, regions: &'a Regions) -> Self {
        let entry = regions.tree().zip(case.file.as_ref()).and_then(|(tree, file)| tree.find(file.as_path()));
        Self {
            resealed: row.lane == Lane::Resealed,
            guard: row.guard,
            outcome: row.outcome,
            files: entry.map(files_like),
            place: row.cause.clone().map_or_else(|| Place::of(case, regions), Place::Cause),
            symptom: Symptom::of(row),
        }
    }
}

/// Returns the name of the files whose findings are grouped with this one's.
fn files_like(entry: &Entry) -> &str {
    if !entry.is_file() {
        return "a folder";
    }
    // These share a kind only so that they take few cases. They are not alike.
    if entry.format == Entry::BOOKKEEPING
        && let Some(path) = entry.path.as_path().to_str()
    {
        return path;
    }
    &entry.group
}

impl<'a> Place<'a> {
    fn of(case: &Case, regions: &'a Regions) -> Self {
        let damage = case.damage();
        let (Some(edit), Some(file)) = (case.edits().next(), regions.span(case.file.as_ref())) else {
            return Self::Damage(damage);
        };
        let spans_regions = |from: u64, len: u64| {
            let start = file.start.saturating_add(from);
            regions.overlapping(start..start.saturating_add(len)).nth(1).is_some()
        };
        match edit.insert {
            _ if damage.starts_with("stale-") => Self::Damage(damage),
            _ if is_cut(case, regions) => Self::Cut,
            None if spans_regions(edit.offset, edit.remove) => Self::Dropped,
            Some(Insert::Copy { from, len }) if edit.remove == 0 && spans_regions(from, len) => {
                Self::Repeated
            }
            Some(Insert::Copy { .. }) if spans_regions(edit.offset, edit.remove) => Self::Moved,
            _ => regions.name_in(case.file.as_ref(), edit.offset).map_or(Self::PastTheEnd, Self::Region),
        }
    }
}

impl Symptom {
    /// The symptom of a row.
    pub fn of(row: &Observation) -> Self {
        let decoder_failed = row.decoder.as_ref().is_some_and(|run| run.ending != Ending::exited(0));
        match (row.outcome, row.compared()) {
            (Outcome::SilentError, _) if decoder_failed => Self::DecoderFailed,
            (Outcome::SilentError, _) if row.rolled_back => Self::RolledBack,
            (Outcome::SilentError, _) => Self::WrongOutput,
            (Outcome::Crash, Some(run)) => Self::Signal(run.ending.signal),
            _ if row.has_panicked() => Self::Panic,
            _ if row.notes.contains(&Note::SignalThroughShell) => Self::SignalThroughShell,
            _ => Self::Plain,
        }
    }
}

/// Whether a case cuts its file short, which says nothing of the byte where it starts.
pub fn is_cut(case: &Case, regions: &Regions) -> bool {
    let len = || regions.span(case.file.as_ref()).map(|file| file.end - file.start);
    let to_the_end = |edit: &Edit| Some(edit.offset.saturating_add(edit.remove)) == len();
    case.edits().next().is_some_and(|edit| edit.insert.is_none() && to_the_end(edit))
}

/// About how many bits a case changes.
pub fn damaged_bits(case: &Case) -> u64 {
    let bits = case.edits().map(|edit| match &edit.insert {
        Some(Insert::Xor(mask)) => edit.remove.saturating_mul(mask.count_ones().into()),
        Some(Insert::Bytes(bytes)) => edit.remove.max(bytes.0.len() as u64).saturating_mul(8),
        Some(
            Insert::Fill { len, .. }
            | Insert::Noise { len, .. }
            | Insert::Copy { len, .. }
            | Insert::Donor { len, .. },
        ) => edit.remove.max(*len).saturating_mul(8),
        Some(Insert::LineEnds(_)) | None => edit.remove.saturating_mul(8),
    });
    bits.fold(0, u64::saturating_add)
}
