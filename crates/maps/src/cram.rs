//! CRAM, in versions 2 and 3. Only version 3 has checksums.

use super::Mapper;
use super::Role::{Header, Length, Magic, Padding, Payload, Trailer};
use super::blame::{Cause, Guard, NO_END_MARK, Rules, part};
use super::cursor::{Cursor, Step};
use super::walk::Walk;

pub const MAPPER: Mapper = Mapper { formats: &["cram"], walk, reseal: None, rules: &RULES };

const RULES: Rules = Rules {
    guards: &[(Guard::Fixed, &["magic", "eof-container"])],
    part: part!("container"),
    checksum: "each CRAM block and container has a CRC-32, and the reader did not check it or hid the error",
    cut: Some(Cause::reader(
        "cut short",
        "a CRAM file closes with an end-of-file container, so refuse one that lacks it",
    )),
    ..Rules::DEFAULT
};

const WRONG_COUNT: Cause =
    Cause::contradiction("a container counts other records before it than there are, so follow that count");

/// The end-of-file container gives the letters "EOF" as its position on the reference.
const EOF_POSITION: u64 = 0x45_4f46;

// A block's content types.
const FILE_HEADER: u64 = 0;
const COMPRESSION_HEADER: u64 = 1;
const SLICE_HEADER: u64 = 2;

fn walk(walk: &mut Walk) -> Step {
    let has_checksums = match walk.file.up_to(0, 5)? {
        b"CRAM\x02" => false,
        b"CRAM\x03" => true,
        _ => return Ok(()),
    };
    walk.claim("cram");
    walk.fields(&[(4, "magic", Magic), (2, "version", Header), (20, "file-id", Header)])?;
    let crc_size = if has_checksums { 4 } else { 0 };
    let mut records_before = 0;
    let mut ends_with_mark = false;
    while walk.left() > 0 {
        let start = walk.at();
        let container = Container::read(&mut walk.file, start)?;
        let end = container.header_end + crc_size + container.size;
        ends_with_mark = container.position == EOF_POSITION && container.records == 0;
        if ends_with_mark {
            walk.until(end, "eof-container", Trailer)?;
        } else {
            walk.take(4, "container-length", Length)?;
            walk.until(container.header_end, "container-header", Header)?;
            checksum(walk, start, crc_size, "container-crc32")?;
            // htslib counts the blocks loosely, so the container's size decides. Zeros are padding, not a block.
            while walk.at() < end && !walk.sees(&[0; 5])? {
                block(walk, crc_size)?;
            }
            // In version 2, htslib understates the size of the first container.
            walk.until(end.max(walk.at()), "padding", Padding)?;
        }
        // A container counts the records before it, which vouches for those containers.
        walk.expect_that(container.records == 0 || container.counter == records_before, WRONG_COUNT);
        records_before += container.records;
        walk.unit_from(start);
    }
    // Without the end-of-file container, nothing in the file says where it ends.
    walk.expect_that(ends_with_mark, NO_END_MARK);
    if !ends_with_mark {
        walk.no_blame_from(0);
    }
    Ok(())
}

struct Container {
    size: u64,
    position: u64,
    records: u64,
    /// The number of records in all earlier containers.
    counter: u64,
    header_end: u64,
}

impl Container {
    fn read(file: &mut Cursor, start: u64) -> Step<Self> {
        let size = file.le(start, 4)?;
        let at = &mut (start + 4);
        let _reference = itf8(file, at)?;
        let position = itf8(file, at)?;
        let _span = itf8(file, at)?;
        let records = itf8(file, at)?;
        let counter = ltf8(file, at)?;
        let _bases = ltf8(file, at)?;
        let _blocks = itf8(file, at)?;
        for _landmark in 0..itf8(file, at)? {
            itf8(file, at)?;
        }
        Ok(Self { size, position, records, counter, header_end: *at })
    }
}

fn block(walk: &mut Walk, crc_size: u64) -> Step {
    let start = walk.at();
    // A block starts with a byte for its compression method, and one for its content type.
    let (name, role) = match walk.file.be(start + 1, 1)? {
        FILE_HEADER => ("sam-header", Header),
        COMPRESSION_HEADER => ("compression-header", Header),
        SLICE_HEADER => ("slice-header", Header),
        _ => ("block-data", Payload),
    };
    let mut at = start + 2;
    let _content_id = itf8(&mut walk.file, &mut at)?;
    walk.until(at, "block-header", Header)?;
    let size = itf8(&mut walk.file, &mut at)?;
    let _raw_size = itf8(&mut walk.file, &mut at)?;
    walk.until(at, "block-sizes", Length)?;
    walk.take(size, name, role)?;
    checksum(walk, start, crc_size, "block-crc32")
}

/// Names the checksum of the bytes from `start` on, if the version has one.
fn checksum(walk: &mut Walk, start: u64, width: u64, name: &'static str) -> Step {
    if width > 0 { walk.crc32_of(start, name) } else { Ok(()) }
}

/// Reads a 32-bit number. The leading ones of its first byte count the further bytes, and a fifth byte gives four bits.
fn itf8(file: &mut Cursor, at: &mut u64) -> Step<u64> {
    if file.be(*at, 1)? < 0xf0 {
        return ltf8(file, at);
    }
    let bytes = file.be(*at, 5)?;
    *at += 5;
    Ok((bytes >> 8 & 0x0fff_ffff) << 4 | bytes & 0xf)
}

/// Reads a 64-bit number. The leading ones of its first byte count the further bytes.
fn ltf8(file: &mut Cursor, at: &mut u64) -> Step<u64> {
    let first = file.be(*at, 1)?;
    let further = u64::from((first as u8).leading_ones());
    let high = (first & 0x7f >> further).unbounded_shl(8 * further as u32);
    let value = high | file.be(*at + 1, further)?;
    *at += 1 + further;
    Ok(value)
}
