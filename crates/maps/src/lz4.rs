//! LZ4 frames, current and legacy.

use super::Role::{Checksum, Header, Length, Magic, Payload, Trailer};
use super::blame::{Cause, Guard, Rules, part};
use super::cursor::Step;
use super::walk::Walk;
use super::{Mapper, skippable};

pub const MAPPER: Mapper = Mapper { formats: &["lz4"], walk, reseal: None, rules: &RULES };

const RULES: Rules = Rules {
    guards: &[
        (Guard::Fixed, &["magic", "end-mark"]),
        (Guard::Checked, &["flags", "block-maximum", "content-size", "dictionary-id", "header-checksum"]),
    ],
    part: part!("frame"),
    inner_part: Some(part!("block")),
    checksum: "this file has frame checksums, and the reader did not check them",
    cut: Some(Cause::reader(
        "cut inside a frame",
        "an LZ4 frame closes with an end mark, so refuse input that ends before it",
    )),
    unprotected: Cause::format(
        "no frame checksum",
        "write it with frame checksums, as `lz4` does by default",
    ),
    ..Rules::DEFAULT
};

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
        walk.seam();
        if start > 0 {
            walk.may_end();
        }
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
        walk.guard_from(Guard::Framed, start);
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
    let blocks = walk.at();
    let checks_blocks = flags & 0x10 != 0;
    let checks_content = flags & 0x04 != 0;
    while !walk.sees(&[0; 4])? {
        let start = walk.at();
        let size = walk.le(4, "block-size", Length)?;
        let name = if size & UNCOMPRESSED != 0 { "raw-block" } else { "compressed-block" };
        walk.fields(&[
            (size & !UNCOMPRESSED, name, Payload),
            (present(0x10, 4), "block-checksum", Checksum),
        ])?;
        if checks_blocks {
            walk.guard_from(Guard::Checked, start);
        } else if !checks_content {
            walk.guard_from(if size & UNCOMPRESSED != 0 { Guard::Free } else { Guard::Encoded }, start + 4);
        }
        walk.block_from(start);
    }
    walk.fields(&[(4, "end-mark", Trailer), (present(0x04, 4), "content-checksum", Checksum)])?;
    if checks_content {
        walk.guard_from(Guard::Checked, blocks);
        walk.guard_from(Guard::Ordered, blocks);
    }
    if checks_content || flags & 0x08 != 0 {
        walk.guard_from(Guard::Counted, blocks);
    }
    Ok(())
}

fn legacy_frame(walk: &mut Walk) -> Step {
    walk.take(4, "magic", Magic)?;
    walk.may_end();
    while walk.left() >= 4 && (1..=LEGACY_BLOCK_MOST).contains(&walk.file.le(walk.at(), 4)?) {
        let start = walk.at();
        let size = walk.le(4, "block-size", Length)?;
        walk.take(size, "compressed-block", Payload)?;
        walk.guard_from(Guard::Encoded, start + 4);
        walk.block_from(start);
        walk.may_end();
    }
    Ok(())
}
