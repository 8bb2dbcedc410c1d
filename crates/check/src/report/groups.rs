//! The findings and doubts of a check, grouped by their likely cause. Every report for people uses these groups.

use std::collections::{BTreeMap, BTreeSet};

use scathe_engine::report::escape::short;
use scathe_evidence::check::Outcome;

use super::records::FileRow;
use crate::verdict;

/// How many files of one group are named after the first.
const MOST_NAMED: usize = 100;

/// The files that have one outcome for one rule.
pub struct FileGroup {
    pub first: FileRow,
    pub count: u64,
    /// Some of the files after the first.
    pub others: Vec<OtherFile>,
    /// What was expected of them, such as `reject (size_limit)`.
    pub expectations: BTreeSet<String>,
}

pub struct OtherFile {
    pub id: String,
    pub name: String,
    /// Whether it is another file sent in another way, so that only its id tells it apart.
    pub is_resent: bool,
}

/// The groups, by outcome and rule.
#[derive(Default)]
pub struct FileGroups(BTreeMap<(Outcome, String), FileGroup>);

impl FileGroups {
    /// Passes over a row that is neither a finding nor a doubt.
    pub fn add(&mut self, row: FileRow) {
        if !row.is_doubt() && !verdict::is_finding(row.outcome) {
            return;
        }
        // Files that got no answer have the same cause, whatever they probe.
        let rule = if row.outcome == Outcome::NoAnswer {
            row.ending.clone().unwrap_or_default()
        } else {
            short(&row.reason, 24)
        };
        let key = (row.outcome, rule);
        match self.0.get_mut(&key) {
            Some(group) => group.add(row),
            None => drop(self.0.insert(key, FileGroup::of(row))),
        }
    }

    /// Returns the findings and then the doubts, each in the order of their first cases.
    pub fn in_order(self) -> Vec<FileGroup> {
        let mut groups = Vec::from_iter(self.0.into_values());
        groups.sort_by_cached_key(|group| (group.first.is_doubt(), group.first.id.clone()));
        groups
    }
}

impl FileGroup {
    fn of(first: FileRow) -> Self {
        Self { expectations: [first.expectation()].into(), first, count: 1, others: Vec::new() }
    }

    fn add(&mut self, row: FileRow) {
        self.count += 1;
        self.expectations.insert(row.expectation());
        if self.others.len() < MOST_NAMED {
            self.others.push(OtherFile { is_resent: row.delivery.is_some(), id: row.id, name: row.name });
        }
    }
}
