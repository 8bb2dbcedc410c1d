//! Arrow IPC, as a file (Feather 2) and as a stream. Field numbers are those of `Message.fbs` and `File.fbs`.

mod flatbuffer;
mod schema;

use flatbuffer::Table;
use schema::Buffer;

use super::Role::{Header, Index, Length, Magic, Padding, Payload, Trailer};
use super::blame::{Cause, Guard, Rules, part};
use super::cursor::{Step, Stop, require};
use super::layout::Layout;
use super::walk::Walk;
use super::{Mapper, codec};

pub const MAPPER: Mapper = Mapper { formats: &["arrow", "arrow-stream"], walk, reseal: None, rules: &RULES };

const RULES: Rules = Rules {
    guards: &[
        (Guard::Fixed, &["magic", "end-magic", "continuation"]),
        // The batch, its columns and their buffers must agree on the number of rows.
        (Guard::Stated, &["row-count"]),
    ],
    part: part!("message"),
    checksum: "this file's compressed buffers have checksums, and the reader did not check them",
    cut: Some(Cause::reader(
        "cut inside a message",
        "each message states its size, and a file closes with a footer, so refuse input that ends before them",
    )),
    unprotected: Cause::format(
        "unprotected column data",
        "Arrow IPC has no checksum, so keep a hash of the file, or store Parquet with page checksums",
    ),
    ..Rules::DEFAULT
};

const MAGIC: &[u8] = b"ARROW1";
const CONTINUATION: &[u8] = &[0xff; 4];
const END_OF_STREAM: &[u8] = b"\xff\xff\xff\xff\0\0\0\0";
const METADATA_MOST: u64 = 16 << 20;
const SCHEMA: u64 = 1;
const DICTIONARY_BATCH: u64 = 2;
const RECORD_BATCH: u64 = 3;
const BLOCK: usize = 24;
const MALFORMED: Stop = Stop::Odd("a message lacks its header");

fn walk(walk: &mut Walk) -> Step {
    if walk.sees(b"ARROW1\0\0")? {
        walk.claim("arrow");
        return file(walk);
    }
    if !walk.sees(CONTINUATION)? {
        return Ok(());
    }
    let size = walk.file.le(4, 4)?;
    let first = metadata(walk, 8, size)?;
    let message = Table::root(&first)?;
    // A stream has no magic number, but starts with a schema in metadata version 4 or 5.
    if message.number(1, 1)? != SCHEMA || !matches!(message.number(0, 2)?, 3 | 4) {
        return Ok(());
    }
    walk.claim("arrow-stream");
    stream(walk, &schema::buffers(message.table(2)?.ok_or(MALFORMED)?, first.len())?)
}

fn file(walk: &mut Walk) -> Step {
    walk.fields(&[(6, "magic", Magic), (2, "padding", Padding)])?;
    let footer_end = walk.file.len.saturating_sub(10);
    require(walk.file.has(footer_end + 4, MAGIC)?, "it has no footer")?;
    let size = walk.file.le(footer_end, 4)?;
    let start = footer_end.checked_sub(size).ok_or(Stop::Odd("the footer is longer than the file"))?;
    let bytes = metadata(walk, start, size)?;
    let footer = Table::root(&bytes)?;
    let buffers = schema::buffers(footer.table(1)?.ok_or(MALFORMED)?, bytes.len())?;
    let lists = [footer.vector(2, BLOCK)?, footer.vector(3, BLOCK)?];
    let blocks = lists.iter().flat_map(|list| list.clone().step_by(BLOCK));
    let mut offsets = blocks.map(|at| footer.read(at, 8)).collect::<Step<Vec<_>>>()?;
    offsets.sort_unstable();

    // Readers take the schema from the footer, and writers differ in how they frame this copy.
    walk.until(offsets.first().map_or(start, |&first| first), "schema", Header)?;
    for offset in offsets {
        walk.until(offset, "padding", Padding)?;
        walk.guard_from(Guard::Counted, 0);
        message(walk, &buffers)?;
    }
    walk.until(start, "end-of-stream", Trailer)?;
    let mut layout = Layout::new(walk);
    for list in lists {
        layout.add(start + list.start as u64, list.len() as u64, "footer-blocks", Index)?;
    }
    layout.finish(walk, footer_end, ("footer", Trailer))?;
    walk.fields(&[(4, "footer-length", Length), (6, "end-magic", Magic)])
}

