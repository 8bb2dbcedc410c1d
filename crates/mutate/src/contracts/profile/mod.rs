//! The profile: which faults to plant, which rules check them, and where the state comes from.

mod load;
mod manifest;

use std::io;
use std::path::PathBuf;

use indexmap::IndexMap;
use scathe_text::Escaped;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::contracts::adapter::Structure;
use crate::contracts::capture::{RecordLayout, Records};
use crate::contracts::operators::{Operator, TargetSpec, derived_names};
use crate::contracts::rules::{Rule, Surface};

const VERSION: u32 = 1;

/// A profile for `scathe mutate`: the faults to plant in model outputs, and the rules that should notice them.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "scathe profile")]
pub struct Profile {
    /// The version of this format.
    #[schemars(range(min = 1, max = 1))]
    pub(crate) version: u32,
    /// The name in reports. Default: the file's.
    #[serde(default)]
    pub(crate) name: String,
    /// A built-in profile or a file to start from. Its outcomes are reported beside this profile's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) extends: Option<String>,
    /// Rules and operators to switch off, by name. Derived operators are among them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) without: Vec<String>,
    /// Where the output, the state and the labels are in each line. A collection needs none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) records: Option<Records>,
    /// What a response must look like.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) structure: Option<Structure>,
    /// Named pieces of prose, each with the state that it describes. A rule's scope is such a name, or a JSON path.
    #[serde(default)]
    pub(crate) surfaces: IndexMap<String, Surface>,
    /// Takes the rules from the `rule_configuration` of a collection's manifest.
    #[serde(default)]
    pub(crate) rules_from_manifest: bool,
    /// The built-in validator's rules, by name.
    #[serde(default)]
    pub(crate) rules: IndexMap<String, Rule>,
    /// The faults and controls, by name.
    #[serde(default)]
    pub(crate) operators: IndexMap<String, Operator>,
    /// New targets for inherited operators.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) targets: IndexMap<String, TargetSpec>,
    /// Also derives faults from each value's shape and schema. Default: only when there are no operators.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) derive: Option<bool>,
    #[serde(skip)]
    pub(crate) parent: Option<Box<Profile>>,
}

/// Why a profile or schema is refused.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum ProfileError {
    #[error("cannot read {}: {source}", path.escaped())]
    Io { path: PathBuf, source: io::Error },
    #[error("there is no profile `{0}`; name a YAML file, `captured` or `grounded`")]
    Unknown(String),
    #[error("{origin}: {problem}")]
    Invalid { origin: String, problem: String },
}

impl Profile {
    /// The name in reports.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The profile that this one extends, complete in itself.
    pub fn parent(&self) -> Option<&Self> {
        self.parent.as_deref()
    }

    /// Whether the profile checks anything beyond JSON syntax, and so can stand in for a validator.
    pub fn can_judge(&self) -> bool {
        !self.rules.is_empty() || self.structure.is_some()
    }

    /// Switches off a rule, an operator or a derived operator.
    pub fn switch_off(&mut self, name: &str) -> Result<(), ProfileError> {
        let rule = self.rules.shift_remove(name);
        let operator = self.operators.shift_remove(name);
        if derived_names().any(|derived| derived == name) {
            self.without.push(name.into());
        } else if rule.is_none() && operator.is_none() {
            let derived: Vec<_> = derived_names().map(String::from).collect();
            let known = self.rules.keys().chain(self.operators.keys()).chain(&derived);
            return Err(self.invalid(unknown("rule or operator", name, known)));
        }
        Ok(())
    }

    /// Whether it has a JSON Schema.
    pub fn has_schema(&self) -> bool {
        self.structure.as_ref().is_some_and(|structure| structure.schema.is_some())
    }

    /// Replaces the JSON Schema, and turns on the faults that are derived from it.
    pub fn set_schema(&mut self, schema: serde_json::Value) {
        self.structure.get_or_insert_default().schema = Some(schema);
        self.derive = Some(true);
    }

    /// Whether it derives faults with nothing that says what a response must be.
    pub fn lacks_schema(&self) -> bool {
        self.derives()
            && !self.has_schema()
            && self.structure.as_ref().is_none_or(|structure| structure.shape.is_none())
    }

    /// Says how to read the records of captures. A label keeps its quotes only for a validator that `reads_json`.
    pub fn record_layout(&self, reads_json: bool) -> RecordLayout<'_> {
        let schema = self.structure.as_ref().and_then(|structure| structure.schema.as_ref());
        let is_bare = self.structure.as_ref().is_some_and(|structure| structure.bare);
        let expects_string = (reads_json || is_bare)
            && schema.is_some_and(|schema| schema["type"] == "string" || schema["enum"][0].is_string());
        RecordLayout { paths: self.records.as_ref(), expects_string }
    }

    pub(crate) fn derives(&self) -> bool {
        self.derive.unwrap_or(self.operators.is_empty())
    }

    /// The JSON Schema of profile files.
    pub fn json_schema() -> serde_json::Value {
        schemars::schema_for!(Self).into()
    }

    pub(crate) fn invalid(&self, problem: impl ToString) -> ProfileError {
        ProfileError::Invalid { origin: format!("profile {}", self.name), problem: problem.to_string() }
    }
}

/// Says that a name is unknown, and which one was probably meant.
pub(crate) fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a String>) -> String {
    match known.min_by_key(|candidate| strsim::levenshtein(candidate, name)) {
        Some(nearest) => format!("there is no {what} `{name}`; the nearest is `{nearest}`"),
        None => format!("there is no {what} `{name}`; declare it first"),
    }
}
