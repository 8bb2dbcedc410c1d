//! Bounds-checked reads of small pieces of a file.

use std::io;
use std::ops::Range;

use memchr::memmem;
use scathe_damage::Source;

/// The fewest bytes that are read at once. It is small, so that skipping a payload really skips it.
const WINDOW: u64 = 1024;
/// How much is read at once where every byte is needed.
pub const CHUNK: u64 = 64 * 1024;

pub const ENDS_EARLY: &str = "the file ends too early";
pub const CUT_SHORT: Stop = Stop::Odd(ENDS_EARLY);

/// Why a walk cannot go on.
#[derive(Debug)]
pub enum Stop {
    Io(io::Error),
    /// The bytes break the format's rules in this way.
    Odd(&'static str),
    /// The bytes may be valid, but are more than we follow.
    Limit(&'static str),
}

/// The result of one step of a walk.
pub type Step<T = ()> = Result<T, Stop>;

/// Stops with the reason `otherwise` unless the rule holds.
pub fn require(rule: bool, otherwise: &'static str) -> Step {
    if rule { Ok(()) } else { Err(Stop::Odd(otherwise)) }
}

/// Like [`require`], for a limit of ours that is no rule of the format.
pub fn within_limit(is_within: bool, otherwise: &'static str) -> Step {
    if is_within { Ok(()) } else { Err(Stop::Limit(otherwise)) }
}

/// The big-endian number in up to eight bytes.
pub fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// The little-endian number in up to eight bytes.
pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// The number in the bytes of a varint: seven bits from each, lowest first.
pub fn varint_value(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 7 | u64::from(byte & 0x7f))
}

/// Decodes the zigzag encoding, which numbers 0, -1, 1, -2 and so on.
pub fn unzigzag(zigzag: u64) -> i64 {
    (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64)
}

/// The width of a field that is present only if `flag` is set in `flags`.
pub fn optional_width(flags: u64, flag: u64, width: u64) -> u64 {
    if flags & flag != 0 { width } else { 0 }
}

/// Reads a file at any offset, through a window that spares most small reads a system call.
pub struct Cursor<'a> {
    source: &'a dyn Source,
    pub len: u64,
    window: Vec<u8>,
    window_start: u64,
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a dyn Source) -> Self {
        Self { source, len: source.len(), window: Vec::new(), window_start: 0 }
    }

    /// Reads `count` bytes, or as many as the file has at `at`. They are held in memory, so keep `count` small.
    pub fn up_to(&mut self, at: u64, count: u64) -> Step<&[u8]> {
        let at = at.min(self.len);
        let count = count.min(self.len - at);
        if at < self.window_start || at + count > self.window_start + self.window.len() as u64 {
            self.window.resize(count.max(WINDOW).min(self.len - at) as usize, 0);
            self.window_start = at;
            self.source.read_at(at, &mut self.window).map_err(Stop::Io)?;
        }
        Ok(&self.window[(at - self.window_start) as usize..][..count as usize])
    }

    /// Reads exactly `count` bytes.
    pub fn bytes(&mut self, at: u64, count: u64) -> Step<&[u8]> {
        let bytes = self.up_to(at, count)?;
        if bytes.len() as u64 == count { Ok(bytes) } else { Err(CUT_SHORT) }
    }

    /// Reads a four-character code.
    pub fn tag(&mut self, at: u64) -> Step<[u8; 4]> {
        Ok((self.be(at, 4)? as u32).to_be_bytes())
    }

    /// Whether the file holds these bytes at `at`.
    pub fn has(&mut self, at: u64, expected: &[u8]) -> Step<bool> {
        Ok(self.up_to(at, expected.len() as u64)? == expected)
    }

    /// Reads a big-endian number.
    pub fn be(&mut self, at: u64, width: u64) -> Step<u64> {
        self.bytes(at, width).map(big_endian)
    }

    /// Reads a little-endian number.
    pub fn le(&mut self, at: u64, width: u64) -> Step<u64> {
        self.bytes(at, width).map(little_endian)
    }

    /// Reads a number in groups of seven bits, lowest first, and moves `at` past it.
    pub fn varint(&mut self, at: &mut u64) -> Step<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.be(*at, 1)?;
            *at += 1;
            value |= (byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(Stop::Odd("a number is longer than 64 bits"))
    }

    /// Returns the next bytes of a scan from `at` to `end`: those already in memory, or else a fresh read.
    pub fn next_piece(&mut self, at: u64, end: u64) -> Step<&[u8]> {
        let window_end = self.window_start + self.window.len() as u64;
        let count = if (self.window_start..window_end).contains(&at) {
            window_end - at
        } else if at == window_end {
            // The longer a scan has gone on, the more is read at once.
            (2 * self.window.len() as u64).clamp(WINDOW, CHUNK)
        } else {
            WINDOW
        };
        self.up_to(at, count.min(end.saturating_sub(at)))
    }

    /// The first offset in `range` whose byte is `wanted`, or else the end of the range or the file.
    pub fn seek(&mut self, range: Range<u64>, wanted: impl Fn(u8) -> bool) -> Step<u64> {
        let mut at = range.start;
        loop {
            let piece = self.next_piece(at, range.end)?;
            match piece.iter().position(|&byte| wanted(byte)) {
                Some(index) => return Ok(at + index as u64),
                None if piece.is_empty() => return Ok(at),
                None => at += piece.len() as u64,
            }
        }
    }

    /// The first occurrence of `needle` at or after `at`.
    pub fn find(&mut self, mut at: u64, needle: &[u8]) -> Step<u64> {
        let mut count = 128;
        loop {
            let piece = self.up_to(at, count)?;
            if let Some(index) = memmem::find(piece, needle) {
                return Ok(at + index as u64);
            }
            if (piece.len() as u64) < count {
                return Err(CUT_SHORT);
            }
            // The pieces overlap, since the needle may straddle two.
            at += count - needle.len() as u64;
            count = CHUNK.min(2 * count);
        }
    }

    /// Shows every byte of `range` to `visit`.
    pub fn scan(&mut self, range: Range<u64>, mut visit: impl FnMut(&[u8])) -> Step {
        for at in range.clone().step_by(CHUNK as usize) {
            visit(self.bytes(at, CHUNK.min(range.end - at))?);
        }
        Ok(())
    }
}
