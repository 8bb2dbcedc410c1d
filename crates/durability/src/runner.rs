//! Runs the writer or the reader on a copy of a state.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use scathe_engine::report::doubt;
use scathe_engine::{JobError, Result, rules, server};
use scathe_evidence::audit::Run;
use scathe_evidence::durability::{FailingStep, Layout};
use scathe_evidence::{At, Captured, Doubt, Ending, Extent, Limits, Text};
use scathe_process::{
    Bounds, Conditions, Execution, Executor, Obstacle, ProcessError, ProcessExecutor, Program, Recording,
    Refresh, Subject, scratch_parent,
};
use scathe_text::{Flag, ask, message};

use crate::disk::Disk;
use crate::items;
use crate::programs::Programs;
use crate::start::{Start, Store};
use crate::state::State;
use crate::written::Written;

/// One thread's executors, each started when it is first needed.
pub struct Runner<'a> {
    pub programs: &'a Programs,
    start: &'a Start,
    limits: Limits,
    /// How much longer than usual the reader's server is given to load its data.
    pub more_loading: Duration,
    /// With items: the records by which the reader's output is put in order.
    pub layout: Option<Layout>,
    pub reader: Option<ProcessExecutor>,
    recorded_reader: Option<ProcessExecutor>,
    writer: Option<ProcessExecutor>,
}

/// What the reader made of a state.
pub struct Reading {
    /// Its output has the noise removed.
    pub run: Run,
    /// The streams are valid until the reader's next run.
    pub execution: Execution,
}

impl<'a> Runner<'a> {
    pub fn new(programs: &'a Programs, start: &'a Start, limits: Limits) -> Self {
        Self {
            programs,
            start,
            limits,
            more_loading: Duration::ZERO,
            layout: programs.acks.names_items().then_some(programs.layout),
            reader: None,
            recorded_reader: None,
            writer: None,
        }
    }

    /// Runs the reader on a state, if the plan has one.
    pub fn read(&mut self, state: &State, store: Store) -> Result<Option<Reading>> {
        let Some(program) = &self.programs.reader else { return Ok(None) };
        // A state is unreadable whether a worker crashes on it or refuses it.
        let conditions = Conditions { skips_syncs: true, sees_workers: false, ..Conditions::CURRENT };
        let executor = started(&mut self.reader, program, conditions, self.programs, self.limits)?;
        let mut ask = |loading| {
            executor.allow_loading(loading);
            store.with_folder(state, |folder| executor.execute(&Subject::of_folder(folder)))
        };
        let mut execution = ask(self.more_loading)?;
        // Without `--ready`, a server that refuses may only have been asked too early.
        let is_up = execution.server.as_ref().is_some_and(|server| !server.is_down);
        if is_up
            && self.programs.may_ask_early()
            && execution.answer.ending.exit.is_some_and(|code| code != 0)
        {
            execution = ask(self.more_loading + server::SECOND_CHANCE)?;
        }
        self.reading(execution).map(Some)
    }

    /// Runs the reader on the state of a disk, and records what it does to that.
    pub fn record_reader(&mut self, disk: &Disk, store: Store) -> Result<Option<(Reading, Written)>> {
        let Some(program) = &self.programs.reader else { return Ok(None) };
        let state = disk.state();
        let recording = self.recording(&state, disk);
        let executor =
            started(&mut self.recorded_reader, program, Conditions::RECORDED, self.programs, self.limits)?;
        executor.allow_loading(self.more_loading);
        let (execution, recorded) =
            store.with_folder(&state, |folder| executor.record(&Subject::of_folder(folder), &recording))?;
        let written =
            Written::of(recorded, self.start, top_of(executor, self.start)).map_err(in_scratch(executor))?;
        Ok(Some((self.reading(execution)?, written)))
    }

    /// Runs the writer on the starting folder. What it wrote is valid until its next run.
    pub fn write(&mut self, failing: Option<FailingStep>) -> Result<(Execution, Written)> {
        let start = self.start;
        let recording =
            Recording { failing, waits_for_children: true, ..self.recording(&start.state, &start.disk) };
        let executor = started(
            &mut self.writer,
            &self.programs.writer,
            Conditions::RECORDED,
            self.programs,
            Limits { timeout_ms: self.limits.timeout_ms.max(self.programs.least_writer_ms), ..self.limits },
        )?;
        executor.allow_loading(self.more_loading);
        let (execution, recorded) = executor.record(&Subject::of_folder(start.folder()), &recording)?;
        Ok((execution, Written::of(recorded, start, top_of(executor, start)).map_err(in_scratch(executor))?))
    }

    /// The reader's copy, as its last run left it.
    pub fn copy_of_reader(&self) -> Option<PathBuf> {
        Some(top_of(self.reader.as_ref()?, self.start))
    }

