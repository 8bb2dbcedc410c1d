//! The constraints of a schema: the least things that a validator can forget.
//!
//! `properties`, `allOf`, `$ref` and the like only lead to constraints. Whoever forgets one of them forgets all
//! that lies behind it.

use std::collections::{HashSet, VecDeque};

use serde_json::{Value, json};

use super::facts::{branches, members};
use super::{Schema, address};

/// Each keyword that constrains a value by itself, and the operator that breaks it.
pub(super) const KEYWORDS: [(&str, &str); 25] = [
    ("type", "wrong_type"),
    ("enum", "bad_enum"),
    ("const", "bad_enum"),
    ("minimum", "below_minimum"),
    ("exclusiveMinimum", "below_minimum"),
    ("maximum", "above_maximum"),
    ("exclusiveMaximum", "above_maximum"),
    ("multipleOf", "not_multiple"),
    ("minLength", "too_short"),
    ("maxLength", "too_long"),
    ("pattern", "bad_pattern"),
    ("format", "bad_format"),
    ("minItems", "too_short"),
    ("maxItems", "too_long"),
    ("uniqueItems", "duplicate_item"),
    ("contains", "too_few_matches"),
    ("minContains", "too_few_matches"),
    ("maxContains", "too_many_matches"),
    ("minProperties", "too_few_keys"),
    ("maxProperties", "too_many_keys"),
    ("required", "missing_key"),
    ("dependentRequired", "missing_dependency"),
    ("dependencies", "missing_dependency"),
    ("not", "forbidden_value"),
    ("oneOf", "two_branches"),
];

/// Keywords that hold one subschema or a list of them, and those that hold one for each name.
const APPLICATORS: &str = "allOf anyOf oneOf then else items prefixItems additionalItems unevaluatedItems contains \
    additionalProperties unevaluatedProperties propertyNames";
const NAMED_APPLICATORS: [&str; 4] = ["properties", "patternProperties", "dependentSchemas", "dependencies"];

/// OpenAPI's formats that describe how a value is stored.
const ANNOTATIONS: [&str; 7] = ["binary", "byte", "double", "float", "int32", "int64", "password"];

pub(super) struct Constraint<'a> {
    /// Such as `#/properties/sku/pattern` or `#/required[sku]`.
    pub name: String,
    pub node: &'a Value,
    /// Its keyword, or `false` for the schema that allows nothing.
    pub keyword: &'a str,
    pub operator: &'static str,
    /// The key that it requires.
    pub key: Option<&'a str>,
    /// The key whose presence makes it apply.
    pub trigger: Option<&'a str>,
    /// Whether reports account for it. They do not for a constraint in an `if`, or for `oneOf`, since many a sound
    /// schema has no value that breaks only that.
    pub is_listed: bool,
}

/// Returns every constraint that can be reached from the root, the listed ones first.
pub(super) fn all<'a>(schema: &Schema<'a>) -> Vec<Constraint<'a>> {
    let mut constraints = Vec::new();
    let mut seen = HashSet::new();
    let mut pending = VecDeque::from([schema.root]);
    let mut conditions = VecDeque::new();
    // The second pass takes what only an `if` leads to.
    for is_listed in [true, false] {
        while let Some(node) = pending.pop_front() {
            if !seen.insert(address(node)) {
                continue;
            }
            pending.extend(schema.targets(node));
            if schema.is_only_a_reference(node) {
                continue;
            }
            constraints.extend(of_node(schema, node, is_listed));
            let named = NAMED_APPLICATORS.iter().flat_map(|keyword| members(&node[keyword]));
            pending.extend(named.map(|(_, child)| child).filter(|child| !child.is_array()));
            pending.extend(APPLICATORS.split(' ').flat_map(|keyword| branches(node, keyword)));
            conditions.extend(node.get("if"));
        }
        pending.append(&mut conditions);
    }
    constraints.sort_by_key(|constraint| !constraint.is_listed);
    constraints
}

