//! A call that moves bytes.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::RawFd;
use std::os::unix::fs::FileExt;

use super::caller::Caller;

/// The most bytes that are held in memory at once.
const CHUNK: u64 = 128 << 10;

/// A disk runs out of room between two blocks of this size, and direct I/O moves only whole ones.
pub const BLOCK: u64 = 4096;

/// Any call that moves data: a read, a write, or a copy between two descriptors.
pub struct Transfer {
    pub from: End,
    pub to: End,
    /// The most bytes that it asks for.
    pub count: u64,
    /// Those of `pwritev2`.
    pub flags: i32,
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

    /// Returns the offset at which the transfer starts.
    pub fn offset(&self, caller: &Caller) -> io::Result<u64> {
        match *self {
            Self::Memory(_) => Ok(0),
            Self::File(fd, Position::Own) => Ok(caller.state(fd)?.position),
            Self::File(_, Position::Given(offset)) => Ok(offset),
            Self::File(_, Position::Stored(address)) => caller.call.memory.number_at(address),
        }
    }
}

impl Transfer {
    /// Returns how many bytes the call will move, or `None` if they come from a pipe, and so have yet to arrive.
    pub fn expected(&self, caller: &Caller) -> io::Result<Option<u64>> {
        let Some(fd) = self.from.fd() else { return Ok(Some(self.count)) };
        let source = caller.metadata(fd)?;
        if !source.is_file() {
            return Ok(None);
        }
        Ok(Some(self.count.min(source.len().saturating_sub(self.from.offset(caller)?))))
    }

    /// Whether it copies to a file from a descriptor that has its bytes at hand, and so will not wait.
    pub fn is_prompt_copy(&self, caller: &mut Caller) -> io::Result<bool> {
        let (Some(from), Some(to)) = (self.from.fd(), self.to.fd()) else { return Ok(false) };
        Ok(caller.metadata(to)?.is_file()
            && (caller.metadata(from)?.is_file() || rustix::io::ioctl_fionread(caller.file(from)?)? > 0))
    }

    /// Returns the most bytes, up to `wanted`, to which the call can be cut without making it invalid.
    pub fn valid_count(&self, caller: &Caller, wanted: u64) -> io::Result<u64> {
        for fd in self.from.fd().into_iter().chain(self.to.fd()) {
            if caller.state(fd)?.has(libc::O_DIRECT) {
                return Ok(wanted / BLOCK * BLOCK);
            }
        }
        Ok(wanted)
    }

    /// Shows a stretch of the bytes in the caller's buffers, chunk by chunk.
    pub fn show_buffers(
        &self,
        caller: &Caller,
        bytes: Range<u64>,
        show: &mut dyn FnMut(&[u8]),
    ) -> io::Result<()> {
        in_chunks(bytes, show, |offset, chunk| {
            pieces(&self.from, offset, chunk.len())
                .try_for_each(|(address, part)| caller.call.memory.read(address, &mut chunk[part]).map(drop))
        })
    }
}

/// Shows a stretch of a file, chunk by chunk.
pub fn show_file(file: &File, bytes: Range<u64>, show: &mut dyn FnMut(&[u8])) -> io::Result<()> {
    in_chunks(bytes, show, |offset, chunk| file.read_exact_at(chunk, offset))
}

fn in_chunks(
    bytes: Range<u64>,
    show: &mut dyn FnMut(&[u8]),
    read: impl Fn(u64, &mut [u8]) -> io::Result<()>,
) -> io::Result<()> {
    let mut chunk = Vec::new();
    for offset in bytes.clone().step_by(CHUNK as usize) {
        chunk.resize((bytes.end - offset).min(CHUNK) as usize, 0);
        read(offset, &mut chunk)?;
        show(&chunk);
    }
    Ok(())
}

/// Finds `len` bytes in the caller's buffers, after the first `skip`. Returns each address, and which of the bytes
/// lie there.
fn pieces(memory: &End, mut skip: u64, len: usize) -> impl Iterator<Item = (u64, Range<usize>)> {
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
