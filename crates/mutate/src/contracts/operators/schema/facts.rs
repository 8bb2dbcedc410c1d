//! The subschemas that apply to one value, and what they say together.

use std::ptr;

use serde_json::Value;

use super::Schema;

const TYPES: [&str; 6] = ["string", "number", "boolean", "object", "array", "null"];

/// Subschemas that all apply to one value, with their references and combinators followed.
pub(super) struct Facts<'a>(pub Vec<&'a Value>);

/// The subschemas under a keyword, whether it holds one or a list.
pub(super) fn branches<'a>(node: &'a Value, keyword: &str) -> &'a [Value] {
    match node.get(keyword) {
        Some(Value::Array(list)) => list,
        Some(one) => std::slice::from_ref(one),
        None => &[],
    }
}

pub(super) fn members(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value.as_object().into_iter().flatten().map(|(key, member)| (key.as_str(), member))
}

/// Whether this very subschema is in the list. An equal one elsewhere in the schema does not count.
pub(super) fn is_among(node: &Value, nodes: &[&Value]) -> bool {
    nodes.iter().any(|other| ptr::eq(*other, node))
}

/// JSON Schema's name for a value's type. An integer is a number.
pub(super) fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// The subschemas of a list's first items, and that of the rest.
pub(super) fn item_schemas(node: &Value) -> (&[Value], Option<&Value>) {
    match node.get("items") {
        Some(Value::Array(leading)) => (leading, node.get("additionalItems")),
        rest => (branches(node, "prefixItems"), rest),
    }
}

impl Schema<'_> {
    /// How many members a value of this subschema may need. A recursive schema ends in its narrowest branch.
    pub(super) fn width(&self, node: &Value) -> usize {
        let parts = self.targets(node).iter().copied().chain([node]);
        parts.map(|part| members(&part["properties"]).count()).sum()
    }

    /// Whether a subschema names a key, or has a pattern for it.
    pub(super) fn declares(&self, node: &Value, key: &str) -> bool {
        node["properties"].get(key).is_some()
            || members(&node["patternProperties"]).any(|(pattern, _)| self.key_matches(pattern, key))
    }
}

impl<'a> Facts<'a> {
    /// Each setting of a keyword.
    pub fn all(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        self.0.iter().filter_map(move |node| node.get(keyword))
    }

    pub fn numbers(&self, keyword: &str) -> impl Iterator<Item = f64> {
        self.all(keyword).filter_map(Value::as_f64)
    }

    /// Moves a size into the bounds that the keywords `least` and `most` set. An empty keyword sets none.
    pub fn clamp(&self, size: usize, least: &str, most: &str) -> usize {
        let size = self.numbers(least).fold(size, |size, least| size.max(least as usize));
        self.numbers(most).fold(size, |size, most| size.min(most as usize))
    }

    /// The values that the schema itself offers.
    pub fn offered(&self) -> impl Iterator<Item = &'a Value> {
        let lists = self.all("enum").chain(self.all("examples")).filter_map(Value::as_array).flatten();
        self.all("const").chain(lists).chain(self.all("default"))
    }

    /// The types that every subschema allows.
    pub fn types(&self) -> impl Iterator<Item = &'static str> {
        TYPES.into_iter().filter(|&name| {
            let names = |listed: &Value| listed == name || (name == "number" && listed == "integer");
            self.0.iter().all(|node| node.get("type").is_none() || branches(node, "type").iter().any(names))
        })
    }

    /// The keys that an object with these members must have.
    pub fn required(&self, object: &Value) -> Vec<&'a str> {
        let dependencies = self.all("dependentRequired").chain(self.all("dependencies")).flat_map(members);
        let triggered =
            dependencies.filter(|(trigger, _)| object.get(trigger).is_some()).map(|(_, keys)| keys);
        let lists = self.all("required").chain(triggered).filter_map(Value::as_array);
        lists.flatten().filter_map(Value::as_str).collect()
    }

    /// The subschemas of an object's member.
    pub fn of_member(&self, schema: &Schema, key: &str) -> Vec<&'a Value> {
        let mut context = Vec::new();
        for node in &self.0 {
            context.extend(node["properties"].get(key));
            let patterns = members(&node["patternProperties"]);
            context
                .extend(patterns.filter(|(pattern, _)| schema.key_matches(pattern, key)).map(|(_, it)| it));
            if let Some(additional) = node.get("additionalProperties")
                && !schema.declares(node, key)
            {
                context.push(additional);
            }
        }
        if context.is_empty() {
            context.extend(self.all("unevaluatedProperties"));
        }
        context
    }

    /// The subschemas of a list's item.
    pub fn of_item(&self, index: usize) -> Vec<&'a Value> {
        let of_node = |node: &&'a Value| {
            let (leading, rest) = item_schemas(node);
            leading.get(index).or(rest)
        };
        let context: Vec<_> = self.0.iter().filter_map(of_node).collect();
        if context.is_empty() { self.all("unevaluatedItems").collect() } else { context }
    }
}
