//! Runs a Rust function on each case, in a forked process, so that its abort or endless loop ends only that.

mod child;
mod url;

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{MemfdFlags, memfd_create};
use scathe_evidence::{Doubt, Ending, Extent, Memory, Note, Reader, ReaderKind};

use self::child::{Child, Reply, SharedFiles};
use crate::answer::Answer;
use crate::error::ProcessError;
use crate::execution::{Execution, Obstacle};
use crate::executor::{Bounds, Executor, Refresh};
use crate::patcher::Patcher;
use crate::program::measure;
use crate::sent_signals::SentSignals;
use crate::signs::Trouble;
use crate::subject::Subject;
use crate::supervisor::{CoreWait, Response, resident_bytes};

/// How often the memory, the stop flag and the child are looked at during a long case.
const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };

/// Takes a file's bytes, and hands its output to the second argument. An error is its refusal.
type Decoder<'a> = dyn Fn(&[u8], &mut dyn FnMut(&[u8])) -> Result<(), String> + Sync + 'a;

/// A function of this process, as a reader.
pub struct Function<'a> {
    name: &'static str,
    call: Box<Decoder<'a>>,
}

impl<'a> Function<'a> {
    /// `decode` gives the output for a file's bytes, or refuses them with an error.
    pub fn new<F, Output, Error>(decode: F) -> Self
    where
        F: Fn(&[u8]) -> Result<Output, Error> + Sync + 'a,
        Output: AsRef<[u8]>,
        Error: std::fmt::Debug,
    {
        let call = move |bytes: &[u8], deliver: &mut dyn FnMut(&[u8])| {
            decode(bytes).map(|output| deliver(output.as_ref())).map_err(|error| format!("{error:?}"))
        };
        Self { name: std::any::type_name::<F>(), call: Box::new(call) }
    }

    /// What a plan records of it: its name, and the executable that holds it.
    pub fn describe(&self) -> Result<Reader, ProcessError> {
        Ok(Reader {
            kind: ReaderKind::Worker,
            arguments: vec![self.name.trim_end_matches("::{{closure}}").into()],
            executable: measure("/proc/self/exe".as_ref())?,
            libraries: Vec::new(),
            files: Vec::new(),
            withheld: Vec::new(),
            has_home: false,
        })
    }

    /// Its name in the source.
    pub fn name(&self) -> &str {
        self.name
    }

    pub(crate) fn start(
        &self,
        bounds: Bounds,
        stop: Arc<AtomicBool>,
    ) -> Result<Box<dyn Executor + '_>, ProcessError> {
        let files = SharedFiles {
            input: in_memory("input")?,
            output: in_memory("output")?,
            stderr: in_memory("stderr")?,
        };
        Ok(Box::new(FunctionExecutor {
            call: &*self.call,
            bounds,
            stop,
            files,
            patcher: Patcher::default(),
            input_len: 0,
            refresh: None,
            worker: None,
        }))
    }
}

/// Keeps one forked child warm, and forks another when that has died.
struct FunctionExecutor<'a> {
    call: &'a Decoder<'a>,
    bounds: Bounds,
    stop: Arc<AtomicBool>,
    files: SharedFiles,
    patcher: Patcher,
    input_len: u64,
    refresh: Option<Refresh>,
    worker: Option<(Child, UnixStream)>,
}

/// How the wait for an answer ended.
enum WaitEnd {
    Replied(Reply),
    Died,
    TimedOut,
    /// Its time ran out while it mostly waited for a core.
    Starved,
    OverMemory,
}

/// What was seen of a case while it ran.
#[derive(Default)]
struct Seen {
    peak_memory: u64,
    sent: SentSignals,
    /// Whether `sent` is known, which needs a listener.
    is_listened_to: bool,
}

