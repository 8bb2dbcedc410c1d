//! Allows for a reader that numbers its rows. An item's number then depends on which others in flight are there.

use std::collections::{BTreeSet, HashMap};

use super::lines;

/// The rows of the last output, by what follows their numbers.
#[derive(Default)]
pub struct RowNumbers(HashMap<Vec<u8>, Vec<u8>>);

impl RowNumbers {
    pub fn new(last: &[u8]) -> Self {
        let rows = numbered_rows(last).unwrap_or_default();
        Self(rows.into_iter().map(|(rest, line)| (rest.to_vec(), line.to_vec())).collect())
    }

    /// Returns an output with the numbers that its rows have in the last one.
    pub fn restore(&self, output: &[u8]) -> Option<Vec<u8>> {
        numbered_rows(output).filter(|_| !self.0.is_empty())?;
        let restored = |line| split(line).and_then(|(_, rest)| self.0.get(rest)).map_or(line, Vec::as_slice);
        Some(Vec::from_iter(lines(output).map(restored)).join(&b'\n'))
    }
}

/// Returns the lines that start with a number, by what follows it, if those all differ and count up from 0 or 1.
fn numbered_rows(output: &[u8]) -> Option<HashMap<&[u8], &[u8]>> {
    let (mut rows, mut numbers) = (HashMap::new(), BTreeSet::new());
    for line in lines(output) {
        let Some((number, rest)) = split(line) else { continue };
        if rows.insert(rest, line).is_some() || !numbers.insert(number) {
            return None;
        }
    }
    let (&first, &last) = numbers.first().zip(numbers.last())?;
    (first <= 1 && last - first == numbers.len() - 1).then_some(rows)
}

fn split(line: &[u8]) -> Option<(usize, &[u8])> {
    let (digits, rest) = line.split_at(line.iter().position(|byte| !byte.is_ascii_digit())?);
    Some((str::from_utf8(digits).ok()?.parse().ok()?, rest))
}
