//! Strict JSON: RFC 8259, with no duplicate keys and bounded nesting.

mod form;
mod outline;
mod yaml;

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

pub(crate) use form::is_structured;
pub use form::{Form, value_in};
pub(crate) use outline::{Layout, Node, Parts, minify};

/// The deepest nesting of lists and objects that is read.
pub(crate) const MAX_DEPTH: usize = 64;

/// What Python writes for numbers that JSON does not have.
const PYTHON_WORDS: [&str; 3] = ["NaN", "Infinity", "-Infinity"];
/// How many characters of a value a message shows.
const BRIEF: usize = 60;

#[derive(Debug, thiserror::Error)]
pub(crate) enum JsonError {
    #[error("nested deeper than {MAX_DEPTH} levels")]
    TooDeep,
    #[error("not strict JSON: {0}")]
    Syntax(#[from] serde_json::Error),
}

pub(crate) fn parse(text: &str) -> Result<Value, JsonError> {
    if is_too_deep(text) {
        return Err(JsonError::TooDeep);
    }
    Ok(serde_json::from_str::<Strict>(text)?.0)
}

/// Like [`parse`], but takes the `NaN` and `Infinity` that Python writes as null.
pub(crate) fn parse_python(text: &str) -> Result<Value, JsonError> {
    let mut strict = String::with_capacity(text.len());
    let mut nesting = Nesting::default();
    let mut rest = text;
    while let Some(character) = rest.chars().next() {
        if !nesting.in_string
            && let Some(after) = PYTHON_WORDS.iter().find_map(|word| rest.strip_prefix(word))
        {
            strict.push_str("null");
            rest = after;
        } else {
            nesting.feed(u8::try_from(character).unwrap_or(b'?'));
            strict.push(character);
            rest = &rest[character.len_utf8()..];
        }
    }
    parse(&strict)
}

pub(crate) fn is_too_deep(text: &str) -> bool {
    let mut nesting = Nesting::default();
    // Counting brackets is far quicker than following strings, and nearly always settles it.
    text.bytes().filter(|byte| matches!(byte, b'[' | b'{')).count() > MAX_DEPTH
        && text.bytes().any(|byte| nesting.feed(byte) > MAX_DEPTH)
}

pub(crate) fn quote(text: &str) -> String {
    Value::from(text).to_string()
}

/// Returns a string without its quotes, and any other value as JSON.
pub(crate) fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

/// A value as a message shows it.
pub(crate) fn brief(value: &Value) -> String {
    let text = value.to_string();
    match text.char_indices().nth(BRIEF) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

/// Follows brackets and strings byte by byte, without judging the syntax.
#[derive(Default)]
pub(crate) struct Nesting {
    pub depth: usize,
    pub in_string: bool,
    escaped: bool,
}

impl Nesting {
    /// Returns the depth after this byte.
    pub fn feed(&mut self, byte: u8) -> usize {
        match byte {
            // No JSON string spans lines, so a lost quote spoils one line only.
            b'\n' => (self.in_string, self.escaped) = (false, false),
            _ if self.escaped => self.escaped = false,
            b'\\' if self.in_string => self.escaped = true,
            b'"' => self.in_string = !self.in_string,
            b'[' | b'{' if !self.in_string => self.depth += 1,
            b']' | b'}' if !self.in_string => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        self.depth
    }
}

/// A value that was parsed without duplicate keys. `serde_json` alone would keep the last of them.
struct Strict(Value);

impl<'de> Deserialize<'de> for Strict {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(StrictVisitor).map(Self)
    }
}

struct StrictVisitor;

impl<'de> Visitor<'de> for StrictVisitor {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(Strict(item)) = access.next_element()? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut members = Map::new();
        while let Some(key) = access.next_key::<String>()? {
            if members.contains_key(&key) {
                return Err(de::Error::custom(format_args!("duplicate key {}", brief(&key.into()))));
            }
            members.insert(key, access.next_value::<Strict>()?.0);
        }
        Ok(members.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_lenient_parsers_accept_is_refused() {
        for text in [r#"{"a":1,"a":1}"#, r#"[{"a":1,"\u0061":2}]"#, "[NaN]", "[1,]", "{} x", "1e999", ""] {
            assert!(matches!(parse(text), Err(JsonError::Syntax(_))), "{text}");
        }
        assert!(parse(r#" {"a":{"a":1}} "#).is_ok());
    }

    #[test]
    fn nesting_is_limited_and_brackets_in_text_do_not_count() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert!(parse(&nested(MAX_DEPTH)).is_ok());
        assert!(matches!(parse(&nested(MAX_DEPTH + 1)), Err(JsonError::TooDeep)));
        assert!(parse(&quote(&format!("\"{}", nested(500)))).is_ok());
    }
}
