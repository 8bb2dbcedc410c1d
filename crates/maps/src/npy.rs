//! NumPy's arrays. Saving twice to one open file puts one after the other.

use std::ops::Range;

use memchr::memmem;

use super::Mapper;
use super::Role::{self, Header, Length, Magic, Padding, Payload};
use super::blame::{Cause, Guard, Rules, part};
use super::cursor::{Step, Stop, within_limit};
use super::walk::Walk;

pub const MAPPER: Mapper = Mapper { formats: &["npy"], walk, reseal: None, rules: &RULES };

const RULES: Rules = Rules {
    guards: &[(Guard::Fixed, &["magic"]), (Guard::Encoded, &["array-header", "dtype"])],
    part: part!("array"),
    cut: Some(Cause::reader(
        "shorter than its header says",
        "the header states the array's shape and type, so refuse a file that holds less",
    )),
    unprotected: Cause::format(
        "unprotected array data",
        "npy has no checksum, so save it with `numpy.savez`, whose zip members have one",
    ),
    fills_the_file: true,
    ..Rules::DEFAULT
};

const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_HEADER: u64 = 1 << 20;

fn walk(walk: &mut Walk) -> Step {
    while walk.sees(MAGIC)? {
        walk.claim("npy");
        let start = walk.at();
        walk.seam();
        array(walk)?;
        walk.unit_from(start);
        walk.seam();
        walk.valid_end();
    }
    Ok(())
}

fn array(walk: &mut Walk) -> Step {
    walk.take(6, "magic", Magic)?;
    let major = walk.be(2, "version", Header)? >> 8;
    let size = walk.le(if major == 1 { 2 } else { 4 }, "header-length", Length)?;
    within_limit(size <= MAX_HEADER, "the header is longer than 1 MiB")?;
    let at = walk.at();
    let text = walk.file.bytes(at, size)?.to_vec();

    // The header is the text of a Python dictionary.
    let shape = value(&text, b"'shape':", b'(', b')').ok_or(Stop::Odd("the header states no shape"))?;
    // A structured type is a list, and has no single width.
    let dtype = value(&text, b"'descr':", b'\'', b'\'').filter(|dtype| dtype.end < shape.start);
    if let Some(dtype) = &dtype {
        header_field(walk, at, dtype, "dtype", Header)?;
    }
    header_field(walk, at, &shape, "shape", Length)?;
    header_field(walk, at, &(text.trim_ascii_end().len()..text.len()), "header-padding", Padding)?;

    let data = walk.at();
    let item = dtype.and_then(|dtype| item(&text[dtype]));
    let Some(((width, guard), count)) = item.zip(count(&text[shape.clone()])) else {
        // The size of the data is unknown, so it is taken to fill the file.
        walk.guard(Guard::Encoded, data..walk.file.len);
        return walk.until(walk.file.len, "array-data", Payload);
    };
    walk.take(width.saturating_mul(count), "array-data", Payload)?;
    walk.guard_from(guard, data);
    Ok(())
}

/// Names `range` of the header's text, which starts at `text_at`, and the text before it.
fn header_field(walk: &mut Walk, text_at: u64, range: &Range<usize>, name: &'static str, role: Role) -> Step {
    walk.until(text_at + range.start as u64, "array-header", Header)?;
    walk.until(text_at + range.end as u64, name, role)
}

/// What stands between `open` and `close`, right after `key`.
fn value(text: &[u8], key: &[u8], open: u8, close: u8) -> Option<Range<usize>> {
    let rest = text[memmem::rfind(text, key)? + key.len()..].trim_ascii_start().strip_prefix(&[open])?;
    let start = text.len() - rest.len();
    Some(start..start + memchr::memchr(close, rest)?)
}

/// The width and guard of a type such as `<f8` or `<M8[ns]`.
fn item(dtype: &[u8]) -> Option<(u64, Guard)> {
    let [_order, kind, rest @ ..] = dtype else { return None };
    let size: u64 = str::from_utf8(rest).ok()?.split('[').next()?.parse().ok()?;
    match kind {
        // The size of a string counts UTF-32 code points. Those, and booleans, allow only some values.
        b'U' => Some((size.checked_mul(4)?, Guard::Encoded)),
        b'b' => Some((size, Guard::Encoded)),
        b'i' | b'u' | b'f' | b'c' | b'm' | b'M' | b'S' | b'V' => Some((size, Guard::Free)),
        _ => None,
    }
}

/// The number of items in an array of a shape such as `3, 4`.
fn count(shape: &[u8]) -> Option<u64> {
    let mut count = 1_u64;
    for size in str::from_utf8(shape).ok()?.split(',').map(str::trim).filter(|size| !size.is_empty()) {
        count = count.checked_mul(size.parse().ok()?)?;
    }
    Some(count)
}
