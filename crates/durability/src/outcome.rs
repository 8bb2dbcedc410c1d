//! Classification: pure functions from facts to an outcome.

use scathe_evidence::Ending;
use scathe_evidence::audit::Run;
use scathe_evidence::durability::{Case, Commit, Found, Observation, Outcome, Rerun};

use crate::due::Due;

/// What the cases of a plan are judged by.
pub struct Oracle<'a> {
    pub commits: &'a [Commit],
    /// The reader's run on each of them, if the plan has a reader.
    pub runs: &'a [Run],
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

/// The same for a writer that ran again. Its exit is judged apart.
pub fn reported_again(commits: &[Commit], rerun: &Rerun) -> usize {
    commits[..commits.len() - 1].iter().rposition(|commit| commit.lines <= rerun.lines).unwrap_or(0)
}

pub fn is_bad(outcome: Outcome) -> bool {
    matches!(outcome, Outcome::Wrong | Outcome::Unreadable | Outcome::Lost)
}

pub fn succeeded(run: &Run) -> bool {
    run.ending == Ending::exited(0)
}

/// Whether two runs tell of the same content. Two failures do so only if they fail in the same words.
pub fn is_alike(run: &Run, other: &Run) -> bool {
    run.ending == other.ending && run.output == other.output && (succeeded(run) || run.stderr == other.stderr)
}

impl Oracle<'_> {
    /// What a reader's run found. A reader may fail on the starting folder, and then failing in the same words is `old`.
    pub fn found(&self, run: &Run, due: Due) -> Found {
        let has_it = |&index: &usize| self.is_acceptable(index) && is_alike(run, &self.runs[index]);
        match due.date(&Vec::from_iter((0..self.runs.len()).filter(has_it))) {
            Some(index) => Found::Commit(index as u32),
            None if succeeded(run) => Found::Other,
            None => Found::Nothing,
        }
    }

    fn is_acceptable(&self, commit: usize) -> bool {
        commit == 0 || self.runs.get(commit).is_none_or(succeeded)
    }

    /// Gives the outcome that follows from a row's facts. `first` is the crash or the failing call that struck the
    /// writer. The row's own `outcome` is not read.
    pub fn classify(&self, first: &Case, row: &Observation) -> Outcome {
        let writer = row.writer.as_ref();
        let last = self.commits.len() - 1;
        let reported = match writer {
            Some(writer) => reported_again(self.commits, writer),
            None => reported(self.commits, first),
        };
        // Items are owed one by one, and what was found already says whether one is lacking.
        let has_items = self.commits.iter().any(|commit| commit.item.is_some());
        let promised = if has_items { 0 } else { reported };
        let claims_success = !has_items && writer.is_some_and(|writer| writer.ending == Ending::exited(0));
        // An obstacle in the reader's way does not matter if it gave acceptable content all the same.
        let is_doubted = writer.is_some_and(|writer| writer.doubt.is_some())
            || (!matches!(row.found, Found::Commit(_)) && row.doubt().is_some());

        match row.found {
            _ if writer.is_some_and(|writer| !writer.fired) => Outcome::NotFired,
            _ if is_doubted => Outcome::NoAnswer,
            Found::Other | Found::Gone | Found::Half => Outcome::Wrong,
            Found::Nothing => Outcome::Unreadable,
            Found::Lacking | Found::Behind => Outcome::Lost,
            Found::InDoubt => Outcome::NoAnswer,
            Found::Commit(index) if claims_success && (index as usize) < last => {
                // It had left the new state, until the power was cut.
                if writer.is_some_and(|writer| writer.unsynced.is_some()) {
                    Outcome::Lost
                } else {
                    Outcome::Wrong
                }
            }
            _ if row.reader_crashed || writer.is_some_and(|writer| writer.crashed) => Outcome::Crash,
            Found::Commit(index) if (index as usize) < promised => Outcome::Lost,
            Found::Commit(0) => Outcome::Old,
            Found::Commit(_) => Outcome::New,
        }
    }
}

#[cfg(test)]
mod tests {
    use scathe_evidence::Sha256;
    use scathe_evidence::durability::Fault;

    use super::*;

    /// A writer of six calls, whose fourth prints a line.
    const COMMITS: [Commit; 3] = [
        Commit { at: 0, lines: 0, item: None },
        Commit { at: 3, lines: 1, item: None },
        Commit { at: 6, lines: 0, item: None },
    ];

    fn classify(at: u32, found: Found, writer: Option<Rerun>) -> Outcome {
        let case = Case {
            exited: at == 6,
            ..Case::after(if writer.is_some() { Fault::Io } else { Fault::Power }, at)
        };
        let row = Observation { writer, found, ..Observation::of(&case, Sha256::of(b"")) };
        Oracle { commits: &COMMITS, runs: &[] }.classify(&case, &row)
    }

    #[test]
    fn old_content_is_lost_only_once_newer_was_reported() {
        for (at, found, expected) in [
            (3, Found::Commit(0), Outcome::Old),
            (4, Found::Commit(0), Outcome::Lost),
            (4, Found::Commit(1), Outcome::New),
            (6, Found::Commit(1), Outcome::Lost),
            (6, Found::Commit(2), Outcome::New),
            (1, Found::Other, Outcome::Wrong),
            (1, Found::Nothing, Outcome::Unreadable),
        ] {
            assert_eq!(classify(at, found, None), expected, "{found:?} after {at} calls");
        }
    }

    #[test]
    fn a_writer_that_hides_a_failed_call_is_wrong() {
        for (fired, exit, expected) in
            [(true, 0, Outcome::Wrong), (true, 1, Outcome::Old), (false, 0, Outcome::NotFired)]
        {
            let writer = Rerun { fired, ending: Ending::exited(exit), ..Rerun::default() };
            assert_eq!(classify(1, Found::Commit(0), Some(writer)), expected);
        }
    }
}
