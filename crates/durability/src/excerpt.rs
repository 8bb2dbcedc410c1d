//! The pieces of outputs and files that a row keeps, to show what went wrong.

use std::io;
use std::os::unix::fs::FileExt;

use scathe_damage::Source;
use scathe_engine::report::stderr::without_usual;
use scathe_evidence::durability::Excerpt;
use scathe_evidence::{Extent, Hex};

const EXCERPT_BYTES: u64 = 64;
const MESSAGE_BYTES: usize = 400;
/// How much is read at a time.
pub const CHUNK: u64 = 64 << 10;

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

/// The start and the end of what a reader says on stderr beyond the `usual`. Most programs give their reason first,
/// and Python gives it last.
pub fn stderr_ends(stderr: &Extent, usual: &[u8]) -> io::Result<String> {
    let rest = stderr.len.saturating_sub(CHUNK).max(CHUNK);
    let said = without_usual(&[stderr.read(0, CHUNK)?, stderr.read(rest, CHUNK)?].concat(), usual);
    if said.len() <= 2 * MESSAGE_BYTES {
        return Ok(String::from_utf8_lossy(&said).into());
    }
    let [start, end] =
        [&said[..MESSAGE_BYTES], &said[said.len() - MESSAGE_BYTES..]].map(String::from_utf8_lossy);
    Ok(format!("{start} … {end}"))
}
