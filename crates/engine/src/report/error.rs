//! Why a report cannot be written.

use std::io;
use std::path::PathBuf;

use scathe_evidence::{EvidenceError, Folder};
use scathe_text::Escaped;

/// Why a report cannot be written.
#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    /// The evidence cannot be read.
    #[error(transparent)]
    Evidence(#[from] EvidenceError),
    /// Two runs of different jobs were to be compared.
    #[error("{} holds `{old}` evidence, which says nothing about a run of `{new}`; give a folder of the same job", path.escaped())]
    OtherJob {
        /// The older run.
        path: PathBuf,
        /// Its job.
        old: String,
        /// The newer run's job.
        new: String,
    },
    /// The report's destination refuses it.
    #[error("cannot write the report: {0}")]
    Write(#[from] io::Error),
}

/// Keeps the kind of an I/O error, by which a closed pipe and a full disk are told apart.
pub fn unwritten(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

/// The error for a row that is missing, extra or out of place.
pub fn foreign_rows(folder: &Folder) -> EvidenceError {
    folder.invalid("shards", "holds rows that are not the plan's; run `scathe verify`")
}
