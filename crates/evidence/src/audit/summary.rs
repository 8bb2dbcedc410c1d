//! summary.json of an audit, which is also what `--json` prints.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Blamed, Guard, Outcome, Uniform};
use crate::summary::declare_summary;
use crate::{Verdict, is_zero};

declare_summary! {
    /// The counts and verdicts of a finished audit.
    pub struct Summary {
        /// FAIL with any finding or silent error, and otherwise the gravest in `integrity`. Stored since version 3.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub verdict: Option<Verdict>,
        /// For each guard that ran, the outcomes outside the resealed lane.
        pub counts: BTreeMap<Guard, Counts>,
        /// For each guard that ran, whether wrong data was reported as success.
        pub integrity: BTreeMap<Guard, Verdict>,
        /// For each guard that ran, the outcomes in the resealed lane, if the plan has one.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        pub resealed: BTreeMap<Guard, Counts>,
        /// The number of rows, in all lanes, that the plan's `fail_on` and `gate` make findings.
        pub findings: u64,
        /// The findings that `--allow-format-limits` lets through.
        #[serde(default, skip_serializing_if = "is_zero")]
        pub allowed: u64,
        /// Whose fault the silent errors are. Version 1 does not say.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub blame: Option<Blamed>,
        /// What became of uniformly random flips without the guard, if the plan has such.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub uniform: Option<Uniform>,
        /// The crashes and hangs, outside the resealed lane, that came with one of scathe's limits. The reader's own
        /// answer to those files is not known.
        #[serde(default, skip_serializing_if = "is_zero")]
        pub stopped_by_limits: u64,
        /// Whether the compared output says nothing about the file's content, so that none can be called harmless.
        pub blind: bool,
        /// Whether the reader reported success on random bytes.
        pub accepts_noise: bool,
        /// Under a protocol: whether the reader was native and the truth came from FASTA, as the protocol wants.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub conforming: Option<bool>,
    }
}

/// The number of rows with each outcome.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(missing_docs, reason = "each is named for its outcome")]
pub struct Counts {
    pub detected: u64,
    pub hang: u64,
    pub crash: u64,
    pub refusal: u64,
    pub silent_error: u64,
    pub harmless: u64,
    /// Present where it occurs, with a blind reader, and in the resealed lane.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted: Option<u64>,
    /// Present where it occurs.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub no_answer: u64,
    /// Present where it occurs. These rows are in no total.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub not_fired: u64,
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
            Outcome::NoAnswer => &mut self.no_answer,
            Outcome::NotFired => &mut self.not_fired,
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
            Outcome::NoAnswer => self.no_answer,
            Outcome::NotFired => self.not_fired,
        }
    }

    /// All rows in which a fault reached the reader or its guard.
    pub fn total(&self) -> u64 {
        let counted = Outcome::ALL.into_iter().filter(|&outcome| outcome != Outcome::NotFired);
        counted.map(|outcome| self.get(outcome)).fold(0, u64::saturating_add)
    }
}
