//! Runs one program of an audit, and reads its answer as the plan says.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use scathe_engine::Result;
use scathe_engine::rules::{self, Rules};
use scathe_evidence::audit::Run;
use scathe_evidence::{Captured, Doubt, Extent, Limits};
use scathe_process::Runnable;
use scathe_process::{
    Answer, Bounds, Conditions, Execution, Executor, Obstacle, ProcessError, ServerRun, Subject, Trace,
    scratch_parent,
};

use crate::frozen::Audit;
use crate::http::{SecondRun, Server};
use crate::outcome::succeeded;
use crate::side_files::SideFile;

pub struct Runner<'a> {
    pub audit: &'a Audit<'a>,
    pub executor: Box<dyn Executor + 'a>,
    /// Whether it runs the reader, whose answers are read as the user said, and not the decoder.
    is_reader: bool,
    habits: Habits,
    /// Where its temporary files go.
    pub scratch: PathBuf,
    /// What it fetches the subject from, if that is served.
    pub server: Option<Server>,
    pub timeout: Duration,
}

/// What a program does with the undamaged file.
#[derive(Clone, Default)]
pub struct Habits {
    /// The obstacles that it gets past.
    pub obstacles: Vec<Obstacle>,
    /// Whether it is a function that returns a value, so that `None` is its refusal.
    pub returns_value: bool,
    /// The files beside its input that are its output. Empty if that is stdout or `{out}`.
    pub output_files: Vec<OsString>,
    /// The other files that it leaves, where a failing call can harm them.
    pub side_files: Vec<SideFile>,
    /// How many bytes it writes to its output, where that is traced.
    pub written: u64,
    /// Over HTTP: what a second run does, in what the first one left.
    pub rerun: SecondRun,
    /// How long the run takes.
    pub elapsed: Duration,
    /// How long its server answers before it has loaded its data.
    pub loading: Duration,
}

/// A run: the facts as they will be stored, and the streams behind them.
pub struct Ran {
    pub run: Run,
    /// The streams, with the `--ignore` patterns already removed from the output.
    pub answer: Answer,
    /// What the run would show of the program's habits, if it were a control.
    pub habits: Habits,
    /// Which write confinement stopped, in words.
    pub blocked_write: Option<String>,
    /// Why a function's result could not be read in full, with the remedy.
    pub unreadable: Option<String>,
    pub trace: Trace,
    pub server: Option<ServerRun>,
    pub is_from_snapshot: bool,
}

impl<'a> Runner<'a> {
    pub fn start(
        audit: &'a Audit,
        program: &'a Runnable,
        is_reader: bool,
        limits: Limits,
        habits: &Habits,
        may_snapshot: bool,
    ) -> Result<Self> {
        let bounds = Bounds { limits, confine: audit.spec.tuning.confine };
        let is_traced = audit.spec.traced && is_reader;
        let mut conditions = if is_traced { Conditions::TRACED } else { audit.method.rules.conditions() };
        // A server that recovers may sync each of its files.
        conditions.skips_syncs = is_reader && !is_traced && audit.service.is_some();
        conditions.snapshot_from = may_snapshot.then(|| least_start_up(habits.elapsed));
        let mut executor = program.start(bounds, conditions, audit.stop.clone())?;
        executor.read_output_from(habits.output_files.clone());
        executor.allow_loading(habits.loading);
        let server = audit.spec.http.then(Server::start).transpose()?;
        let timeout = Duration::from_millis(limits.timeout_ms);
        Ok(Self {
            audit,
            executor,
            is_reader,
            habits: habits.clone(),
            scratch: scratch_parent()?,
            server,
            timeout,
        })
    }

    pub fn habits(&self) -> &Habits {
        &self.habits
    }

    pub fn set_rerun(&mut self, rerun: SecondRun) {
        self.habits.rerun = rerun;
    }

    /// Takes these files for the output from now on.
    pub fn read_output_from(&mut self, names: Vec<OsString>) {
        self.habits.output_files.clone_from(&names);
        self.executor.read_output_from(names);
    }

    /// Gives its server this long to load its data, from now on.
    pub fn allow_loading(&mut self, loading: Duration) {
        self.habits.loading = loading;
        self.executor.allow_loading(loading);
    }

    pub fn run(&mut self, subject: &Subject) -> Result<Ran> {
        if self.server.is_some() {
            return Ok(self.fetch(subject, None)?.0);
        }
        self.executor.stage(subject)?;
        self.run_staged(subject)
    }

