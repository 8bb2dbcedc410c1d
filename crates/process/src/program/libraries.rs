//! The shared libraries that a program loads. Often they, and not the program, do the decoding.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use super::is_own_executable;

/// Returns the paths of a program's libraries. There are none for a script or a static program, or without `ldd`.
pub fn library_paths(executable: &Path) -> Vec<PathBuf> {
    static OWN: OnceLock<Vec<PathBuf>> = OnceLock::new();
    if executable.metadata().is_ok_and(|file| is_own_executable(&file)) {
        return OWN.get_or_init(|| ask_ldd(executable)).clone();
    }
    ask_ldd(executable)
}

/// Returns the sorted names of the files that the paths lead to. Those carry the versions.
pub fn library_names(paths: &[PathBuf]) -> Vec<String> {
    let real_name =
        |path: &PathBuf| Some(path.canonicalize().ok()?.file_name()?.to_string_lossy().into_owned());
    let mut names: Vec<_> = paths.iter().filter_map(real_name).collect();
    names.sort();
    names
}

fn ask_ldd(executable: &Path) -> Vec<PathBuf> {
    let listing = Command::new("ldd").arg(executable).stdin(Stdio::null()).output();
    let listing =
        listing.map(|listing| String::from_utf8_lossy(&listing.stdout).into_owned()).unwrap_or_default();
    // A line reads `libz.so.1 => /lib/libz.so.1 (0x7f...)`.
    let path = |line: &str| Some(line.split_once(" => ")?.1.rsplit_once(" (")?.0.into());
    listing.lines().filter_map(path).collect()
}
