//! The files that a reader made before its snapshot. The scratch folder is emptied between cases, so they are
//! made again for each.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::io;
use std::path::{Path, PathBuf};

use scathe_evidence::Text;

use super::{Result, unfit};
use crate::disk::remove;

/// Making more than this again for each case would cost more than the snapshot saves.
const MOST_ENTRIES: usize = 64;
const MOST_BYTES: u64 = 4 << 20;

/// All paths in the working folder but the subject's. A folder sorts before what it holds.
pub struct Listing(BTreeSet<PathBuf>);

/// The files and folders that a reader made, each folder before what it holds.
pub struct MadeFiles(Vec<MadeFile>);

struct MadeFile {
    path: PathBuf,
    permissions: Permissions,
    /// `None` for a folder.
    content: Option<Vec<u8>>,
}

impl Listing {
    pub fn of(work: &Path, inputs: &[Text]) -> io::Result<Self> {
        let mut paths = BTreeSet::new();
        let mut folders = vec![work.to_owned()];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(&folder)? {
                let entry = entry?;
                if folder == work && inputs.iter().any(|input| input.0 == entry.file_name()) {
                    continue;
                }
                if entry.file_type()?.is_dir() {
                    folders.push(entry.path());
                }
                paths.insert(entry.path());
            }
        }
        Ok(Self(paths))
    }
}

impl MadeFiles {
    /// Reads all that is in the working folder now, and was not in `before`.
    pub fn since(before: &Listing, work: &Path, inputs: &[Text]) -> Result<Self> {
        let now = Listing::of(work, inputs)?;
        if !before.0.is_subset(&now.0) {
            return unfit("it removes files before it looks at the file");
        }
        let mut made = Vec::new();
        let mut bytes = 0;
        for path in now.0.difference(&before.0) {
            let found = path.symlink_metadata()?;
            bytes += found.len();
            if bytes > MOST_BYTES || made.len() == MOST_ENTRIES {
                return unfit("it writes too much before it looks at the file");
            }
            let content = if found.is_dir() { None } else { Some(fs::read(path)?) };
            made.push(MadeFile { path: path.clone(), permissions: found.permissions(), content });
        }
        Ok(Self(made))
    }

    pub fn restore(&self) -> io::Result<()> {
        for made in &self.0 {
            // For the first case, the reader's own files are still there.
            remove(&made.path)?;
            match &made.content {
                Some(content) => fs::write(&made.path, content)?,
                None => fs::create_dir(&made.path)?,
            }
        }
        // A folder gets its permissions after what it holds, since they may lock us out.
        for made in self.0.iter().rev() {
            fs::set_permissions(&made.path, made.permissions.clone())?;
        }
        Ok(())
    }
}
