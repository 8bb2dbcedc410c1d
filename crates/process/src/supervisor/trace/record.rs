//! Records what a writer does in its working folder, or makes one of its calls fail.
//!
//! Each call that changes something is carried out here, one at a time. So the record has the true order and the
//! true result, whatever threads the writer has.

use std::collections::{HashMap, HashSet};
use std::io;
use std::os::fd::RawFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::{OFlags, fcntl_getfl};
use rustix::io::Errno;
use rustix::process::Pid;
use scathe_evidence::Text;
use scathe_evidence::durability::{FailingStep, StepKind};

use super::Places;
use super::caller::Caller;
use super::decode::Request;
use super::names::NameCall;
use super::spool::Spool;
use super::transfer::Transfer;
use crate::file_id::FileId;
use crate::recording::Event;
use crate::supervisor::seccomp::Response;
use crate::wire::Recording;

/// The response to a call that was carried out here, and that returns nothing.
const DONE: Response = Response::Return(0);

/// Follows one run of a writer.
pub struct Recorder {
    places: Places,
    /// The folder under test. Only calls on it can be made to fail.
    folder: Text,
    failing: Option<FailingStep>,
    /// How many calls of the failing sort there have been.
    counted: u32,
    /// Whether a call was made to fail.
    pub fired: bool,
    /// Each process, with a file that it wrote to.
    writers: HashSet<(Pid, FileId)>,
    /// For each file with writes since its last sync, the length that it had before them.
    unsynced: HashMap<FileId, u64>,
    /// Files that lost data when a close failed. Linux reports such a loss at the next sync too.
    spoiled: HashSet<FileId>,
}

/// An open file in the working folder.
struct OpenFile {
    fd: RawFd,
    id: FileId,
    len: u64,
    /// From the working folder.
    path: PathBuf,
}

impl Recorder {
    pub fn new(recording: Recording, places: Places) -> Self {
        Self {
            places,
            folder: recording.folder,
            failing: recording.failing,
            counted: 0,
            fired: false,
            writers: HashSet::new(),
            unsynced: HashMap::new(),
            spoiled: HashSet::new(),
        }
    }

    pub fn answer(
        &mut self,
        caller: &mut Caller,
        request: &Request,
        spool: &mut Spool,
    ) -> io::Result<Response> {
        let fd = match request {
            Request::Other => return self.change_names(caller, spool),
            Request::SyncAll => {
                self.unsynced.clear();
                spool.push(&Event::SyncAll);
                return Ok(DONE);
            }
            Request::Transfer(transfer) => transfer.to.fd(),
            Request::Map(mapping) => mapping.writes.then_some(mapping.fd),
            Request::Sync(fd)
            | Request::Close(fd)
            | Request::SetLength(fd, _)
            | Request::Allocate { fd, .. } => Some(*fd),
            Request::ShareBlocks | Request::SetUpIoUring => None,
        };
        let Some(fd) = fd else { return Ok(Response::Proceed) };

        let found = caller.metadata(fd)?;
        let id = FileId::of(&found);
        if id == self.places.stdout
            && let Request::Transfer(transfer) = request
        {
            return print(caller, transfer, spool);
        }
        let Ok(path) = caller.path(fd)?.strip_prefix(&self.places.work).map(PathBuf::from) else {
            return Ok(Response::Proceed);
        };
        // A file with no name left cannot be found after a crash.
        if found.nlink() == 0 || !(found.is_file() || found.is_dir()) {
            return Ok(Response::Proceed);
        }
        self.change_file(caller, request, OpenFile { fd, id, len: found.len(), path }, spool)
    }

    /// Deals with a call on an open file in the working folder.
    fn change_file(
        &mut self,
        caller: &mut Caller,
        request: &Request,
        file: OpenFile,
        spool: &mut Spool,
    ) -> io::Result<Response> {
        // The writer is stopped at once, and not when it has written all.
        if spool.has_overflowed() {
            return Ok(Response::Fail(Errno::NOSPC));
        }
        match *request {
            Request::Transfer(ref transfer) => self.write(caller, transfer, &file, spool),
            Request::Sync(_) => self.sync(caller, &file, spool),
            Request::Close(_) => self.close(caller, &file, spool),
            Request::SetLength(_, len) => self.truncate(caller, &file, len, spool),
            Request::Allocate { mode: 0, end, .. } => self.truncate(caller, &file, end.max(file.len), spool),
            Request::Allocate { mode: libc::FALLOC_FL_KEEP_SIZE, .. } => Ok(DONE),
            Request::Allocate { .. } => Ok(Response::Fail(Errno::OPNOTSUPP)),
            Request::Map(_) => {
                spool.push(&Event::Map(Text::from(&file.path)));
                Ok(Response::Proceed)
            }
            Request::SyncAll | Request::ShareBlocks | Request::SetUpIoUring | Request::Other => {
                Ok(Response::Proceed)
            }
        }
    }

    /// Counts a call, and says whether it is to fail.
    fn fails(&mut self, kind: StepKind, path: &Path) -> bool {
        let Some(failing) = self.failing else { return false };
        if failing.kind != kind || !path.starts_with(self.folder.as_path()) {
            return false;
        }
        let fails = self.counted == failing.after || (self.counted > failing.after && failing.lasting);
        self.counted += 1;
        self.fired |= fails;
        fails
    }

