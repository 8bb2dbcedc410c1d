//! Reports of a check.

mod groups;
mod headline;
mod html;
mod records;
mod results;
mod text;

use scathe_evidence::check::Spec;
use scathe_evidence::{Folder, Result};

pub use self::records::{csv, json, jsonl};
pub use self::text::{replay_text, text};

/// The evidence of a check, opened for a report.
pub struct CheckReport<'a> {
    folder: &'a Folder,
    spec: Spec,
}

impl<'a> CheckReport<'a> {
    pub fn open(folder: &'a Folder) -> Result<Self> {
        Ok(Self { folder, spec: folder.spec()? })
    }
}
