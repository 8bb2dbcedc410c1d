//! Runs one case again, with the validator as it is today. The evidence is only read.

use std::io::Write;
use std::path::Path;

use scathe_damage::{Edited, FileSource};
use scathe_engine::replay::{find_case, recorded_row};
use scathe_engine::save::save;
use scathe_engine::{Evaluation, Replayed, Result};
use scathe_evidence::check::{Observation, cases};
use scathe_evidence::{At, Folder};
use scathe_process::Program;

use crate::control::Controls;
use crate::http::Secrets;
use crate::runner::Check;
use crate::{report, run};

/// Runs the controls and then the case with this id or file name. A validator that has changed is named and still run.
pub fn replay(
    folder: &Folder,
    secrets: &Secrets,
    case_id: &str,
    save_to: Option<&Path>,
    evaluation: &Evaluation,
    shown: &mut dyn Write,
) -> Result<Replayed> {
    let case =
        find_case(folder, cases(folder)?, case_id, |case| vec![case.id.clone(), case.file.name.clone()])?;
    if let Some(path) = save_to {
        let file = FileSource::new(folder.input(&case.file.input)?).at(folder.path())?;
        evaluation.tell_saved(path, save(&Edited::new(&file, None), &folder.sources(), path)?);
    }

    let check = Check::open(folder, Program::locate, secrets, evaluation)?;
    let controls = Controls::run(&check)?;
    let fresh = run::observe(&controls, &mut controls.runner()?, &case)?;

    let recorded = recorded_row(folder, |row: &Observation| row.id == case.id)?;
    report::replay_text(folder, &case, &fresh, recorded.as_ref(), shown)?;
    Ok(Replayed { now: Some(fresh.outcome.name()), recorded: recorded.map(|row| row.outcome.name()) })
}
