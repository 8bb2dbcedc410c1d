//! What a rule looks at: pieces of prose, and the state that each describes.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Findings;
use crate::contracts::path::Path;

/// A named piece of prose.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Surface {
    /// The prose, in the output.
    pub text: Path,
    /// The object in the output that declares the state which the prose describes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub claims: Option<Path>,
    /// The object in the state that held before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<Path>,
    /// The object in the state that holds after. Several, if the prose speaks of several branches.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<Path>,
}

/// The name of a surface, or a JSON path to text in the output, which then describes the whole state.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub(crate) enum Scope {
    Surface(String),
    Path(Path),
}

impl TryFrom<String> for Scope {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.starts_with('$') { text.try_into().map(Self::Path) } else { Ok(Self::Surface(text)) }
    }
}

impl From<Scope> for String {
    fn from(scope: Scope) -> Self {
        match scope {
            Scope::Surface(name) => name,
            Scope::Path(path) => path.into(),
        }
    }
}

/// One text of one response.
pub(crate) struct Passage<'a> {
    pub scope: String,
    pub text: &'a str,
    surface: Option<&'a Surface>,
}

/// What a rule can see of one response.
pub(crate) struct Context<'a> {
    pub output: &'a Value,
    pub state: &'a Value,
    pub surfaces: &'a IndexMap<String, Surface>,
}

impl<'a> Context<'a> {
    /// The texts in these scopes. A scope that should hold text and does not is undetermined.
    pub fn passages(&self, scopes: &[Scope], findings: &mut Findings) -> Vec<Passage<'a>> {
        let mut passages = Vec::new();
        for scope in scopes {
            let (path, surface, found): (_, _, Vec<(String, &Value)>) = match scope {
                Scope::Path(path) => {
                    let found = path.locate(self.output).into_iter();
                    (path, None, found.map(|(place, value)| (place.to_string(), value)).collect())
                }
                Scope::Surface(name) => {
                    let Some(surface) = self.surfaces.get(name) else { continue };
                    let found = surface.text.all(self.output).into_iter();
                    (&surface.text, Some(surface), found.map(|value| (name.clone(), value)).collect())
                }
            };
            if found.is_empty() && !path.is_plural() {
                findings.undetermined(&String::from(scope.clone()), format!("nothing at {path}"));
            }
            for (scope, value) in found {
                match value.as_str() {
                    Some(text) => passages.push(Passage { scope, text, surface }),
                    None => findings.undetermined(&scope, format!("no text at {path}")),
                }
            }
        }
        passages
    }

    pub fn claims(&self, passage: &Passage) -> Option<&'a Value> {
        passage.surface?.claims.as_ref()?.first(self.output)
    }

    pub fn before(&self, passage: &Passage) -> Option<&'a Value> {
        passage.surface?.before.as_ref()?.first(self.state)
    }

    /// Returns the state after each branch that a passage speaks of. Unless its surface says where, that is the
    /// whole state.
    pub fn after(&self, passage: &Passage) -> Vec<&'a Value> {
        match passage.surface.and_then(|surface| surface.after.as_ref()) {
            Some(path) => path.all(self.state),
            None => vec![self.state],
        }
    }
}
