//! From a state or a reader's run to what was found, and from that to the outcome.

use std::path::PathBuf;

use scathe_evidence::audit::Run;
use scathe_evidence::durability::{Case, Commit, Found, Observation, Outcome};
use scathe_evidence::{Ending, Fingerprint};

use super::state::{FolderState, StateEntry};

fn went_well(ending: Ending) -> bool {
    ending == Ending::exited(0)
}

/// Returns the reader's runs on the commits, with `None` for each commit that is not acceptable. The start and the
/// end always are. One between them is not if the reader fails on it, or finds it empty where neither end is.
pub(super) fn acceptable_runs(runs: &[Run]) -> Vec<Option<&Run>> {
    let has_empty_end = runs.first().into_iter().chain(runs.last()).any(|run| run.output.bytes == 0);
    let mut acceptable = Vec::new();
    for (index, run) in runs.iter().enumerate() {
        let is_an_end = index == 0 || index + 1 == runs.len();
        let is_halfway = !went_well(run.ending) || (run.output.bytes == 0 && !has_empty_end);
        acceptable.push((is_an_end || !is_halfway).then_some(run));
    }
    acceptable
}

/// Whether two runs tell of the same content. Two failures do so only if they fail in the same words.
fn tell_the_same(one: &Run, other: &Run) -> bool {
    one.ending == other.ending
        && one.output == other.output
        && (went_well(one.ending) || one.stderr == other.stderr)
}

pub(super) fn found_by_reader(run: &Run, commits: &[Option<&Run>]) -> Found {
    match commits.iter().rposition(|commit| commit.is_some_and(|commit| tell_the_same(commit, run))) {
        Some(index) => Found::Commit(index as u32),
        None if went_well(run.ending) => Found::Other,
        None => Found::Nothing,
    }
}

/// The files that exist before and after, and what each holds at each acceptable commit.
pub(super) struct Files {
    paths: Vec<PathBuf>,
    pub commits: Vec<Option<Vec<Fingerprint>>>,
}

impl Files {
    pub fn new(old: &FolderState, new: &FolderState) -> Self {
        let is_file = |entry: Option<&StateEntry>| matches!(entry, Some(StateEntry::File(_)));
        let paths = old.keys().filter(|path| is_file(old.get(*path)) && is_file(new.get(*path)));
        Self { paths: paths.cloned().collect(), commits: Vec::new() }
    }

    /// Adds the next commit. It is not acceptable if one of the files is gone, or is empty although it is so at
    /// neither of the `ends`.
    pub fn add_commit(&mut self, state: &FolderState, ends: [&FolderState; 2]) {
        let ends = ends.map(|end| self.contents(end).collect::<Vec<_>>());
        let is_empty = |content: &Option<Fingerprint>| content.is_some_and(|content| content.bytes == 0);
        let sound = self.contents(state).enumerate().map(|(index, content)| {
            let is_halfway = is_empty(&content) && !ends.iter().any(|end| is_empty(&end[index]));
            if is_halfway { None } else { content }
        });
        self.commits.push(sound.collect());
    }

    pub fn never_change(&self) -> bool {
        self.commits.iter().flatten().all(|contents| Some(contents) == self.commits[0].as_ref())
    }

    /// Returns what a state holds. Where its files are of different commits, the oldest of those counts.
    pub fn found(&self, state: &FolderState) -> Found {
        let mut oldest = self.commits.len() - 1;
        for (index, content) in self.contents(state).enumerate() {
            let Some(content) = content else { return Found::Nothing };
            let holds_it =
                |commit: &Option<Vec<_>>| commit.as_ref().is_some_and(|contents| contents[index] == content);
            let Some(latest) = self.commits.iter().rposition(holds_it) else { return Found::Other };
            oldest = oldest.min(latest);
        }
        Found::Commit(oldest as u32)
    }

    fn contents(&self, state: &FolderState) -> impl Iterator<Item = Option<Fingerprint>> {
        self.paths.iter().map(|path| {
            if let Some(StateEntry::File(content)) = state.get(path) { Some(*content) } else { None }
        })
    }
}

pub(super) fn outcome(case: &Case, row: &Observation, commits: &[Commit], acceptable: &[bool]) -> Outcome {
    let last = commits.len() - 1;
    match row.writer {
        Some(writer) if !writer.fired => return Outcome::NotFired,
        Some(writer) if writer.doubt.is_some() => return Outcome::NoAnswer,
        _ => {}
    }
    let held = match row.found {
        Found::Commit(index) => index as usize,
        _ if row.reader.as_ref().is_some_and(|reader| reader.doubt.is_some()) => return Outcome::NoAnswer,
        Found::Other => return Outcome::Wrong,
        Found::Nothing => return Outcome::Unreadable,
    };

    // The writer reports a commit by printing its line, and the last one by exiting.
    let was_reported = |index: usize| match row.writer {
        Some(writer) => index < last && commits[index].lines <= writer.lines,
        None => case.exited || (index < last && commits[index].at < case.at),
    };
    if held < last && row.writer.is_some_and(|writer| went_well(writer.ending)) {
        // The writer reported success after a failed call, and its work is not all there.
        Outcome::Wrong
    } else if row.reader_crashed || row.writer.is_some_and(|writer| writer.crashed) {
        Outcome::Crash
    } else if (held + 1..=last).any(|later| acceptable[later] && was_reported(later)) {
        Outcome::Lost
    } else if held == 0 {
        Outcome::Old
    } else {
        Outcome::New
    }
}
