//! A state by the hashes of its files, so that states of different runs, and a real folder, can be compared.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use scathe_damage::copy_range;
use scathe_evidence::{Fingerprint, Hashing, Sha256, Text, Tree};
use scathe_process::portable_link;

use crate::content::Pieces;
use crate::start::Store;
use crate::state::{Item, Kind, State, Time};

/// Everything in a folder, by its path from the top.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Listing(pub BTreeMap<PathBuf, Listed>);

/// What lies at one path. The number is its mode.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Listed {
    Folder(u32),
    Link(OsString),
    File(Sha256, u32),
}

impl Listing {
    /// Lists a state, but for the paths in `skipped`.
    pub fn of(state: &State, store: Store, skipped: &[Text]) -> io::Result<Self> {
        let mut listing = Self::default();
        for (path, item) in &state.0 {
            let listed = match &item.kind {
                Kind::Folder => Listed::Folder(item.mode),
                Kind::Link(text) => Listed::Link(text.clone()),
                Kind::File(content) => Listed::File(hash(content, store)?, item.mode),
            };
            listing.0.insert(path.clone(), listed);
        }
        Ok(listing.without(skipped))
    }

    /// Lists what a writer really left at `top`. Sockets and the like are left out. A file is not read if it still has
    /// its starting time, and `expected` says that nothing changed it.
    pub fn on_disk(top: &Path, expected: &State, store: Store, skipped: &[Text]) -> io::Result<Self> {
        let mut listing = Self::default();
        // The writer may have removed the folder, or put a link in its place.
        let is_there = top.symlink_metadata().is_ok_and(|top| top.is_dir());
        let mut unlisted = Vec::from_iter(is_there.then(PathBuf::new));
        while let Some(path) = unlisted.pop() {
            let real = top.join(&path);
            let found = real.symlink_metadata()?;
            let mode = found.permissions().mode() & scathe_evidence::MODE_BITS;
            let listed = if found.is_symlink() {
                Listed::Link(portable_link(&real.read_link()?, top).0)
            } else if found.is_dir() {
                if path.components().count() < Tree::MOST_DEPTH {
                    open_up(&real, mode, 0o500)?;
                    for entry in fs::read_dir(&real)? {
                        unlisted.push(path.join(entry?.file_name()));
                    }
                }
                Listed::Folder(mode)
            } else if !found.is_file() {
                continue;
            } else if let Some(content) =
                expected.0.get(&path).and_then(|item| untouched(item, &found, store))
            {
                Listed::File(hash(content, store)?, mode)
            } else {
                open_up(&real, mode, 0o400)?;
                Listed::File(Fingerprint::of_reader(File::open(&real)?)?.sha256, mode)
            };
            listing.0.insert(path, listed);
        }
        Ok(listing.without(skipped))
    }

    fn without(mut self, skipped: &[Text]) -> Self {
        for path in skipped {
            self.0.remove(path.as_path());
        }
        self
    }

    /// The paths at which two listings differ.
    pub fn differing<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a PathBuf> {
        let only_other = other.0.keys().filter(|path| !self.0.contains_key(*path));
        self.0.keys().chain(only_other).filter(|path| self.0.get(*path) != other.0.get(*path))
    }

    /// Hashes, for each entry in order: a letter for its kind, its path, a zero, its hash or its text, a zero, and
    /// unless it is a link its mode in at least three octal digits.
    pub fn digest(&self) -> Sha256 {
        let mut bytes = Vec::new();
        for (path, listed) in &self.0 {
            let (kind, value, mode) = match listed {
                Listed::Folder(mode) => (b"d", &[][..], format!("{mode:03o}")),
                Listed::Link(text) => (b"l", text.as_encoded_bytes(), String::new()),
                Listed::File(hash, mode) => (b"f", &hash.0[..], format!("{mode:03o}")),
            };
            bytes.extend(
                [kind, path.as_os_str().as_encoded_bytes(), b"\0", value, b"\0", mode.as_bytes()].concat(),
            );
        }
        Sha256::of(&bytes)
    }
}

pub fn hash(content: &Pieces, store: Store) -> io::Result<Sha256> {
    let known = store.start.hashes.get(content);
    if let Some(&hash) = known.and_then(|known| known.get()) {
        return Ok(hash);
    }
    let mut hashing = Hashing::new(io::sink());
    copy_range(&store.readable(content), 0..content.len, &mut hashing)?;
    let hash = hashing.finish().0.sha256;
    Ok(known.map_or(hash, |known| *known.get_or_init(|| hash)))
}

/// Returns an item's content, if both the record and the real file say that it was never written to.
fn untouched<'a>(item: &'a Item, found: &Metadata, store: Store) -> Option<&'a Pieces> {
    let has_starting_time = matches!(item.time, Time::Starting(_))
        && found.modified().is_ok_and(|time| time == store.start.time(item.time));
    item.content().filter(|content| has_starting_time && content.len == found.len())
}

/// The writer may have left something in its copy that only root could read.
fn open_up(path: &Path, mode: u32, needed: u32) -> io::Result<()> {
    if mode & needed == needed {
        Ok(())
    } else {
        fs::set_permissions(path, Permissions::from_mode(mode | needed))
    }
}
