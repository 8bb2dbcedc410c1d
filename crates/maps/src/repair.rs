//! What the formats share when they repair their checksums.

use std::collections::BTreeMap;
use std::ops::Range;

use flate2::Crc;
use scathe_damage::Edit;

use super::Map;
use super::cursor::{Cursor, Step};

/// The bytes that one repair overwrites, by offset.
#[derive(Default)]
pub struct Repair(BTreeMap<u64, Vec<u8>>);

impl Repair {
    pub fn offsets(&self) -> impl Iterator<Item = u64> {
        self.0.keys().copied()
    }

    pub fn into_edits(self) -> Vec<Edit> {
        self.0.into_iter().map(|(at, bytes)| Edit::overwrite(at, bytes)).collect()
    }

    /// Puts `bytes` at `at`, unless they are there already.
    pub fn put(&mut self, file: &mut Cursor, at: u64, bytes: &[u8]) -> Step {
        if file.bytes(at, bytes.len() as u64)? != bytes {
            self.0.insert(at, bytes.to_vec());
        }
        Ok(())
    }

    /// The CRC-32 that `range` has once the edits so far are made.
    pub fn crc32(&self, file: &mut Cursor, range: Range<u64>) -> Step<u32> {
        let mut crc = Crc::new();
        let mut at = range.start;
        for (&offset, repaired) in self.0.range(range.clone()) {
            file.scan(at..offset, |bytes| crc.update(bytes))?;
            crc.update(repaired);
            at = offset + repaired.len() as u64;
        }
        file.scan(at..range.end, |bytes| crc.update(bytes))?;
        Ok(crc.sum())
    }
}

pub fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

impl Map {
    /// The units that share a byte with `range`.
    pub(super) fn units_over(&self, range: &Range<u64>) -> impl Iterator<Item = &Range<u64>> {
        let first = self.units.partition_point(|unit| unit.end <= range.start);
        self.units[first..].iter().take_while(|unit| overlap(unit, range))
    }

    /// The first region of this name that shares a byte with `range`.
    pub(super) fn find(&self, name: &str, range: &Range<u64>) -> Option<Range<u64>> {
        self.overlapping(range).iter().find(|region| region.name == name).map(|found| found.start..found.end)
    }
}
