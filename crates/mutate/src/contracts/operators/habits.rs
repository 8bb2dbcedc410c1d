//! Faults of a whole response that models are in the habit of making.

use serde_json::{Map, Value, json};

use super::fields::Fields;
use super::{Edit, Subject};
use crate::contracts::json::{Node, Parts, quote};

pub(super) const NAMES: [&str; 5] =
    ["trailing_comma", "single_quotes", "python_literal", "schema_echo", "wrapper_key"];

/// Returns the response as JavaScript or Python would write it, which is no JSON.
pub(super) fn of_syntax(subject: &Subject, fields: &Fields) -> Vec<(&'static str, String)> {
    let last_child = match &subject.outline.parts {
        Parts::List(items) => items.last(),
        Parts::Object(members) => members.last().map(|member| &member.value),
        Parts::Scalar => return Vec::new(),
    };
    let comma = Vec::from_iter(last_child.map(|last| Edit::new(&(last.span.end..last.span.end), ",")));

    let mut quotes = Vec::new();
    requote(&subject.outline, subject.text, &mut quotes);

    let mut literals = Vec::new();
    for (place, value) in fields.values().flatten() {
        let word = match value {
            Value::Bool(true) => "True",
            Value::Bool(false) => "False",
            Value::Null => "None",
            _ => continue,
        };
        literals.extend(subject.replace(place, word));
    }
    literals.sort_by_key(|edit| edit.range.start);

    let faults = [("trailing_comma", comma), ("single_quotes", quotes), ("python_literal", literals)];
    let faults = faults.into_iter().filter(|(_, edits)| !edits.is_empty());
    faults.map(|(name, edits)| (name, Edit::apply(&edits, subject.text))).collect()
}

/// Adds the edits that put every key and string into single quotes, in order.
fn requote(node: &Node, text: &str, edits: &mut Vec<Edit>) {
    match &node.parts {
        Parts::Scalar => {
            edits.extend(single_quoted(node.source(text)).map(|quoted| Edit::new(&node.span, quoted)))
        }
        Parts::List(items) => items.iter().for_each(|item| requote(item, text, edits)),
        Parts::Object(members) => {
            for member in members {
                let key = single_quoted(&text[member.key_span.clone()]);
                edits.extend(key.map(|quoted| Edit::new(&member.key_span, quoted)));
                requote(&member.value, text, edits);
            }
        }
    }
}

fn single_quoted(source: &str) -> Option<String> {
    let inner = source.strip_prefix('"')?.strip_suffix('"')?;
    Some(format!("'{}'", inner.replace("\\\"", "\"").replace('\'', "\\'")))
}

/// Returns valid JSON that is not the answer: the schema, and the answer under a key.
pub(super) fn of_wrapping(subject: &Subject, schema: Option<&Value>) -> Vec<(&'static str, String)> {
    let value = &subject.value;
    if !value.is_object() && !value.is_array() {
        return Vec::new();
    }
    let echo = schema.cloned().unwrap_or_else(|| schema_of(value));
    let key = ["result", "response", "output", "data"].into_iter().find(|key| value.get(key).is_none());
    let mut faults = vec![("schema_echo", echo.to_string())];
    faults.extend(key.map(|key| ("wrapper_key", format!("{{{}:{}}}", quote(key), subject.text.trim()))));
    faults
}

/// Returns a schema such as the model may have been shown.
fn schema_of(value: &Value) -> Value {
    match value {
        Value::Object(members) => {
            let properties: Map<_, _> =
                members.iter().map(|(key, member)| (key.clone(), schema_of(member))).collect();
            json!({"type": "object", "properties": properties, "required": Vec::from_iter(members.keys())})
        }
        Value::Array(_) => json!({"type": "array"}),
        Value::String(_) => json!({"type": "string"}),
        Value::Number(_) => json!({"type": "number"}),
        Value::Bool(_) => json!({"type": "boolean"}),
        Value::Null => json!({"type": "null"}),
    }
}