impl FunctionExecutor<'_> {
    /// Puts the staged input to the child.
    fn ask(&mut self) -> io::Result<Execution> {
        if Refresh::take(&mut self.refresh) {
            self.worker = None;
        }
        let (child, mut socket) = match self.worker.take() {
            Some(worker) => worker,
            None => Child::fork(self.call, &self.files, self.bounds.limits.file_bytes)?,
        };

        let started = Instant::now();
        let mut seen = Seen { is_listened_to: child.listener.is_some(), ..Seen::default() };
        (&*self.files.stderr).rewind()?;
        // A child that has gone shows in the wait.
        let _ = socket.write_all(&self.input_len.to_ne_bytes());
        let end = self.wait(&child, &mut socket, started, &mut seen)?;

        let ending = if let WaitEnd::Replied(reply) = end {
            self.worker = Some((child, socket));
            Ending::exited(reply.exit)
        } else {
            Ending { timed_out: matches!(end, WaitEnd::TimedOut | WaitEnd::Starved), ..child.end()? }
        };
        let answer = self.answer(&end, ending, started, seen.peak_memory)?;
        let mut execution = Execution::of(answer, &self.bounds.limits)?;
        execution.exited = matches!(end, WaitEnd::Died);
        add_obstacles(&mut execution, &end, &seen);
        Ok(execution)
    }

    fn answer(
        &self,
        end: &WaitEnd,
        ending: Ending,
        started: Instant,
        peak_memory: u64,
    ) -> io::Result<Answer> {
        let file_limit = self.bounds.limits.file_bytes;
        let output_len = if let WaitEnd::Replied(reply) = end { reply.output_len } else { 0 };
        let mut notes = Vec::new();
        if matches!(end, WaitEnd::OverMemory) {
            notes.push(Note::MemoryLimit);
        }
        if output_len > file_limit {
            notes.push(Note::OutputLimit);
        }

        let output = Extent { file: self.files.output.clone(), len: output_len.min(file_limit) };
        let stderr =
            Extent { file: self.files.stderr.clone(), len: (&*self.files.stderr).stream_position()? };
        let unmasked = [output.clone(), stderr.clone()];
        let elapsed = started.elapsed();
        Ok(Answer { ending, stdout: output.clone(), output, stderr, unmasked, notes, elapsed, peak_memory })
    }

    fn wait(
        &self,
        child: &Child,
        socket: &mut UnixStream,
        started: Instant,
        seen: &mut Seen,
    ) -> io::Result<WaitEnd> {
        let limits = self.bounds.limits;
        let (Memory::Resident(most_memory) | Memory::AddressSpace(most_memory)) = limits.memory;
        let timeout = Duration::from_millis(limits.timeout_ms);
        let mut core_wait = CoreWait::start(timeout);
        while !self.stop.load(Ordering::Relaxed) {
            let [has_replied, sends_signal] = wait_for_child(child, socket);
            if has_replied {
                let mut bytes = [0; Reply::BYTES];
                return Ok(socket
                    .read_exact(&mut bytes)
                    .map_or(WaitEnd::Died, |()| WaitEnd::Replied(bytes.into())));
            }
            if sends_signal
                && let Some(listener) = &child.listener
                && let Ok(Some(call)) = listener.receive()
            {
                if let Some(signal) = call.sent_signal() {
                    seen.sent.insert(signal);
                }
                listener.respond(&call, Response::Proceed);
            }

            if core_wait.is_due() {
                core_wait.look(vec![child.id()], None);
            }
            seen.peak_memory = resident_bytes(vec![child.id()], most_memory).max(seen.peak_memory);
            if seen.peak_memory > most_memory {
                return Ok(WaitEnd::OverMemory);
            } else if child.has_exited()? {
                return Ok(WaitEnd::Died);
            } else if started.elapsed().saturating_sub(core_wait.extra_time()) > timeout {
                return Ok(if core_wait.is_starved() { WaitEnd::Starved } else { WaitEnd::TimedOut });
            }
        }
        Err(io::ErrorKind::Interrupted.into())
    }
}

/// Adds what stood in the function's way.
fn add_obstacles(execution: &mut Execution, end: &WaitEnd, seen: &Seen) {
    let signal = execution.answer.ending.signal;
    if execution.exited && seen.is_listened_to && signal.is_some_and(|signal| seen.sent.is_foreign(signal)) {
        execution.obstacles.push(Obstacle::Machine(Doubt::Killed));
    } else if matches!(end, WaitEnd::Starved) {
        execution.obstacles.push(Obstacle::Machine(Doubt::Starved));
    }
    // Nothing follows a function's calls, so these are believed. The limit on file size would have killed it.
    for complaint in std::mem::take(&mut execution.complaints) {
        if matches!(complaint.trouble, Trouble::MissingProgram | Trouble::OpenFiles | Trouble::Processes) {
            execution.believe(&complaint);
        }
    }
    if matches!(end, WaitEnd::OverMemory) {
        execution.obstacles.push(Obstacle::Limit(Doubt::MemoryLimit));
    }
}

/// Waits for a tick at most. Says whether the socket can be read, and whether the child is about to send a signal.
fn wait_for_child(child: &Child, socket: &UnixStream) -> [bool; 2] {
    let mut sources = vec![PollFd::new(socket, PollFlags::IN)];
    sources.extend(child.listener.iter().map(|listener| PollFd::new(listener, PollFlags::IN)));
    if poll(&mut sources, Some(&TICK)).is_err() {
        return [false; 2];
    }
    [
        !sources[0].revents().is_empty(),
        sources.get(1).is_some_and(|calls| calls.revents().contains(PollFlags::IN)),
    ]
}

impl Executor for FunctionExecutor<'_> {
    fn stage(&mut self, subject: &Subject) -> Result<(), ProcessError> {
        let ([file], None, None) = (&subject.files[..], &subject.folder, &subject.failing) else {
            return Err(ProcessError::Start(
                "a function is given the bytes of one file; for a folder, sidecars or failing calls, run a command".into(),
            ));
        };
        self.input_len = file.content.len();
        self.patcher.patch(&self.files.input, file).map_err(failure)
    }

    fn staged(&self, _: &Path) -> io::Result<File> {
        self.files.input.try_clone()
    }

    fn run_staged(&mut self, _: &Subject) -> Result<Execution, ProcessError> {
        self.ask().map_err(failure)
    }

    fn refresh(&mut self, runs: Refresh) {
        self.refresh = self.refresh.max(Some(runs));
    }
}

fn in_memory(name: &str) -> Result<Arc<File>, ProcessError> {
    let file = memfd_create(name, MemfdFlags::CLOEXEC).map_err(|errno| failure(errno.into()))?;
    Ok(Arc::new(File::from(file)))
}

fn failure(error: io::Error) -> ProcessError {
    match error.kind() {
        io::ErrorKind::Interrupted => ProcessError::Interrupted,
        _ => ProcessError::Start(format!("cannot run the function in a process of its own: {error}")),
    }
}
