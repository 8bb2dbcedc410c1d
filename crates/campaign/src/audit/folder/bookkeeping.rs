//! Files that are known to hold none of a store's data, as a map knows that of a time stamp.
//!
//! They are damaged like any other, and wrong output is a finding. But a reader need not read them to pass.

use std::path::Path;

use scathe_evidence::v2::Tree;

/// Locks, markers and notes for people, in any store.
const NAMES: [&str; 12] = [
    "LOCK",
    "_SUCCESS",
    "_SUCCESS.crc",
    "._SUCCESS.crc",
    "lock.mdb",
    ".DS_Store",
    ".gitattributes",
    ".gitignore",
    "CACHEDIR.TAG",
    "LICENSE",
    "README",
    "README.md",
];

/// SQLite builds its shared index again whenever it is opened.
const ENDINGS: [&str; 2] = ["-shm", ".lock"];

pub fn holds_no_data(tree: &Tree, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_beside = |other: &str| tree.find(&path.with_file_name(other)).is_some();
    // LevelDB and RocksDB keep their data in numbered logs, and their diary in this one.
    let is_of_leveldb =
        ["LOG", "IDENTITY"].contains(&&*name) || name.starts_with("LOG.old") || name.starts_with("OPTIONS-");
    NAMES.contains(&&*name)
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
        || (is_of_leveldb && is_beside("CURRENT"))
        || is_beside_git_objects(tree, path)
}

/// A git repository's data is its objects. The rest names them, indexes them, or sets git up.
fn is_beside_git_objects(tree: &Tree, path: &Path) -> bool {
    let is_repository = |folder: &&Path| {
        ["HEAD", "objects", "refs"].iter().all(|name| tree.find(&folder.join(name)).is_some())
    };
    let own = path
        .ancestors()
        .skip(1)
        .find(is_repository)
        .and_then(|repository| path.strip_prefix(repository).ok());
    own.is_some_and(|own| {
        let is_object = own.starts_with("objects") || own.starts_with("lfs/objects");
        !is_object
            || own.starts_with("objects/info")
            || own.extension().is_some_and(|extension| extension != "pack")
    })
}
