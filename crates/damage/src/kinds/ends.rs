//! Damages that move the end of the file.

use super::Damage;
use crate::edit::{Edit, Insert};
use crate::parameter::{Fallback, Parameter};
use crate::planning::{Planning, Role};

/// A shorter cut often takes only a final line end or padding, which no reader misses.
const MIN_MISSING: u64 = 4;

pub static TRUNCATE: Damage = Damage {
    either: &["keep", "missing"],
    ..Damage::new(
        "truncate",
        "Cuts the file short, as an interrupted copy does",
        Planning { weight: 2, position: Some("keep"), size: None, role: Some(Role::Cut) },
        &[
            Parameter::offset("keep", "bytes that stay; replaces `missing`").or(Fallback::Unset),
            Parameter::number("missing", "percent that goes, and at least 4 bytes", 1, 90)
                .or(Fallback::Default(50)),
        ],
        |draw| {
            let len = draw.len();
            let keep = if draw.is_chosen("keep") {
                draw.at_most("keep", len - 1)?
            } else {
                let missing = len * draw.value("missing")? / 100;
                len.saturating_sub(missing.max(MIN_MISSING))
            };
            Ok(vec![Edit { offset: keep, remove: len - keep, insert: Insert::Nothing }])
        },
    )
};

pub static APPEND_JUNK: Damage = Damage {
    fits_empty_file: true,
    ..Damage::new(
        "append-junk",
        "Adds random bytes after the end, as writing over a longer file does",
        Planning::SIZED,
        &[Parameter::number("bytes", "how many", 64, 65536).or(Fallback::Default(64))],
        |draw| {
            let len = draw.value("bytes")?;
            Ok(vec![Edit { offset: draw.len(), remove: 0, insert: Insert::Noise { seed: len, len } }])
        },
    )
};
