//! The proofs that a PASS needs beyond the absence of survivors, written a second time.

use std::collections::BTreeSet;

use scathe_evidence::mutate::{Baselines, Lane, Observation, Outcome, Record, UnusableKind};

#[derive(Default)]
pub(super) struct Proofs {
    /// The outcomes of the cases that a parser alone cannot decide.
    of_content: BTreeSet<Outcome>,
    /// Operators that made a variant of an accepted response, and those that should have and did not.
    applied: BTreeSet<String>,
    failed: BTreeSet<String>,
    unreadable: u64,
}

impl Proofs {
    pub fn add(&mut self, record: &Record, rows: &[Observation]) {
        if record.unusable.as_ref().is_some_and(|unusable| unusable.kind == UnusableKind::InvalidStructure) {
            self.unreadable += 1;
        }
        for (case, row) in record.cases.iter().zip(rows) {
            let operators = match (row.judged.outcome, case.excluded.as_deref(), case.lane) {
                (Outcome::BaselineFailed, ..) => continue,
                (_, Some(why), Lane::Control) if !why.starts_with("nothing at ") => &mut self.applied,
                (_, Some(_), _) => &mut self.failed,
                (_, None, _) => &mut self.applied,
            };
            if !operators.contains(&case.operator) {
                operators.insert(case.operator.clone());
            }
            match (case.operator.as_str(), case.path.as_str()) {
                (
                    "cut_off" | "duplicate_key" | "markdown_fence" | "nan" | "prose_after" | "second_object",
                    _,
                ) => {}
                ("empty_text" | "null" | "wrong_type", "$") => {}
                _ => drop(self.of_content.insert(row.judged.outcome)),
            }
        }
    }

    pub fn are_complete(&self, baselines: &Baselines) -> bool {
        let mut lost =
            baselines.rejected + baselines.invalid_structure + baselines.undetermined + baselines.error;
        if self.unreadable <= 2 {
            lost -= self.unreadable;
        }
        let looks_inside =
            [Outcome::Detected, Outcome::UnattributedRejection, Outcome::Survived, Outcome::Rejected];
        let only_parses = self.of_content.contains(&Outcome::Accepted)
            && !looks_inside.iter().any(|outcome| self.of_content.contains(outcome));
        3 * lost <= baselines.accepted && self.failed.is_subset(&self.applied) && !only_parses
    }
}
