//! plan.json: the part that every job shares.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::digest::Fingerprint;

/// A frozen plan. It holds no timestamp and no absolute path, and its identity is the SHA-256 of its bytes.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Plan<Spec> {
    /// `scathe-plan`.
    pub format: String,
    /// The version of the stored format.
    pub version: u32,
    /// `audit`, `check`, `mutate` or `durability`.
    pub job: String,
    /// The scathe that froze the plan.
    pub tool: String,
    /// The operating system and processor that it was frozen on.
    pub platform: String,
    /// The number of cases.
    pub cases: u64,
    /// Each file in `inputs/`.
    pub inputs: BTreeMap<String, Fingerprint>,
    /// What the job needs to know.
    pub spec: Spec,
}
