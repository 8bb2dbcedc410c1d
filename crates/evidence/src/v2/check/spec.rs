//! The check's part of plan.json.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::check::{Sample, Validator};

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
    /// These mean acceptance. If there is one, no other redirect does.
    pub accept: Vec<String>,
    /// These mean refusal.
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
