//! Applies a profile's operators to a response.

use crate::contracts::adapter::Adapter;
use crate::contracts::capture::Capture;
use crate::contracts::json::{self, Form, Node};
use crate::contracts::operators::{Derived, Deriver, Schema, Subject, Variant};
use crate::contracts::profile::{Profile, ProfileError};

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
    /// It lacks the declared structure, for this reason.
    InvalidStructure(String),
}

/// What became of a response, and what was learnt of it on the way.
#[derive(Debug, PartialEq, Eq)]
pub struct Mutation {
    /// Its cases.
    pub baseline: Baseline,
    /// How it holds its JSON.
    pub form: Form,
    /// Whether it has a structure that could not be taken apart, and that nothing else speaks of.
    pub is_opaque: bool,
    /// The constraints that its cases test, as indexes into [`Mutator::constraints`].
    pub constraints: Vec<usize>,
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
        let schema = if profile.derives() { schema.map(Schema::new) } else { None };
        Ok(Self { profile, adapter, schema })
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
            is_opaque: false,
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
        let derived = if self.profile.derives() { self.derive(&subject, number) } else { Derived::default() };
        variants.extend(derived.variants);
        Ok(Mutation {
            baseline: Baseline::Parsed { variants, fields_left_out: derived.fields_left_out },
            is_opaque: subject.form.is_prose
                && self.profile.lacks_schema()
                && self.profile.operators.is_empty()
                && json::is_structured(whole),
            form: subject.form,
            constraints: derived.constraints.into_iter().collect(),
        })
    }

    fn derive(&self, subject: &Subject, number: usize) -> Derived {
        // A declared operator takes the place of the derived one of the same name.
        let off = self.profile.operators.keys().chain(&self.profile.without).map(String::as_str).collect();
        Deriver::new(subject, &self.adapter, self.schema.as_ref(), &self.profile.surfaces, off).derive(number)
    }
}
