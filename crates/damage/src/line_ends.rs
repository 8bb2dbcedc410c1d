//! Random access to a range whose line ends are converted.

use std::io;
use std::ops::Range;

use crate::edit::LineEnd;
use crate::source::{CHUNK, Source, chunks};

/// A range with its line ends converted. Conversion shifts all that follows, so this remembers where each chunk lands.
#[derive(Debug)]
pub(crate) struct Conversion {
    to: LineEnd,
    range: Range<u64>,
    chunk_starts: Vec<u64>,
    /// The length after conversion.
    pub len: u64,
}

impl Conversion {
    pub fn scan(source: &dyn Source, range: Range<u64>, to: LineEnd) -> io::Result<Self> {
        let mut conversion = Self { to, range: range.clone(), chunk_starts: Vec::new(), len: 0 };
        for index in 0..chunks(range).count() {
            conversion.chunk_starts.push(conversion.len);
            conversion.len += conversion.chunk(source, index)?.len() as u64;
        }
        Ok(conversion)
    }

    pub fn read_at(&self, source: &dyn Source, mut offset: u64, mut buffer: &mut [u8]) -> io::Result<()> {
        while !buffer.is_empty() {
            let index = self.chunk_starts.partition_point(|&start| start <= offset) - 1;
            let chunk = self.chunk(source, index)?;
            let rest = chunk.get((offset - self.chunk_starts[index]) as usize..).unwrap_or_default();
            let len = rest.len().min(buffer.len());
            if len == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            buffer[..len].copy_from_slice(&rest[..len]);
            buffer = &mut buffer[len..];
            offset += len as u64;
        }
        Ok(())
    }

    /// Reads and converts one chunk of the range.
    fn chunk(&self, source: &dyn Source, index: usize) -> io::Result<Vec<u8>> {
        let start = self.range.start + index as u64 * CHUNK;
        // One byte more, to see the LF after a CR that ends the chunk.
        let mut bytes = vec![0; (self.range.end - start).min(CHUNK + 1) as usize];
        source.read_at(start, &mut bytes)?;
        let len = bytes.len().min(CHUNK as usize);

        let mut converted = Vec::with_capacity(len + len / 16);
        let mut copied = 0;
        for feed in memchr::memchr_iter(b'\n', &bytes) {
            match self.to {
                LineEnd::Crlf if feed < len => {
                    converted.extend_from_slice(&bytes[copied..feed]);
                    converted.push(b'\r');
                }
                LineEnd::Lf if bytes[..feed].ends_with(b"\r") => {
                    converted.extend_from_slice(&bytes[copied..feed - 1]);
                }
                _ => continue,
            }
            copied = feed;
        }
        converted.extend_from_slice(&bytes[copied..len]);
        Ok(converted)
    }
}

/// The offset of the first byte that conversion would change.
pub(crate) fn first_change(source: &dyn Source, to: LineEnd) -> io::Result<Option<u64>> {
    let line_end: &[u8] = if to == LineEnd::Crlf { b"\n" } else { b"\r\n" };
    for (offset, _) in chunks(0..source.len()) {
        let mut bytes = vec![0; (source.len() - offset).min(CHUNK + 1) as usize];
        source.read_at(offset, &mut bytes)?;
        if let Some(found) = memchr::memmem::find(&bytes, line_end) {
            return Ok(Some(offset + found as u64));
        }
    }
    Ok(None)
}
