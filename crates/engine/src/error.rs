//! Why a job stopped.

use scathe_damage::DamageError;
use scathe_evidence::EvidenceError;
use scathe_process::ProcessError;
use scathe_text::{Message, message};

use crate::report::error::ReportError;

/// The result of a job's work.
pub type Result<T> = std::result::Result<T, JobError>;

/// Why a job stopped. Each text names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[error("{}", self.message())]
pub enum JobError {
    /// What was asked for cannot be done.
    Usage(Message),
    /// The file's format cannot do what was asked for.
    Impossible(Message),
    /// The judged program failed on undamaged input, so no case could mean anything.
    Control(Message),
    /// Things that must belong together do not.
    Mismatch(Message),
    /// Some of the work has not been done.
    Partial(Message),
    /// A warm worker's answer to the case with this index did not repeat in a fresh one.
    Unrepeatable(u64),
    /// The stop flag was raised.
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

impl JobError {
    /// The cause and the remedy.
    pub fn message(&self) -> Message {
        match self {
            Self::Usage(why) | Self::Impossible(why) | Self::Mismatch(why) | Self::Partial(why) => {
                why.clone()
            }
            Self::Control(why) => message! { "the control failed: " (why.clone()) },
            Self::Unrepeatable(_) => "the worker's answers depend on the cases that it saw before".into(),
            Self::Interrupted => "interrupted".into(),
            Self::Evidence(error) | Self::Report(ReportError::Evidence(error)) => error.message(),
            Self::Process(error) => error.message(),
            Self::Damage(error) => error.to_string().into(),
            Self::Report(error) => error.to_string().into(),
        }
    }
}
