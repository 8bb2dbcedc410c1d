//! One executor's copy of a home, which is put back as it was before each run.

use std::collections::HashMap;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Home, HomeEntry};
use crate::disk::{remove, set_time, unlock};
use crate::stamp::Stamp;

/// A file up to this size is always written again. A stamp can miss a write that put the file's time back.
const SMALL: usize = 32 << 10;

pub struct HomeCopy {
    home: Arc<Home>,
    top: PathBuf,
    /// The large files, as they were when they were written.
    stamps: HashMap<PathBuf, Stamp>,
}

impl HomeCopy {
    /// Makes the empty folder `top`.
    pub fn new(home: Arc<Home>, top: PathBuf) -> io::Result<Self> {
        fs::create_dir(&top)?;
        Ok(Self { home, top, stamps: HashMap::new() })
    }

    /// Undoes all that the last run did to it.
    pub fn restore(&mut self) -> io::Result<()> {
        // This also gives each folder the mode that only its owner may enter.
        unlock(&self.top);
        self.remove_changes(Path::new(""))?;

        for (below, entry) in &self.home.entries {
            let path = self.top.join(below);
            if path.symlink_metadata().is_ok() {
                continue;
            }
            match entry {
                HomeEntry::Folder(_) => fs::create_dir(&path)?,
                // Joining leaves an absolute path as it is.
                HomeEntry::Link(to) => symlink(self.top.join(to), &path)?,
                HomeEntry::File(original, content) => {
                    let mut file = File::create_new(&path)?;
                    file.write_all(content)?;
                    set_attributes(&file, original)?;
                    if content.len() > SMALL {
                        self.stamps.insert(below.clone(), Stamp::of(&file.metadata()?));
                    }
                }
            }
        }
        for (below, entry) in self.home.entries.iter().rev() {
            if let HomeEntry::Folder(original) = entry {
                set_attributes(&File::open(self.top.join(below))?, original)?;
            }
        }
        Ok(())
    }

    /// Leaves only the home's own folders, and the large files that are untouched.
    fn remove_changes(&self, folder: &Path) -> io::Result<()> {
        for found in fs::read_dir(self.top.join(folder))? {
            let found = found?;
            let below = folder.join(found.file_name());
            let metadata = found.metadata()?;
            if metadata.is_dir() && matches!(self.home.entries.get(&below), Some(HomeEntry::Folder(_))) {
                self.remove_changes(&below)?;
            } else if self.stamps.get(&below) != Some(&Stamp::of(&metadata)) {
                remove(&found.path())?;
            }
        }
        Ok(())
    }
}

impl Drop for HomeCopy {
    fn drop(&mut self) {
        // A read-only folder would keep the keys in it from being removed with the scratch folder.
        unlock(&self.top);
    }
}

fn set_attributes(copy: &File, original: &Metadata) -> io::Result<()> {
    copy.set_permissions(Permissions::from_mode(original.permissions().mode() & 0o777))?;
    set_time(copy, original.modified()?)
}
