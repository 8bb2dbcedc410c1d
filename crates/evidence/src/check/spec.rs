//! The check's part of plan.json.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

use crate::reader::Reader;
use crate::{Reading, Tuning};

/// Everything that decides a check's rows, but for the cases.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    /// The manifest's file name.
    pub manifest: String,
    /// Whether the run that wrote the manifest came to its end.
    pub complete: bool,
    /// What is judged. Under a flow, the endpoint's URL is the flow's base.
    pub validator: Validator,
    /// Whole files that run before the cases.
    pub controls: Vec<Sample>,
    /// How a server's redirects are read.
    #[serde(default, skip_serializing_if = "Redirects::is_empty")]
    pub redirects: Redirects,
    /// The requests that an upload takes, if a flow file lists them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flow: Option<FlowOutline>,
    /// Whether rows hold the start of a server's replies. Before version 3 they always did.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keeps_replies: bool,
}

/// Patterns for the `Location` of a redirect.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Redirects {
    /// The patterns that mean acceptance. If there is one, no other redirect means that.
    pub accept: Vec<String>,
    /// The patterns that mean refusal.
    pub refuse: Vec<String>,
}

impl Redirects {
    /// Whether there is no pattern.
    pub fn is_empty(&self) -> bool {
        self.accept.is_empty() && self.refuse.is_empty()
    }
}

/// A flow without its headers, queries and bodies, any of which may hold a credential.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FlowOutline {
    /// Each request's stage, method and path.
    pub requests: Vec<String>,
    /// Whether a file that must be accepted must also come back with the same bytes.
    pub keeps_bytes: bool,
}

/// What is judged.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Validator {
    /// A command or a warm worker.
    Program {
        /// What runs.
        reader: Reader,
        /// How its answer is read.
        reading: Reading,
        /// The limits that the user set.
        tuning: Tuning,
    },
    /// A server.
    Endpoint(Endpoint),
}

/// How files are uploaded. Whatever may be a credential is left out.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Endpoint {
    /// The URL without user, password and query. `{}` in it is the file's name.
    pub url: String,
    /// Whether the URL had a query.
    pub query: bool,
    /// The HTTP method.
    pub method: String,
    /// How the file travels.
    pub body: Body,
    /// Headers to add.
    pub headers: Vec<Field>,
    /// The statuses that mean acceptance, as ranges with both ends included.
    pub accepted: Vec<(u16, u16)>,
    /// Patterns that turn such a status into a refusal when the body matches.
    pub refuse_if_body: Vec<String>,
    /// How long the server may stay silent, in milliseconds.
    pub timeout_ms: u64,
}

/// How the file travels.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Body {
    /// As a browser's form sends it.
    Multipart {
        /// The name of the file's field.
        field: String,
        /// The form's other fields.
        form: Vec<Field>,
    },
    /// As the whole body.
    Raw,
}

/// A header or a form's field.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Field {
    /// Its name.
    pub name: String,
    /// Its value, unless that is withheld.
    pub value: Option<String>,
}

/// A file as the validator gets it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Upload {
    /// Its name, which may be one that no disk can store.
    pub name: String,
    /// The media type that is declared for it.
    pub mime: String,
    /// Its content's name in `inputs/`.
    pub input: String,
    /// How it travels to a server, unless that is in one go and with its length stated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delivery: Option<Delivery>,
}

/// An unusual way to send a file that is over the size limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Delivery {
    /// With a pause after this many of the file's bytes.
    PausedAt(u64),
    /// In chunks, with no `Content-Length`. A server need not support that.
    NoLength,
}

/// A whole file whose acceptance shows that refusals mean something.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sample {
    /// The file: a case's own, or one made for the purpose.
    pub file: Upload,
    /// Its format.
    pub format: String,
    /// A like file for the end of the run, in case a server refuses to take the same file twice.
    pub spare: Option<Upload>,
}

/// One file of the manifest.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// Its id in the manifest.
    pub id: String,
    /// The file.
    pub file: Upload,
    /// Whether it cannot be given to this validator: a program takes only names that a disk can store.
    pub skipped: bool,
    /// Its target in the manifest.
    pub target: String,
    /// The format of its content.
    pub format: String,
    /// Its damages, as `--damage` spells them.
    pub damage: Vec<String>,
    /// The right answer.
    pub expected: Expected,
    /// The rule that it probes.
    pub reason: String,
    /// The manifest's sentence about it.
    pub detail: String,
    /// How far the manifest relies on its expectation.
    pub confidence: String,
    /// The index of the control that must be accepted for its refusal to count. Without one, any control will do.
    pub control: Option<usize>,
}

/// The manifest's expectation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
#[expect(missing_docs, reason = "the manifest defines them")]
pub enum Expected {
    Accept,
    Reject,
    Sanitize,
    Unspecified,
}

impl Expected {
    /// Returns the name that JSON uses.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Validator {
    /// The validator as one would type it.
    pub fn command_line(&self) -> String {
        match self {
            Self::Program { reader, .. } => reader.command_line(),
            Self::Endpoint(Endpoint { method, url, query, .. }) => {
                format!("{method} {url}{}", if *query { "?..." } else { "" })
            }
        }
    }
}
