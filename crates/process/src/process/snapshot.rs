//! Runs a command's cases in forks of one process that has already started up.
//!
//! Where the reader does not allow that, the executor logs why and starts a fresh process for each case.

use std::time::Duration;

use scathe_evidence::Text;

use super::{ProcessExecutor, Task};
use crate::error::ProcessError;
use crate::execution::Execution;
use crate::executor::{Executor, Refresh};
use crate::program::file_argument;
use crate::subject::Subject;
use crate::wire::{Fork, Order, Reply};

/// What an executor needs to ask its supervisor for forks.
pub struct Snapshot {
    /// A shorter start-up is not worth a snapshot.
    least_start_up: Duration,
    /// The order for each case, once the first has told the subject's names. Every subject must have the same.
    order: Option<Order>,
}

impl ProcessExecutor {
    /// Turns snapshots on, if the job asked for them and nothing rules them out from the start.
    pub(super) fn plan_snapshot(&mut self) {
        let Some(least_start_up) = self.conditions.snapshot_from else { return };
        if self.program.capabilities.reads_stdin {
            self.log_no_snapshot("the file arrives on stdin");
        } else if self.program.service.is_some() {
            self.log_no_snapshot("it has a server");
        } else if self.program.home.is_some() {
            self.log_no_snapshot("each case has a home of its own");
        } else if self.conditions.traced && !self.program.capabilities.keeps_state {
            self.log_no_snapshot("its calls are made to fail");
        } else if !self.program.capabilities.keeps_state {
            self.snapshot = Some(Snapshot { least_start_up, order: None });
        }
    }

    /// Runs a case in a fork of the snapshot. Returns `None` if it needs a fresh process.
    pub(super) fn run_in_fork(&mut self, subject: &Subject) -> Result<Option<Execution>, ProcessError> {
        if self.snapshot.is_none() || Refresh::take(&mut self.refresh) {
            return Ok(None);
        }
        // It is taken out while the executor is busy, and put back unless the supervisor gives up.
        let Some(mut snapshot) = self.snapshot.take() else { return Ok(None) };
        let order = snapshot.order.get_or_insert_with(|| {
            Order::Fork(Fork {
                arguments: self.program.arguments_for(&Text(file_argument(subject.opens)), None),
                inputs: self.inputs(),
                least_start_up: snapshot.least_start_up,
            })
        });
        let reply = self.ask(order)?;
        if let Reply::NoSnapshot(why) = reply {
            self.log_no_snapshot(&why);
            // The reader may have run, and changed its files.
            self.stage(subject)?;
            return Ok(None);
        }

        self.snapshot = Some(snapshot);
        let execution = Execution { is_from_snapshot: true, ..self.read_reply(reply)? };
        self.settle(execution, subject, Task::Read).map(Some)
    }

    fn log_no_snapshot(&self, why: &str) {
        self.program.told_fresh.call_once(|| {
            log::debug!(
                "no snapshot of `{}`, so each case gets a fresh process: {why}",
                self.program.command_line()
            );
        });
    }
}
