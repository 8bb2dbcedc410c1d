//! Judges a command or a warm worker, through a supervisor process of its own.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use scathe_evidence::{Extent, Limits, Note, Text};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::answer::{Answer, excerpt};
use crate::error::JudgeError;
use crate::native::{NATIVE_NOT_STARTED, remove_native_switches};
use crate::program::{Program, file_argument};
use crate::scratch::Scratch;
use crate::supervisor::SUPERVISOR_COMMAND;
use crate::wire::{self, Order, Ready, Reply, Setup};
use crate::{Content, Judge, tree};

/// How soon a raised stop flag is noticed.
const STOP_CHECK: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };

/// With less than this free after a run, the reader may have been answering a full disk.
const LEAST_FREE: u64 = 64 << 10;

/// What a judged process may do.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    /// Time, memory and file size.
    pub limits: Limits,
    /// Whether it may write only to its scratch folder, where the kernel can enforce that.
    pub confine: bool,
}

/// Runs one case at a time. Dropping it ends every process that it started and removes its scratch folder.
pub struct ProcessJudge {
    program: Program,
    limits: Limits,
    confined: bool,
    fresh: bool,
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
        let scratch = Scratch::new(program.links.clone(), bounds.limits.file_bytes)
            .map_err(JudgeError::in_scratch(&std::env::temp_dir()))?;
        let mut supervisor = Supervisor::start(program, &scratch, stop).map_err(JudgeError::Supervisor)?;
        let Ready { confined } = supervisor.ask(&Setup {
            scratch: scratch.root().into(),
            streams: scratch.streams().into(),
            executable: (&program.executable).into(),
            limits: bounds.limits,
            confine: bounds.confine,
        })?;
        Ok(Self {
            program: program.clone(),
            limits: bounds.limits,
            confined,
            fresh: false,
            supervisor,
            scratch,
        })
    }

    /// The folder that the program runs in.
    pub fn scratch(&self) -> &Scratch {
        &self.scratch
    }

    /// Whether the kernel confines the program's writes.
    pub fn is_confined(&self) -> bool {
        self.confined
    }

    /// Has the next run start a new worker, so that it inherits no state. A command starts anew anyway.
    pub fn refresh(&mut self) {
        self.fresh = true;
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

    fn collect(&self, ran: wire::Ran) -> io::Result<Answer> {
        let (mut stdout, stderr) =
            (Extent::of(self.scratch.stdout.clone())?, Extent::of(self.scratch.stderr.clone())?);
        let mut notes = Vec::from_iter(ran.over_memory.then_some(Note::MemoryLimit));
        let mut output = stdout.clone();
        if let Some(out) = self.program.out_name() {
            match tree::read_output(
                &self.scratch.work().join(out),
                self.scratch.root(),
                self.limits.file_bytes,
            )? {
                Some(file) => output = file,
                // A worker may have put its output in its reply instead.
                None if self.program.is_warm() => {}
                None => {
                    output.len = 0;
                    notes.extend((ran.ending.exit == Some(0)).then_some(Note::NoOutputFile));
                }
            }
        }
        if self.program.is_warm() {
            stdout = output.clone();
        }
        let (elapsed, peak_memory) = (Duration::from_micros(ran.micros), ran.peak_memory);
        let mut answer = Answer { ending: ran.ending, output, stdout, stderr, notes, elapsed, peak_memory };
        answer.add_notes(self.limits.file_bytes)?;

        // A reader may remove its partial output when a write fails, and so hide that the disk was full.
        let free = self.scratch.free_bytes()?;
        if free < LEAST_FREE
            || (free < self.limits.file_bytes && excerpt(&answer.stderr).contains("No space left on device"))
        {
            return Err(rustix::io::Errno::NOSPC.into());
        }
        Ok(answer)
    }
}

impl Judge for ProcessJudge {
    type Facts = Answer;

    fn run(&mut self, name: &OsStr, content: Content<'_>) -> Result<Answer, JudgeError> {
        if !Text::from(name).is_file_name() {
            return Err(JudgeError::Start(format!("`{}` cannot be the name of a file", name.display())));
        }
        let in_scratch = JudgeError::in_scratch(self.scratch.root());
        self.place(name, content).map_err(&in_scratch)?;
        if let Some(folder) = self.program.out_folder() {
            fs::create_dir(self.scratch.work().join(folder)).map_err(&in_scratch)?;
        }
        let path = Text(file_argument(name));
        let arguments = self.program.arguments_for(&path);
        let order = if self.program.is_warm() {
            Order::Ask { arguments, path, fresh: std::mem::take(&mut self.fresh) }
        } else {
            Order::Run { arguments, stdin: self.program.reads_stdin().then_some(path) }
        };
        let reply = match self.supervisor.ask(&order)? {
            Reply::Ran(ran) if self.program.is_native() && ran.ending.exit == Some(NATIVE_NOT_STARTED) => {
                Reply::NotStarted("it did not reach the archive".into())
            }
            reply => reply,
        };
        match reply {
            Reply::Ran(ran) => self.collect(ran).map_err(in_scratch),
            Reply::NotStarted(why) => {
                let stderr = Extent::of(self.scratch.stderr.clone()).map_err(in_scratch)?;
                Err(JudgeError::Start(format!(
                    "cannot start `{}`: {why}{}",
                    self.program.command_line(),
                    excerpt(&stderr)
                )))
            }
        }
    }
}

impl Supervisor {
    fn start(program: &Program, scratch: &Scratch, stop: Arc<AtomicBool>) -> io::Result<Self> {
        let mut command = Command::new("/proc/self/exe");
        if program.is_native() {
            remove_native_switches(&mut command);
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

    fn ask<T: DeserializeOwned>(&mut self, message: &impl Serialize) -> Result<T, JudgeError> {
        let reply = self.exchange(message);
        // The signal that raised the flag may have reached the reader too, so its answer means nothing.
        if self.stop.load(Ordering::Relaxed) {
            return Err(JudgeError::Interrupted);
        }
        reply.map_err(JudgeError::Supervisor)
    }

    fn exchange<T: DeserializeOwned>(&mut self, message: &impl Serialize) -> io::Result<T> {
        wire::send(self.orders.as_mut().ok_or(io::ErrorKind::BrokenPipe)?, message)?;
        while !self.stop.load(Ordering::Relaxed) {
            if poll(&mut [PollFd::new(self.replies.get_ref(), PollFlags::IN)], Some(&STOP_CHECK)) == Ok(1) {
                return wire::receive(&mut self.replies);
            }
        }
        Err(io::ErrorKind::Interrupted.into())
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        // The end of its orders is what tells it to clean up, whether scathe returns or is killed.
        self.orders = None;
        let _ = self.process.wait();
    }
}
