//! Damage by a transfer that takes the file for text.

use super::Damage;
use crate::edit::{Edit, Insert, LineEnd};
use crate::line_ends::first_change;
use crate::parameter::Parameter;
use crate::planning::Planning;

pub static LINE_ENDS: Damage = Damage::new(
    "line-ends",
    "Converts every line end, as FTP's text mode and git's autocrlf do",
    Planning::FIXED,
    &[Parameter::word(
        "to",
        "crlf puts a CR before every LF; lf removes every CR before an LF",
        &["crlf", "lf"],
    )],
    |draw| {
        let to = if draw.value("to")? == 0 { LineEnd::Crlf } else { LineEnd::Lf };
        let Some(offset) = first_change(draw.file, to)? else { return Ok(Vec::new()) };
        Ok(vec![Edit { offset, remove: draw.len() - offset, insert: Insert::LineEnds(to) }])
    },
);
