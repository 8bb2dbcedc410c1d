//! gzip (RFC 1952) and BGZF, its blocked form.

use std::ops::Range;

use super::Role::{Checksum, Header, Length, Magic, Padding, Payload, Trailer};
use super::blame::{Cause, CheckKind, Codec, Guard, NO_END_MARK, Rules, part};
use super::cursor::{CUT_SHORT, Cursor, Step, require};
use super::inflate::Inflater;
use super::repair::{Repair, overlap};
use super::walk::Walk;
use super::{Map, Mapper};

pub const MAPPER: Mapper = Mapper { formats: &["gzip", "bgzf"], walk, reseal: Some(reseal), rules: &RULES };

const RULES: Rules = Rules {
    guards: &[(Guard::Fixed, &["magic", "method", "eof-block"])],
    part: part!("member"),
    checksum: "each gzip member ends with a CRC-32 and a length, and the reader did not check them",
    cut: Some(Cause::reader(
        "cut inside a member",
        "a gzip member is complete only after its CRC-32 and length, so refuse input that ends before them",
    )),
    unprotected: Cause::format(
        "unprotected header",
        "gzip's checksum leaves out the header, so do not rely on the time that it states",
    ),
    fills_the_file: true,
    checks_everything: true,
    splits_data: true,
    ..Rules::DEFAULT
};

const MAGIC: &[u8] = b"\x1f\x8b\x08";
/// The id and the length of the extra field in which BGZF states a block's size, less one.
const BLOCK_SIZE_FIELD: &[u8] = b"BC\x02\0";
/// The empty block that closes a BGZF file.
const BGZF_END: &[u8] = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0\x1b\0\x03\0\0\0\0\0\0\0\0\0";
const MAX_BGZF: u64 = 1 << 16;

// Offsets in a member's header, and the size of its fixed part.
const FLAGS_AT: u64 = 3;
const MTIME_AT: u64 = 4;
const HEADER_SIZE: u64 = 10;
/// The CRC-32 and the uncompressed size.
const TRAILER_SIZE: u64 = 8;

// The header's flags.
const HAS_HEADER_CRC: u64 = 2;
const HAS_EXTRA: u64 = 4;
const HAS_NAME: u64 = 8;
const HAS_COMMENT: u64 = 16;

fn walk(walk: &mut Walk) -> Step {
    if !walk.sees(MAGIC)? {
        return Ok(());
    }
    walk.claim("gzip");
    let mut inflater = Inflater::new(&walk.file);
    let last_block = walk.file.len.saturating_sub(BGZF_END.len() as u64);
    let has_end_mark = walk.file.has(last_block, BGZF_END)?;
    let mut is_blocked = false;
    walk.seam();
    while walk.sees(MAGIC)? {
        let start = walk.at();
        if walk.sees(BGZF_END)? {
            if start == 0 {
                walk.claim("bgzf");
            }
            walk.take(BGZF_END.len() as u64, "eof-block", Trailer)?;
            is_blocked = false;
        } else {
            let is_block = member(walk, &mut inflater)?;
            is_blocked |= is_block;
            // A plain member is valid gzip, but a reader of BGZF refuses it.
            if !is_block && (is_blocked || has_end_mark) {
                walk.guard_from(Guard::Unverified, start);
            }
        }
        walk.unit_from(start);
        // The end mark has to stay last, so it does not stand alone.
        if !(has_end_mark && start == last_block) {
            walk.seam();
        }
        // A BGZF file that has an end mark is complete only with it.
        if !(has_end_mark && is_blocked) {
            walk.valid_end();
        }
    }
    walk.expect_that(!is_blocked || walk.left() > 0, NO_END_MARK);
    // Most readers pass over zeros at the end, though the format has none.
    if walk.sees(&[0])? {
        walk.guard_all(Guard::Unverified);
    }
    walk.run(|byte| byte == 0, "padding", Padding)
}

