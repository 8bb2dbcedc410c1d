//! Why an audit gave no verdict.

use std::fmt;

use scathe_engine::JobError;

/// Why an audit gave no verdict. Its text names the cause and the remedy.
///
/// A reader that fails an audit is no error: that is a [`Report`](crate::Report).
pub struct Error(Box<dyn std::error::Error + Send + Sync>);

impl Error {
    pub(crate) fn new(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self(cause.into())
    }

    /// Whether the reader failed on the undamaged file, so that no case could have meant anything.
    pub fn is_failed_control(&self) -> bool {
        matches!(self.0.downcast_ref(), Some(JobError::Control(_)))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// The same text, since this is what `unwrap` and a test's `?` print.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Error {}
