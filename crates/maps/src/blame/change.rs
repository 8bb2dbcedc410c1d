//! What the edits of one step amount to, and which bytes they really change.

use std::ops::Range;

use scathe_damage::{Edit, Insert};

use crate::Map;
use crate::cursor::{CHUNK, Cursor, Step};

pub enum Change {
    /// The file ends after this many bytes.
    Cut(u64),
    Append,
    Drop(Range<u64>),
    Repeat(Range<u64>),
    /// Two ranges change places.
    Swap(Range<u64>, Range<u64>),
    Other,
}

impl Change {
    pub fn of(edits: &[Edit], file_len: u64) -> Self {
        match edits {
            [one, other] if copied(one) == Some(removed(other)) && copied(other) == Some(removed(one)) => {
                Self::Swap(removed(one), removed(other))
            }
            [edit] => match edit.insert {
                Insert::Nothing if removed(edit).end == file_len => Self::Cut(edit.offset),
                Insert::Nothing => Self::Drop(removed(edit)),
                _ if edit.offset == file_len => Self::Append,
                Insert::Copy { from, len } if edit.remove == 0 && from == edit.offset => {
                    Self::Repeat(from..from.saturating_add(len))
                }
                _ => Self::Other,
            },
            _ => Self::Other,
        }
    }
}

/// The range that an edit removes.
pub fn removed(edit: &Edit) -> Range<u64> {
    edit.offset..edit.offset.saturating_add(edit.remove)
}

/// From the first byte that the edits remove or push on, to the last.
pub fn reach(edits: &[Edit]) -> Range<u64> {
    edits.first().map_or(0, |edit| edit.offset)..edits.last().map_or(0, |edit| removed(edit).end)
}

fn copied(edit: &Edit) -> Option<Range<u64>> {
    match edit.insert {
        Insert::Copy { from, len } => Some(from..from.saturating_add(len)),
        _ => None,
    }
}

/// Compares two files of one length. For each region that differs, it gives the range from the first byte that does
/// to the last. So zeros that were written over zeros are no change.
pub fn differences(
    map: &Map,
    edits: &[Edit],
    original: &mut Cursor,
    damaged: &mut Cursor,
) -> Step<Vec<Range<u64>>> {
    // Blocks of unequal size that change places also move what lies between them.
    let moves_others =
        edits.iter().any(|edit| copied(edit).is_some_and(|from| from.end - from.start != edit.remove));
    let spans = if moves_others { vec![reach(edits)] } else { edits.iter().map(removed).collect() };

    let mut changed = Vec::new();
    for span in spans {
        for region in map.overlapping(&span) {
            let part = region.start.max(span.start)..region.end.min(span.end);
            changed.extend(difference(part, original, damaged)?);
        }
    }
    Ok(changed)
}

fn difference(range: Range<u64>, original: &mut Cursor, damaged: &mut Cursor) -> Step<Option<Range<u64>>> {
    let mut found: Option<Range<u64>> = None;
    for at in range.clone().step_by(CHUNK as usize) {
        let count = CHUNK.min(range.end - at);
        let mut pairs = original.bytes(at, count)?.iter().zip(damaged.bytes(at, count)?);
        let first = pairs.clone().position(|(old, new)| old != new);
        if let Some((first, last)) = first.zip(pairs.rposition(|(old, new)| old != new)) {
            found = Some(found.map_or(at + first as u64, |found| found.start)..at + last as u64 + 1);
        }
    }
    Ok(found)
}
