//! Files beside a file that seem to belong to it.

use std::path::{Path, PathBuf};

/// Logs and journals of databases, and indexes of genomes and of other stores.
const ENDINGS: [&str; 13] = [
    "-wal",
    "-journal",
    ".wal",
    "-lock",
    ".fai",
    ".gzi",
    ".tbi",
    ".csi",
    ".bai",
    ".crai",
    ".idx",
    ".index",
    ".index.json",
];

/// Returns the companions of `file`, such as its index, that are not among the files `given` to the reader.
pub fn companions(file: &Path, given: &[&Path]) -> Vec<PathBuf> {
    let given: Vec<_> = given.iter().filter_map(|path| path.canonicalize().ok()).collect();
    let mut found = Vec::new();
    for ending in ENDINGS {
        let mut added = file.as_os_str().to_owned();
        added.push(ending);
        // An index may also take the place of the extension, as `reads.bai` does for `reads.bam`.
        let replaced =
            file.extension().and(ending.strip_prefix('.')).map(|ending| file.with_extension(ending));
        for path in [PathBuf::from(added)].into_iter().chain(replaced) {
            let has_content = path.metadata().is_ok_and(|found| found.is_file() && found.len() > 0);
            if has_content && path.canonicalize().is_ok_and(|real| !given.contains(&real)) {
                found.push(path);
            }
        }
    }
    found
}
