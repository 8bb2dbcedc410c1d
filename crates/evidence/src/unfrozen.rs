//! Recognises a folder in which a plan was begun and not frozen, so that an error can say so.

use std::fs::{self, File, TryLockError};
use std::path::Path;

/// The names that jobs give their inputs, apart from numbered ones.
const INPUT_NAMES: &[&str] = &[
    "calls.jsonl.zst",
    "cases.jsonl.zst",
    "corpus.jsonl.zst",
    "coverage.jsonl.zst",
    "donor",
    "files.jsonl.zst",
    "live",
    "older-files.jsonl.zst",
    "parent-profile.json",
    "printed",
    "profile.json",
    "protocol.md",
    "recoveries.jsonl.zst",
    "regions.jsonl.zst",
    "requests.jsonl.zst",
    "survey.json",
    "target",
    "truth",
    "written",
];

/// The plan while it is written. Under its own name, half of one would pass for damaged evidence.
pub(crate) const PARTIAL_PLAN: &str = "plan.json.partial";

/// A folder that a draft has begun, and that has no plan.
#[derive(Clone, Copy)]
pub(crate) enum Unfrozen {
    /// The draft's process still runs.
    InUse,
    /// It was killed before it could clean up.
    Abandoned,
}

impl Unfrozen {
    /// Returns `None` for a folder with anything in it that may be the user's, since the remedy is to delete it.
    pub(crate) fn at(path: &Path) -> Option<Self> {
        let inputs = path.join("inputs");
        let is_draft = inputs.symlink_metadata().ok()?.is_dir()
            && holds_only(path, |name| ["inputs", "origin.json", PARTIAL_PLAN].contains(&name))
            && holds_only(&inputs, is_input_name);
        if !is_draft {
            return None;
        }
        match File::open(inputs).ok()?.try_lock_shared() {
            Err(TryLockError::WouldBlock) => Some(Self::InUse),
            _ => Some(Self::Abandoned),
        }
    }

    /// What follows the folder's name when another draft is refused.
    pub(crate) fn description(self) -> &'static str {
        match self {
            Self::InUse => "is not empty: another scathe is preparing a plan in it",
            Self::Abandoned => "is not empty: scathe was killed while it prepared a plan there",
        }
    }
}

fn holds_only(folder: &Path, is_known: impl Fn(&str) -> bool) -> bool {
    let known = |entry: fs::DirEntry| entry.file_name().to_str().is_some_and(&is_known);
    fs::read_dir(folder).is_ok_and(|mut entries| entries.all(|entry| entry.is_ok_and(known)))
}

/// Whether a job gives an input this name.
fn is_input_name(name: &str) -> bool {
    match name.split_once('-') {
        Some(("control" | "fasta" | "file" | "sidecar" | "spare", number)) => number.parse::<u64>().is_ok(),
        _ => INPUT_NAMES.contains(&name),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{audit, check, durability, mutate};

    #[test]
    fn the_inputs_of_every_job_are_known() {
        let names = [
            audit::input::TARGET,
            audit::input::DONOR,
            audit::input::TRUTH,
            audit::input::CASES,
            audit::input::REGIONS,
            audit::input::FILES,
            audit::input::OLDER_FILES,
            audit::input::PROTOCOL,
            audit::Request::FILE,
            check::CASES,
            durability::input::CALLS,
            durability::input::LIVE,
            durability::input::PRINTED,
            durability::input::RECOVERIES,
            durability::input::WRITTEN,
            mutate::input::CORPUS,
            mutate::input::PROFILE,
            mutate::input::PARENT,
            mutate::input::PROTOCOL,
            mutate::Survey::INPUT,
            mutate::Survey::COVERAGE,
        ];
        for name in names {
            assert!(is_input_name(name), "{name}");
        }
        assert!(!is_input_name("notes.txt"));
    }
}
