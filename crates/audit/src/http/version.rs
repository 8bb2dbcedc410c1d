//! The two versions of a file that a client can meet: the frozen one, and a made-up earlier one.
//!
//! Only a reply that is cut comes from the earlier version. So a client that starts again gets the frozen file, and
//! one clean output serves for every case.

use std::io;
use std::time::{Duration, SystemTime};

use scathe_damage::Source;
use scathe_evidence::Fingerprint;

/// The times are fixed, so that a client which prints them prints the same in every run.
const MODIFIED: Duration = Duration::from_secs(1_700_000_000);
const DAY: Duration = Duration::from_secs(86_400);
/// A client may drop the last bytes that it got, so the earlier version differs at every this many.
const STRIDE: u64 = 13;
/// It keeps this much of the start, where a format's magic number is.
const SAME_START: u64 = 64;

/// What tells a version from the other.
pub struct Version {
    /// The `ETag`, with its quotes.
    pub tag: String,
    pub modified: SystemTime,
}

impl Version {
    pub fn of(name: &[u8], len: u64, is_earlier: bool) -> Self {
        let hash =
            Fingerprint::of(&[name, &len.to_le_bytes(), &[is_earlier.into()]].concat()).sha256.to_string();
        let age = if is_earlier { DAY } else { Duration::ZERO };
        // A tag as long as a digest would be checked as one by some clients.
        Self { tag: format!("\"{}\"", &hash[..16]), modified: SystemTime::UNIX_EPOCH + MODIFIED - age }
    }
}

/// The `Date` of every reply.
pub fn today() -> SystemTime {
    SystemTime::UNIX_EPOCH + MODIFIED + DAY
}

/// The earlier version, whose reply is cut before byte `cut`.
pub struct Earlier<'a> {
    pub frozen: &'a dyn Source,
    pub cut: u64,
}

impl Source for Earlier<'_> {
    fn len(&self) -> u64 {
        self.frozen.len()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.frozen.read_at(offset, buffer)?;
        let first = offset.max(SAME_START.min(self.cut / 2)).next_multiple_of(STRIDE);
        let last = self.cut.saturating_sub(1);
        for at in (first..last.min(offset + buffer.len() as u64)).step_by(STRIDE as usize) {
            // Text keeps its syntax, so that a client which parses it as it comes goes on to the cut.
            let byte = &mut buffer[(at - offset) as usize];
            if !byte.is_ascii_punctuation() && !byte.is_ascii_whitespace() {
                *byte = other(*byte);
            }
        }
        if let Some(byte) = last.checked_sub(offset).and_then(|at| buffer.get_mut(at as usize)) {
            *byte = other(*byte);
        }
        Ok(())
    }
}

/// Another byte: for a letter a letter, and for a digit a digit.
fn other(byte: u8) -> u8 {
    if byte.is_ascii_alphabetic() { ((byte - 1) ^ 1) + 1 } else { byte ^ 1 }
}
