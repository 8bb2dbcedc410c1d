//! Reports on the `audit` job.

mod analysis;
mod cause;
mod caveats;
mod contrast;
mod coverage;
mod export;
mod files;
mod headline;
mod hints;
mod html;
mod issue;
mod map;
mod protocol;
mod records;
mod replayed;
mod results;
mod rows;
mod tally;
mod text;
mod unseen;

pub use records::summary;
pub use text::text_summary;

pub(crate) use export::export;
pub(crate) use html::{section, shares};
pub(crate) use records::{csv, json, jsonl};
pub(crate) use replayed::replay_text;
pub(crate) use rows::{StoredAudit, spec_of};
pub(crate) use tally::columns;
pub(crate) use text::text;
