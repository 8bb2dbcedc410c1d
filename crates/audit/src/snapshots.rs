//! Holds the forks of a snapshot to the answers of fresh processes. One disagreement, and none of theirs counts.

use std::time::Duration;

use scathe_engine::Result;
use scathe_engine::rules::Rules;
use scathe_evidence::audit::{Observation, Run};
use scathe_evidence::{Captured, Folder, Note};
use scathe_process::Refresh;

use crate::control::Calibration;
use crate::frozen::Audit;
use crate::observe::Observed;
use crate::runners::Runners;

/// It is no part of the plan or the seal, since it changes no row.
const MARK: &str = "no-snapshot";

/// Has every case in a folder run in a fresh process, also when it is resumed or runs on a cluster.
pub fn forbid_snapshots(folder: &Folder) -> Result<()> {
    if !folder.is_sealed() && !folder.has(MARK) {
        folder.replace(MARK, |_| Ok(()))?;
    }
    Ok(())
}

/// The protocol promises a process for each observation.
pub fn are_allowed(audit: &Audit) -> bool {
    audit.method.rules == Rules::Current
        && !audit.reader.capabilities().keeps_state
        && !audit.folder.has(MARK)
}

/// Checking a snapshot costs a few runs, so for a slow reader it must save a tenth of each.
pub fn least_start_up(control: Duration) -> Duration {
    control.saturating_sub(Duration::from_millis(50)) / 10
}

impl Runners<'_> {
    /// Gives every run a fresh process, until [`Self::reuse_snapshots`].
    pub fn bypass_snapshots(&mut self) {
        self.executors().for_each(|executor| executor.refresh(Refresh::Always));
        self.last_sight = None;
    }

    pub fn reuse_snapshots(&mut self) {
        self.executors().for_each(|executor| executor.reuse_snapshot());
    }

    /// Whether the snapshots answer the undamaged file as the control did.
    pub fn snapshots_pass_control(&mut self, calibration: &Calibration) -> Result<bool> {
        let mut probed = self.probe(&self.audit.undamaged())?;
        let control = &calibration.control;
        for (ran, fresh) in probed.runs().zip(control.decoder.iter().chain([&control.reader])) {
            self.reader.in_scratch(ran.hash())?;
            if without_stderr_hash(&ran.run) != without_stderr_hash(fresh) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// A case's row has the length of stderr, but what it says may hold a path or a process id.
fn without_stderr_hash(run: &Run) -> Run {
    Run { stderr: Captured { bytes: run.stderr.bytes, ..Captured::default() }, ..run.clone() }
}

impl Observed {
    pub fn is_from_snapshot(&self) -> bool {
        self.reader.iter().chain(&self.decoder).any(|ran| ran.is_from_snapshot)
    }
}

/// Rows must be equal, unless a limit cut the reader off: how far it had come then is chance.
pub fn agree(forked: &Observation, fresh: &Observation) -> bool {
    let was_cut_off = |row: &Observation| {
        row.compared().is_some_and(|run| run.ending.timed_out)
            || row.notes.iter().any(|note| matches!(note, Note::MemoryLimit | Note::OutputLimit))
    };
    forked == fresh || (was_cut_off(forked) && was_cut_off(fresh) && forked.outcome == fresh.outcome)
}
