//! The first bytes of an open file, read in constant memory. Outputs can be gigabytes.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use crate::digest::{Fingerprint, Hashing};

const CHUNK: u64 = 64 << 10;
/// Slices compare far faster than single bytes, so a difference is first narrowed to a block of this size.
const BLOCK: usize = 256;

/// The first `len` bytes of a file. Reading it moves no file position, so threads can share it.
#[derive(Clone, Debug)]
pub struct Extent {
    /// The file.
    pub file: Arc<File>,
    /// How much of it counts.
    pub len: u64,
}

impl Extent {
    /// The whole file, as long as it is now.
    pub fn of(file: impl Into<Arc<File>>) -> io::Result<Self> {
        let file = file.into();
        Ok(Self { len: file.metadata()?.len(), file })
    }

    /// Up to `most` bytes from `offset`.
    pub fn read(&self, offset: u64, most: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.len.saturating_sub(offset).min(most) as usize];
        self.file.read_exact_at(&mut bytes, offset)?;
        Ok(bytes)
    }

    /// The content as a stream.
    pub fn reader(&self) -> impl BufRead + use<> {
        BufReader::with_capacity(
            self.len.clamp(1, CHUNK) as usize,
            Cursor { extent: self.clone(), offset: 0 },
        )
    }

    /// Streams part of the content.
    pub fn copy_range(&self, range: Range<u64>, out: &mut dyn Write) -> io::Result<()> {
        let mut buffer = Vec::new();
        for offset in range.clone().step_by(CHUNK as usize) {
            buffer.resize((range.end - offset).min(CHUNK) as usize, 0);
            self.file.read_exact_at(&mut buffer, offset)?;
            out.write_all(&buffer)?;
        }
        Ok(())
    }

    /// Streams the content, and measures it on the way.
    pub fn copy_to(&self, out: impl Write) -> io::Result<Fingerprint> {
        let mut hashing = Hashing::new(out);
        self.copy_range(0..self.len, &mut hashing)?;
        Ok(hashing.finish().0)
    }

    /// Measures the content.
    pub fn fingerprint(&self) -> io::Result<Fingerprint> {
        self.copy_to(io::sink())
    }

    /// The offset of the first byte that differs or that only one of the two has. None if they are equal.
    pub fn first_difference(&self, other: &Self) -> io::Result<Option<u64>> {
        self.next_difference(other, 0)
    }

    /// Like [`Self::first_difference`], among the bytes from `start` on.
    pub(crate) fn next_difference(&self, other: &Self, start: u64) -> io::Result<Option<u64>> {
        let mut theirs = Vec::new();
        self.find_difference(start, other.len, |offset, ours| {
            theirs.resize(ours.len(), 0);
            other.file.read_exact_at(&mut theirs, offset)?;
            Ok(first_unequal(ours, &theirs))
        })
    }

    /// Like [`Self::first_difference`], for content that is in memory.
    pub fn first_difference_from(&self, other: &[u8]) -> io::Result<Option<u64>> {
        self.find_difference(0, other.len() as u64, |offset, ours| {
            Ok(first_unequal(ours, &other[offset as usize..][..ours.len()]))
        })
    }

    /// Walks the chunks that both contents have. `within` finds the first difference in the chunk at an offset.
    fn find_difference(
        &self,
        start: u64,
        other_len: u64,
        mut within: impl FnMut(u64, &[u8]) -> io::Result<Option<u64>>,
    ) -> io::Result<Option<u64>> {
        let shared = self.len.min(other_len);
        let mut ours = Vec::new();
        for offset in (start..shared).step_by(CHUNK as usize) {
            ours.resize((shared - offset).min(CHUNK) as usize, 0);
            self.file.read_exact_at(&mut ours, offset)?;
            if let Some(at) = within(offset, &ours)? {
                return Ok(Some(offset + at));
            }
        }
        Ok((self.len != other_len).then_some(shared))
    }

    /// How many bytes at the end are equal, up to `most`.
    pub(crate) fn common_suffix(&self, other: &Self, most: u64) -> io::Result<u64> {
        for passed in (0..most).step_by(CHUNK as usize) {
            let len = (most - passed).min(CHUNK);
            let ours = self.read(self.len - passed - len, len)?;
            let theirs = other.read(other.len - passed - len, len)?;
            if ours != theirs {
                let run =
                    equal_run(ours.rchunks(BLOCK), theirs.rchunks(BLOCK), DoubleEndedIterator::next_back);
                return Ok(passed + run);
            }
        }
        Ok(most)
    }
}

fn first_unequal(ours: &[u8], theirs: &[u8]) -> Option<u64> {
    (ours != theirs).then(|| equal_run(ours.chunks(BLOCK), theirs.chunks(BLOCK), Iterator::next))
}

type Pairs<'a> = std::iter::Zip<std::slice::Iter<'a, u8>, std::slice::Iter<'a, u8>>;

/// Counts the equal bytes before the first difference. `step` walks the block that differs, from its front or its
/// back.
fn equal_run<'a>(
    ours: impl Iterator<Item = &'a [u8]>,
    theirs: impl Iterator<Item = &'a [u8]>,
    step: fn(&mut Pairs<'a>) -> Option<(&'a u8, &'a u8)>,
) -> u64 {
    let mut run = 0;
    for (our, their) in ours.zip(theirs) {
        if our != their {
            let mut pairs = our.iter().zip(their);
            return (run + std::iter::from_fn(|| step(&mut pairs)).take_while(|(a, b)| a == b).count())
                as u64;
        }
        run += our.len();
    }
    run as u64
}

struct Cursor {
    extent: Extent,
    offset: u64,
}

impl Read for Cursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let most = (self.extent.len - self.offset).min(buffer.len() as u64) as usize;
        let len = self.extent.file.read_at(&mut buffer[..most], self.offset)?;
        self.offset += len as u64;
        Ok(len)
    }
}
