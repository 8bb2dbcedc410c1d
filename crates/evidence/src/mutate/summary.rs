//! summary.json of a mutation audit.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Lane, Outcome};
use crate::summary::declare_summary;
use crate::{Verdict, is_zero};

/// For each lane, the number of cases with each outcome that occurs.
pub type Lanes = BTreeMap<Lane, BTreeMap<Outcome, u64>>;

declare_summary! {
    /// The counts and verdict of a finished run.
    pub struct Summary {
        /// The profile's name.
        pub profile: String,
        /// The outcomes of the cases, by lane.
        pub lanes: Lanes,
        /// What became of the untouched responses.
        pub baselines: Baselines,
        /// The outcomes and baselines under the parent profile.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub parent: Option<Tally>,
        /// Attempts that the manifest plans and the captures lack.
        pub missing: u64,
        /// Rejections of a variant that name no rule, such as those by exit code alone.
        pub unexplained: u64,
        /// Variants on which the validator printed a traceback or a panic.
        pub tracebacks: u64,
        /// Cases whose outcome is in the plan's `fail_on`.
        pub findings: u64,
        /// FAIL if a case survived, regressed or, since version 3, is any other finding. Otherwise UNKNOWN if a
        /// case is an error or undetermined, if a fault was rejected for a stated reason that is not its target, or
        /// if no fault was rejected at all. Since version 2 it is also UNKNOWN if only syntax was scored, an
        /// operator changed nothing, or over a quarter of the baselines failed. Since version 3 it is also UNKNOWN if
        /// a change of shape was accepted with no schema, or a response could not be taken apart.
        pub verdict: Verdict,
    }
}

/// What one profile made of the corpus.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tally {
    /// The profile's name.
    pub profile: String,
    /// The outcomes of the cases, by lane.
    pub lanes: Lanes,
    /// What became of the untouched responses.
    pub baselines: Baselines,
}

/// The number of untouched responses in each class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(missing_docs, reason = "each is named for its class")]
pub struct Baselines {
    pub accepted: u64,
    pub rejected: u64,
    pub invalid_structure: u64,
    pub excluded: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub undetermined: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub error: u64,
}
