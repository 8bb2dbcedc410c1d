//! Reads what a validator function returned or raised.
//!
//! This says only what is there. Each job decides which of it counts as a refusal.

use serde_json::Value;

/// A value that a validator returned, or printed as JSON.
#[derive(Debug, PartialEq)]
pub enum Returned {
    /// `false`.
    False,
    /// An object.
    Object(Statement),
    /// A list.
    List {
        /// Whether it is a list of errors from pydantic, ajv or zod.
        is_library_errors: bool,
        /// The items that have a key `rule`.
        items: Vec<Statement>,
    },
    /// `true`, `null`, a number or a string.
    Other,
}

/// What an object holds under the keys of scathe's answer format.
#[derive(Debug, PartialEq)]
pub struct Statement {
    /// Whether it seems meant as an answer. The validated data may have a key such as `status` by chance.
    pub seems_meant: bool,
    /// Whether it reports a failure, with a list of errors from pydantic, ajv or zod.
    pub has_library_errors: bool,
    /// The key `status`, if it has a known word.
    pub status: Option<Stated>,
    /// The key `accepted`, if it is a boolean.
    pub accepted: Option<bool>,
    /// The key `violations`, if it is a list.
    pub violations: Option<Vec<Violation>>,
    /// Whether the key `rule` is a string.
    pub names_rule: bool,
    /// The object itself, read as one violation.
    pub as_violation: Violation,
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

/// One complaint of a validator.
#[derive(Debug, PartialEq)]
pub struct Violation {
    /// `rule/code/scope`, or the string that stood for the violation. `None` if it names no rule.
    pub name: Option<String>,
    /// Whether its rule or its code is `invalid_structure`.
    pub is_invalid_structure: bool,
    /// Its words for people.
    pub message: Option<String>,
}

impl Returned {
    /// Reads one value.
    pub fn read(value: &Value) -> Self {
        match value {
            Value::Bool(false) => Self::False,
            Value::Object(_) => Self::Object(Statement::read(value)),
            Value::Array(items) => Self::List {
                is_library_errors: is_library_errors(value),
                items: items.iter().filter(|item| item.get("rule").is_some()).map(Statement::read).collect(),
            },
            _ => Self::Other,
        }
    }
}

impl Statement {
    fn read(object: &Value) -> Self {
        const KEYS: [&str; 7] = ["rule", "code", "scope", "message", "status", "accepted", "violations"];
        let has_only_our_keys =
            object.as_object().is_some_and(|fields| fields.keys().all(|key| KEYS.contains(&key.as_str())));
        let violations = object["violations"].as_array();

        // Valid data may have a key `errors` too, so the list counts only beside a word of failure.
        let has_failed = ["success", "valid", "ok"].iter().any(|key| object[key] == false);
        let error_lists = [&object["errors"], &object["issues"], &object["error"]["issues"]];

        Self {
            seems_meant: has_only_our_keys
                || has_keys(object, &["rule", "code", "scope"])
                || violations.is_some(),
            has_library_errors: has_failed && error_lists.into_iter().any(is_library_errors),
            status: match object["status"].as_str() {
                Some("accepted") => Some(Stated::Accepted),
                Some("undetermined") => Some(Stated::Undetermined),
                Some("rejected") => Some(Stated::Rejected),
                Some("invalid_structure") => Some(Stated::InvalidStructure),
                Some("error") => Some(Stated::Error),
                _ => None,
            },
            accepted: object["accepted"].as_bool(),
            violations: violations.map(|entries| entries.iter().map(Violation::read).collect()),
            names_rule: object["rule"].is_string(),
            as_violation: Violation::read(object),
        }
    }
}

impl Violation {
    fn read(entry: &Value) -> Self {
        let [rule, code] = ["rule", "code"].map(|key| dotted(&entry[key]).replace('/', "."));
        Self {
            name: match entry {
                Value::String(name) => Some(name.clone()),
                _ if rule.is_empty() => None,
                _ => Some(format!("{rule}/{code}/{}", dotted(&entry["scope"]))),
            },
            is_invalid_structure: [rule, code]
                .iter()
                .any(|name| name.eq_ignore_ascii_case("invalid_structure")),
            message: entry["message"].as_str().map(String::from),
        }
    }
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

fn is_library_errors(value: &Value) -> bool {
    // The keys of an error from pydantic, ajv and zod.
    const KEYS: [[&str; 3]; 3] =
        [["loc", "msg", "type"], ["keyword", "params", "schemaPath"], ["code", "message", "path"]];
    let is_error = |item| KEYS.iter().any(|keys| has_keys(item, keys));
    value.as_array().is_some_and(|list| !list.is_empty() && list.iter().all(is_error))
}

fn has_keys(object: &Value, keys: &[&str]) -> bool {
    keys.iter().all(|key| object.get(key).is_some())
}

/// The class of an exception from Python or JavaScript.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Raised {
    /// One that nobody raises to refuse an input, such as `KeyError`.
    Accident,
    /// `OSError` or `MemoryError`. These are mostly accidents, but Pillow refuses a picture by `OSError`.
    System,
    /// Any other, such as `ValueError`.
    Refusal,
}

const ACCIDENTS: &[&str] = &[
    "AttributeError",
    "FileNotFoundError",
    "ImportError",
    "IndexError",
    "KeyError",
    "ModuleNotFoundError",
    "NameError",
    "NotImplementedError",
    "OverflowError",
    "PermissionError",
    "RecursionError",
    "ReferenceError",
    "StopIteration",
    "TypeError",
    "UnboundLocalError",
    "ZeroDivisionError",
];

/// Returns an exception for each line of the form `Name: words`, in order.
pub fn raised(stderr: &str) -> impl Iterator<Item = Raised> {
    stderr.lines().filter_map(|line| match line.split_once(": ")?.0 {
        "OSError" | "MemoryError" => Some(Raised::System),
        name if ACCIDENTS.contains(&name) => Some(Raised::Accident),
        name if name.starts_with(char::is_uppercase) && name.chars().all(char::is_alphanumeric) => {
            Some(Raised::Refusal)
        }
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn violation(name: Option<&str>) -> Violation {
        Violation { name: name.map(String::from), is_invalid_structure: false, message: None }
    }

    fn empty() -> Statement {
        Statement {
            seems_meant: true,
            has_library_errors: false,
            status: None,
            accepted: None,
            violations: None,
            names_rule: false,
            as_violation: violation(None),
        }
    }

    #[test]
    fn a_value_is_read_for_what_it_holds() {
        use Returned::{False, List, Object, Other};
        let errors = json!([{"loc": [], "msg": "", "type": ""}]);
        let rule = || Statement { names_rule: true, as_violation: violation(Some("r.s/C/a.0")), ..empty() };
        let named = json!({"rule": "r/s", "code": "C", "scope": ["a", 0]});
        let broken = Violation { is_invalid_structure: true, message: Some("cut".into()), ..violation(None) };
        for (value, expected) in [
            (json!(false), False),
            (json!(true), Other),
            (json!(null), Other),
            (json!("rejected"), Other),
            (json!({"accepted": false}), Object(Statement { accepted: Some(false), ..empty() })),
            (json!({"status": "paid", "accepted": 0}), Object(empty())),
            (
                json!({"status": "rejected", "customer": "x"}),
                Object(Statement { seems_meant: false, status: Some(Stated::Rejected), ..empty() }),
            ),
            (
                json!({"violations": ["x/Y/z"], "took": 1}),
                Object(Statement { violations: Some(vec![violation(Some("x/Y/z"))]), ..empty() }),
            ),
            (
                json!({"code": "INVALID_STRUCTURE", "message": "cut"}),
                Object(Statement { as_violation: broken, ..empty() }),
            ),
            (named.clone(), Object(rule())),
            (json!([1, {"accepted": false}, named]), List { is_library_errors: false, items: vec![rule()] }),
            (json!([]), List { is_library_errors: false, items: vec![] }),
            (errors.clone(), List { is_library_errors: true, items: vec![] }),
            (json!({"errors": errors}), Object(Statement { seems_meant: false, ..empty() })),
            (
                json!({"valid": false, "errors": errors}),
                Object(Statement { seems_meant: false, has_library_errors: true, ..empty() }),
            ),
        ] {
            assert_eq!(Returned::read(&value), expected, "{value}");
        }
    }

    #[test]
    fn an_exception_is_known_by_the_name_that_begins_its_line() {
        use Raised::{Accident, Refusal, System};
        for (stderr, expected) in [
            ("KeyError: 'n'\nValueError: no n", &[Accident, Refusal][..]),
            ("OSError: broken\nMemoryError: large", &[System, System]),
            ("  KeyError: 'n'\nnote: KeyError: 'n'\nTwo words: x\nKeyError", &[]),
        ] {
            assert_eq!(Vec::from_iter(raised(stderr)), expected, "{stderr}");
        }
    }
}
