//! The proofs that a PASS needs beyond the absence of survivors, written a second time.

use std::collections::BTreeSet;

use scathe_evidence::mutate::{Baselines, Case, Lane, Observation, Outcome, Record, UnusableKind};

/// This many records may be unreadable without counting as lost.
const UNREADABLE_FORGIVEN: u64 = 2;

#[derive(Default)]
pub(super) struct Proofs {
    /// The outcomes of the cases that a parser alone cannot decide.
    of_content: BTreeSet<Outcome>,
    /// Operators that made a variant of some accepted response.
    applied: BTreeSet<String>,
    /// Operators that should have made a variant of some accepted response, and did not.
    failed: BTreeSet<String>,
    unreadable: u64,
    has_opaque_record: bool,
    accepts_other_shape: bool,
}

impl Proofs {
    /// `is_current` is false before version 3, which brought more faults of syntax and of type.
    pub fn add(&mut self, record: &Record, rows: &[Observation], is_current: bool) {
        if record.unusable.as_ref().is_some_and(|unusable| unusable.kind == UnusableKind::InvalidStructure) {
            self.unreadable += 1;
        }
        self.has_opaque_record |= record.is_opaque;
        for (case, row) in record.cases.iter().zip(rows) {
            let operators = match (row.judged.outcome, case.excluded.as_deref(), case.lane) {
                (Outcome::BaselineFailed, ..) => continue,
                // A control that found its place and had nothing to change there did its work.
                (_, Some(why), Lane::Control) if !why.starts_with("nothing at ") => &mut self.applied,
                (_, Some(_), _) => &mut self.failed,
                (_, None, _) => &mut self.applied,
            };
            if !operators.contains(&case.operator) {
                operators.insert(case.operator.clone());
            }
            self.accepts_other_shape |=
                row.judged.outcome == Outcome::Accepted && changes_shape(case, is_current);
            if !is_about_syntax(case, is_current) {
                self.of_content.insert(row.judged.outcome);
            }
        }
    }

    pub fn are_complete(&self, baselines: &Baselines, lacks_schema: bool) -> bool {
        if self.has_opaque_record || (lacks_schema && self.accepts_other_shape) {
            return false;
        }
        let mut lost =
            baselines.rejected + baselines.invalid_structure + baselines.undetermined + baselines.error;
        if self.unreadable <= UNREADABLE_FORGIVEN {
            lost -= self.unreadable;
        }
        let looks_inside =
            [Outcome::Detected, Outcome::UnattributedRejection, Outcome::Survived, Outcome::Rejected];
        let only_parses = (self.of_content.contains(&Outcome::Accepted)
            || self.of_content.contains(&Outcome::Repaired))
            && !looks_inside.iter().any(|outcome| self.of_content.contains(outcome));
        let lost_at_most_a_quarter = 3 * lost <= baselines.accepted;
        lost_at_most_a_quarter && self.failed.is_subset(&self.applied) && !only_parses
    }
}

/// Whether a case takes a key away, or gives a value another type.
fn changes_shape(case: &Case, is_current: bool) -> bool {
    let of_keys = ["missing_key", "misspelt_key", "schema_echo", "wrapper_key"];
    let of_types = ["null", "text_for_number", "true_for_one", "wrong_type"];
    of_keys.iter().chain(&of_types).any(|operator| case.operator == *operator)
        || (is_current && case.operator == "falsy_value")
}

/// Whether a parser alone can decide a case.
fn is_about_syntax(case: &Case, is_current: bool) -> bool {
    match case.operator.as_str() {
        "cut_off" | "duplicate_key" | "markdown_fence" | "nan" | "prose_after" | "second_object" => true,
        "infinity" | "python_literal" | "single_quotes" | "trailing_comma" => is_current,
        "empty_text" | "null" | "wrong_type" => case.path == "$",
        "falsy_value" => is_current && case.path == "$",
        _ => false,
    }
}
