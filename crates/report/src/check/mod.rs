//! Reports of a check.

mod entries;
mod html;
pub(crate) mod records;
mod text;
pub(crate) mod verdict;

pub(crate) use self::entries::Check;
pub use self::records::{csv, json, jsonl};
pub use self::text::{brief, replay_text, text};
