//! PNG and APNG, with the zlib streams inside their chunks.

use std::collections::BTreeSet;
use std::ops::Range;

use adler2::Adler32;

use super::Role::{Checksum, Header, Length, Magic, Payload, Trailer};
use super::blame::{Cause, CheckKind, Guard, Rules, part};
use super::cursor::{Cursor, Step, require};
use super::inflate::Inflater;
use super::repair::Repair;
use super::walk::Walk;
use super::{Map, Mapper, Region};

pub const MAPPER: Mapper = Mapper { formats: &["png"], walk, reseal: Some(reseal), rules: &RULES };

const RULES: Rules = Rules {
    guards: &[(Guard::Fixed, &["magic"])],
    part: part!("chunk"),
    checksum: "each PNG chunk has a CRC-32, and the reader did not check it or hid the error",
    cut: Some(Cause::reader(
        "cut short",
        "a PNG file closes with an IEND chunk, so refuse one that lacks it",
    )),
    fills_the_file: true,
    ..Rules::DEFAULT
};

const OUT_OF_ORDER: Cause = Cause::reader(
    "chunks out of order",
    "IHDR comes first and once, one run of IDAT follows, and an animation numbers its chunks, so refuse any other order",
);

const MAGIC: &[u8] = b"\x89PNG\r\n\x1a\n";
const ZLIB_HEADER: &str = "zlib-header";
const ADLER: &str = "adler32";
const IMAGE_DATA: &str = "image-data";
const FRAME_DATA: &str = "frame-data";
const COMPRESSED_METADATA: &str = "compressed-metadata";

/// A chunk's length and type come before its data, and its CRC-32 after.
const CHUNK_HEADER_SIZE: u64 = 8;
const CRC_SIZE: u64 = 4;
const ZLIB_HEADER_SIZE: u64 = 2;
const ADLER_SIZE: u64 = 4;

/// Progress through a zlib stream, which may be split between chunks at any byte.
#[derive(Default)]
struct ZlibStream {
    done: u64,
    total: u64,
}

impl ZlibStream {
    /// Names the bytes up to `end`, which are the stream's next piece.
    fn piece(&mut self, walk: &mut Walk, end: u64, name: &'static str) -> Step {
        let parts = [
            (ZLIB_HEADER_SIZE, ZLIB_HEADER, Header),
            (self.total.saturating_sub(ADLER_SIZE), name, Payload),
            (self.total, ADLER, Checksum),
        ];
        for (part_end, name, role) in parts {
            let count = part_end.saturating_sub(self.done).min(end.saturating_sub(walk.at()));
            walk.take(count, name, role)?;
            self.done += count;
        }
        Ok(())
    }
}

fn walk(walk: &mut Walk) -> Step {
    if !walk.sees(MAGIC)? {
        return Ok(());
    }
    walk.claim("png");
    walk.take(8, "magic", Magic)?;
    let mut stream = ZlibStream::default();
    let mut run_end = 0;
    let mut image_runs = 0;
    let mut next_number = 0;
    loop {
        let start = walk.at();
        if walk.sees(b"\0\0\0\0IEND")? {
            walk.take(8, "end-chunk", Trailer)?;
            checksum(walk, start, "end-crc32")?;
            walk.expect_that(image_runs == 1, OUT_OF_ORDER);
            return Ok(());
        }

        let kind = walk.file.tag(start + 4)?;
        require(kind.iter().all(u8::is_ascii_alphabetic), "a chunk's type is not four letters")?;
        let end = start + CHUNK_HEADER_SIZE + walk.be(4, "chunk-length", Length)?;
        walk.take(4, "chunk-type", Header)?;
        if matches!(&kind, b"IDAT" | b"fdAT") {
            // An animation's data starts with a sequence number.
            let (sequence, name) = if &kind == b"IDAT" { (0, IMAGE_DATA) } else { (4, FRAME_DATA) };
            if start >= run_end {
                (stream, run_end) = stream_in_run(&mut walk.file, start, &kind, sequence)?;
                walk.check(start..run_end, CheckKind::PngStream(sequence));
                image_runs += u64::from(&kind == b"IDAT");
            }
            walk.take(sequence, "animation", Header)?;
            stream.piece(walk, end, name)?;
        } else {
            content(walk, &kind, end)?;
        }
        require(walk.at() == end, "a chunk is too short for its type")?;

        checksum(walk, start, if &kind == b"IDAT" { "image-crc32" } else { "chunk-crc32" })?;
        walk.expect_that((&kind == b"IHDR") == (start == MAGIC.len() as u64), OUT_OF_ORDER);
        if matches!(&kind, b"fcTL" | b"fdAT") {
            let number = walk.file.be(start + CHUNK_HEADER_SIZE, 4)?;
            walk.expect_that(number == next_number, OUT_OF_ORDER);
            next_number += 1;
        }
    }
}

