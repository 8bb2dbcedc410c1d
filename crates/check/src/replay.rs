//! Runs one case again, with the validator as it is today. The evidence is only read.

use std::path::Path;

use scathe_damage::{Edited, FileSource};
use scathe_engine::{Evaluation, Job, Result};
use scathe_evidence::check::{self, Case, Observation};
use scathe_evidence::{At, Fingerprint, Folder};
use scathe_process::Program;

use crate::http::Secrets;
use crate::run::Opened;
use crate::runner::Check;

struct CheckJob;

impl Job for CheckJob {
    type Case = Case;
    type Row = Observation;

    fn cases(folder: &Folder) -> Result<impl Iterator<Item = scathe_evidence::Result<Case>>> {
        Ok(check::cases(folder)?)
    }

    fn names(case: &Case) -> impl Iterator<Item = impl AsRef<str>> {
        [&case.id, &case.file.name].into_iter()
    }

    fn is_row_of(row: &Observation, case: &Case) -> bool {
        row.id == case.id
    }
}

/// The case with this id or file name.
pub fn find_case(folder: &Folder, id: &str) -> Result<Case> {
    CheckJob::find_case(folder, id)
}

/// Writes a case's file to `out`, which must not exist.
pub fn save(folder: &Folder, case: &Case, out: &Path) -> Result<Fingerprint> {
    let file = FileSource::new(folder.input(&case.file.input)?).at(folder.path())?;
    scathe_engine::save::save(&Edited::new(&file, None), &folder.sources(), out)
}

/// The case's row in the evidence, if that is sealed.
pub fn recorded_row(folder: &Folder, case: &Case) -> Result<Option<Observation>> {
    CheckJob::recorded_row(folder, case)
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
    opened.observe(&mut opened.runner()?, case)
}
