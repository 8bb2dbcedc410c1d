//! Edits as the damage crate makes them, and as evidence stores them. Neither crate imports the other, so that
//! a change to the damages cannot change the stored format unnoticed.

use scathe_damage as live;
use scathe_evidence::{Hex, audit as stored};

/// Converts a step of damage to the form that a plan stores.
pub fn store_step(step: &live::Step) -> stored::Step {
    stored::Step { damage: step.spec.to_string(), edits: step.edits.iter().map(store).collect() }
}

pub fn store(edit: &live::Edit) -> stored::Edit {
    let insert = match edit.insert {
        live::Insert::Nothing => None,
        live::Insert::Bytes(ref bytes) => Some(stored::Insert::Bytes(Hex(bytes.clone()))),
        live::Insert::Xor(mask) => Some(stored::Insert::Xor(mask)),
        live::Insert::Fill { byte, len } => Some(stored::Insert::Fill { byte, len }),
        live::Insert::Noise { seed, len } => Some(stored::Insert::Noise { seed, len }),
        live::Insert::Copy { from, len } => Some(stored::Insert::Copy { from, len }),
        live::Insert::Donor { from, len } => Some(stored::Insert::Donor { from, len }),
        live::Insert::LineEnds(live::LineEnd::Crlf) => Some(stored::Insert::LineEnds(stored::LineEnd::Crlf)),
        live::Insert::LineEnds(live::LineEnd::Lf) => Some(stored::Insert::LineEnds(stored::LineEnd::Lf)),
    };
    stored::Edit { offset: edit.offset, remove: edit.remove, insert }
}

pub fn load(edit: &stored::Edit) -> live::Edit {
    let insert = match edit.insert {
        None => live::Insert::Nothing,
        Some(stored::Insert::Bytes(ref bytes)) => live::Insert::Bytes(bytes.0.clone()),
        Some(stored::Insert::Xor(mask)) => live::Insert::Xor(mask),
        Some(stored::Insert::Fill { byte, len }) => live::Insert::Fill { byte, len },
        Some(stored::Insert::Noise { seed, len }) => live::Insert::Noise { seed, len },
        Some(stored::Insert::Copy { from, len }) => live::Insert::Copy { from, len },
        Some(stored::Insert::Donor { from, len }) => live::Insert::Donor { from, len },
        Some(stored::Insert::LineEnds(stored::LineEnd::Crlf)) => live::Insert::LineEnds(live::LineEnd::Crlf),
        Some(stored::Insert::LineEnds(stored::LineEnd::Lf)) => live::Insert::LineEnds(live::LineEnd::Lf),
    };
    live::Edit { offset: edit.offset, remove: edit.remove, insert }
}
