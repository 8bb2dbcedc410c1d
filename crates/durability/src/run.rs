//! Runs one shard: the controls, the cases, and a control again.

use scathe_engine::pool::{self, Work};
use scathe_engine::recheck::run_with_recheck;
use scathe_engine::{Evaluation, Result};
use scathe_evidence::durability::{Case, Control, Observation, Spec};
use scathe_evidence::{Folder, Journal};
use scathe_process::Program;

use crate::control::Calibration;
use crate::frozen::Frozen;
use crate::observe::observe;
use crate::session::{Runner, Session};

/// Runs the cases of a shard that are not yet in its journal, and finishes it.
pub fn run_shard(folder: &Folder, journal: Journal, evaluation: &Evaluation) -> Result<()> {
    let frozen = Frozen::open(folder)?;
    let session = Session::open(&frozen, Program::frozen, evaluation)?;
    run_with_recheck(journal, evaluation, |journal, _| {
        let calibration = Calibration::run(&session, journal.shard())?;
        record_control(journal, &calibration)?;

        let work = ShardWork { session: &session, calibration: &calibration };
        pool::run(&work, Spec::cases(folder)?, journal, evaluation, || Ok(()))?;

        // The cases count only if the reader still works after them.
        calibration.repeat(&mut session.runner(calibration.control.limits))?;
        record_control(journal, &calibration)
    })
}

fn record_control(journal: &mut Journal, calibration: &Calibration) -> Result<()> {
    let control = Control { after_cases: journal.recorded(), ..calibration.control.clone() };
    Ok(journal.append_control(&control)?)
}

struct ShardWork<'a> {
    session: &'a Session<'a>,
    calibration: &'a Calibration,
}

impl<'a> Work for ShardWork<'a> {
    type Case = Case;
    type Runner = Runner<'a>;
    type Done = Observation;

    fn start(&self) -> Result<Runner<'a>> {
        Ok(self.session.runner(self.calibration.control.limits))
    }

    fn run(&self, runner: &mut Runner, _: u64, case: Case) -> Result<Observation> {
        let (row, _) = observe(runner, self.calibration, &case)?;
        log::debug!("{}: {}", case.id, row.outcome.name());
        Ok(row)
    }

    fn weight(_: &Observation) -> usize {
        0
    }

    fn record(&self, journal: &mut Journal, row: Observation) -> Result<()> {
        Ok(journal.append_case([row])?)
    }
}
