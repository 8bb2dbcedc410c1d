//! Puts a new file in the place of an old one, so that a kill or a power cut leaves one of the two, whole.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rustix::fs::Access;
use scathe_evidence::{Audience, Staging, resolved};

/// A new file that is being written. Dropped before it is finished, it leaves the old one as it was.
pub struct Replacement {
    pub file: File,
    staging: Staging,
    /// Links are followed, so that they stay links.
    real: PathBuf,
    audience: Audience,
}

impl Replacement {
    /// Starts the file that will appear at `path`, whether or not there is an old one.
    pub fn begin(path: &Path, audience: Audience) -> io::Result<Self> {
        let real = resolved(path);
        // A rename asks only for the right to the folder, and would get around a file that is read-only.
        if let Ok(old) = real.symlink_metadata() {
            rustix::fs::access(&real, Access::WRITE_OK)?;
            // root has every right, so for it the mode is the only sign.
            if old.permissions().readonly() {
                return Err(io::ErrorKind::PermissionDenied.into());
            }
        }
        let staging = Staging::beside(&real)?;
        Ok(Self { file: audience.create_file(&staging.content())?, staging, real, audience })
    }

    /// The new file takes over the old one's owner and mode, as far as the audience allows.
    pub fn finish(self) -> io::Result<()> {
        if self.real.exists() {
            self.staging.take_rights_of(&self.real, self.audience)?;
        }
        self.staging.replace(&self.real)
    }
}

/// Gives a file of the user's a new text.
pub fn with_text(path: &Path, text: &str) -> io::Result<()> {
    let mut replacement = Replacement::begin(path, Audience::Everyone)?;
    replacement.file.write_all(text.as_bytes())?;
    replacement.finish()
}
