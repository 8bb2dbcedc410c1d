//! Runs the writer on a copy of the starting folder.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use scathe_engine::report::doubt;
use scathe_engine::{JobError, Result, rules};
use scathe_evidence::durability::FailingStep;
use scathe_evidence::{Doubt, Ending};
use scathe_process::{
    Bounds, Conditions, Execution, Executor, Obstacle, ProcessError, ProcessExecutor, Program, Refresh,
    Subject, SubjectFolder,
};
use scathe_text::{Flag, message};

use crate::state::State;

pub struct Writer {
    pub executor: ProcessExecutor,
}

impl Writer {
    /// `conditions` must have its calls traced.
    pub fn start(
        program: &Program,
        bounds: Bounds,
        conditions: Conditions,
        stop: Arc<AtomicBool>,
    ) -> Result<Self> {
        require_path(program)?;
        let mut executor = ProcessExecutor::start(program, bounds, conditions, stop)?;
        if bounds.confine {
            require_confinement(&executor)?;
        }
        // A warm worker would keep files open from its last run.
        executor.refresh(Refresh::Always);
        Ok(Self { executor })
    }

    /// Returns the run, and what it left. That is valid until the next run.
    pub fn run(&mut self, folder: SubjectFolder, failing: Option<FailingStep>) -> Result<(Execution, State)> {
        let top = self.executor.scratch().work().join(folder.name);
        let execution = self.executor.run_writer(&Subject::of_folder(folder), failing)?;
        let left = State::on_disk(&top).map_err(ProcessError::in_scratch(self.executor.scratch().root()))?;
        Ok((execution, left))
    }
}

/// Refuses a machine on which the kernel cannot keep a writer inside its scratch folder.
pub fn require_confinement(executor: &ProcessExecutor) -> Result<()> {
    if executor.is_confined() {
        return Ok(());
    }
    Err(JobError::Usage(message! {
        "the writer cannot be confined here, so it could change any of your files. Confinement needs Linux "
        "6.2 or later, with Landlock turned on and allowed by any container. To run without it, make a new "
        "plan with " (Flag::NoConfine.of("durability"))
    }))
}

/// Refuses a command with no `{}`, since a folder cannot arrive on stdin.
pub fn require_path(program: &Program) -> Result<()> {
    if !program.capabilities().reads_stdin {
        return Ok(());
    }
    let command = program.command_line();
    Err(JobError::Usage(message! {
        ["{command}"] " is never given the folder; write {{}} where its path goes"
    }))
}

/// Fails the control if a program aimed a write at the user's folder. Even if it went on, it did not work on its copy.
pub fn require_original_untouched(execution: &Execution, what: &str) -> Result<()> {
    let Some(path) = execution.obstacles.iter().find_map(Obstacle::original) else { return Ok(()) };
    Err(JobError::Control(message! {
        "{what} did not keep to its copy of the folder. " (doubt::remedy(Doubt::OriginalWrite).capitalized())
        " (" (rules::original_write(path)) ")."
    }))
}

/// Fails the control unless a program succeeded. `what` says which, and on what.
pub fn require_success(execution: &Execution, what: &str) -> Result<()> {
    require_original_untouched(execution, what)?;
    let ending = execution.answer.ending;
    if ending == Ending::exited(0) {
        return Ok(());
    }
    let stderr = execution.answer.stderr_excerpt();
    let remedy = match execution.doubt(&[]) {
        Some(doubt @ Doubt::Starved) => doubt::remedy(doubt).capitalized(),
        _ if ending.timed_out => message! {
            "Raise " (Flag::Timeout) ", or check that it does not wait for something"
        },
        Some(Doubt::BlockedWrite) => {
            // No advice to lift the confinement: a writer changes what it is aimed at, as git does a linked worktree's
            // repository, and it is run many times with failing calls.
            "It may write only to {} and TMPDIR: put all that it changes inside the folder, and its caches in TMPDIR".into()
        }
        Some(doubt) => doubt::remedy(doubt).capitalized(),
        None => "Check its arguments by running it by hand, on a copy of the folder".into(),
    };
    let blocked = rules::blocked_write(execution, &[]).map(|words| format!(" ({words})")).unwrap_or_default();
    let stderr = if stderr.is_empty() { stderr } else { format!("\nIts stderr:{stderr}") };
    Err(JobError::Control(message! {
        "{what} failed with nothing going wrong ({ending}). " (remedy) "{blocked}.{stderr}"
    }))
}
