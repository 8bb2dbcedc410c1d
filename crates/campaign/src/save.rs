//! Writes a new file or folder for the user, whole or not at all.

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rustix::fs::{CWD, RenameFlags, renameat_with};
use scathe_damage::{Edited, Source};
use scathe_evidence::{At, EvidenceError, Fingerprint, Hashing};
use scathe_judge::SubjectFolder;

use crate::error::Result;

pub fn save(damaged: &Edited, out: &Path) -> Result<Fingerprint> {
    let folder = claim(out, damaged.len())?;
    let draft =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder).at(folder)?;
    let mut writer = Hashing::new(draft);
    damaged.write_to(&mut writer).at(out)?;
    let (fingerprint, draft) = writer.finish();
    settle(draft.persist_noclobber(out).map(drop).map_err(io::Error::from), out)?;
    Ok(fingerprint)
}

pub fn save_folder(folder: &SubjectFolder, out: &Path) -> Result<()> {
    let parent = claim(out, folder.content.len())?;
    let draft = tempfile::tempdir_in(parent).at(parent)?;
    let copy = draft.path().join("copy");
    folder.write_to(&copy).at(out)?;
    settle(renameat_with(CWD, &copy, CWD, out, RenameFlags::NOREPLACE).map_err(io::Error::from), out)
}

/// The folder that `out` will lie in.
fn claim(out: &Path, bytes: u64) -> Result<&Path> {
    if out.symlink_metadata().is_ok() {
        settle(Err(io::ErrorKind::AlreadyExists.into()), out)?;
    }
    let folder = out.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
    EvidenceError::need_room(folder, bytes, "put --out on another disk")?;
    Ok(folder)
}

fn settle(placed: io::Result<()>, out: &Path) -> Result<()> {
    match placed {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            Err(EvidenceError::Occupied { path: out.into(), what: "exists" }.into())
        }
        placed => Ok(placed.at(out)?),
    }
}
