//! Damages to one byte.

use super::Damage;
use crate::edit::{Edit, Insert};
use crate::parameter::Parameter;
use crate::planning::{Planning, Role};

const AT: Parameter = Parameter::offset("at", "offset of the byte");

pub static BIT: Damage = Damage::new(
    "bit",
    "Flips one bit, as bad memory or media do",
    Planning::flip(8).with_role(Role::Sample),
    &[AT, Parameter::number("bit", "which bit; 0 is the least significant", 0, 7)],
    |draw| {
        let offset = draw.at_most("at", draw.len() - 1)?;
        Ok(vec![Edit { offset, remove: 1, insert: Insert::Xor(1 << draw.value("bit")?) }])
    },
);

pub static BYTE: Damage = Damage::new(
    "byte",
    "Changes one byte",
    Planning::flip(4),
    &[AT, Parameter::number("mask", "the byte is XORed with this", 1, 255)],
    |draw| {
        let offset = draw.at_most("at", draw.len() - 1)?;
        Ok(vec![Edit { offset, remove: 1, insert: Insert::Xor(draw.value("mask")? as u8) }])
    },
);
