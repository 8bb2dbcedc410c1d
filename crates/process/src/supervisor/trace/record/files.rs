//! Records the calls on open files.

use std::fs::{File, Metadata};
use std::io;
use std::ops::Range;
use std::os::fd::RawFd;
use std::os::unix::fs::MetadataExt;

use libc::{FALLOC_FL_KEEP_SIZE, FALLOC_FL_PUNCH_HOLE, FALLOC_FL_UNSHARE_RANGE, FALLOC_FL_ZERO_RANGE};
use rustix::io::Errno;
use scathe_evidence::durability::{Flush, Node, Op, StepKind};
use scathe_evidence::{SET_ID_BITS, Text};

use super::nodes::Known;
use super::{ALONE, Effect, Recorder};
use crate::file_id::FileId;
use crate::recording::Event;
use crate::supervisor::trace::asynchronous::Submission;
use crate::supervisor::trace::caller::{Caller, OpenState};
use crate::supervisor::trace::decode::Request;
use crate::supervisor::trace::transfer::{BLOCK, Transfer, show_file};
use crate::supervisor::trace::{Follow, Handling};

/// Too new for `libc`.
const FALLOC_FL_WRITE_ZEROES: i32 = 0x80;

/// What a call on an open file will have done.
pub enum FileEffect {
    Write(Write),
    /// It prints, at this offset of stdout.
    Print(u64),
    /// What it did to the file shows in the request, and in the file's new length.
    Change(Known),
    Sync(Vec<(Text, Op)>),
    /// It makes some files writable through memory.
    Map,
}

pub struct Write {
    file: Known,
    offset: u64,
    flush: Option<Flush>,
    /// What it had asked for, if it was cut short.
    wanted: Option<u64>,
}

impl Recorder {
    pub(super) fn start_on_file(&mut self, caller: &mut Caller, request: &Request) -> io::Result<Handling> {
        let fd = match *request {
            Request::SyncAll(fd) => return self.sync_all(caller, fd),
            Request::SyncMap(ref memory) => return self.sync_map(caller, memory),
            Request::Submit(ref submission) => return self.submit(caller, submission),
            Request::Unprotect(_) if self.may_unprotect => {
                return Ok(self.follow(caller, Effect::File(FileEffect::Map), ALONE));
            }
            Request::Transfer(ref transfer) => transfer.to.fd(),
            Request::Map(ref mapping) => Some(mapping.fd),
            Request::Sync(fd, _)
            | Request::Close(fd)
            | Request::SetLength(fd, _)
            | Request::Allocate { fd, .. }
            | Request::ShareBlocks(fd, _) => Some(fd),
            _ => None,
        };
        let Some(fd) = fd else { return Ok(Handling::Pass) };

        let found = caller.metadata(fd)?;
        if let Request::Transfer(transfer) = request
            && FileId::of(&found) == self.places.stdout
        {
            self.scan_maps(None);
            let offset = write_offset(caller, transfer, caller.state(fd)?, &found)?;
            let how = Follow { alone: transfer.expected(caller)?.is_some(), ..ALONE };
            return Ok(self.follow(caller, Effect::File(FileEffect::Print(offset)), how));
        }
        let Some(file) = self.nodes.open(caller, fd, found) else { return Ok(Handling::Pass) };
        match request {
            Request::Transfer(transfer) => self.write(caller, transfer, fd, file),
            &Request::Sync(_, flush) => self.sync(caller, fd, file, flush),
            Request::Close(_) => self.close(caller, file),
            Request::Map(mapping) if !mapping.writes => {
                self.may_unprotect |= caller.state(fd)?.is_writable();
                Ok(Handling::Pass)
            }
            Request::Map(_) => Ok(self.follow(caller, Effect::File(FileEffect::Map), ALONE)),
            _ => {
                self.scan_maps(None);
                if file.is_tested
                    && self.faults.is_due(StepKind::Resize)
                    && changes_length(request, file.found.len())
                    && caller.state(fd)?.is_writable()
                {
                    self.fire(&file.path);
                    return Ok(Handling::Fail(Errno::NOSPC));
                }
                Ok(self.follow(caller, Effect::File(FileEffect::Change(file)), ALONE))
            }
        }
    }

