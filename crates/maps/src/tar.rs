//! tar, in its V7, ustar, pax and GNU forms.

use std::ops::Range;

use memchr::memmem;

use super::Role::{Checksum, Header, Length, Magic, Padding, Payload, Trailer};
use super::blame::{Cause, Guard, NO_END_MARK, Rules, part};
use super::cursor::{Cursor, Step, Stop, big_endian};
use super::repair::Repair;
use super::walk::Walk;
use super::{Map, Mapper};

pub const MAPPER: Mapper = Mapper { formats: &["tar"], walk, reseal: Some(reseal), rules: &RULES };

const RULES: Rules = Rules {
    guards: &[(Guard::Encoded, &["pax-records", "long-name"])],
    part: part!("member"),
    checksum: "each tar header has a checksum, so report a header that fails it instead of stopping there or reading on",
    cut: Some(Cause::reader(
        "cut inside a member",
        "a tar header states its member's size, so refuse an archive that ends within a header or its data",
    )),
    unprotected: Cause::format(
        "unprotected file data",
        "tar checks only its headers, so compress it with a checksum, as gzip, xz and zstd do, or keep a hash of it",
    ),
    checks_everything: true,
    splits_data: true,
    ..Rules::DEFAULT
};

const LONE_ZERO_BLOCK: Cause = Cause::reader(
    "lone zero block",
    "a tar archive ends with two blocks of zeros, so report a single one instead of stopping there",
);
const NO_HEADER: Cause = Cause::reader(
    "missing header ignored",
    "a pax record or a long name belongs to the header after it, so report an end mark in that header's place",
);
pub(crate) const AFTER_THE_END: Cause = Cause::neither(
    "data after an end mark",
    "two blocks of zeros end a tar archive whatever follows, so compress it with a checksum, or keep a hash of it",
);

const BLOCK: u64 = 512;

// Where some fields lie in a header.
const SIZE: Range<usize> = 124..136;
const CHECKSUM: Range<usize> = 148..156;
const TYPE: usize = 156;

/// The offset, in a GNU sparse header, of the flag that says that an extension block follows.
const HEADER_IS_EXTENDED: usize = 482;
/// The offset of the same flag in an extension block.
const BLOCK_IS_EXTENDED: u64 = 504;
/// How much of a pax header is searched for the size.
const MAX_PAX: u64 = 1 << 20;
/// The first byte of a number in GNU's binary form.
const BINARY_NUMBER: u8 = 0x80;

// Values of the type flag.
const HARD_LINK: u8 = b'1';
const FIFO: u8 = b'6';
const PAX_HEADER: u8 = b'x';
const SOLARIS_PAX_HEADER: u8 = b'X';
const PAX_GLOBAL_HEADER: u8 = b'g';
const GNU_LONG_NAME: u8 = b'L';
const GNU_LONG_LINK: u8 = b'K';
const GNU_SPARSE: u8 = b'S';
/// Its data lists a folder's names, for an incremental backup.
const GNU_DUMPDIR: u8 = b'D';

fn walk(walk: &mut Walk) -> Step {
    if !walk.is_claimed() && !sees_header(walk)? {
        return Ok(());
    }
    walk.claim("tar");
    let has_end_mark = walk.file.has(walk.file.len.saturating_sub(BLOCK), &[0; BLOCK as usize])?;
    // Readers differ on whether the padding after the end mark must fill its last block.
    if !walk.file.len.is_multiple_of(BLOCK) {
        walk.guard_all(Guard::Unverified);
    }
    while walk.left() > 0 {
        if walk.sees(&[0; BLOCK as usize])? {
            end_marker(walk)?;
            // Archives that were joined with `cat` go on after the marker.
            if !sees_header(walk)? {
                return Ok(());
            }
        }
        walk.seam();
        member(walk)?;
        walk.seam();
        if !has_end_mark {
            walk.valid_end();
        }
    }
    walk.expect_that(false, NO_END_MARK);
    Ok(())
}

