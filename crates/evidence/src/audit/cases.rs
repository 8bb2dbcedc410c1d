//! Walks a plan's cases, listed or given by a rule.

use std::ops::Range;

use super::{Case, Edit, Every, Insert, Lane, Regions, Selection, Spec, Step, input};
use crate::{Folder, Lines, Result, Text, Tree};

/// The parts of each file that a plan may damage. An empty narrowing allows the whole file.
#[derive(Clone, Debug, Default)]
pub struct Narrowing {
    names: Vec<String>,
    ranges: Vec<Range<u64>>,
}

impl Narrowing {
    /// Reads words that each give the name or the role of a region, or a range such as `800-1600`, which excludes
    /// its end.
    pub fn new(words: &[String]) -> Self {
        let mut narrowing = Self::default();
        for word in words {
            match Self::range(word) {
                Some(range) => narrowing.ranges.push(range),
                None => narrowing.names.push(word.clone()),
            }
        }
        narrowing.ranges.sort_by_key(|range| range.start);
        narrowing
    }

    /// The range that a word stands for, if it is one.
    pub fn range(word: &str) -> Option<Range<u64>> {
        let number = |text: &str| match text.trim().strip_prefix("0x") {
            Some(hex) => u64::from_str_radix(hex, 16).ok(),
            None => text.trim().parse().ok(),
        };
        let (start, end) = word.split_once('-')?;
        Some(number(start)?..number(end)?)
    }

    /// Whether the whole file may be damaged.
    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && self.ranges.is_empty()
    }

    /// The parts of a region that may be damaged, sorted and disjoint.
    pub fn parts(&self, region: Range<u64>, name: &str, role: &str) -> Vec<Range<u64>> {
        if self.is_empty() || self.names.iter().any(|word| word == name || word == role) {
            return vec![region];
        }
        let mut parts = Vec::new();
        let mut passed = region.start;
        for range in &self.ranges {
            let part = range.start.max(passed)..range.end.min(region.end);
            if !part.is_empty() {
                passed = part.end;
                parts.push(part);
            }
        }
        parts
    }
}

/// A plan's cases, in order, one in memory at a time.
pub struct Cases(Source);

enum Source {
    Listed(Lines<Case>),
    Rule {
        every: Every,
        /// Each file that has positions, with its place in the target.
        files: Vec<(Option<Text>, Range<u64>)>,
        positions: std::iter::Flatten<std::vec::IntoIter<Range<u64>>>,
    },
}

impl Spec {
    /// Returns the plan's cases, from the first.
    pub fn cases(&self, folder: &Folder, regions: &Regions) -> Result<Cases> {
        let Selection::Every(every) = self.selection else {
            return Ok(Cases(Source::Listed(folder.lines(&format!("inputs/{}", input::CASES), "cases")?)));
        };
        let files = match regions.tree() {
            Some(tree) => chosen_files(tree, &self.matched),
            None => vec![(None, 0..regions.bytes())],
        };

        let narrowing = Narrowing::new(&self.regions);
        let mut ranges = Vec::new();
        for (_, file) in files.iter().filter(|(_, file)| !file.is_empty()) {
            for (region, name, role) in regions.overlapping(file.clone()) {
                // The user's ranges count from the start of the file, and positions from that of the target.
                let own = region.start.saturating_sub(file.start)..region.end.min(file.end) - file.start;
                let parts = narrowing.parts(own, name, role).into_iter();
                ranges.extend(parts.map(|part| file.start + part.start..file.start + part.end));
            }
        }
        Ok(Cases::rule(every, files, ranges.into_iter()))
    }
}

impl Cases {
    /// The cases of a rule, within some ranges of a file of `len` bytes.
    pub fn of_rule(every: Every, len: u64, ranges: impl Iterator<Item = Range<u64>>) -> Self {
        Self::rule(every, vec![(None, 0..len)], ranges)
    }

    fn rule(
        every: Every,
        files: Vec<(Option<Text>, Range<u64>)>,
        ranges: impl Iterator<Item = Range<u64>>,
    ) -> Self {
        let each = every.cases_a_byte();
        let positions: Vec<_> =
            ranges.map(|range| range.start.saturating_mul(each)..range.end.saturating_mul(each)).collect();
        Self(Source::Rule { every, files, positions: positions.into_iter().flatten() })
    }
}

/// Returns the path and the place of the entries with these sorted indices, or of all entries if there is no index.
fn chosen_files(tree: &Tree, indices: &[usize]) -> Vec<(Option<Text>, Range<u64>)> {
    let is_chosen = |index: &usize| indices.is_empty() || indices.binary_search(index).is_ok();
    let chosen = tree.entries().iter().enumerate().filter(|(index, _)| is_chosen(index));
    chosen.map(|(_, entry)| (Some(entry.path.clone()), entry.span.clone())).collect()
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
            Source::Rule { every, files, positions } => {
                let position = positions.nth(skipped)?;
                let byte = position / every.cases_a_byte();
                let (file, span) = files.get(files.partition_point(|(_, span)| span.end <= byte))?;
                Some(Ok(Case { file: file.clone(), ..every.case(position, span) }))
            }
        }
    }
}

impl Every {
    /// How many cases the rule gives for each byte.
    pub fn cases_a_byte(self) -> u64 {
        if self == Self::Bit { 8 } else { 1 }
    }

    /// Returns the case at a position. That counts in cases from the start of the target, in which the file lies at
    /// `file`.
    fn case(self, position: u64, file: &Range<u64>) -> Case {
        let at = position / self.cases_a_byte() - file.start;
        let flip = |mask| Edit { offset: at, remove: 1, insert: Some(Insert::Xor(mask)) };
        let (name, settings, edit) = match self {
            Self::Bit => ("bit", format!("at={at},bit={}", position % 8), flip(1 << (position % 8))),
            Self::Byte => ("byte", format!("at={at},mask=255"), flip(255)),
            Self::Cut => (
                "truncate",
                format!("keep={at}"),
                Edit { offset: at, remove: file.end - position, insert: None },
            ),
        };
        let steps = vec![Step { damage: format!("{name}:{settings}"), edits: vec![edit] }];
        Case::of_steps(format!("{name}-{position}"), Lane::Aimed, steps)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_clipped_to_a_region_and_never_counted_twice() {
        let narrowing = Narrowing::new(&["20-40", "0x0a-25", "crc-32", "90-200"].map(String::from));
        assert_eq!(narrowing.parts(0..100, "body", "payload"), [10..25, 25..40, 90..100]);
        assert_eq!(narrowing.parts(50..60, "body", "payload"), []);
        assert_eq!(narrowing.parts(50..60, "crc-32", "checksum").first(), Some(&(50..60)));
    }
}
