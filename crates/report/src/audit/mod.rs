//! Reports on the `audit` job.

mod analysis;
mod cause;
mod contrast;
mod hints;
mod map;
mod records;
mod replayed;
mod rows;
mod tally;
mod text;
mod verdict;

pub use records::{csv, jsonl};
pub use replayed::replayed;
pub use text::text;
