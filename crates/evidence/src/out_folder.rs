//! The folders that results go to. The default one ignores itself in Git, since evidence holds the user's data.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use crate::audience::Audience;

/// The folder under which results go when the user names no other.
pub const DEFAULT: &str = "scathe.out";

const IGNORE_FILE: &str = ".gitignore";
const IGNORE_ALL: &str = "# Written by scathe. Evidence holds copies of your data.\n*\n";

/// Makes a folder and its parents, unless it exists. Only a new folder is closed to those outside `audience`.
pub fn make(path: &Path, audience: Audience) -> io::Result<()> {
    if !path.is_dir() {
        if let Some(parent) = path.parent() {
            fs::create_dir_all(parent)?;
        }
        match audience.create_folder(path) {
            // Another process made it meanwhile.
            Err(_) if path.is_dir() => {}
            made => made?,
        }
    }
    ignore_in_git(path);
    Ok(())
}

/// If `path` lies in a folder with the default name, makes Git ignore that folder.
pub fn ignore_in_git(path: &Path) {
    for default in path.ancestors().filter(|folder| folder.ends_with(DEFAULT)) {
        // One that is there already is the user's choice. Any other error will meet the results too.
        let file = File::create_new(default.join(IGNORE_FILE));
        let _ = file.and_then(|mut file| file.write_all(IGNORE_ALL.as_bytes()));
    }
}

/// Whether a folder holds nothing but what [`make`] put there.
pub fn is_empty(path: &Path) -> io::Result<bool> {
    let made = usize::from(has_our_ignore_file(path));
    Ok(fs::read_dir(path)?.nth(made).is_none())
}

/// Takes back [`make`], unless something was put in the folder.
pub fn remove_if_empty(path: &Path) {
    // What cannot be removed is harmless, and the failure that led here matters more.
    if has_our_ignore_file(path) && is_empty(path).unwrap_or(false) {
        let _ = fs::remove_file(path.join(IGNORE_FILE));
    }
    let _ = fs::remove_dir(path);
}

fn has_our_ignore_file(folder: &Path) -> bool {
    folder.ends_with(DEFAULT)
        && fs::read(folder.join(IGNORE_FILE)).is_ok_and(|text| text == IGNORE_ALL.as_bytes())
}
