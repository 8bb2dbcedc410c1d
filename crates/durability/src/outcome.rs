//! Classification: pure functions from facts to an outcome.

use scathe_evidence::Ending;
use scathe_evidence::audit::Run;
use scathe_evidence::durability::{Case, Commit, Found, Observation, Outcome};

/// What the cases of a plan are judged by.
pub struct Oracle<'a> {
    pub commits: &'a [Commit],
    /// For each of them, whether it is acceptable. A line may be printed halfway through a change.
    pub acceptable: &'a [bool],
}

/// The index of the last commit that the writer had reported when a case's fault struck.
pub fn reported(commits: &[Commit], case: &Case) -> usize {
    let last = commits.len().saturating_sub(1);
    if case.exited {
        last
    } else {
        commits[..last].iter().rposition(|commit| commit.at < case.at).unwrap_or(0)
    }
}

pub fn succeeded(run: &Run) -> bool {
    run.ending == Ending::exited(0)
}

/// Which commits are acceptable, given the reader's run on each. One between the ends must be readable, and must
/// not be empty where both ends have content.
pub fn acceptable(runs: &[Run]) -> Vec<bool> {
    let ends_have_content = [runs.first(), runs.last()].into_iter().flatten().all(|run| run.output.bytes > 0);
    let is_end = |index: usize| index == 0 || index + 1 == runs.len();
    let is_sound = |run: &Run| succeeded(run) && (run.output.bytes > 0 || !ends_have_content);
    runs.iter().enumerate().map(|(index, run)| is_end(index) || is_sound(run)).collect()
}

/// What a reader's run found. A reader may fail on the starting folder, and then failing in the same words is `old`.
pub fn found(run: &Run, commits: &[Run], acceptable: &[bool]) -> Found {
    let is_alike = |other: &Run| {
        run.ending == other.ending
            && run.output == other.output
            && (succeeded(run) || run.stderr == other.stderr)
    };
    match (0..commits.len()).rfind(|&index| acceptable[index] && is_alike(&commits[index])) {
        Some(index) => Found::Commit(index as u32),
        None if succeeded(run) => Found::Other,
        None => Found::Nothing,
    }
}

impl Oracle<'_> {
    /// The row's own outcome plays no part.
    pub fn classify(&self, case: &Case, row: &Observation) -> Outcome {
        let last = self.commits.len() - 1;
        let reported = match row.writer {
            Some(writer) => {
                self.commits[..last].iter().rposition(|commit| commit.lines <= writer.lines).unwrap_or(0)
            }
            None => reported(self.commits, case),
        };
        let promised = self.acceptable[..=reported].iter().rposition(|&acceptable| acceptable).unwrap_or(0);
        let claims_success = row.writer.is_some_and(|writer| writer.ending == Ending::exited(0));
        let is_doubted = row.writer.is_some_and(|writer| writer.doubt.is_some())
            || (!matches!(row.found, Found::Commit(_)) && row.doubt().is_some());
        match row.found {
            _ if row.writer.is_some_and(|writer| !writer.fired) => Outcome::NotFired,
            _ if is_doubted => Outcome::NoAnswer,
            Found::Other => Outcome::Wrong,
            Found::Nothing => Outcome::Unreadable,
            Found::Commit(index) if claims_success && (index as usize) < last => Outcome::Wrong,
            _ if row.reader_crashed || row.writer.is_some_and(|writer| writer.crashed) => Outcome::Crash,
            Found::Commit(index) if (index as usize) < promised => Outcome::Lost,
            Found::Commit(0) => Outcome::Old,
            Found::Commit(_) => Outcome::New,
        }
    }
}
