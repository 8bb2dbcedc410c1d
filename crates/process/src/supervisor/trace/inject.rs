//! Makes one kind of call fail, on the subject's files or on the output and on nothing else.
//!
//! Any new file in the reader's folder counts as output, which may well pass through one.

use std::collections::{HashMap, HashSet};
use std::io;
use std::os::fd::RawFd;
use std::path::Path;

use rustix::io::Errno;
use rustix::process::Pid;
use scathe_evidence::{Doubt, FailingCall, OutputCall, Text};

use super::asynchronous::Submission;
use super::caller::Caller;
use super::decode::{Mapping, Request};
use super::transfer::Transfer;
use super::{Follow, Handling, Places, listing};
use crate::file_id::FileId;
use crate::supervisor::call::Call;
use crate::supervisor::paths::{self, in_real_folder};
use crate::wire::{Output, Trace, Tracing};

const MOST_READS: usize = 20_000;

/// Follows one run of a reader.
pub struct Injector {
    places: Places,
    output: Output,
    inputs: Vec<Text>,
    failing: Option<FailingCall>,
    /// The file that the failing call is about.
    file: Option<FileId>,
    /// Whether a call that fails once has done so.
    is_spent: bool,
    pub trace: Trace,
    /// Each process, with a file of the output that it wrote to.
    writers: HashSet<(Pid, FileId)>,
    /// Those files.
    begun: HashSet<FileId>,
    /// How much of each file of the output is safe on the disk.
    synced: HashMap<FileId, u64>,
}

impl Injector {
    pub fn new(tracing: Tracing, places: Places) -> Self {
        let (failing, path) = tracing.failing.unzip();
        let file = path.and_then(|path| places.work.join(path.as_path()).metadata().ok());
        Self {
            places,
            output: tracing.output,
            inputs: tracing.inputs,
            failing,
            file: file.as_ref().map(FileId::of),
            is_spent: false,
            trace: Trace::default(),
            writers: HashSet::new(),
            begun: HashSet::new(),
            synced: HashMap::new(),
        }
    }

    /// Takes in the end of a call that was followed. `result` is `None` if the call failed.
    pub fn finish(&mut self, request: &Request, result: Option<u64>) {
        let is_counting = self.failing.is_none_or(FailingCall::is_of_output);
        if is_counting && matches!(request, Request::Transfer(_)) {
            self.trace.written += result.unwrap_or(0);
        }
        // A clone, like a map, moves no bytes by a call that could fail.
        if matches!(request, Request::ShareBlocks(..)) && result.is_some() {
            self.trace.bypass.get_or_insert(Doubt::MappedFile);
        }
    }

    /// Decides what becomes of a call.
    pub fn start(&mut self, caller: &mut Caller, request: &Request) -> io::Result<Handling> {
        if self.is_spent {
            return Ok(Handling::Pass);
        }
        match (request, self.failing) {
            (Request::Map(mapping), Some(failing)) => self.map(caller, mapping, failing),
            (Request::Submit(submission), Some(failing)) => self.submit(caller, submission, failing),
            (Request::ShareBlocks(..), Some(_)) => Ok(Handling::Follow(Follow::default())),
            (Request::Transfer(transfer), Some(failing)) if !failing.is_of_output() => {
                self.read(caller, transfer, failing)
            }
            (Request::Transfer(transfer), None) => {
                self.note_read(caller, transfer)?;
                self.write(caller, transfer)
            }
            (Request::Transfer(transfer), _) => self.write(caller, transfer),
            (&Request::List(fd, room), Some(FailingCall::List { after, lasting })) => {
                self.list(caller, fd, room, after, lasting)
            }
            (Request::Other, Some(failing)) if !failing.is_of_output() => self.look_up(caller.call, failing),
            (_, failing) if failing.is_none_or(|failing| failing.output_call().is_some()) => {
                self.shape(caller, request)
            }
            _ => Ok(Handling::Pass),
        }
    }

