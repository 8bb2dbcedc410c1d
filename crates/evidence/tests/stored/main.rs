//! The stored format, through its public interface.
#![cfg(test)]

mod folder;
mod journal;
mod names;
mod pack;

use std::fs;
use std::io::Write;

use scathe_evidence::{Draft, Extent, Folder, Origin, Sha256};
use tempfile::TempDir;

/// A folder `e` with a frozen plan of so many cases, and one input.
fn planned(cases: u64) -> (TempDir, Folder) {
    let home = tempfile::tempdir().unwrap();
    fs::write(home.path().join("source"), "content").unwrap();
    let mut draft = Draft::create(&home.path().join("e"), 0).unwrap();
    draft.copy_input("target", &home.path().join("source")).unwrap();
    (home, draft.freeze("test", cases, &(), &Origin::default()).unwrap())
}

fn extent(bytes: &[u8]) -> Extent {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes).unwrap();
    Extent::of(file).unwrap()
}

/// Bytes that do not compress.
fn noise(seed: u64, len: usize) -> Vec<u8> {
    let blocks: Vec<_> =
        (0..len.div_ceil(32)).map(|block| Sha256::of(format!("{seed}:{block}").as_bytes()).0).collect();
    blocks.as_flattened()[..len].to_vec()
}

#[track_caller]
fn refused<T>(result: scathe_evidence::Result<T>, words: &str) {
    let message = result.err().map(|error| error.to_string());
    assert!(message.as_ref().is_some_and(|message| message.contains(words)), "no {words:?} in {message:?}");
}
