//! What a validator said of each case, and of the case's baseline just before.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

use super::{Case, Lane, Target};
use crate::{Doubt, Ending, Note, Sha256};

/// One case.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Observation {
    /// The case.
    pub id: String,
    /// The hash of the variant's text, unless the case is excluded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<Sha256>,
    /// The judgement of the validator, or of the plan's profile.
    pub judged: Judgement,
    /// The judgement of the parent profile, if the plan has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<Judgement>,
    /// What is worth knowing about the case, and not about one answer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
    /// The lane that the case moved to: by a [`Precedent`](super::Precedent), or because it is a duplicate key and
    /// the validator returns no value. It has no target there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved_to: Option<Lane>,
}

impl Observation {
    /// The lane in which the case counts.
    pub fn lane(&self, case: &Case) -> Lane {
        self.moved_to.unwrap_or(case.lane)
    }

    /// The answer that counts as catching the case. One that has moved has none.
    pub fn target<'a>(&self, case: &'a Case) -> Option<&'a Target> {
        if self.moved_to.is_some() { None } else { case.target.as_ref() }
    }
}

/// One validator on one case. Each row holds its own control, so that it stands alone in any shard.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Judgement {
    /// Its answer on the untouched response.
    pub baseline: Answer,
    /// Its answer on the variant. None if the case is excluded, or the baseline was not accepted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<Answer>,
    /// The class that follows from the two answers.
    pub outcome: Outcome,
    /// The hash of the value that came out for the case's origin. It stands in for the baseline's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin_value: Option<Sha256>,
    /// For a fault that survived: where the values that came out for the baseline and for the variant differ.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub values: Option<[String; 2]>,
    /// What came out in place of a key that was missing or null, unless that is null or empty.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<String>,
}

/// One answer of a validator.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    /// The class that follows from the facts below.
    pub status: Status,
    /// What the validator stated in so many words. None if it answered by its exit code alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stated: Option<Status>,
    /// The violations that it named, each as `rule/code/scope`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub violations: Vec<String>,
    /// Whether the violations were read from the error of a library, such as pydantic, and not stated for scathe.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inferred: bool,
    /// How the run ended. None for a profile's rules, which run inside scathe.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ending: Option<Ending>,
    /// Signs that the validator died.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
    /// Why this may not be the validator's own answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub doubt: Option<Doubt>,
    /// Whether an error is a fault of the validator's: a signal, a time-out, a panic, or an exception that means a bug.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub crashed: bool,
    /// Whether it is undetermined because it seems an acceptance, and has other words than a good response gets.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unclear: bool,
    /// The hash of the value that came out, if the validator accepted the text and returns what it has parsed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<Sha256>,
    /// Its reasons, for people.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
}

impl Answer {
    /// An answer that states its status, and nothing else.
    pub fn stating(status: Status) -> Self {
        Self {
            status,
            stated: Some(status),
            violations: Vec::new(),
            inferred: false,
            ending: None,
            notes: Vec::new(),
            doubt: None,
            crashed: false,
            unclear: false,
            value: None,
            message: String::new(),
        }
    }

    /// Whether it rejects and names no reason.
    pub fn is_unexplained(&self) -> bool {
        self.status == Status::Rejected && self.violations.is_empty()
    }
}

/// The class of an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    /// Nothing is violated, undetermined or in error.
    Accepted,
    /// A rule is violated, or the exit code is not 0.
    Rejected,
    /// The response is not of the expected structure.
    InvalidStructure,
    /// No rule is violated, and some could not decide.
    Undetermined,
    /// The validator timed out, crashed, ended in a traceback or contradicted itself.
    Error,
}

impl Status {
    /// Every variant, in order.
    pub const ALL: &[Self] = Self::VARIANTS;

    /// Returns the name that JSON uses.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// The class of a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    /// A fault was rejected by its target.
    Detected,
    /// A fault was accepted.
    Survived,
    /// A fault was rejected, but not by its target, or by exit code alone.
    UnattributedRejection,
    /// A control was accepted.
    Preserved,
    /// A control was not accepted.
    Regressed,
    /// A challenge with no target was accepted.
    Accepted,
    /// A challenge with no target was rejected, for whatever reason.
    Rejected,
    /// The validator could not decide.
    Undetermined,
    /// The validator failed, and that may be how it rejects, or not its own doing.
    Error,
    /// The operator made no variant. Outside every denominator.
    Excluded,
    /// The untouched response was not accepted. Outside every denominator.
    BaselineFailed,
    /// A fault or a challenge was accepted, and the value that came out is that of the untouched response.
    Repaired,
    /// The validator died of a bug, or hung.
    Crash,
}

impl Outcome {
    /// Every variant, in order.
    pub const ALL: &[Self] = Self::VARIANTS;

    /// Returns the name that JSON uses.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
