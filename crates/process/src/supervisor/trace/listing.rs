//! Measures a folder's listing, so that the kernel can be made to end it after some of its names.

use std::fs::File;
use std::io;
use std::path::Path;

use rustix::fs::Dir;

/// What a record of `getdents` or `getdents64` holds besides its name, and the multiple that it is padded to.
const RECORD_FIELDS: u64 = 20;
const RECORD_ALIGNMENT: u64 = 8;

/// Returns the size of a buffer that has room for a folder's first `names`, and for no more.
pub fn bytes_of_first(names: u64, folder: &Path) -> io::Result<u64> {
    let mut bytes = 0;
    let mut left = names;
    for entry in Dir::new(File::open(folder)?)? {
        if left == 0 {
            break;
        }
        let entry = entry?;
        let name = entry.file_name().to_bytes();
        bytes += (RECORD_FIELDS + name.len() as u64).next_multiple_of(RECORD_ALIGNMENT);
        // These two take room, and may stand anywhere.
        if !matches!(name, b"." | b"..") {
            left -= 1;
        }
    }
    Ok(bytes)
}
