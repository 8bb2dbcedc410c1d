//! What a validator said of each case, and of the case's baseline just before.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

use super::{Case, Lane};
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
    /// The lane that a [`Precedent`](super::Precedent) moved the case to. It has no target there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved_to: Option<Lane>,
}

impl Observation {
    /// The lane in which the case counts.
    pub fn lane(&self, case: &Case) -> Lane {
        self.moved_to.unwrap_or(case.lane)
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
    /// Its reasons, for people.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
}

impl Answer {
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
    /// The validator failed.
    Error,
    /// The operator made no variant. Outside every denominator.
    Excluded,
    /// The untouched response was not accepted. Outside every denominator.
    BaselineFailed,
}

impl Outcome {
    /// Every variant, in order.
    pub const ALL: &[Self] = Self::VARIANTS;

    /// Returns the name that JSON uses.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
