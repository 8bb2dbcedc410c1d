//! Zstandard (RFC 8878), and the seek table of its seekable form.

use super::Role::{Checksum, Header, Index, Length, Magic, Payload};
use super::cursor::{Step, Stop};
use super::walk::Walk;
use super::{Mapper, skippable};

pub const MAPPER: Mapper = Mapper { formats: &["zstd", "zstd-seekable"], walk, reseal: None };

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
    loop {
        let start = walk.at();
        if walk.sees(MAGIC)? {
            frame(walk)?;
        } else if let Some((frames, checksums)) = seek_table_shape(walk)? {
            walk.claim("zstd-seekable");
            seek_table(walk, frames, checksums)?;
        } else if skippable::starts_at(&mut walk.file, start)? {
            skippable::frame(walk)?;
        } else {
            return Ok(());
        }
        walk.unit_from(start);
    }
}

fn frame(walk: &mut Walk) -> Step {
    walk.take(4, "magic", Magic)?;
    let descriptor = walk.le(1, "frame-descriptor", Header)? as usize;
    let single_segment = u64::from(descriptor & 0x20 != 0);
    walk.fields(&[
        (1 - single_segment, "window-size", Header),
        ([0, 1, 2, 4][descriptor & 3], "dictionary-id", Header),
        ([single_segment, 2, 4, 8][descriptor >> 6], "content-size", Length),
    ])?;
    loop {
        let start = walk.at();
        let header = walk.le(3, "block-header", Length)?;
        match header >> 1 & 3 {
            0 => walk.take(header >> 3, "raw-block", Payload)?,
            1 => walk.take(1, "run-block", Payload)?,
            2 => walk.take(header >> 3, "compressed-block", Payload)?,
            _ => return Err(Stop::Odd("a block is of the reserved type")),
        }
        walk.block_from(start);
        if header & 1 != 0 {
            return walk.take(if descriptor & 4 != 0 { 4 } else { 0 }, "content-checksum", Checksum);
        }
    }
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
