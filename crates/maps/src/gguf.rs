//! GGUF, the model files of llama.cpp, in versions 2 and 3.

use super::Mapper;
use super::Role::{Header, Index, Length, Magic, Padding};
use super::blame::{Cause, Guard, Rules, part};
use super::cursor::{CUT_SHORT, Cursor, Step, Stop, within_limit};
use super::layout::{Layout, span};
use super::walk::{NESTING_LIMIT, Walk};

pub const MAPPER: Mapper = Mapper { formats: &["gguf"], walk, reseal: None, rules: &RULES };

const RULES: Rules = Rules {
    guards: &[(Guard::Fixed, &["magic"]), (Guard::Encoded, &["key", "value", "tensor-name"])],
    part: part!("tensor"),
    cut: Some(Cause::reader(
        "shorter than its header says",
        "the header states each tensor's place and shape, so refuse a file that holds less",
    )),
    unprotected: Cause::format(
        "unprotected tensor data",
        "GGUF has no checksum, so keep a hash of the file and check it before loading",
    ),
    ..Rules::DEFAULT
};

/// The key as it is stored: its length, its name, and the type of its value, `UINT32`.
const ALIGNMENT_KEY: &[u8] = b"\x11\0\0\0\0\0\0\0general.alignment\x04\0\0\0";
const DEFAULT_ALIGNMENT: u64 = 32;
const TENSOR_LIMIT: u64 = 100_000;

// The two types of value that have no fixed width.
const STRING: u64 = 8;
const ARRAY: u64 = 9;

struct Tensor {
    /// From the start of the data.
    offset: u64,
    /// None for a type that is newer than this code.
    size: Option<u64>,
}

fn walk(walk: &mut Walk) -> Step {
    if !walk.sees(b"GGUF\x02\0\0\0")? && !walk.sees(b"GGUF\x03\0\0\0")? {
        return Ok(());
    }
    walk.claim("gguf");
    walk.fields(&[(4, "magic", Magic), (4, "version", Header)])?;
    let count = walk.le(8, "tensor-count", Length)?;
    let alignment = metadata(walk)?;
    within_limit(count <= TENSOR_LIMIT, "it has more than 100,000 tensors")?;
    let mut tensors = (0..count).map(|_| tensor_info(walk)).collect::<Step<Vec<_>>>()?;
    tensors.sort_unstable_by_key(|tensor| tensor.offset);

    let data = walk.at().next_multiple_of(alignment);
    let mut layout = Layout::new(walk);
    for (index, tensor) in tensors.iter().enumerate() {
        // A tensor of an unknown type is taken to reach the next one.
        let next = tensors.get(index + 1).map_or(walk.file.len.saturating_sub(data), |next| next.offset);
        let size = tensor.size.unwrap_or(next.saturating_sub(tensor.offset));
        layout.add_data(
            walk,
            span(data.saturating_add(tensor.offset), size),
            "tensor-data",
            Some(Guard::Free),
        )?;
    }
    layout.finish(walk, 0, ("padding", Padding))?;
    walk.until(walk.at().next_multiple_of(alignment).min(walk.file.len), "padding", Padding)
}

/// Names the keys and their values, and returns the alignment of the tensors.
fn metadata(walk: &mut Walk) -> Step<u64> {
    let mut alignment = DEFAULT_ALIGNMENT;
    for _ in 0..walk.le(8, "key-count", Length)? {
        if walk.sees(ALIGNMENT_KEY)? {
            alignment = walk.file.le(walk.at() + ALIGNMENT_KEY.len() as u64, 4)?.max(1);
        }
        string(walk, "key")?;
        let kind = walk.le(4, "value-type", Header)?;
        let at = walk.at();
        let end = value_end(&mut walk.file, at, kind, 0)?;
        match kind {
            STRING => walk.take(8, "string-length", Length)?,
            ARRAY => walk.fields(&[(4, "value-type", Header), (8, "array-length", Length)])?,
            _ => {}
        }
        walk.until(end, "value", Header)?;
    }
    Ok(alignment)
}

