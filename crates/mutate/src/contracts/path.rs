//! JSON paths as profiles write them, and the places in a value that they select.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json_path::{JsonPath, PathElement};

/// The path parser recurses, so its input is kept short and shallow.
const MAX_LENGTH: usize = 500;
const MAX_FILTERS: usize = 8;

/// A JSONPath (RFC 9535), such as `$.items[*].price`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Path {
    source: String,
    parsed: JsonPath,
}

impl TryFrom<String> for Path {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        if source.len() > MAX_LENGTH || source.matches(['(', '?']).count() > MAX_FILTERS {
            return Err(format!(
                "a JSON path holds at most {MAX_LENGTH} bytes and {MAX_FILTERS} of `(` and `?`"
            ));
        }
        match JsonPath::parse(source.trim()) {
            Ok(parsed) => Ok(Self { source: source.trim().into(), parsed }),
            Err(error) => Err(format!("`{source}` is not a JSON path such as $.items[0].price ({error})")),
        }
    }
}

impl From<Path> for String {
    fn from(path: Path) -> Self {
        path.source
    }
}

impl fmt::Display for Path {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.source)
    }
}

impl Path {
    pub fn all<'a>(&self, value: &'a Value) -> Vec<&'a Value> {
        self.parsed.query(value).all()
    }

    pub fn first<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        self.parsed.query(value).first()
    }

    pub fn locate<'a>(&self, value: &'a Value) -> Vec<(Place, &'a Value)> {
        let step = |element: &PathElement| match element {
            PathElement::Name(key) => Step::Key((*key).into()),
            PathElement::Index(index) => Step::Index(*index),
        };
        let nodes = self.parsed.query_located(value);
        nodes.iter().map(|node| (Place(node.location().iter().map(step).collect()), node.node())).collect()
    }

    /// Whether the path is written to select a list of values, however many it finds.
    pub fn is_plural(&self) -> bool {
        self.source.contains(['*', '?', ':', ',']) || self.source.contains("..")
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Step {
    Key(String),
    Index(usize),
}

/// One place in a value. It displays as a JSON path.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place(pub Vec<Step>);

impl Place {
    /// The place that a JSON Pointer names in a value.
    pub fn at(mut value: &Value, pointer: &str) -> Self {
        let mut steps = Vec::new();
        for part in pointer.split('/').skip(1) {
            let key = part.replace("~1", "/").replace("~0", "~");
            // A pointer does not say whether a number is an index or a key.
            if value.is_array()
                && let Ok(index) = key.parse::<usize>()
            {
                value = &value[index];
                steps.push(Step::Index(index));
            } else {
                value = &value[&key];
                steps.push(Step::Key(key));
            }
        }
        Self(steps)
    }

    pub fn join(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    pub fn split_last(&self) -> Option<(Self, &Step)> {
        self.0.split_last().map(|(last, parent)| (Self(parent.to_vec()), last))
    }

    /// As a JSON Pointer (RFC 6901).
    pub fn pointer(&self) -> String {
        let part = |step: &Step| match step {
            Step::Key(key) => format!("/{}", key.replace('~', "~0").replace('/', "~1")),
            Step::Index(index) => format!("/{index}"),
        };
        self.0.iter().map(part).collect()
    }

    /// As a JSON path with `[*]` for each index, which names the same field in every item of a list.
    pub fn pattern(&self) -> String {
        self.path(|_| "[*]".into())
    }

    fn path(&self, index: impl Fn(usize) -> String) -> String {
        let part = |step: &Step| match step {
            Step::Key(key) if is_name(key) => format!(".{key}"),
            Step::Key(key) => format!("[{}]", Value::from(key.as_str())),
            Step::Index(position) => index(*position),
        };
        std::iter::once("$".into()).chain(self.0.iter().map(part)).collect()
    }
}

/// Whether a key can follow a dot in a JSON path.
fn is_name(key: &str) -> bool {
    key.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && key.chars().all(|character| character.is_alphanumeric() || character == '_')
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.path(|index| format!("[{index}]")))
    }
}

/// A value that a rule or an operator reads. A path with a wildcard, slice or filter gives a list.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Operand {
    /// From the model's output.
    Output(Path),
    /// From the authoritative state.
    State(Path),
    /// A constant.
    Value(Value),
}

impl Operand {
    /// Whether it is a path that selects a list of values.
    pub fn is_plural(&self) -> bool {
        matches!(self, Self::Output(path) | Self::State(path) if path.is_plural())
    }

    /// Returns the value, or `None` if it is missing.
    pub fn read(&self, output: &Value, state: &Value) -> Option<Value> {
        let (path, root) = match self {
            Self::Output(path) => (path, output),
            Self::State(_) if state.is_null() => return None,
            Self::State(path) => (path, state),
            Self::Value(value) => return Some(value.clone()),
        };
        if path.is_plural() {
            Some(path.all(root).into_iter().cloned().collect())
        } else {
            path.first(root).cloned()
        }
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Output(path) => write!(formatter, "{path}"),
            Self::State(path) => write!(formatter, "the state's {path}"),
            Self::Value(value) => write!(formatter, "{value}"),
        }
    }
}
