//! The file in equal cells, each with the outcomes of the cases whose first edit starts in it.

use scathe_evidence::audit::{Counts, Outcome};

pub struct Map {
    pub cells: Vec<Counts>,
    bytes: u64,
}

impl Map {
    /// A file shorter than `cells` gets a cell for each byte.
    pub fn new(bytes: u64, cells: u64) -> Self {
        Self { cells: vec![Counts::default(); cells.min(bytes) as usize], bytes }
    }

    /// Damage past the end belongs to no cell.
    pub fn add(&mut self, offset: u64, outcome: Outcome) {
        if offset < self.bytes {
            let cell = u128::from(offset) * self.cells.len() as u128 / u128::from(self.bytes);
            self.cells[cell as usize].add(outcome);
        }
    }
}