fn string(walk: &mut Walk, name: &'static str) -> Step {
    let len = walk.le(8, "string-length", Length)?;
    walk.take(len, name, Header)
}

fn value_end(file: &mut Cursor, at: u64, kind: u64, depth: u32) -> Step<u64> {
    within_limit(depth < NESTING_LIMIT, "arrays are nested too deeply")?;
    let end = match kind {
        STRING => file.le(at, 8)?.saturating_add(at + 8),
        ARRAY => array_end(file, at, depth)?,
        _ => at + width(kind)?,
    };
    if end <= file.len { Ok(end) } else { Err(CUT_SHORT) }
}

/// An array is the type of its items, their count, and the items.
fn array_end(file: &mut Cursor, at: u64, depth: u32) -> Step<u64> {
    let kind = file.le(at, 4)?;
    let count = file.le(at + 4, 8)?;
    let mut end = at + 12;
    if !matches!(kind, STRING | ARRAY) {
        return Ok(count.saturating_mul(width(kind)?).saturating_add(end));
    }
    for _ in 0..count {
        end = value_end(file, end, kind, depth + 1)?;
    }
    Ok(end)
}

fn width(kind: u64) -> Step<u64> {
    match kind {
        0 | 1 | 7 => Ok(1), // UINT8, INT8, BOOL
        2 | 3 => Ok(2),     // UINT16, INT16
        4..=6 => Ok(4),     // UINT32, INT32, FLOAT32
        10..=12 => Ok(8),   // UINT64, INT64, FLOAT64
        _ => Err(Stop::Odd("a value is of no known type")),
    }
}

fn tensor_info(walk: &mut Walk) -> Step<Tensor> {
    string(walk, "tensor-name")?;
    let mut elements = 1_u64;
    for _ in 0..walk.le(4, "rank", Length)? {
        elements = elements.saturating_mul(walk.le(8, "shape", Length)?);
    }
    let block = block(walk.le(4, "tensor-type", Header)?);
    let size = block.map(|(count, bytes)| (elements / count).saturating_mul(bytes));
    Ok(Tensor { offset: walk.le(8, "tensor-offset", Index)?, size })
}

/// The elements and the bytes in one block of a ggml type.
fn block(kind: u64) -> Option<(u64, u64)> {
    Some(match kind {
        0 | 26 => (1, 4),      // F32, I32
        1 | 25 | 30 => (1, 2), // F16, I16, BF16
        2 | 20 => (32, 18),    // Q4_0, IQ4_NL
        3 => (32, 20),         // Q4_1
        6 => (32, 22),         // Q5_0
        7 => (32, 24),         // Q5_1
        8 => (32, 34),         // Q8_0
        9 => (32, 40),         // Q8_1
        10 => (256, 84),       // Q2_K
        11 | 21 => (256, 110), // Q3_K, IQ3_S
        12 => (256, 144),      // Q4_K
        13 => (256, 176),      // Q5_K
        14 => (256, 210),      // Q6_K
        15 => (256, 292),      // Q8_K
        16 | 35 => (256, 66),  // IQ2_XXS, TQ2_0
        17 => (256, 74),       // IQ2_XS
        18 => (256, 98),       // IQ3_XXS
        19 => (256, 50),       // IQ1_S
        22 => (256, 82),       // IQ2_S
        23 => (256, 136),      // IQ4_XS
        24 => (1, 1),          // I8
        27 | 28 => (1, 8),     // I64, F64
        29 => (256, 56),       // IQ1_M
        34 => (256, 54),       // TQ1_0
        39 => (32, 17),        // MXFP4
        40 => (64, 36),        // NVFP4
        41 => (128, 18),       // Q1_0
        _ => return None,
    })
}
