//! How often a uniformly random flip goes unnoticed. Unlike a plan's other rates, it can be compared between files.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What became of bit flips at uniformly random positions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Uniform {
    /// How many were tried.
    pub flips: u64,
    /// The flips that gave wrong data, or that were accepted and could hide it.
    pub unnoticed: u64,
    /// The share of flips that went unnoticed.
    pub rate: Share,
    /// Wilson's 95% interval of that share. Where every flip was tried, both ends are the rate.
    pub interval: [Share; 2],
}

/// A fraction from 0 to 1, to nine places.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(from = "f64", into = "f64")]
pub struct Share(u64);

const BILLION: f64 = 1e9;

impl From<f64> for Share {
    fn from(fraction: f64) -> Self {
        Self((fraction * BILLION).round() as u64)
    }
}

impl From<Share> for f64 {
    fn from(share: Share) -> Self {
        share.0 as f64 / BILLION
    }
}
