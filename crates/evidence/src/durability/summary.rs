//! summary.json of the job, which is also what `--json` prints.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Fault, Model, Outcome};
use crate::Verdict;
use crate::summary::declare_summary;

declare_summary! {
    /// The counts and the verdict of a finished run.
    pub struct Summary {
        /// FAIL for any `wrong`, `unreadable` or other finding.
        pub verdict: Verdict,
        /// What a power cut was taken to leave.
        pub model: Model,
        /// The outcomes of all cases.
        pub counts: Counts,
        /// The outcomes of the cases of each fault.
        pub faults: BTreeMap<Fault, Counts>,
        /// The number of rows whose outcome is in the plan's `fail_on`.
        pub findings: u64,
        /// Whether there are more states than were tried.
        pub sampled: bool,
        /// Whether the content could not have shown a loss.
        pub blind: bool,
        /// The faults that were asked for and could have struck, but of which no case did.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub untried: Vec<Fault>,
    }
}

/// The number of rows with each outcome.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "DurabilityCounts")]
#[expect(missing_docs, reason = "each is named for its outcome")]
pub struct Counts {
    pub old: u64,
    pub new: u64,
    pub wrong: u64,
    pub unreadable: u64,
    /// Present where it occurs.
    #[serde(default, skip_serializing_if = "crate::is_zero")]
    pub crash: u64,
    pub lost: u64,
    pub no_answer: u64,
    pub not_fired: u64,
}

impl Counts {
    /// Counts a row.
    pub fn add(&mut self, outcome: Outcome) {
        *self.slot(outcome) += 1;
    }

    /// The rows with one outcome.
    pub fn get(mut self, outcome: Outcome) -> u64 {
        *self.slot(outcome)
    }

    /// All rows in which the fault arrived.
    pub fn total(self) -> u64 {
        let counted = Outcome::ALL.into_iter().filter(|&outcome| outcome != Outcome::NotFired);
        counted.map(|outcome| self.get(outcome)).fold(0, u64::saturating_add)
    }

    fn slot(&mut self, outcome: Outcome) -> &mut u64 {
        match outcome {
            Outcome::Old => &mut self.old,
            Outcome::New => &mut self.new,
            Outcome::Wrong => &mut self.wrong,
            Outcome::Unreadable => &mut self.unreadable,
            Outcome::Crash => &mut self.crash,
            Outcome::Lost => &mut self.lost,
            Outcome::NoAnswer => &mut self.no_answer,
            Outcome::NotFired => &mut self.not_fired,
        }
    }
}
