//! Judges a state with no reader: each file or link must be as it is at some commit.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use scathe_engine::Result;
use scathe_evidence::Text;
use scathe_evidence::durability::Found;

use crate::frozen::Frozen;
use crate::listing::{Listed, Listing};

/// What each judged path may hold.
pub struct Versions {
    /// For each path, each version with the last commit that has it. `None` is that nothing is there.
    paths: BTreeMap<PathBuf, HashMap<Option<Listed>, u32>>,
    /// The index of the last commit.
    last: u32,
}

impl Versions {
    pub fn of(frozen: &Frozen) -> Result<Self> {
        let mut versions = Self { paths: BTreeMap::new(), last: frozen.spec.commits.len() as u32 - 1 };
        for (path, listed) in frozen.list(&frozen.new_state())?.0 {
            if !matches!(listed, Listed::Folder(_)) && !frozen.spec.unjudged.contains(&Text::from(&path)) {
                versions.paths.insert(path, HashMap::new());
            }
        }
        for (index, state) in (0..).zip(frozen.commits()) {
            let listing = frozen.list(&state)?;
            for (path, versions) in &mut versions.paths {
                versions.insert(listing.0.get(path).cloned(), index);
            }
        }
        Ok(versions)
    }

    /// Whether the writer changes none of these paths, so that they show nothing of its work.
    pub fn is_blind(&self) -> bool {
        self.paths.values().all(|versions| versions.len() == 1)
    }

    /// A state is as old as its oldest file. Returns the file that decided, unless all are new.
    pub fn find(&self, listing: &Listing) -> (Found, Option<&PathBuf>) {
        let mut oldest = (self.last, None);
        for (path, versions) in &self.paths {
            let listed = listing.0.get(path);
            match versions.get(&listed.cloned()) {
                None if listed.is_none() => return (Found::Nothing, Some(path)),
                None => return (Found::Other, Some(path)),
                Some(&commit) if commit < oldest.0 => oldest = (commit, Some(path)),
                Some(_) => {}
            }
        }
        (Found::Commit(oldest.0), oldest.1)
    }
}
