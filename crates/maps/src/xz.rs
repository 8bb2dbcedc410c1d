//! xz streams. The LZMA2 chunks state their sizes, so nothing is decompressed.

use super::Mapper;
use super::Role::{Checksum, Header, Index, Length, Magic, Padding, Payload, Trailer};
use super::blame::{Cause, CheckKind, Codec, Guard, Rules, part};
use super::cursor::{Step, Stop};
use super::walk::Walk;

pub const MAPPER: Mapper = Mapper { formats: &["xz"], walk, reseal: None, rules: &RULES };

const RULES: Rules = Rules {
    guards: &[
        (Guard::Fixed, &["magic", "footer-magic", "block-end", "block-padding", "stream-padding"]),
        (Guard::Checked, &["stream-flags", "header-crc32", "footer-crc32", "backward-size", "footer-flags"]),
    ],
    part: part!("stream"),
    checksum: "this file has checks on its blocks, headers and index, and the reader did not make them",
    cut: Some(Cause::reader(
        "cut inside a stream",
        "an xz stream closes with an index and a footer, so refuse input that ends before them",
    )),
    unprotected: Cause::format("no block check", "write it with a check, such as `xz --check=crc64`"),
    fills_the_file: true,
    checks_everything: true,
    splits_data: true,
    ..Rules::DEFAULT
};

const ODD_PADDING: Cause =
    Cause::contradiction("the zeros after an xz stream come in fours, so refuse any other number");

const MAGIC: &[u8] = b"\xfd7zXZ\0";

fn walk(walk: &mut Walk) -> Step {
    while walk.sees(MAGIC)? {
        walk.claim("xz");
        let start = walk.at();
        stream(walk)?;
        walk.unit_from(start);
        walk.check_from(start, CheckKind::decodes(Codec::Xz));
        // Padding cannot come first, so a first stream that has some cannot simply be lost.
        if start > 0 || !walk.sees(&[0])? {
            walk.guard(Guard::Seam, start..start + 1);
        }
        walk.seam();
        walk.valid_end();
        walk.run(|byte| byte == 0, "stream-padding", Padding)?;
        if walk.left() == 0 || walk.sees(MAGIC)? {
            walk.expect_that(walk.at().is_multiple_of(4), ODD_PADDING);
        }
    }
    Ok(())
}

fn stream(walk: &mut Walk) -> Step {
    walk.take(6, "magic", Magic)?;
    // The check's id gives its size: 4 bytes for ids 1 to 3, and twice as many for each further three.
    let check_size = match walk.be(2, "stream-flags", Header)? & 0xf {
        0 => 0,
        check => 4 << ((check - 1) / 3),
    };
    walk.crc32_of(walk.at() - 2, "header-crc32")?;
    // A zero, where a block would state its header's size, starts the index.
    while !walk.sees(&[0])? {
        block(walk, check_size)?;
    }
    index(walk)?;
    // This sum comes before the six bytes that it covers.
    let stored = walk.le(4, "footer-crc32", Checksum)?;
    walk.check(walk.at()..walk.at() + 6, CheckKind::Crc32(stored as u32));
    walk.fields(&[(4, "backward-size", Length), (2, "footer-flags", Trailer), (2, "footer-magic", Magic)])
}

fn block(walk: &mut Walk, check_size: u64) -> Step {
    let start = walk.at();
    let words = walk.le(1, "block-header-size", Length)?;
    walk.until(start + 4 * words, "block-header", Header)?;
    walk.crc32_of(start, "block-header-crc32")?;

    let data = walk.at();
    lzma2_chunks(walk, check_size > 0)?;
    pad(walk, start, "block-padding")?;
    walk.take(check_size, "block-check", Checksum)?;
    if check_size > 0 {
        walk.guard_from(Guard::Checked, data);
    }
    walk.block_from(start);
    Ok(())
}

fn lzma2_chunks(walk: &mut Walk, is_checked: bool) -> Step {
    loop {
        let at = walk.at();
        // The control byte says which header follows, and so where it has the stored size, less one.
        let (header_size, size_at, name) = match walk.file.be(at, 1)? {
            0 => return walk.take(1, "block-end", Trailer),
            1 | 2 => (3, 1, "raw-data"),
            0x80..0xc0 => (5, 3, "lzma-data"),
            // These have a further byte, with new properties.
            0xc0.. => (6, 3, "lzma-data"),
            _ => return Err(Stop::Odd("an LZMA2 chunk is of no known type")),
        };
        let size = walk.file.be(at + size_at, 2)? + 1;
        walk.fields(&[(header_size, "chunk-header", Length), (size, name, Payload)])?;
        if !is_checked {
            walk.guard_from(Guard::Free, at + header_size);
        }
    }
}

fn index(walk: &mut Walk) -> Step {
    let start = walk.at();
    walk.take(1, "index-marker", Magic)?;
    let mut at = walk.at();
    let records = walk.file.varint(&mut at)?;
    walk.until(at, "index-count", Length)?;
    // Each record is two sizes.
    for _ in 0..records.saturating_mul(2) {
        walk.file.varint(&mut at)?;
    }
    walk.until(at, "index-records", Index)?;
    pad(walk, start, "index-padding")?;
    walk.crc32_of(start, "index-crc32")
}

/// Names the padding that brings the bytes from `start` on to a multiple of four.
fn pad(walk: &mut Walk, start: u64, name: &'static str) -> Step {
    walk.until(start + (walk.at() - start).next_multiple_of(4), name, Padding)
}
