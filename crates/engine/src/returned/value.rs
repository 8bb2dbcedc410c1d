//! A validator's result as a value, whatever types it was made of.

use std::collections::HashSet;

use scathe_process::Execution;
use serde_json::{Map, Value};

/// What a function returned, or a command printed.
#[derive(Clone, Debug, PartialEq)]
pub enum Returned {
    /// `None`, `null`, `undefined` or no output.
    Nothing,
    /// A value that JSON can hold.
    Json(Value),
    /// Any other output.
    Text(String),
    /// An object that the worker could not read.
    Opaque,
}

impl Returned {
    /// Reads the output of a command or a worker.
    pub fn read(output: &str) -> Self {
        // The Python worker may give a value twice: plain, and then with its types.
        let whole = output.split_once("\nwith types: ").map_or(output, |(plain, _)| plain);
        match parse(whole).or_else(|| rows(whole)) {
            Some(Value::Null) => Self::Nothing,
            Some(value) => Self::Json(without_tags(value)),
            None if output.trim().is_empty() => Self::Nothing,
            None => Self::Text(output.into()),
        }
    }

    /// Reads a function's result. An empty text is a value, and one that could not be read is one too.
    pub fn of_function(execution: &Execution, output: &str) -> Self {
        match Self::read(output) {
            Self::Nothing if execution.unreadable.is_some() => Self::Opaque,
            Self::Nothing if !execution.returned_none => Self::Text(String::new()),
            returned => returned,
        }
    }

    /// Whether it holds most of what `input` says. Only then can it show what became of the input.
    pub fn holds(&self, input: &Value) -> bool {
        let own = match self {
            Self::Json(value) => Parts::of(value),
            Self::Text(text) => Parts::of(&text.as_str().into()),
            Self::Nothing | Self::Opaque => return false,
        };
        let given = Parts::of(input);
        if given.scalars.is_empty() {
            return !given.keys.is_empty() && given.keys.is_subset(&own.keys);
        }
        2 * given.scalars.intersection(&own.scalars).count() >= given.scalars.len()
    }
}

/// The keys, texts and numbers anywhere in a value. Booleans are left out, since any verdict has one.
#[derive(Default)]
struct Parts {
    keys: HashSet<String>,
    scalars: HashSet<String>,
}

impl Parts {
    fn of(value: &Value) -> Self {
        let mut parts = Self::default();
        let mut pending = vec![value];
        while let Some(value) = pending.pop() {
            let text = match value {
                Value::String(text) => text.trim().to_lowercase(),
                Value::Number(number) => number.to_string(),
                Value::Array(items) => {
                    pending.extend(items);
                    continue;
                }
                Value::Object(members) => {
                    parts.keys.extend(members.keys().cloned());
                    pending.extend(members.values());
                    continue;
                }
                Value::Null | Value::Bool(_) => continue,
            };
            // A parser may turn 12.50 into a decimal, which arrives as text.
            parts.scalars.insert(text.parse::<f64>().map_or(text, |number| number.to_string()));
        }
        parts
    }
}

/// Parses JSON, and reads the `NaN` and `Infinity` that Python writes as texts.
fn parse(text: &str) -> Option<Value> {
    if let Ok(value) = serde_json::from_str(text) {
        return Some(value);
    }
    let mut strict = String::with_capacity(text.len());
    let mut in_string = false;
    let mut is_escaped = false;
    let mut rest = text;
    while let Some(letter) = rest.chars().next() {
        if !in_string
            && let Some(word) = ["NaN", "Infinity", "-Infinity"].iter().find(|word| rest.starts_with(**word))
        {
            strict.push_str(&format!("\"<{word}>\""));
            rest = &rest[word.len()..];
            continue;
        }
        in_string ^= letter == '"' && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        strict.push(letter);
        rest = &rest[letter.len_utf8()..];
    }
    serde_json::from_str(&strict).ok()
}

/// Reads a named tuple or the like, which the Python worker writes as its type and then an item a line.
fn rows(text: &str) -> Option<Value> {
    let mut lines = text.lines();
    let (name, details) = lines.next()?.split_once(' ')?;
    if !name.contains('.') || !parse(details)?.is_object() {
        return None;
    }
    lines.map(|line| parse(line.strip_prefix("- ")?)).collect()
}

/// Removes the Python worker's tags, such as that of `{"py:decimal.Decimal": "1.50"}`.
fn without_tags(value: Value) -> Value {
    let members = match value {
        Value::Array(items) => return items.into_iter().map(without_tags).collect(),
        Value::Object(members) => members,
        scalar => return scalar,
    };
    let is_tag = |key: &String| {
        key.strip_prefix("py:")
            .is_some_and(|name| name.starts_with(char::is_alphabetic) || name.starts_with('_'))
    };
    let is_tagged = members.keys().next().is_some_and(is_tag);
    let mut members = members.into_iter().map(|(key, member)| (key, without_tags(member)));
    if !is_tagged {
        return members.collect();
    }
    let content = members.next().map(|(_, content)| content).unwrap_or_default();
    // An enum's name follows from its value. Any other detail may be data.
    let details: Map<_, _> = members
        .filter(|(key, detail)| key != "name" && detail.as_object().is_none_or(|it| !it.is_empty()))
        .collect();
    match content {
        content if details.is_empty() => content,
        Value::Object(fields) => details.into_iter().chain(fields).collect(),
        content => [("value".to_owned(), content)].into_iter().chain(details).collect(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn types_are_left_out_and_values_kept() {
        for (output, expected) in [
            (r#"{"py:m.Order": {"n": {"py:decimal.Decimal": "1.5"}}, "private": {}}"#, json!({"n": "1.5"})),
            ("m.Result {\"fields\": [\"ok\", \"why\"]}\n- false\n- \"big\"\n", json!([false, "big"])),
            (r#"{"n": NaN, "s": "\" NaN"}"#, json!({"n": "<NaN>", "s": "\" NaN"})),
        ] {
            assert_eq!(Returned::read(output), Returned::Json(expected), "{output}");
        }
    }

    #[test]
    fn a_verdict_does_not_hold_its_input() {
        let input = json!({"vendor": "Acme", "total": 12.50, "lines": 1, "valid": true});
        for (output, expected) in [
            (r#"[true, {"vendor": "ACME", "total": "12.50"}]"#, true),
            (r#"{"valid": true, "count": 1}"#, false),
            ("true", false),
            ("", false),
        ] {
            assert_eq!(Returned::read(output).holds(&input), expected, "{output}");
        }
    }
}
