//! The limit on how many tasks run at once, which outlasts the run that set it.

use std::io::Write;
use std::num::NonZeroU32;

use scathe_text::{Flag, message};

use super::queue::Queue;
use super::{ClusterRun, client, joined};
use crate::error::Result;

const SAVED: &str = "slurm/max-running";

impl ClusterRun<'_> {
    /// Saves a new limit and applies it to the arrays in the queue, or takes over the saved one.
    pub(super) fn settle_limit(&mut self, queue: &Queue) -> Result<()> {
        let saved = self.saved_limit();
        match (self.max_running, saved) {
            (None, Some(limit)) => {
                self.max_running = saved;
                self.evaluation.tell(message! {
                    "Keeping " (Flag::MaxRunning.value(limit)) " from an earlier run"
                });
            }
            (Some(limit), _) if saved != Some(limit) => {
                self.folder.replace(SAVED, |file| writeln!(file, "{limit}"))?;
                self.limit_earlier_arrays(queue, limit, saved.is_some());
            }
            _ => {}
        }
        Ok(())
    }

    fn saved_limit(&self) -> Option<NonZeroU32> {
        let text = self.folder.read(SAVED).ok()?;
        String::from_utf8_lossy(&text).trim().parse().ok()
    }

    /// `take_turns` says whether they were submitted under a limit, and so wait for each other.
    fn limit_earlier_arrays(&self, queue: &Queue, limit: NonZeroU32, take_turns: bool) {
        let arrays = queue.live_arrays();
        for &array in &arrays {
            // A site may forbid the change, which is no reason to stop following the jobs.
            match client::throttle(array, limit) {
                Ok(()) => self.evaluation.tell(format!("Limited job {array} to {limit} running at once")),
                Err(error) => self
                    .evaluation
                    .tell(format!("Job {array} may not be limited to {limit} at once: {error}")),
            }
        }
        if arrays.len() > 1 && !take_turns {
            self.evaluation.tell(format!(
                "Jobs {} were submitted without a limit, so it holds for each alone. For one limit over all, \
                 cancel them and run this again",
                joined(&arrays, ", ")
            ));
        }
    }
}
