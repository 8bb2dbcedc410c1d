//! Compressed data within a container, which may carry a checksum of its own.

use std::ops::Range;

use super::blame::{CheckKind, Codec, Guard};
use super::cursor::Step;
use super::walk::Walk;

/// The flag for a checksum of the content. zstd and LZ4 happen to use the same bit.
const CONTENT_CHECKSUM: u8 = 0x04;

/// Guards compressed data. If its first bytes show the codec, it must also decode.
pub fn guard(walk: &mut Walk, data: Range<u64>) -> Step {
    let (codec, is_checked) = match *walk.file.up_to(data.start, 8)? {
        [0x1f, 0x8b, 8, ..] => (Codec::Gzip, true),
        [b'B', b'Z', b'h', _, 0x31, 0x41, ..] => (Codec::Bzip2, true),
        [0x28, 0xb5, 0x2f, 0xfd, flags, ..] => (Codec::Zstd, flags & CONTENT_CHECKSUM != 0),
        [0x04, 0x22, 0x4d, 0x18, flags, ..] => (Codec::Lz4, flags & CONTENT_CHECKSUM != 0),
        [0xfd, b'7', b'z', b'X', b'Z', 0, 0, check_type] => (Codec::Xz, check_type != 0),
        _ => {
            walk.guard(Guard::Encoded, data);
            return Ok(());
        }
    };
    walk.guard(if is_checked { Guard::Checked } else { Guard::Encoded }, data.clone());
    walk.check(data, CheckKind::decodes(codec));
    Ok(())
}
