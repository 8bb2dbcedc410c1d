//! Collects the parts of a file that are found by following offsets, and so turn up in any order. They are then
//! sorted and handed to the walk, which only goes from front to back.

use std::ops::Range;

use super::Role;
use super::blame::Guard;
use super::cursor::{CUT_SHORT, Step, Stop};
use super::walk::{MERGED, Walk};

/// How many parts are mapped one by one. That many take 16 MB.
const PART_LIMIT: usize = 400_000;

/// Even an empty part uses up this much of the budget, so that a circle of them ends too.
const PART_COST: u64 = 2;

struct PlacedPart {
    range: Range<u64>,
    name: &'static str,
    role: Role,
}

pub struct Layout {
    parts: Vec<PlacedPart>,
    units: Vec<Range<u64>>,
    file_len: u64,
    /// Bytes of structure that may still be added. Offsets that lead in circles use it up.
    budget: u64,
}

impl Layout {
    pub fn new(walk: &Walk) -> Self {
        let file_len = walk.file.len;
        Self { parts: Vec::new(), units: Vec::new(), file_len, budget: file_len.saturating_mul(2) }
    }

    /// Names `len` bytes at `start`, and returns them as a range.
    pub fn add(&mut self, start: u64, len: u64, name: &'static str, role: Role) -> Step<Range<u64>> {
        let range = self.add_unread(start, len, name, role)?;
        if role != Role::Payload {
            self.spend(len)?;
        }
        Ok(range)
    }

    /// Like `add`, for bytes that the walker does not read. Many parts may share them.
    pub fn add_unread(&mut self, start: u64, len: u64, name: &'static str, role: Role) -> Step<Range<u64>> {
        let end = start.checked_add(len).filter(|&end| end <= self.file_len).ok_or(CUT_SHORT)?;
        self.spend(PART_COST)?;
        if len > 0 && self.parts.len() < PART_LIMIT {
            self.parts.push(PlacedPart { range: start..end, name, role });
        }
        Ok(start..end)
    }

    /// Names a piece of payload, gives it its guard, and records it as a unit.
    pub fn add_data(
        &mut self,
        walk: &mut Walk,
        range: Range<u64>,
        name: &'static str,
        guard: Option<Guard>,
    ) -> Step {
        let range = self.add(range.start, range.end - range.start, name, Role::Payload)?;
        if let Some(guard) = guard {
            walk.guard(guard, range.clone());
        }
        self.unit(range);
        Ok(())
    }

    pub fn unit(&mut self, range: Range<u64>) {
        if self.parts.len() < PART_LIMIT {
            self.units.push(range);
        }
    }

    /// The ranges between the parts so far.
    pub fn gaps(&mut self) -> Vec<Range<u64>> {
        self.sort();
        let mut gaps = Vec::new();
        let mut at = 0;
        for PlacedPart { range, .. } in &self.parts {
            if range.start > at {
                gaps.push(at..range.start);
            }
            at = at.max(range.end);
        }
        if self.file_len > at {
            gaps.push(at..self.file_len);
        }
        gaps
    }

    /// Names the parts from front to back, and what lies between them up to `end` as `gap`.
    pub fn finish(mut self, walk: &mut Walk, end: u64, gap: (&'static str, Role)) -> Step {
        let (mut gap_name, mut gap_role) = gap;
        if self.parts.len() == PART_LIMIT {
            walk.note(&format!("parts after the first {PART_LIMIT} are joined as `{MERGED}`"));
            (gap_name, gap_role) = (MERGED, Role::Payload);
        }

        self.sort();
        for PlacedPart { range, name, role } in self.parts {
            walk.until(range.start.max(walk.at()), gap_name, gap_role)?;
            // Bytes that two parts share belong to the earlier one.
            walk.until(range.end.max(walk.at()), name, role)?;
        }

        self.units.sort_unstable_by_key(|unit| unit.start);
        self.units.dedup_by(|next, last| next.start < last.end);
        for unit in self.units {
            walk.unit(unit);
        }
        walk.until(end.max(walk.at()), gap_name, gap_role)
    }

    fn spend(&mut self, bytes: u64) -> Step {
        self.budget = self.budget.checked_sub(bytes).ok_or(Stop::Limit("its parts overlap"))?;
        Ok(())
    }

    fn sort(&mut self) {
        self.parts.sort_unstable_by_key(|part| (part.range.start, part.range.end, part.name));
    }
}

/// The range of `len` bytes at `start`. A length that would overflow gives a range that ends past any file.
pub fn span(start: u64, len: u64) -> Range<u64> {
    start..start.saturating_add(len)
}
