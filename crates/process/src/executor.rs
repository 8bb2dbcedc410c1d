//! The ways to run a program, as a job sees them.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::path::Path;
use std::time::Duration;

use scathe_evidence::{Fingerprint, Limits, ReaderKind};

use crate::error::ProcessError;
use crate::execution::Execution;
use crate::subject::Subject;

/// Runs a local program on one subject at a time. An error is the harness's failure, and never the program's answer.
///
/// The methods with an empty default concern processes and their working folder, which a Rust function does not have.
pub trait Executor {
    /// Makes the program's copy equal to the subject.
    fn stage(&mut self, subject: &Subject) -> Result<(), ProcessError>;

    /// Opens a file of the program's copy, to see what the program will really be given.
    fn staged(&self, path: &Path) -> io::Result<File>;

    /// Runs the program on the subject that was staged. The streams of its result are valid until the next run.
    fn run_staged(&mut self, subject: &Subject) -> Result<Execution, ProcessError>;

    /// Stages a subject, and runs the program on it.
    fn execute(&mut self, subject: &Subject) -> Result<Execution, ProcessError> {
        self.stage(subject)?;
        self.run_staged(subject)
    }

    /// Has runs start in a new process, so that they inherit no state from a warm worker or a snapshot.
    fn refresh(&mut self, runs: Refresh);

    /// Lets runs use the snapshot again after [`Self::refresh`]. A warm worker is not affected.
    fn reuse_snapshot(&mut self) {}

    /// Tries to show the next run another time of day, and ends that run after `within`. Its trace tells whether
    /// that worked. `None` restores the real clock.
    fn shift_clock(&mut self, _within: Option<Duration>) {}

    /// Gives the program's server this much longer than usual to load its data, from now on.
    fn allow_loading(&mut self, _more: Duration) {}

    /// Whether the kernel confines all of the program's writes.
    fn is_confined(&self) -> bool {
        false
    }

    /// The sorted names of what the last run left beside the subject.
    fn left_files(&self) -> Result<Vec<OsString>, ProcessError> {
        Ok(Vec::new())
    }

    /// Measures one of those files or folders, unless it is not there.
    fn measure_left(&self, _name: &OsStr) -> Result<Option<Fingerprint>, ProcessError> {
        Ok(None)
    }

    /// All that it left under names which begin as `{out}` does, less logs. Empty if that is only the first `{out}`.
    fn out_files(&self) -> Result<Vec<OsString>, ProcessError> {
        Ok(Vec::new())
    }

    /// The size of the largest file in the working folder, be it the subject's or one that was left.
    fn largest_file(&self) -> u64 {
        0
    }

    /// Takes these files beside the subject for the output from now on, in place of stdout.
    fn read_output_from(&mut self, _names: Vec<OsString>) {}
}

/// Whether a file that a program has left is a log, and so no result.
pub fn is_log(name: &OsStr) -> bool {
    Path::new(name).extension().is_some_and(|ending| ending == "log" || ending == "err")
}

/// Which runs get a new process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Refresh {
    /// The next one.
    Next,
    /// All from now on.
    Always,
}

impl Refresh {
    /// Returns whether the run that starts now gets a new process. A wish for only one run is used up.
    pub(crate) fn take(wish: &mut Option<Self>) -> bool {
        let is_fresh = wish.is_some();
        if *wish == Some(Self::Next) {
            *wish = None;
        }
        is_fresh
    }
}

/// What a job must know about an executor. It never asks for the executor's kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Capabilities {
    /// One process answers many cases, so an answer may depend on those before it.
    pub keeps_state: bool,
    /// It calls a Python function, which answers by what it returns or raises.
    pub returns_values: bool,
    /// Paths travel to it as JSON, and must be UTF-8.
    pub needs_utf8_paths: bool,
    /// The file arrives on stdin.
    pub reads_stdin: bool,
    /// An argument says where the output goes, by `{out}`.
    pub names_output: bool,
}

impl Capabilities {
    /// Returns the capabilities that follow from the kind of reader alone, whatever its arguments are.
    pub fn of(kind: ReaderKind) -> Self {
        let is_worker = matches!(kind, ReaderKind::Python | ReaderKind::Worker);
        Self {
            keeps_state: is_worker,
            returns_values: kind == ReaderKind::Python,
            needs_utf8_paths: is_worker,
            ..Self::default()
        }
    }
}

/// What a judged process may do.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    /// Time, memory and file size.
    pub limits: Limits,
    /// Whether it may write only to its scratch folder, where the kernel can enforce that.
    pub confine: bool,
}

/// What a process finds around it. Whatever is not in the plan must be the same on every machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conditions {
    /// Whether stdout and stderr are pipes. Otherwise they are files, in which it can seek.
    pub pipes: bool,
    /// Whether its calls are traced, so that they can be made to fail.
    pub traced: bool,
    /// Whether a server is traced even so, to learn of a crash of its workers. That slows its start by a quarter.
    pub sees_workers: bool,
    /// Whether it is traced as a writer, so that its calls can be recorded too.
    pub recorded: bool,
    /// Whether `{}` is an absolute path, which still holds after a `cd`. That path is taken out of what it prints.
    pub absolute_path: bool,
    /// Whether its `TMPDIR` is a folder apart, which stands for one on another file system.
    pub tmpdir_elsewhere: bool,
    /// Whether each sync returns at once. A copy that is thrown away need not reach the disk.
    pub skips_syncs: bool,
    /// If set, a command whose start-up takes at least this long is snapshotted. No answer depends on that.
    pub snapshot_from: Option<Duration>,
    /// Whether the time that it waits for a core is added to its timeout.
    pub excuses_waiting: bool,
    /// Whether exit 101 is a panic, and 128 plus a signal a crash, with no further sign.
    pub believes_exit_codes: bool,
}

impl Conditions {
    /// What a process gets unless a job asks for something else.
    pub const CURRENT: Self = Self {
        pipes: true,
        traced: false,
        sees_workers: true,
        recorded: false,
        absolute_path: false,
        tmpdir_elsewhere: false,
        skips_syncs: false,
        snapshot_from: None,
        excuses_waiting: true,
        believes_exit_codes: false,
    };
    /// What a traced process gets. Its stdout is a file, since only a file can find the disk full.
    pub const TRACED: Self = Self { pipes: false, traced: true, ..Self::CURRENT };
    /// What a process gets whose calls are recorded.
    pub const RECORDED: Self = Self { recorded: true, ..Self::TRACED };
}
