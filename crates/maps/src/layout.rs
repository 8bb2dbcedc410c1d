//! The parts of a file that is found by following offsets, in whatever order they turn up.

use std::ops::Range;

use super::Role;
use super::blame::Guard;
use super::cursor::{CUT_SHORT, Step, Stop};
use super::walk::{MERGED, Walk};

/// Parts that are mapped one by one: 16 MB of them.
const PART_LIMIT: usize = 400_000;

struct Part {
    range: Range<u64>,
    name: &'static str,
    role: Role,
}

pub struct Layout {
    parts: Vec<Part>,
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
        self.spend(2)?;
        if len > 0 && self.parts.len() < PART_LIMIT {
            self.parts.push(Part { range: start..end, name, role });
        }
        Ok(start..end)
    }

    /// Names a piece of data that is a unit.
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
        for range in self.parts.iter().map(|part| part.range.clone()).chain(Some(span(self.file_len, 0))) {
            if range.start > at {
                gaps.push(at..range.start);
            }
            at = at.max(range.end);
        }
        gaps
    }

    /// Names the parts from front to back, and what lies between them up to `end` as `gap`.
    pub fn finish(mut self, walk: &mut Walk, end: u64, mut gap: (&'static str, Role)) -> Step {
        if self.parts.len() == PART_LIMIT {
            walk.note(&format!("parts after the first {PART_LIMIT} are joined as `{MERGED}`"));
            gap = (MERGED, Role::Payload);
        }
        self.sort();
        for Part { range, name, role } in self.parts {
            walk.until(range.start.max(walk.at()), gap.0, gap.1)?;
            // Bytes that two parts share belong to the earlier one.
            walk.until(range.end.max(walk.at()), name, role)?;
        }
        self.units.sort_unstable_by_key(|unit| unit.start);
        self.units.dedup_by(|next, last| next.start < last.end);
        self.units.into_iter().for_each(|unit| walk.unit(unit));
        walk.until(end.max(walk.at()), gap.0, gap.1)
    }

    fn spend(&mut self, bytes: u64) -> Step {
        self.budget = self.budget.checked_sub(bytes).ok_or(Stop::Odd("its parts overlap"))?;
        Ok(())
    }

    fn sort(&mut self) {
        self.parts.sort_unstable_by_key(|part| (part.range.start, part.range.end, part.name));
    }
}

/// `len` bytes at `start`. A false length gives a range that ends past any file.
pub fn span(start: u64, len: u64) -> Range<u64> {
    start..start.saturating_add(len)
}
