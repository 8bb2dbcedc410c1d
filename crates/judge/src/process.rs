//! Judges a command or a warm worker, through a supervisor process of its own.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Resource, getrlimit};
use scathe_evidence::v2::Doubt;
use scathe_evidence::{Extent, Limits, Note, Text};
use scathe_text::Escaped;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::answer::{Answer, excerpt, searched_stderr};
use crate::error::JudgeError;
use crate::execution::{Execution, Obstacle, obstacles_in};
use crate::native::{NATIVE_NOT_STARTED, remove_native_switches};
use crate::program::{Program, file_argument};
use crate::scratch::{self, Scratch, scratch_parent};
use crate::supervisor::{SHARED_MEMORY, SUPERVISOR_COMMAND};
use crate::wire::{self, Failure, Order, Ready, Reply, Setup};
use crate::{Content, Judge, tree};

/// How soon a raised stop flag is noticed.
const STOP_CHECK: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };

/// With fewer inodes free, a reader that tells of a full disk is believed.
const FEW_INODES: u64 = 1024;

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
#[non_exhaustive]
pub struct Conditions {
    /// Whether stdout and stderr are pipes. Otherwise they are files, in which it can seek.
    pub pipes: bool,
    /// Whether the locale is `C.UTF-8`. Otherwise it is scathe's own.
    pub plain_locale: bool,
}

impl Conditions {
    /// What a process gets today.
    pub const CURRENT: Self = Self { pipes: true, plain_locale: true };
    /// What it got under format version 1, and so what such a plan's baseline was made under.
    pub const VERSION_1: Self = Self { pipes: false, plain_locale: false };
}

/// Runs one case at a time. Dropping it ends every process that it started and removes its scratch folder.
pub struct ProcessJudge {
    program: Program,
    limits: Limits,
    ready: Ready,
    fresh: bool,
    always_fresh: bool,
    has_asked: bool,
    /// Files beside the input that are the output, in place of stdout.
    output_files: Vec<OsString>,
    // Before `scratch`, so that the processes are gone when the folder is removed.
    supervisor: Supervisor,
    scratch: Scratch,
}

struct Supervisor {
    process: Child,
    orders: Option<ChildStdin>,
    replies: BufReader<ChildStdout>,
    stop: Arc<AtomicBool>,
}

impl ProcessJudge {
    /// Starts a supervisor by running the current executable again, which must hand
    /// [`SUPERVISOR_COMMAND`] to [`supervise`](crate::supervise). Raising `stop` interrupts a run.
    pub fn start(program: &Program, bounds: Bounds, stop: Arc<AtomicBool>) -> Result<Self, JudgeError> {
        Self::start_under(Conditions::CURRENT, program, bounds, stop)
    }

    /// Like [`Self::start`], under other conditions.
    pub fn start_under(
        conditions: Conditions,
        program: &Program,
        bounds: Bounds,
        stop: Arc<AtomicBool>,
    ) -> Result<Self, JudgeError> {
        let parent = scratch_parent()?;
        let scratch =
            Scratch::new(&parent, program.links.clone()).map_err(JudgeError::in_scratch(&parent))?;
        let mut limits = bounds.limits;
        limits.file_bytes = limits.file_bytes.min(getrlimit(Resource::Fsize).maximum.unwrap_or(u64::MAX));
        let mut supervisor =
            Supervisor::start(program, &scratch, conditions, stop).map_err(JudgeError::Supervisor)?;
        let setup = Setup {
            scratch: scratch.root().into(),
            executable: (&program.executable).into(),
            limits,
            confine: bounds.confine,
            pipes: conditions.pipes,
        };
        let ready = supervisor.ask(&setup, &scratch)?;
        Ok(Self {
            program: program.clone(),
            limits,
            ready,
            fresh: false,
            always_fresh: false,
            has_asked: false,
            output_files: Vec::new(),
            supervisor,
            scratch,
        })
    }

    /// Takes these files of the working folder for the output from now on, in place of stdout.
    pub fn read_output_from(&mut self, names: Vec<OsString>) {
        self.output_files = names;
    }

    /// The folder that the program runs in.
    pub fn scratch(&self) -> &Scratch {
        &self.scratch
    }

    /// Whether the kernel confines all of the program's writes.
    pub fn is_confined(&self) -> bool {
        self.ready.confined
    }

    /// Has the next run start a new worker, so that it inherits no state. A command starts anew anyway.
    pub fn refresh(&mut self) {
        self.fresh = true;
    }

    /// Has every run from now on start a new worker.
    pub fn always_refresh(&mut self) {
        self.always_fresh = true;
    }

