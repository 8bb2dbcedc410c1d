//! Bytes for padding.

use std::io::{self, Write};

use scathe_damage::Rng;

use super::Setting;

/// For the formats whose padding follows the content by default, where a cut would take only padding.
pub(super) const PADDING_FIRST: Setting = Setting::switch(
    "padding_first",
    "put the padding before the content; a file that is cut gets this if it needs it",
);

/// The filler repeats after this many bytes: far beyond deflate's window, so that a compressed
/// upload is no smaller, and prime, so that blocks of a round size differ from one another.
pub(super) const PERIOD: u64 = 262_139;

/// A run of seeded bytes. One period is drawn and then repeated, which costs next to nothing.
pub(super) struct Filler {
    period: Vec<u8>,
    length: u64,
}

impl Filler {
    pub(super) fn noise(seed: u64, length: u64) -> Self {
        Self { period: noise(seed, length.min(PERIOD) as usize), length }
    }

    pub(super) fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        write_repeated(&self.period, self.length, out)
    }

    /// The CRC-32 of the whole run, without going through it.
    pub(super) fn crc32(&self) -> u32 {
        let mut period = crc32fast::Hasher::new();
        period.update(&self.period);
        let mut whole = crc32fast::Hasher::new();
        let mut repeats = self.length / PERIOD;
        // As in fast exponentiation: `period` doubles in each round, and is added for each 1 bit of the count.
        while repeats > 0 {
            if repeats % 2 == 1 {
                whole.combine(&period);
            }
            period.combine(&period.clone());
            repeats /= 2;
        }
        whole.update(&self.period[..(self.length % PERIOD) as usize]);
        whole.finalize()
    }
}

pub(super) fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut random = Rng::new(!seed);
    let mut bytes = Vec::with_capacity(length + 8);
    while bytes.len() < length {
        bytes.extend_from_slice(&random.next_u64().to_le_bytes());
    }
    bytes.truncate(length);
    bytes
}

/// Padding for comments, which readers expect to be text.
pub(super) fn letters(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = noise(seed, length);
    for byte in &mut bytes {
        *byte = b'a' + *byte % 26;
    }
    bytes
}

/// Writes `period` over and over, `length` bytes in all.
pub(super) fn write_repeated(period: &[u8], length: u64, out: &mut dyn Write) -> io::Result<()> {
    let mut left = length;
    while left > 0 && !period.is_empty() {
        let taken = left.min(period.len() as u64);
        out.write_all(&period[..taken as usize])?;
        left -= taken;
    }
    Ok(())
}

/// Writes `length` bytes as segments of `smallest` to `largest` bytes. `segment` makes one of a given size.
///
/// `length` must be zero or at least `smallest`, and `largest` must be at least twice `smallest`.
pub(super) fn write_segments(
    length: u64,
    smallest: u64,
    largest: u64,
    segment: impl Fn(usize) -> Vec<u8>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let full = length.saturating_sub(smallest) / largest * largest;
    if full > 0 {
        // Short segments go out several at a time: each write has its cost.
        let batch = segment(largest as usize).repeat(PERIOD.div_ceil(largest) as usize);
        write_repeated(&batch, full, out)?;
    }

    // At least `smallest` bytes were held back, so the rest makes one valid segment or two.
    let rest = length - full;
    let parts = if rest > largest { [rest - smallest, smallest] } else { [rest, 0] };
    for part in parts {
        if part > 0 {
            out.write_all(&segment(part as usize))?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shortcut_gives_the_checksum_of_the_bytes_written() {
        for length in [0, 1, PERIOD - 1, PERIOD, PERIOD + 1, 5 * PERIOD + 77] {
            let filler = Filler::noise(3, length);
            let mut bytes = Vec::new();
            filler.write_to(&mut bytes).unwrap();
            assert_eq!((bytes.len() as u64, crc32fast::hash(&bytes)), (length, filler.crc32()));
        }
    }

    #[test]
    fn segments_add_up_and_keep_their_bounds() {
        for length in (4..100).chain([0]) {
            let mut bytes = Vec::new();
            write_segments(length, 4, 10, |size| vec![size as u8; size], &mut bytes).unwrap();
            assert_eq!(bytes.len() as u64, length);
            assert!(bytes.iter().all(|size| (4..=10).contains(size)), "{bytes:?}");
        }
    }
}
