//! What a run has not shown, although no fault survived.

use std::collections::BTreeMap;

use scathe_evidence::mutate::{Case, Lane, Observation, Outcome, Record, Spec, Status, UnusableKind};
use serde::Serialize;

/// Derived faults that a validator catches by parsing alone.
const SYNTAX: [&str; 10] = [
    "cut_off",
    "duplicate_key",
    "infinity",
    "markdown_fence",
    "nan",
    "prose_after",
    "python_literal",
    "second_object",
    "single_quotes",
    "trailing_comma",
];

/// Derived faults that change a response's keys or types. An added key is not among them: most validators mean to
/// pass over one.
const SHAPE: [&str; 9] = [
    "falsy_value",
    "missing_key",
    "misspelt_key",
    "null",
    "schema_echo",
    "text_for_number",
    "true_for_one",
    "wrapper_key",
    "wrong_type",
];

/// How many unreadable records are overlooked. A real log has a broken line or two.
const STRAY_RECORDS: u64 = 2;

/// A reason that a PASS was not earned.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "cause", rename_all = "snake_case")]
pub enum Gap {
    /// Only syntax was scored, and every change of shape was accepted.
    OnlySyntax,
    /// Some changes of shape were accepted, and no schema says whether they are wrong.
    ShapeAccepted {
        /// How many.
        cases: u64,
    },
    /// Some responses have a structure that could not be taken apart.
    NotTakenApart {
        /// How many.
        responses: u64,
    },
    /// An operator made no variant of any accepted response.
    IdleOperator {
        /// Its name.
        operator: String,
        /// Why it made no variant of the first response.
        reason: String,
    },
    /// Over a quarter of the untouched responses were not accepted.
    BaselinesLost {
        /// How many.
        lost: u64,
        /// How many there are in all, not counting truncated and failed generations.
        of: u64,
    },
}

/// Finds the gaps in one pass over the records.
#[derive(Debug, Default)]
pub struct Gaps {
    lacks_schema: bool,
    shapes_accepted: u64,
    opaque: u64,
    scored_content: bool,
    accepted_shape: bool,
    rejected_shape: bool,
    /// For each operator, why it made no variant, until it makes one.
    idle: BTreeMap<String, Option<String>>,
    accepted: u64,
    refused: u64,
    unreadable: u64,
}

impl Gaps {
    pub fn new(spec: &Spec) -> Self {
        Self { lacks_schema: spec.lacks_schema, ..Self::default() }
    }

    /// Takes a record with its rows.
    pub fn add(&mut self, record: &Record, rows: &[Observation]) {
        let unusable = record.unusable.as_ref().map(|unusable| unusable.kind);
        self.unreadable += u64::from(unusable == Some(UnusableKind::InvalidStructure));
        self.opaque += u64::from(record.is_opaque);
        match rows.first().map(|row| row.judged.baseline.status) {
            Some(Status::Accepted) => self.accepted += 1,
            Some(_) => self.refused += 1,
            None => {}
        }
        for (case, row) in record.cases.iter().zip(rows) {
            if row.judged.outcome != Outcome::BaselineFailed {
                self.add_operator(case);
                self.add_outcome(case, row.judged.outcome);
            }
        }
    }

    fn add_operator(&mut self, case: &Case) {
        // A control may well change nothing, as NFD does to English. It is idle only if its path leads nowhere.
        let failure =
            case.excluded.as_ref().filter(|why| case.lane != Lane::Control || why.starts_with("nothing at "));
        match self.idle.get_mut(&case.operator) {
            Some(reason) if failure.is_none() => *reason = None,
            Some(_) => {}
            None => drop(self.idle.insert(case.operator.clone(), failure.cloned())),
        }
    }

    fn add_outcome(&mut self, case: &Case, outcome: Outcome) {
        let operator = case.operator.as_str();
        self.shapes_accepted += u64::from(outcome == Outcome::Accepted && SHAPE.contains(&operator));
        // That a response is an object at all, or is not empty, says as little as its syntax.
        let is_trivial =
            case.path == "$" && matches!(operator, "wrong_type" | "falsy_value" | "null" | "empty_text");
        if is_trivial || SYNTAX.contains(&operator) {
            return;
        }
        match outcome {
            Outcome::Detected | Outcome::UnattributedRejection | Outcome::Survived => {
                self.scored_content = true
            }
            Outcome::Accepted | Outcome::Repaired => self.accepted_shape = true,
            Outcome::Rejected | Outcome::Crash | Outcome::Error => self.rejected_shape = true,
            _ => {}
        }
    }

    /// The gaps of all that was added.
    pub fn finish(self) -> Vec<Gap> {
        let mut gaps = Vec::new();
        let lost = self.refused + if self.unreadable > STRAY_RECORDS { self.unreadable } else { 0 };
        let of = lost + self.accepted;
        if lost * 4 > of {
            gaps.push(Gap::BaselinesLost { lost, of });
        }
        for (operator, reason) in self.idle {
            if let Some(reason) = reason {
                gaps.push(Gap::IdleOperator { operator, reason });
            }
        }
        if self.opaque > 0 {
            gaps.push(Gap::NotTakenApart { responses: self.opaque });
        } else if self.accepted_shape && !self.rejected_shape && !self.scored_content {
            gaps.push(Gap::OnlySyntax);
        } else if self.lacks_schema && self.shapes_accepted > 0 {
            gaps.push(Gap::ShapeAccepted { cases: self.shapes_accepted });
        }
        gaps
    }
}
