//! Arrow IPC, as a file (Feather 2) and as a stream. Field numbers are those of `Message.fbs` and `File.fbs`.

mod flatbuffer;
mod schema;

use flatbuffer::Table;
use schema::Buffer;

use super::Role::{Header, Index, Length, Magic, Padding, Payload, Trailer};
use super::blame::{Cause, Guard, Rules, part};
use super::cursor::{Step, Stop, require, within_limit};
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
    fills_the_file: true,
    splits_data: true,
    ..Rules::DEFAULT
};

const MAGIC: &[u8] = b"ARROW1";
/// What a message starts with, except in files from before Arrow 0.15.
const CONTINUATION: &[u8] = &[0xff; 4];
const END_OF_STREAM: &[u8] = b"\xff\xff\xff\xff\0\0\0\0";
const MAX_METADATA: u64 = 16 << 20;
/// The footer's length and the magic number, which close a file.
const FILE_END_SIZE: u64 = 10;
/// The uncompressed length, -1, of a buffer that was left as it is.
const LEFT_UNCOMPRESSED: u64 = u64::MAX;
const MALFORMED: Stop = Stop::Odd("a message lacks its header");

// The fields of each table.
const MESSAGE_VERSION: usize = 0;
const MESSAGE_HEADER_TYPE: usize = 1;
const MESSAGE_HEADER: usize = 2;
const MESSAGE_BODY_LENGTH: usize = 3;
const FOOTER_SCHEMA: usize = 1;
const FOOTER_DICTIONARIES: usize = 2;
const FOOTER_RECORD_BATCHES: usize = 3;
const DICTIONARY_DATA: usize = 1;
const BATCH_LENGTH: usize = 0;
const BATCH_NODES: usize = 1;
const BATCH_BUFFERS: usize = 2;
const BATCH_COMPRESSION: usize = 3;

// The sizes of the structs `Block`, `FieldNode` and `Buffer`.
const BLOCK_SIZE: usize = 24;
const FIELD_NODE_SIZE: usize = 16;
const BUFFER_SIZE: usize = 16;

// Values of `MetadataVersion` and `MessageHeader`.
const V4: u64 = 3;
const V5: u64 = 4;
const SCHEMA: u64 = 1;
const DICTIONARY_BATCH: u64 = 2;
const RECORD_BATCH: u64 = 3;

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
    if message.number(MESSAGE_HEADER_TYPE, 1)? != SCHEMA
        || !matches!(message.number(MESSAGE_VERSION, 2)?, V4 | V5)
    {
        return Ok(());
    }
    walk.claim("arrow-stream");
    let schema = message.table(MESSAGE_HEADER)?.ok_or(MALFORMED)?;
    stream(walk, &schema::buffers(schema, first.len())?)
}

fn file(walk: &mut Walk) -> Step {
    walk.fields(&[(6, "magic", Magic), (2, "padding", Padding)])?;
    let footer_end = walk.file.len.saturating_sub(FILE_END_SIZE);
    require(walk.file.has(footer_end + 4, MAGIC)?, "it has no footer")?;
    let size = walk.file.le(footer_end, 4)?;
    let start = footer_end.checked_sub(size).ok_or(Stop::Odd("the footer is longer than the file"))?;
    let bytes = metadata(walk, start, size)?;
    let footer = Table::root(&bytes)?;

    let buffers = schema::buffers(footer.table(FOOTER_SCHEMA)?.ok_or(MALFORMED)?, bytes.len())?;
    let lists =
        [footer.vector(FOOTER_DICTIONARIES, BLOCK_SIZE)?, footer.vector(FOOTER_RECORD_BATCHES, BLOCK_SIZE)?];
    // Each block starts with the offset of its message.
    let blocks = lists.iter().flat_map(|list| list.clone().step_by(BLOCK_SIZE));
    let mut offsets = blocks.map(|at| footer.read(at, 8)).collect::<Step<Vec<_>>>()?;
    offsets.sort_unstable();

    // Readers take the schema from the footer, and writers differ in how they frame this copy.
    walk.until(offsets.first().copied().unwrap_or(start), "schema", Header)?;
    for offset in offsets {
        walk.until(offset, "padding", Padding)?;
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
        walk.valid_end();
        // Later batches depend on a dictionary, so from there on no message stands alone.
        if !has_dictionaries {
            walk.seam();
        }
    }
    walk.take(walk.left().min(END_OF_STREAM.len() as u64), "end-of-stream", Trailer)
}

