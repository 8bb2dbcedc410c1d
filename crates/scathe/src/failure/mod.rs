//! Exit codes, and the code that each library error ends with.

mod engine;
mod fixtures;
mod mutate;

use std::io;

use scathe_text::Message;

/// How a command ends.
pub type Outcome = Result<Exit, Failure>;

/// The exit codes. Scripts are written against these numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Bug = 1,
    Usage = 2,
    Invalid = 3,
    Impossible = 4,
    Io = 5,
    DiskFull = 6,
    Mismatch = 7,
    Partial = 8,
    Findings = 10,
    ControlFailed = 11,
    Inconclusive = 12,
    Interrupted = 130,
    Terminated = 143,
}

impl Exit {
    /// Tells a full disk from other I/O errors.
    pub fn of_io(error: &io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge => {
                Self::DiskFull
            }
            _ => Self::Io,
        }
    }
}

/// One message with the cause and the remedy, and the exit code.
#[derive(Debug)]
pub struct Failure {
    pub exit: Exit,
    pub message: Message,
}

impl Failure {
    pub fn new(exit: Exit, message: impl Into<Message>) -> Self {
        Self { exit, message: message.into() }
    }

    pub fn usage(message: impl Into<Message>) -> Self {
        Self::new(Exit::Usage, message)
    }

    /// A library's error that a wrong argument caused.
    pub fn misuse(error: impl std::error::Error) -> Self {
        Self::usage(error.to_string())
    }
}
