//! Reads `{out}`: a file as it is, and a folder as one stream that is the same whenever its content is.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use scathe_evidence::Extent;

/// Reads the output at a path. Returns `None` if the reader made nothing there.
pub(crate) fn read_output(path: &Path, scratch: &Path, most_bytes: u64) -> io::Result<Option<Extent>> {
    let Ok(found) = path.symlink_metadata() else { return Ok(None) };
    if found.is_file()
        && let Ok(file) = File::open(path)
    {
        return Extent::of(file).map(Some);
    }
    list(path, vec![path.to_owned()], scratch, most_bytes).map(Some)
}

/// Lists some files and folders with their contents, by their names below `root`.
///
/// The listing is a nameless file in `scratch`, and holds `most_bytes` of content at most.
pub(crate) fn list(
    root: &Path,
    mut pending: Vec<PathBuf>,
    scratch: &Path,
    most_bytes: u64,
) -> io::Result<Extent> {
    let mut listing = BufWriter::new(tempfile::tempfile_in(scratch)?);
    let mut room = most_bytes;
    // `pending` is a stack, so each list goes onto it backwards.
    pending.reverse();
    while let Some(entry) = pending.pop() {
        let name = entry.strip_prefix(root).unwrap_or(&entry).as_os_str().as_bytes().escape_ascii();
        match entry.symlink_metadata() {
            Ok(found) if found.is_dir() => {
                writeln!(listing, "== {name}/")?;
                let mut children: Vec<_> =
                    fs::read_dir(&entry).into_iter().flatten().flatten().map(|child| child.path()).collect();
                children.sort_unstable_by(|one, other| other.cmp(one));
                pending.extend(children);
            }
            Ok(found) if found.is_symlink() => {
                writeln!(listing, "== {name} -> {}", fs::read_link(&entry)?.to_string_lossy())?
            }
            Ok(found) if found.is_file() => {
                writeln!(listing, "== {name} ({} bytes)", found.len())?;
                if let Ok(file) = File::open(&entry) {
                    room -= io::copy(&mut io::Read::take(file, room), &mut listing)?;
                }
                writeln!(listing)?;
            }
            Ok(_) => writeln!(listing, "== {name} (special)")?,
            Err(_) => writeln!(listing, "== {name} (absent)")?,
        }
    }
    Extent::of(listing.into_inner()?)
}
