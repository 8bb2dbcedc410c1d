//! Builds one state again, and has it read. The evidence is only read.

use std::io::Write;
use std::path::Path;

use scathe_engine::replay::{find_case, recorded_row};
use scathe_engine::{Evaluation, Replayed, Result};
use scathe_evidence::durability::{Case, Observation, Spec};
use scathe_evidence::{Folder, Shard};
use scathe_process::Program;
use scathe_text::Escaped;

use crate::control::Calibration;
use crate::frozen::Frozen;
use crate::observe::{Observed, Observer};
use crate::programs::Programs;
use crate::report;
use crate::runner::Runner;
use crate::start::Store;

/// Runs the controls and then the case.
pub fn replay(
    folder: &Folder,
    case_id: &str,
    save_to: Option<&Path>,
    evaluation: &Evaluation,
    shown: &mut dyn Write,
) -> Result<Replayed> {
    let case = find_case(folder, Spec::cases(folder)?, case_id, |case| vec![case.id.clone()])?;
    let frozen = Frozen::open(folder)?;
    // A state that follows from the record is saved first, so that it can be had on a machine without the programs.
    if case.failing.is_none()
        && let Some(path) = save_to
    {
        save_state(folder, &case, path)?;
    }

    let programs =
        Programs::locate(&frozen.spec, &folder.origin()?, folder.path(), Program::locate, evaluation)?;
    programs.announce(evaluation);
    let calibration = Calibration::run(&frozen, &programs, Shard::WHOLE)?;
    let runner = Runner::new(&programs, &frozen.start, calibration.control.limits);
    let mut observer = Observer { frozen: &frozen, calibration: &calibration, runner };
    let Observed { row: fresh, state, written, .. } = observer.observe(&case)?;
    if let Some(path) = save_to {
        if let Some(written) = &written {
            frozen.save(&state, Store { start: &frozen.start, written: &written.bytes }, path)?;
        }
        evaluation.tell(format!("Wrote the folder {}", path.escaped()));
    }

    let recorded = recorded_row(folder, |row: &Observation| row.id == case.id)?;
    report::replay_text(folder, &case, &fresh, recorded.as_ref(), shown)?;
    Ok(Replayed { now: Some(fresh.outcome.name()), recorded: recorded.map(|row| row.outcome.name()) })
}

/// Writes the state of a case in which no call fails to `out`, which must not exist. It runs nothing.
pub fn save_state(folder: &Folder, case: &Case, out: &Path) -> Result<()> {
    let frozen = Frozen::open(folder)?;
    frozen.save(&frozen.state(case), frozen.store(), out)
}
