//! summary.json of an audit, which is also what `--json` prints.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::observation::{Guard, Outcome};
use crate::{Sha256, Verdict};

/// The counts and verdicts of a finished audit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, from = "crate::v2::audit::Summary")]
pub struct Summary {
    /// `scathe-summary`.
    pub format: String,
    /// The version of the stored format.
    pub version: u32,
    /// The plan's identity.
    pub plan_sha256: Sha256,
    /// The number of cases, in all lanes.
    pub cases: u64,
    /// For each guard that ran, the outcomes outside the resealed lane.
    pub counts: BTreeMap<Guard, Counts>,
    /// For each guard that ran, the verdict on those counts.
    pub integrity: BTreeMap<Guard, Verdict>,
    /// For each guard that ran, the outcomes in the resealed lane, if the plan has one.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub resealed: BTreeMap<Guard, Counts>,
    /// The number of rows, in all lanes, whose outcome is in the plan's `fail_on`.
    pub findings: u64,
    /// Whether the compared output says nothing about the file's content, so that none can be called harmless.
    pub blind: bool,
    /// Whether the reader reported success on random bytes.
    pub accepts_noise: bool,
    /// Under a protocol: whether the reader was native and the truth came from FASTA, as the protocol wants.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conforming: Option<bool>,
}

/// The number of rows with each outcome.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, from = "crate::v2::audit::Counts")]
#[expect(missing_docs, reason = "each is named for its outcome")]
pub struct Counts {
    pub detected: u64,
    pub hang: u64,
    pub crash: u64,
    pub refusal: u64,
    pub silent_error: u64,
    pub harmless: u64,
    /// Present where the outcome can occur: with a blind reader, and in the resealed lane.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted: Option<u64>,
}

impl Counts {
    /// Counts a row.
    pub fn add(&mut self, outcome: Outcome) {
        *match outcome {
            Outcome::Detected => &mut self.detected,
            Outcome::Hang => &mut self.hang,
            Outcome::Crash => &mut self.crash,
            Outcome::Refusal => &mut self.refusal,
            Outcome::SilentError => &mut self.silent_error,
            Outcome::Harmless => &mut self.harmless,
            Outcome::Accepted => self.accepted.get_or_insert(0),
        } += 1;
    }

    /// The rows with one outcome.
    pub fn get(&self, outcome: Outcome) -> u64 {
        match outcome {
            Outcome::Detected => self.detected,
            Outcome::Hang => self.hang,
            Outcome::Crash => self.crash,
            Outcome::Refusal => self.refusal,
            Outcome::SilentError => self.silent_error,
            Outcome::Harmless => self.harmless,
            Outcome::Accepted => self.accepted.unwrap_or(0),
        }
    }

    /// All rows.
    pub fn total(&self) -> u64 {
        Outcome::ALL.into_iter().map(|outcome| self.get(outcome)).fold(0, u64::saturating_add)
    }
}
