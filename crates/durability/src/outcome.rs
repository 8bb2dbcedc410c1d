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
    let mut acceptable = Vec::new();
    for (index, run) in runs.iter().enumerate() {
        let is_end = index == 0 || index + 1 == runs.len();
        acceptable.push(is_end || (succeeded(run) && (run.output.bytes > 0 || !ends_have_content)));
    }
    acceptable
}

/// What a reader's run found. A reader may fail on the starting folder, and then failing in the same words is `old`.
pub fn found(run: &Run, commits: &[Run], acceptable: &[bool]) -> Found {
    match (0..commits.len()).rfind(|&index| acceptable[index] && is_alike(run, &commits[index])) {
        Some(index) => Found::Commit(index as u32),
        None if succeeded(run) => Found::Other,
        None => Found::Nothing,
    }
}

fn is_alike(run: &Run, other: &Run) -> bool {
    run.ending == other.ending && run.output == other.output && (succeeded(run) || run.stderr == other.stderr)
}

impl Oracle<'_> {
    /// Gives the outcome that follows from a row's facts. The row's own `outcome` is not read.
    pub fn classify(&self, case: &Case, row: &Observation) -> Outcome {
        let last = self.commits.len() - 1;
        let reported = match row.writer {
            Some(writer) => {
                self.commits[..last].iter().rposition(|commit| commit.lines <= writer.lines).unwrap_or(0)
            }
            None => reported(self.commits, case),
        };
        // The writer owes the latest acceptable commit that it had reported.
        let promised = self.acceptable[..=reported].iter().rposition(|&acceptable| acceptable).unwrap_or(0);
        let claims_success = row.writer.is_some_and(|writer| writer.ending == Ending::exited(0));
        // An obstacle in the reader's way does not matter if it gave acceptable content all the same.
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

#[cfg(test)]
mod tests {
    use scathe_evidence::Sha256;
    use scathe_evidence::durability::{Fault, Rerun};

    use super::*;

    /// A writer of six calls, whose fourth prints a line.
    const COMMITS: [Commit; 3] =
        [Commit { at: 0, lines: 0 }, Commit { at: 3, lines: 1 }, Commit { at: 6, lines: 0 }];

    fn classify(at: u32, found: Found, writer: Option<Rerun>) -> Outcome {
        let case = Case {
            id: String::new(),
            fault: if writer.is_some() { Fault::Io } else { Fault::Power },
            at,
            exited: at == 6,
            dropped: Vec::new(),
            torn: None,
            culprit: None,
            model: None,
            failing: None,
        };
        let row = Observation {
            id: String::new(),
            state: Sha256::of(b""),
            writer,
            reader: None,
            found,
            file: None,
            excerpt: None,
            message: String::new(),
            reader_crashed: false,
            outcome: Outcome::NoAnswer,
        };
        Oracle { commits: &COMMITS, acceptable: &[true; 3] }.classify(&case, &row)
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
            let writer = Rerun { fired, ending: Ending::exited(exit), lines: 0, crashed: false, doubt: None };
            assert_eq!(classify(1, Found::Commit(0), Some(writer)), expected);
        }
    }
}
