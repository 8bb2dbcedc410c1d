//! What cases are chosen for: one file or a folder, and the part of it that may be damaged.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

use scathe_damage::{DamageError, Edited, Slice, Source};
use scathe_engine::Result;
use scathe_evidence::audit::Narrowing;
use scathe_evidence::{Entry, EntryKind, Text, Tree};
use scathe_maps::{Map, Region};

use super::trial::Trial;
use crate::folder::map_of;

/// The target, with all that a plan may take from.
pub struct PlanInput<'a> {
    /// The file to damage, or a folder's files end to end.
    pub target: &'a dyn Source,
    /// Where substituted blocks come from.
    pub donor: Option<&'a dyn Source>,
    /// Whether the donor has the same bytes as the target, and so has nothing to give.
    pub donor_equals_target: bool,
    /// The target's regions, and a folder's files.
    pub layout: Layout<'a>,
    /// The target as it was earlier.
    pub older: Option<Older<'a>>,
    /// The parts of each file that may be damaged.
    pub wanted: Narrowing,
    /// Whether checksums are to be repaired.
    pub resealing: bool,
    /// What the reader was seen to do with the undamaged target.
    pub trial: Option<&'a Trial>,
}

pub enum Layout<'a> {
    File(&'a Map),
    /// With the entries that may be damaged.
    Folder(&'a Tree, Vec<&'a Entry>),
}

/// The target as it was earlier.
pub struct Older<'a> {
    pub content: &'a dyn Source,
    pub tree: Option<&'a Tree>,
}

/// One file of a folder, or `None` if the target is a single file.
pub type FileRef<'a> = Option<&'a Entry>;

/// A file with its map.
pub struct FileInput<'a> {
    pub plan: &'a PlanInput<'a>,
    pub path: Option<Text>,
    pub content: Slice<'a>,
    pub map: Cow<'a, Map>,
}

impl<'a> PlanInput<'a> {
    /// The files that may be damaged.
    pub fn files(&self) -> Vec<FileRef<'a>> {
        match &self.layout {
            Layout::File(_) => vec![None],
            Layout::Folder(_, chosen) => {
                chosen.iter().copied().filter(|entry| entry.is_file()).map(Some).collect()
            }
        }
    }

    /// How many names a folder lists, or `None` if this is no folder. In a folder, no `entry` stands for the top.
    pub fn names_in(&self, entry: FileRef) -> Option<u64> {
        let Layout::Folder(tree, _) = &self.layout else { return None };
        let (folder, below) = match entry {
            None => (Path::new(""), tree.entries()),
            Some(entry) if entry.kind == EntryKind::Folder => {
                (entry.path.as_path(), tree.below(entry.path.as_path()))
            }
            Some(_) => return None,
        };
        Some(below.iter().filter(|inner| inner.path.as_path().parent() == Some(folder)).count() as u64)
    }

    /// The bytes of one file of the target.
    pub fn content(&self, file: FileRef) -> Slice<'a> {
        Slice { source: self.target, range: file.map_or(0..self.target.len(), |entry| entry.span.clone()) }
    }

    /// A file's earlier content, if there is an older target and that has the file.
    pub fn older_content(&self, file: FileRef) -> Option<Slice<'a>> {
        let Older { content, tree } = self.older.as_ref()?;
        let range = match tree.zip(file) {
            Some((tree, entry)) => {
                tree.find(entry.path.as_path()).filter(|older| older.is_file())?.span.clone()
            }
            None => 0..content.len(),
        };
        Some(Slice { source: *content, range })
    }

    /// Maps one file of the target, so that cases can be drawn for it.
    pub fn open(&'a self, file: FileRef<'a>) -> Result<FileInput<'a>> {
        let map = match (&self.layout, file) {
            (Layout::File(map), _) => Cow::Borrowed(*map),
            (_, Some(entry)) => Cow::Owned(map_of(entry, self.target).map_err(DamageError::Io)?),
            (_, None) => Cow::Owned(Map { format: "folder", ..Map::default() }),
        };
        Ok(FileInput {
            plan: self,
            path: file.map(|entry| entry.path.clone()),
            content: self.content(file),
            map,
        })
    }
}

impl FileInput<'_> {
    pub fn undamaged(&self) -> Edited<'_> {
        Edited::new(&self.content, self.plan.donor)
    }

    /// The frames or members to drop, repeat and swap. A file that is one frame has none: written twice, it is two
    /// whole files, which is no damage to either.
    pub fn units(&self) -> &[Range<u64>] {
        if self.map.units.len() > 1 { &self.map.units } else { &[] }
    }

    /// The regions that may be damaged, cut to the wanted ranges.
    pub fn wanted_regions(&self) -> impl Iterator<Item = Region> + Clone {
        self.map.regions.iter().flat_map(|&region| {
            self.wanted_parts(&region).into_iter().map(move |part| Region {
                start: part.start,
                end: part.end,
                ..region
            })
        })
    }

    pub fn wanted_ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.wanted_regions().map(|region| region.start..region.end)
    }

    /// Whether a range has bytes, and all of them may be damaged.
    pub fn wants(&self, range: &Range<u64>) -> bool {
        let touched = self.map.overlapping(range);
        let parts = touched.iter().flat_map(|region| self.wanted_parts(region));
        let wanted: u64 =
            parts.map(|part| part.end.min(range.end).saturating_sub(part.start.max(range.start))).sum();
        !touched.is_empty() && wanted == range.end.min(self.content.len()) - range.start
    }

    fn wanted_parts(&self, region: &Region) -> Vec<Range<u64>> {
        self.plan.wanted.parts(region.start..region.end, region.name, region.role.name())
    }
}
