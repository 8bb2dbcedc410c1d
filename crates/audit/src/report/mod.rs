//! Reports on the `audit` job.

mod analysis;
mod cause;
mod caveats;
mod contrast;
mod export;
mod files;
mod headline;
mod hints;
mod html;
mod map;
mod protocol;
mod records;
mod replayed;
mod results;
mod rows;
mod tally;
mod text;
mod unseen;

pub use export::export;
pub use records::{csv, json, jsonl, summary};
pub use replayed::replay_text;
pub use text::{text, text_summary};

pub(crate) use html::{section, shares};
pub(crate) use records::{csv_of, jsonl_of};
pub(crate) use rows::{Audit, spec_of};
pub(crate) use tally::columns;