    /// Notes that the fault arrived. Unless it is `lasting`, all later calls go on as they are.
    fn fire(&mut self, answer: Handling, lasting: bool) -> io::Result<Handling> {
        self.trace.fired = true;
        self.is_spent = !lasting;
        Ok(answer)
    }

    /// Fails or cuts short the read that would deliver the chosen byte of the file.
    fn read(
        &mut self,
        caller: &mut Caller,
        transfer: &Transfer,
        failing: FailingCall,
    ) -> io::Result<Handling> {
        let (Some(at), Some(fd)) = (failing.read_offset(), transfer.from.fd()) else {
            return Ok(Handling::Pass);
        };
        if !self.is_chosen_file(caller, fd)? {
            return Ok(Handling::Pass);
        }

        let start = transfer.from.offset(caller)?;
        let end = start + transfer.expected(caller)?.unwrap_or(0);
        match failing {
            _ if !(start..end).contains(&at) => Ok(Handling::Pass),
            FailingCall::Read { lasting, .. } => self.fire(Handling::Fail(Errno::IO), lasting),
            FailingCall::InterruptedRead { .. } => self.fire(Handling::Fail(Errno::INTR), false),
            // What is left is a short read, which ends just after the chosen byte. This one does so anyway.
            _ if at + 1 == end => Ok(Handling::Pass),
            _ => match transfer.valid_count(caller, at + 1 - start)? {
                0 => Ok(Handling::Pass),
                most => self.fire(shortened(most), false),
            },
        }
    }

    /// Lets the first call of a listing give `after` names at most, and fails the next.
    fn list(
        &mut self,
        caller: &Caller,
        fd: RawFd,
        room: u64,
        after: u64,
        lasting: bool,
    ) -> io::Result<Handling> {
        if !self.is_chosen_file(caller, fd)? {
            return Ok(Handling::Pass);
        }
        if after == 0 || caller.state(fd)?.position != 0 {
            return self.fire(Handling::Fail(Errno::IO), lasting);
        }
        Ok(shortened(listing::bytes_of_first(after, &caller.link(fd))?.min(room)))
    }

    fn note_read(&mut self, caller: &Caller, transfer: &Transfer) -> io::Result<()> {
        if self.trace.reads.len() < MOST_READS
            && let Some(fd) = transfer.from.fd()
            && let Ok(path) = caller.path(fd)?.strip_prefix(&self.places.work)
            && let Some(count @ 1..) = transfer.expected(caller)?
        {
            let start = transfer.from.offset(caller)?;
            self.trace.reads.push((Text::from(path), start..start + count));
        }
        Ok(())
    }

    /// Counts a write to the output, and fails it if the disk is to be full by then.
    fn write(&mut self, caller: &mut Caller, transfer: &Transfer) -> io::Result<Handling> {
        let Some(fd) = transfer.to.fd() else { return Ok(Handling::Pass) };
        let Some(file) = self.output_file(caller, fd)? else { return Ok(Handling::Pass) };
        let expected = transfer.expected(caller)?;
        if let Some(FailingCall::Write { after, lasting }) = self.failing {
            let room = after.of(0).saturating_sub(self.trace.written);
            if room == 0 && expected != Some(0) {
                return self.fire(Handling::Fail(Errno::NOSPC), lasting);
            } else if expected > Some(room) {
                // As a real disk does. The error comes with the next write, if the program makes one.
                return match transfer.valid_count(caller, room)? {
                    0 => self.fire(Handling::Fail(Errno::NOSPC), lasting),
                    most => self.fire(shortened(most), true),
                };
            }
        }

        let output_call = self.failing.and_then(FailingCall::output_call);
        if self.failing.is_none() || matches!(output_call, Some((OutputCall::Close, ..))) {
            self.writers.insert((caller.id()?, file));
        }
        if self.failing.is_none() && self.begun.len() < MOST_READS && self.begun.insert(file) {
            self.trace.file_starts.push(self.trace.written);
        }
        let Some(bytes) = expected else { return Ok(Handling::Follow(Follow::default())) };
        self.trace.written = self.trace.written.saturating_add(bytes);
        Ok(Handling::Pass)
    }

