//! Reports of a mutation audit.

pub(crate) mod digest;
mod entries;
mod excerpt;
mod export;
mod headline;
mod html;
mod rates;
mod replayed;
mod rows;
mod text;

use std::io::Write;

use scathe_evidence::Folder;

use self::digest::Digest;
pub(crate) use self::entries::Mutation;
pub(crate) use self::excerpt::Excerpt;
pub use self::export::export;
pub use self::replayed::replay_text;
pub use self::rows::{csv, jsonl};
pub use self::text::text;
use crate::ReportError;
pub use crate::summary::Length;

/// The summary with its tables, its survivors and every record that gave no cases.
pub fn json(folder: &Folder, out: &mut dyn Write) -> Result<(), ReportError> {
    serde_json::to_writer_pretty(&mut *out, &Digest::read(folder)?).map_err(std::io::Error::from)?;
    Ok(writeln!(out)?)
}

#[expect(deprecated, reason = "a released name")]
pub use crate::released::mutate::replayed;
