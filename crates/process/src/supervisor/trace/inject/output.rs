//! Fails the calls that make the output. Any new file in the reader's folder counts, since the output may pass through it.

use std::io;
use std::os::fd::RawFd;
use std::path::Path;

use rustix::io::Errno;
use scathe_evidence::{FailingCall, OutputCall};

use super::{Injector, shortened};
use crate::file_id::FileId;
use crate::supervisor::paths::{self, in_real_folder};
use crate::supervisor::trace::caller::Caller;
use crate::supervisor::trace::decode::Request;
use crate::supervisor::trace::transfer::Transfer;
use crate::supervisor::trace::{Follow, Handling};
use crate::wire::Output;

/// How many files have their start noted.
const MOST_FILES: usize = 20_000;

impl Injector {
    /// Counts a write to the output, and fails it if the disk is to be full by then.
    pub(super) fn write(&mut self, caller: &mut Caller, transfer: &Transfer) -> io::Result<Handling> {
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
        if self.failing.is_none() && self.begun.len() < MOST_FILES && self.begun.insert(file) {
            self.trace.file_starts.push(self.trace.written);
        }
        let Some(bytes) = expected else { return Ok(Handling::Follow(Follow::default())) };
        self.trace.written = self.trace.written.saturating_add(bytes);
        Ok(Handling::Pass)
    }

    /// Counts a call on the output, and fails it if it is the chosen one.
    pub(super) fn shape(&mut self, caller: &mut Caller, request: &Request) -> io::Result<Handling> {
        let Some(call) = self.output_call(caller, request)? else { return Ok(Handling::Pass) };
        if let &Request::Close(fd) = request {
            // What it wrote has arrived, if this succeeds.
            self.writers.remove(&(caller.id()?, FileId::of(&caller.metadata(fd)?)));
        }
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
            Request::Transfer(ref transfer) => match transfer.from.fd() {
                Some(fd) => (OutputCall::Reread, fd),
                None => return Ok(None),
            },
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
            Request::Transfer(ref transfer) => transfer.expected(caller)? != Some(0),
            Request::Sync(..) => can_lose,
            // Only a writer's last descriptor counts: a shell closes copies of stdout all the time.
            Request::Close(_) => {
                can_lose
                    && caller.state(fd)?.flags & libc::O_ACCMODE != libc::O_RDONLY
                    && self.writers.contains(&(caller.id()?, file))
                    && caller.descriptors_of(file)? == 1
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

    /// The file behind a descriptor, if it is of the output.
    pub(super) fn output_file(&self, caller: &Caller, fd: RawFd) -> io::Result<Option<FileId>> {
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
    pub(super) fn is_scratch(&self, file: FileId) -> bool {
        self.output == Output::Stdout && file != self.places.stdout
    }

    fn is_output_path(&self, path: &Path) -> bool {
        let is_new = |own: &Path| !self.inputs.iter().any(|input| own.starts_with(input.as_path()));
        self.output != Output::Nowhere && path.strip_prefix(&self.places.work).is_ok_and(is_new)
    }
}
