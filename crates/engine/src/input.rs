//! Opens a plan's frozen input, so that many cases can be made from it.

use std::io;

use scathe_damage::{FileSource, Source};
use scathe_evidence::{At, Extent, Folder};

use crate::error::Result;

const MOST_IN_MEMORY: u64 = 4 << 20;

/// Opens the file in `inputs/` with this name. A small one is read once, and not for each case.
pub fn open_input(folder: &Folder, name: &str) -> Result<Box<dyn Source>> {
    let file = folder.input(name)?;
    let content = file.try_clone().and_then(Extent::of).at(folder.path())?;
    match read_if_small(&content).at(folder.path())? {
        Some(bytes) => Ok(Box::new(bytes)),
        None => Ok(Box::new(FileSource::new(file).at(folder.path())?)),
    }
}

/// Reads content into memory, unless it has more than 4 MiB.
pub fn read_if_small(content: &Extent) -> io::Result<Option<Vec<u8>>> {
    if content.len > MOST_IN_MEMORY {
        return Ok(None);
    }
    content.read(0, content.len).map(Some)
}
