//! Why a library could not be loaded, or gave up on an archive.

use std::fmt::Display;
use std::io;
use std::path::PathBuf;

use scathe_text::{Escaped, Flag, Message, ask, message};

/// A reader that cannot start. This says nothing about any archive.
#[derive(Debug, thiserror::Error)]
#[error("{}", self.message())]
#[expect(missing_docs, reason = "the messages say it")]
pub enum LoadError {
    NoHtslib(String),
    NoLibagc,
    Unloadable { path: PathBuf, cause: String },
    Lacks { path: PathBuf, function: &'static str, wanted: &'static str },
}

impl LoadError {
    /// The cause and the remedy.
    pub fn message(&self) -> Message {
        match self {
            Self::NoHtslib(cause) => message! {
                "htslib is not installed ({cause}); install the package libhts3 (Debian; libhts3t64 on newer "
                "releases and Ubuntu) or htslib (Fedora, Homebrew, Bioconda), or "
                (ask("pass", Flag::Htslib.placeholder("PATH")))
            },
            Self::NoLibagc => message! {
                "the agc reader needs the C++ libagc, built as a shared library; "
                (ask("pass", Flag::Libagc.placeholder("PATH")))
            },
            Self::Unloadable { path, cause } => message! {
                "cannot load " (path.escaped()) " as a shared library: {cause}"
            },
            Self::Lacks { path, function, wanted } => message! {
                (path.escaped()) " has no function {function}, so it is not {wanted}"
            },
        }
    }
}

/// A library's own report of failure.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ArchiveError(String);

impl ArchiveError {
    pub(crate) fn new(message: impl Display) -> Self {
        // The alternate form includes the causes of ragc's errors.
        Self(format!("{message:#}"))
    }
}

impl From<io::Error> for ArchiveError {
    fn from(error: io::Error) -> Self {
        Self::new(error)
    }
}

pub(crate) type Result<T> = std::result::Result<T, ArchiveError>;
