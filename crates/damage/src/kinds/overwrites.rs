//! Damages that write one value over a run of bytes. A run that reaches past the file stops at its end.

use super::Damage;
use crate::draw::Draw;
use crate::edit::{Edit, Insert};
use crate::parameter::{ANY, Fallback, Parameter};
use crate::planning::{Planning, Role};

const AT: Parameter = Parameter::offset("at", "offset of the first byte");

const fn bytes(default: u64) -> Parameter {
    Parameter::number("bytes", "how many", 1, ANY).or(Fallback::Default(default))
}

/// The edit that writes `byte` over `bytes` bytes at `offset`, or up to the end of the file.
fn fill(draw: &Draw, offset: u64, bytes: u64, byte: u8) -> Vec<Edit> {
    let len = bytes.min(draw.len() - offset);
    vec![Edit { offset, remove: len, insert: Insert::Fill { byte, len } }]
}

pub static ZERO_HEAD: Damage = Damage::new(
    "zero-head",
    "Zeroes the first bytes, where the magic number is",
    Planning::SIZED,
    &[Parameter::number("bytes", "how many; under 4, some readers do not notice", 4, 4096)
        .or(Fallback::Default(8))],
    |draw| {
        let bytes = draw.value("bytes")?;
        Ok(fill(draw, 0, bytes, 0))
    },
);

pub static ZERO_SECTOR: Damage = Damage::new(
    "zero-sector",
    "Zeroes one sector, as a disk does with one that it cannot read",
    Planning::BLOCK,
    &[AT, bytes(512)],
    |draw| {
        let bytes = draw.value("bytes")?;
        let offset = draw.aligned("at", draw.len() - 1, bytes)?;
        Ok(fill(draw, offset, bytes, 0))
    },
);

pub static ZERO_TAIL: Damage = Damage::new(
    "zero-tail",
    "Zeroes the last bytes, as a power cut does when the length was saved and the data was not",
    Planning::SIZED,
    &[bytes(512)],
    |draw| {
        let bytes = if draw.is_chosen("bytes") { draw.value("bytes")? } else { draw.block_size("bytes")? };
        Ok(fill(draw, draw.len().saturating_sub(bytes), bytes, 0))
    },
);

pub static FILL: Damage = Damage::new(
    "fill",
    "Writes one value over some bytes, as erased flash does; on a length field, makes it huge",
    Planning::BLOCK.with_role(Role::FillField { value: "value" }),
    &[AT, bytes(4), Parameter::number("value", "the byte to write", 0, 255).or(Fallback::Default(255))],
    |draw| {
        let offset = draw.at_most("at", draw.len() - 1)?;
        let bytes = draw.value("bytes")?;
        let value = draw.value("value")?;
        Ok(fill(draw, offset, bytes, value as u8))
    },
);