    fn place(&self, name: &OsStr, content: Content) -> io::Result<()> {
        if matches!(content, Content::Placed) {
            return Ok(());
        }
        self.scratch.sweep(&[])?;
        let mut placed = self.scratch.place(name)?;
        match content {
            Content::Bytes(bytes) => placed.file.write_all(bytes)?,
            Content::File(path) => _ = io::copy(&mut File::open(path)?, &mut placed.file)?,
            Content::Placed => {}
        }
        placed.settle()
    }

    /// Shows the program one file. An error is the harness's failure, and never the program's answer.
    pub fn execute(&mut self, name: &OsStr, content: Content<'_>) -> Result<Execution, JudgeError> {
        if !Text::from(name).is_file_name() {
            return Err(JudgeError::Start(format!("`{}` cannot be the name of a file", name.escaped())));
        }
        let in_scratch = JudgeError::in_scratch(self.scratch.root());
        self.place(name, content).map_err(&in_scratch)?;
        if let Some(folder) = self.program.out_folder() {
            fs::create_dir(self.scratch.work().join(folder)).map_err(&in_scratch)?;
        }
        let path = Text(file_argument(name));
        let order = if self.program.is_warm() {
            let is_known = std::mem::replace(&mut self.has_asked, true) && !self.program.names_file();
            let arguments = (!is_known).then(|| self.program.arguments_for(&path));
            Order::Ask { arguments, path, fresh: std::mem::take(&mut self.fresh) || self.always_fresh }
        } else {
            let arguments = self.program.arguments_for(&path);
            Order::Run { arguments, stdin: self.program.reads_stdin().then_some(path) }
        };
        let reply = self.supervisor.ask(&order, &self.scratch)?;
        // After every run, so that no row is ever recorded from another reader than the plan's.
        self.program.check_unchanged()?;
        match reply {
            Reply::Ran(ran) if self.program.is_native() && ran.ending.exit == Some(NATIVE_NOT_STARTED) => {
                Err(self.not_started("it did not reach the archive", ran.stderr.bytes))
            }
            Reply::Ran(ran) => {
                self.check_room(&ran)?;
                self.collect(ran).map_err(in_scratch)
            }
            Reply::NotStarted { why, stderr_bytes } => Err(self.not_started(&why, stderr_bytes)),
        }
    }

    fn not_started(&self, why: &str, stderr_bytes: u64) -> JudgeError {
        let stderr = excerpt(&self.stderr(stderr_bytes));
        JudgeError::Start(format!("cannot start `{}`: {why}{stderr}", self.program.command_line()))
    }

    fn stderr(&self, len: u64) -> Extent {
        Extent { file: self.scratch.stderr.clone(), len }
    }

    /// Stops the run if the answer may be that of a full disk.
    fn check_room(&self, ran: &wire::Ran) -> Result<(), JudgeError> {
        let disk = &self.scratch.stdout;
        let mut is_full = ran.writes.filled_the_disk || scratch::is_full(disk);
        let in_scratch = JudgeError::in_scratch(self.scratch.root());
        // A reader may remove its partial output when a write fails, and so hide that the disk was full.
        if !is_full && ran.stderr.bytes > 0 && (ran.writes.in_scratch || ran.writes.unknown) {
            let stderr = searched_stderr(&self.stderr(ran.stderr.bytes)).map_err(&in_scratch)?;
            let stderr = stderr.to_ascii_lowercase();
            let is_tight = || scratch::has_less_than(disk, self.limits.file_bytes, FEW_INODES);
            is_full =
                stderr.contains("disk quota exceeded") || (stderr.contains("no space left") && is_tight());
        }
        if is_full {
            return Err(in_scratch(Errno::NOSPC.into()));
        }
        let failed = ran.ending.exit != Some(0);
        if failed
            && ran.writes.used_shared_memory
            && File::open(SHARED_MEMORY).is_ok_and(|shm| scratch::is_full(&shm))
        {
            return Err(JudgeError::in_scratch(SHARED_MEMORY.as_ref())(Errno::NOSPC.into()));
        }
        Ok(())
    }

    /// The output, if it is in files. None if the reader made none.
    fn read_files(&self, names: &[OsString]) -> io::Result<Option<Extent>> {
        let work = self.scratch.work();
        let paths: Vec<_> = names.iter().map(|name| work.join(name)).collect();
        match &paths[..] {
            [path] => tree::read_output(path, self.scratch.root(), self.limits.file_bytes),
            _ => tree::list(work, paths, self.scratch.root(), self.limits.file_bytes).map(Some),
        }
    }