/// Names the CRC-32 that closes the chunk at `start`. It covers the type and the data, but not the length.
fn checksum(walk: &mut Walk, start: u64, name: &'static str) -> Step {
    let covered = start + 4..walk.at();
    let stored = walk.be(CRC_SIZE, name, Checksum)?;
    walk.check(covered, CheckKind::Crc32(stored as u32));
    walk.guard_from(Guard::Checked, start);
    walk.unit_from(start);
    Ok(())
}

/// The data of each chunk in `run`, without its first `skip` bytes.
pub fn pieces_of_stream(file: &mut Cursor, run: Range<u64>, skip: u64) -> Step<Vec<Range<u64>>> {
    let mut pieces = Vec::new();
    let mut at = run.start;
    while at < run.end {
        let data = at + CHUNK_HEADER_SIZE;
        let end = data + file.be(at, 4)?;
        pieces.push(data + skip..end);
        at = end + CRC_SIZE;
    }
    Ok(pieces)
}

/// Measures the zlib stream in the run of chunks of one kind that starts at `at`. Returns it with the run's end.
///
/// Each chunk starts with `skip` bytes that are not part of the stream.
fn stream_in_run(file: &mut Cursor, mut at: u64, kind: &[u8], skip: u64) -> Step<(ZlibStream, u64)> {
    let mut total = 0;
    while file.has(at + 4, kind)? {
        let length = file.be(at, 4)?;
        total += length.saturating_sub(skip);
        at += CHUNK_HEADER_SIZE + length + CRC_SIZE;
    }
    // A file that ends within the run has lost the stream's end.
    Ok((ZlibStream { done: 0, total: if at + CHUNK_HEADER_SIZE > file.len { u64::MAX } else { total } }, at))
}

fn content(walk: &mut Walk, kind: &[u8; 4], end: u64) -> Step {
    match kind {
        b"IHDR" => {
            walk.take(8, "dimensions", Header)?;
            walk.until(end, "pixel-format", Header)
        }
        b"PLTE" => walk.until(end, "palette", Payload),
        b"tRNS" => walk.until(end, "transparency", Payload),
        b"acTL" | b"fcTL" => walk.until(end, "animation", Header),
        b"zTXt" | b"iCCP" | b"iTXt" => compressed_metadata(walk, kind, end),
        _ => walk.until(end, "metadata", Header),
    }
}

fn compressed_metadata(walk: &mut Walk, kind: &[u8; 4], end: u64) -> Step {
    // A keyword and its NUL come first. One byte follows: the compression method, or in iTXt the compression flag.
    let mut at = walk.file.seek(walk.at()..end, |byte| byte == 0)? + 2;
    if kind == b"iTXt" {
        let is_compressed = walk.file.has(at - 1, &[1])?;
        if !is_compressed {
            return walk.until(end, "metadata", Header);
        }
        // After the method come a language tag and a translated keyword, each with a NUL.
        for _ in 0..2 {
            at = walk.file.seek(at + 1..end, |byte| byte == 0)?;
        }
        at += 1;
    }
    walk.until(at.min(end), "metadata", Header)?;
    ZlibStream { done: 0, total: end - walk.at() }.piece(walk, end, COMPRESSED_METADATA)
}

