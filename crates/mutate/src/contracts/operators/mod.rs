//! Makes the variants of a response: faults that a validator should reject, and controls that it should accept.

mod declared;
mod derived;
mod fields;
mod framing;
mod habits;
mod layout;
mod schema;
mod shape;

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::contracts::capture::Capture;
use crate::contracts::json::{Form, Node, quote};
use crate::contracts::path::{Place, Step};

pub(crate) use self::declared::{Operator, TargetSpec};
pub(crate) use self::derived::{Derived, Deriver, names as derived_names};
pub(crate) use self::schema::Schema;

/// The kind of a case. Each lane has its own denominator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Lane {
    /// A fault that the state proves.
    Exact,
    /// A fault of wording.
    Heuristic,
    /// A fault of structure.
    Schema,
    /// A change that keeps the meaning, and must be accepted.
    Control,
    /// A change that no configured check is known to cover. It never enters a score.
    Challenge,
}

/// The answer that counts as catching a fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// `invalid_structure`.
    Structure,
    /// Exactly this `rule/code/scope`.
    Violation(String),
    /// `invalid_structure`, or any violation whose scope is one of these JSON paths.
    At(Vec<String>),
}

/// Replaces a range of bytes in the response's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    /// The bytes to replace, in the untouched text.
    pub range: Range<usize>,
    /// What stands there afterwards.
    pub insert: String,
}

impl Edit {
    fn new(range: &Range<usize>, insert: impl Into<String>) -> Self {
        Self { range: range.clone(), insert: insert.into() }
    }

    /// Applies edits that are in order and do not overlap.
    pub fn apply(edits: &[Self], text: &str) -> String {
        let mut text = text.to_owned();
        // From the end, so that the earlier ranges stay where they are.
        for edit in edits.iter().rev() {
            text.replace_range(edit.range.clone(), &edit.insert);
        }
        text
    }
}

/// One case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variant {
    /// The operator's name.
    pub operator: String,
    /// A JSON Pointer, where one operator makes several cases of a response; otherwise empty.
    pub pointer: String,
    /// The JSON path under which cases are grouped.
    pub path: String,
    /// Its lane.
    pub lane: Lane,
    /// The answer that counts as catching it. Controls have none, nor do challenges that nothing is expected to
    /// catch.
    pub target: Option<Target>,
    /// The target under the profile that this one extends.
    pub parent_target: Option<Target>,
    /// The edits, or why there is no such variant of this response.
    pub edits: Result<Vec<Edit>, String>,
    /// The edits that make the sound text which the fault was planted in. There are none if that is the response.
    pub origin: Vec<Edit>,
}

/// A parsed response.
pub(crate) struct Subject<'a> {
    /// All that the model wrote.
    pub whole: &'a str,
    pub form: Form,
    /// The JSON in it.
    pub text: &'a str,
    pub outline: Node,
    pub value: Value,
    pub capture: &'a Capture,
}

impl Subject<'_> {
    /// Turns edits of the JSON into edits of all that the model wrote.
    fn in_whole(&self, mut edits: Vec<Edit>) -> Vec<Edit> {
        if self.form.is_encoded || self.form.is_prose || self.form.yaml.is_some() {
            return self.edits_to(&self.form.text(&Edit::apply(&edits, self.text)));
        }
        let offset = self.form.before.len();
        for Edit { range, .. } in &mut edits {
            *range = range.start + offset..range.end + offset;
        }
        edits
    }

    /// The one edit that turns all that the model wrote into `variant`.
    fn edits_to(&self, variant: &str) -> Vec<Edit> {
        fn shared(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
            one.zip(other).take_while(|(one, other)| one == other).map(|(one, _)| one.len_utf8()).sum()
        }
        let head = shared(self.whole.chars(), variant.chars());
        let tail = shared(self.whole[head..].chars().rev(), variant[head..].chars().rev());
        vec![Edit::new(&(head..self.whole.len() - tail), &variant[head..variant.len() - tail])]
    }

    fn replace(&self, place: &Place, insert: impl Into<String>) -> Option<Edit> {
        Some(Edit::new(&self.outline.find(&place.0)?.span, insert))
    }

    fn remove(&self, place: &Place) -> Option<Edit> {
        let (parent, last) = place.split_last()?;
        Some(Edit::new(&self.outline.find(&parent.0)?.span_with_comma(last)?, ""))
    }

    fn rename(&self, place: &Place, key: &str) -> Option<Edit> {
        let (parent, Step::Key(old)) = place.split_last()? else { return None };
        let object = self.outline.find(&parent.0).filter(|object| object.member(key).is_none())?;
        Some(Edit::new(&object.member(old)?.key_span, quote(key)))
    }
}
