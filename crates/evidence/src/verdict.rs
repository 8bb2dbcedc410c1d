//! The one word that every job ends in.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

/// What a run shows. Each job's summary says what earns which.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
#[derive(IntoStaticStr, VariantArray)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Verdict {
    /// Every case was judged, and the program did not fail.
    Pass,
    /// The program failed in at least one case.
    Fail,
    /// The program did not fail, but some case could not be judged, or none was.
    Unknown,
}

impl Verdict {
    /// Returns FAIL if any verdict is FAIL, PASS if there are some and all are PASS, and otherwise UNKNOWN.
    pub fn gravest(verdicts: impl IntoIterator<Item = Self>) -> Self {
        let gravity = |verdict: &Self| match verdict {
            Self::Pass => 0,
            Self::Unknown => 1,
            Self::Fail => 2,
        };
        verdicts.into_iter().max_by_key(gravity).unwrap_or(Self::Unknown)
    }

    /// Returns the name that JSON uses.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
