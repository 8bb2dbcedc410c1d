//! The pieces of outputs and files that a row keeps, to show what went wrong.

use std::collections::HashSet;
use std::io;
use std::os::unix::fs::FileExt;

use scathe_damage::Source;
use scathe_evidence::durability::Excerpt;
use scathe_evidence::{Extent, Hex};

const EXCERPT_BYTES: u64 = 64;
const MESSAGE_BYTES: usize = 400;
/// How much is read at a time.
const CHUNK: u64 = 64 << 10;

/// A reader's output, to compare as a file of a state is.
pub struct ReaderOutput<'a>(pub &'a Extent);

impl Source for ReaderOutput<'_> {
    fn len(&self) -> u64 {
        self.0.len
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.0.file.read_exact_at(buffer, offset)
    }
}

/// Finds where two contents part, and quotes both from there.
pub fn first_difference(expected: &dyn Source, got: &dyn Source) -> io::Result<Excerpt> {
    let mut at = 0;
    loop {
        let pairs = read_up_to(expected, at, CHUNK)?.into_iter().zip(read_up_to(got, at, CHUNK)?);
        let equal = pairs.take_while(|(one, other)| one == other).count() as u64;
        at += equal;
        if equal < CHUNK {
            break;
        }
    }
    Ok(Excerpt {
        at,
        bytes: [expected.len(), got.len()],
        expected: Hex(read_up_to(expected, at, EXCERPT_BYTES)?),
        got: Hex(read_up_to(got, at, EXCERPT_BYTES)?),
    })
}

fn read_up_to(source: &dyn Source, offset: u64, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; (source.len() - offset).min(most) as usize];
    source.read_at(offset, &mut bytes)?;
    Ok(bytes)
}

/// The lines of a reader's stderr, as far as they are compared.
pub fn stderr_lines(stderr: &Extent) -> io::Result<HashSet<Vec<u8>>> {
    Ok(stderr.read(0, CHUNK)?.split_inclusive(|&byte| byte == b'\n').map(<[u8]>::to_vec).collect())
}

/// The start and the end of a reader's stderr. Most programs give their reason first, and Python gives it last.
///
/// The `usual` lines, which it also prints when it succeeds, are left out unless it has no others.
pub fn stderr_ends(stderr: &Extent, usual: &HashSet<Vec<u8>>) -> io::Result<String> {
    let mut said = stderr.read(0, CHUNK)?;
    let rest = stderr.len.saturating_sub(CHUNK).max(said.len() as u64);
    said.extend(stderr.read(rest, CHUNK)?);
    let own: Vec<_> =
        said.split_inclusive(|&byte| byte == b'\n').filter(|line| !usual.contains(*line)).collect();
    if !own.is_empty() {
        said = own.concat();
    }
    if said.len() <= 2 * MESSAGE_BYTES {
        return Ok(String::from_utf8_lossy(&said).into());
    }
    let [start, end] =
        [&said[..MESSAGE_BYTES], &said[said.len() - MESSAGE_BYTES..]].map(String::from_utf8_lossy);
    Ok(format!("{start} … {end}"))
}
