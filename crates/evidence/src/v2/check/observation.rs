//! What a validator did with one file.

use serde::{Deserialize, Serialize};

use crate::Note;
use crate::check::{Facts, Outcome, Reply};
use crate::v2::Doubt;

/// One case's row.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Observation {
    /// The case.
    pub id: String,
    /// None for a skipped case.
    pub answer: Option<Answer>,
    /// Whether the case's control was accepted.
    pub vouched: bool,
    /// The answer against the expectation.
    pub outcome: Outcome,
}

/// One run of a control.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Control {
    /// Its index in the plan's controls.
    pub control: usize,
    /// Whether it ran after the cases, to show that the validator still worked.
    pub closing: bool,
    /// What the validator did.
    pub answer: Answer,
}

/// What a validator did with one file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    /// What was seen.
    pub facts: Facts,
    /// Whether its output or body matched a pattern that means refusal.
    pub refused_in_words: bool,
    /// The start of what it said, without credentials.
    pub message: String,
    /// What else is worth knowing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
    /// Why this may not be the validator's own answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub doubt: Option<Doubt>,
    /// What the facts amount to.
    pub reply: Reply,
}
