//! The CRC-32 and the length of bytes as they pass.

use std::io::{self, Write};

#[derive(Default)]
pub(super) struct Sum {
    pub(super) checksum: crc32fast::Hasher,
    pub(super) bytes: u64,
}

impl Sum {
    /// Returns a writer that passes bytes on to `out`, and adds them to this sum.
    pub(super) fn over<'a>(&'a mut self, out: &'a mut dyn Write) -> impl Write {
        Summing { sum: self, out }
    }
}

struct Summing<'a> {
    sum: &'a mut Sum,
    out: &'a mut dyn Write,
}

impl Write for Summing<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = self.out.write(bytes)?;
        self.sum.checksum.update(&bytes[..taken]);
        self.sum.bytes += taken as u64;
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