    /// Counts a call on the output, and fails it if it is the chosen one.
    fn shape(&mut self, caller: &mut Caller, request: &Request) -> io::Result<Handling> {
        let Some(call) = self.output_call(caller, request)? else { return Ok(Handling::Pass) };
        let count = self.trace.output_calls.entry(call).or_default();
        *count += 1;
        let chosen = self.failing.and_then(FailingCall::output_call);
        let lasting =
            chosen.filter(|&(kind, after, _)| kind == call && *count > after).map(|(.., lasting)| lasting);
        match (lasting, request) {
            (None, &Request::Sync(fd, _)) => {
                let file = caller.metadata(fd)?;
                self.synced.insert(FileId::of(&file), file.len());
                Ok(Handling::Pass)
            }
            (None, _) => Ok(Handling::Pass),
            (Some(_), &Request::Sync(fd, _)) => self.lose_the_end(caller, fd, Handling::Fail(Errno::IO)),
            // Linux releases the descriptor even when closing it fails.
            (Some(_), &Request::Close(fd)) => self.lose_the_end(
                caller,
                fd,
                Handling::Follow(Follow { error: Some(Errno::IO), ..Follow::default() }),
            ),
            (Some(lasting), _) => {
                let needs_room = matches!(call, OutputCall::Create | OutputCall::Rename);
                self.fire(Handling::Fail(if needs_room { Errno::NOSPC } else { Errno::IO }), lasting)
            }
        }
    }

    /// Says what a call does to the output. One that changes nothing does not count.
    fn output_call(&self, caller: &mut Caller, request: &Request) -> io::Result<Option<OutputCall>> {
        let (call, fd) = match *request {
            Request::SetLength(fd, _) | Request::Allocate { fd, .. } => (OutputCall::Length, fd),
            Request::Sync(fd, _) => (OutputCall::Sync, fd),
            Request::Close(fd) if !self.writers.is_empty() => (OutputCall::Close, fd),
            Request::Other => {
                let is_output =
                    |path: &Path| in_real_folder(path).is_some_and(|path| self.is_output_path(&path));
                return Ok(paths::shaped(caller.call)?
                    .filter(|(_, path)| is_output(path))
                    .map(|(call, _)| call));
            }
            _ => return Ok(None),
        };
        let Some(file) = self.output_file(caller, fd)? else { return Ok(None) };
        let len = caller.metadata(fd)?.len();
        // A scratch file is read back from memory, whatever its disk does later.
        let can_lose = len > self.synced.get(&file).copied().unwrap_or(0)
            && (self.failing.is_none() || !self.is_scratch(file));
        let counts = match *request {
            Request::SetLength(_, new_len) => new_len != len,
            Request::Sync(..) => can_lose,
            // Only a writer's last descriptor counts: a shell closes copies of stdout all the time.
            Request::Close(_) => {
                can_lose && self.writers.contains(&(caller.id()?, file)) && caller.descriptors_of(file)? == 1
            }
            _ => true,
        };
        Ok(counts.then_some(call))
    }

    /// Cuts off half of what is not yet synced, and fails the call. An error with no loss behind it could never give
    /// wrong output.
    fn lose_the_end(&mut self, caller: &mut Caller, fd: RawFd, failure: Handling) -> io::Result<Handling> {
        let file = caller.metadata(fd)?;
        let synced = self.synced.get(&FileId::of(&file)).copied().unwrap_or(0);
        caller.writable_file(fd)?.set_len(synced.midpoint(file.len()))?;
        self.fire(failure, false)
    }

