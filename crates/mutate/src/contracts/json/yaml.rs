//! An answer in YAML. It is read as JSON, changed as JSON, and written as YAML again.

use serde::de::IgnoredAny;
use serde_json::Value;

use super::{Node, Parts};

/// Reads a mapping or a list. Any text at all would be a YAML string.
pub(super) fn read(text: &str) -> Option<Value> {
    scalar_or_more(text).filter(|value| value.is_object() || value.is_array())
}

fn scalar_or_more(text: &str) -> Option<Value> {
    serde_saphyr::from_str_with_options(text, serde_saphyr::options! { strict_booleans: true }).ok()
}

/// Whether a value that was read from a bare text is more than a sentence with a colon, or a list with dashes.
pub(super) fn is_more_than_prose(value: &Value) -> bool {
    match value {
        Value::Object(members) => {
            members.keys().all(|key| !key.contains(' '))
                && (members.len() > 1
                    || members.values().any(|member| !member.is_string() && !member.is_null()))
        }
        Value::Array(items) => !items.is_empty() && items.iter().all(is_more_than_prose),
        _ => false,
    }
}

/// Writes JSON, which may have a duplicate key, a `NaN` or an `Infinity`, as YAML. What `original` has in quotes keeps
/// them, since a parser may take a bare word for a date or a boolean.
pub(super) fn write(json: &str, original: &str) -> String {
    if serde_json::from_str::<IgnoredAny>(&json.replace("NaN", "0").replace("Infinity", "0")).is_err() {
        return json.into();
    }
    let mut text = Writer { json, original }.lines(&Node::of(json)).join("\n");
    if original.ends_with('\n') {
        text.push('\n');
    }
    text
}

struct Writer<'a> {
    json: &'a str,
    original: &'a str,
}

impl Writer<'_> {
    fn lines(&self, node: &Node) -> Vec<String> {
        let mut lines = Vec::new();
        match &node.parts {
            Parts::List(items) if !items.is_empty() => {
                for item in items {
                    let own = self.lines(item).into_iter().enumerate();
                    lines.extend(
                        own.map(|(index, line)| format!("{} {line}", if index == 0 { '-' } else { ' ' })),
                    );
                }
            }
            Parts::Object(members) if !members.is_empty() => {
                for member in members {
                    let key = self.scalar(&self.json[member.key_span.clone()]);
                    let own = self.lines(&member.value);
                    if has_children(&member.value) {
                        lines.push(format!("{key}:"));
                        lines.extend(own.iter().map(|line| format!("  {line}")));
                    } else {
                        lines.push(format!("{key}: {}", own.concat()));
                    }
                }
            }
            _ => lines.push(self.scalar(node.source(self.json))),
        }
        lines
    }

    fn scalar(&self, source: &str) -> String {
        let Ok(text) = serde_json::from_str::<String>(source) else {
            return match source {
                "NaN" => ".nan".into(),
                "Infinity" => ".inf".into(),
                "-Infinity" => "-.inf".into(),
                _ => for_any_parser(source),
            };
        };
        let was_quoted = self.original.contains(source) || self.original.contains(&format!("'{text}'"));
        let is_plain = !text.contains(['\n', '\r'])
            && scalar_or_more(&format!("k: {text}")).is_some_and(|read| read["k"] == text);
        if is_plain && !was_quoted && !text.is_empty() { text } else { source.into() }
    }
}

/// YAML 1.1, and so PyYAML, takes `1e-7` for a text. Its numbers need a point, and a sign in the exponent.
fn for_any_parser(scalar: &str) -> String {
    match scalar.split_once(['e', 'E']).filter(|_| scalar.parse::<f64>().is_ok()) {
        Some((digits, exponent)) => {
            let point = if digits.contains('.') { "" } else { ".0" };
            let sign = if exponent.starts_with(['+', '-']) { "" } else { "+" };
            format!("{digits}{point}e{sign}{exponent}")
        }
        None => scalar.into(),
    }
}

fn has_children(node: &Node) -> bool {
    match &node.parts {
        Parts::List(items) => !items.is_empty(),
        Parts::Object(members) => !members.is_empty(),
        Parts::Scalar => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_written_reads_as_it_was() {
        let original = "day: 2024-01-31\ncode: \"no\"\nzip: \"123\"\nlines:\n  - count: 1.5\n    tags: []\n  - - \"a: b\"\n    - null\n";
        assert_eq!(write(&read(original).unwrap().to_string(), original), original);
        assert_eq!(write("[1e-7,2.5e21,true]", ""), "- 1.0e-7\n- 2.5e+21\n- true");
        assert_eq!(write("[Infinity,-Infinity]", ""), "- .inf\n- -.inf");
        assert_eq!(write(r#"{"a":NaN,"a":"","b":"4"}"#, ""), "a: .nan\na: \"\"\nb: \"4\"");
    }
}
