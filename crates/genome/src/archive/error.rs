//! Why a library could not be loaded, or gave up on an archive.

use std::fmt::Display;
use std::io;
use std::path::PathBuf;

use scathe_text::Escaped;

/// A reader that cannot start. This says nothing about any archive.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum LoadError {
    #[error(
        "htslib is not installed ({0}); install the package libhts3 (Debian; libhts3t64 on newer releases \
         and Ubuntu) or htslib (Fedora, Homebrew, Bioconda), or pass --htslib PATH"
    )]
    NoHtslib(String),
    #[error("the agc reader needs the C++ libagc, built as a shared library; pass --libagc PATH")]
    NoLibagc,
    #[error("cannot load {} as a shared library: {cause}", path.escaped())]
    Unloadable { path: PathBuf, cause: String },
    #[error("{} has no function {function}, so it is not {wanted}", path.escaped())]
    Lacks { path: PathBuf, function: &'static str, wanted: &'static str },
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
