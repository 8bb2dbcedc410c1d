//! What a validator did with one file.

use std::fmt;

use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

use super::Outcome;
use crate::run::Ending;
use crate::{Doubt, Note};

/// One case's row.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Observation {
    /// The case.
    pub id: String,
    /// What the validator did. A skipped case has no answer.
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
    /// Whether the validator was given a plainly bad file in its place, to show what a refusal looks like.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub plainly_bad: bool,
    /// What the validator did.
    pub answer: Answer,
}

/// What a validator did with one file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    /// What was seen.
    pub facts: Facts,
    /// Whether its output or body matched a pattern that means refusal.
    pub refused_in_words: bool,
    /// The plan's pattern that a server's body or `Location` matched, if that decided the reply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub matched: Option<String>,
    /// The start of what it said, with credentials masked. A server's words are here only under `keeps_replies`.
    pub message: String,
    /// What else is worth knowing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
    /// Why this may not be the validator's own answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub doubt: Option<Doubt>,
    /// A sign in the answer that outranks its exit code or status.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sign: Option<Sign>,
    /// The name that the file was sent under, if the server already had its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sent_as: Option<String>,
    /// What the server gave back of a file that it had accepted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stored: Option<Stored>,
    /// What the facts amount to.
    pub reply: Reply,
}

/// Something in an answer that outranks its exit code or status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Sign {
    /// A function returned a refusal, such as `False` or a list of errors.
    ReturnedRefusal,
    /// A function returned that it cannot tell.
    ReturnedUndetermined,
    /// A function raised an exception that means a bug, or returned an error.
    Bug,
    /// A 403 or 503 with `Retry-After`.
    Throttled,
    /// A 409, for a file that is not about duplicates.
    Conflict,
    /// A redirect to a login page.
    LoginPage,
    /// A redirect to a place that means acceptance.
    AcceptedLocation,
    /// A redirect to a place that means refusal.
    RefusedLocation,
    /// A redirect to none of the places that mean acceptance.
    OtherLocation,
    /// A flow stopped before the server had decided.
    Unfinished,
    /// A status of success, which the plainly bad file got too, with a reply that may mean a refusal.
    Unclear,
}

impl Sign {
    /// Returns the name that JSON uses.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Something about a stored name that decides whether the file was stored rightly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NameTrait {
    /// It was read in the wrong encoding.
    Garbled,
    /// It leaves the store.
    Escapes,
    /// Its last part has more than 255 bytes.
    TooLong,
    /// It has a character that is unsafe in a name.
    Unsafe,
    /// It has the extension that was sent.
    SameExtension,
}

/// What a server gave back of a file that it had accepted. What was not looked at is `None`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stored {
    /// The name that it is stored under. Unless that is the name that was sent, only `keeps_replies` keeps it.
    pub name: Option<String>,
    /// In place of a name that is not kept: what is true of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name_traits: Option<Vec<NameTrait>>,
    /// Whether it has the bytes that were sent.
    pub same_bytes: Option<bool>,
    /// For a file that was sent with a script: whether it is served so that a browser would run one.
    pub runs_script: Option<bool>,
    /// Why it could not be fetched.
    pub failure: Option<String>,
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
#[derive(IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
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
    /// Returns the name that JSON uses.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
