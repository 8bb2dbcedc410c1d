//! The compiled validators: of each subschema, and of the schema without each constraint.

use std::sync::OnceLock;

use jsonschema::{Validator, ValidatorMap};
use serde_json::Value;

use super::Schema;
use crate::adapter::schema_options;

/// Each constraint needs a copy of the schema compiled, so a huge schema has only its first ones tested.
const MAX_COMPILED_NODES: usize = 1_000_000;

pub(super) struct Checker {
    formats: bool,
    parts: ValidatorMap,
    weakened: Vec<OnceLock<Option<Validator>>>,
}

impl Checker {
    pub fn new(schema: &Schema, formats: bool) -> Option<Self> {
        let parts = schema_options(formats).build_map(schema.root).ok()?;
        let affordable = schema.constraints.len().min(MAX_COMPILED_NODES / schema.pointers.len().max(1));
        let weakened = std::iter::repeat_with(OnceLock::new).take(affordable).collect();
        parts.contains_key("#").then_some(Self { formats, parts, weakened })
    }

    pub fn whole(&self) -> &Validator {
        &self.parts["#"]
    }

    /// Whether a value is valid under one subschema.
    pub fn matches(&self, schema: &Schema, node: &Value, value: &Value) -> bool {
        self.parts.get(&format!("#{}", schema.pointer(node))).is_some_and(|part| part.is_valid(value))
    }

    /// Whether the schema accepts a document once one constraint is taken from it.
    pub fn accepts_without(&self, schema: &Schema, constraint: usize, document: &Value) -> bool {
        let compile = || {
            let weakened = schema.constraints[constraint].taken_from(schema)?;
            schema_options(self.formats).build(&weakened).ok()
        };
        let validator = self.weakened.get(constraint).and_then(|cell| cell.get_or_init(compile).as_ref());
        validator.is_some_and(|validator| validator.is_valid(document))
    }
}
