//! safetensors: a length, a JSON header, and the tensors' bytes.

use std::ops::Range;

use memchr::memmem;

use super::Mapper;
use super::Role::{self, Header, Index, Length, Padding};
use super::blame::{Cause, Guard, Rules, part};
use super::cursor::{Step, require};
use super::layout::{Layout, span};
use super::walk::Walk;

pub const MAPPER: Mapper = Mapper { formats: &["safetensors"], walk, reseal: None, rules: &RULES };

const RULES: Rules = Rules {
    // The offsets must tile the data, and each tensor's must fit its shape.
    guards: &[
        (Guard::Stated, &["header-length", "shape", "data-offsets"]),
        (Guard::Encoded, &["tensor-info"]),
    ],
    part: part!("tensor"),
    cut: Some(Cause::reader(
        "shorter than its header says",
        "the header states where each tensor ends, so refuse a file that holds less",
    )),
    unprotected: Cause::format(
        "unprotected tensor data",
        "safetensors has no checksum, so keep a hash of the file and check it before loading",
    ),
    ..Rules::DEFAULT
};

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
    require(size <= MAX_HEADER, "the header is longer than 32 MiB")?;

    let mut header = Layout::new(walk);
    let mut tensors = Layout::new(walk);
    for list in lists(&text, b"\"shape\"") {
        header_field(&mut header, &list, "shape", Length)?;
    }
    for list in lists(&text, b"\"data_offsets\"") {
        header_field(&mut header, &list, "data-offsets", Index)?;
        if let Some((start, end)) = pair(&text[list]) {
            let data = span(start.saturating_add(LENGTH_SIZE + size), end.saturating_sub(start));
            tensors.add_data(walk, data, "tensor-data", Some(Guard::Free))?;
        }
    }
    header_field(&mut header, &(text.trim_ascii_end().len()..text.len()), "header-padding", Padding)?;
    header.finish(walk, LENGTH_SIZE + size, ("tensor-info", Header))?;
    tensors.finish(walk, 0, ("unreferenced", Padding))?;
    walk.guard_from(Guard::Counted, 0);
    Ok(())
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

fn pair(list: &[u8]) -> Option<(u64, u64)> {
    let (start, end) = str::from_utf8(list).ok()?.split_once(',')?;
    Some((start.trim().parse().ok()?, end.trim().parse().ok()?))
}
