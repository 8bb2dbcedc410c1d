//! LZ4 frames, current and legacy.

use super::Role::{Checksum, Header, Length, Magic, Payload, Trailer};
use super::cursor::Step;
use super::walk::Walk;
use super::{Mapper, skippable};

pub const MAPPER: Mapper = Mapper { formats: &["lz4"], walk, reseal: None };

const MAGIC: &[u8] = b"\x04\x22\x4d\x18";
const LEGACY_MAGIC: &[u8] = b"\x02\x21\x4c\x18";
/// The most that a legacy block's 8 MiB can grow to. A larger "size" is the next frame's magic number.
const LEGACY_BLOCK_MOST: u64 = (8 << 20) + (8 << 20) / 255 + 16;
const UNCOMPRESSED: u64 = 1 << 31;

fn walk(walk: &mut Walk) -> Step {
    let first = skippable::first_real_frame(&mut walk.file)?;
    if !walk.file.has(first, MAGIC)? && !walk.file.has(first, LEGACY_MAGIC)? {
        return Ok(());
    }
    walk.claim("lz4");
    loop {
        let start = walk.at();
        if walk.sees(MAGIC)? {
            frame(walk)?;
        } else if walk.sees(LEGACY_MAGIC)? {
            legacy_frame(walk)?;
        } else if skippable::starts_at(&mut walk.file, start)? {
            skippable::frame(walk)?;
        } else {
            return Ok(());
        }
        walk.unit_from(start);
    }
}

fn frame(walk: &mut Walk) -> Step {
    walk.take(4, "magic", Magic)?;
    let flags = walk.le(1, "flags", Header)?;
    let present = |flag: u64, width: u64| if flags & flag != 0 { width } else { 0 };
    walk.fields(&[
        (1, "block-maximum", Header),
        (present(0x08, 8), "content-size", Length),
        (present(0x01, 4), "dictionary-id", Header),
        (1, "header-checksum", Checksum),
    ])?;
    while !walk.sees(&[0; 4])? {
        let start = walk.at();
        let size = walk.le(4, "block-size", Length)?;
        let name = if size & UNCOMPRESSED != 0 { "raw-block" } else { "compressed-block" };
        walk.fields(&[
            (size & !UNCOMPRESSED, name, Payload),
            (present(0x10, 4), "block-checksum", Checksum),
        ])?;
        walk.block_from(start);
    }
    walk.fields(&[(4, "end-mark", Trailer), (present(0x04, 4), "content-checksum", Checksum)])
}

fn legacy_frame(walk: &mut Walk) -> Step {
    walk.take(4, "magic", Magic)?;
    while walk.left() >= 4 && (1..=LEGACY_BLOCK_MOST).contains(&walk.file.le(walk.at(), 4)?) {
        let start = walk.at();
        let size = walk.le(4, "block-size", Length)?;
        walk.take(size, "compressed-block", Payload)?;
        walk.block_from(start);
    }
    Ok(())
}
