//! summary.json of a check, which is also what `--json` prints.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Outcome;
use crate::{Sha256, Verdict};

/// The counts and the verdict of a finished check.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "crate::v2::check::Summary")]
pub struct Summary {
    /// `scathe-summary`.
    pub format: String,
    /// The version of the stored format.
    pub version: u32,
    /// The plan's identity.
    pub plan_sha256: Sha256,
    /// The number of cases.
    pub cases: u64,
    /// The rows of each outcome, those with none included.
    pub counts: BTreeMap<Outcome, u64>,
    /// The rows that are wrongly accepted, wrongly refused, a crash or a hang.
    pub findings: u64,
    /// Whether the validator still accepted a whole file after the last case.
    pub worked_to_the_end: bool,
    /// FAIL with a finding. PASS if something matched, nothing went unanswered or unproven, and the validator
    /// worked to the end. Otherwise UNKNOWN.
    pub verdict: Verdict,
}

impl Summary {
    /// The rows with one outcome.
    pub fn count(&self, outcome: Outcome) -> u64 {
        self.counts.get(&outcome).copied().unwrap_or(0)
    }
}
