//! bzip2. Its blocks start at any bit and state no size, so they are found by their 48-bit marks, and a
//! byte that two fields share goes to the earlier one.

use super::Mapper;
use super::Role::{Checksum, Header, Magic, Payload, Trailer};
use super::blame::{Cause, CheckKind, Codec, Guard, Rules, part};
use super::cursor::{CUT_SHORT, Cursor, Step};
use super::walk::Walk;

pub const MAPPER: Mapper = Mapper { formats: &["bzip2"], walk, reseal: None, rules: &RULES };

const RULES: Rules = Rules {
    guards: &[
        (Guard::Fixed, &["magic", "block-magic", "end-magic"]),
        (Guard::Checked, &["block-crc32", "block-origin", "block-data", "stream-crc32"]),
    ],
    part: part!("stream"),
    checksum: "each bzip2 block has a CRC-32, and the reader did not check it or hid the error",
    cut: Some(Cause::reader(
        "cut inside a stream",
        "a bzip2 stream closes with an end mark and a CRC-32, so refuse input that ends before them",
    )),
    fills_the_file: true,
    checks_everything: true,
    splits_data: true,
    ..Rules::DEFAULT
};

const BLOCK_MARK: u64 = 0x3141_5926_5359;
const END_MARK: u64 = 0x1772_4538_5090;
const MARK_BITS: u64 = 48;
const CRC_BITS: u64 = 32;
/// The flag for randomised blocks, and the origin of the Burrows-Wheeler transform.
const ORIGIN_BITS: u64 = 25;

/// The values that the third byte from the end can have when a mark ends within the last byte. With this table, the
/// search rules out most bytes without trying all eight shifts.
const NEAR_MARK_END: [bool; 256] = {
    let mut table = [false; 256];
    let mut shift = 0;
    while shift < 8 {
        table[(BLOCK_MARK << shift >> 16) as u8 as usize] = true;
        table[(END_MARK << shift >> 16) as u8 as usize] = true;
        shift += 1;
    }
    table
};

fn walk(walk: &mut Walk) -> Step {
    while sees_stream(walk)? {
        walk.claim("bzip2");
        let start = walk.at();
        walk.seam();
        walk.fields(&[(3, "magic", Magic), (1, "level", Header)])?;
        blocks(walk)?;
        walk.unit_from(start);
        walk.check_from(start, CheckKind::decodes(Codec::Bzip2));
        walk.seam();
        walk.valid_end();
    }
    Ok(())
}

/// Names the blocks of a stream, and its end.
fn blocks(walk: &mut Walk) -> Step {
    loop {
        let from = walk.at();
        let (mark, start_bit) = next_mark(&mut walk.file, from)?;
        let mark_end = start_bit + MARK_BITS;
        let crc_end = mark_end + CRC_BITS;
        walk.until(start_bit.div_ceil(8), "block-data", Payload)?;
        if mark == END_MARK {
            walk.until(mark_end.div_ceil(8), "end-magic", Trailer)?;
            return walk.until(crc_end.div_ceil(8), "stream-crc32", Checksum);
        }
        walk.until(mark_end.div_ceil(8), "block-magic", Magic)?;
        walk.until(crc_end.div_ceil(8), "block-crc32", Checksum)?;
        walk.until((crc_end + ORIGIN_BITS).div_ceil(8), "block-origin", Header)?;
    }
}

fn sees_stream(walk: &mut Walk) -> Step<bool> {
    let at = walk.at();
    let has_header = matches!(walk.file.up_to(at, 10)?, [b'B', b'Z', b'h', b'1'..=b'9', _, _, _, _, _, _]);
    Ok(has_header && matches!(walk.file.be(at + 4, 6)?, BLOCK_MARK | END_MARK))
}

/// The next mark, and the bit at which it starts.
fn next_mark(file: &mut Cursor, mut at: u64) -> Step<(u64, u64)> {
    let mut recent = u64::MAX;
    loop {
        let piece = file.next_piece(at, u64::MAX)?;
        if piece.is_empty() {
            return Err(CUT_SHORT);
        }
        for &byte in piece {
            recent = recent << 8 | u64::from(byte);
            at += 1;
            if !NEAR_MARK_END[usize::from((recent >> 16) as u8)] {
                continue;
            }
            for shift in 0..8 {
                // Both marks start with a zero, so the initial 1 bits of `recent` cannot match either.
                if let mark @ (BLOCK_MARK | END_MARK) = recent >> shift & ((1 << MARK_BITS) - 1) {
                    return Ok((mark, 8 * at - shift - MARK_BITS));
                }
            }
        }
    }
}
