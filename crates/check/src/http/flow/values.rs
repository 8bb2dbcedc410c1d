//! Fills in the placeholders of a flow's texts. A value is put in once, and never read for placeholders itself.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use regex::Regex;
use serde_json::Value;
use url::Origin;

use super::cookies::Cookies;
use crate::http::Offer;

pub(super) const FILE: &str = "{file}";
/// The placeholders that describe the file.
pub(super) const OF_THE_FILE: [&str; 6] = ["name", "type", "size", "base64", "name_base64", "type_base64"];

/// A body with `{base64}` is held in memory.
const LARGEST_IN_BASE64: u64 = 256 << 20;

#[expect(clippy::expect_used, reason = "the pattern is a constant")]
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{([A-Za-z_]\w*(?::[\w.-]+)?)\}").expect("a valid pattern"));

pub(super) fn placeholders(text: &str) -> impl Iterator<Item = &str> {
    PLACEHOLDER.find_iter(text).map(|found| found.as_str().trim_matches(['{', '}']))
}

/// What stands between the placeholders.
pub(super) fn literals(text: &str) -> impl Iterator<Item = &str> {
    PLACEHOLDER.split(text)
}

/// The placeholder that a text begins with, and the rest.
pub(super) fn leading(text: &str) -> Option<(&str, &str)> {
    PLACEHOLDER.find(text).filter(|found| found.start() == 0).map(|found| text.split_at(found.end()))
}

/// A JSON value as it stands in a text.
pub(super) fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// What placeholders stand for at one request.
pub(super) struct Values<'a> {
    pub file: Offer<'a>,
    pub saved: &'a BTreeMap<String, Value>,
    /// For each saved value that is a relative `Location`, the whole URL that it stands for.
    pub locations: &'a BTreeMap<String, String>,
    pub cookies: &'a Cookies,
    /// The origin whose cookies `{cookie:NAME}` reads.
    pub origin: &'a Origin,
}

impl Values<'_> {
    pub fn text(&self, template: &str) -> Result<String, String> {
        self.escaped(template, |_, value| value)
    }

    /// Fills in a text. `escape` is given each placeholder's name and value, and returns what is put in.
    pub fn escaped(&self, template: &str, escape: impl Fn(&str, String) -> String) -> Result<String, String> {
        let mut filled = String::new();
        let mut names = placeholders(template);
        for literal in literals(template) {
            filled += literal;
            if let Some(name) = names.next() {
                filled += &escape(name, as_text(&self.get(name)?));
            }
        }
        Ok(filled)
    }

    /// A string that is one placeholder keeps its value's type, so that a size or an id stays a number.
    pub fn json(&self, template: &Value) -> Result<Value, String> {
        match template {
            Value::String(text) => match leading(text) {
                Some((only, "")) => self.get(only.trim_matches(['{', '}'])),
                _ => self.text(text).map(Value::from),
            },
            Value::Array(items) => items.iter().map(|item| self.json(item)).collect(),
            Value::Object(entries) => entries.iter().map(|(key, item)| Ok((key, self.json(item)?))).collect(),
            other => Ok(other.clone()),
        }
    }

    fn get(&self, name: &str) -> Result<Value, String> {
        let value = match (name, name.split_once(':')) {
            ("name", _) => Some(self.file.name.into()),
            ("type", _) => Some(self.file.mime.into()),
            ("name_base64", _) => Some(STANDARD.encode(self.file.name).into()),
            ("type_base64", _) => Some(STANDARD.encode(self.file.mime).into()),
            ("size", _) => Some(self.file.content.len().into()),
            ("base64", _) => Some(self.base64()?.into()),
            (_, Some(("env", variable))) => std::env::var(variable).ok().map(Value::from),
            (_, Some(("cookie", cookie))) => self.cookies.get(self.origin, cookie).map(Value::from),
            _ => self.saved.get(name).cloned(),
        };
        value.ok_or_else(|| format!("{{{name}}} has no value"))
    }

    fn base64(&self) -> Result<String, String> {
        if self.file.content.len() > LARGEST_IN_BASE64 {
            return Err("{base64} takes files of at most 256 MB".into());
        }
        let mut bytes = Vec::new();
        self.file.reader().read_to_end(&mut bytes).map_err(|error| error.to_string())?;
        Ok(STANDARD.encode(bytes))
    }
}
