//! Which bytes of the target are data, and the probes that a case calls for.
//! `crates/verify/RULES.md` states the rules.
//!
//! The audit marks a stretch of bytes in one pass. This asks of each byte whether it is data.

use std::collections::BTreeSet;
use std::ops::Range;

use scathe_evidence::audit::{Case, Edit, Insert};

use super::plan::Frozen;
use crate::mismatch::Result;

/// The names of regions whose meaning the map does not know.
const UNMAPPED: [&str; 8] = ["head", "body", "tail", "zeros", "text", "dense", "edge", "merged"];
/// A case that touches this many bytes of data needs no probe: an unchanged output is proof enough of not seeing them.
const MUCH_DATA: usize = 8;
/// How many bytes of a region are searched for data.
const SEARCHED_IN_REGION: usize = 4096;
/// Unmapped bytes past this many are taken for data without a look.
const MOST_EXAMINED: u64 = 16 << 20;
/// A probe of binary data inverts this many bytes. A shorter payload is data only if it is text.
const WORD: u64 = 4;
/// The bytes this near to a probe decide whether it lies in text.
const TEXT_REACH: u64 = 16;

/// A probe that the rules call for: its first byte, its length and its mask.
pub(super) type DueProbe = (u64, u64, u8);

/// Returns the probes that a case's damage calls for, or `None` if it changes too much data to need any.
pub(super) fn due_for(frozen: &Frozen, case: &Case) -> Result<Option<Vec<DueProbe>>> {
    let file = frozen.locate(case.file.as_ref())?;
    let is_whole = matches!(&*case.damage(), "empty-file" | "stale-file" | "stale-block");
    let data = if is_whole || !case.fault.is_edits() {
        let range = case.edits().next().map_or(file.clone(), |edit| touched_by(edit, &file));
        first_data(frozen, range, 1)?
    } else {
        data_touched_by(frozen, case, &file)?
    };

    match data.first() {
        None => Ok(Some(Vec::new())),
        Some(&first) if data.len() < MUCH_DATA => due_at(frozen, first).map(Some),
        Some(_) => Ok(None),
    }
}

/// Returns the offsets in the target of the first few bytes of data that each edit touches.
fn data_touched_by(frozen: &Frozen, case: &Case, file: &Range<u64>) -> Result<Vec<u64>> {
    let mut data = Vec::new();
    // Once a step has moved bytes, later offsets are no longer the target's, and an edit could be anywhere.
    let mut has_moved = false;
    for step in case.fault.steps() {
        for edit in &step.edits {
            let range = if has_moved { file.clone() } else { touched_by(edit, file) };
            let wanted = if let Some(Insert::LineEnds(_)) = edit.insert { 1 } else { MUCH_DATA };
            data.extend(first_data(frozen, range, wanted)?);
        }
        has_moved |= step.edits.iter().any(changes_length);
    }
    Ok(data)
}

/// Returns the bytes of the target that an edit of `file` removes, or else the one that it inserts before.
fn touched_by(edit: &Edit, file: &Range<u64>) -> Range<u64> {
    let start = file.end.min(file.start.saturating_add(edit.offset));
    start..file.end.min(start.saturating_add(edit.remove.max(1)))
}

/// Returns the probes of an output that is too short to hold the data: two bytes from each quarter of the target.
pub(super) fn due_for_short_output(frozen: &Frozen) -> Result<Vec<DueProbe>> {
    let len = frozen.target.len();
    let mut offsets = BTreeSet::new();
    for quarter in 0..4 {
        offsets.extend(first_data(frozen, len / 4 * quarter..len, 2)?);
    }
    Ok(offsets.into_iter().map(|offset| (offset, 1, 1)).collect())
}

/// Whether the target holds more than this much data.
pub(super) fn has_more_than(frozen: &Frozen, bytes: u64) -> Result<bool> {
    let mut data = 0;
    let mut examined = 0;
    for (range, name, role) in frozen.regions.iter() {
        if !UNMAPPED.contains(&name) {
            data += if role == "payload" { range.end - range.start } else { 0 };
            continue;
        }
        for offset in range.start.max(header_end(frozen, range.start))..range.end {
            if data > bytes {
                return Ok(true);
            }
            examined += 1;
            data += u64::from(examined > MOST_EXAMINED || !is_unused(frozen, offset)?);
        }
    }
    Ok(data > bytes)
}

