//! Why a program could not be judged.

use std::io;
use std::path::{Path, PathBuf};

/// Why a program could not be judged.
#[derive(Debug, thiserror::Error)]
pub enum JudgeError {
    /// The program cannot be found or started, or its arguments cannot work. The text has the remedy.
    #[error("{0}")]
    Start(String),
    /// The program is not the one that the plan froze.
    #[error(
        "the reader is not the one that the plan froze: {0}. Rows from two readers must not be mixed; restore it, or prepare a new plan"
    )]
    Changed(String),
    /// The scratch folder failed, so an answer could be the disk's and not the program's.
    #[error("scratch folder {}: {source}; free some space there, or set TMPDIR to another disk", path.display())]
    Scratch {
        /// The folder.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
    /// The process that watches the program went away.
    #[error("lost the process that supervises the reader ({0}); if something killed it, run again")]
    Supervisor(io::Error),
    /// The stop flag was raised.
    #[error("interrupted")]
    Interrupted,
}

impl JudgeError {
    /// For `map_err`.
    pub fn in_scratch(path: &Path) -> impl Fn(io::Error) -> Self {
        move |source| Self::Scratch { path: path.into(), source }
    }
}
