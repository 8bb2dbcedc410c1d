//! Runs one shard: the controls, the cases, and a control again.

use scathe_engine::pool::{self, Work};
use scathe_engine::recheck::run_with_recheck;
use scathe_engine::{Evaluation, Result, server};
use scathe_evidence::durability::{Case, Control, Observation, Spec};
use scathe_evidence::{At, Blob, Captured, Folder, Journal};
use scathe_process::Program;

use crate::control::Calibration;
use crate::frozen::Frozen;
use crate::observe::Observer;
use crate::programs::Programs;
use crate::runner::Runner;

/// Runs the cases of a shard that are not yet in its journal, and finishes it.
pub fn run_shard(folder: &Folder, journal: Journal, evaluation: &Evaluation) -> Result<()> {
    let frozen = &Frozen::open(folder)?;
    let programs =
        &Programs::locate(&frozen.spec, &folder.origin()?, folder.path(), Program::frozen, evaluation)?;
    programs.announce(evaluation);
    let evaluation = &server::limit_jobs(programs.writer.service(), evaluation);
    run_with_recheck(journal, evaluation, |journal, _| {
        let calibration = &Calibration::run(frozen, programs, journal.shard())?;
        let work = ShardWork { frozen, programs, calibration };
        work.record_control(journal)?;
        pool::run(&work, Spec::cases(folder)?, journal, evaluation, || Ok(()))?;

        // The cases count only if the reader still works after them.
        calibration.repeat(&mut work.start()?.runner, frozen.store())?;
        work.record_control(journal)
    })
}

struct ShardWork<'a> {
    frozen: &'a Frozen<'a>,
    programs: &'a Programs,
    calibration: &'a Calibration,
}

impl ShardWork<'_> {
    fn record_control(&self, journal: &mut Journal) -> Result<()> {
        let mut control = Control { after_cases: journal.recorded(), ..self.calibration.control.clone() };
        for (run, output) in control.commits.iter_mut().zip(&self.calibration.outputs) {
            self.keep(journal, output.as_deref(), &mut run.output)?;
        }
        for state in &self.calibration.between.readings {
            let mut run = state.run.clone();
            self.keep(journal, Some(&state.output), &mut run.output)?;
            control.between.push((state.at, run));
        }
        Ok(journal.append_control(&control)?)
    }

    /// Stores an output that is judged by its items, so that the verifier can do that again.
    fn keep(&self, journal: &mut Journal, output: Option<&[u8]>, captured: &mut Captured) -> Result<()> {
        if let Some(blob) = output.map(Blob::of).transpose().at(self.frozen.folder.path())?.flatten() {
            captured.blob = Some(journal.store(&blob)?);
        }
        Ok(())
    }
}

impl<'a> Work for ShardWork<'a> {
    type Case = Case;
    type Runner = Observer<'a>;
    type Done = (Observation, Option<Vec<u8>>);

    fn start(&self) -> Result<Observer<'a>> {
        let Self { frozen, programs, calibration } = *self;
        Ok(Observer {
            frozen,
            calibration,
            runner: Runner::new(programs, &frozen.start, calibration.control.limits),
        })
    }

    fn run(&self, observer: &mut Observer, _: u64, case: Case) -> Result<Self::Done> {
        let observed = observer.observe(&case)?;
        log::debug!("{}: {}", case.id, observed.row.outcome.name());
        Ok((observed.row, observed.output))
    }

    fn weight((_, output): &Self::Done) -> usize {
        output.as_ref().map_or(0, Vec::len)
    }

    fn record(&self, journal: &mut Journal, (mut row, output): Self::Done) -> Result<()> {
        if let Some(run) = &mut row.reader {
            self.keep(journal, output.as_deref(), &mut run.output)?;
        }
        Ok(journal.append_case([row])?)
    }
}
