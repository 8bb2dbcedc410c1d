//! Why evidence does not verify.

use scathe_evidence::EvidenceError;

pub(crate) type Result<T = ()> = std::result::Result<T, Mismatch>;

/// Ends verification with a message unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $($message:tt)+) => {
        if !$holds {
            return Err($crate::Mismatch::Found(format!($($message)+)).into());
        }
    };
}

/// Why evidence does not verify.
#[derive(Debug, thiserror::Error)]
pub enum Mismatch {
    /// A file is missing, malformed, or differs from the seal.
    #[error(transparent)]
    Evidence(#[from] EvidenceError),
    /// The evidence is well formed, and says something that does not follow. It names the case and the field.
    #[error("{0}")]
    Found(String),
}

impl Mismatch {
    /// Says what a finding of the verifier is about. An error in a file names the file already.
    pub(crate) fn about(self, subject: impl std::fmt::Display) -> Self {
        match self {
            Self::Found(what) => Self::Found(format!("{subject}: {what}")),
            other @ Self::Evidence(_) => other,
        }
    }
}

/// Returns a value as the evidence would hold it.
pub(crate) fn shown(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// Returns the word for a field that evidence has, or lacks.
pub(crate) fn presence(present: bool) -> &'static str {
    if present { "recorded" } else { "missing" }
}
