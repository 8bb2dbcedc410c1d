//! Findings grouped by region and symptom, each group with its smallest damage.

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, HashMap};

use scathe_evidence::Ending;
use scathe_evidence::v2::audit::{Guard, Outcome, Symptom, damaged_bits};

use super::rows::Row;
use super::tally::{GRAVEST_FIRST, PAST_THE_END};
use crate::escape;

/// What the reader did, in a few words.
pub fn symptom_words(symptom: Symptom, outcome: Outcome) -> String {
    match (symptom, outcome) {
        (Symptom::Output(Ordering::Less), _) => "shorter output".into(),
        (Symptom::Output(Ordering::Equal), _) => "wrong output of the same length".into(),
        (Symptom::Output(Ordering::Greater), _) => "longer output".into(),
        (Symptom::DecoderFailed, _) => "accepted a file that the decoder fails on".into(),
        (Symptom::Signal(signal), _) => Ending { signal, ..Ending::default() }.to_string(),
        (_, Outcome::Hang) => "timed out".into(),
        (_, Outcome::Detected) => "stopped by the guard".into(),
        (_, Outcome::Refusal) => "reported failure".into(),
        (_, Outcome::Harmless) => "reported success with the right output".into(),
        (_, Outcome::NoAnswer) => "gave no answer of its own".into(),
        _ => "reported success".into(),
    }
}

/// What the findings of one group have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Kind<'a> {
    pub resealed: bool,
    pub guard: Guard,
    pub outcome: Outcome,
    /// None for cuts. A reader that misses them in twenty header fields has one fault, not twenty.
    pub region: Option<&'a str>,
    pub symptom: Symptom,
}

impl Kind<'_> {
    /// Such as `in payload: shorter output`.
    pub fn words(&self) -> String {
        let place = match self.region {
            None => "when cut short".into(),
            Some(PAST_THE_END) => "past the end".into(),
            Some(region) => format!("in {}", escape::short(region, 40)),
        };
        let resealed = if self.resealed { ", checksums repaired" } else { "" };
        let guard = if self.guard == Guard::On { ", guard on" } else { "" };
        format!("{place}{resealed}{guard}: {}", symptom_words(self.symptom, self.outcome))
    }
}

/// Findings that probably have one cause.
pub struct Cause<'a> {
    pub kind: Kind<'a>,
    pub count: u64,
    /// The number of findings for each index in the tally's damages.
    pub damages: BTreeMap<usize, u64>,
    pub regions: BTreeMap<&'a str, u64>,
    pub smallest: Row,
}

/// Holds one row a group.
#[derive(Default)]
pub struct Causes<'a>(HashMap<Kind<'a>, Cause<'a>>);

impl<'a> Causes<'a> {
    pub fn add(&mut self, kind: Kind<'a>, damage: usize, region: &'a str, row: Row) {
        let first = || Cause {
            kind,
            count: 0,
            damages: BTreeMap::new(),
            regions: BTreeMap::new(),
            smallest: row.clone(),
        };
        let cause = self.0.entry(kind).or_insert_with(first);
        cause.count += 1;
        *cause.damages.entry(damage).or_default() += 1;
        *cause.regions.entry(region).or_default() += 1;
        if damaged_bits(&row.case) < damaged_bits(&cause.smallest.case) {
            cause.smallest = row;
        }
    }

    /// The largest group of each outcome first, so that a rare crash is never crowded out; then by size.
    pub fn ranked(self) -> Vec<Cause<'a>> {
        let mut causes: Vec<_> = self.0.into_values().collect();
        causes.sort_by_key(|cause| (Reverse(cause.count), cause.kind));
        let leaders = GRAVEST_FIRST
            .map(|outcome| causes.iter().map(|cause| cause.kind).find(|kind| kind.outcome == outcome));
        causes.sort_by_key(|cause| {
            leaders.iter().position(|&leader| leader == Some(cause.kind)).unwrap_or(leaders.len())
        });
        causes
    }
}