fn reseal(map: &Map, file: &mut Cursor, changed: Range<u64>) -> Step<Repair> {
    let moves_checksum = map.find("chunk-length", &changed).is_some();
    require(!moves_checksum, "a chunk's checksum is no longer where its length says")?;
    let mut repair = Repair::default();
    // A change that spares the checksums lies within one chunk, and so within one stream.
    if let Some(region) = map.overlapping(&changed).iter().find(|region| is_in_stream(region)) {
        reseal_stream(&stream_around(map, region.start), file, &mut repair)?;
    }

    // The stream's checksum may lie in another chunk than the change, and that chunk needs a new CRC too.
    let mut chunks = BTreeSet::new();
    for touched in repair.offsets().map(|at| at..at + 1).chain([changed]) {
        chunks.extend(map.units_over(&touched).map(|chunk| (chunk.start, chunk.end)));
    }
    for (start, end) in chunks {
        // The CRC covers the type and the data, but not the length.
        let crc = repair.crc32(file, start + 4..end - CRC_SIZE)?;
        repair.put(file, end - CRC_SIZE, &crc.to_be_bytes())?;
    }
    Ok(repair)
}

fn is_in_stream(region: &Region) -> bool {
    matches!(region.name, ZLIB_HEADER | ADLER | IMAGE_DATA | FRAME_DATA | COMPRESSED_METADATA)
}

/// The regions of the zlib stream that holds `offset`.
fn stream_around(map: &Map, offset: u64) -> Vec<Region> {
    let mut stream: Vec<Region> = Vec::new();
    for region in map.regions.iter().filter(|region| is_in_stream(region)) {
        if region.name == ZLIB_HEADER && stream.last().is_some_and(|last| last.name != ZLIB_HEADER) {
            if region.start > offset {
                break;
            }
            stream.clear();
        }
        stream.push(*region);
    }
    stream
}

fn reseal_stream(stream: &[Region], file: &mut Cursor, repair: &mut Repair) -> Step {
    let mut header = 0;
    let mut deflated = Vec::new();
    let mut trailer = Vec::new();
    for region in stream {
        let range = region.start..region.end;
        let width = region.end - region.start;
        match region.name {
            ZLIB_HEADER => header = header << (8 * width) | file.be(range.start, width)?,
            ADLER => trailer.push(range),
            _ => deflated.push(range),
        }
    }

    require(is_valid_zlib_header(header), "the zlib header is not valid")?;
    require(
        trailer.iter().map(|part| part.end - part.start).sum::<u64>() == ADLER_SIZE,
        "the stream has no end",
    )?;
    let mut adler = Adler32::new();
    Inflater::whole(file, &deflated, |bytes| adler.write_slice(bytes))?;
    let mut sum = &adler.checksum().to_be_bytes()[..];
    for part in trailer {
        let (here, rest) = sum.split_at((part.end - part.start) as usize);
        repair.put(file, part.start, here)?;
        sum = rest;
    }
    Ok(())
}

/// PNG allows only deflate, with a window of at most 32 KiB and no preset dictionary (RFC 1950).
fn is_valid_zlib_header(header: u64) -> bool {
    const DEFLATE: u64 = 8;
    const MAX_WINDOW_CODE: u64 = 7;
    const HAS_DICTIONARY: u64 = 0x20;

    let method = header >> 8 & 0xf;
    let window_code = header >> 12 & 0xf;
    // The check bits make the header a multiple of 31.
    header.is_multiple_of(31)
        && method == DEFLATE
        && window_code <= MAX_WINDOW_CODE
        && header & HAS_DICTIONARY == 0
}
