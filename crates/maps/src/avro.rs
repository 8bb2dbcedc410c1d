//! Avro's object container files.

use super::Role::{self, Checksum, Header, Length, Magic, Payload};
use super::blame::{Cause, CheckKind, Codec, Content, Guard, Rules};
use super::cursor::{Step, require, unzigzag};
use super::walk::Walk;
use super::{Mapper, codec};

pub const MAPPER: Mapper = Mapper { formats: &["avro"], walk, reseal: None, rules: &RULES };

const RULES: Rules = Rules {
    guards: &[
        (Guard::Fixed, &["magic", "sync-marker"]),
        // The records must fill their block exactly.
        (Guard::Stated, &["record-count"]),
        (Guard::Encoded, &["schema"]),
    ],
    checksum: "this file's codec has a checksum for each block, and the reader did not check it",
    cut: Some(Cause::reader(
        "cut inside a block",
        "an Avro block states its size and closes with a sync marker, so refuse input that ends before it",
    )),
    unprotected: Cause::format(
        "no block checksum",
        "write it with a codec that has a checksum: snappy, bzip2 or xz",
    ),
    splits_data: true,
    ..Rules::DEFAULT
};

const SYNC_SIZE: u64 = 16;
/// Enough of a string to tell the keys and the codecs that matter here.
const TEXT_PREFIX: u64 = 32;

fn walk(walk: &mut Walk) -> Step {
    if !walk.sees(b"Obj\x01")? {
        return Ok(());
    }
    walk.claim("avro");
    walk.take(4, "magic", Magic)?;
    let codec = metadata(walk)?;
    let at = walk.at();
    let sync = walk.file.bytes(at, SYNC_SIZE)?.to_vec();
    loop {
        require(walk.sees(&sync)?, "a block does not end with the sync marker")?;
        walk.take(SYNC_SIZE, "sync-marker", Magic)?;
        walk.seam();
        walk.valid_end();
        if walk.left() == 0 {
            return Ok(());
        }
        let start = walk.at();
        block(walk, &codec)?;
        walk.unit(start..walk.file.len.min(walk.at() + SYNC_SIZE));
    }
}

/// Names the header's map of metadata, and returns the codec's name.
fn metadata(walk: &mut Walk) -> Step<Vec<u8>> {
    let mut codec = b"null".to_vec();
    loop {
        let count = long(walk, "metadata-length", Length)?;
        if count == 0 {
            return Ok(codec);
        }
        // The map comes in blocks. A negative count means that the block's size follows.
        if count < 0 {
            let _size_in_bytes = long(walk, "metadata-length", Length)?;
        }
        for _ in 0..count.unsigned_abs() {
            let name = match &text(walk, "metadata")?[..] {
                b"avro.schema" => "schema",
                b"avro.codec" => "codec",
                _ => "metadata",
            };
            let value = text(walk, name)?;
            if name == "codec" {
                codec = value;
            }
        }
    }
}

/// Names a string, and returns its first bytes.
fn text(walk: &mut Walk, name: &'static str) -> Step<Vec<u8>> {
    let len = long(walk, "metadata-length", Length)?.unsigned_abs();
    let at = walk.at();
    walk.take(len, name, Header)?;
    Ok(walk.file.bytes(at, len.min(TEXT_PREFIX))?.to_vec())
}

fn block(walk: &mut Walk, codec: &[u8]) -> Step {
    long(walk, "record-count", Length)?;
    let size = long(walk, "block-size", Length)?.unsigned_abs();
    let data = walk.at();
    let crc_size = if codec == b"snappy" { 4 } else { 0 };
    walk.take(size.saturating_sub(crc_size), "block-data", Payload)?;
    let data = data..walk.at();
    match codec {
        b"snappy" => {
            let crc32 = Some(walk.be(crc_size, "block-crc32", Checksum)? as u32);
            walk.guard_from(Guard::Checked, data.start);
            walk.check(data, CheckKind::Decodes(Codec::Snappy, Content { crc32, ..Content::ANY }));
        }
        b"deflate" => {
            walk.guard(Guard::Encoded, data.clone());
            walk.check(data, CheckKind::decodes(Codec::Deflate));
        }
        b"null" => walk.guard(Guard::Encoded, data),
        _ => codec::guard(walk, data)?,
    }
    Ok(())
}

/// Names and returns Avro's `long`, a zigzag varint.
fn long(walk: &mut Walk, name: &'static str, role: Role) -> Step<i64> {
    let mut end = walk.at();
    let zigzag = walk.file.varint(&mut end)?;
    walk.until(end, name, role)?;
    Ok(unzigzag(zigzag))
}
