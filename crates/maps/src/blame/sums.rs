//! The checksums that mapped formats use.

use std::ops::Range;

use flate2::Crc;

use crate::cursor::{Cursor, Step, little_endian, require, within_limit};

/// A sum that needs all of its bytes at once is not taken over more than this.
const MOST_HELD: u64 = 64 << 20;

const CRC_16_POLYNOMIAL: u16 = 0x8005;
const CRC_16: [u16; 256] = {
    let mut table = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        let mut crc = (byte as u16) << 8;
        let mut bit = 0;
        while bit < 8 {
            crc = crc << 1 ^ if crc & 0x8000 != 0 { CRC_16_POLYNOMIAL } else { 0 };
            bit += 1;
        }
        table[byte] = crc;
        byte += 1;
    }
    table
};

pub fn crc32(file: &mut Cursor, range: Range<u64>) -> Step<u32> {
    let mut crc = Crc::new();
    file.scan(range, |bytes| crc.update(bytes))?;
    Ok(crc.sum())
}

/// FLAC's CRC-16 after one more byte. Taken over the stored sum too, it comes to zero.
pub fn crc16_with(crc: u16, byte: u8) -> u16 {
    crc << 8 ^ CRC_16[usize::from((crc >> 8) as u8 ^ byte)]
}

pub fn crc16_holds(file: &mut Cursor, range: Range<u64>) -> Step<bool> {
    let mut crc = 0;
    file.scan(range, |bytes| crc = bytes.iter().copied().fold(crc, crc16_with))?;
    Ok(crc == 0)
}

/// HDF5 sums big-endian pairs of bytes, modulo 65,535.
pub fn fletcher32_holds(file: &mut Cursor, range: Range<u64>) -> Step<bool> {
    const MODULUS: u64 = 0xffff;
    require(range.end - range.start >= 4, "a chunk is shorter than its checksum")?;
    let mut low = 0;
    let mut high = 0;
    // Each piece but the last has an even length.
    file.scan(range.start..range.end - 4, |bytes| {
        for pair in bytes.chunks(2) {
            low += u64::from(pair[0]) << 8 | u64::from(pair.get(1).copied().unwrap_or(0));
            high += low;
        }
        low %= MODULUS;
        high %= MODULUS;
    })?;
    Ok(file.le(range.end - 4, 2)? % MODULUS == low && file.le(range.end - 2, 2)? % MODULUS == high)
}

/// The hash follows the bytes, unless it lies `within` them.
pub fn lookup3_holds(file: &mut Cursor, range: Range<u64>, within: Option<u64>) -> Step<bool> {
    let len = range.end - range.start;
    within_limit(len <= MOST_HELD, "a structure is longer than 64 MiB")?;
    let at = within.unwrap_or(len.saturating_sub(4));
    require(at + 4 <= len, "a structure is shorter than its checksum")?;

    let mut bytes = file.bytes(range.start, len)?.to_vec();
    let field = &mut bytes[at as usize..][..4];
    let stored = little_endian(field);
    field.fill(0);
    if within.is_none() {
        bytes.truncate(at as usize);
    }
    Ok(u64::from(lookup3(&bytes)) == stored)
}

/// Bob Jenkins's `hashlittle`, with a seed of zero. It stirs three words of state, twelve bytes at a time.
fn lookup3(bytes: &[u8]) -> u32 {
    let mut state = [0xdead_beef_u32.wrapping_add(bytes.len() as u32); 3];
    let mut blocks = bytes.chunks(12).peekable();
    while let Some(block) = blocks.next() {
        for (word, part) in state.iter_mut().zip(block.chunks(4)) {
            *word = word.wrapping_add(little_endian(part) as u32);
        }
        if blocks.peek().is_some() {
            for (round, turn) in [4, 6, 8, 16, 19, 4].into_iter().enumerate() {
                let [this, next, before] = [round % 3, (round + 1) % 3, (round + 2) % 3];
                state[this] = state[this].wrapping_sub(state[before]) ^ state[before].rotate_left(turn);
                state[before] = state[before].wrapping_add(state[next]);
            }
        } else {
            for (round, turn) in [14, 11, 25, 16, 4, 14, 24].into_iter().enumerate() {
                let [this, before] = [(round + 2) % 3, (round + 1) % 3];
                state[this] = (state[this] ^ state[before]).wrapping_sub(state[before].rotate_left(turn));
            }
        }
    }
    state[2]
}

/// The checksum VFS keeps two sums of little-endian words, each of which feeds the other.
pub fn sqlite_page_holds(file: &mut Cursor, page: Range<u64>) -> Step<bool> {
    let sums_at = page.end - 8;
    let mut first = 0_u32;
    let mut second = 0_u32;
    for pair in file.bytes(page.start, sums_at - page.start)?.chunks_exact(8) {
        first = first.wrapping_add(little_endian(&pair[..4]) as u32).wrapping_add(second);
        second = second.wrapping_add(little_endian(&pair[4..]) as u32).wrapping_add(first);
    }
    Ok(file.le(sums_at, 8)? == u64::from(second) << 32 | u64::from(first))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lookup3_gives_the_values_that_its_author_published() {
        assert_eq!(lookup3(b""), 0xdead_beef);
        assert_eq!(lookup3(b"Four score and seven years ago"), 0x1777_0551);
    }
}
