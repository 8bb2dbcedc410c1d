//! Times the writer and the reader with nothing going wrong, for `--budget`.

use std::time::Duration;

use scathe_engine::budget::{self, Pace};
use scathe_engine::limits::first_limits;
use scathe_engine::{Evaluation, Result, server};
use scathe_evidence::Folder;
use scathe_evidence::durability::Fault;
use scathe_process::Program;

use crate::frozen::Frozen;
use crate::programs::Programs;
use crate::runner::Runner;

/// About how often the controls read a state, besides those of the commits.
const CONTROL_READS: u32 = 6;

/// The controls wait for another second.
const WAIT: Duration = Duration::from_secs(1);

/// Runs the programs of a plan as its cases would, for about `allowance`.
pub fn pace(folder: &Folder, allowance: Duration, evaluation: &Evaluation) -> Result<Pace> {
    let frozen = Frozen::open(folder)?;
    let (spec, store) = (&frozen.spec, frozen.store());
    let programs = Programs::locate(spec, &folder.origin()?, folder.path(), Program::frozen, evaluation)?;
    let limits = first_limits(&spec.tuning, store.start.content.len() + store.written.len());
    let mut runner = Runner::new(&programs, &frozen.start, limits);

    let read = budget::time(allowance / 2, || {
        let state = frozen.new_state();
        frozen.list(&state)?;
        runner.read(&state, store).map(drop)
    })?;
    let mut write = Duration::ZERO;
    if spec.faults.contains(&Fault::Io) {
        write = budget::time(allowance / 2, || runner.write(None).map(drop))?;
    }

    // The faults take turns, and only a failing call runs the writer again.
    let case = read + write / spec.faults.len().clamp(1, 2) as u32;
    let fixed = read * (spec.commits.len() as u32 + CONTROL_READS) + write + WAIT;
    Ok(Pace { case, fixed, jobs: server::limit_jobs(programs.writer.service(), evaluation).jobs })
}