/// Where the header ends, in the file that holds this byte. Only a file with no map is taken to have one.
fn header_end(frozen: &Frozen, byte: u64) -> u64 {
    let (start, len, format) = match frozen.regions.tree().and_then(|tree| tree.file_at(byte)) {
        Some(file) => (file.span.start, file.bytes(), &file.format),
        None => (0, frozen.target.len(), &frozen.spec.format),
    };
    let header = (len / 32).clamp(16, 256).min(len / 4);
    if format == "unknown" { start + header } else { start }
}

/// Returns the offsets of the first `wanted` bytes of data within a range of the target.
fn first_data(frozen: &Frozen, within: Range<u64>, wanted: usize) -> Result<Vec<u64>> {
    let mut found = Vec::new();
    for (region, name, role) in frozen.regions.overlapping(within.clone()) {
        let part =
            within.start.max(region.start).max(header_end(frozen, region.start))..within.end.min(region.end);
        let len = region.end - region.start;
        let is_unmapped = UNMAPPED.contains(&name);
        let is_payload =
            role == "payload" && (len >= WORD || is_text(&frozen.target.read(region.start, len)?));
        if !is_unmapped && !is_payload {
            continue;
        }
        for offset in part.take(SEARCHED_IN_REGION) {
            if !is_unmapped || !is_unused(frozen, offset)? {
                found.push(offset);
            }
            if found.len() == wanted {
                return Ok(found);
            }
        }
    }
    Ok(found)
}

/// Whether some four bytes that include this one are the same padding, or some 32 repeat themselves every eight.
fn is_unused(frozen: &Frozen, offset: u64) -> Result<bool> {
    let around = |reach: u64| frozen.target.read(offset.saturating_sub(reach), offset.min(reach) + 1 + reach);
    let is_padding = |window: &[u8]| [[0; 4], [0xFF; 4], [b' '; 4]].iter().any(|padding| padding == window);
    Ok(around(3)?.windows(4).any(is_padding)
        || around(31)?.windows(32).any(|window| window[..24] == window[8..]))
}

/// Returns the probes of one byte of data.
fn due_at(frozen: &Frozen, offset: u64) -> Result<Vec<DueProbe>> {
    let (region, ..) = frozen.regions.overlapping(offset..offset + 1).next().unwrap_or_default();
    let start = region.start.max(offset.saturating_sub(TEXT_REACH));
    let near = frozen.target.read(start, region.end.min(offset + TEXT_REACH) - start)?;
    let is_space = frozen.target.read(offset, 1)?.trim_ascii().is_empty();
    if region.end - region.start < WORD || (is_text(&near) && !is_space) {
        return Ok(vec![(offset, 1, 1), (offset, 1, 2)]);
    }

    // The word that starts at the byte and the one that ends at it, each moved to lie within the region.
    let starting = (region.end - WORD).min(offset);
    let ending = region.start.max(offset.saturating_sub(WORD - 1));
    let mut probes = vec![(starting, WORD, 0xFF), (ending, WORD, 0xFF)];
    probes.dedup();
    Ok(probes)
}

/// Whether at most an eighth of the bytes are control characters or not UTF-8.
fn is_text(bytes: &[u8]) -> bool {
    let is_control = |byte: &u8| matches!(byte, 0..=8 | 11 | 14..=31 | 127);
    let invalid: usize = bytes.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
    8 * (invalid + bytes.iter().filter(|byte| is_control(byte)).count()) <= bytes.len()
}

fn changes_length(edit: &Edit) -> bool {
    let inserted = match edit.insert {
        None => 0,
        Some(Insert::LineEnds(_)) => return true,
        Some(Insert::Xor(_)) => edit.remove,
        Some(Insert::Bytes(ref bytes)) => bytes.0.len() as u64,
        Some(Insert::Fill { len, .. } | Insert::Noise { len, .. }) => len,
        Some(Insert::Copy { len, .. } | Insert::Donor { len, .. }) => len,
    };
    inserted != edit.remove
}