/// Names the two blocks of zeros that close an archive, and the zeros that fill its last record.
fn end_marker(walk: &mut Walk) -> Step {
    let zeros_end = walk.file.seek(walk.at()..u64::MAX, |byte| byte != 0)?;
    let end = if zeros_end == walk.file.len { zeros_end } else { zeros_end - zeros_end % BLOCK };
    let is_whole = end >= walk.at() + 2 * BLOCK;
    let is_last = end == walk.file.len;
    walk.expect_that(is_whole, if is_last { NO_END_MARK } else { LONE_ZERO_BLOCK });
    walk.expect_that(is_last, AFTER_THE_END);
    walk.until(end.min(walk.at() + 2 * BLOCK), "end-marker", Trailer)?;
    walk.valid_end();
    walk.until(end, "record-padding", Padding)
}

/// Names a file, with the pax or GNU entries that come before it and describe it.
fn member(walk: &mut Walk) -> Step {
    let start = walk.at();
    let mut pax_size = None;
    let mut has_sparse_map = false;
    loop {
        let (kind, size) = header(walk)?;
        let (size, name, role) = match kind {
            PAX_HEADER | SOLARIS_PAX_HEADER | PAX_GLOBAL_HEADER => (size, "pax-records", Header),
            GNU_LONG_NAME | GNU_LONG_LINK => (size, "long-name", Header),
            // Links, devices, folders and pipes have no data, whatever size they state.
            HARD_LINK..=FIFO => (0, "file-data", Payload),
            _ => (pax_size.unwrap_or(size), "file-data", Payload),
        };
        if matches!(kind, PAX_HEADER | SOLARIS_PAX_HEADER) {
            let at = walk.at();
            let records = walk.file.up_to(at, size.min(MAX_PAX))?;
            pax_size = size_record(records);
            has_sparse_map = memmem::find(records, b" GNU.sparse.major=1\n").is_some();
        }
        let end = walk.at().saturating_add(size);
        if has_sparse_map && role == Payload {
            let data = walk.at()..end;
            let map_end = end_of_sparse_map(&mut walk.file, data)?;
            walk.until(map_end.min(end), "sparse-map", Header)?;
        }
        let data = walk.at();
        walk.until(end, name, role)?;
        walk.until(end.next_multiple_of(BLOCK), "data-padding", Padding)?;
        let free = if role == Payload && kind != GNU_DUMPDIR { data } else { walk.at() };
        // A header whose sum holds may still have a field that is not valid.
        walk.guard(Guard::Unverified, start..free);
        walk.guard_from(Guard::Free, free);
        if role == Payload || kind == PAX_GLOBAL_HEADER {
            walk.unit_from(start);
            return Ok(());
        } else if walk.sees(&[0; BLOCK as usize])? {
            walk.expect_that(false, NO_HEADER);
            return Err(Stop::Odd("a pax record or a long name has no header after it"));
        }
    }
}

/// In GNU's sparse format 1.0 the data starts with lines of numbers: a count, and then each piece's offset and size.
fn end_of_sparse_map(file: &mut Cursor, data: Range<u64>) -> Step<u64> {
    let mut at = file.seek(data.clone(), |byte| byte == b'\n')?;
    let Some(pieces) = decimal(file.up_to(data.start, (at - data.start).min(BLOCK))?) else {
        return Ok(data.end);
    };
    for _ in 0..pieces.saturating_mul(2) {
        if at >= data.end {
            break;
        }
        at = file.seek(at + 1..data.end, |byte| byte == b'\n')?;
    }
    Ok((at + 1).next_multiple_of(BLOCK))
}

