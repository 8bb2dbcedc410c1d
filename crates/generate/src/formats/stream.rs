//! Counts and checks the bytes that a writer gives.

use std::io::{self, Write};

/// Streams some bytes, the same ones on every call.
pub(super) type Stream = dyn Fn(&mut dyn Write) -> io::Result<()> + Send + Sync;

/// Runs `stream`, and fails unless it wrote `size` bytes: a wrong size must never pass as right.
pub(super) fn write_exactly(size: u64, stream: &Stream, out: &mut dyn Write) -> io::Result<()> {
    let mut counter = Counter { out, written: 0 };
    stream(&mut counter)?;
    if counter.written == size {
        return Ok(());
    }
    Err(io::Error::other(format!("planned {size} bytes but wrote {}", counter.written)))
}

/// The number of bytes that `stream` writes.
pub(super) fn measure(stream: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<u64> {
    let mut counter = Counter { out: &mut io::sink(), written: 0 };
    stream(&mut counter)?;
    Ok(counter.written)
}

/// Passes on the first bytes, and drops the rest.
pub(super) struct Head<'a> {
    pub out: &'a mut dyn Write,
    pub left: u64,
}

impl Write for Head<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = self.left.min(bytes.len() as u64);
        self.left -= taken;
        self.out.write_all(&bytes[..taken as usize])?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

struct Counter<'a> {
    out: &'a mut dyn Write,
    written: u64,
}

impl Write for Counter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = self.out.write(bytes)?;
        self.written += taken as u64;
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
