//! Zstandard (RFC 8878), and the seek table of its seekable form.

use std::ops::Range;

use super::Role::{Checksum, Header, Index, Length, Magic, Payload};
use super::blame::{Cause, CheckKind, Codec, Content, Guard, Rules, part};
use super::cursor::{Step, Stop, optional_width};
use super::walk::{DETAIL_LIMIT, Walk};
use super::{Mapper, skippable};

pub const MAPPER: Mapper = Mapper { formats: &["zstd", "zstd-seekable"], walk, reseal: None, rules: &RULES };

const RULES: Rules = Rules {
    guards: &[
        (Guard::Fixed, &["magic", "seek-footer-magic"]),
        (Guard::Checked, &["seek-checksum"]),
        (Guard::Unverified, &["skippable-magic", "skippable-data", "seek-descriptor"]),
    ],
    part: part!("frame"),
    checksum: "this file has frame checksums, and the reader did not check them",
    cut: Some(Cause::reader(
        "cut inside a frame",
        "a zstd frame marks its last block, so refuse input that ends before it",
    )),
    unprotected: Cause::format(
        "no frame checksum",
        "write it with frame checksums, as `zstd` does by default",
    ),
    fills_the_file: true,
    checks_everything: true,
    splits_data: true,
    ..Rules::DEFAULT
};

const WRONG_FRAME_SIZE: Cause = Cause::neither(
    "skipped size is wrong",
    "only pzstd reads the size that it puts before each frame, so keep a hash of the whole file",
);
const WRONG_TABLE: Cause =
    Cause::contradiction("the seek table does not list the frames that the file holds, so compare them");

const MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
/// pzstd puts this skippable frame of four bytes before each frame, with that frame's size.
const SIZE_FRAME: &[u8] = b"\x50\x2a\x4d\x18\x04\0\0\0";
const SEEK_TABLE_FRAME: &[u8] = b"\x5e\x2a\x4d\x18";
const SEEK_TABLE_END: &[u8] = b"\xb1\xea\x92\x8f";
/// The seek table's footer is the number of frames, a descriptor byte and a magic number.
const SEEK_FOOTER_SIZE: u64 = 9;
const SEEK_DESCRIPTOR_FROM_END: u64 = 5;
const SEEK_HAS_CHECKSUMS: u64 = 0x80;

// The flags of `Frame_Header_Descriptor`.
const HAS_CONTENT_CHECKSUM: u64 = 0x04;
const SINGLE_SEGMENT: u64 = 0x20;

const BLOCK_HEADER_SIZE: u64 = 3;
// Values of `Block_Type`.
const RAW_BLOCK: u64 = 0;
const RLE_BLOCK: u64 = 1;
const COMPRESSED_BLOCK: u64 = 2;

fn walk(walk: &mut Walk) -> Step {
    let first = skippable::first_real_frame(&mut walk.file)?;
    if !walk.file.has(first, MAGIC)? {
        return Ok(());
    }
    walk.claim("zstd");
    let is_seekable = walk.file.has(walk.file.len - 4, SEEK_TABLE_END)?;
    // A seek table may hold the checksums that the frames lack.
    let descriptor_at = walk.file.len.saturating_sub(SEEK_DESCRIPTOR_FROM_END);
    let table_checks = is_seekable && walk.file.le(descriptor_at, 1)? & SEEK_HAS_CHECKSUMS != 0;

    // The frames that a seek table must list.
    let mut frames = Vec::new();
    loop {
        let start = walk.at();
        if is_seekable {
            // What is left is a valid file of plain frames, though not a seekable one.
            walk.uncertain_end();
        } else {
            walk.seam();
            if start > 0 {
                walk.valid_end();
            }
        }
        if walk.sees(MAGIC)? {
            frame(walk, table_checks)?;
        } else if let Some((count, checksums)) = seek_table_shape(walk)? {
            walk.claim("zstd-seekable");
            seek_table(walk, count, checksums, &std::mem::take(&mut frames))?;
            walk.unit_from(start);
            continue;
        } else if walk.sees(SIZE_FRAME)? && walk.file.has(start + SIZE_FRAME.len() as u64 + 4, MAGIC)? {
            sized_frame(walk, table_checks)?;
        } else if skippable::starts_at(&mut walk.file, start)? {
            skippable::frame(walk)?;
        } else {
            // What is left of a seekable file without its table is valid only as plain frames.
            if is_seekable && !frames.is_empty() {
                walk.guard_all(Guard::Unverified);
            }
            return Ok(());
        }
        walk.unit_from(start);
        if is_seekable && frames.len() < DETAIL_LIMIT {
            frames.push(start..walk.at());
        }
    }
}

