//! Tells that a file has changed, without reading it.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

/// A file's metadata at one moment. Any write, rename, link or change of mode gives it another stamp.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    inode: u64,
    size: u64,
    changed_ns: i128,
    modified_ns: i128,
}

impl Stamp {
    pub fn of(file: &Metadata) -> Self {
        let nanoseconds = |seconds: i64, rest: i64| i128::from(seconds) * 1_000_000_000 + i128::from(rest);
        Self {
            inode: file.ino(),
            size: file.size(),
            changed_ns: nanoseconds(file.ctime(), file.ctime_nsec()),
            modified_ns: nanoseconds(file.mtime(), file.mtime_nsec()),
        }
    }
}
