//! What a case comes to.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An answer against the manifest's expectation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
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
    /// Every outcome.
    pub const ALL: [Self; 10] = [
        Self::Match,
        Self::WronglyAccepted,
        Self::WronglyRefused,
        Self::Crash,
        Self::Hang,
        Self::NoAnswer,
        Self::Unproven,
        Self::Unjudged,
        Self::Skipped,
        Self::WronglyStored,
    ];

    /// The name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Match => "match",
            Self::WronglyAccepted => "wrongly_accepted",
            Self::WronglyRefused => "wrongly_refused",
            Self::Crash => "crash",
            Self::Hang => "hang",
            Self::NoAnswer => "no_answer",
            Self::Unproven => "unproven",
            Self::Unjudged => "unjudged",
            Self::Skipped => "skipped",
            Self::WronglyStored => "wrongly_stored",
        }
    }
}
