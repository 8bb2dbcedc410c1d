//! Changes several files of a folder as one, and leaves the folder itself and its other files alone.
//!
//! The new files and the list of stale ones are staged within the folder. One rename then commits them, and
//! whoever finds a committed update carries it out. Each step of that can be repeated.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Component, Path, PathBuf};

use crate::error::{At, EvidenceError, Result};
use crate::staging::{CONTENT, Staging, sync_folder};

/// A staging folder has this name once it is committed.
const COMMITTED: &str = ".scathe-update";
/// The files to remove, one on each line.
const STALE: &str = "stale";

/// A folder that no other scathe is updating.
pub struct Update<'a> {
    folder: &'a Path,
    /// The names at the folder's top that an update may touch, in the order in which it moves them.
    names: &'a [&'a str],
    _lock: File,
}

impl<'a> Update<'a> {
    /// Waits for the folder, and finishes any update that was cut short.
    pub fn begin(folder: &'a Path, names: &'a [&'a str]) -> Result<Self> {
        let lock = File::open(folder).at(folder)?;
        // Some file systems have no locks.
        let _ = lock.lock();
        let update = Self { folder, names, _lock: lock };
        if Self::is_pending(folder) {
            update.carry_out()?;
        }
        Ok(update)
    }

    /// Finishes an update that was cut short. Without one, it writes nothing.
    pub(crate) fn finish_pending(folder: &Path, names: &[&str]) -> Result<()> {
        if Self::is_pending(folder) {
            Update::begin(folder, names)?;
        }
        Ok(())
    }

    pub(crate) fn is_pending(folder: &Path) -> bool {
        is_real_folder(&folder.join(COMMITTED))
    }

    /// Moves the staged files into the folder, and removes those of `old` that they do not replace. Any other file
    /// is the user's, and if one is in the way, nothing is changed.
    pub fn commit(self, staging: Staging, old: &BTreeSet<PathBuf>) -> Result<()> {
        let new = staging.content();
        for name in self.names {
            self.check_room(&new, name.as_ref(), old)?;
        }

        let stale = old.iter().filter(|name| !new.join(name).exists());
        let list: String = stale.map(|name| format!("{}\n", name.display())).collect();
        fs::write(staging.path().join(STALE), list).at(self.folder)?;
        staging.sync().at(self.folder)?;
        fs::rename(staging.path(), self.folder.join(COMMITTED)).at(self.folder)?;
        self.carry_out()
    }

    /// Refuses a staged file or folder whose name is taken by something that is not among the `old` files.
    fn check_room(&self, new: &Path, name: &Path, old: &BTreeSet<PathBuf>) -> Result<()> {
        let path = self.folder.join(name);
        let (Ok(staged), Ok(present)) = (new.join(name).symlink_metadata(), path.symlink_metadata()) else {
            return Ok(());
        };
        if staged.is_dir() && present.is_dir() {
            for entry in fs::read_dir(new.join(name)).at(&path)? {
                self.check_room(new, &name.join(entry.at(&path)?.file_name()), old)?;
            }
        } else if !old.contains(name) {
            return Err(EvidenceError::InTheWay(path));
        }
        Ok(())
    }

    fn carry_out(&self) -> Result<()> {
        self.move_committed()
            .map_err(|source| EvidenceError::HalfUpdated { path: self.folder.into(), source })
    }

    fn move_committed(&self) -> io::Result<()> {
        let committed = self.folder.join(COMMITTED);
        // The commit must be on the disk before any old file goes.
        sync_folder(self.folder)?;
        self.remove_stale(&committed.join(STALE))?;

        let new = committed.join(CONTENT);
        if is_real_folder(&new) {
            for name in self.names {
                move_into(&new.join(name), &self.folder.join(name))?;
            }
            sync_folder(self.folder)?;
            // These fail if anything is left, so that nothing is lost which was not ours to move.
            fs::remove_dir(&new)?;
        }
        fs::remove_dir(&committed)?;
        sync_folder(self.folder)
    }

    fn remove_stale(&self, list: &Path) -> io::Result<()> {
        if !list.symlink_metadata().is_ok_and(|found| found.is_file()) {
            return Ok(());
        }
        let mut parents = BTreeSet::new();
        for name in BufReader::new(File::open(list)?).lines() {
            let name = PathBuf::from(name?);
            if self.may_remove(&name) {
                unless_gone(fs::remove_file(self.folder.join(&name)))?;
                parents.extend(name.ancestors().skip(1).map(Path::to_owned));
            }
        }
        // The deepest go first. One that still holds a file stays.
        for parent in parents.iter().rev() {
            let path = self.folder.join(parent);
            if parent.as_os_str().is_empty() || fs::remove_dir(&path).is_err() {
                unless_gone(sync_folder(&path))?;
            }
        }
        fs::remove_file(list)
    }

    /// Evidence comes from other people, so its list may name nothing outside the evidence's own files.
    fn may_remove(&self, name: &Path) -> bool {
        name.components().all(|part| matches!(part, Component::Normal(_)))
            && self.names.iter().any(|own| name.starts_with(own))
            && name
                .ancestors()
                .skip(1)
                .all(|parent| parent.as_os_str().is_empty() || !self.folder.join(parent).is_symlink())
    }
}

/// Moves a file or folder. Where both are folders, the content of one joins that of the other.
fn move_into(from: &Path, to: &Path) -> io::Result<()> {
    let Ok(staged) = from.symlink_metadata() else { return Ok(()) };
    if !staged.is_dir() || !is_real_folder(to) {
        return fs::rename(from, to);
    }
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        move_into(&from.join(&name), &to.join(&name))?;
    }
    sync_folder(to)?;
    fs::remove_dir(from)
}

fn is_real_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

fn unless_gone(done: io::Result<()>) -> io::Result<()> {
    match done {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        done => done,
    }
}
