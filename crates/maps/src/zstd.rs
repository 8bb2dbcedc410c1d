//! Zstandard (RFC 8878), and the seek table of its seekable form.

use super::Role::{Checksum, Header, Index, Length, Magic, Payload};
use super::blame::{Cause, Guard, Rules, part};
use super::cursor::{Step, Stop};
use super::walk::Walk;
use super::{Mapper, skippable};

pub const MAPPER: Mapper = Mapper { formats: &["zstd", "zstd-seekable"], walk, reseal: None, rules: &RULES };

const RULES: Rules = Rules {
    guards: &[
        (Guard::Fixed, &["magic", "seek-footer-magic"]),
        (
            Guard::Stated,
            &["content-size", "seek-compressed-size", "seek-decompressed-size", "seek-frame-count"],
        ),
        (Guard::Checked, &["seek-checksum"]),
    ],
    part: part!("frame"),
    inner_part: Some(part!("block")),
    checksum: "this file has frame checksums, and the reader did not check them",
    cut: Some(Cause::reader(
        "cut inside a frame",
        "a zstd frame marks its last block, so refuse input that ends before it",
    )),
    unprotected: Cause::format(
        "no frame checksum",
        "write it with frame checksums, as `zstd` does by default",
    ),
    ..Rules::DEFAULT
};

const MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
const SEEK_TABLE_FRAME: &[u8] = b"\x5e\x2a\x4d\x18";
const SEEK_TABLE_END: &[u8] = b"\xb1\xea\x92\x8f";
const SEEK_FOOTER: u64 = 9;

fn walk(walk: &mut Walk) -> Step {
    let first = skippable::first_real_frame(&mut walk.file)?;
    if !walk.file.has(first, MAGIC)? {
        return Ok(());
    }
    walk.claim("zstd");
    let is_seekable = walk.file.has(walk.file.len - 4, SEEK_TABLE_END)?;
    // A seek table may hold the checksums that the frames lack.
    let table_checks = is_seekable && walk.file.le(walk.file.len.saturating_sub(5), 1)? & 0x80 != 0;
    loop {
        let start = walk.at();
        if is_seekable {
            // What is left is a valid file of plain frames, though not a seekable one.
            walk.might_end();
        } else {
            walk.seam();
            if start > 0 {
                walk.may_end();
            }
        }
        if walk.sees(MAGIC)? {
            frame(walk, table_checks)?;
        } else if let Some((frames, checksums)) = seek_table_shape(walk)? {
            walk.claim("zstd-seekable");
            walk.guard_from(Guard::Counted, 0);
            seek_table(walk, frames, checksums)?;
        } else if skippable::starts_at(&mut walk.file, start)? {
            skippable::frame(walk)?;
        } else {
            return Ok(());
        }
        walk.unit_from(start);
        walk.guard_from(Guard::Framed, start);
    }
}

fn frame(walk: &mut Walk, table_checks: bool) -> Step {
    walk.take(4, "magic", Magic)?;
    let descriptor = walk.le(1, "frame-descriptor", Header)? as usize;
    let single_segment = u64::from(descriptor & 0x20 != 0);
    walk.fields(&[
        (1 - single_segment, "window-size", Header),
        ([0, 1, 2, 4][descriptor & 3], "dictionary-id", Header),
        ([single_segment, 2, 4, 8][descriptor >> 6], "content-size", Length),
    ])?;
    let has_checksum = descriptor & 4 != 0;
    let is_checked = has_checksum || table_checks;
    let states_size = single_segment == 1 || descriptor >> 6 != 0;
    let blocks = walk.at();
    loop {
        let start = walk.at();
        let header = walk.le(3, "block-header", Length)?;
        match header >> 1 & 3 {
            0 => walk.take(header >> 3, "raw-block", Payload)?,
            1 => walk.take(1, "run-block", Payload)?,
            2 => walk.take(header >> 3, "compressed-block", Payload)?,
            _ => return Err(Stop::Odd("a block is of the reserved type")),
        }
        if !is_checked {
            walk.guard_from(if header >> 1 & 3 == 2 { Guard::Encoded } else { Guard::Free }, start + 3);
        }
        walk.block_from(start);
        if header & 1 != 0 {
            break;
        }
    }
    walk.take(if has_checksum { 4 } else { 0 }, "content-checksum", Checksum)?;
    if is_checked {
        walk.guard_from(Guard::Checked, blocks);
        walk.guard_from(Guard::Ordered, blocks);
    }
    if is_checked || states_size {
        walk.guard_from(Guard::Counted, blocks);
    }
    Ok(())
}

/// If a seek table comes next: its number of entries, and whether they have checksums.
fn seek_table_shape(walk: &mut Walk) -> Step<Option<(u64, bool)>> {
    if !walk.sees(SEEK_TABLE_FRAME)? {
        return Ok(None);
    }
    let size = walk.file.le(walk.at() + 4, 4)?;
    let end = walk.at() + 8 + size;
    if size < SEEK_FOOTER || !walk.file.has(end - 4, SEEK_TABLE_END)? {
        return Ok(None);
    }
    let frames = walk.file.le(end - SEEK_FOOTER, 4)?;
    let checksums = walk.file.le(end - 5, 1)? & 0x80 != 0;
    Ok((frames * if checksums { 12 } else { 8 } + SEEK_FOOTER == size).then_some((frames, checksums)))
}

fn seek_table(walk: &mut Walk, frames: u64, checksums: bool) -> Step {
    walk.fields(&[(4, "seek-table-magic", Magic), (4, "seek-table-size", Length)])?;
    for _ in 0..frames {
        walk.fields(&[
            (4, "seek-compressed-size", Index),
            (4, "seek-decompressed-size", Index),
            (if checksums { 4 } else { 0 }, "seek-checksum", Checksum),
        ])?;
    }
    walk.fields(&[
        (4, "seek-frame-count", Length),
        (1, "seek-descriptor", Header),
        (4, "seek-footer-magic", Magic),
    ])
}
