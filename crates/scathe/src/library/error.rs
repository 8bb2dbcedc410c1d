//! Why an audit gave no verdict.

use std::fmt;

use scathe_engine::JobError;
use scathe_text::Message;

use super::words::for_the_library;

/// Why an audit gave no verdict. Its text names the cause and the remedy.
///
/// A reader that fails an audit is no error: that is a [`Report`](crate::Report).
pub struct Error {
    message: Message,
    is_failed_control: bool,
}

impl Error {
    pub(crate) fn new(cause: impl Into<JobError>) -> Self {
        let cause = cause.into();
        let is_failed_control = matches!(cause, JobError::Control(_));
        Self { message: for_the_library(&cause.message()), is_failed_control }
    }

    /// Whether the reader failed on the undamaged file, so that no case could have meant anything.
    pub fn is_failed_control(&self) -> bool {
        self.is_failed_control
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.message.fmt(out)
    }
}

/// The same text, since this is what `unwrap` and a test's `?` print.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Error {}
