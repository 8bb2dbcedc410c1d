//! A state of the folder: built from the record, or read from the disk.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::fs;
use std::io::{self};
use std::path::{Path, PathBuf};

use scathe_evidence::Entry;
use scathe_evidence::{EntryKind, Tree};
use scathe_process::{Change, SubjectFile};

use crate::content::{Content, Pieces, Readable, Store};

/// Everything in the folder, by its path from the top.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct State(pub BTreeMap<PathBuf, Item>);

/// What lies at one path.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    Folder,
    Link(OsString),
    File(Content),
}

impl State {
    /// Lists what really lies in a folder. Sockets and the like are left out.
    pub fn on_disk(top: &Path) -> io::Result<Self> {
        let mut state = Self::default();
        // The writer may have removed the folder, or put a link in its place.
        if !top.symlink_metadata().is_ok_and(|top| top.is_dir()) {
            return Ok(state);
        }

        let mut unlisted = vec![PathBuf::new()];
        while let Some(folder) = unlisted.pop() {
            for entry in fs::read_dir(top.join(&folder))? {
                let entry = entry?;
                let path = folder.join(entry.file_name());
                let item = match entry.metadata()? {
                    found if found.is_file() => Item::File(Content::OnDisk(entry.path(), found.len())),
                    found if found.is_symlink() => Item::Link(entry.path().read_link()?.into()),
                    found if found.is_dir() => Item::Folder,
                    _ => continue,
                };
                if item == Item::Folder && path.components().count() < Tree::MOST_DEPTH {
                    unlisted.push(path.clone());
                }
                state.0.insert(path, item);
            }
        }
        Ok(state)
    }

    /// Each file with its path.
    pub fn files(&self) -> impl Iterator<Item = (&PathBuf, &Content)> {
        self.0.iter().filter_map(|(path, item)| Some((path, item.content()?)))
    }

    /// The content at a path, if a file lies there.
    pub fn file(&self, path: &Path) -> Option<&Content> {
        self.0.get(path)?.content()
    }

    /// Calls `act` with the changes that turn the starting folder, which `tree` lists, into this state.
    ///
    /// The changes borrow readers that live in this function, so they cannot be returned.
    pub fn with_changes<T>(&self, tree: &Tree, store: Store, act: impl FnOnce(Vec<Change>) -> T) -> T {
        let mut removed: Vec<&Path> = Vec::new();
        let mut kept = HashMap::new();
        for entry in tree.entries() {
            let path = entry.path.as_path();
            if self.still_has(entry) {
                kept.insert(path, &entry.span);
            } else if removed.last().is_none_or(|folder| !path.starts_with(folder)) {
                // Entries follow their folder, and go with it.
                removed.push(path);
            }
        }

        let mut changes: Vec<_> = removed.iter().map(|path| Change::Removed(path.as_os_str())).collect();
        let mut changed_files = Vec::new();
        for (path, item) in &self.0 {
            match (item, kept.get(path.as_path())) {
                (Item::Folder, None) => changes.push(Change::Folder(path.as_os_str())),
                (Item::Link(text), None) => changes.push(Change::Link(path.as_os_str(), text)),
                (Item::Folder | Item::Link(_), Some(_)) => {}
                (Item::File(Content::Pieces(pieces)), Some(span)) if *pieces == Pieces::starting(span) => {}
                (Item::File(content), _) => changed_files.push((path, Readable { content, store })),
            }
        }
        for (path, readable) in &changed_files {
            let mut file = SubjectFile::unrelated(path.as_os_str(), readable);
            if let (Content::Pieces(pieces), Some(span)) = (readable.content, kept.get(path.as_path())) {
                file.changed = pieces.changed_from(span);
            }
            changes.push(Change::File(file));
        }
        act(changes)
    }

    /// Whether a starting entry's path still holds a thing of the same kind. A file's content may differ.
    fn still_has(&self, entry: &Entry) -> bool {
        match self.0.get(entry.path.as_path()) {
            Some(Item::Link(now)) => matches!(&entry.kind, EntryKind::Link(text) if text.0 == *now),
            Some(Item::Folder) => entry.kind == EntryKind::Folder,
            Some(Item::File(_)) => entry.is_file(),
            None => false,
        }
    }
}

impl Item {
    fn content(&self) -> Option<&Content> {
        match self {
            Self::File(content) => Some(content),
            Self::Folder | Self::Link(_) => None,
        }
    }
}
