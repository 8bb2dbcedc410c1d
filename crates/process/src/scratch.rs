//! The folder that a reader runs in. Between cases it is emptied of all that the reader left.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use rustix::fs::Access;
use rustix::time::{ClockId, clock_getres};
use scathe_evidence::Text;
use tempfile::TempDir;

use crate::disk::{remove, set_fixed_time, unlock, written_bytes};
use crate::error::ProcessError;
use crate::layout::{HOME, LIVE, LOG, STDERR, STDOUT, WORK};
use crate::stamp::Stamp;

/// How many folders deep the largest file is looked for. The search is recursive, and a reader may nest without end.
const DEEPEST_SEARCH: u32 = 16;

/// The folder in which scratch folders are made: `TMPDIR`, or /tmp if that is unset or empty.
pub fn scratch_parent() -> Result<PathBuf, ProcessError> {
    let chosen = std::env::var_os("TMPDIR").filter(|folder| !folder.is_empty());
    let folder = PathBuf::from(chosen.unwrap_or_else(|| "/tmp".into()));
    // With the dot, a path that is no folder fails too.
    let usable = rustix::fs::access(folder.join("."), Access::WRITE_OK).map_err(io::Error::from);
    usable.and_then(|()| std::path::absolute(&folder)).map_err(ProcessError::in_scratch(&folder))
}

/// A file or folder of the user's that a program names by a bare relative path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct NamedFile {
    pub name: OsString,
    pub real: PathBuf,
    /// Whether it is a whole argument, and no script. A script finds its neighbours by where it really lies.
    pub is_data: bool,
    /// Whether it is copied, and not linked. `cp -r`, `rsync` and `tar` would take the link itself.
    pub is_copied: bool,
}

impl NamedFile {
    fn put_in(&self, folder: &Path) -> io::Result<()> {
        let path = folder.join(&self.name);
        if !self.is_copied {
            return symlink(&self.real, path);
        }
        let copied = Command::new("cp").args(["-aH", "--"]).arg(&self.real).arg(path).output()?;
        if !copied.status.success() {
            let why = String::from_utf8_lossy(&copied.stderr);
            return Err(io::Error::other(format!(
                "{}; put ./ before its name to use it where it lies",
                why.trim()
            )));
        }
        Ok(())
    }
}

/// A temporary folder with `work/` for the reader, and the files that catch its streams.
#[derive(Debug)]
pub struct Scratch {
    root: TempDir,
    work: PathBuf,
    links: Vec<NamedFile>,
    pub(crate) stdout: Arc<File>,
    pub(crate) stderr: Arc<File>,
}

impl Scratch {
    pub(crate) fn new(parent: &Path, links: Vec<NamedFile>) -> io::Result<Self> {
        let root = scathe_evidence::private_folder("scathe-", parent)?;
        let work = root.path().join(WORK);
        fs::create_dir(&work)?;
        let stream = |name| File::create_new(root.path().join(name)).map(Arc::new);
        stream(LOG)?;
        stream(LIVE)?;
        Ok(Self { stdout: stream(STDOUT)?, stderr: stream(STDERR)?, root, work, links })
    }

    /// The folder above the working one. The reader cannot write directly in it.
    pub fn root(&self) -> &Path {
        self.root.path()
    }

    /// The reader's working folder.
    pub fn work(&self) -> &Path {
        &self.work
    }

    /// Empties the working folder of all but the named files. The files that the reader names are then linked into it.
    pub(crate) fn sweep(&self, keep: &[&OsStr]) -> io::Result<()> {
        self.remove_all_but(keep).or_else(|_| {
            unlock(&self.work);
            self.remove_all_but(keep)
        })?;
        // Two arguments may name one file.
        for named in self.links.chunk_by(|one, other| one.name == other.name).filter_map(<[_]>::last) {
            if !keep.contains(&named.name.as_os_str()) {
                named.put_in(&self.work)?;
            }
        }
        Ok(())
    }