    pub(super) fn finish_on_file(
        &mut self,
        caller: &mut Caller,
        request: &Request,
        effect: FileEffect,
        result: u64,
    ) -> io::Result<()> {
        match (effect, request) {
            (FileEffect::Write(write), Request::Transfer(transfer)) => {
                self.wrote(caller, transfer, write, result)?
            }
            (FileEffect::Print(offset), Request::Transfer(transfer)) => {
                let before = self.lines;
                show_moved(caller, transfer, offset, result, &mut |bytes| {
                    self.lines += memchr::memchr_iter(b'\n', bytes).count() as u64;
                    self.spool.push_printed(bytes);
                })?;
                if self.lines > before {
                    let answered = std::mem::take(&mut self.is_answered);
                    self.push(Text::default(), Op::Print { lines: self.lines, answered });
                }
            }
            (FileEffect::Change(file), &Request::SetLength(fd, _)) => {
                self.resized(file, &caller.metadata(fd)?)
            }
            (FileEffect::Change(file), Request::Allocate { fd, mode, bytes }) => {
                self.allocated(file, *mode, bytes, &caller.metadata(*fd)?);
            }
            (FileEffect::Change(file), Request::ShareBlocks(fd, bytes)) => {
                let clone = File::open(caller.link(*fd))?;
                let end = if bytes.is_empty() { clone.metadata()?.len() } else { bytes.end };
                self.push_stretch(&clone, file.path, file.node, bytes.start..end, false)?;
            }
            (FileEffect::Sync(syncs), _) => syncs.into_iter().for_each(|(path, sync)| self.push(path, sync)),
            (FileEffect::Map, Request::Map(mapping)) => self.watch_map(&caller.link(mapping.fd))?,
            (FileEffect::Map, Request::Unprotect(memory)) => self.watch_maps_in(caller, memory)?,
            _ => {}
        }
        Ok(())
    }

