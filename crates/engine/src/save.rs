//! Writes a new file or folder for the user, whole or not at all.

use std::io;
use std::path::{Path, PathBuf};

use scathe_damage::{Edited, Source};
use scathe_evidence::{At, Audience, EvidenceError, Fingerprint, Hashing, Staging};
use scathe_process::SubjectFolder;
use scathe_text::{Flag, message};

use crate::error::Result;

/// Writes a damaged file, which only those who can read all of `sources` can read.
pub fn save(damaged: &Edited, sources: &[PathBuf], out: &Path) -> Result<Fingerprint> {
    let staging = claim(out, damaged.len())?;
    let mut writer = Hashing::new(Audience::of(sources, out).create_file(&staging.content()).at(out)?);
    damaged.write_to(&mut writer).at(out)?;
    explain_if_taken(staging.publish(out), out)?;
    Ok(writer.finish().0)
}

/// Like [`save`], for a folder.
pub fn save_folder(folder: &SubjectFolder, sources: &[PathBuf], out: &Path) -> Result<()> {
    let staging = claim(out, folder.content.len())?;
    folder.write_to(&staging.content()).at(out)?;
    Audience::of(sources, out).close(&staging.content()).at(out)?;
    explain_if_taken(staging.publish(out), out)
}

fn claim(out: &Path, bytes: u64) -> Result<Staging> {
    if out.symlink_metadata().is_ok() {
        explain_if_taken(Err(io::ErrorKind::AlreadyExists.into()), out)?;
    }
    let folder = out.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
    EvidenceError::need_room(folder, bytes, message! { "put " (Flag::Out) " on another disk" })?;
    Ok(Staging::beside(out).at(folder)?)
}

/// Turns "already exists" into the error that tells the user what to do.
fn explain_if_taken(placed: io::Result<()>, out: &Path) -> Result<()> {
    match placed {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            Err(EvidenceError::Occupied { path: out.into(), what: "exists" }.into())
        }
        placed => Ok(placed.at(out)?),
    }
}
