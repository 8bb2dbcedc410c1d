//! Finds each case of a newer run in an older one.
//!
//! Two runs of one plan are read side by side. The older run is indexed in memory only once their cases differ.

use std::collections::HashMap;

use scathe_evidence::Result;

use crate::report::results::{Entries, Entry, Results, Severity};

/// What the older run recorded for a case.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Before {
    pub outcome: &'static str,
    pub finding: bool,
}

impl Before {
    fn of(entry: &Entry) -> Self {
        Self { outcome: entry.outcome, finding: entry.severity == Severity::Finding }
    }

    /// A finding is known only if the very same case was a finding with the very same outcome.
    pub fn knows(before: Option<Self>, entry: &Entry) -> bool {
        before == Some(Self { outcome: entry.outcome, finding: true })
    }
}

pub struct Matcher<'a> {
    old: &'a dyn Results,
    in_step: Entries<'a>,
    steps: u64,
    index: Option<Index>,
}

#[derive(Default)]
struct Index {
    /// The few distinct answers.
    answers: Vec<Before>,
    cases: HashMap<[u8; 16], Slot>,
}

/// A plan may hold a case twice, and an unsteady reader may answer it in two ways.
#[derive(Default)]
struct Slot {
    /// One bit for each of the index's answers.
    answers: u32,
    unmatched_rows: u32,
}

impl<'a> Matcher<'a> {
    pub fn new(old: &'a dyn Results) -> Result<Self> {
        Ok(Self { old, in_step: old.entries()?, steps: 0, index: None })
    }

    /// Returns what the older run recorded for a case. Call it for each entry of the newer run, in order.
    pub fn find(&mut self, entry: &Entry) -> Result<Option<Before>> {
        if let Some(index) = &mut self.index {
            return Ok(index.find(entry));
        }
        match self.in_step.next().transpose()? {
            Some(old) if old.identity == entry.identity => {
                self.steps += 1;
                Ok(Some(Before::of(&old)))
            }
            _ => Ok(self.index.insert(Index::of(self.old, self.steps)?).find(entry)),
        }
    }

    /// The number of the older run's rows that were not asked for.
    pub fn unmatched(mut self) -> Result<u64> {
        match self.index {
            Some(index) => Ok(index.cases.values().map(|slot| u64::from(slot.unmatched_rows)).sum()),
            None => self.in_step.try_fold(0, |count, entry| entry.map(|_| count + 1)),
        }
    }
}

impl Index {
    /// The first `matched` rows were matched already.
    fn of(old: &dyn Results, matched: u64) -> Result<Self> {
        let mut index = Self::default();
        for (position, entry) in (0..).zip(old.entries()?) {
            let entry = entry?;
            let answer = Before::of(&entry);
            let bit = index.answers.iter().position(|known| *known == answer).unwrap_or_else(|| {
                index.answers.push(answer);
                index.answers.len() - 1
            });
            let slot = index.cases.entry(key(&entry)).or_default();
            slot.answers |= 1 << bit;
            slot.unmatched_rows += u32::from(position >= matched);
        }
        Ok(index)
    }

    fn find(&mut self, entry: &Entry) -> Option<Before> {
        let slot = self.cases.get_mut(&key(entry))?;
        slot.unmatched_rows = 0;
        let answers = self.answers.iter().enumerate().filter(|(bit, _)| slot.answers >> bit & 1 == 1);
        answers.map(|(_, answer)| *answer).max_by_key(|answer| answer.outcome == entry.outcome)
    }
}

/// Half of the hash is enough to tell cases apart, and saves memory.
fn key(entry: &Entry) -> [u8; 16] {
    std::array::from_fn(|index| entry.identity.0[index])
}
