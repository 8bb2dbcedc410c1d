//! Holds the forks of a snapshot to the answers of fresh processes. One disagreement, and none of theirs counts.

use scathe_engine::Result;
use scathe_engine::rules::Rules;
use scathe_evidence::audit::{Observation, Run};
use scathe_evidence::{Captured, Folder, Note};
use scathe_process::Refresh;

use crate::frozen::Audit;
use crate::observe::Observer;

/// The file that forbids snapshots. It is no part of the plan or the seal, since it changes no row.
const MARK: &str = "no-snapshot";

/// Has every case in a folder run in a fresh process, also when it is resumed or runs on a cluster.
pub fn forbid_snapshots(folder: &Folder) -> Result<()> {
    if !folder.is_sealed() && !folder.has(MARK) {
        folder.replace(MARK, |_| Ok(()))?;
    }
    Ok(())
}

/// Whether cases may run in forks. The protocol promises a process for each observation.
pub fn are_allowed(audit: &Audit) -> bool {
    audit.method.rules == Rules::Current
        && !audit.reader.capabilities().keeps_state
        && audit.service.is_none()
        && !audit.spec.http
        && !audit.folder.has(MARK)
}

/// Gives every run a fresh process, until [`reuse`].
pub fn bypass(observer: &mut Observer) {
    observer.lineup.executors().for_each(|executor| executor.refresh(Refresh::Always));
    observer.forget_probes();
}

pub fn reuse(observer: &mut Observer) {
    observer.lineup.executors().for_each(|executor| executor.reuse_snapshot());
}

/// Whether the snapshots answer the undamaged file as the control did.
pub fn pass_control(observer: &mut Observer) -> Result<bool> {
    let lineup = &mut observer.lineup;
    let control = &observer.calibration.control;
    let mut runs = lineup.run(&lineup.audit.undamaged())?;
    for (ran, fresh) in runs.iter_mut().zip(control.decoder.iter().chain([&control.reader])) {
        lineup.reader.in_scratch(ran.hash())?;
        if without_stderr_hash(&ran.run) != without_stderr_hash(fresh) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// A case's row has the length of stderr, but what it says may hold a path or a process id.
fn without_stderr_hash(run: &Run) -> Run {
    Run { stderr: Captured { bytes: run.stderr.bytes, ..Captured::default() }, ..run.clone() }
}

/// Rows must be equal, unless a limit cut the reader off: how far it had come then is chance.
pub fn agree(forked: &Observation, fresh: &Observation) -> bool {
    let was_cut_off = |row: &Observation| {
        row.compared().is_some_and(|run| run.ending.timed_out)
            || row.notes.iter().any(|note| matches!(note, Note::MemoryLimit | Note::OutputLimit))
    };
    forked == fresh || (was_cut_off(forked) && was_cut_off(fresh) && forked.outcome == fresh.outcome)
}
