//! safetensors: a length, a JSON header, and the tensors' bytes.

use std::collections::BTreeMap;
use std::ops::Range;

use memchr::memmem;
use serde_json::Value;
use serde_json::value::RawValue;

use super::Mapper;
use super::Role::{self, Header, Index, Length, Padding};
use super::blame::{Cause, Guard, Rules, part};
use super::cursor::{Step, within_limit};
use super::layout::{Layout, span};
use super::walk::Walk;

pub const MAPPER: Mapper = Mapper { formats: &["safetensors"], walk, reseal: None, rules: &RULES };

const RULES: Rules = Rules {
    guards: &[(Guard::Encoded, &["tensor-info"])],
    part: part!("tensor"),
    cut: Some(Cause::reader(
        "shorter than its header says",
        "the header states where each tensor ends, so refuse a file that holds less",
    )),
    unprotected: Cause::format(
        "unprotected tensor data",
        "safetensors has no checksum, so keep a hash of the file and check it before loading",
    ),
    fills_the_file: true,
    ..Rules::DEFAULT
};

const NO_JSON: Cause =
    Cause::reader("broken header ignored", "the header is not valid JSON, so pass that error on");
const WRONG_PLACES: Cause = Cause::contradiction(
    "the tensors' offsets must fit their shapes and leave no gap, so refuse a file where they do not",
);

const LENGTH_SIZE: u64 = 8;
const MAX_HEADER: u64 = 32 << 20;

fn walk(walk: &mut Walk) -> Step {
    // There is no magic number. The top half of the length is zero, and JSON that lists offsets follows.
    if !walk.file.has(4, b"\0\0\0\0{")? {
        return Ok(());
    }
    let size = walk.file.le(0, LENGTH_SIZE)?;
    let text = walk.file.up_to(LENGTH_SIZE, size.min(MAX_HEADER))?.to_vec();
    if lists(&text, b"\"data_offsets\"").next().is_none() {
        return Ok(());
    }
    walk.claim("safetensors");
    walk.take(LENGTH_SIZE, "header-length", Length)?;
    within_limit(size <= MAX_HEADER, "the header is longer than 32 MiB")?;

    let mut header = Layout::new(walk);
    let mut tensors = Layout::new(walk);
    for list in lists(&text, b"\"shape\"") {
        header_field(&mut header, &list, "shape", Length)?;
    }
    for list in lists(&text, b"\"data_offsets\"") {
        header_field(&mut header, &list, "data-offsets", Index)?;
    }
    let mut places = tensor_places(walk, &text);
    places.sort_unstable_by_key(|(place, _)| (place.start, place.end));
    let mut end = 0;
    for (place, guard) in places {
        walk.expect_that(place.start == end, WRONG_PLACES);
        end = place.end;
        let data = span(place.start.saturating_add(LENGTH_SIZE + size), end.saturating_sub(place.start));
        tensors.add_data(walk, data, "tensor-data", Some(guard))?;
    }
    header_field(&mut header, &(text.trim_ascii_end().len()..text.len()), "header-padding", Padding)?;
    header.finish(walk, LENGTH_SIZE + size, ("tensor-info", Header))?;
    tensors.finish(walk, 0, ("unreferenced", Padding))
}

/// Where each tensor lies within the data, and its guard.
fn tensor_places(walk: &mut Walk, text: &[u8]) -> Vec<(Range<u64>, Guard)> {
    // Each entry is parsed alone, since a large header would take much memory as a whole.
    let entries = serde_json::from_slice::<BTreeMap<String, &RawValue>>(text);
    walk.expect_that(entries.is_ok(), NO_JSON);
    let mut places = Vec::new();
    for (name, entry) in entries.unwrap_or_default() {
        if name == "__metadata__" {
            continue;
        }
        let entry: Value = serde_json::from_str(entry.get()).unwrap_or_default();
        let offsets = &entry["data_offsets"];
        let Some((start, end)) = offsets[0].as_u64().zip(offsets[1].as_u64()) else { continue };
        let dtype = entry["dtype"].as_str().unwrap_or_default();
        if let Some(bits) = size_in_bits(dtype, &entry["shape"]) {
            walk.expect_that(end.checked_sub(start) == Some(bits.div_ceil(8)), WRONG_PLACES);
        }
        // A boolean has only two valid values.
        places.push((start..end, if dtype == "BOOL" { Guard::Encoded } else { Guard::Free }));
    }
    places
}

/// The first number in a type's name is its width, as in `F32` and `F8_E4M3`.
fn size_in_bits(dtype: &str, shape: &Value) -> Option<u64> {
    let digits = dtype.trim_start_matches(char::is_alphabetic).split('_').next()?;
    let width = if dtype == "BOOL" { 8 } else { digits.parse().ok()? };
    shape.as_array()?.iter().try_fold(width, |bits: u64, len| bits.checked_mul(len.as_u64()?))
}

/// Names `range` of the JSON text.
fn header_field(header: &mut Layout, range: &Range<usize>, name: &'static str, role: Role) -> Step {
    header.add(LENGTH_SIZE + range.start as u64, range.len() as u64, name, role)?;
    Ok(())
}

/// Finds each list of numbers that has this key, and gives the range between its brackets.
///
/// A plain search is enough, since within a JSON string the key's quotes would be escaped.
fn lists<'a>(text: &'a [u8], key: &'a [u8]) -> impl Iterator<Item = Range<usize>> {
    memmem::find_iter(text, key).filter_map(|at| {
        let value = text[at + key.len()..].trim_ascii_start().strip_prefix(b":")?;
        let inside = value.trim_ascii_start().strip_prefix(b"[")?;
        let start = text.len() - inside.len();
        let len =
            inside.iter().position(|byte| !matches!(byte, b'0'..=b'9' | b',' | b'\t'..=b'\r' | b' '))?;
        (inside[len] == b']').then_some(start..start + len)
    })
}
