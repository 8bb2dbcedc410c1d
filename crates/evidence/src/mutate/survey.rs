//! What `prepare` learnt of the captures and the schema as a whole.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Case, Lane};
use crate::{Folder, Lines, Result};

/// `inputs/survey.json`. A plan in which it would be empty has none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Survey {
    /// The schema's constraints, each by its place in the schema.
    pub constraints: Vec<String>,
    /// The forms of response that the captures hold, and that a derived operator also makes.
    pub precedents: Vec<Precedent>,
    /// Where the model's text seems to be, if the records look like envelopes and were taken as plain values.
    pub envelope: Option<String>,
}

/// A form of response that the captures hold, and that an operator also makes as a fault. A validator that accepts
/// an untouched response of that form is meant to, so the form is no fault to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Precedent {
    /// The operator that makes the form.
    pub operator: String,
    /// The lane that its faults move to, if the validator accepts one of the responses.
    pub lane: Lane,
    /// The first few untouched responses of the form.
    pub responses: Vec<Sample>,
}

/// An untouched response.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sample {
    /// The response as the model wrote it.
    pub text: String,
    /// The application's authoritative state.
    pub state: Value,
}

impl Survey {
    /// Its name in `inputs/`.
    pub const INPUT: &str = "survey.json";
    /// The input that [`Self::coverage`] reads.
    pub const COVERAGE: &str = "coverage.jsonl.zst";

    /// Reads a plan's survey, which is empty if the plan has none.
    pub fn of(folder: &Folder) -> Result<Self> {
        if !folder.plan().inputs.contains_key(Self::INPUT) {
            return Ok(Self::default());
        }
        let name = format!("inputs/{}", Self::INPUT);
        serde_json::from_slice(&folder.read(&name)?).map_err(|error| folder.invalid(&name, error))
    }

    /// For each record, the indexes of the constraints that one of its cases breaks alone.
    pub fn coverage(&self, folder: &Folder) -> Result<Option<Lines<Vec<usize>>>> {
        if self.constraints.is_empty() {
            return Ok(None);
        }
        folder.lines(&format!("inputs/{}", Self::COVERAGE), "coverage").map(Some)
    }
}

impl Precedent {
    /// Whether this precedent can move a case to its lane.
    pub fn covers(&self, case: &Case) -> bool {
        case.operator == self.operator && case.lane == Lane::Schema
    }
}
