//! Runs one case again, with the reader as it is today. The evidence is only read.

use scathe_engine::{Evaluation, Job, Result};
use scathe_evidence::audit::{Case, Guard, Observation, Regions, Spec};
use scathe_evidence::{At, Extent, Folder, Shard};
use scathe_process::{Program, Refresh};

use crate::control::Controls;
use crate::frozen::{Audit, Setup};

/// One case's new run.
pub struct Replay {
    /// The row that it gives now, with the guard off.
    pub fresh: Observation,
    /// The row in the evidence, if the folder is sealed and has one with the guard off.
    pub recorded: Option<Observation>,
    /// What its output was compared with.
    pub baseline: Extent,
    /// The start of the reader's stderr.
    pub stderr: Vec<u8>,
}

struct AuditJob;

impl Job for AuditJob {
    type Case = Case;
    type Row = Observation;

    fn cases(folder: &Folder) -> Result<impl Iterator<Item = scathe_evidence::Result<Case>>> {
        Ok(folder.spec::<Spec>()?.cases(folder, &Regions::read(folder)?)?)
    }

    fn names(case: &Case) -> impl Iterator<Item = impl AsRef<str>> {
        std::iter::once(&case.id)
    }

    fn is_row_of(row: &Observation, case: &Case) -> bool {
        row.id == case.id && row.guard == Guard::Off
    }
}

/// The case with an id.
pub fn case_named(folder: &Folder, id: &str) -> Result<Case> {
    AuditJob::find_case(folder, id)
}

/// Runs the control and then the case, whether or not the reader has changed.
pub fn run_case(folder: &Folder, setup: Setup, case: &Case, evaluation: &Evaluation) -> Result<Replay> {
    let audit = Audit::open(folder, setup, Program::locate, evaluation)?;
    let (controls, calibration) = Controls::open(&audit, Shard::WHOLE)?;
    let mut runners = controls.into_runners();
    runners.reader.executor.refresh(Refresh::Always);
    let observed = runners.observe(&calibration, case, Guard::Off)?;
    if let Some(words) = observed.blocked_write() {
        (evaluation.tell)(&format!("note: {words}"));
    }
    let stderr =
        observed.reader.map(|reader| reader.answer.stderr.read(0, 4096)).transpose().at(folder.path())?;

    Ok(Replay {
        fresh: observed.row,
        recorded: AuditJob::recorded_row(folder, case)?,
        baseline: calibration.baseline.content,
        stderr: stderr.unwrap_or_default(),
    })
}
