//! Times an audit's programs on the undamaged subject, for `--budget`.

use std::time::{Duration, Instant};

use scathe_engine::budget::{self, Pace};
use scathe_engine::limits::first_limits;
use scathe_engine::{Evaluation, Result, server};
use scathe_evidence::{At, Folder};
use scathe_process::Program;

use crate::first_control::FirstControl;
use crate::frozen::{Audit, Setup};
use crate::lineup::{Lineup, Settings};
use crate::reference::Reference;
use crate::snapshots;

/// About how many runs start a fresh process, whatever the number of cases: the controls, and the repeats of the
/// first findings.
const FRESH_RUNS: u32 = 16;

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
    let settings = Settings { snapshots: snapshots::are_allowed(&audit), ..first.settings(limits) };
    let mut lineup = Lineup::start(&audit, &settings)?;
    // The first run makes the copy, and starts the worker or takes the snapshot.
    lineup.health(&baseline)?;
    let case = budget::time(allowance, || lineup.health(&baseline).map(drop))?;
    // The other readers run on each finding, and every case may be one.
    let case = case + settings.against.iter().map(|other| other.elapsed).sum::<Duration>();

    let jobs = server::limit_jobs(audit.service.as_deref(), evaluation).jobs;
    Ok(Pace { case, fixed: fresh * FRESH_RUNS + WAIT, jobs })
}
