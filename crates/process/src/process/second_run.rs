//! Checks a program's complaints against the kernel, by running the case again under ptrace.
//!
//! That is slow, and so is done only after a complaint. The second run has a scratch folder of its own, and its
//! answer counts for nothing.

use std::collections::{HashMap, HashSet};

use rustix::io::Errno;
use scathe_evidence::Note;

use super::{ProcessExecutor, Task};
use crate::answer::searched_stderr;
use crate::complaint::{Complaint, complaints};
use crate::death::{FAULTS, note_by_convention, signal_behind};
use crate::error::ProcessError;
use crate::execution::Execution;
use crate::executor::Executor;
use crate::sent_signals::SentSignals;
use crate::signs::Trouble;
use crate::subject::Subject;
use crate::wire::{Failures, Reply};

/// ptrace slows a program down, so the second run gets this many times the timeout.
const SLOWDOWN: u64 = 4;
/// How many true complaints are remembered. Each holds its line, which may differ in every case.
const MOST_REMEMBERED: usize = 1000;

/// One executor's means to check complaints.
#[derive(Default)]
pub struct SecondRuns {
    /// Started when it is first needed.
    executor: Option<Box<ProcessExecutor>>,
    /// Complaints that were true once. A program may make one in every case.
    borne_out: HashSet<Complaint>,
    /// Whether a second run showed a crash of a child. The key is the exit code, and whether stderr told of one.
    crashes: HashMap<(i32, bool), bool>,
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
    ) -> Result<Execution, ProcessError> {
        if self.conditions.believes_exit_codes {
            execution.answer.notes.extend(execution.answer.ending.exit.and_then(note_by_convention));
        } else if self.child_crashed(&execution, subject, task)? {
            execution.answer.notes.push(Note::SignalThroughShell);
        } else {
            execution.answer.notes.retain(|&note| note != Note::SignalThroughShell);
        }
        execution.answer.notes.sort_unstable();
        execution.answer.notes.dedup();

        let complaints = self.standing_complaints(&mut execution, subject, task)?;
        for complaint in &complaints {
            let errno = match complaint.trouble {
                Trouble::FullDisk => Errno::NOSPC,
                Trouble::Quota => Errno::DQUOT,
                _ => {
                    execution.believe(complaint);
                    continue;
                }
            };
            return Err(ProcessError::in_scratch(self.scratch.root())(errno.into()));
        }
        Ok(execution)
    }

    /// Takes a run's complaints, and returns those that are not disproved.
    fn standing_complaints(
        &mut self,
        execution: &mut Execution,
        subject: &Subject,
        task: Task,
    ) -> Result<Vec<Complaint>, ProcessError> {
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
                Err(error @ (ProcessError::Interrupted | ProcessError::Changed(_))) => return Err(error),
                // Where ptrace is forbidden, the words are all that there is.
                Ok(None) | Err(_) => self.second_runs.executor = None,
            }
        }
        Ok(complaints)
    }

    /// Whether a child did crash, where the words or the exit code of a wrapper suggest it.
    fn child_crashed(
        &mut self,
        execution: &Execution,
        subject: &Subject,
        task: Task,
    ) -> Result<bool, ProcessError> {
        let is_said = execution.answer.notes.contains(&Note::SignalThroughShell);
        let Some(exit) = execution.answer.ending.exit else { return Ok(is_said) };
        if !is_said && signal_behind(exit).is_none() {
            return Ok(false);
        } else if let Some(&is_crash) = self.second_runs.crashes.get(&(exit, is_said)) {
            return Ok(is_crash);
        }

        let is_crash = match self.run_again(subject, task) {
            // A crash may not come again under ptrace, so only the same ending can disprove one.
            Ok(Some(findings)) => {
                findings.exit != Some(exit)
                    || FAULTS.iter().any(|signal| findings.failures.fatal.contains(signal))
            }
            Err(error @ (ProcessError::Interrupted | ProcessError::Changed(_))) => return Err(error),
            // Where ptrace is forbidden, only a shell's conventions are well enough known to be believed.
            Ok(None) | Err(_) => {
                self.second_runs.executor = None;
                is_said || note_by_convention(exit).is_some()
            }
        };
        // Words that were idle once may be a shell's the next time.
        if is_crash || !is_said {
            self.second_runs.crashes.insert((exit, is_said), is_crash);
        }
        Ok(is_crash)
    }

    /// Runs a case again under ptrace. Returns `None` if that run could not be followed.
    fn run_again(&mut self, subject: &Subject, task: Task) -> Result<Option<Findings>, ProcessError> {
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
        second.more_loading = self.more_loading;
        second.stage(subject)?;
        if let Some(url) = subject.url {
            (url.rewind)();
        }

        let Reply::Ran(ran) = second.carry_out(subject, task)? else { return Ok(None) };
        let stderr = searched_stderr(&second.stderr(ran.stderr.bytes));
        let stderr = stderr.map_err(ProcessError::in_scratch(second.scratch.root()))?;
        let complaints = complaints(&crate::signs::find(&stderr), ran.ending.exit);
        Ok(ran.failures.map(|failures| Findings {
            exit: ran.ending.exit,
            complaints,
            failures,
            sent: ran.sent,
        }))
    }
}

impl SecondRuns {
    /// Returns whether a complaint is to be believed. One that did not come again is, since a machine's trouble may
    /// pass.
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