/// Names the next member, and returns whether it is a BGZF block.
fn member(walk: &mut Walk, inflater: &mut Inflater) -> Step<bool> {
    let start = walk.at();
    walk.fields(&[(2, "magic", Magic), (1, "method", Header)])?;
    let flags = walk.le(1, "flags", Header)?;
    walk.fields(&[(4, "mtime", Header), (1, "level-hint", Header), (1, "os", Header)])?;
    let block_size = if flags & HAS_EXTRA != 0 { extra_fields(walk)? } else { None };
    if start == 0 && block_size.is_some() {
        walk.claim("bgzf");
    }
    for (flag, name) in [(HAS_NAME, "file-name"), (HAS_COMMENT, "comment")] {
        if flags & flag != 0 {
            let end = walk.file.find(walk.at(), b"\0")?;
            walk.until(end + 1, name, Header)?;
        }
    }
    if flags & HAS_HEADER_CRC != 0 {
        walk.take(2, "header-crc16", Checksum)?;
        walk.guard_from(Guard::Checked, start);
    } else {
        walk.guard(Guard::Free, start + MTIME_AT..start + MTIME_AT + 4);
    }

    let data = walk.at();
    let end = match block_size {
        Some(size) => (start + size).saturating_sub(TRAILER_SIZE),
        None => end_of_deflate(walk, inflater)?,
    };
    walk.until(end, "deflate-data", Payload)?;
    walk.fields(&[(4, "crc32", Checksum), (4, "uncompressed-size", Length)])?;
    walk.guard_from(Guard::Checked, data);
    walk.check_from(start, CheckKind::decodes(Codec::Gzip));
    Ok(block_size.is_some())
}

/// Names the extra fields, and returns the member's size if a BGZF field states it.
fn extra_fields(walk: &mut Walk) -> Step<Option<u64>> {
    let end = walk.le(2, "extra-length", Length)? + walk.at();
    let mut at = walk.at();
    let mut block_size = None;
    // Each field has two bytes of id and two of length. BGZF's has two of data.
    while at + 6 <= end {
        if walk.file.has(at, BLOCK_SIZE_FIELD)? {
            walk.until(at + 4, "extra-field", Header)?;
            block_size = Some(walk.le(2, "block-size", Length)? + 1);
        }
        at += 4 + walk.file.le(at + 2, 2)?;
    }
    walk.until(end, "extra-field", Header)?;
    Ok(block_size)
}

/// A plain member does not state its size, so only inflating finds its end.
fn end_of_deflate(walk: &mut Walk, inflater: &mut Inflater) -> Step<u64> {
    let rest = walk.at()..walk.file.len;
    match inflater.feed(&mut walk.file, rest.clone(), |_| ()) {
        Err(_) if inflater.is_spent() => {
            walk.note(&format!(
                "the data inflates too far to follow, so the deflate data at byte {} is taken to fill the file",
                rest.start
            ));
            walk.no_blame_from(rest.start);
            Ok(rest.end - TRAILER_SIZE)
        }
        end => end?.ok_or(CUT_SHORT),
    }
}

fn reseal(map: &Map, file: &mut Cursor, changed: Range<u64>) -> Step<Repair> {
    // These regions are checks on the data too, though their role is not `Checksum`.
    let in_check = ["uncompressed-size", "eof-block"].iter().any(|name| map.find(name, &changed).is_some());
    require(!in_check, "the change lies in a check")?;
    let mut repair = Repair::default();
    for member in map.units_over(&changed) {
        if let Some(field) = map.find("header-crc16", member) {
            require(
                header_crc_place(file, member.start)? == Some(field.start),
                "the header's layout changed",
            )?;
            let crc = repair.crc32(file, member.start..field.start)?;
            repair.put(file, field.start, &crc.to_le_bytes()[..2])?;
        }
        if let Some(data) = map.find("deflate-data", member).filter(|data| overlap(data, &changed)) {
            let (crc, size) = Inflater::measure(file, data.clone())?;
            require(map.format != "bgzf" || size <= MAX_BGZF, "the block inflates too far")?;
            repair.put(file, data.end, &crc.to_le_bytes())?;
            repair.put(file, data.end + 4, &size.to_le_bytes()[..4])?;
        }
    }
    Ok(repair)
}

/// Where a reader looks for the header's checksum, if it does.
fn header_crc_place(file: &mut Cursor, start: u64) -> Step<Option<u64>> {
    let flags = file.le(start + FLAGS_AT, 1)?;
    let mut at = start + HEADER_SIZE;
    if flags & HAS_EXTRA != 0 {
        at += 2 + file.le(at, 2)?;
    }
    for _text in 0..(flags & (HAS_NAME | HAS_COMMENT)).count_ones() {
        at = file.find(at, b"\0")? + 1;
    }
    Ok((flags & HAS_HEADER_CRC != 0).then_some(at))
}
