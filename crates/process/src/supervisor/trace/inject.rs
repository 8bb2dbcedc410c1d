//! Makes one kind of call fail, on the subject's files or on the output and on nothing else.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io;
use std::os::fd::RawFd;
use std::path::Path;

use rustix::io::Errno;
use rustix::process::Pid;
use scathe_evidence::{FailingCall, Text};

use super::Places;
use super::caller::Caller;
use super::decode::{Mapping, Request};
use super::transfer::Transfer;
use crate::file_id::FileId;
use crate::supervisor::paths::{self, in_real_folder};
use crate::supervisor::seccomp::Response;
use crate::wire::{Output, Trace, Tracing};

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
    trace: Trace,
    /// Each process, with a file of the output that it wrote to.
    writers: HashSet<(Pid, FileId)>,
    /// How much of each file of the output is safe on the disk.
    synced: HashMap<FileId, u64>,
    /// A file that a pipe is being emptied into, with its length before that.
    filling: Option<(File, u64)>,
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
            synced: HashMap::new(),
            filling: None,
        }
    }

    pub fn finish(mut self) -> Trace {
        self.count_filled();
        self.trace
    }

    pub fn answer(&mut self, caller: &mut Caller, request: &Request) -> io::Result<Response> {
        if self.is_spent {
            return Ok(Response::Proceed);
        }
        match (request, self.failing) {
            (Request::Map(mapping), Some(failing)) => self.map(caller, mapping, failing),
            (Request::Transfer(transfer), Some(failing)) if !failing.is_of_output() => {
                self.read(caller, transfer, failing)
            }
            (Request::Transfer(transfer), _) => self.write(caller, transfer),
            (&Request::Sync(fd), Some(FailingCall::Sync | FailingCall::Close)) => self.sync(caller, fd),
            (&Request::Close(fd), Some(FailingCall::Close)) => self.close(caller, fd),
            (Request::Other, Some(FailingCall::Open { lasting })) => self.open(caller, lasting),
            (Request::Other, Some(FailingCall::Create { lasting })) => self.create(caller, lasting),
            _ => Ok(Response::Proceed),
        }
    }

    /// Notes that the fault arrived. Unless it is `lasting`, all later calls go on as they are.
    fn fire(&mut self, answer: Response, lasting: bool) -> io::Result<Response> {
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
    ) -> io::Result<Response> {
        let (Some(at), Some(fd)) = (failing.read_offset(), transfer.from.fd()) else {
            return Ok(Response::Proceed);
        };
        if !self.is_chosen_file(caller, fd)? {
            return Ok(Response::Proceed);
        }

        let start = transfer.from.offset(caller)?;
        let end = start + transfer.expected(caller)?.unwrap_or(0);
        match failing {
            _ if !(start..end).contains(&at) => Ok(Response::Proceed),
            FailingCall::Read { lasting, .. } => self.fire(Response::Fail(Errno::IO), lasting),
            FailingCall::InterruptedRead { .. } => self.fire(Response::Fail(Errno::INTR), false),
            // What is left is a short read, which ends just after the chosen byte. This one does so anyway.
            _ if at + 1 == end => Ok(Response::Proceed),
            _ => match transfer.carry_out(caller, at + 1 - start)? {
                0 => Ok(Response::Proceed),
                moved => self.fire(Response::Return(moved), false),
            },
        }
    }

    /// Counts a write to the output, and fails it if the disk is to be full by then.
    fn write(&mut self, caller: &mut Caller, transfer: &Transfer) -> io::Result<Response> {
        let Some(fd) = transfer.to.fd() else { return Ok(Response::Proceed) };
        let Some(file) = self.output_file(caller, fd)? else { return Ok(Response::Proceed) };
        self.count_filled();
        let expected = transfer.expected(caller)?;
        if let Some(FailingCall::Write { after, lasting }) = self.failing {
            let room = after.of(0).saturating_sub(self.trace.written);
            if room == 0 && expected != Some(0) {
                return self.fire(Response::Fail(Errno::NOSPC), lasting);
            } else if expected > Some(room) {
                // As a real disk does. The error comes with the next write, if the program makes one.
                self.trace.written += transfer.carry_out(caller, room)?;
                return self.fire(Response::Return(room), true);
            }
        }

        match expected {
            Some(bytes) => self.trace.written = self.trace.written.saturating_add(bytes),
            None => self.filling = Some((caller.file(fd)?, caller.metadata(fd)?.len())),
        }
        if self.failing == Some(FailingCall::Close) {
            self.writers.insert((caller.id()?, file));
        }
        Ok(Response::Proceed)
    }

    /// Counts what came from a pipe. The listener never learns a call's result, so only the file's length tells.
    fn count_filled(&mut self) {
        if let Some((file, before)) = self.filling.take() {
            self.trace.written += file.metadata().map_or(0, |now| now.len().saturating_sub(before));
        }
    }

    fn sync(&mut self, caller: &mut Caller, fd: RawFd) -> io::Result<Response> {
        let Some(file) = self.output_file(caller, fd)? else { return Ok(Response::Proceed) };
        if self.failing == Some(FailingCall::Sync) {
            return self.lose_the_end(caller, fd, file);
        }
        self.synced.insert(file, caller.metadata(fd)?.len());
        Ok(Response::Proceed)
    }

    /// Only a writer's last descriptor counts: a shell closes copies of stdout all the time.
    fn close(&mut self, caller: &mut Caller, fd: RawFd) -> io::Result<Response> {
        let Some(file) = self.output_file(caller, fd)? else { return Ok(Response::Proceed) };
        if !self.writers.contains(&(caller.id()?, file)) || caller.descriptors_of(file)? > 1 {
            return Ok(Response::Proceed);
        }
        self.lose_the_end(caller, fd, file)
    }

    /// Cuts off half of what is not yet synced, and fails the call. An error with no loss behind it could never give
    /// wrong output.
    fn lose_the_end(&mut self, caller: &mut Caller, fd: RawFd, file: FileId) -> io::Result<Response> {
        let synced = self.synced.get(&file).copied().unwrap_or(0);
        let len = caller.metadata(fd)?.len();
        if len <= synced {
            return Ok(Response::Proceed);
        }
        caller.file(fd)?.set_len(synced.midpoint(len))?;
        self.fire(Response::Fail(Errno::IO), false)
    }

    /// Fails an attempt to open the chosen file. `O_PATH` reads nothing of it, and so is let through.
    fn open(&mut self, caller: &Caller, lasting: bool) -> io::Result<Response> {
        let opened = paths::opened(caller.call)?.filter(|(_, flags)| flags & libc::O_PATH == 0);
        match opened.and_then(|(path, _)| path.metadata().ok()) {
            Some(found) if Some(FileId::of(&found)) == self.file => {
                self.fire(Response::Fail(Errno::IO), lasting)
            }
            _ => Ok(Response::Proceed),
        }
    }

    /// Fails an attempt to make a new file of the output.
    fn create(&mut self, caller: &Caller, lasting: bool) -> io::Result<Response> {
        let created = paths::opened(caller.call)?.filter(|(_, flags)| flags & libc::O_CREAT != 0);
        match created.and_then(|(path, _)| in_real_folder(&path)) {
            Some(path) if self.is_output_path(&path) && !path.exists() => {
                self.fire(Response::Fail(Errno::NOSPC), lasting)
            }
            _ => Ok(Response::Proceed),
        }
    }

    /// Notes a mapping of the bytes that the failing call is about, since no call need then move them.
    fn map(&mut self, caller: &Caller, mapping: &Mapping, failing: FailingCall) -> io::Result<Response> {
        self.trace.mapped |= match (failing, failing.read_offset()) {
            (_, Some(at)) => mapping.bytes.contains(&at) && self.is_chosen_file(caller, mapping.fd)?,
            (FailingCall::Write { .. }, _) => {
                mapping.writes && self.output_file(caller, mapping.fd)?.is_some()
            }
            _ => false,
        };
        Ok(Response::Proceed)
    }

    fn is_chosen_file(&self, caller: &Caller, fd: RawFd) -> io::Result<bool> {
        Ok(Some(FileId::of(&caller.metadata(fd)?)) == self.file)
    }

    /// The file behind a descriptor, if it is of the output.
    fn output_file(&self, caller: &Caller, fd: RawFd) -> io::Result<Option<FileId>> {
        let found = caller.metadata(fd)?;
        let file = FileId::of(&found);
        let is_output = match self.output {
            Output::Nowhere => false,
            Output::Stdout => file == self.places.stdout,
            Output::Files => found.is_file() && self.is_output_path(&caller.path(fd)?),
        };
        Ok(is_output.then_some(file))
    }

    /// Any new file counts, since the output may be written under another name and then moved.
    fn is_output_path(&self, path: &Path) -> bool {
        let is_new = |own: &Path| !self.inputs.iter().any(|input| own.starts_with(input.as_path()));
        self.output == Output::Files && path.strip_prefix(&self.places.work).is_ok_and(is_new)
    }
}
