//! Outcomes counted by damage, by region and by position.

use std::collections::HashMap;

use scathe_evidence::audit::{Counts, Lane, Outcome};

use super::map::OutcomeMap;
use super::rows::CaseRow;

/// The order of outcomes in every report: what matters most comes first.
pub const GRAVEST_FIRST: [Outcome; 9] = [
    Outcome::SilentError,
    Outcome::Crash,
    Outcome::Hang,
    Outcome::NoAnswer,
    Outcome::Accepted,
    Outcome::Refusal,
    Outcome::Detected,
    Outcome::Harmless,
    Outcome::NotFired,
];

/// No plan of scathe's has more damages. Any further names share one row, so that memory stays bounded.
const MOST_DAMAGES: usize = 64;

/// The rows of one guard, in the resealed lane or outside it.
pub struct Tally<'a> {
    pub all: Counts,
    pub uniform: Counts,
    /// In the order of the plan.
    pub by_damage: Vec<(String, Counts)>,
    /// For each region's name, counts in the order of `by_damage`.
    pub by_region: HashMap<&'a str, Vec<Counts>>,
    /// For each region's name, the counts without the cuts, which say nothing about the byte at which they start.
    pub uncut: HashMap<&'a str, Counts>,
    pub maps: Vec<OutcomeMap>,
}

impl<'a> Tally<'a> {
    pub fn new(maps: &[OutcomeMap]) -> Self {
        let none = Counts::default();
        Self {
            all: none,
            uniform: none,
            by_damage: Vec::new(),
            by_region: HashMap::new(),
            uncut: HashMap::new(),
            maps: maps.into(),
        }
    }

    /// Counts a row, and returns the index of its damage.
    pub fn add(&mut self, row: &CaseRow, region: &'a str) -> usize {
        let outcome = row.seen.outcome;
        let damage = self.index_of(row.case.damage());
        self.all.add(outcome);
        if row.seen.lane == Lane::Uniform {
            self.uniform.add(outcome);
        }
        self.by_damage[damage].1.add(outcome);
        let in_region = self.by_region.entry(region).or_default();
        in_region.resize(in_region.len().max(damage + 1), Counts::default());
        in_region[damage].add(outcome);
        if !row.cut {
            self.uncut.entry(region).or_default().add(outcome);
        }
        self.maps.iter_mut().for_each(|map| map.add(row));
        damage
    }

    fn index_of(&mut self, damage: String) -> usize {
        self.by_damage.iter().position(|(name, _)| *name == damage).unwrap_or_else(|| {
            match self.by_damage.len() {
                ..MOST_DAMAGES => self.by_damage.push((damage, Counts::default())),
                MOST_DAMAGES => self.by_damage.push(("(others)".into(), Counts::default())),
                _ => {}
            }
            self.by_damage.len() - 1
        })
    }

    /// The counts of all damages in one region.
    pub fn in_region(&self, name: &str) -> Counts {
        sum(self.by_region.get(name).into_iter().flatten())
    }

    pub fn columns(&self) -> Vec<Outcome> {
        columns(|outcome| self.all.get(outcome) > 0)
    }
}

/// The outcomes worth a column: the five that any run can have, and the others where they occur.
pub fn columns(occurs: impl Fn(Outcome) -> bool) -> Vec<Outcome> {
    let rare = [Outcome::NoAnswer, Outcome::Accepted, Outcome::Detected, Outcome::NotFired];
    GRAVEST_FIRST.into_iter().filter(|outcome| !rare.contains(outcome) || occurs(*outcome)).collect()
}

pub fn sum<'a>(counts: impl IntoIterator<Item = &'a Counts>) -> Counts {
    counts.into_iter().fold(Counts::default(), |sum, more| Counts {
        detected: sum.detected + more.detected,
        hang: sum.hang + more.hang,
        crash: sum.crash + more.crash,
        refusal: sum.refusal + more.refusal,
        silent_error: sum.silent_error + more.silent_error,
        no_answer: sum.no_answer + more.no_answer,
        not_fired: sum.not_fired + more.not_fired,
        harmless: sum.harmless + more.harmless,
        accepted: Some(sum.get(Outcome::Accepted) + more.get(Outcome::Accepted)),
    })
}
