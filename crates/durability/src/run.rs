//! Runs one shard: the controls, the cases, and a control again. Then gives the run its summary.

use scathe_engine::pool::{self, Work};
use scathe_engine::recheck::run_with_recheck;
use scathe_engine::{Evaluation, Result};
use scathe_evidence::durability::{Case, Control, Observation, Spec, Summary};
use scathe_evidence::{At, Folder, Journal};
use scathe_process::Program;

use crate::control::{Calibration, is_blind};
use crate::frozen::Frozen;
use crate::observe::{Job, Runner};
use crate::versions::Versions;

/// Runs the cases of a shard that are not yet in its journal, and finishes it.
pub fn evaluate(folder: &Folder, journal: Journal, evaluation: &Evaluation) -> Result<()> {
    let frozen = Frozen::open(folder)?;
    let job = Job::open(&frozen, Program::frozen, evaluation)?;
    run_with_recheck(journal, evaluation, |journal, _| {
        let calibration = Calibration::run(&job, journal.shard())?;
        let control =
            |journal: &Journal| Control { after_cases: journal.recorded(), ..calibration.control.clone() };
        journal.append_control(&control(journal))?;
        pool::run(
            &ShardWork { job: &job, calibration: &calibration },
            Spec::cases(folder)?,
            journal,
            evaluation,
            || Ok(()),
        )?;
        calibration.repeat(&mut job.runner(calibration.control.limits))?;
        Ok(journal.append_control(&control(journal))?)
    })
}

/// Writes the summary and the seal of a folder whose shards are all done.
pub fn seal(folder: &Folder) -> Result<()> {
    let frozen = Frozen::open(folder)?;
    let mut blind = frozen.spec.unrecorded.is_some();
    if frozen.spec.read.is_none() {
        blind = blind || Versions::of(&frozen, &frozen.hasher()).at(folder.path())?.is_blind();
    }
    for shard in folder.shards()? {
        for control in folder.shard_controls(shard)? {
            blind |= is_blind(&control?);
        }
    }
    Ok(folder.seal(&Summary::of_rows(folder, blind)?)?)
}

struct ShardWork<'a> {
    job: &'a Job<'a>,
    calibration: &'a Calibration,
}

impl<'a> Work for ShardWork<'a> {
    type Case = Case;
    type Runner = Runner<'a>;
    type Done = Observation;

    fn start(&self) -> Result<Runner<'a>> {
        Ok(self.job.runner(self.calibration.control.limits))
    }

    fn run(&self, runner: &mut Runner, _: u64, case: Case) -> Result<Observation> {
        let (row, _) = runner.observe(self.calibration, &case)?;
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
