//! Apache ORC. Field numbers are those of the format's `orc_proto.proto`.

use std::io::Read;

use flate2::read::DeflateDecoder;

use super::Mapper;
use super::Role::{Index, Length, Magic, Padding, Payload, Trailer};
use super::blame::{Cause, Guard, Rules, part};
use super::cursor::{Step, Stop, varint_value, within_limit};
use super::walk::Walk;

pub const MAPPER: Mapper = Mapper { formats: &["orc"], walk, reseal: None, rules: &RULES };

const RULES: Rules = Rules {
    guards: &[(Guard::Fixed, &["magic", "end-magic"]), (Guard::Encoded, &["stripe-data"])],
    part: part!("stripe"),
    cut: Some(Cause::reader("cut short", "an ORC file closes with its footer, so refuse one that lacks it")),
    unprotected: Cause::format(
        "unprotected column data",
        "ORC has no checksum, so keep a hash of the file, or store Parquet with page checksums",
    ),
    walk_is_strict: false,
    splits_data: true,
    ..Rules::DEFAULT
};

const MAGIC: &[u8] = b"ORC";
const MAX_FOOTER: u64 = 16 << 20;
const MALFORMED: Stop = Stop::Odd("the footer does not decode");
/// The number of the footer's field `stripes`.
const STRIPES_FIELD: u64 = 3;

// Values of `CompressionKind`.
const NONE: u64 = 0;
const ZLIB: u64 = 1;
const ZSTD: u64 = 5;

// The wire types of Protocol Buffers.
const VARINT: u64 = 0;
const FIXED_64: u64 = 1;
const LENGTH_DELIMITED: u64 = 2;
const FIXED_32: u64 = 5;
const MAX_VARINT_BYTES: usize = 10;

fn walk(walk: &mut Walk) -> Step {
    // Text may start with these letters too, so the end must agree.
    let last = walk.file.len.saturating_sub(1);
    if !walk.sees(MAGIC)? || last < 6 || !walk.file.has(last - 3, MAGIC)? {
        return Ok(());
    }
    // The file is read backwards: its last byte leads to the postscript, and that to the footer.
    let size = walk.file.le(last, 1)?;
    let postscript = last.checked_sub(size).ok_or(MALFORMED)?;
    let [_, footer_size, codec, _, _, statistics_size] = numbers(walk.file.bytes(postscript, size)?)?;
    walk.claim("orc");
    walk.take(3, "magic", Magic)?;
    let footer = postscript.checked_sub(footer_size).ok_or(MALFORMED)?;
    let statistics = footer.checked_sub(statistics_size).ok_or(MALFORMED)?;
    within_limit(footer_size <= MAX_FOOTER, "the footer is longer than 16 MiB")?;

    if matches!(codec, NONE | ZLIB | ZSTD) {
        let bytes = decompress(walk.file.bytes(footer, footer_size)?, codec)?;
        each_field(
            &bytes,
            |number, _, bytes| if number == STRIPES_FIELD { stripe(walk, bytes) } else { Ok(()) },
        )?;
        walk.until(statistics, "padding", Padding)?;
    } else {
        walk.note("the footer's codec is neither zlib nor zstd, so the stripes are one region");
        walk.until(statistics, "stripe-data", Payload)?;
    }
    walk.until(footer, "stripe-statistics", Index)?;
    walk.until(postscript, "footer", Trailer)?;
    walk.until(last - 3, "postscript", Trailer)?;
    walk.fields(&[(3, "end-magic", Magic), (1, "postscript-length", Length)])
}

fn stripe(walk: &mut Walk, information: &[u8]) -> Step {
    let [_, offset, index, data, footer, _] = numbers(information)?;
    walk.until(offset, "padding", Padding)?;
    walk.fields(&[
        (index, "row-index", Index),
        (data, "stripe-data", Payload),
        (footer, "stripe-footer", Index),
    ])?;
    walk.unit_from(offset);
    Ok(())
}

/// Compressed bytes come in chunks, each after its length and a bit that says it was left as it is.
fn decompress(mut bytes: &[u8], codec: u64) -> Step<Vec<u8>> {
    if codec == NONE {
        return Ok(bytes.to_vec());
    }
    let mut plain = Vec::new();
    while let Some((&[low, middle, high], rest)) = bytes.split_first_chunk() {
        let header = u32::from_le_bytes([low, middle, high, 0]) as usize;
        let (chunk, rest) = rest.split_at_checked(header >> 1).ok_or(MALFORMED)?;
        let is_original = header & 1 != 0;
        let reader: Box<dyn Read> = match codec {
            _ if is_original => Box::new(chunk),
            ZLIB => Box::new(DeflateDecoder::new(chunk)),
            _ => Box::new(zstd::Decoder::with_buffer(chunk).map_err(Stop::Io)?),
        };
        reader.take(MAX_FOOTER - plain.len() as u64).read_to_end(&mut plain).map_err(|_| MALFORMED)?;
        within_limit((plain.len() as u64) < MAX_FOOTER, "the footer is longer than 16 MiB")?;
        bytes = rest;
    }
    Ok(plain)
}

/// The integer fields 1 to 5 of a message, each at the index of its number.
fn numbers(message: &[u8]) -> Step<[u64; 6]> {
    let mut values = [0; 6];
    each_field(message, |number, value, _| {
        if let Some(slot) = values.get_mut(number as usize) {
            *slot = value;
        }
        Ok(())
    })?;
    Ok(values)
}

/// Shows each field of a Protocol Buffers message to `visit`: its number, and its integer or its bytes.
fn each_field(mut message: &[u8], mut visit: impl FnMut(u64, u64, &[u8]) -> Step) -> Step {
    while !message.is_empty() {
        let key = varint(&mut message)?;
        let (field, wire_type) = (key >> 3, key & 7);
        let (value, len) = match wire_type {
            VARINT => (varint(&mut message)?, 0),
            FIXED_64 => (0, 8),
            LENGTH_DELIMITED => (0, varint(&mut message)?),
            FIXED_32 => (0, 4),
            _ => return Err(MALFORMED),
        };
        visit(field, value, message.split_off(..len as usize).ok_or(MALFORMED)?)?;
    }
    Ok(())
}

fn varint(bytes: &mut &[u8]) -> Step<u64> {
    let last = bytes.iter().take(MAX_VARINT_BYTES).position(|&byte| byte < 0x80).ok_or(MALFORMED)?;
    let groups = bytes.split_off(..=last).ok_or(MALFORMED)?;
    Ok(varint_value(groups))
}
