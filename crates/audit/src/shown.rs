//! Picks the findings to run again: each that a report might show for its group.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use scathe_evidence::audit::{Case, Observation, Outcome, Regions};

use crate::group::{Group, damaged_bits};

/// A stray answer can come twice by chance. So the first findings run more often, until the reader has
/// shown itself steady, and every finding does once it has not.
const TRUSTED_AFTER: u32 = 3;
const WHILE_UNTRUSTED: u32 = 6;

/// The smallest finding that has repeated, of each group.
pub struct ShownFindings<'a> {
    regions: &'a Regions,
    state: Mutex<Confirmations<'a>>,
}

#[derive(Default)]
struct Confirmations<'a> {
    smallest: HashMap<Group<'a>, Rank>,
    confirmed: u32,
    saw_unsteady: bool,
}

/// Of two findings that are as small, the earlier one is shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    bits: u64,
    index: u64,
}

impl<'a> ShownFindings<'a> {
    pub fn new(regions: &'a Regions) -> Self {
        Self { regions, state: Mutex::default() }
    }

    /// How often a finding must repeat.
    pub fn repeats(&self, index: u64, case: &Case, row: &Observation) -> u32 {
        let state = self.lock();
        let rank = Rank { bits: damaged_bits(case), index };
        let may_be_shown = state.smallest.get(&self.group(case, row)).is_none_or(|smallest| rank < *smallest);
        // These take a whole time-out, or all the memory, each time.
        let is_costly = row.outcome == Outcome::Hang || row.doubt().is_some();
        if !is_costly && (state.saw_unsteady || (may_be_shown && state.confirmed < TRUSTED_AFTER)) {
            WHILE_UNTRUSTED
        } else {
            may_be_shown.into()
        }
    }

    /// Records a finding that repeated.
    pub fn add(&self, index: u64, case: &Case, row: &Observation) {
        let mut state = self.lock();
        let rank = Rank { bits: damaged_bits(case), index };
        let smallest = state.smallest.entry(self.group(case, row)).or_insert(rank);
        if rank <= *smallest {
            *smallest = rank;
            state.confirmed += 1;
        }
    }

    /// Records that an answer did not repeat.
    pub fn add_unsteady(&self) {
        self.lock().saw_unsteady = true;
    }

    fn group(&self, case: &Case, row: &Observation) -> Group<'a> {
        Group::of(case, row, self.regions)
    }

    fn lock(&self) -> MutexGuard<'_, Confirmations<'a>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
