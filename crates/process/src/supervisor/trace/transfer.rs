//! A call that moves bytes, and how to move some of them in the caller's place.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::os::fd::RawFd;
use std::os::unix::fs::FileExt;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::caller::Caller;

/// The most bytes that are held in memory at once.
const CHUNK: u64 = 128 << 10;

/// Any call that moves data: a read, a write, or a copy between two descriptors.
pub struct Transfer {
    pub from: End,
    pub to: End,
    /// The most bytes that it asks for.
    pub count: u64,
}

/// Where the bytes of a transfer come from, or go to.
pub enum End {
    Memory(Vec<Buffer>),
    File(RawFd, Position),
}

/// A stretch of the caller's memory.
pub struct Buffer {
    pub address: u64,
    pub len: u64,
}

/// Where in a file a transfer starts.
#[derive(Clone, Copy)]
pub enum Position {
    /// At the descriptor's own position, which then moves.
    Own,
    /// At this offset. The descriptor's position stays.
    Given(u64),
    /// At the number that this address holds, which then moves.
    Stored(u64),
}

impl End {
    pub fn fd(&self) -> Option<RawFd> {
        match *self {
            Self::File(fd, _) => Some(fd),
            Self::Memory(_) => None,
        }
    }

    /// Returns the offset at which the transfer starts. Fails for a pipe, which has none.
    pub fn offset(&self, caller: &mut Caller) -> io::Result<u64> {
        match *self {
            Self::Memory(_) => Ok(0),
            Self::File(fd, Position::Own) => caller.file(fd)?.stream_position(),
            Self::File(_, Position::Given(offset)) => Ok(offset),
            Self::File(_, Position::Stored(address)) => caller.call.memory.number_at(address),
        }
    }

    /// Moves the position to `offset`, as the call would have.
    fn move_to(&self, caller: &mut Caller, offset: u64) -> io::Result<()> {
        match *self {
            Self::File(fd, Position::Own) => caller.file(fd)?.seek(SeekFrom::Start(offset)).map(drop),
            Self::File(_, Position::Stored(address)) => {
                caller.call.memory.write(address, &offset.to_ne_bytes()).map(drop)
            }
            _ => Ok(()),
        }
    }
}

impl Transfer {
    /// Returns how many bytes the call will move, or `None` if they come from a pipe, and so have yet to arrive.
    pub fn expected(&self, caller: &mut Caller) -> io::Result<Option<u64>> {
        let Some(fd) = self.from.fd() else { return Ok(Some(self.count)) };
        let source = caller.metadata(fd)?;
        if !source.is_file() {
            return Ok(None);
        }
        Ok(Some(self.count.min(source.len().saturating_sub(self.from.offset(caller)?))))
    }

    /// Moves up to `most` of the bytes that are [expected](Self::expected), and returns their number.
    ///
    /// It never waits, since whoever empties a pipe may be waiting for the tracer. So it may move none.
    pub fn carry_out(&self, caller: &mut Caller, most: u64) -> io::Result<u64> {
        self.carry_out_showing(caller, most, |_| {})
    }

    /// Does what [`Self::carry_out`] does, and shows each chunk once it is written.
    pub fn carry_out_showing(
        &self,
        caller: &mut Caller,
        mut most: u64,
        mut show: impl FnMut(&[u8]),
    ) -> io::Result<u64> {
        let source = self.from.fd().map(|fd| caller.file(fd)).transpose()?;
        let sink = self.to.fd().map(|fd| caller.file(fd)).transpose()?;
        if let Some(sink) = &sink
            && !sink.metadata().is_ok_and(|found| found.is_file())
        {
            most = most.min(room_in(sink));
        }

        let from = self.from.offset(caller)?;
        // A plain write moves the position itself, and works on a pipe too.
        let to = match self.to {
            End::File(_, Position::Own) => None,
            _ => Some(self.to.offset(caller)?),
        };

        let mut chunk = Vec::new();
        for done in (0..most).step_by(CHUNK as usize) {
            chunk.resize((most - done).min(CHUNK) as usize, 0);
            self.read(caller, source.as_ref(), from + done, &mut chunk)?;
            self.write(caller, sink.as_ref(), to.map(|to| to + done), &chunk)?;
            show(&chunk);
        }
        self.from.move_to(caller, from + most)?;
        if let Some(to) = to {
            self.to.move_to(caller, to + most)?;
        }
        Ok(most)
    }

    fn read(&self, caller: &Caller, source: Option<&File>, offset: u64, chunk: &mut [u8]) -> io::Result<()> {
        if let Some(source) = source {
            return source.read_exact_at(chunk, offset);
        }
        pieces(&self.from, offset, chunk.len())
            .try_for_each(|(address, part)| caller.call.memory.read(address, &mut chunk[part]).map(drop))
    }

    fn write(
        &self,
        caller: &Caller,
        sink: Option<&File>,
        offset: Option<u64>,
        chunk: &[u8],
    ) -> io::Result<()> {
        match (sink, offset) {
            (Some(sink), Some(offset)) => sink.write_all_at(chunk, offset),
            (Some(mut sink), None) => sink.write_all(chunk),
            (None, offset) => pieces(&self.to, offset.unwrap_or(0), chunk.len())
                .try_for_each(|(address, part)| caller.call.memory.write(address, &chunk[part]).map(drop)),
        }
    }
}

/// Returns how many bytes a pipe takes without a wait. One that `poll` calls writable has room for `PIPE_BUF`.
fn room_in(pipe: &File) -> u64 {
    let is_writable = poll(&mut [PollFd::new(pipe, PollFlags::OUT)], Some(&Timespec::default())) == Ok(1);
    if is_writable { libc::PIPE_BUF as u64 } else { 0 }
}

/// Finds `len` bytes in the caller's buffers, after the first `skip`. Returns each address, and which of the bytes
/// lie there.
fn pieces(memory: &End, mut skip: u64, len: usize) -> impl Iterator<Item = (u64, std::ops::Range<usize>)> {
    let buffers = if let End::Memory(buffers) = memory { &buffers[..] } else { &[] };
    let mut done = 0;
    buffers.iter().filter_map(move |buffer| {
        let passed = skip.min(buffer.len);
        skip -= passed;
        let start = done;
        done += (buffer.len - passed).min((len - done) as u64) as usize;
        (start < done).then_some((buffer.address.wrapping_add(passed), start..done))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stretch_is_found_across_buffers() {
        let buffers = [(100, 4), (200, 0), (300, 10), (400, 5)].map(|(address, len)| Buffer { address, len });
        let memory = End::Memory(buffers.into());
        assert_eq!(pieces(&memory, 2, 14).collect::<Vec<_>>(), [(102, 0..2), (300, 2..12), (400, 12..14)]);
        assert_eq!(pieces(&memory, 15, 9).collect::<Vec<_>>(), [(401, 0..4)]);
    }
}
