//! Writes a damaged copy of one file.

use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use scathe_damage::{Edited, FileSource, Rng, Source, Spec, Step};
use scathe_evidence::{At, EvidenceError, Fingerprint, Hashing};

use crate::error::Result;
use crate::user_file;

/// Applies a chain to `file` and writes the result to `out`, which must not exist.
pub fn break_file(
    file: &Path,
    chain: &[Spec],
    seed: u64,
    donor: Option<&Path>,
    out: &Path,
) -> Result<(Vec<Step>, Fingerprint)> {
    let open = |path: &Path, role| -> Result<FileSource> {
        user_file::measure_filled(path, role)?;
        Ok(File::open(path).and_then(FileSource::new).at(path)?)
    };
    let original = open(file, "the file")?;
    let donor = donor.map(|donor| open(donor, "the donor")).transpose()?;
    let mut damaged = Edited::new(&original, donor.as_ref().map(|donor| donor as &dyn Source));
    let steps = damaged.damage(chain, &mut Rng::new(seed))?;
    Ok((steps, save(&damaged, out)?))
}

/// Writes a new file, whole or not at all.
pub(crate) fn save(damaged: &Edited, out: &Path) -> Result<Fingerprint> {
    let exists = || EvidenceError::Occupied { path: out.into(), what: "exists" };
    if out.symlink_metadata().is_ok() {
        return Err(exists().into());
    }
    let folder = out.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
    EvidenceError::need_room(folder, damaged.len(), "put --out on another disk")?;
    let draft =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder).at(folder)?;
    let mut writer = Hashing::new(draft);
    damaged.write_to(&mut writer).at(out)?;
    let (fingerprint, draft) = writer.finish();
    match draft.persist_noclobber(out).map_err(io::Error::from) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Err(exists().into()),
        saved => Ok(saved.map(|_| fingerprint).at(out)?),
    }
}
