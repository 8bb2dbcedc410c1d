//! Looks up the regions of a target, and for a folder, the file that each lies in.

use std::collections::HashMap;
use std::ops::Range;

use super::case::Region;
use super::input;
use crate::{Folder, Result, Text, Tree};

/// A map with more is refused, which bounds the memory of reading one.
const MOST_REGIONS: usize = 4 << 20;
const MOST_KINDS: usize = 4096;
/// The most bytes in a region's name and role together.
const LONGEST_KIND: usize = 256;

/// A target's regions, held compactly.
#[derive(Debug, Default)]
pub struct Regions {
    /// Each distinct name with its role.
    kinds: Vec<(String, String)>,
    /// The end of each region, and its kind.
    ends: Vec<(u64, usize)>,
    tree: Option<Tree>,
}

impl Regions {
    /// Reads the map that the plan froze.
    pub fn read(folder: &Folder) -> Result<Self> {
        let name = format!("inputs/{}", input::REGIONS);
        let mut regions = Self::default();
        let mut known = HashMap::new();
        for region in folder.lines::<Region>(&name, "regions")? {
            let Region { start, end, name: kind, role } = region?;
            if start != regions.bytes() || end <= start {
                return Err(folder.invalid(&name, "has regions that do not tile the target"));
            }
            if regions.ends.len() == MOST_REGIONS
                || known.len() == MOST_KINDS
                || kind.len() + role.len() > LONGEST_KIND
            {
                return Err(folder.invalid(&name, "is larger than any map that scathe writes"));
            }
            let kind = *known.entry((kind, role)).or_insert_with_key(|kind| {
                regions.kinds.push(kind.clone());
                regions.kinds.len() - 1
            });
            regions.ends.push((end, kind));
        }
        if folder.plan().inputs.get(input::TARGET).map(|target| target.bytes) != Some(regions.bytes()) {
            return Err(folder.invalid(&name, "has regions that do not tile the target"));
        }
        if folder.plan().inputs.contains_key(input::FILES) {
            regions.tree = Some(Tree::read(folder, input::FILES, input::TARGET)?);
        }
        Ok(regions)
    }

    /// The entries of a target that is a folder.
    pub fn tree(&self) -> Option<&Tree> {
        self.tree.as_ref()
    }

    /// Returns where a case's file lies in the target. A case names a file exactly if the target is a folder, and
    /// any other gets `None`.
    pub fn span(&self, file: Option<&Text>) -> Option<Range<u64>> {
        match (&self.tree, file) {
            (None, None) => Some(0..self.bytes()),
            (Some(tree), Some(file)) => Some(tree.find(file.as_path())?.span.clone()),
            _ => None,
        }
    }

    /// The name of the region that holds a byte of a case's file.
    pub fn name_in(&self, file: Option<&Text>, offset: u64) -> Option<&str> {
        let span = self.span(file).filter(|span| offset < span.end - span.start)?;
        self.name_at(span.start + offset)
    }

    /// The length of the target.
    pub fn bytes(&self) -> u64 {
        self.ends.last().map_or(0, |&(end, _)| end)
    }

    /// The name of the region that holds a byte. None past the end, where appended bytes go.
    pub fn name_at(&self, offset: u64) -> Option<&str> {
        let &(_, kind) = self.ends.get(self.ends.partition_point(|&(end, _)| end <= offset))?;
        Some(&self.kinds[kind].0)
    }

    /// The range, name and role of each region that shares a byte with `range`.
    pub fn overlapping(&self, range: Range<u64>) -> impl Iterator<Item = (Range<u64>, &str, &str)> {
        let first = self.ends.partition_point(|&(end, _)| end <= range.start);
        self.starting_with(first).take_while(move |(region, ..)| region.start < range.end)
    }

    /// Each region's range, name and role.
    pub fn iter(&self) -> impl Iterator<Item = (Range<u64>, &str, &str)> {
        self.starting_with(0)
    }

    fn starting_with(&self, first: usize) -> impl Iterator<Item = (Range<u64>, &str, &str)> {
        let start = first.checked_sub(1).map_or(0, |before| self.ends[before].0);
        self.ends[first..].iter().scan(start, |start, &(end, kind)| {
            let (name, role) = &self.kinds[kind];
            Some((std::mem::replace(start, end)..end, name.as_str(), role.as_str()))
        })
    }
}
