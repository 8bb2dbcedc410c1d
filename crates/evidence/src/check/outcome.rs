//! What a case comes to.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

/// An answer against the manifest's expectation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    /// It was accepted or refused, as expected.
    Match,
    /// It should have been refused.
    WronglyAccepted,
    /// It should have been accepted.
    WronglyRefused,
    /// The validator crashed, whatever was expected.
    Crash,
    /// The validator hung, whatever was expected.
    Hang,
    /// The validator said nothing about the file.
    NoAnswer,
    /// It was refused as expected, but its control was not accepted either.
    Unproven,
    /// It was accepted or refused, and either may be right.
    Unjudged,
    /// It could not be given to this validator.
    Skipped,
    /// It was accepted, and then stored uncleaned, with other bytes, or under a garbled name.
    WronglyStored,
}

impl Outcome {
    /// Every variant, in order.
    pub const ALL: [Self; Self::VARIANTS.len()] = *Self::VARIANTS.first_chunk().unwrap();

    /// Returns the name that JSON uses.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
