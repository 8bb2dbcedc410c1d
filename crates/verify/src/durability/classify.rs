//! From a state or a reader's run to what was found, and from that to the outcome.

use std::path::PathBuf;

use scathe_evidence::audit::Run;
use scathe_evidence::durability::{Case, Commit, Found, Observation, Outcome};
use scathe_evidence::{Ending, Fingerprint};

use super::state::{Entry, State};

fn went_well(ending: Ending) -> bool {
    ending == Ending::exited(0)
}

/// The reader's runs on the commits, with None for each that is not acceptable.
pub(super) fn acceptable_runs(runs: &[Run]) -> Vec<Option<&Run>> {
    let has_empty_end = runs.first().into_iter().chain(runs.last()).any(|run| run.output.bytes == 0);
    let inner = 1..runs.len().saturating_sub(1);
    let is_halfway = |run: &Run| !went_well(run.ending) || (run.output.bytes == 0 && !has_empty_end);
    runs.iter()
        .enumerate()
        .map(|(index, run)| Some(run).filter(|run| !(inner.contains(&index) && is_halfway(run))))
        .collect()
}

pub(super) fn found_by_reader(run: &Run, commits: &[Option<&Run>]) -> Found {
    let told = |run: &Run| (run.ending, run.output, Some(run.stderr).filter(|_| !went_well(run.ending)));
    match commits.iter().rposition(|commit| commit.map(told) == Some(told(run))) {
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
    pub fn new(old: &State, new: &State) -> Self {
        let is_file = |entry: Option<&Entry>| matches!(entry, Some(Entry::File(_)));
        let paths = old.keys().filter(|path| is_file(old.get(*path)) && is_file(new.get(*path)));
        Self { paths: paths.cloned().collect(), commits: Vec::new() }
    }

    pub fn add_commit(&mut self, state: &State, ends: [&State; 2]) {
        let ends = ends.map(|end| self.contents(end).collect::<Vec<_>>());
        let is_empty = |content: &Option<Fingerprint>| content.is_some_and(|content| content.bytes == 0);
        let sound = self.contents(state).enumerate().map(|(index, content)| {
            content.filter(|_| !is_empty(&content) || ends.iter().any(|end| is_empty(&end[index])))
        });
        self.commits.push(sound.collect());
    }

    pub fn never_change(&self) -> bool {
        self.commits.iter().flatten().all(|contents| Some(contents) == self.commits[0].as_ref())
    }

    pub fn found(&self, state: &State) -> Found {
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

    fn contents(&self, state: &State) -> impl Iterator<Item = Option<Fingerprint>> {
        self.paths
            .iter()
            .map(|path| if let Some(Entry::File(content)) = state.get(path) { Some(*content) } else { None })
    }
}

pub(super) fn outcome(case: &Case, row: &Observation, commits: &[Commit], acceptable: &[bool]) -> Outcome {
    let last = commits.len() - 1;
    if let Some(writer) = row.writer.filter(|writer| !writer.fired || writer.doubt.is_some()) {
        return if writer.fired { Outcome::NoAnswer } else { Outcome::NotFired };
    }
    let held = match row.found {
        Found::Commit(index) => index as usize,
        _ if row.reader.as_ref().is_some_and(|reader| reader.doubt.is_some()) => return Outcome::NoAnswer,
        Found::Other => return Outcome::Wrong,
        Found::Nothing => return Outcome::Unreadable,
    };
    let was_reported = |index: usize| match row.writer {
        Some(writer) => index < last && commits[index].lines <= writer.lines,
        None => case.exited || (index < last && commits[index].at < case.at),
    };
    if held < last && row.writer.is_some_and(|writer| went_well(writer.ending)) {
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
