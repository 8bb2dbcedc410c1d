//! Why a report cannot be written.

use std::io;

use scathe_evidence::EvidenceError;

/// Why a report cannot be written.
#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    /// The evidence cannot be read.
    #[error(transparent)]
    Evidence(#[from] EvidenceError),
    /// The report's destination refuses it.
    #[error("cannot write the report: {0}")]
    Write(#[from] io::Error),
}
