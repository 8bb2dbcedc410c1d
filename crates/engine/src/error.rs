//! Why a job stopped.

use scathe_damage::DamageError;
use scathe_evidence::EvidenceError;
use scathe_process::ProcessError;

use crate::report::ReportError;

/// The result of a job's work.
pub type Result<T> = std::result::Result<T, JobError>;

/// Why a job stopped. Each text names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum JobError {
    /// What was asked for cannot be done.
    #[error("{0}")]
    Usage(String),
    /// The file's format cannot do what was asked for.
    #[error("{0}")]
    Impossible(String),
    /// The judged program failed on undamaged input, so no case could mean anything.
    #[error("the control failed: {0}")]
    Control(String),
    /// Things that must belong together do not.
    #[error("{0}")]
    Mismatch(String),
    /// Some of the work has not been done.
    #[error("{0}")]
    Partial(String),
    /// A warm worker's answer to the case with this index did not repeat in a fresh one.
    #[error("the worker's answers depend on the cases that it saw before")]
    Unrepeatable(u64),
    /// The stop flag was raised.
    #[error("interrupted")]
    Interrupted,
    /// A file cannot be read or written.
    #[error(transparent)]
    Evidence(#[from] EvidenceError),
    /// A damage is unknown, or does not fit.
    #[error(transparent)]
    Damage(#[from] DamageError),
    /// The judged program could not be run.
    #[error(transparent)]
    Process(#[from] ProcessError),
    /// A report cannot be written.
    #[error(transparent)]
    Report(#[from] ReportError),
}
