//! What a validator did with one file, and what that means.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::run::{Ending, Note};

/// One case's row.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, from = "crate::v2::check::Observation")]
pub struct Observation {
    /// The case.
    pub id: String,
    /// None for a skipped case.
    pub answer: Option<Answer>,
    /// Whether the case's control was accepted.
    pub vouched: bool,
    /// The answer against the expectation.
    pub outcome: Outcome,
}

/// One run of a control.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Control {
    /// Its index in the plan's controls.
    pub control: usize,
    /// Whether it ran after the cases, to show that the validator still worked.
    pub closing: bool,
    /// What the validator did.
    pub answer: Answer,
}

/// What a validator did with one file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, from = "crate::v2::check::Answer")]
pub struct Answer {
    /// What was seen.
    pub facts: Facts,
    /// Whether its output or body matched a pattern that means refusal.
    pub refused_in_words: bool,
    /// The start of what it said, without credentials.
    pub message: String,
    /// What else is worth knowing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
    /// What the facts amount to.
    pub reply: Reply,
}

/// How a run or a request ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Facts {
    /// A program ended so.
    Process(Ending),
    /// The server answered with this status.
    Status(u16),
    /// The server stayed silent for too long.
    TimedOut,
    /// There was no connection, or it ended without a status.
    NoConnection,
}

impl fmt::Display for Facts {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Process(ending) => ending.fmt(out),
            Self::Status(status) => write!(out, "HTTP {status}"),
            Self::TimedOut => out.write_str("timed out"),
            Self::NoConnection => out.write_str("connection failed"),
        }
    }
}

/// What a validator's answer amounts to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    /// It took the file.
    Accepted,
    /// It looked at the file, and would not have it.
    Refused,
    /// A signal, or a status from 500 up.
    Crash,
    /// A program ran past its time.
    Hang,
    /// Nothing about the file: a failed login, a rate limit, a redirect, silence, or no connection.
    NoAnswer,
}

impl Reply {
    /// The name in JSON.
    pub fn name(self) -> &'static str {
        ["accepted", "refused", "crash", "hang", "no_answer"][self as usize]
    }
}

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
    /// It was accepted or refused, and the manifest allows both.
    Unjudged,
    /// It could not be given to this validator.
    Skipped,
}

impl Outcome {
    /// Every outcome.
    pub const ALL: [Self; 9] = [
        Self::Match,
        Self::WronglyAccepted,
        Self::WronglyRefused,
        Self::Crash,
        Self::Hang,
        Self::NoAnswer,
        Self::Unproven,
        Self::Unjudged,
        Self::Skipped,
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
        }
    }

    /// Whether it makes the verdict FAIL.
    pub fn is_finding(self) -> bool {
        matches!(self, Self::WronglyAccepted | Self::WronglyRefused | Self::Crash | Self::Hang)
    }
}
