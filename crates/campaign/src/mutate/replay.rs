//! Judges one case again, with the validator as it is today. The evidence is only read.

use std::path::Path;
use std::sync::Arc;

use scathe_damage::Edited;
use scathe_evidence::Folder;
use scathe_evidence::v2::mutate::{Case, Judgement, Observation, Record};
use scathe_judge::Program;

use super::evaluate::cases;
use super::panel::{Panel, Worker};
use crate::break_file::save;
use crate::error::{CampaignError, Result};
use crate::evaluate::Evaluation;

/// One case's new run.
#[non_exhaustive]
pub struct Replay {
    /// What the validator says now.
    pub fresh: Judgement,
    /// What the evidence holds, if the folder is sealed.
    pub recorded: Option<Judgement>,
}

/// The case with an id, and its record.
pub fn find_case(folder: &Folder, id: &str) -> Result<(Arc<Record>, Case)> {
    for found in cases(folder)? {
        let (record, index) = found?;
        if record.case_id(&record.cases[index]) == id {
            return Ok((record.clone(), record.cases[index].clone()));
        }
    }
    Err(CampaignError::Usage(format!(
        "the plan has no case `{id}`; `scathe report {} --format csv` lists the ids",
        folder.quoted()
    )))
}

/// Writes a case's text to a new file.
pub fn save_variant(record: &Record, case: &Case, out: &Path) -> Result<()> {
    let excluded = || {
        let why = case.excluded.as_deref().unwrap_or("its edits do not fit");
        CampaignError::Usage(format!("this case has no variant to save ({why}); leave out --out"))
    };
    save(&Edited::new(&record.variant(case).ok_or_else(excluded)?.into_bytes(), None), out).map(drop)
}

/// Judges the untouched response and then the variant. A validator that has changed is named and still run.
pub fn replay_case(
    folder: &Folder,
    record: &Arc<Record>,
    case: &Case,
    evaluation: &Evaluation,
) -> Result<Replay> {
    let panel = Panel::open(folder, Program::locate, evaluation)?;
    let fresh = panel.start(folder, evaluation)?.observe(record, case, Worker::Fresh)?;
    let rows = folder.is_sealed().then(|| folder.observations::<Observation>()).transpose()?;
    let recorded = rows.into_iter().flatten().find(|row| !matches!(row, Ok((_, row)) if row.id != fresh.id));
    Ok(Replay { recorded: recorded.transpose()?.map(|(_, row)| row.judged), fresh: fresh.judged })
}
