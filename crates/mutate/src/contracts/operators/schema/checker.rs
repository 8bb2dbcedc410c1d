//! The compiled validators: of each subschema, and of the schema without each constraint.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use jsonschema::error::ValidationErrorKind;
use jsonschema::{PatternCache, Validator, ValidatorMap};
use serde_json::Value;

use super::Schema;
use crate::contracts::adapter::schema_options;

/// A constraint inside a union needs a copy of the schema compiled, so a huge schema has only its first such ones tested.
const MAX_COMPILED_NODES: usize = 400_000;

pub(super) struct Checker {
    formats: bool,
    /// A validator for each subschema, by its pointer.
    parts: ValidatorMap,
    /// For each constraint, the validator of the schema without it. Each is compiled when it is first needed.
    weakened: Vec<OnceLock<Option<Validator>>>,
    compiled_nodes: AtomicUsize,
    patterns: PatternCache,
}

impl Checker {
    pub fn new(schema: &Schema, formats: bool) -> Option<Self> {
        let patterns = PatternCache::new();
        let parts =
            schema_options(formats).with_pattern_cache(patterns.clone()).build_map(schema.root).ok()?;
        let weakened = schema.constraints.iter().map(|_| OnceLock::new()).collect();
        parts.contains_key("#").then_some(Self {
            formats,
            parts,
            weakened,
            compiled_nodes: 0.into(),
            patterns,
        })
    }

    pub fn whole(&self) -> &Validator {
        &self.parts["#"]
    }

    /// Whether a value is valid under one subschema.
    pub fn matches(&self, schema: &Schema, node: &Value, value: &Value) -> bool {
        self.parts.get(&format!("#{}", schema.pointer(node))).is_some_and(|part| part.is_valid(value))
    }

    /// Whether the schema refuses a document, and accepts it once one constraint is taken from it.
    pub fn breaks_alone(&self, schema: &Schema, index: usize, document: &Value) -> bool {
        let constraint = &schema.constraints[index];
        let errors: Vec<_> = self.whole().iter_errors(document).take(2).collect();
        // Outside unions, the one error names the constraint.
        let names_it = |error: &jsonschema::ValidationError| {
            let key = match error.kind() {
                ValidationErrorKind::Required { property } => {
                    format!("[{}]", property.as_str().unwrap_or_default())
                }
                _ => String::new(),
            };
            constraint.keyword != "oneOf" && constraint.name == format!("#{}{key}", error.schema_path())
        };
        match &errors[..] {
            [] => false,
            [only] if names_it(only) => true,
            _ => self.without(schema, index).is_some_and(|validator| validator.is_valid(document)),
        }
    }

    fn without(&self, schema: &Schema, index: usize) -> Option<&Validator> {
        let compile = || {
            if self.compiled_nodes.fetch_add(schema.pointers.len(), Ordering::Relaxed) > MAX_COMPILED_NODES {
                return None;
            }
            let weakened = schema.constraints[index].taken_from(schema)?;
            schema_options(self.formats).with_pattern_cache(self.patterns.clone()).build(&weakened).ok()
        };
        self.weakened[index].get_or_init(compile).as_ref()
    }
}
