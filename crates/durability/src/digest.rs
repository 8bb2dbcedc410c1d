//! Hashes files and states.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use scathe_damage::copy_range;
use scathe_evidence::{Hashing, Sha256, Text, Tree};

use crate::content::{Content, Pieces, Readable, Store};
use crate::state::{Item, State};

/// Hashes files and states. Most states share the starting files, so each of those is hashed once.
pub struct Hasher<'a> {
    store: Store<'a>,
    skipped: Vec<PathBuf>,
    /// Each starting file, with its hash once that was needed.
    starting: Mutex<HashMap<Pieces, Option<Sha256>>>,
}

impl<'a> Hasher<'a> {
    /// `skipped` are the paths to leave out of a state's digest.
    pub fn new(tree: &Tree, store: Store<'a>, skipped: &[Text]) -> Self {
        let starting = tree.files().map(|file| (Pieces::starting(&file.span), None)).collect();
        Self {
            store,
            skipped: skipped.iter().map(|path| path.as_path().into()).collect(),
            starting: Mutex::new(starting),
        }
    }

    pub fn skips(&self, path: &Path) -> bool {
        self.skipped.iter().any(|skipped| skipped == path)
    }

    pub fn file(&self, content: &Content) -> io::Result<Sha256> {
        if let Content::Pieces(pieces) = content {
            let mut starting = self.starting.lock().unwrap_or_else(PoisonError::into_inner);
            match starting.get_mut(pieces) {
                Some(Some(known)) => return Ok(*known),
                Some(unknown) => return Ok(*unknown.insert(self.hash(content)?)),
                None => {}
            }
        }
        self.hash(content)
    }

    fn hash(&self, content: &Content) -> io::Result<Sha256> {
        let mut hashing = Hashing::new(io::sink());
        copy_range(&Readable { content, store: self.store }, 0..content.len(), &mut hashing)?;
        Ok(hashing.finish().0.sha256)
    }

    /// Hashes, for each entry in order: a letter for its kind, its path, a zero, its hash or its text, and a zero.
    pub fn state(&self, state: &State) -> io::Result<Sha256> {
        let mut hashing = Hashing::new(io::sink());
        for (path, item) in state.0.iter().filter(|(path, _)| !self.skips(path)) {
            let (kind, value) = match item {
                Item::Folder => (b"d", Vec::new()),
                Item::Link(text) => (b"l", text.as_encoded_bytes().to_vec()),
                Item::File(content) => (b"f", self.file(content)?.0.to_vec()),
            };
            hashing.write_all(&[kind, path.as_os_str().as_encoded_bytes(), b"\0", &value, b"\0"].concat())?;
        }
        Ok(hashing.finish().0.sha256)
    }
}
