//! The file in cells, each with the outcomes of the cases whose first edit starts in it.

use std::ops::Range;

use scathe_evidence::audit::Counts;

use super::rows::CaseRow;

/// Sorted, disjoint cells.
#[derive(Clone)]
pub struct OutcomeMap {
    pub cells: Vec<Cell>,
    /// Whether it counts only cuts, or only other damage. None for all.
    cuts: Option<bool>,
}

#[derive(Clone)]
pub struct Cell {
    pub bytes: Range<u64>,
    pub counts: Counts,
}

impl OutcomeMap {
    /// Cuts each range into `cells` equal parts, or into single bytes if it is shorter than that.
    pub fn even(ranges: impl Iterator<Item = Range<u64>>, cells: u64) -> Self {
        let cut = |Range { start, end }| {
            let len = u128::from(end - start);
            let cells = cells.min(end - start);
            let edge = move |index: u64| start + (len * u128::from(index) / u128::from(cells)) as u64;
            (0..cells)
                .map(move |index| Cell { bytes: edge(index)..edge(index + 1), counts: Counts::default() })
        };
        Self { cells: ranges.flat_map(cut).collect(), cuts: None }
    }

    /// One map for all damage but cuts, and one for the cuts.
    pub fn with_cuts_apart(self) -> [Self; 2] {
        [false, true].map(|cuts| Self { cells: self.cells.clone(), cuts: Some(cuts) })
    }

    /// Whether no case is in it.
    pub fn is_blank(&self) -> bool {
        self.cells.iter().all(|cell| cell.counts.total() == 0)
    }

    /// Damage past the end belongs to no cell.
    pub fn add(&mut self, row: &CaseRow) {
        let Some(offset) = row.seen.offset else { return };
        let index = self.cells.partition_point(|cell| cell.bytes.end <= offset);
        if self.cuts.is_none_or(|cuts| cuts == row.cut)
            && let Some(cell) = self.cells.get_mut(index)
        {
            cell.counts.add(row.seen.outcome);
        }
    }

    /// The cells of one of the ranges that the map was made from.
    pub fn within(&self, range: &Range<u64>) -> &[Cell] {
        let index = |offset| self.cells.partition_point(|cell| cell.bytes.end <= offset);
        &self.cells[index(range.start)..index(range.end)]
    }
}