/// Names a frame with the size that pzstd puts before it. Neither stands alone.
fn sized_frame(walk: &mut Walk, table_checks: bool) -> Step {
    skippable::frame(walk)?;
    // To any reader but pzstd, a file may end here.
    walk.uncertain_end();
    let start = walk.at();
    let size = walk.file.le(start - 4, 4)?;
    frame(walk, table_checks)?;
    walk.expect_that(walk.at() - start == size, WRONG_FRAME_SIZE);
    Ok(())
}

fn frame(walk: &mut Walk, table_checks: bool) -> Step {
    let start = walk.at();
    walk.take(4, "magic", Magic)?;
    let descriptor = walk.le(1, "frame-descriptor", Header)?;
    let is_single_segment = descriptor & SINGLE_SEGMENT != 0;
    // The lowest two bits and the highest two each choose the width of a field. A single segment has no window
    // size, and always has a content size.
    let dictionary_id_width = [0, 1, 2, 4][(descriptor & 3) as usize];
    let content_size_width = [u64::from(is_single_segment), 2, 4, 8][(descriptor >> 6) as usize];
    walk.fields(&[
        (u64::from(!is_single_segment), "window-size", Header),
        (dictionary_id_width, "dictionary-id", Header),
        (content_size_width, "content-size", Length),
    ])?;

    let checksum_width = optional_width(descriptor, HAS_CONTENT_CHECKSUM, 4);
    let is_checked = checksum_width > 0 || table_checks;
    let blocks = walk.at();
    while !block(walk, is_checked)? {}
    walk.take(checksum_width, "content-checksum", Checksum)?;

    if is_checked {
        walk.guard_from(Guard::Checked, blocks);
    }
    walk.check_from(start, CheckKind::decodes(Codec::Zstd));
    Ok(())
}

/// Names the next block, and returns whether it was the frame's last.
fn block(walk: &mut Walk, is_checked: bool) -> Step<bool> {
    let start = walk.at();
    let header = walk.le(BLOCK_HEADER_SIZE, "block-header", Length)?;
    let is_last = header & 1 != 0;
    let block_type = header >> 1 & 3;
    let size = header >> 3;
    match block_type {
        RAW_BLOCK => walk.take(size, "raw-block", Payload)?,
        // Here the size says how often the one byte is repeated.
        RLE_BLOCK => walk.take(1, "run-block", Payload)?,
        COMPRESSED_BLOCK => walk.take(size, "compressed-block", Payload)?,
        _ => return Err(Stop::Odd("a block is of the reserved type")),
    }
    if !is_checked {
        walk.guard_from(Guard::Free, start + BLOCK_HEADER_SIZE);
    }
    walk.block_from(start);
    Ok(is_last)
}

/// If a seek table comes next: its number of entries, and whether they have checksums.
fn seek_table_shape(walk: &mut Walk) -> Step<Option<(u64, bool)>> {
    if !walk.sees(SEEK_TABLE_FRAME)? {
        return Ok(None);
    }
    let size = walk.file.le(walk.at() + 4, 4)?;
    let end = walk.at() + 8 + size;
    if size < SEEK_FOOTER_SIZE || !walk.file.has(end - 4, SEEK_TABLE_END)? {
        return Ok(None);
    }
    let frames = walk.file.le(end - SEEK_FOOTER_SIZE, 4)?;
    let checksums = walk.file.le(end - SEEK_DESCRIPTOR_FROM_END, 1)? & SEEK_HAS_CHECKSUMS != 0;
    let entry_size = if checksums { 12 } else { 8 };
    Ok((frames * entry_size + SEEK_FOOTER_SIZE == size).then_some((frames, checksums)))
}

fn seek_table(walk: &mut Walk, count: u64, checksums: bool, frames: &[Range<u64>]) -> Step {
    walk.fields(&[(4, "seek-table-magic", Magic), (4, "seek-table-size", Length)])?;
    walk.expect_that(count == frames.len() as u64, WRONG_TABLE);
    for index in 0..count as usize {
        let stored_size = walk.le(4, "seek-compressed-size", Index)?;
        let size = Some(walk.le(4, "seek-decompressed-size", Index)?);
        let xxh64 = if checksums { Some(walk.le(4, "seek-checksum", Checksum)? as u32) } else { None };
        if let Some(frame) = frames.get(index) {
            walk.expect_that(stored_size == frame.end - frame.start, WRONG_TABLE);
            walk.check(frame.clone(), CheckKind::Decodes(Codec::Zstd, Content { size, xxh64, crc32: None }));
        }
    }
    walk.fields(&[
        (4, "seek-frame-count", Length),
        (1, "seek-descriptor", Header),
        (4, "seek-footer-magic", Magic),
    ])
}
