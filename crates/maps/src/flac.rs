//! FLAC (RFC 9639). A frame states no size, so it is taken to end where its CRC-16 holds and another starts.

use super::Mapper;
use super::Role::{Checksum, Header, Index, Length, Magic, Padding, Payload};
use super::blame::sums::crc16_with;
use super::blame::{Cause, CheckKind, Guard, Rules, part};
use super::cursor::{Cursor, Step, Stop, require};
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
    splits_data: true,
    ..Rules::DEFAULT
};

const OUT_OF_ORDER: Cause =
    Cause::contradiction("the frames are not numbered one after another, so follow their numbers");
const WRONG_COUNT: Cause =
    Cause::contradiction("the frames hold another number of samples than the header states, so compare them");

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
    let total = walk.file.be(start + TOTAL_SAMPLES_AT, 5)? & TOTAL_SAMPLES_MASK;
    let is_counted = total != 0;
    while !metadata_block(walk)? {}

    let frames = walk.at();
    let tag = walk.file.len.saturating_sub(ID3_V1_SIZE).max(frames);
    let end = if walk.file.has(tag, b"TAG")? { tag } else { walk.file.len };
    let mut count = 0;
    let mut samples = 0;
    while walk.at() < end {
        let start = walk.at();
        if !is_counted {
            walk.valid_end();
        }
        let header = frame(walk, end)?;
        walk.expect_that(header.number == if header.counts_samples { samples } else { count }, OUT_OF_ORDER);
        count += 1;
        samples += header.samples;
        walk.check_from(start, CheckKind::Crc16);
        walk.unit_from(start);
    }
    walk.expect_that(!is_counted || samples == total, WRONG_COUNT);
    walk.guard_from(Guard::Checked, frames);
    if end < walk.file.len {
        walk.guard(Guard::UncertainEnd, end..walk.file.len);
    }
    walk.until(walk.file.len, "tags", Header)
}

/// Names the next metadata block, and returns whether it was the last.
fn metadata_block(walk: &mut Walk) -> Step<bool> {
    let kind = walk.be(1, "block-type", Header)?;
    let end = walk.be(3, "block-length", Length)? + walk.at();
    let (name, role) = match kind & !LAST_BLOCK {
        STREAMINFO => {
            walk.fields(&[
                (10, "size-limits", Header),
                (4, "sample-format", Header),
                (4, "sample-count", Length),
            ])?;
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

struct FrameHeader {
    number: u64,
    /// Whether `number` is that of the frame's first sample, as it is where frames differ in size.
    counts_samples: bool,
    samples: u64,
}

fn frame(walk: &mut Walk, limit: u64) -> Step<FrameHeader> {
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

    let coded = walk.file.bytes(start + 4, number_width)?;
    let first = u64::from(coded[0]) & 0x7f >> coded[0].leading_ones();
    let number = coded[1..].iter().fold(first, |number, &byte| number << 6 | u64::from(byte & 0x3f));
    let samples = match codes >> 4 {
        0 | 1 => 192,
        code @ 2..=5 => 144 << code,
        6 | 7 => walk.file.be(start + 4 + number_width, block_size_width)? + 1,
        code => 1 << code,
    };
    let counts_samples = walk.file.be(start + 1, 1)? & 1 != 0;

    let end = frame_end(&mut walk.file, start, limit)?;
    walk.expect_that(end.is_some(), RULES.checksum_ignored());
    let end = end.ok_or(Stop::Odd("a frame's checksum does not hold"))?;
    walk.fields(&[
        (2, "sync-code", Magic),
        (2 + number_width + block_size_width + sample_rate_width, "frame-header", Header),
        (1, "header-crc8", Checksum),
    ])?;
    walk.until(end - 2, "audio-data", Payload)?;
    walk.take(2, "frame-crc16", Checksum)?;
    Ok(FrameHeader { number, counts_samples, samples })
}

fn starts_frame(file: &mut Cursor, at: u64) -> Step<bool> {
    Ok(matches!(file.up_to(at, 2)?, [0xff, 0xf8 | 0xf9]))
}

/// Finds the end of a frame: the first sync code before which the CRC, taken over the stored checksum too, is zero.
fn frame_end(file: &mut Cursor, start: u64, limit: u64) -> Step<Option<u64>> {
    let mut crc = 0_u16;
    let mut at = start;
    let mut may_end_before = false;
    while at < limit {
        for &byte in file.next_piece(at, limit)? {
            if may_end_before && byte & 0xfe == 0xf8 {
                return Ok(Some(at - 1));
            }
            may_end_before = crc == 0 && byte == 0xff && at > start;
            crc = crc16_with(crc, byte);
            at += 1;
        }
    }
    Ok((crc == 0).then_some(limit))
}