    fn write(
        &mut self,
        caller: &mut Caller,
        transfer: &Transfer,
        file: &OpenFile,
        spool: &mut Spool,
    ) -> io::Result<Response> {
        let flags = fcntl_getfl(caller.file(file.fd)?)?;
        let len = match transfer.expected(caller)? {
            // Waiting for a pipe here could stop its writer. This is the answer of a disk that cannot splice.
            None => return Ok(Response::Fail(Errno::INVAL)),
            Some(len @ 1..) if flags.intersects(OFlags::WRONLY | OFlags::RDWR) => len,
            // It changes nothing, so the kernel may give its own answer.
            Some(_) => return Ok(Response::Proceed),
        };
        if self.fails(StepKind::Write, &file.path) {
            return Ok(Response::Fail(Errno::NOSPC));
        }

        let offset = if flags.contains(OFlags::APPEND) { file.len } else { transfer.to.offset(caller)? };
        let from = spool.bytes;
        transfer.carry_out_showing(caller, len, |bytes| spool.push_bytes(bytes))?;
        let path = Text::from(&file.path);
        spool.push(&Event::Write { path: path.clone(), offset, len, from });
        self.writers.insert((caller.id()?, file.id));

        // The bits of O_SYNC include this one.
        if flags.bits() as i32 & libc::O_DSYNC != 0 {
            // It counts among the syncs, as in the record, though it is the write that would fail.
            if self.failing.is_some_and(|failing| failing.kind == StepKind::Sync) {
                self.counted += 1;
            }
            spool.push(&Event::Sync(path));
        } else {
            self.unsynced.entry(file.id).or_insert(file.len);
        }
        Ok(Response::Return(len))
    }

    fn truncate(
        &mut self,
        caller: &mut Caller,
        file: &OpenFile,
        len: u64,
        spool: &mut Spool,
    ) -> io::Result<Response> {
        if len == file.len {
            return Ok(DONE);
        }
        caller.file(file.fd)?.set_len(len)?;
        spool.push(&Event::Truncate(Text::from(&file.path), len));
        Ok(DONE)
    }

    /// Only records the sync. Waiting for the real disk would change nothing that we look at.
    fn sync(&mut self, caller: &mut Caller, file: &OpenFile, spool: &mut Spool) -> io::Result<Response> {
        if self.fails(StepKind::Sync, &file.path) || self.spoiled.remove(&file.id) {
            self.lose_the_end(caller, file)?;
            return Ok(Response::Fail(Errno::IO));
        }
        self.unsynced.remove(&file.id);
        spool.push(&Event::Sync(Text::from(&file.path)));
        Ok(DONE)
    }

    /// Only a close of a writer's last descriptor of the file counts, since a shell closes copies all the time.
    fn close(&mut self, caller: &mut Caller, file: &OpenFile, spool: &mut Spool) -> io::Result<Response> {
        let writer = (caller.id()?, file.id);
        if !self.writers.contains(&writer) || caller.descriptors_of(file.id)? > 1 {
            return Ok(Response::Proceed);
        }
        self.writers.remove(&writer);
        if self.fails(StepKind::Close, &file.path) {
            if self.lose_the_end(caller, file)? {
                self.spoiled.insert(file.id);
            }
            return Ok(Response::Fail(Errno::IO));
        }
        spool.push(&Event::Close(Text::from(&file.path)));
        Ok(Response::Proceed)
    }

    /// Takes away the second half of what was appended since the last sync, and says whether there was any.
    fn lose_the_end(&mut self, caller: &mut Caller, file: &OpenFile) -> io::Result<bool> {
        let Some(safe) = self.unsynced.remove(&file.id).filter(|&safe| safe < file.len) else {
            return Ok(false);
        };
        let len = safe.midpoint(file.len);
        // A file may be synced through a descriptor that cannot write, and git writes to files that are read-only.
        let cut = caller.file(file.fd)?.set_len(len).or_else(|_| caller.reopen(file.fd)?.set_len(len));
        Ok(cut.is_ok())
    }

    fn change_names(&mut self, caller: &Caller, spool: &mut Spool) -> io::Result<Response> {
        let Some(call) = NameCall::of(caller.call, &self.places.work)? else { return Ok(Response::Proceed) };
        if spool.has_overflowed() {
            return Ok(Response::Fail(Errno::NOSPC));
        }
        if let NameCall::Rename(_, to, _) = &call
            && self.fails(StepKind::Rename, to)
        {
            return Ok(Response::Fail(Errno::NOSPC));
        }

        let answer = if matches!(call, NameCall::Foreseen(_)) { Response::Proceed } else { DONE };
        match call.carry_out(&self.places.work) {
            Ok(event) => spool.push(&event),
            Err(error) => return Ok(Response::Fail(Errno::from_io_error(&error).unwrap_or(Errno::IO))),
        }
        Ok(answer)
    }
}

/// Writes to stdout in the caller's place, so that the record has its lines in their true order among the calls.
fn print(caller: &mut Caller, transfer: &Transfer, spool: &mut Spool) -> io::Result<Response> {
    let Some(len) = transfer.expected(caller)? else { return Ok(Response::Fail(Errno::INVAL)) };
    let mut lines = 0;
    transfer
        .carry_out_showing(caller, len, |bytes| lines += memchr::memchr_iter(b'\n', bytes).count() as u64)?;
    if lines > 0 {
        spool.push(&Event::Print(lines));
    }
    Ok(Response::Return(len))
}
