//! Damages that move, lose or add a block of bytes.

use super::{Damage, Edits};
use crate::draw::Draw;
use crate::edit::{Edit, Insert};
use crate::error::DamageError;
use crate::parameter::{ANY, Fallback, Parameter};
use crate::planning::{Planning, Role};

const AT: Parameter = Parameter::offset("at", "offset of the block");

const fn bytes(default: u64) -> Parameter {
    Parameter::number("bytes", "size of the block", 1, ANY).or(Fallback::Default(default))
}

/// Settles the offset and size of a block that lies wholly in the file.
fn block(draw: &mut Draw) -> Result<(u64, u64), DamageError> {
    let len = draw.block_size("bytes")?;
    Ok((draw.aligned("at", draw.len() - len, len)?, len))
}

pub static SWAP: Damage = Damage::new(
    "swap",
    "Exchanges two blocks, as writes that land out of order do",
    Planning::BLOCK.with_role(Role::OnTwoUnits { position: "with", size: "with-bytes" }),
    &[
        AT,
        Parameter::offset("with", "offset of the other block"),
        bytes(256),
        Parameter::number("with-bytes", "size of the other block, if it differs", 1, ANY).or(Fallback::Unset),
    ],
    swap,
);

fn swap(draw: &mut Draw) -> Edits {
    let (at, len) = block(draw)?;
    let other_len = if draw.is_chosen("with-bytes") { draw.at_most("with-bytes", draw.len())? } else { len };
    let other_at = draw.aligned("with", draw.len() - other_len, other_len)?;

    // Edits must be sorted by offset.
    let mut blocks = [(at, len), (other_at, other_len)];
    blocks.sort_unstable();
    let [(first, first_len), (second, second_len)] = blocks;
    if first + first_len > second {
        // Drawn blocks that overlap make no edit, and so are drawn again.
        return if draw.used_seed { Ok(Vec::new()) } else { Err(draw.unfit("the blocks overlap; move one")) };
    }
    Ok(vec![
        Edit { offset: first, remove: first_len, insert: Insert::Copy { from: second, len: second_len } },
        Edit { offset: second, remove: second_len, insert: Insert::Copy { from: first, len: first_len } },
    ])
}

pub static SUBSTITUTE: Damage = Damage::new(
    "substitute",
    "Replaces a block with one from the donor file, or with random bytes, as a misdirected write does",
    Planning::BLOCK,
    &[AT, Parameter::offset("from", "offset in the donor, or seed of the random bytes"), bytes(256)],
    substitute,
);

fn substitute(draw: &mut Draw) -> Edits {
    let Some(donor) = draw.donor else {
        let (offset, len) = block(draw)?;
        let seed = draw.at_most("from", u16::MAX.into())?;
        return Ok(vec![Edit { offset, remove: len, insert: Insert::Noise { seed, len } }]);
    };
    let most = draw.block_size("bytes")?.min(donor.len());
    let len = draw.at_most("bytes", most)?;
    let offset = draw.aligned("at", draw.len() - len, len)?;
    let from = draw.aligned("from", donor.len() - len, len)?;
    Ok(vec![Edit { offset, remove: len, insert: Insert::Donor { from, len } }])
}

pub static DROP: Damage = Damage::new(
    "drop-block",
    "Removes a block, as a transfer that loses a part does",
    Planning::BLOCK.with_role(Role::OnUnit),
    &[AT, bytes(512)],
    |draw| {
        let (offset, remove) = block(draw)?;
        Ok(vec![Edit { offset, remove, insert: Insert::Nothing }])
    },
);

pub static REPEAT: Damage = Damage::new(
    "repeat-block",
    "Writes a block twice, as a retried upload does",
    Planning::BLOCK.with_role(Role::OnUnit),
    &[AT, bytes(512)],
    |draw| {
        let (from, len) = block(draw)?;
        Ok(vec![Edit { offset: from, remove: 0, insert: Insert::Copy { from, len } }])
    },
);

pub static INSERT: Damage = Damage::new(
    "insert-block",
    "Inserts a block of random bytes, as a second writer on the same stream does",
    Planning::BLOCK,
    &[AT, Parameter::number("bytes", "size of the block", 1, 1 << 24).or(Fallback::Default(512))],
    |draw| {
        let offset = draw.at_most("at", draw.len() - 1)?;
        let len = draw.value("bytes")?;
        Ok(vec![Edit { offset, remove: 0, insert: Insert::Noise { seed: offset, len } }])
    },
);
