//! Whether compressed data within a container carries a checksum of its own.

use super::blame::Guard;
use super::cursor::{Cursor, Step};

/// The flag for a checksum of the content. zstd and LZ4 happen to use the same bit.
const CONTENT_CHECKSUM: u8 = 0x04;

/// The guard of the compressed data that starts at `at`.
pub fn guard(file: &mut Cursor, at: u64) -> Step<Guard> {
    let is_checked = match *file.up_to(at, 8)? {
        // gzip and bzip2 always have one.
        [0x1f, 0x8b, 8, ..] | [b'B', b'Z', b'h', _, 0x31, 0x41, ..] => true,
        // zstd and LZ4.
        [0x28, 0xb5, 0x2f, 0xfd, flags, ..] | [0x04, 0x22, 0x4d, 0x18, flags, ..] => {
            flags & CONTENT_CHECKSUM != 0
        }
        [0xfd, b'7', b'z', b'X', b'Z', 0, 0, check_type] => check_type != 0,
        _ => false,
    };
    Ok(if is_checked { Guard::Checked } else { Guard::Encoded })
}
