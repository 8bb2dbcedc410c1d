//! The skippable frames that zstd and lz4 share.

use super::Role::{Length, Magic, Padding};
use super::cursor::{Cursor, Step};
use super::walk::Walk;

/// Whether a skippable frame starts here. Its magic number is any from 0x184D2A50 to 0x184D2A5F.
pub fn starts_at(file: &mut Cursor, at: u64) -> Step<bool> {
    Ok(matches!(file.up_to(at, 4)?, [0x50..=0x5f, 0x2a, 0x4d, 0x18]))
}

/// The offset of the first frame that is not skippable, which tells zstd from LZ4.
pub fn first_real_frame(file: &mut Cursor) -> Step<u64> {
    let mut at = 0;
    while starts_at(file, at)? {
        at += 8 + file.le(at + 4, 4)?;
    }
    Ok(at)
}

pub fn frame(walk: &mut Walk) -> Step {
    walk.take(4, "skippable-magic", Magic)?;
    let size = walk.le(4, "skippable-size", Length)?;
    walk.take(size, "skippable-data", Padding)
}