/// Names the next header, and returns the entry's type and size.
fn header(walk: &mut Walk) -> Step<(u8, u64)> {
    let start = walk.at();
    let block = walk.file.bytes(start, BLOCK)?.to_vec();
    walk.expect_that(is_header(&block), RULES.checksum_ignored());
    let size = match number(&block[SIZE]) {
        Some(size) if is_header(&block) => size,
        _ => return Err(Stop::Odd("a header's checksum or size is wrong")),
    };

    text(walk, 100, "name")?;
    walk.fields(&[
        (8, "mode", Header),
        (16, "owner-ids", Header),
        (12, "size", Length),
        (12, "mtime", Header),
        (8, "header-checksum", Checksum),
        (1, "type", Header),
    ])?;
    text(walk, 100, "link-name")?;
    if walk.sees(b"ustar")? {
        walk.take(8, "magic", Magic)?;
        text(walk, 32, "owner-name")?;
        text(walk, 32, "owner-name")?;
        walk.take(16, "device", Header)?;
        if block[TYPE] == GNU_SPARSE {
            walk.until(start + BLOCK, "sparse-map", Header)?;
            let mut is_extended = block[HEADER_IS_EXTENDED] != 0;
            while is_extended {
                is_extended = walk.file.be(walk.at() + BLOCK_IS_EXTENDED, 1)? != 0;
                walk.take(BLOCK, "sparse-map", Header)?;
            }
        } else {
            text(walk, 155, "name-prefix")?;
        }
    }
    walk.extend(walk.at().max(start + BLOCK), "header-padding", Padding)?;
    walk.guard(Guard::Checked, start..start + BLOCK);
    Ok((block[TYPE], size))
}

/// Names a text field. The bytes after its NUL are padding.
fn text(walk: &mut Walk, width: u64, name: &'static str) -> Step {
    let end = walk.at() + width;
    let nul = walk.file.seek(walk.at()..end, |byte| byte == 0)?;
    walk.until(end.min(nul + 1), name, Header)?;
    walk.until(end, "header-padding", Padding)
}

fn sees_header(walk: &mut Walk) -> Step<bool> {
    let at = walk.at();
    Ok(walk.left() >= BLOCK && is_header(walk.file.bytes(at, BLOCK)?))
}

/// Whether a block's checksum holds. V7 headers have no magic number, so this is how tar is recognised.
fn is_header(block: &[u8]) -> bool {
    let Some(stored) = number(&block[CHECKSUM]) else { return false };
    // Some old writers summed signed bytes.
    let sums = [sum(block, i64::from), sum(block, |byte| i64::from(byte as i8))];
    sums.contains(&(stored as i64)) && block[CHECKSUM].iter().any(u8::is_ascii_digit)
}

/// Adds up a header's bytes. The checksum's own field counts as spaces.
fn sum(block: &[u8], value: impl Fn(u8) -> i64) -> i64 {
    block.iter().enumerate().map(|(at, &byte)| value(if CHECKSUM.contains(&at) { b' ' } else { byte })).sum()
}

/// Reads a numeric field: octal text, or GNU's binary form for large numbers.
fn number(field: &[u8]) -> Option<u64> {
    if field[0] == BINARY_NUMBER {
        return Some(big_endian(&field[1..]));
    }
    let digits = field.split(|&byte| byte == 0).next()?.trim_ascii();
    if digits.is_empty() { Some(0) } else { u64::from_str_radix(str::from_utf8(digits).ok()?, 8).ok() }
}

/// The `size` among pax records, each of which is "LENGTH key=value\n".
fn size_record(mut records: &[u8]) -> Option<u64> {
    loop {
        let space = records.iter().position(|&byte| byte == b' ')?;
        let (record, rest) = records.split_at_checked(decimal(&records[..space])? as usize)?;
        if let Some(size) = record.get(space + 1..)?.strip_prefix(b"size=") {
            return decimal(size);
        }
        records = rest;
    }
}

fn decimal(digits: &[u8]) -> Option<u64> {
    str::from_utf8(digits).ok()?.trim_end().parse().ok()
}

fn reseal(map: &Map, file: &mut Cursor, changed: Range<u64>) -> Step<Repair> {
    let mut repair = Repair::default();
    let blocks = changed.start - changed.start % BLOCK..changed.end.next_multiple_of(BLOCK);
    for field in map.overlapping(&blocks).iter().filter(|region| region.role == Checksum) {
        let block = file.bytes(field.start - CHECKSUM.start as u64, BLOCK)?;
        if !is_header(block) {
            let checksum = format!("{:06o}\0 ", sum(block, i64::from));
            repair.put(file, field.start, checksum.as_bytes())?;
        }
    }
    Ok(repair)
}