    fn remove_all_but(&self, keep: &[&OsStr]) -> io::Result<()> {
        for entry in fs::read_dir(&self.work)? {
            let entry = entry?;
            if !keep.contains(&entry.file_name().as_os_str()) {
                remove(&entry.path())?;
            }
        }
        Ok(())
    }

    /// Makes a new, empty file in the working folder, in place of whatever has its name.
    pub(crate) fn place(&self, name: &OsStr) -> io::Result<Placed> {
        let path = self.work.join(name);
        remove(&path).or_else(|_| {
            unlock(&self.work);
            remove(&path)
        })?;
        let file = File::create_new(&path)?;
        file.set_permissions(Permissions::from_mode(0o644))?;
        Ok(Placed { file, path, stamp: None })
    }

    /// The size of the largest file that is in the working folder or the home now.
    pub fn largest_file(&self) -> u64 {
        let in_home = largest_file(&self.root().join(HOME), DEEPEST_SEARCH, Metadata::len);
        largest_file(&self.work, DEEPEST_SEARCH, Metadata::len).max(in_home)
    }

    /// The size of the largest file that the reader wrote to. `touched` are all the paths that it may have changed,
    /// if those are known.
    pub(crate) fn largest_written_file(&self, touched: Option<&[Text]>) -> u64 {
        let Some(touched) = touched else { return largest_file(&self.work, DEEPEST_SEARCH, written_bytes) };
        let mut largest = 0;
        for path in touched {
            let path = self.work.join(path.as_path());
            let Ok(found) = path.symlink_metadata() else { continue };
            let size = if found.is_dir() {
                largest_file(&path, DEEPEST_SEARCH, written_bytes)
            } else {
                written_bytes(&found)
            };
            largest = largest.max(size);
        }
        largest
    }

    /// The sorted names in the working folder, but for the `own` ones of a case and the reader's own files.
    pub fn left_files(&self, own: &[&OsStr]) -> io::Result<Vec<OsString>> {
        let mut names = Vec::new();
        for entry in fs::read_dir(&self.work)? {
            let name = entry?.file_name();
            let is_linked = self.links.iter().any(|link| link.name == name);
            if !is_linked && !own.contains(&name.as_os_str()) {
                names.push(name);
            }
        }
        names.sort();
        Ok(names)
    }
}

/// A file in the working folder, which can tell whether the reader touched it.
#[derive(Debug)]
pub struct Placed {
    /// Open for reading and writing.
    pub file: File,
    path: PathBuf,
    stamp: Option<Stamp>,
}

impl Placed {
    /// Call this when the content is ready. It gives the file the same time as in every other case.
    pub fn settle(&mut self) -> io::Result<()> {
        set_fixed_time(&self.file)?;
        self.stamp = Some(Stamp::of(&self.file.metadata()?));
        Ok(())
    }

    /// Like [`Self::settle`], for a file that will not be written whole again.
    ///
    /// Before Linux 6.13, file times tick every few milliseconds, and a reader that wrote and then put back
    /// the time within one tick would not show. Two stamps in a row are equal only on such a clock, and then
    /// this waits for the tick.
    pub fn settle_exactly(&mut self) -> io::Result<()> {
        self.settle()?;
        let first = self.stamp;
        self.settle()?;
        if self.stamp == first {
            let tick = clock_getres(ClockId::RealtimeCoarse);
            std::thread::sleep(Duration::try_from(tick).unwrap_or_default());
        }
        Ok(())
    }

    /// Whether the file is as it was at [`Self::settle`].
    pub fn is_untouched(&self) -> bool {
        self.stamp.is_some() && self.path.symlink_metadata().ok().as_ref().map(Stamp::of) == self.stamp
    }
}

/// Returns the largest `measure` of any file in a folder, down to `depth` folders below it.
fn largest_file(folder: &Path, depth: u32, measure: fn(&Metadata) -> u64) -> u64 {
    let mut largest = 0;
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let Ok(found) = entry.metadata() else { continue };
        let size = if found.is_dir() && depth > 0 {
            largest_file(&entry.path(), depth - 1, measure)
        } else {
            measure(&found)
        };
        largest = largest.max(size);
    }
    largest
}