fn stream(walk: &mut Walk, buffers: &[Buffer]) -> Step {
    let mut has_dictionaries = false;
    while walk.left() > 0 && !walk.sees(END_OF_STREAM)? {
        has_dictionaries |= message(walk, buffers)? == DICTIONARY_BATCH;
        // The end mark is optional.
        walk.may_end();
        if !has_dictionaries {
            walk.seam();
        }
    }
    walk.take(walk.left().min(8), "end-of-stream", Trailer)
}

fn metadata(walk: &mut Walk, at: u64, size: u64) -> Step<Vec<u8>> {
    require(size <= METADATA_MOST, "the metadata is longer than 16 MiB")?;
    Ok(walk.file.bytes(at, size)?.to_vec())
}

/// Returns the message's type.
fn message(walk: &mut Walk, buffers: &[Buffer]) -> Step<u64> {
    let start = walk.at();
    if walk.sees(CONTINUATION)? {
        walk.take(4, "continuation", Magic)?;
    }
    let size = walk.le(4, "metadata-length", Length)?;
    let bytes = metadata(walk, walk.at(), size)?;
    let message = Table::root(&bytes)?;
    let kind = message.number(1, 1)?;
    let header = message.table(2)?.ok_or(MALFORMED)?;
    let body = walk.at() + size;
    let end = body.saturating_add(message.number(3, 8)?);
    match kind {
        RECORD_BATCH => batch(walk, header, body, buffers)?,
        DICTIONARY_BATCH => batch(walk, header.table(1)?.ok_or(MALFORMED)?, body, &[])?,
        _ => walk.until(body, "schema", Header)?,
    }
    walk.until(end, "padding", Padding)?;
    walk.unit_from(start);
    Ok(kind)
}

/// Names a batch's metadata, which comes next, and the buffers in its body.
fn batch(walk: &mut Walk, batch: Table, body: u64, kinds: &[Buffer]) -> Step {
    let buffers = batch.vector(2, 16)?;
    let rows = batch.place(0)?.map_or(0..0, |at| at..at + 8);
    let mut layout = Layout::new(walk);
    for (range, name, role) in [
        (rows, "row-count", Length),
        (batch.vector(1, 16)?, "column-lengths", Length),
        (buffers.clone(), "buffer-places", Index),
    ] {
        layout.add(walk.at() + range.start as u64, range.len() as u64, name, role)?;
    }
    layout.finish(walk, body, ("batch-metadata", Header))?;

    let is_compressed = batch.place(3)?.is_some();
    for (index, at) in buffers.step_by(16).enumerate() {
        let len = batch.read(at + 8, 8)?;
        if len == 0 {
            continue;
        }
        walk.until(body.saturating_add(batch.read(at, 8)?), "padding", Padding)?;
        let end = walk.at().saturating_add(len);
        let (name, mut guard) = match kinds.get(index) {
            Some(Buffer::Validity) => ("validity", Guard::Encoded),
            Some(Buffer::Offsets) => ("value-offsets", Guard::Encoded),
            Some(Buffer::Numbers) => ("values", Guard::Free),
            Some(Buffer::Other) | None => ("values", Guard::Encoded),
        };
        // A length of -1 marks a buffer that was left uncompressed.
        if is_compressed && walk.le(8, "uncompressed-length", Length)? != u64::MAX {
            let at = walk.at();
            guard = codec::guard(&mut walk.file, at)?;
        }
        let start = walk.at();
        walk.until(end, name, Payload)?;
        walk.guard_from(guard, start);
    }
    Ok(())
}
