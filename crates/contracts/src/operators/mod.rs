//! Makes the variants of a response: faults that a validator should reject, and controls that it should accept.

mod declared;
mod derived;
mod layout;
mod schema;

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::declared::{Operator, TargetSpec};
use crate::adapter::Adapter;
use crate::capture::Capture;
use crate::json::Node;
use crate::path::Place;
use crate::profile::{Profile, ProfileError};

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
    /// In the untouched text.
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
        edits.iter().rev().for_each(|edit| text.replace_range(edit.range.clone(), &edit.insert));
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
    /// None for controls, and for challenges that nothing is expected to catch.
    pub target: Option<Target>,
    /// The target under the profile that this one extends.
    pub parent_target: Option<Target>,
    /// The edits, or why there is no such variant of this response.
    pub edits: Result<Vec<Edit>, String>,
}

/// What became of a response.
#[derive(Debug, PartialEq, Eq)]
pub enum Baseline {
    /// It has the declared structure.
    Parsed {
        /// Its cases.
        variants: Vec<Variant>,
        /// Fields past the limit, which got no derived faults.
        fields_left_out: usize,
    },
    /// Why it has not.
    InvalidStructure(String),
}

/// A parsed response.
struct Subject<'a> {
    text: &'a str,
    outline: Node,
    value: Value,
    capture: &'a Capture,
}

impl Subject<'_> {
    fn replace(&self, place: &Place, insert: impl Into<String>) -> Option<Edit> {
        Some(Edit::new(&self.outline.find(&place.0)?.span, insert))
    }

    fn remove(&self, place: &Place) -> Option<Edit> {
        let (parent, last) = place.split_last()?;
        Some(Edit::new(&self.outline.find(&parent.0)?.span_with_comma(last)?, ""))
    }

    fn rename(&self, place: &Place, key: &str) -> Option<Edit> {
        let (parent, crate::path::Step::Key(old)) = place.split_last()? else { return None };
        let object = self.outline.find(&parent.0).filter(|object| object.member(key).is_none())?;
        Some(Edit::new(&object.member(old)?.key_span, crate::json::quote(key)))
    }
}

/// A profile's operators, ready to apply. It never consults a rule.
pub struct Mutator<'a> {
    profile: &'a Profile,
    adapter: Adapter,
}

impl<'a> Mutator<'a> {
    /// Refuses operators that could not work as written.
    pub fn new(profile: &'a Profile) -> Result<Self, ProfileError> {
        if profile.operators.is_empty() && profile.derive == Some(false) {
            return Err(profile.invalid("it plants no fault; declare operators, or set `derive: true`"));
        }
        for (name, operator) in &profile.operators {
            let clash = profile.derive == Some(true) && derived::is_name(name);
            let problem =
                if clash { Err("a derived operator has that name".into()) } else { operator.validate(name) };
            problem.map_err(|problem| profile.invalid(format!("operator {name}: {problem}")))?;
        }
        let adapter = Adapter::new(profile.structure.clone().unwrap_or_default());
        Ok(Self { profile, adapter: adapter.map_err(|problem| profile.invalid(problem))? })
    }

    /// The tokens of the code that makes variants, without comments, layout or tests. A plan names its generator
    /// by the hash of this.
    pub const CODE: &'static str = include_str!(concat!(env!("OUT_DIR"), "/generator.txt"));

    /// The source text of the code that makes variants.
    #[deprecated(note = "changes with every comment; use `Mutator::CODE`")]
    pub const SOURCE: &'static str = concat!(
        include_str!("mod.rs"),
        include_str!("declared.rs"),
        include_str!("derived.rs"),
        include_str!("layout.rs"),
        include_str!("schema.rs"),
        include_str!("../adapter.rs"),
        include_str!("../json/outline.rs"),
    );

    /// The cases of a capture's text. `number` counts the captures, and spreads derived faults over the items of lists.
    pub fn mutate(&self, capture: &Capture, text: &str, number: usize) -> Baseline {
        let value = match self.adapter.read(text, &capture.state) {
            Ok(value) => value,
            Err(problem) => return Baseline::InvalidStructure(problem),
        };
        let subject = Subject { text, outline: Node::of(text), value, capture };
        let mut variants = Vec::new();
        for (name, operator) in &self.profile.operators {
            let inherited = self.profile.parent().and_then(|parent| parent.operators.get(name));
            variants.extend(operator.apply(name, inherited.unwrap_or(operator), &subject));
        }
        let mut fields_left_out = 0;
        if self.profile.derive.unwrap_or(self.profile.operators.is_empty()) {
            let deriver = derived::Deriver::new(&subject, &self.adapter, self.profile);
            fields_left_out = deriver.derive(number, &mut variants);
        }
        Baseline::Parsed { variants, fields_left_out }
    }
}
