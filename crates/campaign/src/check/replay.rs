//! Runs one case again, with the validator as it is today. The evidence is only read.

use std::path::Path;

use scathe_damage::{Edited, FileSource};
use scathe_evidence::v2::check::{self, Case, Observation};
use scathe_evidence::{At, Fingerprint, Folder};
use scathe_judge::{Program, Secrets};

use super::asker::Check;
use super::evaluate::Opened;
use crate::error::{CampaignError, Result};
use crate::evaluate::Evaluation;

/// The case with this id or file name.
pub fn find_case(folder: &Folder, id: &str) -> Result<Case> {
    let is_it = |case: &Case| case.id.eq_ignore_ascii_case(id) || case.file.name == id;
    let found = check::cases(folder)?.find(|case| case.as_ref().map_or(true, is_it)).transpose()?;
    let lists = format!("`scathe report {} --format csv` lists the ids", folder.quoted());
    found.ok_or_else(|| CampaignError::Usage(format!("the plan has no case `{id}`; {lists}")))
}

/// Writes a case's file to `out`, which must not exist.
pub fn save(folder: &Folder, case: &Case, out: &Path) -> Result<Fingerprint> {
    let file = FileSource::new(folder.input(&case.file.input)?).at(folder.path())?;
    crate::break_file::save(&Edited::new(&file, None), out)
}

/// The case's row in the evidence, if that is sealed.
pub fn recorded_row(folder: &Folder, case: &Case) -> Result<Option<Observation>> {
    if !folder.is_sealed() {
        return Ok(None);
    }
    let mut rows = folder.observations::<Observation>()?.map(|row| row.map(|(_, row)| row));
    Ok(rows.find(|row| row.as_ref().map_or(true, |row| row.id == case.id)).transpose()?)
}

/// Runs the controls and then the case. A validator that has changed is named and still run.
pub fn replay_case(
    folder: &Folder,
    case: &Case,
    secrets: &Secrets,
    evaluation: &Evaluation,
) -> Result<Observation> {
    let check = Check::open(folder, Program::locate, secrets, evaluation)?;
    let opened = Opened::run(&check)?;
    opened.observe(&mut opened.asker()?, case)
}
