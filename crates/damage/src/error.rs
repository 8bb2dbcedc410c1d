//! Why a damage cannot be read or applied.

use std::io;

/// Why a damage cannot be read or applied.
#[derive(Debug, thiserror::Error)]
pub enum DamageError {
    /// The spec is wrong whatever the file: an unknown name, or a value out of bounds.
    #[error("{0}")]
    Spec(String),
    /// The spec is sound, but not for this file.
    #[error("damage `{spec}` does not fit this file of {len} bytes: {why}")]
    Unfit {
        /// The damage as it was written.
        spec: String,
        /// The length of the file that reached the step.
        len: u64,
        /// The cause and the remedy.
        why: String,
    },
    /// The step leaves every byte as it was.
    #[error(
        "damage `{0}` changes nothing in this file, so the case would test nothing; choose another position, size or damage"
    )]
    Idle(String),
    /// The steps undo each other.
    #[error("the damages `{0}` cancel out and leave the file as it was; remove or change one of them")]
    Cancels(String),
    /// The file cannot be read.
    #[error("cannot read the file to damage: {0}")]
    Io(#[from] io::Error),
}
