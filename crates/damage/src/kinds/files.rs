//! Faults of a whole file, and writes that were lost.

use super::{Damage, Edits, Effect};
use crate::draw::Draw;
use crate::edit::{Edit, Insert};
use crate::error::DamageError;
use crate::parameter::{ANY, Fallback, Parameter};
use crate::planning::Planning;

pub static REMOVE: Damage = Damage::event(
    "remove-file",
    "Removes a file from a folder, as an incomplete copy does",
    Effect::RemoveFile,
    &[],
);

pub static EMPTY: Damage = Damage::new(
    "empty-file",
    "Leaves a file with no bytes, as a power cut does to one that was not synced",
    Planning::FIXED,
    &[],
    |draw| Ok(vec![Edit { offset: 0, remove: draw.len(), insert: Insert::Nothing }]),
);

pub static SWAP: Damage = Damage::event(
    "swap-files",
    "Exchanges the contents of two files in a folder, as a mix-up of names does; `with` names the other",
    Effect::SwapFiles,
    &[],
);

pub static STALE: Damage = Damage {
    effect: Effect::StaleFile,
    fits_empty_file: true,
    ..Damage::new(
        "stale-file",
        "Gives a file its content from --older, as a partial restore does",
        Planning::FIXED,
        &[],
        |draw| {
            let insert = Insert::Donor { from: 0, len: older_len(draw)? };
            Ok(vec![Edit { offset: 0, remove: draw.len(), insert }])
        },
    )
};

pub static STALE_BLOCK: Damage = Damage {
    effect: Effect::StaleBytes,
    ..Damage::new(
        "stale-block",
        "Gives one block its bytes from --older, as a write that the disk lost does",
        Planning::BLOCK,
        &[
            Parameter::offset("at", "offset of the block"),
            Parameter::number("bytes", "size of the block", 1, ANY).or(Fallback::Default(4096)),
        ],
        stale_block,
    )
};

fn older_len(draw: &Draw) -> Result<u64, DamageError> {
    let older =
        draw.donor.ok_or_else(|| draw.unfit("it needs an earlier version of the file; pass --older"))?;
    Ok(older.len())
}

fn stale_block(draw: &mut Draw) -> Edits {
    let shared = older_len(draw)?.min(draw.len());
    let bytes = draw.value("bytes")?;
    let offset = draw.aligned("at", shared.saturating_sub(1), bytes)?;
    let len = bytes.min(shared - offset);
    Ok(vec![Edit { offset, remove: len, insert: Insert::Donor { from: offset, len } }])
}
