//! The shared libraries that a program loads. Often they, and not the program, do the decoding.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use super::is_own_executable;

/// Their real file names, which carry their versions. None for a script or a static program, or without `ldd`.
pub fn libraries(executable: &Path) -> Vec<String> {
    static OWN: OnceLock<Vec<String>> = OnceLock::new();
    if executable.metadata().is_ok_and(|file| is_own_executable(&file)) {
        return OWN.get_or_init(|| ask_ldd(executable)).clone();
    }
    ask_ldd(executable)
}

fn ask_ldd(executable: &Path) -> Vec<String> {
    let listing = Command::new("ldd").arg(executable).stdin(Stdio::null()).output();
    let listing =
        listing.map(|listing| String::from_utf8_lossy(&listing.stdout).into_owned()).unwrap_or_default();
    let real_name = |line: &str| {
        let path = line.split_once(" => ")?.1.rsplit_once(" (")?.0;
        Some(Path::new(path).canonicalize().ok()?.file_name()?.to_string_lossy().into_owned())
    };
    let mut names: Vec<_> = listing.lines().filter_map(real_name).collect();
    names.sort();
    names
}
