//! The value that comes out of a validator: whether it is the same, and what a default put into it.

use std::collections::BTreeSet;

use scathe_engine::returned::Returned;
use scathe_evidence::Sha256;
use scathe_evidence::mutate::{Case, Record};
use serde_json::Value;

use crate::contracts;

/// How many characters of a default are kept.
const LONGEST_DEFAULT: usize = 60;

/// Returns a result in the form that is compared: with sorted keys, with 1.0 as 1, and without `unsteady` keys or
/// those that only echo the raw `input`.
pub fn comparable(returned: &Returned, input: &str, unsteady: &BTreeSet<String>) -> Value {
    match returned {
        Returned::Json(value) => {
            let is_echo = |member: &Value| {
                input.contains(['{', '[', ':']) && member.as_str().map(str::trim) == Some(input.trim())
            };
            canonical(value, &|key, member| unsteady.contains(key) || is_echo(member))
        }
        Returned::Text(text) => text.as_str().into(),
        Returned::Nothing | Returned::Opaque => Value::Null,
    }
}

fn canonical(value: &Value, is_left_out: &dyn Fn(&str, &Value) -> bool) -> Value {
    match value {
        Value::Array(items) => items.iter().map(|item| canonical(item, is_left_out)).collect(),
        Value::Object(members) => {
            let mut members: Vec<_> =
                members.iter().filter(|(key, member)| !is_left_out(key, member)).collect();
            members.sort_by_key(|(key, _)| *key);
            members.into_iter().map(|(key, member)| (key.clone(), canonical(member, is_left_out))).collect()
        }
        Value::Number(number) if number.is_f64() => match number.as_f64() {
            Some(float) if float.fract() == 0.0 && float.abs() < 1e15 => (float as i64).into(),
            _ => value.clone(),
        },
        _ => value.clone(),
    }
}

pub fn hash(value: &Value) -> Sha256 {
    Sha256::of(value.to_string().as_bytes())
}

/// Whether the value for the untouched response has nothing of the field that a case changes. It is then the same
/// whatever that field holds, which shows no repair.
pub fn hides_field(sound: &Value, record: &Record, case: &Case) -> bool {
    let Some(input) = contracts::value_in(&record.text) else { return false };
    // An operator's later cases of one field are numbered, as in `/price#2`.
    let pointer = match case.pointer.rsplit_once('#') {
        Some((unnumbered, _)) if input.pointer(&case.pointer).is_none() => unnumbered,
        _ => &case.pointer,
    };
    let (Some(field), Some(key)) = (input.pointer(pointer), pointer.rsplit('/').next()) else {
        return false;
    };
    let plain = |text: &str| text.to_lowercase().replace(['_', '-'], "");
    let has_key = plain(&sound.to_string()).contains(&format!("\"{}\":", plain(key)));
    !pointer.is_empty()
        && case.operator != "duplicate_key"
        && !has_key
        && !Returned::Json(sound.clone()).holds(field)
}

/// Adds the keys whose values differ between two results for one input, as a fresh id or the time does.
pub fn add_unsteady_keys(one: &Value, other: &Value, keys: &mut BTreeSet<String>) {
    match (one, other) {
        (Value::Object(members), Value::Object(_)) => {
            for (key, member) in members {
                if member.is_object() || member.is_array() {
                    add_unsteady_keys(member, &other[key], keys);
                } else if *member != other[key] {
                    keys.insert(key.clone());
                }
            }
        }
        (Value::Array(items), Value::Array(others)) => {
            items.iter().zip(others).for_each(|(item, other)| add_unsteady_keys(item, other, keys))
        }
        _ => {}
    }
}

/// Returns what a validator put where a case has removed a value, unless that is null or empty.
pub fn default_in(value: &Value, record: &Record, case: &Case) -> Option<String> {
    if !matches!(case.operator.as_str(), "missing_key" | "null") || case.pointer.is_empty() {
        return None;
    }
    // The parsed response may be one part of the result, as in `{"success": true, "data": ...}`.
    let members = value.as_object().into_iter().flat_map(|members| members.values());
    let parts = members.chain(value.as_array().into_iter().flatten());
    let response = contracts::value_in(&record.text)?;
    let shared_keys = |part: &&Value| {
        response.as_object().map_or(0, |keys| keys.keys().filter(|key| part.get(key).is_some()).count())
    };
    // Of parts that share as many keys, the last is taken, which is the whole.
    let filled = parts.chain([value]).max_by_key(shared_keys)?.pointer(&case.pointer)?;
    let text = filled.to_string();
    let is_empty = ["null", "\"\"", "[]", "{}"].contains(&text.as_str());
    (!is_empty).then(|| text.chars().take(LONGEST_DEFAULT).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_the_same_whatever_their_order_and_their_fresh_ids() {
        let [one, again] = [r#"{"n": 1, "id": "a", "s": [2]}"#, r#"{"n": 1, "id": "b", "s": [2]}"#];
        let mut unsteady = BTreeSet::new();
        add_unsteady_keys(
            &serde_json::from_str(one).unwrap(),
            &serde_json::from_str(again).unwrap(),
            &mut unsteady,
        );
        let is_same = |other| {
            let [one, other] =
                [one, other].map(|text| hash(&comparable(&Returned::read(text), "", &unsteady)));
            one == other
        };
        assert!(is_same(r#"{"s": [2.0], "id": "c", "n": 1}"#));
        assert!(
            !is_same(r#"{"n": true, "id": "a", "s": [2]}"#) && !is_same(r#"{"n": "1", "id": "a", "s": [2]}"#)
        );
    }
}
