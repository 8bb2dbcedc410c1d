//! Judges a state with no reader: each file, link, empty folder and old folder's mode must be as it is at some commit.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use scathe_engine::Result;
use scathe_evidence::Text;
use scathe_evidence::durability::Found;

use crate::due::Due;
use crate::frozen::Frozen;
use crate::listing::{Listed, Listing};

/// What each judged path may hold.
pub struct Versions {
    /// For each path, each version with the commits that have it. `None` is that nothing is there.
    paths: BTreeMap<PathBuf, HashMap<Option<Listed>, Vec<usize>>>,
    /// For each folder that is there before and after, each mode with the commits that have it.
    modes: BTreeMap<PathBuf, HashMap<u32, Vec<usize>>>,
    /// The index of the last commit.
    last: usize,
}

impl Versions {
    pub fn of(frozen: &Frozen) -> Result<Self> {
        let mut versions =
            Self { paths: BTreeMap::new(), modes: BTreeMap::new(), last: frozen.spec.commits.len() - 1 };
        let (old, new) = (frozen.list(&frozen.start.state)?, frozen.list(&frozen.new_state())?);
        let files = new.0.iter().filter(|(_, listed)| !matches!(listed, Listed::Folder(_)));
        let folders = own_empty_folders(&new, &old).chain(own_empty_folders(&old, &new));
        for path in files.map(|(path, _)| path).chain(folders) {
            if !frozen.spec.unjudged.contains(&Text::from(path)) {
                versions.paths.insert(path.clone(), HashMap::new());
            }
        }
        let kept = old.0.keys().filter(|path| folder_mode(&old, path).and(folder_mode(&new, path)).is_some());
        versions.modes.extend(kept.map(|path| (path.clone(), HashMap::new())));
        for (index, state) in frozen.commits().enumerate() {
            let listing = frozen.list(&state)?;
            for (path, versions) in &mut versions.paths {
                versions.entry(version(&listing, path)).or_default().push(index);
            }
            for (path, modes) in &mut versions.modes {
                if let Some(mode) = folder_mode(&listing, path) {
                    modes.entry(mode).or_default().push(index);
                }
            }
        }
        Ok(versions)
    }

    /// Whether the writer changes none of these paths, so that they show nothing of its work.
    pub fn is_blind(&self) -> bool {
        self.paths.values().all(|versions| versions.len() == 1)
            && self.modes.values().all(|modes| modes.len() == 1)
    }

    /// A state is as old as its oldest file. Returns the file that decided, unless all are new.
    pub fn find(&self, listing: &Listing, due: Due) -> (Found, Option<&PathBuf>) {
        let mut oldest = (self.last, None);
        for (path, versions) in &self.paths {
            let listed = version(listing, path);
            match versions.get(&listed).and_then(|having| due.date(having)) {
                None if listed.is_none() => return (Found::Nothing, Some(path)),
                None => return (Found::Other, Some(path)),
                Some(commit) if commit < oldest.0 => oldest = (commit, Some(path)),
                Some(_) => {}
            }
        }
        for (path, modes) in &self.modes {
            match folder_mode(listing, path).map(|mode| modes.get(&mode).and_then(|having| due.date(having)))
            {
                Some(None) => return (Found::Other, Some(path)),
                Some(Some(commit)) if commit < oldest.0 => oldest = (commit, Some(path)),
                _ => {}
            }
        }
        (Found::Commit(oldest.0 as u32), oldest.1)
    }
}

fn folder_mode(listing: &Listing, path: &Path) -> Option<u32> {
    if let Some(&Listed::Folder(mode)) = listing.0.get(path) { Some(mode) } else { None }
}

/// A new folder is there or not. Its mode is often set later.
fn version(listing: &Listing, path: &Path) -> Option<Listed> {
    listing
        .0
        .get(path)
        .map(|listed| if let Listed::Folder(_) = listed { Listed::Folder(0) } else { listed.clone() })
}

/// The folders that only one listing has, and that no file shows to be there.
fn own_empty_folders<'a>(listing: &'a Listing, other: &'a Listing) -> impl Iterator<Item = &'a PathBuf> {
    let next = listing.0.keys().skip(1).map(Some).chain([None]);
    listing.0.iter().zip(next).filter_map(|((path, listed), next)| {
        let is_empty =
            matches!(listed, Listed::Folder(_)) && !next.is_some_and(|next| next.starts_with(path));
        (is_empty && !other.0.contains_key(path)).then_some(path)
    })
}
