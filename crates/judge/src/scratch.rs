//! The folder that a reader runs in. Between cases it is emptied of all that the reader left.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rustix::time::{ClockId, clock_getres};
use tempfile::TempDir;

pub(crate) const WORK: &str = "work";
pub(crate) const STDOUT: &str = "stdout";
pub(crate) const STDERR: &str = "stderr";

/// 2000-01-01, so that a reader that prints the file's time prints the same for every case.
const MODIFIED: Duration = Duration::from_secs(946_684_800);

const SHARED_MEMORY: &str = "/dev/shm";
/// The highest limit on a file's size under which the streams are kept in memory.
const MOST_IN_MEMORY: u64 = 32 << 20;

/// A temporary folder with `work/` for the reader, and the files that catch its streams.
#[derive(Debug)]
pub struct Scratch {
    root: TempDir,
    opened_root: File,
    /// Holds the streams, unless `root` does.
    in_memory: Option<TempDir>,
    work: PathBuf,
    /// The user's files that the reader names by a bare relative path, and where they really are.
    links: Vec<(OsString, PathBuf)>,
    pub(crate) stdout: Arc<File>,
    pub(crate) stderr: Arc<File>,
}

impl Scratch {
    pub(crate) fn new(links: Vec<(OsString, PathBuf)>, file_limit: u64) -> io::Result<Self> {
        let (root, in_memory) = (TempDir::with_prefix("scathe-")?, folder_in_memory(file_limit));
        let work = root.path().join(WORK);
        fs::create_dir(&work)?;
        let stream =
            |name| File::create_new(in_memory.as_ref().unwrap_or(&root).path().join(name)).map(Arc::new);
        let (stdout, stderr, opened_root) = (stream(STDOUT)?, stream(STDERR)?, File::open(root.path())?);
        Ok(Self { root, opened_root, in_memory, work, links, stdout, stderr })
    }

    /// The folder that holds the streams' files.
    pub(crate) fn streams(&self) -> &Path {
        self.in_memory.as_ref().unwrap_or(&self.root).path()
    }

    /// The folder above the working one. The reader cannot write directly in it.
    pub fn root(&self) -> &Path {
        self.root.path()
    }

    /// The reader's working folder.
    pub fn work(&self) -> &Path {
        &self.work
    }

    /// Removes all but the named files, and links in the reader's own.
    pub fn sweep(&self, keep: &[&OsStr]) -> io::Result<()> {
        self.remove_all_but(keep).or_else(|_| {
            unlock(&self.work);
            self.remove_all_but(keep)
        })?;
        let mut links = self.links.iter().filter(|(name, _)| !keep.contains(&name.as_os_str()));
        links.try_for_each(|(name, real)| symlink(real, self.work.join(name)))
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
    pub fn place(&self, name: &OsStr) -> io::Result<Placed> {
        let path = self.work.join(name);
        remove(&path).or_else(|_| {
            unlock(&self.work);
            remove(&path)
        })?;
        let file = File::create_new(&path)?;
        file.set_permissions(Permissions::from_mode(0o644))?;
        Ok(Placed { file, path, stamp: None })
    }

    /// The size of the largest file that is in the working folder now.
    pub fn largest_file(&self) -> u64 {
        largest_file(&self.work, 16)
    }

    pub(crate) fn free_bytes(&self) -> io::Result<u64> {
        let on_disk = free_bytes(&self.opened_root)?;
        Ok(if self.in_memory.is_some() { on_disk.min(free_bytes(&self.stdout)?) } else { on_disk })
    }
}

/// Emptying a file on a disk's file system is slow beside a small case. A user who sets TMPDIR has chosen where
/// everything goes.
fn folder_in_memory(file_limit: u64) -> Option<TempDir> {
    if file_limit > MOST_IN_MEMORY || std::env::var_os("TMPDIR").is_some() {
        return None;
    }
    let jobs = std::thread::available_parallelism().ok()?.get() as u64;
    let has_room = free_bytes(&File::open(SHARED_MEMORY).ok()?).ok()? >= 2 * jobs * file_limit;
    has_room.then(|| TempDir::with_prefix_in("scathe-", SHARED_MEMORY).ok())?
}

fn free_bytes(beside: &File) -> io::Result<u64> {
    let disk = rustix::fs::fstatvfs(beside)?;
    Ok(if disk.f_blocks == 0 { u64::MAX } else { disk.f_bavail.saturating_mul(disk.f_frsize) })
}

/// A file in the working folder, which can tell whether the reader touched it.
#[derive(Debug)]
pub struct Placed {
    /// Open for reading and writing.
    pub file: File,
    path: PathBuf,
    stamp: Option<Stamp>,
}

/// Any write, rename, link or change of mode moves one of these.
type Stamp = (u64, u64, (i64, i64), (i64, i64));

fn stamp(file: &Metadata) -> Stamp {
    (file.ino(), file.size(), (file.ctime(), file.ctime_nsec()), (file.mtime(), file.mtime_nsec()))
}

impl Placed {
    /// Call this when the content is ready. It gives the file the same time as in every other case.
    pub fn settle(&mut self) -> io::Result<()> {
        let time = SystemTime::UNIX_EPOCH + MODIFIED;
        self.file.set_times(fs::FileTimes::new().set_accessed(time).set_modified(time))?;
        self.stamp = Some(stamp(&self.file.metadata()?));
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
        self.stamp.is_some() && self.path.symlink_metadata().ok().as_ref().map(stamp) == self.stamp
    }
}

fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::IsADirectory => fs::remove_dir_all(path),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

/// Gives back the permissions that an unpacked archive took from its folders.
pub(crate) fn unlock(folder: &Path) {
    let mut pending = vec![folder.to_owned()];
    while let Some(folder) = pending.pop() {
        // What stays locked shows as an error of the removal that follows.
        let _ = fs::set_permissions(&folder, Permissions::from_mode(0o700));
        let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
        pending.extend(
            entries
                .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
                .map(|entry| entry.path()),
        );
    }
}

fn largest_file(folder: &Path, depth: u32) -> u64 {
    let size = |entry: fs::DirEntry| match entry.metadata() {
        Ok(found) if found.is_dir() && depth > 0 => largest_file(&entry.path(), depth - 1),
        found => found.map_or(0, |found| found.len()),
    };
    fs::read_dir(folder).into_iter().flatten().flatten().map(size).max().unwrap_or(0)
}
