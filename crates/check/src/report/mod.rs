//! Reports of a check.

mod entries;
mod headline;
mod html;
pub(crate) mod records;
mod text;

pub(crate) use self::entries::Check;
pub use self::records::{csv, json, jsonl};
pub use self::text::{brief, replay_text, text};