    pub fn run_staged(&mut self, subject: &Subject) -> Result<Ran> {
        let execution = self.executor.run_staged(subject)?;
        self.read(execution)
    }

    /// Reads the facts of a run as the plan says.
    pub fn read(&self, execution: Execution) -> Result<Ran> {
        let audit = self.audit;
        let mut doubt = execution.doubt(&self.habits.obstacles);
        let blocked_write = rules::blocked_write(&execution, &self.habits.obstacles);
        let mut answer = execution.answer;
        if execution.unreadable.is_some() {
            // The part that could be read must not pass for the right output.
            answer.output.len = 0;
            doubt = doubt.filter(|doubt| doubt.is_limit()).or(Some(Doubt::Unreadable));
        }
        // The time-out follows from a run that had nothing to try again.
        let is_derived = audit.spec.tuning.timeout_ms.is_none() && audit.method.rules == Rules::Current;
        if answer.ending.timed_out
            && is_derived
            && !audit.spec.http
            && self.in_scratch(says_it_retries(&answer.stderr))?
        {
            doubt = doubt.or(Some(Doubt::Retrying));
        }
        if self.audit.patterns.ignores_any() {
            let filter = || {
                let mut filtered = tempfile::tempfile_in(&self.scratch)?;
                self.audit.patterns.copy_without_noise(&answer.output, &mut filtered)?;
                Extent::of(filtered)
            };
            answer.output = self.in_scratch(filter())?;
        }
        let length = |stream: &Extent| Captured { bytes: stream.len, ..Captured::default() };
        let mut run = Run {
            ending: answer.ending,
            refused_on: None,
            returned_none: execution.returned_none && self.habits.returns_value,
            doubt,
            output: length(&answer.output),
            stderr: length(&answer.stderr),
        };
        if self.is_reader && succeeded(&run, &audit.spec.reading.ok_exits) {
            run.refused_on = self.in_scratch(audit.patterns.refusal(&answer))?;
        }
        let habits = Habits {
            obstacles: execution.obstacles,
            returns_value: !execution.returned_none
                && !execution.exited
                && audit.method.rules == Rules::Current,
            output_files: self.habits.output_files.clone(),
            side_files: Vec::new(),
            written: execution.trace.written,
            rerun: self.habits.rerun,
            elapsed: answer.elapsed,
            loading: self.habits.loading,
        };
        Ok(Ran {
            run,
            answer,
            habits,
            blocked_write,
            unreadable: execution.unreadable,
            trace: execution.trace,
            server: execution.server,
            is_from_snapshot: execution.is_from_snapshot,
        })
    }

    /// Copies a run's streams, which the next run would overwrite.
    pub fn preserve(&self, ran: &mut Ran) -> Result<()> {
        for stream in [&mut ran.answer.output, &mut ran.answer.stderr] {
            let copy = || {
                let mut file = tempfile::tempfile_in(&self.scratch)?;
                stream.copy_range(0..stream.len, &mut file)?;
                Extent::of(file)
            };
            *stream = self.in_scratch(copy())?;
        }
        Ok(())
    }

    pub fn in_scratch<T>(&self, result: io::Result<T>) -> Result<T> {
        Ok(result.map_err(ProcessError::in_scratch(&self.scratch))?)
    }
}

impl Ran {
    /// Adds the hashes that are still missing.
    pub fn hash(&mut self) -> io::Result<()> {
        for (captured, stream) in
            [(&mut self.run.output, &self.answer.output), (&mut self.run.stderr, &self.answer.stderr)]
        {
            if captured.sha256.is_none() {
                captured.sha256 = Some(stream.fingerprint()?.sha256);
            }
        }
        Ok(())
    }
}

/// Checking a snapshot costs a few runs, so for a slow reader it must save a tenth of each.
fn least_start_up(control: Duration) -> Duration {
    control.saturating_sub(Duration::from_millis(50)) / 10
}

/// Whether the last line of a stream tells of another try.
fn says_it_retries(stderr: &Extent) -> io::Result<bool> {
    const LONGEST_LINE: u64 = 1024;
    let end = stderr.read(stderr.len.saturating_sub(LONGEST_LINE), LONGEST_LINE)?;
    let end = String::from_utf8_lossy(&end).to_lowercase();
    let last_line = end.trim_end().lines().next_back().unwrap_or_default();
    Ok(["retrying", "will retry", "trying again"].iter().any(|words| last_line.contains(words)))
}