fn of_node<'a>(schema: &Schema<'a>, node: &'a Value, is_listed: bool) -> Vec<Constraint<'a>> {
    let pointer = schema.pointer(node);
    let constraint = |name: String, keyword, operator| Constraint {
        name: format!("#{pointer}{name}"),
        node,
        keyword,
        operator,
        key: None,
        trigger: None,
        is_listed: is_listed && keyword != "oneOf",
    };
    if *node == false {
        let operator = match pointer.rsplit('/').next() {
            Some("additionalProperties" | "unevaluatedProperties") => "extra_key",
            Some("items" | "additionalItems" | "unevaluatedItems") => "extra_item",
            _ => "forbidden_value",
        };
        return vec![constraint(String::new(), "false", operator)];
    }
    let mut found = Vec::new();
    for (keyword, operator) in KEYWORDS {
        let Some(setting) = node.get(keyword) else { continue };
        let keys = |list: &'a Value| list.as_array().into_iter().flatten().filter_map(Value::as_str);
        match keyword {
            "required" => found.extend(keys(setting).map(|key| Constraint {
                key: Some(key),
                ..constraint(format!("/required[{key}]"), keyword, operator)
            })),
            "dependentRequired" | "dependencies" => {
                for (trigger, list) in members(setting) {
                    found.extend(keys(list).map(|key| Constraint {
                        key: Some(key),
                        trigger: Some(trigger),
                        ..constraint(format!("/{keyword}/{trigger}[{key}]"), keyword, operator)
                    }));
                }
            }
            _ if forbids_nothing(keyword, node, pointer) => {}
            _ => found.push(constraint(format!("/{keyword}"), keyword, operator)),
        }
    }
    found
}

fn forbids_nothing(keyword: &str, node: &Value, pointer: &str) -> bool {
    let setting = &node[keyword];
    match keyword {
        "minLength" | "minItems" | "minProperties" => *setting == 0,
        "minContains" => *setting == 0 || *setting == 1,
        "contains" => node["minContains"] == 0,
        "uniqueItems" | "exclusiveMinimum" | "exclusiveMaximum" => *setting == false,
        "format" => ANNOTATIONS.iter().any(|name| setting == name),
        "type" => pointer.ends_with("/propertyNames"),
        _ => false,
    }
}

impl Constraint<'_> {
    /// The whole schema without this constraint.
    pub fn taken_from(&self, schema: &Schema) -> Option<Value> {
        let mut root = schema.root.clone();
        let node = root.pointer_mut(schema.pointer(self.node))?;
        match (self.keyword, self.key) {
            ("false", _) => *node = json!({}),
            ("oneOf", _) => node["anyOf"] = node.as_object_mut()?.remove("oneOf")?,
            (keyword, Some(key)) => {
                let setting = &mut node[keyword];
                let list = if let Some(trigger) = self.trigger { &mut setting[trigger] } else { setting };
                let keys = list.as_array_mut()?;
                keys.retain(|required| required != key);
                // Draft 4 allows no empty list, so the trigger, which every fault keeps, stands in.
                if keys.is_empty()
                    && let Some(trigger) = self.trigger
                {
                    keys.push(trigger.into());
                }
                if keys.is_empty() {
                    node.as_object_mut()?.remove(keyword);
                }
            }
            (keyword, None) => drop(node.as_object_mut()?.remove(keyword)),
        }
        Some(root)
    }

    /// Returns the one type of value that it constrains, or `None` if it applies to every type.
    pub fn applies_to(&self) -> Option<&'static str> {
        Some(match self.keyword {
            "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" => "number",
            "minLength" | "maxLength" | "pattern" | "format" => "string",
            "minItems" | "maxItems" | "uniqueItems" | "contains" | "minContains" | "maxContains" => "array",
            "minProperties" | "maxProperties" | "required" | "dependentRequired" | "dependencies" => "object",
            _ => return None,
        })
    }
}
