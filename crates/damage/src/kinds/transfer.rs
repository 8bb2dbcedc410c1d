//! Damage by a transfer that takes the file for text.

use super::Damage;
use crate::edit::{Edit, Insert, LineEnd};
use crate::line_ends::first_change;
use crate::parameter::{Fallback, Parameter, Values};
use crate::planning::Planning;

pub static LINE_ENDS: Damage = Damage::new(
    "line-ends",
    "Converts every line end, as FTP's text mode and git's autocrlf do",
    Planning::FIXED,
    &[Parameter {
        name: "to",
        help: "crlf puts a CR before every LF; lf removes every CR before an LF",
        values: Values::Words(&["crlf", "lf"]),
        fallback: Fallback::Default(0),
    }],
    |draw| {
        let to = if draw.value("to")? == 0 { LineEnd::Crlf } else { LineEnd::Lf };
        let edit = |offset| Edit { offset, remove: draw.len() - offset, insert: Insert::LineEnds(to) };
        Ok(first_change(draw.file, to)?.map(edit).into_iter().collect())
    },
);
