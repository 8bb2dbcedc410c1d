//! How much of the target a PASS speaks for.

use std::collections::BTreeMap;
use std::ops::Range;

use scathe_engine::report::escape;
use scathe_engine::report::words::{counted, number, percent};
use scathe_evidence::audit::{Every, Guard, Insert, Lane, Regions, Selection};

use super::analysis::{Analysis, Part};
use super::rows::CaseRow;

/// The target is tracked in at most this many cells, which bounds the memory. A gap within one cell is not seen.
const MOST_CELLS: u64 = 1 << 16;

/// The bytes that cases changed where they lie.
pub struct Touched<'a> {
    regions: &'a Regions,
    cell_bytes: u64,
    /// For each cell, the span of the changes that begin in it.
    cells: BTreeMap<u64, Range<u64>>,
}

impl<'a> Touched<'a> {
    /// The files that do not match the patterns of `--files` count as touched, so that no gap is found in them.
    pub fn new(regions: &'a Regions, patterns: &[String]) -> Self {
        let cell_bytes = regions.bytes().div_ceil(MOST_CELLS).max(1);
        let mut touched = Self { regions, cell_bytes, cells: BTreeMap::new() };
        if let Some(tree) = regions.tree()
            && let Ok(chosen) = crate::folder::matching(tree, patterns)
        {
            let others =
                tree.entries().iter().enumerate().filter(|(index, _)| chosen.binary_search(index).is_err());
            for (_, entry) in others.filter(|(_, entry)| !entry.span.is_empty()) {
                touched.mark(entry.span.clone());
            }
        }
        touched
    }

    fn mark(&mut self, bytes: Range<u64>) {
        let span = self.cells.entry(bytes.start / self.cell_bytes).or_insert(bytes.clone());
        *span = span.start.min(bytes.start)..span.end.max(bytes.end);
    }

    pub fn add(&mut self, row: &CaseRow) {
        let Some(file) = self.regions.span(row.case.file.as_ref()) else { return };
        if row.seen.lane == Lane::Resealed {
            return;
        }
        for edit in row.case.edits() {
            // To lose or move a stretch shows nothing of whether its own bytes are checked.
            let moves_part = matches!(edit.insert, Some(Insert::Copy { .. })) && edit.remove > 8;
            if moves_part || !crate::data::keeps_length(edit) {
                continue;
            }
            let start = file.start.saturating_add(edit.offset).min(file.end);
            self.mark(start..start.saturating_add(edit.remove).min(file.end));
        }
    }

    /// The longest stretch that no case changed. `None` if no case changed any bytes in place.
    fn longest_gap(&self) -> Option<Range<u64>> {
        self.cells.first_key_value()?;
        let len = self.regions.bytes();
        let mut longest = 0..0;
        let mut reached = 0;
        for span in self.cells.values().chain([&(len..len)]) {
            if span.start.saturating_sub(reached) > longest.end - longest.start {
                longest = reached..span.start;
            }
            reached = reached.max(span.end);
        }
        Some(longest)
    }

    fn words(&self) -> Option<String> {
        let gap = self.longest_gap()?;
        if gap.is_empty() {
            return None;
        }
        let place = match self.regions.tree().and_then(|tree| tree.file_at(gap.start)) {
            Some(file) => {
                format!(
                    "{} of {}",
                    number(gap.start - file.span.start),
                    escape::short(file.path.as_bytes(), 60)
                )
            }
            None => number(gap.start),
        };
        let bytes = counted(gap.end - gap.start, "byte");
        Some(format!("The longest stretch that no case touched is {bytes}, from byte {place}."))
    }
}

impl Analysis<'_> {
    /// What was never tried, and what never mattered.
    pub fn coverage(&self) -> Option<String> {
        if matches!(self.audit.spec.selection, Selection::Chosen { .. } | Selection::Protocol { .. }) {
            return None;
        }
        let sentences: Vec<_> = self.touched.words().into_iter().chain(self.never_mattered()).collect();
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }

    /// Only changes that are spread evenly give a share of the file.
    fn never_mattered(&self) -> Option<String> {
        let tally = self.tallies.get(&Part { resealed: false, guard: Guard::Off })?;
        let (counts, is_sample, changes) = match self.audit.spec.selection {
            Selection::Every(Every::Bit) => (&tally.all, false, "flips"),
            Selection::Every(Every::Byte) => (&tally.all, false, "inverted bytes"),
            _ => (&tally.uniform, true, "random flips"),
        };
        let (harmless, total) = (counts.harmless, counts.total());
        if total == 0 {
            return None;
        }
        let within = self.within();
        let counted = format!("{} of {} {changes} changed nothing", number(harmless), number(total));
        Some(match share_in_words(harmless, total, is_sample) {
            Some(share) => format!("{share} of the bytes{within} never mattered to the reader: {counted}."),
            None if is_sample => format!("Most bytes{within} mattered to the reader: {counted}."),
            None => format!("Every byte{within} mattered to the reader: {counted}."),
        })
    }

    pub fn lone_part(&self) -> Option<String> {
        let spec = &self.audit.spec;
        // Faults of calls and transfers do not fall between parts, and nor does one damage that was chosen.
        if spec.traced
            || spec.http
            || !matches!(spec.selection, Selection::Drawn { .. } | Selection::Every(_))
        {
            return None;
        }
        let part = escape::short(spec.lone_part.as_ref()?, 40);
        let claim = if spec.format == "unknown" {
            format!("No mark repeats in this file. If it has only one {part}, that")
        } else {
            format!("This file has only one {part}, which")
        };
        Some(format!("{claim} hides any fault between two. Audit one with several as well."))
    }
}

/// Such as `About 40%`. Returns `None` for no share at all.
fn share_in_words(part: u64, whole: u64, is_sample: bool) -> Option<String> {
    if part == 0 {
        None
    } else if part * 100 < whole {
        Some("Under 1%".into())
    } else if part < whole && (whole - part) * 100 < whole {
        Some("Over 99%".into())
    } else if is_sample {
        Some(format!("About {}", percent(part, whole)))
    } else {
        Some(percent(part, whole))
    }
}
