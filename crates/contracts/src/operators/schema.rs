//! Finds what a JSON Schema says of one place, to aim faults at its edges. Whether a fault really breaks the
//! schema is always left to the validator.

use serde_json::Value;

use crate::path::{Place, Step};

/// Bounds the walk through references that lead in circles.
const MAX_PARTS: usize = 64;

/// The subschemas that may apply to a place.
pub(super) struct Constraints<'a>(Vec<&'a Value>);

impl<'a> Constraints<'a> {
    pub fn at(root: Option<&'a Value>, place: &Place) -> Self {
        let Some(root) = root else { return Self(Vec::new()) };
        Self(place.0.iter().fold(expand(root, vec![root]), |schemas, step| {
            expand(root, schemas.into_iter().filter_map(|schema| child(schema, step)).collect())
        }))
    }

    pub fn get(&self, keyword: &str) -> Option<&'a Value> {
        self.0.iter().find_map(|schema| schema.get(keyword))
    }

    pub fn count(&self, keyword: &str) -> Option<usize> {
        self.get(keyword)?.as_f64().map(|count| count as usize)
    }
}

fn child<'a>(schema: &'a Value, step: &Step) -> Option<&'a Value> {
    match step {
        Step::Key(key) => schema["properties"].get(key).or(schema.get("additionalProperties")),
        Step::Index(index) => {
            schema["prefixItems"].get(index).or(schema["items"].get(index)).or(schema.get("items"))
        }
    }
}

fn expand<'a>(root: &'a Value, mut schemas: Vec<&'a Value>) -> Vec<&'a Value> {
    for index in 0..MAX_PARTS {
        let Some(&schema) = schemas.get(index) else { break };
        schemas
            .extend(schema["$ref"].as_str().and_then(|reference| root.pointer(reference.strip_prefix('#')?)));
        schemas.extend(
            ["allOf", "anyOf", "oneOf"].iter().filter_map(|keyword| schema[keyword].as_array()).flatten(),
        );
    }
    schemas.truncate(MAX_PARTS);
    schemas
}
