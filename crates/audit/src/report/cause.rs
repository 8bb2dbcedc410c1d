//! Findings grouped by cause, each group with its smallest damage.

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, HashMap, HashSet};

use scathe_engine::report::escape;
use scathe_evidence::Ending;
use scathe_evidence::Entry;
use scathe_evidence::audit::{Blame, Edit, Guard, Insert, Observation, Outcome};

use super::rows::CaseRow;
use super::tally::GRAVEST_FIRST;
use crate::group::{Group, Place, Symptom, damaged_bits};

/// What the reader did, in a few words.
pub fn symptom_words(symptom: Symptom, outcome: Outcome) -> String {
    match (symptom, outcome) {
        (Symptom::WrongOutput, _) => "wrong output".into(),
        (Symptom::RolledBack, _) => "rolled back to the older data".into(),
        (Symptom::DecoderFailed, _) => "accepted a file that the decoder fails on".into(),
        (Symptom::Signal(signal), _) => Ending { signal, ..Ending::default() }.to_string(),
        (Symptom::Panic, _) => "a panic or a sanitizer's report".into(),
        (Symptom::SignalThroughShell, _) => "killed by a signal behind a shell".into(),
        (_, Outcome::Hang) => "timed out".into(),
        (_, Outcome::Detected) => "stopped by the guard".into(),
        (_, Outcome::Refusal) => "reported failure".into(),
        (_, Outcome::Harmless) => "reported success with the right output".into(),
        (_, Outcome::NoAnswer) => "gave no answer of its own".into(),
        (_, Outcome::NotFired) => "never met the fault".into(),
        _ => "reported success".into(),
    }
}

/// Like [`symptom_words`] for one row, where the right output has `baseline_len` bytes.
pub fn row_words(row: &Observation, baseline_len: u64) -> String {
    match (Symptom::of(row), row.compared().map(|run| run.output.bytes.cmp(&baseline_len))) {
        (Symptom::WrongOutput, Some(Ordering::Less)) => "shorter output".into(),
        (Symptom::WrongOutput, Some(Ordering::Equal)) => "wrong output of the same length".into(),
        (Symptom::WrongOutput, Some(Ordering::Greater)) => "longer output".into(),
        (symptom, _) => symptom_words(symptom, row.outcome),
    }
}

/// What follows a group's outcome, such as `in payload: wrong output` or `by the reader's fault: checksum ignored`.
pub fn group_words(group: &Group) -> String {
    let files = group.files.map(|files| format!("in {}", escape::short(files, 80)));
    let (place, what) = match &group.place {
        Place::Cause(cause) => {
            let whose = cause.blame.map(|blame| format!("by the {}'s fault", blame.name()));
            let rolled_back =
                if group.symptom == Symptom::RolledBack { ", rolled back to the older data" } else { "" };
            (whose, format!("{}{rolled_back}", escape::short(&cause.name, 80)))
        }
        place => (place_words(place, files.is_some()), symptom_words(group.symptom, group.outcome)),
    };
    let resealed = group.resealed.then(|| "checksums repaired".into());
    let guard = (group.guard == Guard::On).then(|| "guard on".into());
    let parts: Vec<_> = [files, place, resealed, guard].into_iter().flatten().collect();
    if parts.is_empty() { format!("from {what}") } else { format!("{}: {what}", parts.join(", ")) }
}

fn place_words(place: &Place, is_in_folder: bool) -> Option<String> {
    Some(match place {
        Place::Cause(_) | Place::Region(Entry::BOOKKEEPING) => return None,
        Place::Region(name) if is_in_folder => escape::short(name, 40),
        Place::Region(name) => format!("in {}", escape::short(name, 40)),
        Place::PastTheEnd => "past the end".into(),
        Place::Cut => "when cut short".into(),
        Place::Moved => "when a part is moved".into(),
        Place::Dropped => "when a part is dropped".into(),
        Place::Repeated => "when a part is repeated".into(),
        Place::Damage(name) => format!("after {}", escape::short(name, 40)),
    })
}

/// Findings that probably have one cause.
pub struct Findings<'a> {
    pub group: Group<'a>,
    pub count: u64,
    /// The number of findings for each index in the tally's damages.
    pub damages: BTreeMap<usize, u64>,
    pub regions: BTreeMap<&'a str, u64>,
    pub smallest: CaseRow,
    /// Whether it is the first of its sort in the ranking.
    pub leads: bool,
}

