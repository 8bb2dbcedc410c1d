//! Makes one kind of call fail, on the subject's files or on the output and on nothing else.

mod output;

use std::collections::{HashMap, HashSet};
use std::io;
use std::os::fd::RawFd;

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
use crate::supervisor::paths;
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
    /// How many reads of the chosen byte were let through.
    good_reads: u64,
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
            good_reads: 0,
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
                self.shape(caller, request)?;
                self.write(caller, transfer)
            }
            (Request::Transfer(_), Some(FailingCall::Output { call: OutputCall::Reread, .. })) => {
                self.shape(caller, request)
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
            FailingCall::Read { after, .. } if self.good_reads < after => {
                self.good_reads += 1;
                Ok(Handling::Pass)
            }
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
}

fn shortened(most: u64) -> Handling {
    Handling::Follow(Follow { most: Some(most), ..Follow::default() })
}
