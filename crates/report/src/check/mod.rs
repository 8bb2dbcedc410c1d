//! Reports of a check.

pub(crate) mod records;
mod text;
pub(crate) mod verdict;

pub use self::records::{csv, json, jsonl};
pub use self::text::{replayed, text};