    fn recording(&self, state: &State, disk: &Disk) -> Recording {
        Recording {
            folder: self.start.name.clone(),
            nodes: state.0.iter().map(|(path, item)| (Text::from(path), item.node)).collect(),
            next_node: disk.next_node(),
            failing: None,
            waits_for_children: false,
            tmpdir_elsewhere: self.programs.tmpdir_elsewhere,
        }
    }

    fn reading(&self, mut execution: Execution) -> Result<Reading> {
        let answer = &mut execution.answer;
        answer.output = self.content_of(&answer.output)?;
        let scratch = scratch_parent()?;
        let output = captured(&answer.output).at(&scratch)?;
        let stderr = captured(&answer.stderr).at(&scratch)?;
        Ok(Reading { run: Run { ending: answer.ending, output, stderr, ..Run::default() }, execution })
    }

    /// Returns a reader's output as it is compared: without noise, and with items in no order.
    pub fn content_of(&self, output: &Extent) -> Result<Extent> {
        let patterns = &self.programs.patterns;
        let mut content = output.clone();
        if patterns.ignores_any() {
            content = copied(|out| patterns.copy_without_noise(&content, out))?;
        }
        if let Some(layout) = self.layout {
            content =
                copied(|out| out.write_all(&items::in_order(layout, &content.read(0, items::MOST_BYTES)?)))?;
        }
        Ok(content)
    }
}

fn started<'a>(
    slot: &'a mut Option<ProcessExecutor>,
    program: &Program,
    conditions: Conditions,
    programs: &Programs,
    limits: Limits,
) -> Result<&'a mut ProcessExecutor> {
    if let Some(executor) = slot {
        return Ok(executor);
    }
    let conditions =
        Conditions { absolute_path: true, tmpdir_elsewhere: programs.tmpdir_elsewhere, ..conditions };
    let bounds = Bounds { limits, confine: programs.confine };
    let executor = slot.insert(ProcessExecutor::start(program, bounds, conditions, programs.stop.clone())?);
    // A warm worker would keep files open from its last run.
    executor.refresh(Refresh::Always);
    Ok(executor)
}

fn top_of(executor: &ProcessExecutor, start: &Start) -> PathBuf {
    let work = executor.scratch().work();
    work.canonicalize().unwrap_or_else(|_| work.into()).join(start.name.as_path())
}

fn in_scratch(executor: &ProcessExecutor) -> impl Fn(io::Error) -> ProcessError {
    ProcessError::in_scratch(executor.scratch().root())
}

/// Returns a nameless file with what `write` puts in it.
pub fn copied(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Extent> {
    let scratch = scratch_parent()?;
    let mut file = tempfile::tempfile_in(&scratch).at(&scratch)?;
    Ok(write(&mut file).and_then(|()| Extent::of(file)).at(&scratch)?)
}

pub fn captured(stream: &Extent) -> io::Result<Captured> {
    Ok(Captured { bytes: stream.len, sha256: Some(stream.fingerprint()?.sha256), blob: None })
}

/// Fails the control if a program aimed a write at the user's folder. Even if it went on, it did not work on its copy.
pub fn require_original_untouched(execution: &Execution, what: &str) -> Result<()> {
    let Some(path) = execution.obstacles.iter().find_map(Obstacle::original) else { return Ok(()) };
    Err(JobError::Control(message! {
        "{what} did not keep to its copy of the folder. " (doubt::remedy(Doubt::OriginalWrite).capitalized())
        " (" (rules::original_write(path)) ")."
    }))
}

/// Fails the control if a program's server did not come up.
pub fn require_up(execution: &Execution) -> Result<()> {
    server::require_up(
        execution.server.as_ref(),
        execution.answer.ending,
        rules::blocked_write(execution, &[]).as_deref(),
    )
}

/// Fails the control unless a program succeeded. `what` says which, and on what.
pub fn require_success(execution: &Execution, what: &str) -> Result<()> {
    require_original_untouched(execution, what)?;
    require_up(execution)?;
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
            message! {
                "It may write only to {{}} and TMPDIR: put all that it changes inside the folder, and its caches in "
                "TMPDIR, or " (ask("pass", Flag::Home.placeholder("DIR"))) " if it needs a home"
            }
        }
        Some(doubt) => doubt::remedy(doubt).capitalized(),
        None if execution.server.is_some() => message! {
            "Check its arguments. If it asked before the server was ready, " (ask("pass", Flag::Ready.placeholder("'CMD {port}'")))
        },
        None => "Check its arguments by running it by hand, on a copy of the folder".into(),
    };
    let blocked = rules::blocked_write(execution, &[]).map(|words| format!(" ({words})")).unwrap_or_default();
    let stderr = if stderr.is_empty() { stderr } else { format!("\nIts stderr:{stderr}") };
    let log = execution.server.as_ref().map(|server| server::log_of(&server.log)).unwrap_or_default();
    Err(JobError::Control(message! {
        "{what} failed with nothing going wrong ({ending}). " (remedy) "{blocked}.{stderr}" (log)
    }))
}