    /// Records what a stretch of a file holds now, as a write.
    pub(super) fn push_stretch(
        &mut self,
        file: &File,
        path: Text,
        node: Node,
        bytes: Range<u64>,
        mapped: bool,
    ) -> io::Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let from = self.spool.bytes;
        show_file(file, bytes.clone(), &mut |bytes| self.spool.push_bytes(bytes))?;
        self.push(
            path,
            Op::Write { node, offset: bytes.start, len: bytes.end - bytes.start, from, flush: None, mapped },
        );
        Ok(())
    }

    fn write(
        &mut self,
        caller: &mut Caller,
        transfer: &Transfer,
        fd: RawFd,
        file: Known,
    ) -> io::Result<Handling> {
        let state = caller.state(fd)?;
        let expected = transfer.expected(caller)?;
        if !state.is_writable() || expected == Some(0) {
            return Ok(Handling::Pass);
        }
        self.scan_maps(Some(file.node));
        let offset = write_offset(caller, transfer, state, &file.found)?;
        let mut write = Write { offset, flush: flush_of(transfer, state), wanted: None, file };
        // A call that waits for a pipe must not hold up whoever fills that.
        let mut how = Follow { alone: expected.is_some(), ..ALONE };

        if write.file.is_tested && (self.faults.is_full || self.faults.is_due(StepKind::Write)) {
            let len = expected.unwrap_or(1);
            let room = if self.faults.has_fired {
                0
            } else {
                transfer.valid_count(caller, room_for(offset, len))?
            };
            self.fire(&write.file.path);
            self.faults.is_full = room > 0;
            if room == 0 {
                // The call fails even if its bytes cannot be read.
                let _ = self.push_unwritten(caller, transfer, &write, 0..len);
                return Ok(Handling::Fail(Errno::NOSPC));
            }
            how.most = Some(room);
            write.wanted = Some(len);
        }
        Ok(self.follow(caller, Effect::File(FileEffect::Write(write)), how))
    }

    fn wrote(&mut self, caller: &mut Caller, transfer: &Transfer, write: Write, len: u64) -> io::Result<()> {
        let Write { file: Known { node, .. }, offset, flush, wanted } = write;
        // The kernel takes these bits from a file that any user but root changes.
        if write.file.found.mode() & SET_ID_BITS != 0
            && let Some(fd) = transfer.to.fd()
        {
            self.note_mode(&write.file, &caller.metadata(fd)?);
        }
        if len > 0 {
            let from = self.spool.bytes;
            let keep = &mut |bytes: &[u8]| self.spool.push_bytes(bytes);
            // Another thread may have changed the buffer by now, as InnoDB's do.
            match transfer
                .to
                .fd()
                .filter(|_| write.file.found.is_file())
                .map(|fd| File::open(caller.link(fd)))
            {
                Some(Ok(file)) => show_file(&file, offset..offset + len, keep)?,
                _ => show_moved(caller, transfer, offset, len, keep)?,
            }
            self.push(write.file.path.clone(), Op::Write { node, offset, len, from, flush, mapped: false });
            self.writers.insert((caller.id()?, node));
        }
        wanted.map_or(Ok(()), |wanted| self.push_unwritten(caller, transfer, &write, len..wanted))
    }

    /// Notes which bytes a write that was made to fail did not write.
    fn push_unwritten(
        &mut self,
        caller: &Caller,
        transfer: &Transfer,
        write: &Write,
        part: Range<u64>,
    ) -> io::Result<()> {
        let from = self.spool.bytes;
        let len = part.end - part.start;
        let offset = write.offset.saturating_add(part.start);
        let keep = &mut |bytes: &[u8]| self.spool.push_bytes(bytes);
        match transfer.from.fd() {
            None => transfer.show_buffers(caller, part, keep)?,
            // The source's position has moved past what was written.
            Some(fd) if caller.metadata(fd)?.is_file() => {
                let start = transfer.from.offset(caller)?;
                show_file(&File::open(caller.link(fd))?, start..start + len, keep)?;
            }
            // Those in a pipe cannot be looked at.
            Some(_) => keep(&[0]),
        }
        self.spool.push(&Event::Unwritten { node: write.file.node, offset, len, from });
        Ok(())
    }

    /// Records a file's new length, if it has one.
    pub(super) fn resized(&mut self, file: Known, now: &Metadata) {
        self.note_mode(&file, now);
        if now.len() != file.found.len() {
            self.push(file.path, Op::Truncate { node: file.node, len: now.len() });
        }
    }

    fn allocated(&mut self, file: Known, mode: i32, bytes: &Range<u64>, now: &Metadata) {
        match mode & !FALLOC_FL_KEEP_SIZE {
            0 | FALLOC_FL_UNSHARE_RANGE => {}
            FALLOC_FL_PUNCH_HOLE | FALLOC_FL_ZERO_RANGE | FALLOC_FL_WRITE_ZEROES => {
                if let len @ 1.. = bytes.end.min(file.found.len()).saturating_sub(bytes.start) {
                    self.push(file.path.clone(), Op::Zero { node: file.node, offset: bytes.start, len });
                }
            }
            _ => return self.note_unrecorded("fallocate, to collapse or insert a range", Some(file.path)),
        }
        self.resized(file, now);
    }

    /// The sync is not made, since waiting for the real disk would change nothing that we look at.
    fn sync(&mut self, caller: &Caller, fd: RawFd, file: Known, flush: Flush) -> io::Result<Handling> {
        // This is the one way in which the kernel would refuse it.
        if caller.state(fd)?.has(libc::O_PATH) {
            return Ok(Handling::Pass);
        }
        self.scan_maps(None);
        if self.fails_sync(file.node, &file.path) {
            return Ok(Handling::Fail(Errno::IO));
        }
        self.push(file.path, Op::Sync { node: file.node, flush, range: None });
        Ok(Handling::Succeed)
    }

    /// Returns whether a sync of a file is to fail. Linux then marks its pages clean, so they are never written.
    pub(super) fn fails_sync(&mut self, node: Node, path: &Text) -> bool {
        let is_tested = !path.as_path().starts_with("..");
        let fails = self.faults.spoiled.remove(&node) || (is_tested && self.faults.is_due(StepKind::Sync));
        if fails {
            self.fire(path);
            self.faults.unsynced.remove(&node);
            self.spool.push(&Event::PagesLost(node));
        }
        fails
    }

    fn sync_all(&mut self, caller: &Caller, fd: Option<RawFd>) -> io::Result<Handling> {
        if let Some(fd) = fd {
            let is_here = caller.metadata(fd)?.dev() == self.places.work.metadata()?.dev()
                && !self.nodes.is_foreign(&caller.path(fd)?);
            if !is_here || caller.state(fd)?.has(libc::O_PATH) {
                return Ok(Handling::Pass);
            }
        }
        self.scan_maps(None);
        if fd.is_some() && self.faults.is_due(StepKind::Sync) {
            self.fire(&".".into());
            for node in std::mem::take(&mut self.faults.unsynced) {
                self.spool.push(&Event::PagesLost(node));
            }
            return Ok(Handling::Fail(Errno::IO));
        }
        self.push(if fd.is_some() { ".".into() } else { Text::default() }, Op::SyncAll);
        Ok(Handling::Succeed)
    }

    /// Only a close of a writer's last descriptor of the file counts, since a shell closes copies all the time.
    fn close(&mut self, caller: &mut Caller, file: Known) -> io::Result<Handling> {
        let writer = (caller.id()?, file.node);
        if !self.writers.contains(&writer) || caller.descriptors_of(FileId::of(&file.found))? > 1 {
            return Ok(Handling::Pass);
        }
        self.writers.remove(&writer);
        if !file.is_tested || !self.faults.is_due(StepKind::Close) {
            self.push(file.path, Op::Close { node: file.node });
            return Ok(Handling::Pass);
        }

        self.fire(&file.path);
        if self.faults.unsynced.remove(&file.node) {
            self.faults.spoiled.insert(file.node);
            self.spool.push(&Event::PagesLost(file.node));
        }
        // Linux releases the descriptor even when closing it fails.
        Ok(Handling::Follow(Follow { error: Some(Errno::IO), ..Follow::default() }))
    }

    fn submit(&mut self, caller: &Caller, submission: &Submission) -> io::Result<Handling> {
        for request in submission.requests(caller)?.into_iter().filter(|request| !request.only_reads) {
            let Some(fd) = request.fd else {
                self.note_unrecorded(submission.name(), None);
                break;
            };
            let Ok(found) = caller.metadata(fd) else { continue };
            let is_stdout = FileId::of(&found) == self.places.stdout;
            let file = self.nodes.open(caller, fd, found);
            if is_stdout || file.is_some() {
                self.note_unrecorded(submission.name(), file.map(|file| file.path));
                break;
            }
        }
        Ok(Handling::Pass)
    }
}

