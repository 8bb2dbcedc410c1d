//! Runs one case again, with the reader as it is today. The evidence is only read.

use scathe_evidence::v2::audit::{Case, Guard, Observation, Regions, Spec};
use scathe_evidence::{At, Extent, Folder, Shard};
use scathe_judge::Program;

use super::control::Controls;
use super::frozen::Audit;
use crate::error::{CampaignError, Result};
use crate::evaluate::Evaluation;

/// One case's new run.
#[non_exhaustive]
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

/// The case with an id.
pub fn find_case(folder: &Folder, id: &str) -> Result<Case> {
    let spec: Spec = folder.spec()?;
    let mut cases = spec.cases(folder, &Regions::read(folder)?)?;
    let found =
        cases.find(|case| case.as_ref().map_or(true, |case| case.id.eq_ignore_ascii_case(id))).transpose()?;
    found.ok_or_else(|| {
        CampaignError::Usage(format!(
            "the plan has no case `{id}`; `scathe report {} --format csv` lists the ids",
            folder.quoted()
        ))
    })
}

/// Runs the control and then the case. A reader that has changed is named and still run, since seeing whether a
/// fix works is what this is for.
pub fn replay_case(folder: &Folder, case: &Case, evaluation: &Evaluation) -> Result<Replay> {
    let audit = Audit::open(folder, Program::locate, evaluation.stop.clone())?;
    audit.announce(evaluation.tell);
    let (controls, calibration) = Controls::open(&audit, Shard::WHOLE)?;
    let mut stations = controls.into_stations();
    stations.reader.judge.always_refresh();
    let observed = stations.observe(&calibration, case, Guard::Off)?;
    if let Some(words) = observed.blocked_write() {
        (evaluation.tell)(&format!("note: {words}"));
    }
    let stderr =
        observed.reader.map(|reader| reader.answer.stderr.read(0, 4096)).transpose().at(folder.path())?;

    let mut recorded = None;
    if folder.is_sealed() {
        let mut rows = folder.observations::<Observation>()?.map(|row| row.map(|(_, row)| row));
        recorded = rows
            .find(|row| row.as_ref().map_or(true, |row| row.id == case.id && row.guard == Guard::Off))
            .transpose()?;
    }
    Ok(Replay {
        fresh: observed.row,
        recorded,
        baseline: calibration.baseline.content,
        stderr: stderr.unwrap_or_default(),
    })
}
