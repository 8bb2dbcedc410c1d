//! A folder's outcomes, by kind of file.

use std::cmp::Reverse;
use std::collections::HashMap;

use scathe_engine::report::escape;
use scathe_engine::report::words::{counted, listed};
use scathe_evidence::audit::{Counts, Guard, Observation, Outcome};
use scathe_evidence::{Entry, Tree};

use super::rows::CaseRow;

const MOST_NAMED: usize = 4;

/// The files of one kind.
#[derive(Clone, Default)]
pub struct FileKind<'a> {
    pub pattern: &'a str,
    pub files: u64,
    pub bytes: u64,
    pub counts: Counts,
    /// The first of them whose damage never reached the output.
    unseen: Option<&'a Entry>,
    /// The first few of them whose damage gave wrong data.
    unprotected: Vec<&'a Entry>,
    /// How many of the silent errors came of swapping two files. The other file may be the one that matters.
    swaps: u64,
}

/// The kinds of file, by their pattern. There are none unless the target is a folder.
pub struct Files<'a>(HashMap<&'a str, FileKind<'a>>);

impl<'a> Files<'a> {
    pub fn new(tree: Option<&'a Tree>) -> Self {
        let mut kinds = HashMap::<_, FileKind>::new();
        for file in tree.into_iter().flat_map(Tree::files) {
            let kind = kinds.entry(file.group.as_str()).or_default();
            kind.pattern = &file.group;
            kind.files += 1;
            kind.bytes += file.bytes();
        }
        Self(kinds)
    }

    pub fn add(&mut self, file: &'a Entry, row: &CaseRow) {
        let Observation { guard, outcome, .. } = row.seen;
        let (Guard::Off, Some(kind)) = (guard, self.0.get_mut(file.group.as_str())) else { return };
        kind.counts.add(outcome);
        kind.swaps += u64::from(outcome == Outcome::SilentError && row.case.damage() == "swap-files");
        if outcome == Outcome::Accepted {
            kind.unseen.get_or_insert(file);
        } else if outcome == Outcome::SilentError
            && kind.unprotected.len() <= MOST_NAMED
            && kind.unprotected.iter().all(|known| known.path != file.path)
        {
            kind.unprotected.push(file);
        }
    }

    /// The least protected first.
    pub fn ranked(&self) -> Vec<FileKind<'a>> {
        let mut kinds: Vec<_> = self.0.values().cloned().collect();
        kinds.sort_by_key(|kind| {
            (Reverse((kind.counts.silent_error, kind.counts.accepted, kind.bytes)), kind.pattern)
        });
        kinds
    }

    /// Names the kinds whose faults gave wrong data, such as `zarr.json and c/*/* (16 files)`.
    pub fn unprotected(&self) -> Option<String> {
        let names = |kind: &FileKind| {
            // Many findings in a few files are no chance of the sample.
            let few = kind.unprotected.len() as u64;
            let are_singled_out =
                few <= MOST_NAMED as u64 && few < kind.files && kind.counts.silent_error > 3 * few;
            // Bookkeeping has no pattern that would say which files are meant.
            if are_singled_out || kind.unprotected.iter().all(|file| file.format == Entry::BOOKKEEPING) {
                return kind.unprotected.iter().map(|file| escape::short(file.path.as_bytes(), 80)).collect();
            }
            vec![kind.name()]
        };
        let mut kinds = self.ranked();
        kinds.retain(|kind| kind.counts.silent_error > 0);
        let is_read = |kind: &FileKind| kind.counts.silent_error > kind.swaps || kind.counts.refusal > 0;
        if kinds.iter().any(is_read) {
            kinds.retain(is_read);
        }
        named(kinds.iter().flat_map(names))
    }

    /// Names the files whose damage never reached the output. A kind that is unprotected is named as that.
    pub fn unseen(&self) -> Option<String> {
        let name = |kind: &FileKind| {
            let file = escape::short(kind.unseen?.path.as_bytes(), 60);
            if kind.counts.silent_error > 0 {
                return None;
            }
            Some(if kind.files == 1 {
                file
            } else {
                format!("{file} (one of {})", escape::short(kind.pattern, 60))
            })
        };
        named(self.ranked().iter().filter_map(name))
    }
}

impl FileKind<'_> {
    fn name(&self) -> String {
        let pattern = escape::short(self.pattern, 60);
        if self.files == 1 { pattern } else { format!("{pattern} ({})", counted(self.files, "file")) }
    }
}

fn named(mut names: impl Iterator<Item = String>) -> Option<String> {
    let mut shown: Vec<_> = names.by_ref().take(MOST_NAMED).collect();
    if let more @ 1.. = names.count() {
        shown.push(counted(more as u64, "more kind"));
    }
    (!shown.is_empty()).then(|| listed(shown))
}
