//! FLAC (RFC 9639). A frame states no size, so it is taken to end where its CRC-16 holds and another starts.

use super::Mapper;
use super::Role::{Checksum, Header, Index, Length, Magic, Padding, Payload};
use super::blame::{Cause, Guard, Rules, part};
use super::cursor::{Cursor, Step, require};
use super::walk::Walk;

pub const MAPPER: Mapper = Mapper { formats: &["flac"], walk, reseal: None, rules: &RULES };

const RULES: Rules = Rules {
    guards: &[(Guard::Fixed, &["magic"]), (Guard::Encoded, &["tags", "picture"])],
    part: part!("frame"),
    checksum: "each FLAC frame has a CRC-16, and the reader did not check it or hid the error",
    cut: Some(Cause::reader(
        "shorter than its header says",
        "a FLAC file counts its samples and closes each frame with a CRC-16, so refuse one that holds less",
    )),
    ..Rules::DEFAULT
};

const ID3_V1_SIZE: u64 = 128;
const ID3_V2_HEADER_SIZE: u64 = 10;
/// From the magic number to the five bytes of STREAMINFO whose low 36 bits are the number of samples.
const TOTAL_SAMPLES_AT: u64 = 21;
const TOTAL_SAMPLES_MASK: u64 = (1 << 36) - 1;

// The types of metadata block, and the flag that shares their byte.
const STREAMINFO: u64 = 0;
const PADDING: u64 = 1;
const SEEK_TABLE: u64 = 3;
const VORBIS_COMMENT: u64 = 4;
const PICTURE: u64 = 6;
const LAST_BLOCK: u64 = 0x80;

const CRC_POLYNOMIAL: u16 = 0x8005;

const CRC_16: [u16; 256] = {
    let mut table = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        let mut crc = (byte as u16) << 8;
        let mut bit = 0;
        while bit < 8 {
            crc = crc << 1 ^ if crc & 0x8000 != 0 { CRC_POLYNOMIAL } else { 0 };
            bit += 1;
        }
        table[byte] = crc;
        byte += 1;
    }
    table
};

fn walk(walk: &mut Walk) -> Step {
    let start = match walk.file.up_to(0, ID3_V2_HEADER_SIZE)? {
        [b'I', b'D', b'3', _, _, _, size @ ..] => {
            // Taggers put an ID3v2 tag first. Its size has seven bits in each byte.
            ID3_V2_HEADER_SIZE + size.iter().fold(0, |sum, &byte| sum << 7 | u64::from(byte))
        }
        _ => 0,
    };
    if !walk.file.has(start, b"fLaC")? {
        return Ok(());
    }
    walk.claim("flac");
    walk.fields(&[(start, "tags", Header), (4, "magic", Magic)])?;
    // An encoder on a pipe cannot go back to count the samples.
    let is_counted = walk.file.be(start + TOTAL_SAMPLES_AT, 5)? & TOTAL_SAMPLES_MASK != 0;
    while !metadata_block(walk, is_counted)? {}

    let frames = walk.at();
    let tag = walk.file.len.saturating_sub(ID3_V1_SIZE).max(frames);
    let end = if walk.file.has(tag, b"TAG")? { tag } else { walk.file.len };
    while walk.at() < end {
        let start = walk.at();
        if !is_counted {
            walk.valid_end();
        }
        frame(walk, end)?;
        walk.unit_from(start);
    }
    // The frames are numbered.
    for guard in [Guard::Checked, Guard::Counted, Guard::Ordered] {
        walk.guard_from(guard, frames);
    }
    if end < walk.file.len {
        walk.guard(Guard::UncertainEnd, end..walk.file.len);
    }
    walk.until(walk.file.len, "tags", Header)
}

/// Names the next metadata block, and returns whether it was the last.
fn metadata_block(walk: &mut Walk, is_counted: bool) -> Step<bool> {
    let kind = walk.be(1, "block-type", Header)?;
    let end = walk.be(3, "block-length", Length)? + walk.at();
    let (name, role) = match kind & !LAST_BLOCK {
        STREAMINFO => {
            walk.fields(&[
                (10, "size-limits", Header),
                (4, "sample-format", Header),
                (4, "sample-count", Length),
            ])?;
            if is_counted {
                walk.guard_from(Guard::Stated, walk.at() - 4);
            }
            ("audio-md5", Checksum)
        }
        PADDING => ("padding", Padding),
        SEEK_TABLE => ("seek-table", Index),
        VORBIS_COMMENT => ("tags", Header),
        PICTURE => ("picture", Header),
        _ => ("metadata", Header),
    };
    walk.until(end, name, role)?;
    Ok(kind & LAST_BLOCK != 0)
}

fn frame(walk: &mut Walk, limit: u64) -> Step {
    let start = walk.at();
    require(starts_frame(&mut walk.file, start)?, "a frame does not start with the sync code")?;

    // The frame's number is coded as UTF-8 is. Some codes for the block size and the sample rate say that the
    // real value follows it, in one byte or two.
    let codes = walk.file.be(start + 2, 1)?;
    let number_width = u64::from((walk.file.be(start + 4, 1)? as u8).leading_ones().max(1));
    let block_size_width = match codes >> 4 {
        6 => 1,
        7 => 2,
        _ => 0,
    };
    let sample_rate_width = match codes & 0xf {
        12 => 1,
        13 | 14 => 2,
        _ => 0,
    };

    let end = frame_end(&mut walk.file, start, limit)?;
    walk.fields(&[
        (2, "sync-code", Magic),
        (2 + number_width + block_size_width + sample_rate_width, "frame-header", Header),
        (1, "header-crc8", Checksum),
    ])?;
    walk.until(end - 2, "audio-data", Payload)?;
    walk.take(2, "frame-crc16", Checksum)
}

fn starts_frame(file: &mut Cursor, at: u64) -> Step<bool> {
    Ok(matches!(file.up_to(at, 2)?, [0xff, 0xf8 | 0xf9]))
}

/// Finds the end of a frame: the first sync code before which the CRC, taken over the stored checksum too, is zero.
fn frame_end(file: &mut Cursor, start: u64, limit: u64) -> Step<u64> {
    let mut crc = 0_u16;
    let mut at = start;
    let mut may_end_before = false;
    while at < limit {
        for &byte in file.next_piece(at, limit)? {
            if may_end_before && byte & 0xfe == 0xf8 {
                return Ok(at - 1);
            }
            may_end_before = crc == 0 && byte == 0xff && at > start;
            crc = crc << 8 ^ CRC_16[usize::from((crc >> 8) as u8 ^ byte)];
            at += 1;
        }
    }
    require(crc == 0, "a frame's checksum does not hold")?;
    Ok(limit)
}
