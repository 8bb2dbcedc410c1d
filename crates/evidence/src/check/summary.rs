//! summary.json of a check.

use std::collections::BTreeMap;

use super::Outcome;
use crate::summary::declare_summary;
use crate::{Verdict, is_zero};

declare_summary! {
    /// The counts and the verdict of a finished check.
    pub struct Summary {
        /// The number of rows with each outcome, even where that is 0.
        pub counts: BTreeMap<Outcome, u64>,
        /// The rows that are wrongly accepted, refused or stored, a crash or a hang.
        pub findings: u64,
        /// The accepted files that only a look at the stored file could judge, and that got none.
        #[serde(default, skip_serializing_if = "is_zero")]
        pub unseen: u64,
        /// Whether no file was refused, not even a plainly bad one, and no stored file was looked at.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub refused_nothing: bool,
        /// Whether the validator still accepted a whole file after the last case.
        pub worked_to_the_end: bool,
        /// FAIL with a finding. PASS if something matched, nothing went unanswered, unproven or unseen, and the
        /// validator refused something and worked to the end. Otherwise UNKNOWN.
        pub verdict: Verdict,
    }
}

impl Summary {
    /// The rows with one outcome.
    pub fn count(&self, outcome: Outcome) -> u64 {
        self.counts.get(&outcome).copied().unwrap_or(0)
    }
}
