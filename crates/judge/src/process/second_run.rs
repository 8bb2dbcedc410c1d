//! Checks a program's complaints against the kernel, by running the case again under ptrace.
//!
//! That is slow, and so is done only after a complaint. The second run has a scratch folder of its own, and its
//! answer counts for nothing.

use std::collections::{HashMap, HashSet};

use rustix::io::Errno;
use scathe_evidence::Note;

use super::{ProcessExecutor, Task};
use crate::answer::searched_stderr;
use crate::complaint::{Complaint, Trouble, complaints};
use crate::death::{note_by_convention, signal_behind};
use crate::error::JudgeError;
use crate::execution::Execution;
use crate::executor::LocalExecutor;
use crate::subject::Subject;
use crate::supervisor::SentSignals;
use crate::wire::{Failures, Reply};

/// ptrace slows a program down, so the second run gets this many times the timeout.
const SLOWDOWN: u64 = 4;
const MOST_REMEMBERED: usize = 1000;

/// One executor's means to check complaints.
#[derive(Default)]
pub struct SecondRuns {
    /// Started when it is first needed.
    executor: Option<Box<ProcessExecutor>>,
    /// Complaints that were true once. A program may make one in every case.
    borne_out: HashSet<Complaint>,
    /// For each exit code that looks like a child's crash: whether it was one, the first time that it came.
    crash_exits: HashMap<i32, bool>,
}

/// What a second run showed.
struct Findings {
    exit: Option<i32>,
    complaints: Vec<Complaint>,
    failures: Failures,
    sent: SentSignals,
}

impl ProcessExecutor {
    /// Makes obstacles of a run's complaints, but for those that a second run shows to be the program's own words.
    pub(super) fn settle(
        &mut self,
        mut execution: Execution,
        subject: &Subject,
        task: Task,
    ) -> Result<Execution, JudgeError> {
        if self.conditions.believes_exit_codes {
            execution.answer.notes.extend(execution.answer.ending.exit.and_then(note_by_convention));
        } else if self.hides_a_crash(&execution, subject, task)? {
            execution.answer.notes.push(Note::SignalThroughShell);
        }
        execution.answer.notes.sort_unstable();
        execution.answer.notes.dedup();
        let mut complaints = std::mem::take(&mut execution.complaints);
        // The supervisor has seen that for itself.
        if execution.answer.notes.contains(&Note::OutputLimit) {
            complaints.retain(|complaint| complaint.trouble != Trouble::FileSize);
        }
        if complaints.iter().any(|complaint| !self.second_runs.borne_out.contains(complaint)) {
            match self.run_again(subject, task) {
                Ok(Some(findings)) => {
                    complaints.retain(|complaint| self.second_runs.stands(complaint, &findings))
                }
                Err(error @ (JudgeError::Interrupted | JudgeError::Changed(_))) => return Err(error),
                // Where ptrace is forbidden, the words are all that there is.
                Ok(None) | Err(_) => self.second_runs.executor = None,
            }
        }
        for complaint in &complaints {
            let errno = match complaint.trouble {
                Trouble::FullDisk => Errno::NOSPC,
                Trouble::Quota => Errno::DQUOT,
                _ => {
                    execution.believe(complaint);
                    continue;
                }
            };
            return Err(JudgeError::in_scratch(self.scratch.root())(errno.into()));
        }
        Ok(execution)
    }

    /// Whether the exit code is a wrapper's way to say that its child crashed, where nothing else says so.
    fn hides_a_crash(
        &mut self,
        execution: &Execution,
        subject: &Subject,
        task: Task,
    ) -> Result<bool, JudgeError> {
        let Some(exit) = execution.answer.ending.exit else { return Ok(false) };
        let Some(signal) = signal_behind(exit) else { return Ok(false) };
        if execution.answer.notes.contains(&Note::SignalThroughShell) {
            return Ok(false);
        } else if let Some(&is_crash) = self.second_runs.crash_exits.get(&exit) {
            return Ok(is_crash);
        }
        let is_crash = match self.run_again(subject, task) {
            Ok(Some(findings)) => findings.exit != Some(exit) || findings.failures.fatal.contains(&signal),
            Err(error @ (JudgeError::Interrupted | JudgeError::Changed(_))) => return Err(error),
            // Where ptrace is forbidden, only a shell's convention is well enough known to be believed.
            Ok(None) | Err(_) => {
                self.second_runs.executor = None;
                exit == 128 + signal
            }
        };
        self.second_runs.crash_exits.insert(exit, is_crash);
        Ok(is_crash)
    }

    /// None if the run could not be followed.
    fn run_again(&mut self, subject: &Subject, task: Task) -> Result<Option<Findings>, JudgeError> {
        let second = match &mut self.second_runs.executor {
            Some(second) => second,
            none => {
                let mut bounds = self.bounds;
                bounds.limits.timeout_ms = bounds.limits.timeout_ms.saturating_mul(SLOWDOWN);
                let stop = self.supervisor.stop.clone();
                none.insert(Box::new(Self::start_with(&self.program, bounds, self.conditions, stop, true)?))
            }
        };
        second.output_files.clone_from(&self.output_files);
        second.refresh = self.refresh;
        second.stage(subject)?;
        let Reply::Ran(ran) = second.carry_out(subject, task)? else { return Ok(None) };
        let stderr = searched_stderr(&second.stderr(ran.stderr.bytes));
        let stderr = stderr.map_err(JudgeError::in_scratch(second.scratch.root()))?;
        let complaints = complaints(&stderr, ran.ending.exit);
        Ok(ran.failures.map(|failures| Findings {
            exit: ran.ending.exit,
            complaints,
            failures,
            sent: ran.sent,
        }))
    }
}

impl SecondRuns {
    /// A complaint that did not come again stands too, since a machine's trouble may pass.
    fn stands(&mut self, complaint: &Complaint, findings: &Findings) -> bool {
        let Some(again) = findings.complaints.iter().find(|again| again.words == complaint.words) else {
            return true;
        };
        let is_true = again.is_borne_out(&findings.failures, findings.sent);
        if is_true && self.borne_out.len() < MOST_REMEMBERED {
            self.borne_out.insert(complaint.clone());
        }
        is_true
    }
}
