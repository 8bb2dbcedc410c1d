//! The frozen corpus: every record of the captures, usable or not, and the cases made of it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::{IntoStaticStr, VariantArray};

use crate::is_zero;

/// One captured response, or the lack of one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Record {
    /// `model/scenario` in a collection. Otherwise the profile's `records.id`, or the record's number.
    pub id: String,
    /// The model that answered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The scenario group.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// The application's authoritative state.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub state: Value,
    /// The baseline: the response as the model wrote it.
    pub text: String,
    /// Why it has no cases.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unusable: Option<Unusable>,
    /// Fields past the limit, which got no derived faults.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub fields_left_out: u64,
    /// Whether it has a structure that scathe cannot take apart, such as XML, and so got only the faults of prose.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_opaque: bool,
    /// Its cases.
    pub cases: Vec<Case>,
}

impl Record {
    /// Returns a case's id: `record/operator`, and then the pointer if the case has one.
    pub fn case_id(&self, case: &Case) -> String {
        format!("{}/{}{}", self.id, case.operator, case.pointer)
    }

    /// The text of a case. None if it is excluded, or if its edits do not fit the baseline.
    pub fn variant(&self, case: &Case) -> Option<String> {
        if case.excluded.is_some() {
            return None;
        }
        self.edited(&case.edits)
    }

    /// The sound text that a case's fault was planted in, if that is not the baseline.
    pub fn origin(&self, case: &Case) -> Option<String> {
        if case.origin.is_empty() { None } else { self.edited(&case.origin) }
    }

    fn edited(&self, edits: &[Edit]) -> Option<String> {
        let mut text = String::with_capacity(self.text.len());
        let mut copied = 0;
        for edit in edits {
            text.extend([self.text.get(copied..edit.at)?, &edit.insert]);
            copied = edit.at.checked_add(edit.remove)?;
        }
        text.push_str(self.text.get(copied..)?);
        Some(text)
    }
}

/// Why a record has no cases.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Unusable {
    /// The class.
    pub kind: UnusableKind,
    /// The reason, in words for people.
    pub reason: String,
}

/// The class of a record with no cases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum UnusableKind {
    /// The line or the response is not strict JSON of the declared structure.
    InvalidStructure,
    /// The generation was truncated, refused or failed.
    Excluded,
    /// The manifest plans this attempt, and the captures lack it.
    Missing,
}

impl UnusableKind {
    /// Returns the name that JSON uses.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// One variant of a record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// The operator, which is also the case's family.
    pub operator: String,
    /// A JSON Pointer, where the operator makes several cases of one record.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub pointer: String,
    /// The JSON path under which cases are grouped.
    pub path: String,
    /// The lane.
    pub lane: Lane,
    /// The answer that counts as detection.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<Target>,
    /// The answer that counts as detection under the plan's parent profile.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent_target: Option<Target>,
    /// The edits that make the variant, in order and not overlapping.
    pub edits: Vec<Edit>,
    /// The edits that make the text without the fault, where a valid item or key had to be added to plant it in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub origin: Vec<Edit>,
    /// Why the operator made no variant.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excluded: Option<String>,
}

/// Replaces bytes of the baseline.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    /// The offset in the baseline.
    pub at: usize,
    /// How many bytes go.
    pub remove: usize,
    /// What stands in their place.
    pub insert: String,
}

/// The kind of a case. Each lane has its own denominator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Lane {
    /// A fault that the state proves.
    Exact,
    /// A fault of wording.
    Heuristic,
    /// A fault of structure.
    Schema,
    /// A change that keeps the meaning, and must be accepted.
    Control,
    /// A change outside what the validator is known to promise. It never enters a score.
    Challenge,
}

impl Lane {
    /// Every variant, in order.
    pub const ALL: &[Self] = Self::VARIANTS;

    /// Returns the name that JSON uses.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// The answer that counts as catching a fault.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// `invalid_structure`.
    InvalidStructure,
    /// Exactly this `rule/code/scope`.
    Violation(String),
    /// `invalid_structure`, or any violation whose scope is one of these JSON paths. A scope matches in any
    /// notation: the keys and indexes between `$ . / [ ] ' "` must be the same.
    At(Vec<String>),
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::InvalidStructure => out.write_str("invalid_structure"),
            Self::Violation(violation) => out.write_str(violation),
            Self::At(paths) => write!(out, "invalid_structure, or a violation at {}", paths.join(" or ")),
        }
    }
}