    /// Fails a call that names the chosen file.
    fn look_up(&mut self, call: &Call, failing: FailingCall) -> io::Result<Handling> {
        let (path, lasting) = match failing {
            // `O_PATH` reads nothing of the file.
            FailingCall::Open { lasting } => (
                paths::opened(call)?.and_then(|(path, flags)| (flags & libc::O_PATH == 0).then_some(path)),
                lasting,
            ),
            FailingCall::Stat { lasting } => (paths::looked_up(call)?, lasting),
            _ => (None, false),
        };
        let found = path.and_then(|path| path.metadata().ok());
        let is_hit = found.is_some_and(|found| Some(FileId::of(&found)) == self.file);
        if is_hit { self.fire(Handling::Fail(Errno::IO), lasting) } else { Ok(Handling::Pass) }
    }

    /// Notes a mapping of the bytes that the failing call is about, since no call need then move them.
    fn map(&mut self, caller: &Caller, mapping: &Mapping, failing: FailingCall) -> io::Result<Handling> {
        let is_hit = match (failing, failing.read_offset()) {
            (_, Some(at)) => mapping.bytes.contains(&at) && self.is_chosen_file(caller, mapping.fd)?,
            (FailingCall::Write { .. }, _) => {
                mapping.writes
                    && self.output_file(caller, mapping.fd)?.is_some_and(|file| !self.is_scratch(file))
            }
            _ => false,
        };
        if is_hit {
            self.trace.bypass.get_or_insert(Doubt::MappedFile);
        }
        Ok(Handling::Pass)
    }

    /// Notes asynchronous requests on the file that the failing call is about, since they cannot be made to fail.
    fn submit(
        &mut self,
        caller: &Caller,
        submission: &Submission,
        failing: FailingCall,
    ) -> io::Result<Handling> {
        // No asynchronous request lists a folder, and those that move data tell nothing of names.
        let is_of_names = match failing.output_call() {
            Some((call, ..)) => !matches!(call, OutputCall::Create | OutputCall::Close | OutputCall::Sync),
            None => matches!(failing, FailingCall::List { .. } | FailingCall::Stat { .. }),
        };
        if is_of_names {
            return Ok(Handling::Pass);
        }
        for request in submission.requests(caller)? {
            let is_hit = match request.fd {
                None => true,
                Some(fd) if failing.is_of_output() => self
                    .output_file(caller, fd)
                    .is_ok_and(|file| file.is_some_and(|file| !self.is_scratch(file))),
                Some(fd) => self.is_chosen_file(caller, fd).unwrap_or(false),
            };
            if is_hit {
                self.trace.bypass = Some(submission.doubt());
            }
        }
        Ok(Handling::Pass)
    }

    fn is_chosen_file(&self, caller: &Caller, fd: RawFd) -> io::Result<bool> {
        Ok(Some(FileId::of(&caller.metadata(fd)?)) == self.file)
    }

    /// The file behind a descriptor, if it is of the output.
    fn output_file(&self, caller: &Caller, fd: RawFd) -> io::Result<Option<FileId>> {
        let found = caller.metadata(fd)?;
        let file = FileId::of(&found);
        let is_output = if file == self.places.stdout {
            self.output == Output::Stdout
        } else {
            found.is_file() && self.is_output_path(&caller.path(fd)?)
        };
        Ok(is_output.then_some(file))
    }

    /// Whether a file of the output is one that is not compared, since stdout is.
    fn is_scratch(&self, file: FileId) -> bool {
        self.output == Output::Stdout && file != self.places.stdout
    }

    fn is_output_path(&self, path: &Path) -> bool {
        let is_new = |own: &Path| !self.inputs.iter().any(|input| own.starts_with(input.as_path()));
        self.output != Output::Nowhere && path.strip_prefix(&self.places.work).is_ok_and(is_new)
    }
}

fn shortened(most: u64) -> Handling {
    Handling::Follow(Follow { most: Some(most), ..Follow::default() })
}