/// Whether a request gives a file of `len` bytes another length.
fn changes_length(request: &Request, len: u64) -> bool {
    match request {
        Request::SetLength(_, new_len) => *new_len != len,
        Request::Allocate { mode, bytes, .. } => mode & FALLOC_FL_KEEP_SIZE == 0 && bytes.end > len,
        _ => false,
    }
}

/// Returns where a write will begin. An append ignores the offset that it is given.
fn write_offset(caller: &Caller, transfer: &Transfer, state: OpenState, file: &Metadata) -> io::Result<u64> {
    let appends = transfer.flags & libc::RWF_APPEND != 0
        || (state.has(libc::O_APPEND) && transfer.flags & libc::RWF_NOAPPEND == 0);
    if appends { Ok(file.len()) } else { transfer.to.offset(caller) }
}

/// Returns the sync that a write includes.
fn flush_of(transfer: &Transfer, state: OpenState) -> Option<Flush> {
    if state.has(libc::O_SYNC) || transfer.flags & libc::RWF_SYNC != 0 {
        Some(Flush::All)
    } else if state.has(libc::O_DSYNC) || transfer.flags & libc::RWF_DSYNC != 0 {
        Some(Flush::Data)
    } else {
        None
    }
}

/// Returns how much of a write fits on a disk that fills up: to the edge of a block near its middle, if it has one.
fn room_for(offset: u64, len: u64) -> u64 {
    let first_edge = (offset / BLOCK).saturating_add(1).saturating_mul(BLOCK);
    let room = first_edge.max(offset.saturating_add(len / 2) / BLOCK * BLOCK) - offset;
    if room < len { room } else { 0 }
}

/// Shows the bytes that a call has just written at `offset`.
fn show_moved(
    caller: &Caller,
    transfer: &Transfer,
    offset: u64,
    len: u64,
    show: &mut dyn FnMut(&[u8]),
) -> io::Result<()> {
    match (transfer.from.fd(), transfer.to.fd()) {
        (Some(_), Some(fd)) => show_file(&File::open(caller.link(fd))?, offset..offset + len, show),
        _ => transfer.show_buffers(caller, 0..len, show),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_disk_fills_up_between_two_blocks() {
        for (offset, len, room) in
            [(0, 100, 0), (0, 4096, 0), (0, 4097, 4096), (4000, 200, 96), (0, 1 << 20, 1 << 19)]
        {
            assert_eq!(room_for(offset, len), room, "{len} bytes at {offset}");
        }
    }
}
