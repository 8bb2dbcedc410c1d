//! Builds one state again, and has it read. The evidence is only read.

use std::io::Write;
use std::path::Path;

use scathe_engine::replay::{find_case, recorded_row};
use scathe_engine::{Evaluation, Result};
use scathe_evidence::durability::{Case, Observation, Spec};
use scathe_evidence::{Folder, Shard};
use scathe_process::Program;
use scathe_text::Escaped;

use crate::control::Calibration;
use crate::frozen::Frozen;
use crate::observe::observe;
use crate::report;
use crate::session::Session;

/// Runs the controls and then the case.
pub fn replay(
    folder: &Folder,
    case_id: &str,
    save_to: Option<&Path>,
    evaluation: &Evaluation,
    shown: &mut dyn Write,
) -> Result<()> {
    let case = find_case(folder, Spec::cases(folder)?, case_id, |case| vec![case.id.clone()])?;
    let frozen = Frozen::open(folder)?;
    // A state that follows from the record is saved first, so that it can be had on a machine without the programs.
    let needs_writer = case.failing.is_some();
    if !needs_writer && let Some(path) = save_to {
        save_state(folder, &case, path)?;
    }

    let session = Session::open(&frozen, Program::locate, evaluation)?;
    let calibration = Calibration::run(&session, Shard::WHOLE)?;
    let (fresh, state) = observe(&mut session.runner(calibration.control.limits), &calibration, &case)?;
    if let Some(path) = save_to {
        if needs_writer {
            frozen.save(&state, path)?;
        }
        evaluation.tell(format!("Wrote the folder {}", path.escaped()));
    }

    let recorded = recorded_row(folder, |row: &Observation| row.id == case.id)?;
    Ok(report::replay_text(folder, &case, &fresh, recorded.as_ref(), shown)?)
}

/// Writes the state of a case in which no call fails to `out`, which must not exist. It runs nothing.
pub fn save_state(folder: &Folder, case: &Case, out: &Path) -> Result<()> {
    let frozen = Frozen::open(folder)?;
    frozen.save(&frozen.state(case), out)
}
