//! scathe's own answer format, and the error lists of libraries.

use serde_json::Value;

const MAX_VIOLATIONS: usize = 1_000;

/// What a validator stated about one input.
#[derive(Debug, Default, PartialEq)]
pub struct Statement {
    /// The gravest thing that it said, if it said anything.
    pub status: Option<Stated>,
    /// Each violation that it named, as `rule/code/scope`.
    pub violations: Vec<String>,
    /// Its words for people.
    pub messages: Vec<String>,
}

/// A word under the key `status`, from the mildest to the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "they are the words themselves")]
pub enum Stated {
    Accepted,
    Undetermined,
    Rejected,
    InvalidStructure,
    Error,
}

impl Statement {
    pub(super) fn state(&mut self, status: Stated) {
        self.status = self.status.max(Some(status));
    }

    /// Adds what a value states. Unless `is_meant`, an object with keys that the format lacks states nothing: a
    /// command may print anything.
    pub(super) fn add(&mut self, value: &Value, is_meant: bool) {
        if has_library_errors(value) {
            return self.state(Stated::Rejected);
        }
        match value {
            Value::Array(items) => items
                .iter()
                .filter(|item| item.get("rule").is_some())
                .for_each(|item| self.add(item, is_meant)),
            Value::Object(_) if is_meant || seems_meant(value) => self.add_object(value),
            _ => {}
        }
    }

    fn add_object(&mut self, object: &Value) {
        match object["status"].as_str() {
            Some("accepted") => self.state(Stated::Accepted),
            Some("undetermined") => self.state(Stated::Undetermined),
            Some("rejected") => self.state(Stated::Rejected),
            Some("invalid_structure") => self.state(Stated::InvalidStructure),
            Some("error") => self.state(Stated::Error),
            _ => {}
        }
        let violations = object["violations"].as_array();
        if let Some(accepted) = object["accepted"].as_bool().or(violations.map(Vec::is_empty)) {
            self.state(if accepted { Stated::Accepted } else { Stated::Rejected });
        }
        for entry in violations.into_iter().flatten().chain([object]) {
            self.add_violation(entry);
        }
    }

    fn add_violation(&mut self, entry: &Value) {
        self.messages.extend(entry["message"].as_str().map(String::from));
        let [rule, code] = ["rule", "code"].map(|key| dotted(&entry[key]).replace('/', "."));
        if [&rule, &code].iter().any(|name| name.eq_ignore_ascii_case("invalid_structure")) {
            return self.state(Stated::InvalidStructure);
        }
        let name = match entry {
            Value::String(name) => name.clone(),
            _ if rule.is_empty() => return,
            _ => format!("{rule}/{code}/{}", dotted(&entry["scope"])),
        };
        self.state(Stated::Rejected);
        if self.violations.len() < MAX_VIOLATIONS {
            self.violations.push(name);
        }
    }
}

fn seems_meant(object: &Value) -> bool {
    const KEYS: [&str; 7] = ["rule", "code", "scope", "message", "status", "accepted", "violations"];
    object.as_object().is_some_and(|fields| fields.keys().all(|key| KEYS.contains(&key.as_str())))
        || has_keys(object, &["rule", "code", "scope"])
        || object["violations"].is_array()
}

/// Returns a value as text. A scope may be a list of keys and indexes, as pydantic and jsonschema give it.
fn dotted(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(steps) => steps.iter().map(dotted).collect::<Vec<_>>().join("."),
        other => other.to_string(),
    }
}

/// Whether a value is a list of errors from pydantic, ajv or zod, or has one beside a word of failure.
fn has_library_errors(value: &Value) -> bool {
    let has_failed = ["success", "valid", "ok"].iter().any(|key| value[key] == false);
    let lists = [&value["errors"], &value["issues"], &value["error"]["issues"]];
    is_library_errors(value) || (has_failed && lists.into_iter().any(is_library_errors))
}

pub(super) fn is_library_errors(value: &Value) -> bool {
    const KEYS: [[&str; 3]; 3] =
        [["loc", "msg", "type"], ["keyword", "params", "schemaPath"], ["code", "message", "path"]];
    let is_error = |item| KEYS.iter().any(|keys| has_keys(item, keys));
    value.as_array().is_some_and(|list| !list.is_empty() && list.iter().all(is_error))
}

fn has_keys(object: &Value, keys: &[&str]) -> bool {
    keys.iter().all(|key| object.get(key).is_some())
}
