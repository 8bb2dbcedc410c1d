//! Swaps two entries in what looks like a table of offsets, such as a store's index.
//!
//! Almost any other damage to an offset makes it point at nonsense, which a reader refuses. After a swap both still
//! point at whole records, whose own checksums hold.

use std::ops::Range;

use scathe_damage::{DamageError, Source};
use scathe_engine::Result;

use super::aim;
use super::drawn::{Drawing, Planner};
use super::input::{FileRef, PlanInput};

/// How many files are searched, and how much of each.
const MOST_FILES: usize = 64;
const SEARCHED: u64 = 4 << 20;
/// Fewer small numbers than this stand side by side in any header.
const LEAST_ENTRIES: u64 = 3;

/// Aligned numbers that stand side by side.
#[derive(Debug, PartialEq)]
struct Table {
    start: u64,
    width: u64,
    entries: u64,
}

impl Table {
    fn entry(&self, index: u64) -> Range<u64> {
        let start = self.start + index * self.width;
        start..start + self.width
    }
}

/// Adds up to `cases`, shared evenly among the first of a folder's `files` that have a table.
pub fn draw<'a>(
    input: &'a PlanInput<'a>,
    files: &[FileRef<'a>],
    cases: u64,
    drawing: &mut Drawing,
) -> Result<()> {
    let goal = drawing.list.len + cases;
    // An index points into another file, or into its own.
    let longest = files.iter().map(|&file| input.content(file).len()).max().unwrap_or(0);
    let mut tables = Vec::new();
    for &file in files.iter().take(MOST_FILES) {
        let content = input.content(file);
        let mut bytes = vec![0; content.len().min(SEARCHED) as usize];
        content.read_at(0, &mut bytes).map_err(DamageError::Io)?;
        tables.extend(longest_table(&bytes, longest).map(|table| (file, table)));
    }

    // What a short table cannot use goes to the longer ones after it.
    tables.sort_by_key(|(_, table)| table.entries);
    for (left, (file, table)) in (1..=tables.len() as u64).rev().zip(&tables) {
        let share = (goal - drawing.list.len).div_ceil(left);
        let file = input.open(*file)?;
        let mut planner = Planner::new(&file, drawing);
        planner.allow(share);
        planner.add_until_full(|planner| {
            let first = planner.rng().below(table.entries - 1);
            let second = planner.rng().within(first + 1..=table.entries - 1);
            aim::swap(&table.entry(first), &table.entry(second))
        })?;
    }
    Ok(())
}

/// Returns the longest row of numbers that could each be another place in a file of `file_len` bytes.
fn longest_table(bytes: &[u8], file_len: u64) -> Option<Table> {
    let narrow = bytes.as_chunks().0.iter().copied();
    let wide = bytes.as_chunks().0.iter().copied();
    let rows = [
        longest_row(narrow.clone().map(|word| u32::from_le_bytes(word).into()), 4, file_len),
        longest_row(narrow.map(|word| u32::from_be_bytes(word).into()), 4, file_len),
        longest_row(wide.clone().map(u64::from_le_bytes), 8, file_len),
        longest_row(wide.map(u64::from_be_bytes), 8, file_len),
    ];
    rows.into_iter().filter(|table| table.entries >= LEAST_ENTRIES).max_by_key(|table| table.entries)
}

fn longest_row(numbers: impl Iterator<Item = u64>, width: u64, file_len: u64) -> Table {
    let mut longest = Table { start: 0, width, entries: 0 };
    let mut entries = 0;
    let mut previous = 0;
    for (passed, number) in (1..).zip(numbers) {
        // Records lie some bytes apart. Counts and ranks are closer together.
        let is_place = (1..file_len).contains(&number);
        let is_apart = number.abs_diff(previous) >= width;
        entries = match (is_place, is_apart) {
            (true, true) => entries + 1,
            (true, false) => 1,
            (false, _) => 0,
        };
        if entries > longest.entries {
            longest = Table { start: (passed - entries) * width, width, entries };
        }
        previous = number;
    }
    longest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_are_found_in_either_width_and_order() {
        let offsets = [900_u32, 12, 4100, 260];
        let found = |table: &[u8]| longest_table(&[b"a header", table, b"a footer"].concat(), 5000);
        for narrow in [u32::to_le_bytes, u32::to_be_bytes] {
            assert_eq!(found(&offsets.map(narrow).concat()), Some(Table { start: 8, width: 4, entries: 4 }));
        }
        for wide in [u64::to_le_bytes, u64::to_be_bytes] {
            let table = offsets.map(u64::from).map(wide).concat();
            assert_eq!(found(&table), Some(Table { start: 8, width: 8, entries: 4 }));
        }
    }

    #[test]
    fn text_counts_and_places_past_the_end_are_no_offsets() {
        assert_eq!(longest_table(b"some text that has no numbers in it", 5000), None);
        for numbers in [[0_u32, 0, 0, 0], [1, 2, 2, 3], [9000, 6000, 7000, 8000]] {
            assert_eq!(longest_table(&numbers.map(u32::to_be_bytes).concat(), 5000), None);
        }
    }
}
