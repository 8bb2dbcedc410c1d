//! Runs a command's cases in copies of one process that has already started up.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::Path;
use std::time::Duration;

use scathe_evidence::Text;

use super::{ProcessExecutor, Task};
use crate::error::ProcessError;
use crate::execution::Execution;
use crate::executor::{Executor, LocalExecutor, Refresh};
use crate::program::file_argument;
use crate::subject::Subject;
use crate::wire::{Fork, Order, Reply};

/// Forks a snapshot for each case. Where the reader does not allow that, it logs why and starts fresh processes.
pub struct SnapshotExecutor {
    fresh: ProcessExecutor,
    /// The order for each case, once the first has told the subject's names.
    order: Option<Order>,
    least_start_up: Duration,
    is_given_up: bool,
    refresh: Option<Refresh>,
}

impl SnapshotExecutor {
    /// Every subject must have the same names. A start-up shorter than `least_start_up` is not snapshotted.
    pub fn new(fresh: ProcessExecutor, least_start_up: Duration) -> Self {
        let mut executor = Self { fresh, order: None, least_start_up, is_given_up: false, refresh: None };
        if executor.fresh.program.capabilities.reads_stdin {
            executor.give_up("the file arrives on stdin");
        } else if executor.fresh.conditions.traced {
            executor.give_up("its calls are made to fail");
        }
        executor
    }

    fn give_up(&mut self, why: &str) {
        self.is_given_up = true;
        let program = &self.fresh.program;
        program.told_fresh.call_once(|| {
            log::debug!(
                "no snapshot of `{}`, so each case gets a fresh process: {why}",
                program.command_line()
            );
        });
    }

    /// Runs a case in a fork. Returns `None` if it needs a fresh process after all.
    fn fork(&mut self, subject: &Subject) -> Result<Option<Execution>, ProcessError> {
        let order = self.order.get_or_insert_with(|| {
            Order::Fork(Fork {
                arguments: self.fresh.program.arguments_for(&Text(file_argument(subject.opens))),
                inputs: self.fresh.inputs(),
                least_start_up: self.least_start_up,
            })
        });
        match self.fresh.ask(order)? {
            Reply::NoSnapshot(why) => {
                self.give_up(&why);
                // The reader may have run, and changed its files.
                self.fresh.stage(subject)?;
                Ok(None)
            }
            reply => {
                let execution = Execution { is_from_snapshot: true, ..self.fresh.read_reply(reply)? };
                self.fresh.settle(execution, subject, Task::Read).map(Some)
            }
        }
    }
}

impl Executor for SnapshotExecutor {
    type Facts = Execution;

    fn execute(&mut self, subject: &Subject) -> Result<Execution, ProcessError> {
        self.stage(subject)?;
        self.run_staged(subject)
    }

    fn refresh(&mut self, runs: Refresh) {
        self.refresh = self.refresh.max(Some(runs));
    }

    fn reuse_snapshot(&mut self) {
        self.refresh = None;
    }
}

impl LocalExecutor for SnapshotExecutor {
    fn stage(&mut self, subject: &Subject) -> Result<(), ProcessError> {
        self.fresh.stage(subject)
    }

    fn staged(&self, path: &Path) -> io::Result<File> {
        self.fresh.staged(path)
    }

    fn run_staged(&mut self, subject: &Subject) -> Result<Execution, ProcessError> {
        let needs_fresh = Refresh::take(&mut self.refresh) || self.is_given_up;
        if !needs_fresh && let Some(execution) = self.fork(subject)? {
            return Ok(execution);
        }
        self.fresh.run_staged(subject)
    }

    fn is_confined(&self) -> bool {
        self.fresh.is_confined()
    }

    fn left_files(&self) -> Result<Vec<OsString>, ProcessError> {
        self.fresh.left_files()
    }

    fn largest_file(&self) -> u64 {
        self.fresh.largest_file()
    }

    fn read_output_from(&mut self, names: Vec<OsString>) {
        self.fresh.read_output_from(names);
    }
}