impl Findings<'_> {
    /// What to do about it, as escaped text.
    pub fn remedy(&self) -> Option<String> {
        match (&self.group.place, self.group.outcome) {
            (Place::Cause(cause), _) => Some(escape::short(&cause.remedy, 400)),
            (Place::Damage(damage), Outcome::SilentError) => remedy_of_whole_file(damage).map(String::from),
            _ => None,
        }
    }
}

/// Explains a silent error that no file's map can. It blames nobody, since the folder may hold nothing to check by.
fn remedy_of_whole_file(damage: &str) -> Option<&'static str> {
    Some(match damage {
        "remove-file" => {
            "a file was gone, and the reader went on without it; list the files that belong, and fail if one is absent"
        }
        "swap-files" => {
            "two sound files had each other's content; store each file's hash with its name, and check it"
        }
        "stale-file" | "stale-block" => {
            "older content was taken for the current; list each file's hash with every write, and check it"
        }
        _ => return None,
    })
}

/// What a fault does to the file, in the terms in which a reader is mended.
#[derive(PartialEq, Eq, Hash)]
enum Sort {
    Changed,
    Cut,
    Dropped,
    Added,
    Moved,
    /// A fault of a whole file, a call or a transfer, by its name.
    Other(String),
}

impl Sort {
    fn of(row: &CaseRow) -> Self {
        let damage = row.case.damage();
        match row.case.edits().next() {
            Some(_) if damage.starts_with("stale-") => Self::Other(damage),
            Some(_) if row.cut => Self::Cut,
            Some(Edit { insert: None, .. }) => Self::Dropped,
            Some(Edit { remove: 0, .. }) => Self::Added,
            Some(Edit { insert: Some(Insert::Copy { .. }), .. }) => Self::Moved,
            Some(_) => Self::Changed,
            None => Self::Other(damage),
        }
    }
}

/// Holds one row a group.
#[derive(Default)]
pub struct FindingsByCause<'a>(HashMap<Group<'a>, Findings<'a>>);

impl<'a> FindingsByCause<'a> {
    pub fn add(&mut self, group: Group<'a>, damage: usize, region: &'a str, row: CaseRow) {
        let first = |group: &Group<'a>| Findings {
            group: group.clone(),
            count: 0,
            damages: BTreeMap::new(),
            regions: BTreeMap::new(),
            smallest: row.clone(),
            leads: false,
        };
        let cause = self.0.entry(group).or_insert_with_key(first);
        cause.count += 1;
        *cause.damages.entry(damage).or_default() += 1;
        *cause.regions.entry(region).or_default() += 1;
        if damaged_bits(&row.case) < damaged_bits(&cause.smallest.case) {
            cause.smallest = row;
        }
    }

    /// The reader's faults come first and the format's last, each by size. But the first group of each outcome
    /// leads, and so does the format's largest, so that neither a rare crash nor the format's remedy is crowded out.
    /// The first of each other sort of fault follows, so that many flips do not hide that a cut gets through too.
    pub fn ranked(self) -> Vec<Findings<'a>> {
        let rank = |cause: &Findings| match (cause.smallest.seen.blame(), cause.group.outcome) {
            (Some(Blame::Format), _) => 2,
            (None, Outcome::SilentError) => 1,
            _ => 0,
        };
        let mut causes: Vec<_> = self.0.into_values().collect();
        causes.sort_by(|one, other| {
            let key = |cause: &Findings| (rank(cause), Reverse(cause.count));
            key(one).cmp(&key(other)).then_with(|| one.group.cmp(&other.group))
        });
        let mut sorts = HashSet::new();
        for cause in &mut causes {
            cause.leads = sorts.insert((cause.group.outcome, rank(cause) == 2));
        }
        let gravity =
            |cause: &Findings| GRAVEST_FIRST.iter().position(|&outcome| outcome == cause.group.outcome);
        causes.sort_by_key(|cause| (!cause.leads, cause.leads.then(|| (rank(cause) == 2, gravity(cause)))));

        let mut faults = HashSet::new();
        for cause in &mut causes {
            cause.leads |= faults.insert((cause.group.outcome, Sort::of(&cause.smallest)));
        }
        causes.sort_by_key(|cause| !cause.leads);

        // The largest group is always shown, if only after those.
        if let Some(largest) = causes.iter_mut().min_by_key(|cause| Reverse(cause.count)) {
            largest.leads = true;
        }
        causes.sort_by_key(|cause| !cause.leads);
        causes
    }
}
