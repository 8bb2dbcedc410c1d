//! What the edits of one step amount to.

use std::ops::Range;

use scathe_damage::{Edit, Insert};

pub enum Change<'a> {
    /// The file ends after this many bytes.
    Cut(u64),
    Append,
    Drop(Range<u64>),
    Repeat(Range<u64>),
    /// Two ranges change places.
    Swap(Range<u64>, Range<u64>),
    /// Foreign bytes are inserted at this offset.
    Insert(u64),
    /// Line ends are converted, the first at this offset.
    LineEnds(u64),
    /// Bytes are replaced, and none moves.
    Overwrite(&'a [Edit]),
}

impl<'a> Change<'a> {
    /// Classifies the edits. Returns `None` for a mix that no single damage makes.
    pub fn of(edits: &'a [Edit], file_len: u64) -> Option<Self> {
        if edits.is_empty() || edits.iter().any(|edit| removed(edit).end > file_len) {
            return None;
        }
        match edits {
            [one, other] if copied(one) == Some(removed(other)) && copied(other) == Some(removed(one)) => {
                Some(Self::Swap(removed(one), removed(other)))
            }
            _ if edits.iter().all(keeps_length) => Some(Self::Overwrite(edits)),
            [edit] => Self::resize(edit, file_len),
            _ => None,
        }
    }

    fn resize(edit: &Edit, file_len: u64) -> Option<Self> {
        match edit.insert {
            Insert::Nothing if removed(edit).end == file_len => Some(Self::Cut(edit.offset)),
            Insert::Nothing => Some(Self::Drop(removed(edit))),
            Insert::LineEnds(_) => Some(Self::LineEnds(edit.offset)),
            _ if edit.remove > 0 => None,
            Insert::Copy { from, .. } if from == edit.offset => copied(edit).map(Self::Repeat),
            Insert::Noise { .. } if edit.offset == file_len => Some(Self::Append),
            Insert::Noise { .. } => Some(Self::Insert(edit.offset)),
            _ => None,
        }
    }
}

/// The range that an edit removes.
pub fn removed(edit: &Edit) -> Range<u64> {
    edit.offset..edit.offset.saturating_add(edit.remove)
}

/// The range of the file that an edit copies, if it copies one.
pub fn copied(edit: &Edit) -> Option<Range<u64>> {
    match edit.insert {
        Insert::Copy { from, len } => Some(from..from.saturating_add(len)),
        _ => None,
    }
}

/// Whether an edit overwrites some bytes with as many others.
pub fn keeps_length(edit: &Edit) -> bool {
    let inserted = match &edit.insert {
        Insert::Nothing | Insert::LineEnds(_) => return false,
        Insert::Xor(_) => edit.remove,
        Insert::Bytes(bytes) => bytes.len() as u64,
        Insert::Fill { len, .. }
        | Insert::Noise { len, .. }
        | Insert::Copy { len, .. }
        | Insert::Donor { len, .. } => *len,
    };
    inserted == edit.remove && inserted > 0
}
