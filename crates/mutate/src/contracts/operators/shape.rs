//! Faults that follow from one value's own type, and from its being a member of an object.

use std::mem::discriminant;

use serde_json::{Value, json};

use super::declared::sum;
use super::{Edit, Subject, layout};
use crate::contracts::json::quote;
use crate::contracts::path::{Place, Step};

pub(super) const NAMES: [&str; 17] = [
    "missing_key",
    "misspelt_key",
    "extra_key",
    "duplicate_key",
    "wrong_type",
    "falsy_value",
    "true_for_one",
    "fraction",
    "null",
    "nan",
    "infinity",
    "off_by_one",
    "text_for_number",
    "bad_enum",
    "enum_case",
    "empty_text",
    "reordered_list",
];

/// Each operator that fits the value at a place, with its edits.
pub(super) fn faults(subject: &Subject, place: &Place, value: &Value) -> Vec<(&'static str, Vec<Edit>)> {
    let all = key_faults(subject, place, value).into_iter().chain(value_faults(subject, place, value));
    all.filter_map(|(name, edits)| Some((name, edits?))).collect()
}

/// Operators with their edits. One that does not fit the value has none.
type Faults = Vec<(&'static str, Option<Vec<Edit>>)>;

fn key_faults(subject: &Subject, place: &Place, value: &Value) -> Faults {
    let Some((parent, Step::Key(key))) = place.split_last() else { return Vec::new() };
    // The stray value comes first, so a parser that keeps the last one sees nothing wrong.
    let duplicate = subject.outline.find(&parent.0).and_then(|object| object.member(key)).map(|member| {
        let other = sum(value, &1.into()).unwrap_or_else(|| other_type(value));
        let at = member.key_span.start;
        vec![Edit::new(&(at..at), format!("{}:{other},", quote(key)))]
    });
    vec![
        ("missing_key", subject.remove(place).map(|edit| vec![edit])),
        ("misspelt_key", subject.rename(place, &misspelt(key)).map(|edit| vec![edit])),
        ("duplicate_key", duplicate),
    ]
}

fn value_faults(subject: &Subject, place: &Place, value: &Value) -> Faults {
    let Some(node) = subject.outline.find(&place.0) else { return Vec::new() };
    let put = |text: Option<String>| text.map(|text| vec![Edit::new(&node.span, text)]);
    let mut faults = vec![("wrong_type", put(Some(other_type(value)))), ("null", put(Some("null".into())))];
    match value {
        Value::Number(number) => {
            let whole = number.as_f64().filter(|number| number.fract() == 0.0);
            faults.extend([
                ("true_for_one", put(whole.map(|whole| (whole != 0.0).to_string()))),
                ("fraction", put(number.as_i64().map(|whole| format!("{whole}.5")))),
                ("nan", put(Some("NaN".into()))),
                // A bound on one side stops only one of the two.
                ("infinity", put(Some("Infinity".into()))),
                ("infinity", put(Some("-Infinity".into()))),
                ("text_for_number", put(Some(quote("N/A")))),
                ("off_by_one", put(sum(value, &1.into()))),
            ]);
        }
        Value::String(text) => faults.extend([
            ("bad_enum", if looks_like_a_choice(text) { put(other_choice(value)) } else { None }),
            ("enum_case", put(other_case(text).map(|text| quote(&text)))),
            ("empty_text", put(Some(quote("")))),
        ]),
        Value::Array(items) => faults.push(("reordered_list", layout::swap(node, items, subject.text))),
        Value::Object(members) if !members.contains_key("unexpected") => {
            let at = node.span.start + 1;
            let comma = if members.is_empty() { "" } else { "," };
            faults
                .push(("extra_key", Some(vec![Edit::new(&(at..at), format!("\"unexpected\":true{comma}"))])));
        }
        _ => {}
    }
    faults.extend(falsy_values(value).into_iter().map(|(name, falsy)| (name, put(Some(falsy.to_string())))));
    faults
}

/// The places at which a validator may report a fault, the likeliest first.
pub(super) fn places_to_blame(name: &str, place: &Place) -> Vec<Place> {
    let mut places = vec![place.clone()];
    // A wrong key may be reported at the key, at its object, or under its new name.
    match (name, place.split_last()) {
        ("misspelt_key", Some((parent, Step::Key(key)))) => {
            places.extend([parent.join(Step::Key(misspelt(key))), parent]);
        }
        ("missing_key" | "missing_dependency", Some((parent, _))) => places.push(parent),
        ("duplicate_key", Some((parent, _))) => places.extend([parent, Place::default()]),
        ("extra_key", _) => places.push(place.join(Step::Key("unexpected".into()))),
        ("nan" | "infinity", _) => places.push(Place::default()),
        _ => {}
    }
    places.dedup();
    places
}

/// The nearest value of another type, which is the one that a lenient validator converts.
pub(super) fn other_type(value: &Value) -> String {
    match value {
        Value::Null => "false".into(),
        Value::Bool(_) | Value::Number(_) => quote(&value.to_string()),
        Value::String(_) => "7".into(),
        Value::Array(_) => "{}".into(),
        Value::Object(_) => "[]".into(),
    }
}

/// The values of other types that get past a check such as `if x and not isinstance(x, str)`, each with its operator.
/// Languages differ on which of them are false, so each is tried. The one that [`other_type`] gives is left out.
pub(super) fn falsy_values(value: &Value) -> Vec<(&'static str, Value)> {
    let is_whole = value.as_f64().is_some_and(|number| number.fract() == 0.0);
    let mut faults = Vec::new();
    for falsy in [json!(0), json!(false), json!(""), json!([]), json!({})] {
        let text = falsy.to_string();
        if discriminant(&falsy) == discriminant(value) || text == other_type(value) {
            continue;
        }
        // Whoever takes booleans for whole numbers can then switch off just that.
        let operator = if is_whole && falsy.is_boolean() { "true_for_one" } else { "falsy_value" };
        faults.push((operator, falsy));
    }
    faults
}

/// A value of the same type that nobody would list.
pub(super) fn other_choice(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(quote(&format!("not_{text}"))),
        Value::Number(_) => Some("-987654321".into()),
        _ => None,
    }
}

/// Returns a short text with a capital, or in lower case if it has one already.
pub(super) fn other_case(text: &str) -> Option<String> {
    let mut letters = text.chars();
    let other = match text.to_lowercase() {
        lower if lower != text => lower,
        _ => letters.next()?.to_uppercase().chain(letters).collect(),
    };
    (other != text && text.len() <= 64).then_some(other)
}

/// Swaps the last two neighbouring letters that differ. A key without such a pair gains a letter.
fn misspelt(key: &str) -> String {
    let mut letters: Vec<char> = key.chars().collect();
    match letters.windows(2).rposition(|pair| pair[0] != pair[1]) {
        Some(index) => letters.swap(index, index + 1),
        None => letters.push(letters.first().copied().unwrap_or('_')),
    }
    letters.into_iter().collect()
}

fn looks_like_a_choice(text: &str) -> bool {
    (1..=32).contains(&text.len())
        && text.chars().all(|character| character.is_alphabetic() || "_-".contains(character))
}
