//! Pairs the plan's cases with their rows, shard by shard, and finds rows that are missing or out of place.

use std::collections::VecDeque;

use scathe_evidence::audit::{Case, Guard, Observation};
use scathe_evidence::{Lines, Pack, Shard};

use super::plan::{Frozen, PlannedCases};
use crate::Mismatch;
use crate::mismatch::Result;

/// Small targets are checked so quickly that threads would mostly wait for the lock, one case at a time.
const MOST_IN_BATCH: u64 = 32;
const BATCH_BYTES: u64 = 4 << 20;

/// A case with a row for each guard.
pub(super) struct RecordedCase {
    pub index: u64,
    pub shard: Shard,
    pub case: Case,
    pub rows: Vec<Observation>,
}

pub(super) struct Sequence<'a> {
    frozen: &'a Frozen<'a>,
    cases: PlannedCases<'a>,
    index: u64,
    shards: VecDeque<Shard>,
    /// The rows of the first of `shards`, once it is begun.
    rows: Option<Lines<Observation>>,
    first_fault: Option<(u64, Mismatch)>,
}

impl<'a> Sequence<'a> {
    pub fn start(frozen: &'a Frozen) -> Result<Self> {
        let cases = frozen.cases()?;
        let shards = frozen.folder.shards()?.into();
        Ok(Self { frozen, cases, index: 0, shards, rows: None, first_fault: None })
    }

    /// The next few cases. Empty at the end, and after a fault.
    pub fn next_batch(&mut self) -> Vec<RecordedCase> {
        let size = (BATCH_BYTES / (1 + self.frozen.target.len() + self.frozen.baseline.len()))
            .clamp(1, MOST_IN_BATCH);
        let mut batch = Vec::new();
        while self.first_fault.is_none() && (batch.len() as u64) < size {
            match self.next() {
                Ok(Some(recorded)) => batch.push(recorded),
                Ok(None) => break,
                Err(fault) => self.fail(self.index, fault),
            }
        }
        batch
    }

    /// Records a fault at a case, unless one is known at an earlier case.
    pub fn fail(&mut self, index: u64, fault: Mismatch) {
        if self.first_fault.as_ref().is_none_or(|&(earliest, _)| index < earliest) {
            self.first_fault = Some((index, fault));
        }
    }

    pub fn finish(mut self) -> Result {
        if let Some((_, fault)) = self.first_fault {
            return Err(fault);
        }
        ensure!(
            self.cases.next().transpose()?.is_none(),
            "the plan says {} cases, and holds more",
            self.index
        );
        Ok(())
    }

    fn next(&mut self) -> Result<Option<RecordedCase>> {
        let frozen = self.frozen;
        let index = self.index;
        let folder = frozen.folder;
        let planned = frozen.folder.plan().cases;
        while let Some(&shard) = self.shards.front() {
            let rows = match &mut self.rows {
                Some(rows) => rows,
                // The pack has a version too, even if no row points into it.
                unopened => {
                    unopened.insert(Pack::open(folder, shard).and_then(|_| folder.shard_observations(shard))?)
                }
            };
            if index < shard.cases(planned).end {
                let Some(case) = self.cases.next().transpose()? else {
                    return Err(Mismatch::Found(format!(
                        "the plan says {planned} cases, and holds only {index}"
                    )));
                };
                let rows = take_rows(frozen, &case, rows)?;
                self.index += 1;
                return Ok(Some(RecordedCase { index, shard, case, rows }));
            }
            if let Some(extra) = rows.next().transpose()? {
                return Err(misplaced(frozen, None, Some(&extra)));
            }
            self.shards.pop_front();
            self.rows = None;
        }
        Ok(None)
    }
}

/// Reads a case's rows, one for each of the plan's guards.
fn take_rows(frozen: &Frozen, case: &Case, rows: &mut Lines<Observation>) -> Result<Vec<Observation>> {
    let mut taken = Vec::new();
    for &guard in &frozen.spec.guards {
        match rows.next().transpose()? {
            Some(row) if row.id == case.id && row.guard == guard => taken.push(row),
            found => return Err(misplaced(frozen, Some((&case.id, guard)), found.as_ref())),
        }
    }
    Ok(taken)
}

/// What tells one row from all others: its case's id, and its guard.
type RowKey<'a> = (&'a str, Guard);

/// Reads all rows again to say why one is not the one that was due.
fn misplaced(frozen: &Frozen, due: Option<RowKey>, found: Option<&Observation>) -> Mismatch {
    Mismatch::Found(match (due, found.map(|row| (row.id.as_str(), row.guard))) {
        (_, Some(found)) if occurrences(frozen, found) > 1 => format!("{} is duplicated", named(found)),
        (Some(due), _) if occurrences(frozen, due) == 0 => format!("{} is missing", named(due)),
        (Some(due), Some(found)) => format!("{} is out of order: {} belongs there", named(found), named(due)),
        (Some(due), None) => format!("{} is out of order: it is not in its shard", named(due)),
        (None, found) => {
            format!("{} is recorded after its shard's last case", found.map(named).unwrap_or_default())
        }
    })
}

/// Counts the rows with a key, up to two.
fn occurrences(frozen: &Frozen, (id, guard): RowKey) -> usize {
    let rows = frozen.folder.observations::<Observation>().into_iter().flatten().map_while(|row| row.ok());
    rows.filter(|(_, row)| row.id == id && row.guard == guard).take(2).count()
}

fn named((id, guard): RowKey) -> String {
    format!("case {id} (guard {})", guard.name())
}
