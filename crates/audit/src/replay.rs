//! Runs one case again, with the reader as it is today. The evidence is only read.

use std::io::Write;
use std::path::Path;

use scathe_engine::replay::{find_case, recorded_row};
use scathe_engine::{Evaluation, Replayed, Result};
use scathe_evidence::audit::{Case, Guard, Observation, Regions, Spec};
use scathe_evidence::{At, Folder, Shard};
use scathe_process::{Program, Refresh};
use scathe_text::Escaped;

use crate::control::Controls;
use crate::damaged::Damaged;
use crate::frozen::{Audit, Setup};
use crate::observe::Observer;
use crate::report;

/// Finds the case with an id.
pub fn case_named(folder: &Folder, id: &str) -> Result<Case> {
    let cases = folder.spec::<Spec>()?.cases(folder, &Regions::read(folder)?)?;
    find_case(folder, cases, id, |case| vec![case.id.clone()])
}

/// Runs the control and then the case, with the guard off.
///
/// A reader that has changed is named and still run, since seeing whether a fix works is what this is for.
pub fn replay(
    folder: &Folder,
    setup: Setup,
    case_id: &str,
    save_to: Option<&Path>,
    evaluation: &Evaluation,
    shown: &mut dyn Write,
) -> Result<Replayed> {
    let case = case_named(folder, case_id)?;
    // First, so that the file can be had on a machine that lacks the reader.
    if let Some(path) = save_to {
        let file = Damaged::open(folder)?.save_case(&case, path)?;
        if path.is_dir() {
            evaluation.tell(format!("Wrote the folder {}", path.escaped()));
        } else {
            evaluation.tell_saved(path, file);
        }
        if folder.spec::<Spec>()?.in_process {
            evaluation.tell("note: the reader is a function of another program, so it was not run");
            return Ok(Replayed::default());
        }
    }

    let audit = Audit::open(folder, setup, Program::locate, evaluation)?;
    let (controls, calibration) = Controls::open(&audit, Shard::WHOLE)?;
    let mut lineup = controls.into_lineup();
    lineup.reader.executor.refresh(Refresh::Always);
    let observed = Observer::new(lineup, &calibration).observe(&case, Guard::Off)?;
    if let Some(words) = observed.blocked_write() {
        evaluation.tell(format!("note: {words}"));
    }

    let stderr = match &observed.reader {
        Some(reader) => reader.answer.stderr.read(0, 4096).at(folder.path())?,
        None => Vec::new(),
    };
    let recorded = recorded_row(folder, |row: &Observation| row.id == case.id && row.guard == Guard::Off)?;
    let baseline = &calibration.baseline.content;
    report::replay_text(&case, &observed.row, recorded.as_ref(), baseline, &stderr, shown)?;
    Ok(Replayed { now: Some(observed.row.outcome.name()), recorded: recorded.map(|row| row.outcome.name()) })
}
