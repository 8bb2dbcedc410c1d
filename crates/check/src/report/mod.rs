//! Reports of a check.

mod headline;
mod html;
pub(crate) mod records;
mod results;
mod text;

pub use self::records::{csv, json, jsonl};
pub(crate) use self::results::Check;
pub use self::text::{replay_text, text};