fn metadata(walk: &mut Walk, at: u64, size: u64) -> Step<Vec<u8>> {
    within_limit(size <= MAX_METADATA, "the metadata is longer than 16 MiB")?;
    Ok(walk.file.bytes(at, size)?.to_vec())
}

/// Names the next message, and returns its type.
fn message(walk: &mut Walk, buffers: &[Buffer]) -> Step<u64> {
    let start = walk.at();
    if walk.sees(CONTINUATION)? {
        walk.take(4, "continuation", Magic)?;
    }
    let size = walk.le(4, "metadata-length", Length)?;
    let bytes = metadata(walk, walk.at(), size)?;
    let message = Table::root(&bytes)?;
    let kind = message.number(MESSAGE_HEADER_TYPE, 1)?;
    let header = message.table(MESSAGE_HEADER)?.ok_or(MALFORMED)?;
    let body = walk.at() + size;
    let end = body.saturating_add(message.number(MESSAGE_BODY_LENGTH, 8)?);

    match kind {
        RECORD_BATCH => batch(walk, header, body, buffers)?,
        DICTIONARY_BATCH => batch(walk, header.table(DICTIONARY_DATA)?.ok_or(MALFORMED)?, body, &[])?,
        _ => walk.until(body, "schema", Header)?,
    }
    walk.until(end, "padding", Padding)?;
    walk.unit_from(start);
    Ok(kind)
}

/// Names a batch's metadata, which comes next, and the buffers in its body.
fn batch(walk: &mut Walk, batch: Table, body: u64, kinds: &[Buffer]) -> Step {
    let buffers = batch.vector(BATCH_BUFFERS, BUFFER_SIZE)?;
    let rows = batch.place(BATCH_LENGTH)?.map_or(0..0, |at| at..at + 8);
    let mut layout = Layout::new(walk);
    for (range, name, role) in [
        (rows, "row-count", Length),
        (batch.vector(BATCH_NODES, FIELD_NODE_SIZE)?, "column-lengths", Length),
        (buffers.clone(), "buffer-places", Index),
    ] {
        layout.add(walk.at() + range.start as u64, range.len() as u64, name, role)?;
    }
    layout.finish(walk, body, ("batch-metadata", Header))?;

    let is_compressed = batch.place(BATCH_COMPRESSION)?.is_some();
    for (index, at) in buffers.step_by(BUFFER_SIZE).enumerate() {
        // A `Buffer` is an offset in the body, and then a length.
        let len = batch.read(at + 8, 8)?;
        if len == 0 {
            continue;
        }
        walk.until(body.saturating_add(batch.read(at, 8)?), "padding", Padding)?;
        let end = walk.at().saturating_add(len);
        let (name, guard) = match kinds.get(index) {
            Some(Buffer::Validity) => ("validity", Guard::Encoded),
            Some(Buffer::Offsets) => ("value-offsets", Guard::Encoded),
            Some(Buffer::Numbers) => ("values", Guard::Free),
            Some(Buffer::Other) | None => ("values", Guard::Encoded),
        };
        let is_compressed = is_compressed && walk.le(8, "uncompressed-length", Length)? != LEFT_UNCOMPRESSED;
        let start = walk.at();
        walk.until(end, name, Payload)?;
        if is_compressed {
            codec::guard(walk, start..end)?;
        } else {
            walk.guard_from(guard, start);
        }
    }
    Ok(())
}
