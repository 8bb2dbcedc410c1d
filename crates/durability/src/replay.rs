//! Builds one state again, and has it read. The evidence is only read.

use std::path::Path;

use scathe_engine::save::save_folder;
use scathe_engine::{Evaluation, Result, job};
use scathe_evidence::durability::{Case, Observation, Spec};
use scathe_evidence::{Folder, Shard};
use scathe_process::Program;

use crate::control::Calibration;
use crate::frozen::Frozen;
use crate::observe::Job;
use crate::state::State;

/// One case's new run.
pub struct Replay {
    /// The row that it gives now.
    pub fresh: Observation,
    /// The row in the evidence, if the folder is sealed.
    pub recorded: Option<Observation>,
}

struct DurabilityJob;

impl job::Job for DurabilityJob {
    type Case = Case;
    type Row = Observation;

    fn cases(folder: &Folder) -> Result<impl Iterator<Item = scathe_evidence::Result<Case>>> {
        Ok(Spec::cases(folder)?)
    }

    fn names(case: &Case) -> impl Iterator<Item = impl AsRef<str>> {
        std::iter::once(&case.id)
    }

    fn is_row_of(row: &Observation, case: &Case) -> bool {
        row.id == case.id
    }
}

/// The case with an id.
pub fn case_named(folder: &Folder, id: &str) -> Result<Case> {
    <DurabilityJob as job::Job>::find_case(folder, id)
}

/// Builds the states of a plan that follow from its record. It runs nothing.
pub struct States<'a>(Frozen<'a>);

impl<'a> States<'a> {
    /// Opens the record.
    pub fn open(folder: &'a Folder) -> Result<Self> {
        Frozen::open(folder).map(Self)
    }

    /// Writes the state of a case in which no call fails to `out`, which must not exist. None is the starting one.
    pub fn save(&self, case: Option<&Case>, out: &Path) -> Result<()> {
        self.save_state(&case.map_or_else(|| self.0.old(), |case| self.0.state(case)), out)
    }

    fn save_state(&self, state: &State, out: &Path) -> Result<()> {
        self.0.with_folder(state, |folder| save_folder(&folder, &self.0.folder.sources(), out))
    }
}

/// Runs the controls and then the case, and writes its state to `out` if that is given.
pub fn replay_case(
    folder: &Folder,
    case: &Case,
    out: Option<&Path>,
    evaluation: &Evaluation,
) -> Result<Replay> {
    let states = States::open(folder)?;
    // First, so that the state can be had on a machine that lacks the programs.
    out.filter(|_| case.failing.is_none()).map_or(Ok(()), |out| states.save(Some(case), out))?;
    let job = Job::open(&states.0, Program::locate, evaluation)?;
    let calibration = Calibration::run(&job, Shard::WHOLE)?;
    let mut runner = job.runner(calibration.control.limits);
    let (fresh, state) = runner.observe(&calibration, case)?;
    out.filter(|_| case.failing.is_some()).map_or(Ok(()), |out| states.save_state(&state, out))?;
    Ok(Replay { fresh, recorded: <DurabilityJob as job::Job>::recorded_row(folder, case)? })
}
