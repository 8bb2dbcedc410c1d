//! LZ4 frames, current and legacy.

use super::Role::{Checksum, Header, Length, Magic, Payload, Trailer};
use super::blame::{Cause, CheckKind, Codec, Guard, Rules, part};
use super::cursor::{Step, optional_width};
use super::walk::Walk;
use super::{Mapper, skippable};

pub const MAPPER: Mapper = Mapper { formats: &["lz4"], walk, reseal: None, rules: &RULES };

const RULES: Rules = Rules {
    guards: &[
        (Guard::Fixed, &["magic", "end-mark"]),
        (Guard::Checked, &["flags", "block-maximum", "content-size", "dictionary-id", "header-checksum"]),
        (Guard::Unverified, &["skippable-magic", "skippable-data"]),
    ],
    part: part!("frame"),
    checksum: "this file has frame checksums, and the reader did not check them",
    cut: Some(Cause::reader(
        "cut inside a frame",
        "an LZ4 frame closes with an end mark, so refuse input that ends before it",
    )),
    unprotected: Cause::format(
        "no frame checksum",
        "write it with frame checksums, as `lz4` does by default",
    ),
    fills_the_file: true,
    checks_everything: true,
    splits_data: true,
    ..Rules::DEFAULT
};

const MAGIC: &[u8] = b"\x04\x22\x4d\x18";
const LEGACY_MAGIC: &[u8] = b"\x02\x21\x4c\x18";
/// The most that a legacy block's 8 MiB can grow to. A larger "size" is the next frame's magic number.
const MAX_LEGACY_BLOCK: u64 = (8 << 20) + (8 << 20) / 255 + 16;
/// The bit in a block's size that says that the block is stored as it is.
const UNCOMPRESSED: u64 = 1 << 31;

// The bits of the frame descriptor's `FLG` byte.
const HAS_DICTIONARY_ID: u64 = 0x01;
const HAS_CONTENT_CHECKSUM: u64 = 0x04;
const HAS_CONTENT_SIZE: u64 = 0x08;
const HAS_BLOCK_CHECKSUMS: u64 = 0x10;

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
            walk.valid_end();
        }
        if walk.sees(MAGIC)? {
            frame(walk)?;
            walk.check_from(start, CheckKind::decodes(Codec::Lz4));
        } else if walk.sees(LEGACY_MAGIC)? {
            legacy_frame(walk)?;
            walk.check_from(start, CheckKind::decodes(Codec::Lz4));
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

    walk.fields(&[
        (1, "block-maximum", Header),
        (optional_width(flags, HAS_CONTENT_SIZE, 8), "content-size", Length),
        (optional_width(flags, HAS_DICTIONARY_ID, 4), "dictionary-id", Header),
        (1, "header-checksum", Checksum),
    ])?;

    let blocks = walk.at();
    let checks_blocks = flags & HAS_BLOCK_CHECKSUMS != 0;
    let checks_content = flags & HAS_CONTENT_CHECKSUM != 0;
    while !walk.sees(&[0; 4])? {
        let start = walk.at();
        let size = walk.le(4, "block-size", Length)?;
        let name = if size & UNCOMPRESSED != 0 { "raw-block" } else { "compressed-block" };
        walk.fields(&[
            (size & !UNCOMPRESSED, name, Payload),
            (optional_width(flags, HAS_BLOCK_CHECKSUMS, 4), "block-checksum", Checksum),
        ])?;
        if checks_blocks {
            // The sum leaves out the block's size.
            walk.guard_from(Guard::Checked, start + 4);
        } else if !checks_content {
            walk.guard_from(if size & UNCOMPRESSED != 0 { Guard::Free } else { Guard::Encoded }, start + 4);
        }
        // Decoders differ in what they ask of a block's last bytes.
        if !checks_content && size & UNCOMPRESSED == 0 {
            walk.guard_from(Guard::Unverified, start);
        }
        walk.block_from(start);
    }

    walk.fields(&[
        (4, "end-mark", Trailer),
        (optional_width(flags, HAS_CONTENT_CHECKSUM, 4), "content-checksum", Checksum),
    ])?;
    if checks_content {
        walk.guard_from(Guard::Checked, blocks);
    }
    Ok(())
}

/// A legacy frame has no end mark, so the file may end after any block.
fn legacy_frame(walk: &mut Walk) -> Step {
    walk.take(4, "magic", Magic)?;
    walk.valid_end();
    while walk.left() >= 4 && (1..=MAX_LEGACY_BLOCK).contains(&walk.file.le(walk.at(), 4)?) {
        let start = walk.at();
        let size = walk.le(4, "block-size", Length)?;
        walk.take(size, "compressed-block", Payload)?;
        walk.guard_from(Guard::Encoded, start + 4);
        walk.guard_from(Guard::Unverified, start);
        walk.block_from(start);
        walk.valid_end();
    }
    Ok(())
}