    fn collect(&self, ran: wire::Ran) -> io::Result<Execution> {
        let mut stdout = Extent { file: self.scratch.stdout.clone(), len: ran.stdout.bytes };
        let mut output = stdout.clone();
        let mut notes = Vec::from_iter(ran.over_memory.then_some(Note::MemoryLimit));
        let mut largest_file = ran.writes.largest_removed;
        let mut files = self.output_files.clone();
        if files.is_empty() {
            files.extend(self.program.out_name().map(OsString::from));
        }
        if !files.is_empty() {
            match self.read_files(&files)? {
                Some(content) => {
                    largest_file = largest_file.max(content.len);
                    output = content;
                }
                // A worker may have put its output in its reply instead.
                None if self.program.is_warm() && self.output_files.is_empty() => {}
                None => {
                    output.len = 0;
                    notes.extend((ran.ending.exit == Some(0)).then_some(Note::NoOutputFile));
                }
            }
        }
        if self.program.is_warm() {
            stdout = output.clone();
        }
        if ran.writes.in_scratch || ran.writes.unknown {
            largest_file = largest_file.max(self.scratch.largest_written_file());
        }
        if ran.stdout.overflowed || ran.stderr.overflowed || largest_file >= self.limits.file_bytes {
            notes.push(Note::OutputLimit);
        }
        let mut answer = Answer {
            ending: ran.ending,
            output,
            stdout,
            stderr: self.stderr(ran.stderr.bytes),
            notes,
            elapsed: Duration::from_micros(ran.micros),
            peak_memory: ran.peak_memory,
        };
        answer.add_notes()?;

        let mut obstacles = obstacles_in(&answer, self.ready.restricted && ran.writes.unknown)?;
        obstacles.extend(ran.over_memory.then_some(Obstacle::Limit(Doubt::MemoryLimit)));
        obstacles.extend(ran.remarks.unwritten.then_some(Obstacle::Sign("unwritten", Doubt::Resources)));
        obstacles.extend(ran.writes.blocked.into_iter().map(|path| Obstacle::BlockedWrite(path.0.into())));
        Ok(Execution {
            answer,
            obstacles,
            returned_none: ran.remarks.none,
            unreadable: ran.remarks.unreadable,
        })
    }
}

impl Judge for ProcessJudge {
    type Facts = Answer;

    fn run(&mut self, name: &OsStr, content: Content<'_>) -> Result<Answer, JudgeError> {
        Ok(self.execute(name, content)?.answer)
    }
}

impl Supervisor {
    fn start(
        program: &Program,
        scratch: &Scratch,
        conditions: Conditions,
        stop: Arc<AtomicBool>,
    ) -> io::Result<Self> {
        let mut command = Command::new("/proc/self/exe");
        if program.is_native() {
            remove_native_switches(&mut command);
        }
        if conditions.plain_locale {
            set_plain_locale(&mut command);
        }
        // Readers inherit this folder and environment, which saves setting them for each case.
        let mut process = command
            .arg(SUPERVISOR_COMMAND)
            .current_dir(scratch.work())
            .envs([("PWD", scratch.work()), ("TMPDIR", scratch.work()), ("TZ", "UTC".as_ref())])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let replies = BufReader::new(process.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Self { orders: process.stdin.take(), process, replies, stop })
    }

    fn ask<T: DeserializeOwned>(
        &mut self,
        message: &impl Serialize,
        scratch: &Scratch,
    ) -> Result<T, JudgeError> {
        let reply: io::Result<Result<T, Failure>> = self.exchange(message);
        // The signal that raised the flag may have reached the reader too, so its answer means nothing.
        if self.stop.load(Ordering::Relaxed) {
            return Err(JudgeError::Interrupted);
        }
        reply.map_err(JudgeError::Supervisor)?.map_err(|errno| match Errno::from_raw_os_error(errno) {
            full @ (Errno::NOSPC | Errno::DQUOT | Errno::FBIG) => {
                JudgeError::in_scratch(scratch.root())(full.into())
            }
            other => JudgeError::Supervisor(other.into()),
        })
    }

    fn exchange<T: DeserializeOwned>(&mut self, message: &impl Serialize) -> io::Result<T> {
        // A supervisor that has gone may have said why, which the read below finds.
        let _ = wire::send(self.orders.as_mut().ok_or(io::ErrorKind::BrokenPipe)?, message);
        while !self.stop.load(Ordering::Relaxed) {
            if poll(&mut [PollFd::new(self.replies.get_ref(), PollFlags::IN)], Some(&STOP_CHECK)) == Ok(1) {
                return wire::receive(&mut self.replies);
            }
        }
        Err(io::ErrorKind::Interrupted.into())
    }
}

/// The locale changes a program's messages, and so what patterns match. `LC_ALL` is left unset, so that a
/// command such as `env LANG=de_DE.UTF-8 reader` still chooses its own.
fn set_plain_locale(command: &mut Command) {
    for (name, _) in std::env::vars_os() {
        if name == "LANGUAGE" || name.as_encoded_bytes().starts_with(b"LC_") {
            command.env_remove(name);
        }
    }
    command.env("LANG", "C.UTF-8");
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        // The end of its orders is what tells it to clean up, whether scathe returns or is killed.
        self.orders = None;
        let _ = self.process.wait();
    }
}
