//! `contracts` through its public interface: files in, reports and variants out.
#![allow(clippy::unwrap_used, clippy::panic, reason = "tests")]

mod captures;
mod generator;
mod grounded;
mod held_out;
mod operators;
mod profiles;
mod providers;
mod rules;

use std::fs;

use scathe_mutate::contracts::{Capture, CaptureError, Captures, Profile, ProfileError};

/// Loads a profile that lacks only its version line.
fn profile(yaml: &str) -> Result<Profile, ProfileError> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("test.yaml");
    let empty = folder.path().join("empty.jsonl");
    fs::write(&path, format!("version: 1\n{yaml}")).unwrap();
    fs::write(&empty, "").unwrap();
    Profile::load(path.to_str(), None, &Captures::open(&empty).unwrap())
}

fn read(yaml: &str, content: impl AsRef<[u8]>) -> Result<Vec<Capture>, CaptureError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let profile = profile(yaml).unwrap();
    fs::write(&file, content).unwrap();
    let mut captures = Captures::open(file.path())?;
    std::iter::from_fn(|| captures.next(profile.record_layout(false)).transpose()).collect()
}
