//! Judges a state with no reader: each file that exists before and after must hold bytes that it has at a commit.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use scathe_evidence::Sha256;
use scathe_evidence::durability::Found;

use crate::digest::Hasher;
use crate::frozen::Frozen;
use crate::state::State;

/// What each such file may hold.
pub struct Versions {
    /// For each file, the hash of each content, with the last commit that has it.
    files: BTreeMap<PathBuf, BTreeMap<Sha256, u32>>,
    /// For each commit, whether it is acceptable.
    pub acceptable: Vec<bool>,
    /// The index of the last commit.
    last: u32,
}

impl Versions {
    pub fn of(frozen: &Frozen, hasher: &Hasher) -> io::Result<Self> {
        let old = frozen.old();
        let new = frozen.new_state();
        let paths =
            old.files().map(|(path, _)| path).filter(|path| new.file(path).is_some() && !hasher.skips(path));
        let files = paths.map(|path| (path.clone(), BTreeMap::new())).collect();
        let mut versions = Self { files, acceptable: Vec::new(), last: frozen.spec.commits.len() as u32 - 1 };
        for (index, state) in (0..).zip(frozen.commits()) {
            let is_acceptable = !versions.files.keys().any(|path| is_halfway(path, &state, [&old, &new]));
            versions.acceptable.push(is_acceptable);
            if !is_acceptable {
                continue;
            }
            for (path, hashes) in &mut versions.files {
                if let Some(content) = state.file(path) {
                    hashes.insert(hasher.file(content)?, index);
                }
            }
        }
        Ok(versions)
    }

    /// Whether the writer changes none of these files, so that they show nothing of its work.
    pub fn is_blind(&self) -> bool {
        self.files.values().all(|hashes| hashes.len() == 1)
    }

    /// A state is as old as its oldest file. Returns the file that decided, unless all are new.
    pub fn find(&self, state: &State, hasher: &Hasher) -> io::Result<(Found, Option<&PathBuf>)> {
        let mut oldest = (self.last, None);
        for (path, hashes) in &self.files {
            let Some(content) = state.file(path) else { return Ok((Found::Nothing, Some(path))) };
            match hashes.get(&hasher.file(content)?) {
                None => return Ok((Found::Other, Some(path))),
                Some(&commit) if commit < oldest.0 => oldest = (commit, Some(path)),
                Some(_) => {}
            }
        }
        Ok((Found::Commit(oldest.0), oldest.1))
    }
}

/// Whether a file is gone or empty, though it is neither at the `ends` of the record. A line may be printed just after
/// a file was emptied to be written again.
fn is_halfway(path: &Path, state: &State, ends: [&State; 2]) -> bool {
    let may_be_empty = ends.iter().any(|end| end.file(path).is_some_and(|content| content.len() == 0));
    state.file(path).is_none_or(|content| content.len() == 0 && !may_be_empty)
}
