//! Which bytes of a file would show damage, and how.

use std::ops::Range;

use super::parquet_page::EncodedPage;
use super::{Cause, Check};

/// How many ranges are kept for one file. That many take 16 MB.
const RANGE_LIMIT: usize = 1_000_000;
const PAGE_LIMIT: usize = 200_000;
const CHECK_LIMIT: usize = 200_000;

/// What a file promises about some of its bytes. A byte may have several guards, or none that we know of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guard {
    /// A checksum covers them, or they are one.
    Checked,
    /// Only one value is valid, as in a magic number.
    Fixed,
    /// They state a count that the rest of the file confirms, so a change to them alone contradicts it.
    Stated,
    /// No checksum covers them, and every value is valid that passes the checks that were noted.
    Free,
    /// No checksum covers them, and some values would not decode, by rules that we do not check.
    Encoded,
    /// In a format whose checks we otherwise all make: these bytes have rules that we do not check.
    Unverified,
    /// A part that stands alone starts or ends at this offset.
    Seam,
    /// Whether a file cut at this offset is valid is unknown.
    UncertainEnd,
    /// A file cut at this offset is valid.
    ValidEnd,
}

/// `ValidEnd` has to stay the last guard.
const GUARD_COUNT: usize = Guard::ValidEnd as usize + 1;

/// The guarded ranges of one file. Call `sort` before looking anything up.
#[derive(Clone, Debug, Default)]
pub struct Guards {
    ranges: [Vec<Range<u64>>; GUARD_COUNT],
    /// The `Encoded` bytes that we can decode, in file order.
    pages: Vec<EncodedPage>,
    pub checks: Vec<Check>,
    /// The rules that the file breaks although the walk could go on, in the order in which it met them.
    pub flaws: Vec<Cause>,
    /// The first offset of which the guards may be incomplete.
    unknown_from: Option<u64>,
}

impl Guards {
    pub fn add(&mut self, guard: Guard, range: Range<u64>) {
        if range.is_empty() || !self.knows(range.start) {
            return;
        }
        let is_full = self.ranges.iter().map(Vec::len).sum::<usize>() >= RANGE_LIMIT;
        let ranges = &mut self.ranges[guard as usize];
        match ranges.last_mut() {
            Some(last) if (last.start..=last.end).contains(&range.start) => {
                last.end = last.end.max(range.end)
            }
            _ if is_full => self.forget_from(range.start),
            _ => ranges.push(range),
        }
    }

    pub fn add_check(&mut self, check: Check) {
        if self.checks.len() < CHECK_LIMIT {
            self.checks.push(check);
        } else {
            self.forget_from(check.bytes.start);
        }
    }

    pub fn ranges(&self, guard: Guard) -> &[Range<u64>] {
        &self.ranges[guard as usize]
    }

    pub fn add_page(&mut self, page: EncodedPage) {
        if self.pages.len() < PAGE_LIMIT {
            self.pages.push(page);
        }
    }

    /// The page that holds all of `range`.
    pub fn page_around(&self, range: &Range<u64>) -> Option<&EncodedPage> {
        let page = self.pages.get(self.pages.partition_point(|page| page.bytes.end < range.end))?;
        (page.bytes.start <= range.start).then_some(page)
    }

    /// Gives up all claims about the bytes from `offset` on.
    pub fn forget_from(&mut self, offset: u64) {
        self.unknown_from = Some(self.unknown_from.map_or(offset, |earlier| earlier.min(offset)));
    }

    /// Whether the guards at this offset are complete.
    pub fn knows(&self, offset: u64) -> bool {
        self.unknown_from.is_none_or(|unknown| offset < unknown)
    }

    /// Sorts each guard's ranges, and joins those that touch.
    pub fn sort(&mut self) {
        for ranges in &mut self.ranges {
            ranges.sort_unstable_by_key(|range| range.start);
            ranges.dedup_by(|next, last| {
                let touches = next.start <= last.end;
                if touches {
                    last.end = last.end.max(next.end);
                }
                touches
            });
        }
    }

    /// The first run of bytes in `range` that has this guard.
    pub fn first(&self, guard: Guard, range: &Range<u64>) -> Option<Range<u64>> {
        let ranges = &self.ranges[guard as usize];
        let found = ranges.get(ranges.partition_point(|guarded| guarded.end <= range.start))?;
        let shared = found.start.max(range.start)..found.end.min(range.end);
        (!shared.is_empty()).then_some(shared)
    }

    /// Whether every byte of `range` has this guard.
    pub fn covers(&self, guard: Guard, range: &Range<u64>) -> bool {
        self.first(guard, range).as_ref() == Some(range)
    }

    pub fn has(&self, guard: Guard, offset: u64) -> bool {
        self.covers(guard, &(offset..offset.saturating_add(1)))
    }
}
