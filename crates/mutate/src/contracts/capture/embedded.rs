//! Lets a path lead into a string that holds JSON, as logs and traces often have them.

use serde_json::Value;

use crate::contracts::json;
use crate::contracts::path::Path;

/// How many strings within strings a path may pass through.
const MOST_LAYERS: usize = 3;

/// Returns the record with its strings parsed, if the path finds something only then. No more layers are parsed than
/// the path needs, so that the model's own text stays as it was written.
pub(super) fn reached_by(path: &Path, record: &Value) -> Option<Value> {
    if path.first(record).is_some() {
        return None;
    }
    let mut expanded = record.clone();
    for _ in 0..MOST_LAYERS {
        if !parse_layer(&mut expanded) {
            return None;
        } else if path.first(&expanded).is_some() {
            return Some(expanded);
        }
    }
    None
}

/// Parses each string that holds an object or a list. Returns whether there was one.
fn parse_layer(value: &mut Value) -> bool {
    let children: Vec<_> = match value {
        Value::String(text) if text.trim_start().starts_with(['{', '[']) => {
            return json::parse_python(text).map(|parsed| *value = parsed).is_ok();
        }
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(members) => members.values_mut().collect(),
        _ => return false,
    };
    let mut has_parsed = false;
    for child in children {
        has_parsed |= parse_layer(child);
    }
    has_parsed
}
