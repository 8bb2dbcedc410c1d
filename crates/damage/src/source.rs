//! Bytes that can be read at any offset.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use crate::rng;

/// Small enough to stay in cache, large enough that system calls do not dominate.
pub(crate) const CHUNK: u64 = 128 << 10;

/// A file, a buffer, or a damaged view of either.
pub trait Source: Sync {
    /// The number of bytes.
    fn len(&self) -> u64;

    /// Fills the whole buffer. Reading past the end is an error.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;

    /// Whether there are no bytes.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl Source for Vec<u8> {
    fn len(&self) -> u64 {
        self.as_slice().len() as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let bytes = usize::try_from(offset).ok().and_then(|start| self.get(start..)?.get(..buffer.len()));
        buffer.copy_from_slice(bytes.ok_or(io::ErrorKind::UnexpectedEof)?);
        Ok(())
    }
}

/// An open file, at the length that it had when it was wrapped.
#[derive(Debug)]
pub struct FileSource {
    file: File,
    len: u64,
}

impl FileSource {
    /// Wraps a regular file.
    pub fn new(file: File) -> io::Result<Self> {
        Ok(Self { len: file.metadata()?.len(), file })
    }
}

impl Source for FileSource {
    fn len(&self) -> u64 {
        self.len
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.file.read_exact_at(buffer, offset)
    }
}

/// A part of another source.
#[derive(Clone)]
pub struct Slice<'a> {
    /// The whole.
    pub source: &'a dyn Source,
    /// The part.
    pub range: Range<u64>,
}

impl Source for Slice<'_> {
    fn len(&self) -> u64 {
        self.range.end - self.range.start
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        if offset.saturating_add(buffer.len() as u64) > self.len() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.source.read_at(self.range.start + offset, buffer)
    }
}

/// Seeded random bytes: the outputs of SplitMix64, little endian.
#[derive(Clone, Copy, Debug)]
pub struct Noise {
    /// Where the stream starts.
    pub seed: u64,
    /// The number of bytes.
    pub len: u64,
}

impl Source for Noise {
    fn len(&self) -> u64 {
        self.len
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        if offset.saturating_add(buffer.len() as u64) > self.len {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let stream = (offset / 8..).flat_map(|index| rng::word(self.seed, index).to_le_bytes());
        for (byte, noise) in buffer.iter_mut().zip(stream.skip((offset % 8) as usize)) {
            *byte = noise;
        }
        Ok(())
    }
}

/// Cuts a range into pieces of at most `CHUNK` bytes, and gives the offset and length of each.
pub(crate) fn chunks(range: Range<u64>) -> impl Iterator<Item = (u64, usize)> {
    let end = range.end;
    range.step_by(CHUNK as usize).map(move |offset| (offset, (end - offset).min(CHUNK) as usize))
}

/// Streams part of a source, in constant memory.
pub fn copy_range(source: &dyn Source, range: Range<u64>, out: &mut dyn Write) -> io::Result<()> {
    let mut buffer = Vec::new();
    for (offset, len) in chunks(range) {
        buffer.resize(len, 0);
        source.read_at(offset, &mut buffer)?;
        out.write_all(&buffer)?;
    }
    Ok(())
}
