//! The exit codes of captures and profiles.

use std::io::ErrorKind;

use scathe_mutate::PrepareError;
use scathe_mutate::contracts::{CaptureError, ProfileError};

use super::{Exit, Failure};

impl From<PrepareError> for Failure {
    fn from(error: PrepareError) -> Self {
        let exit = match error {
            PrepareError::Job(error) => return error.into(),
            PrepareError::Captures(CaptureError::Record(why)) => return Self::new(Exit::Invalid, why),
            // Text that is too long or not Unicode was read well enough, and is invalid.
            PrepareError::Captures(CaptureError::Io { ref source, .. })
            | PrepareError::Profile(ProfileError::Io { ref source, .. })
                if source.kind() != ErrorKind::InvalidData =>
            {
                Exit::of_io(source)
            }
            PrepareError::Captures(CaptureError::NotAFile(_)) => Exit::Usage,
            PrepareError::Captures(_) | PrepareError::Profile(_) | PrepareError::Empty(_) => Exit::Invalid,
        };
        Self::new(exit, error.to_string())
    }
}
