//! Which bytes of the target are data, and the probes that a case calls for.
//! `docs/reference/evidence.md` states the rules.
//!
//! The campaign marks a stretch of bytes in one pass. This asks of each byte whether it is data.

use std::ops::Range;

use scathe_evidence::audit::{Case, Edit, Insert};

use super::plan::Frozen;
use crate::mismatch::Result;

const UNMAPPED: [&str; 8] = ["head", "body", "tail", "zeros", "text", "dense", "edge", "merged"];

/// A probe as it is due: its first byte, its length and its mask.
pub(super) type Due = (u64, u64, u8);

/// The probes that a case's damage calls for. None if it changes too much data to need any.
pub(super) fn due_for(frozen: &Frozen, case: &Case) -> Result<Option<Vec<Due>>> {
    let file = frozen.locate(case.file.as_ref())?;
    let placed = |edit: &Edit| {
        let start = file.end.min(file.start.saturating_add(edit.offset));
        start..file.end.min(start.saturating_add(edit.remove.max(1)))
    };
    let is_whole = matches!(&*case.damage(), "empty-file" | "stale-file" | "stale-block");
    if is_whole || case.event.is_some() {
        let first = first_data(frozen, case.edits().next().map_or(file.clone(), placed), 1)?;
        return first.first().map_or(Ok(Vec::new()), |&first| due_at(frozen, first)).map(Some);
    }
    let mut data = Vec::new();
    for (number, step) in case.steps.iter().enumerate() {
        let moved = case.steps[..number].iter().flat_map(|earlier| &earlier.edits).any(changes_length);
        for edit in &step.edits {
            let wanted = if let Some(Insert::LineEnds(_)) = edit.insert { 1 } else { 8 };
            data.extend(first_data(frozen, if moved { file.clone() } else { placed(edit) }, wanted)?);
        }
    }
    match data[..] {
        [] => Ok(Some(Vec::new())),
        [first, ..] if data.len() < 8 => due_at(frozen, first).map(Some),
        _ => Ok(None),
    }
}

/// The probes of an output that is too short to hold the data.
pub(super) fn due_for_short_output(frozen: &Frozen) -> Result<Vec<Due>> {
    let len = frozen.target.len();
    let mut offsets = std::collections::BTreeSet::new();
    for start in [0, len / 4, len / 4 * 2, len / 4 * 3] {
        offsets.extend(first_data(frozen, start..len, 2)?);
    }
    Ok(offsets.into_iter().map(|offset| (offset, 1, 1)).collect())
}

/// Whether the target holds more than this much data. Only the first 16 MiB of unmapped bytes are examined.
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
            data += u64::from(examined > 16 << 20 || !is_unused(frozen, offset)?);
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
    if format == "unknown" { start + (len / 4).min(256).min(16.max(len / 32)) } else { start }
}

fn first_data(frozen: &Frozen, within: Range<u64>, wanted: usize) -> Result<Vec<u64>> {
    let mut found = Vec::new();
    for (region, name, role) in frozen.regions.overlapping(within.clone()) {
        let part =
            within.start.max(region.start).max(header_end(frozen, region.start))..within.end.min(region.end);
        let len = region.end - region.start;
        let is_unmapped = UNMAPPED.contains(&name);
        let is_payload = role == "payload" && (len >= 4 || is_text(&frozen.target.read(region.start, len)?));
        for offset in part.take(if is_unmapped || is_payload { 4096 } else { 0 }) {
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

fn due_at(frozen: &Frozen, offset: u64) -> Result<Vec<Due>> {
    let (region, ..) = frozen.regions.overlapping(offset..offset + 1).next().unwrap_or_default();
    let start = region.start.max(offset.saturating_sub(16));
    let near = frozen.target.read(start, region.end.min(offset + 16) - start)?;
    let is_space = frozen.target.read(offset, 1)?.trim_ascii().is_empty();
    if region.end - region.start < 4 || (is_text(&near) && !is_space) {
        return Ok(vec![(offset, 1, 1), (offset, 1, 2)]);
    }
    let last = (region.end - 4).min(offset);
    let first = region.start.max(offset.saturating_sub(3));
    Ok([last].into_iter().chain((first != last).then_some(first)).map(|start| (start, 4, 0xFF)).collect())
}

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
