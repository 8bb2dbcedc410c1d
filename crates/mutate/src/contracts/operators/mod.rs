//! Makes the variants of a response: faults that a validator should reject, and controls that it should accept.

mod declared;
mod derived;
mod framing;
mod layout;
mod schema;
mod shape;

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::derived::{Derived, Deriver};
use self::schema::Schema;
use crate::contracts::adapter::Adapter;
use crate::contracts::capture::Capture;
use crate::contracts::json::{Form, Node};
use crate::contracts::path::Place;
use crate::contracts::profile::{Profile, ProfileError};

pub(crate) use self::declared::{Operator, TargetSpec};
pub(crate) use self::derived::names as derived_names;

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

/// What became of a response, and what was learnt of it on the way.
#[derive(Debug, PartialEq, Eq)]
pub struct Mutation {
    /// Its cases.
    pub baseline: Baseline,
    /// How it holds its JSON.
    pub form: Form,
    /// The indexes in [`Mutator::constraints`] of those that its cases test.
    pub constraints: Vec<usize>,
}

/// A parsed response.
struct Subject<'a> {
    /// All that the model wrote.
    whole: &'a str,
    form: Form,
    /// The JSON in it.
    text: &'a str,
    outline: Node,
    value: Value,
    capture: &'a Capture,
}

impl Subject<'_> {
    /// Edits of the JSON as edits of all that the model wrote.
    fn in_whole(&self, mut edits: Vec<Edit>) -> Vec<Edit> {
        if self.form.is_encoded || self.form.is_prose {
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
        let (parent, crate::contracts::path::Step::Key(old)) = place.split_last()? else { return None };
        let object = self.outline.find(&parent.0).filter(|object| object.member(key).is_none())?;
        Some(Edit::new(&object.member(old)?.key_span, crate::contracts::json::quote(key)))
    }
}

/// A profile's operators, ready to apply. It never consults a rule.
pub struct Mutator<'a> {
    profile: &'a Profile,
    adapter: Adapter,
    /// Its JSON Schema, if faults are derived from one.
    schema: Option<Schema<'a>>,
}

impl<'a> Mutator<'a> {
    /// Refuses operators that could not work as written.
    pub fn new(profile: &'a Profile) -> Result<Self, ProfileError> {
        if profile.operators.is_empty() && profile.derive == Some(false) {
            return Err(profile.invalid("it plants no fault; declare operators, or set `derive: true`"));
        }
        for (name, operator) in &profile.operators {
            operator
                .validate(name)
                .map_err(|problem| profile.invalid(format!("operator {name}: {problem}")))?;
        }
        // A response is usable with a date in another format. Only its faults of format are lost.
        let adapter = Adapter::new(profile.structure.clone().unwrap_or_default(), false);
        let adapter = adapter.map_err(|problem| profile.invalid(problem))?;
        let schema = profile.structure.as_ref().and_then(|structure| structure.schema.as_ref());
        Ok(Self { profile, adapter, schema: schema.filter(|_| profile.derives()).map(Schema::new) })
    }

    /// The constraints of the JSON Schema that faults are derived from, such as `#/properties/sku/pattern`.
    pub fn constraints(&self) -> Vec<String> {
        self.schema.as_ref().map(Schema::constraint_names).unwrap_or_default()
    }

    /// The tokens of the code that makes variants, without comments, layout or tests. A plan names its generator
    /// by the hash of this.
    pub const CODE: &'static str = include_str!(concat!(env!("OUT_DIR"), "/generator.txt"));

    /// The cases of a capture's text. `number` counts the captures, and spreads derived faults over the items of lists.
    pub fn mutate(&self, capture: &Capture, text: &str, number: usize) -> Mutation {
        self.try_mutate(capture, text, number).unwrap_or_else(|problem| Mutation {
            baseline: Baseline::InvalidStructure(problem),
            form: Form::default(),
            constraints: Vec::new(),
        })
    }

    fn try_mutate(&self, capture: &Capture, whole: &str, number: usize) -> Result<Mutation, String> {
        let form = self.adapter.form(whole, &capture.state)?;
        let text = &form.json(whole).unwrap_or_default();
        let value = self.adapter.read(text, &capture.state)?;
        let subject = Subject { whole, form, text, outline: Node::of(text), value, capture };
        let mut variants = Vec::new();
        for (name, operator) in &self.profile.operators {
            let inherited = self.profile.parent().and_then(|parent| parent.operators.get(name));
            variants.extend(operator.apply(name, inherited.unwrap_or(operator), &subject));
        }
        let deriver = || Deriver::new(&subject, &self.adapter, self.schema.as_ref(), self.profile);
        let derived = if self.profile.derives() { deriver().derive(number) } else { Derived::default() };
        variants.extend(derived.variants);
        Ok(Mutation {
            baseline: Baseline::Parsed { variants, fields_left_out: derived.fields_left_out },
            form: subject.form,
            constraints: derived.constraints.into_iter().collect(),
        })
    }
}
