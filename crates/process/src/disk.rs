//! Small operations on the files in a scratch folder, and on the disk under them.

use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use scathe_evidence::Tree;

/// The time of every input: 2000-01-01, so that a reader that prints the file's time prints the same for every case.
const MODIFIED: Duration = Duration::from_secs(946_684_800);

/// With less free than this, a reader may have been answering a full disk.
const LEAST_FREE_BYTES: u64 = 64 << 10;
const LEAST_FREE_INODES: u64 = 4;

/// The time of an input that has this place in the order of its folder's times. FAT keeps only every other second.
pub fn starting_time(rank: u32) -> SystemTime {
    SystemTime::UNIX_EPOCH + MODIFIED + Duration::from_secs(2 * u64::from(rank))
}

/// Gives a file the time that every input has.
pub fn set_fixed_time(file: &File) -> io::Result<()> {
    set_time(file, starting_time(0))
}

/// When every input was last read. The kernel leaves a time in the future alone, so an archiver sees the same each run.
pub fn accessed() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(i32::MAX as u64)
}

pub fn set_time(file: &File, time: SystemTime) -> io::Result<()> {
    file.set_times(fs::FileTimes::new().set_accessed(accessed()).set_modified(time))
}

/// A file's size, or 0 if it is an input that the reader left alone.
pub fn written_bytes(file: &Metadata) -> u64 {
    let of_inputs = starting_time(0)..=starting_time(Tree::MOST_ENTRIES as u32);
    let is_input = file.modified().is_ok_and(|time| of_inputs.contains(&time));
    if is_input || !file.is_file() { 0 } else { file.len() }
}

/// Whether the disk under a file has run out of bytes or of inodes.
pub fn is_full(beside: &File) -> bool {
    has_less_than(beside, LEAST_FREE_BYTES, LEAST_FREE_INODES)
}

/// Returns whether the disk under a file has fewer bytes or fewer inodes free than these.
pub fn has_less_than(beside: &File, bytes: u64, inodes: u64) -> bool {
    rustix::fs::fstatvfs(beside).is_ok_and(|disk| {
        // Some file systems report no size, or no number of inodes.
        let lacks_bytes = disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < bytes;
        lacks_bytes || (disk.f_files > 0 && disk.f_favail < inodes)
    })
}

/// Removes whatever is at a path, if anything is.
pub fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::IsADirectory => fs::remove_dir_all(path),
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            Ok(())
        }
        removed => removed,
    }
}

/// Gives back the permissions that an unpacked archive took from its folders.
pub fn unlock(folder: &Path) {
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
