//! Times an audit's programs, for `--budget`.

use std::time::{Duration, Instant};

use scathe_engine::budget::{self, Pace};
use scathe_engine::limits::first_limits;
use scathe_engine::{Evaluation, Result, server};
use scathe_evidence::{At, Folder};
use scathe_process::Program;

use crate::first_control::FirstControl;
use crate::frozen::{Audit, Setup};
use crate::lineup::{Lineup, Settings};
use crate::outcome::succeeded;
use crate::reference::Reference;
use crate::snapshots;

/// The controls on the undamaged subject, which run one after another.
const CLEAN_CONTROLS: u32 = 3;
/// A reader that accepts random bytes gets more of them, and probes. It is also sure to have findings to repeat.
const MORE_IF_LENIENT: u32 = 8;
/// About how many fresh runs repeat the first findings, beyond what the cases' margin leaves room for. The threads
/// share them.
const REPEATS: u32 = 8;
/// About how often a worker is started or a copy made besides: for each thread, and to confirm a sample of answers.
const STARTS: u32 = 8;

/// The last control waits for another second.
const WAIT: Duration = Duration::from_secs(1);

/// Runs the first control of a plan, and then its programs as a case would, for about `allowance`.
pub fn pace(folder: &Folder, setup: Setup, allowance: Duration, evaluation: &Evaluation) -> Result<Pace> {
    let audit = Audit::open(folder, setup, Program::frozen, evaluation)?;
    let limits = first_limits(&audit.spec.tuning, audit.input_bytes());
    let started = Instant::now();
    let first = FirstControl::run(&audit, limits, None)?;
    let fresh = started.elapsed();

    let baseline = Reference::measure(first.runs.compared().answer.output.clone()).at(folder.path())?;
    // With a case's own limits, a hang on random bytes takes no longer here than in the controls.
    let limits = first.needs.limits(&audit.spec.tuning);
    let settings = Settings { snapshots: snapshots::are_allowed(&audit), ..first.settings(limits) };
    let mut lineup = Lineup::start(&audit, &settings)?;
    // The first run makes the copy, and starts the worker or takes the snapshot.
    lineup.health(&baseline)?;
    let case = budget::time(allowance, || lineup.health(&baseline).map(drop))?;
    // The other readers run on each finding, and every case may be one.
    let case = case + settings.against.iter().map(|other| other.elapsed).sum::<Duration>();

    let started = Instant::now();
    let is_lenient = succeeded(&lineup.run_on_noise(0)?.reader.run, &audit.spec.reading.ok_exits);
    let noise = started.elapsed().max(fresh);

    let jobs = server::limit_jobs(audit.service.as_deref(), evaluation).jobs;
    let start = fresh.saturating_sub(case);
    let fixed = noise + fresh * runs_beside_cases(is_lenient, budget::at_once(jobs)) + start * STARTS + WAIT;
    Ok(Pace { case, fixed, jobs })
}

/// Returns for how many fresh runs in a row an audit needs time, whatever the number of its cases.
fn runs_beside_cases(is_lenient: bool, threads: usize) -> u32 {
    let more = if is_lenient { MORE_IF_LENIENT } else { 0 };
    CLEAN_CONTROLS + more + REPEATS.div_ceil(threads as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_share_the_repeats_and_only_a_lenient_reader_has_more_controls() {
        for (is_lenient, threads, runs) in [(false, 1, 11), (false, 2, 7), (false, 64, 4), (true, 2, 15)] {
            assert_eq!(runs_beside_cases(is_lenient, threads), runs);
        }
    }
}
