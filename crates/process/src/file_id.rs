//! Knows a file under any of its names.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

/// A file, whatever its name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FileId {
    device: u64,
    inode: u64,
}

impl FileId {
    pub fn of(file: &Metadata) -> Self {
        Self { device: file.dev(), inode: file.ino() }
    }
}
