//! Runs a Rust function on each case, in a forked process, so that its abort or endless loop ends only that.

mod child;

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

use self::child::{Child, Files, Reply};
use crate::answer::Answer;
use crate::complaint::Trouble;
use crate::error::ProcessError;
use crate::execution::{Execution, Obstacle};
use crate::executor::{Bounds, Capabilities, Conditions, Executable, Executor, LocalExecutor, Refresh};
use crate::patcher::Patcher;
use crate::program::measure;
use crate::sent_signals::SentSignals;
use crate::subject::Subject;
use crate::supervisor::{CoreWait, Response, resident_bytes};

/// How often the memory, the stop flag and the child are looked at during a long case.
const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };

/// Takes a file's bytes, and hands its output to the second argument. An error is its refusal.
type Call<'a> = dyn Fn(&[u8], &mut dyn FnMut(&[u8])) -> Result<(), String> + Sync + 'a;

/// A function of this process, as a reader.
pub struct Function<'a> {
    name: &'static str,
    call: Box<Call<'a>>,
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
        })
    }
}

impl Executable for Function<'_> {
    fn capabilities(&self) -> Capabilities {
        Capabilities { keeps_state: true, ..Capabilities::default() }
    }

    fn command_line(&self) -> String {
        self.name.into()
    }

    fn start(
        &self,
        bounds: Bounds,
        _: Conditions,
        stop: Arc<AtomicBool>,
    ) -> Result<Box<dyn LocalExecutor + '_>, ProcessError> {
        let in_memory = |name| {
            let file = memfd_create(name, MemfdFlags::CLOEXEC).map_err(|errno| failure(errno.into()))?;
            Ok::<_, ProcessError>(Arc::new(File::from(file)))
        };
        let files =
            Files { input: in_memory("input")?, output: in_memory("output")?, stderr: in_memory("stderr")? };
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

struct FunctionExecutor<'a> {
    call: &'a Call<'a>,
    bounds: Bounds,
    stop: Arc<AtomicBool>,
    files: Files,
    patcher: Patcher,
    input_len: u64,
    refresh: Option<Refresh>,
    worker: Option<(Child, UnixStream)>,
}

/// How the wait for an answer ended.
enum Event {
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
}

impl FunctionExecutor<'_> {
    fn ask(&mut self) -> io::Result<Execution> {
        let limits = self.bounds.limits;
        let is_fresh = Refresh::take(&mut self.refresh);
        let (child, mut socket) = match self.worker.take().filter(|_| !is_fresh) {
            Some(worker) => worker,
            None => Child::fork(self.call, &self.files, limits.file_bytes)?,
        };
        let started = Instant::now();
        let mut seen = Seen::default();
        (&*self.files.stderr).rewind()?;
        // A child that has gone shows in the wait.
        let _ = socket.write_all(&self.input_len.to_ne_bytes());
        let event = self.wait(&child, &mut socket, started, &mut seen)?;
        let Seen { peak_memory, sent } = seen;
        let is_listened_to = child.listener.is_some();

        let mut output_len = 0;
        let ending = match event {
            Event::Replied(reply) => {
                output_len = reply.output_len;
                self.worker = Some((child, socket));
                Ending::exited(reply.exit)
            }
            _ => Ending { timed_out: matches!(event, Event::TimedOut | Event::Starved), ..child.end()? },
        };
        let over_memory = matches!(event, Event::OverMemory);
        let mut notes = Vec::from_iter(over_memory.then_some(Note::MemoryLimit));
        notes.extend((output_len > limits.file_bytes).then_some(Note::OutputLimit));
        let output = Extent { file: self.files.output.clone(), len: output_len.min(limits.file_bytes) };
        let stderr =
            Extent { file: self.files.stderr.clone(), len: (&*self.files.stderr).stream_position()? };
        let elapsed = started.elapsed();
        let unmasked = [output.clone(), stderr.clone()];
        let answer =
            Answer { ending, stdout: output.clone(), output, stderr, unmasked, notes, elapsed, peak_memory };
        let mut execution = Execution::of(answer, &limits)?;
        execution.exited = matches!(event, Event::Died);
        if execution.exited && is_listened_to && ending.signal.is_some_and(|signal| sent.is_foreign(signal)) {
            execution.obstacles.push(Obstacle::Machine(Doubt::Killed));
        } else if matches!(event, Event::Starved) {
            execution.obstacles.push(Obstacle::Machine(Doubt::Starved));
        }
        // Nothing follows a function's calls, so these are believed. The limit on file size would have killed it.
        for complaint in std::mem::take(&mut execution.complaints) {
            if matches!(complaint.trouble, Trouble::MissingProgram | Trouble::OpenFiles | Trouble::Processes)
            {
                execution.believe(&complaint);
            }
        }
        execution.obstacles.extend(over_memory.then_some(Obstacle::Limit(Doubt::MemoryLimit)));
        Ok(execution)
    }

    fn wait(
        &self,
        child: &Child,
        socket: &mut UnixStream,
        started: Instant,
        seen: &mut Seen,
    ) -> io::Result<Event> {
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
                    .map_or(Event::Died, |()| Event::Replied(bytes.into())));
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
                return Ok(Event::OverMemory);
            } else if child.has_exited()? {
                return Ok(Event::Died);
            } else if started.elapsed().saturating_sub(core_wait.extra_time()) > timeout {
                return Ok(if core_wait.is_starved() { Event::Starved } else { Event::TimedOut });
            }
        }
        Err(io::ErrorKind::Interrupted.into())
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
    type Facts = Execution;

    fn execute(&mut self, subject: &Subject) -> Result<Execution, ProcessError> {
        self.stage(subject)?;
        self.run_staged(subject)
    }

    fn refresh(&mut self, runs: Refresh) {
        self.refresh = self.refresh.max(Some(runs));
    }
}

impl LocalExecutor for FunctionExecutor<'_> {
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
}

fn failure(error: io::Error) -> ProcessError {
    match error.kind() {
        io::ErrorKind::Interrupted => ProcessError::Interrupted,
        _ => ProcessError::Start(format!("cannot run the function in a process of its own: {error}")),
    }
}
