//! Walks a plan's cases, listed or given by a rule, and looks up regions.

use std::collections::HashMap;
use std::ops::Range;

use super::case::{Case, Edit, Insert, Lane, Region, Step};
use super::input;
use super::spec::{Every, Selection, Spec};
use crate::error::Result;
use crate::folder::Folder;
use crate::lines::Lines;

/// A map with more is refused, which bounds the memory of reading one.
const MOST_REGIONS: usize = 4 << 20;
const MOST_KINDS: usize = 4096;

/// A target's regions, held compactly.
#[derive(Debug, Default)]
pub struct Regions {
    /// Each distinct name with its role.
    kinds: Vec<(String, String)>,
    /// The end of each region, and its kind.
    ends: Vec<(u64, usize)>,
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
                || kind.len() + role.len() > 256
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
        Ok(regions)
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

/// A plan's cases, in order, one in memory at a time.
pub struct Cases(Source);

enum Source {
    Listed(Lines<Case>),
    Rule { every: Every, len: u64, positions: std::iter::Flatten<std::vec::IntoIter<Range<u64>>> },
}

impl Cases {
    /// Starts at the first case.
    pub fn read(folder: &Folder, spec: &Spec, regions: &Regions) -> Result<Self> {
        Self::selected(folder, &spec.selection, &spec.regions, regions)
    }

    pub(crate) fn selected(
        folder: &Folder,
        selection: &Selection,
        within: &[String],
        regions: &Regions,
    ) -> Result<Self> {
        let Selection::Every(every) = *selection else {
            return Ok(Self(Source::Listed(folder.lines(&format!("inputs/{}", input::CASES), "cases")?)));
        };
        let wanted = |word: &str| within.iter().any(|wanted| wanted == word);
        let ranges =
            regions.iter().filter(|(_, name, role)| within.is_empty() || wanted(name) || wanted(role));
        Ok(Self::of_rule(every, regions.bytes(), ranges.map(|(range, ..)| range)))
    }

    /// The cases of a rule, within some ranges of a target of `len` bytes.
    pub fn of_rule(every: Every, len: u64, ranges: impl Iterator<Item = Range<u64>>) -> Self {
        let each = every.cases_a_byte();
        let positions: Vec<_> =
            ranges.map(|range| range.start.saturating_mul(each)..range.end.saturating_mul(each)).collect();
        Self(Source::Rule { every, len, positions: positions.into_iter().flatten() })
    }
}

impl Iterator for Cases {
    type Item = Result<Case>;

    fn next(&mut self) -> Option<Result<Case>> {
        self.nth(0)
    }

    /// A rule skips without making the cases, so that a late shard starts at once.
    fn nth(&mut self, skipped: usize) -> Option<Result<Case>> {
        match &mut self.0 {
            Source::Listed(lines) => lines.nth(skipped),
            Source::Rule { every, len, positions } => Some(Ok(every.case(positions.nth(skipped)?, *len))),
        }
    }
}

impl Every {
    /// How many cases the rule gives for each byte.
    pub fn cases_a_byte(self) -> u64 {
        if self == Self::Bit { 8 } else { 1 }
    }

    fn case(self, position: u64, len: u64) -> Case {
        let flip = |offset, mask| Edit { offset, remove: 1, insert: Some(Insert::Xor(mask)) };
        let (name, settings, edit) = match self {
            Self::Bit => {
                let at = position / 8;
                let bit = position % 8;
                ("bit", format!("at={at},bit={bit}"), flip(at, 1 << bit))
            }
            Self::Byte => ("byte", format!("at={position},mask=255"), flip(position, 255)),
            Self::Cut => (
                "truncate",
                format!("keep={position}"),
                Edit { offset: position, remove: len - position, insert: None },
            ),
        };
        let steps = vec![Step { damage: format!("{name}:{settings}"), edits: vec![edit] }];
        Case { id: format!("{name}-{position}"), lane: Lane::Aimed, steps }
    }
}
