//! A file that the user named. It is only ever read.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use scathe_evidence::{At, Text};
use scathe_text::{Escaped, Message, message};

use crate::error::{JobError, Result};

/// The size limit of a file or a folder.
pub const MOST_BYTES: u64 = 64 << 30;

/// The length of a regular, readable file within the size limit. `role` says what it was given as.
pub fn measure(path: &Path, role: impl Into<Message>) -> Result<u64> {
    let refuse = |why: &str| Err(JobError::Usage(message! { (role.into()) " " (path.escaped()) " {why}" }));
    let found = path.metadata().at(path)?;
    if found.is_dir() {
        return refuse("is a folder; name one file in it");
    } else if !found.is_file() {
        return refuse("is a pipe or a device, which can be read only once; save it to a file first");
    } else if found.len() > MOST_BYTES {
        return refuse("is over the limit of 64 GiB; use a smaller file of the same format");
    }
    File::open(path).at(path)?;
    Ok(found.len())
}

/// Like [`measure`], for a file that must have bytes to damage or to donate.
pub fn measure_filled(path: &Path, role: impl Into<Message> + Copy) -> Result<u64> {
    match measure(path, role)? {
        0 => Err(JobError::Usage(message! {
            (role.into()) " " (path.escaped()) " is empty; give a file with content"
        })),
        len => Ok(len),
    }
}

/// Replaces by `_` each character of a name that a shell or a language could take for code.
pub fn plain_name(name: &OsStr) -> Text {
    let plain = |character: char| {
        if character.is_alphanumeric() || "._-".contains(character) { character } else { '_' }
    };
    Text::from(&String::from_utf8_lossy(name.as_bytes()).chars().map(plain).collect::<String>())
}
