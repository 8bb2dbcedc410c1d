//! How one validator says no.

use std::mem::discriminant;

use serde_json::{Map, Value};

use super::statement::is_library_errors;
use super::{Returned, Stated, Statement};

/// Keys under which `false` is a refusal, in lower case and without underscores.
const FLAGS: [&str; 10] =
    ["accepted", "allowed", "isok", "isvalid", "ok", "passed", "succeeded", "success", "successful", "valid"];
/// Keys under which anything at all is a refusal, unless the good input has something there too.
const COMPLAINTS: [&str; 5] = ["err", "error", "errors", "issues", "problems"];
/// Keys whose word is learnt from the controls.
const VERDICTS: [&str; 8] = ["action", "decision", "outcome", "result", "state", "status", "tag", "verdict"];

/// What a validator returned for its controls.
#[derive(Clone, Debug)]
pub struct Convention {
    /// Whether it answers by what it returns. A command answers by its exit code, and may print anything.
    is_function: bool,
    /// What it returned for a good input, once that is known.
    good: Option<Returned>,
    /// What it returned for plainly bad inputs. Those for which it raised are not here.
    bad: Vec<Returned>,
    /// Whether `good` is the input itself, parsed. Its keys are then the input's, and state nothing.
    returns_input: bool,
}

impl Convention {
    /// The reading before any control has run.
    pub fn unlearnt(is_function: bool) -> Self {
        Self { is_function, good: None, bad: Vec::new(), returns_input: false }
    }

    /// Learns from the controls. `good` has what was returned for each good input, with that input if it is JSON.
    /// The validator may have refused some of them.
    pub fn learn(is_function: bool, good: &[(Returned, Option<Value>)], bad: Vec<Returned>) -> Self {
        let mut convention = Self { bad, ..Self::unlearnt(is_function) };
        let ranked = good.iter().map(|(returned, input)| {
            let is_input = input.as_ref().is_some_and(|input| convention.is_input(returned, input));
            let is_refusal = !is_input && convention.read(returned).status > Some(Stated::Accepted);
            let is_like_bad = convention.bad.iter().any(|bad| is_alike(bad, returned));
            ((is_refusal, !is_input, is_like_bad), returned)
        });
        if let Some(((false, is_other, _), returned)) = ranked.min_by_key(|(rank, _)| *rank) {
            convention.good = Some(returned.clone());
            convention.returns_input = !is_other;
        }
        convention
    }

    /// The reading of a validator that refuses only by raising, and returns what it has parsed.
    pub fn of_a_parser() -> Self {
        Self { returns_input: true, ..Self::unlearnt(false) }
    }

    /// What the validator returned for the good input that was learnt from.
    pub fn good(&self) -> Option<&Returned> {
        self.good.as_ref()
    }

    /// Reads what the validator returned without raising, or printed.
    pub fn read(&self, returned: &Returned) -> Statement {
        let mut statement = Statement::default();
        if self.is_parsed_input(returned) {
            return statement;
        }
        match returned {
            Returned::Json(value) => statement.add(value, self.is_function && !self.returns_input),
            Returned::Text(text) => {
                text.lines().flat_map(serde_json::from_str).for_each(|line| statement.add(&line, false))
            }
            Returned::Nothing | Returned::Opaque => {}
        }
        // `{"status": "error"}` is a failure in our format, and a refusal beside `{"status": "ok"}`.
        if statement.status == Some(Stated::Error) && self.has_own_statuses() {
            statement.status = Some(Stated::Rejected);
        }
        if self.is_function && statement.status <= Some(Stated::Accepted) && self.is_refusal(returned) {
            // `{"valid": true, "errors": [...]}` says both, unless that is how it refused the bad control.
            let says_both = affirms(returned) && !self.bad.iter().any(affirms);
            statement.state(if says_both { Stated::Undetermined } else { Stated::Rejected });
        }
        statement
    }

    /// Whether what was returned for a good input is that input, and no verdict that happens to look like it.
    fn is_input(&self, returned: &Returned, input: &Value) -> bool {
        let has_its_shape = match (returned, input) {
            (Returned::Json(Value::Object(own)), Value::Object(given)) => shares_a_key(own, given),
            (Returned::Json(Value::Array(own)), Value::Array(given)) => {
                own.len() == given.len() && own.first().map(discriminant) == given.first().map(discriminant)
            }
            (Returned::Text(_), Value::String(_)) => true,
            (Returned::Json(own), given) => own == given && !own.is_boolean(),
            _ => false,
        };
        let is_verdict_too = |bad| is_alike(bad, returned) && self.read(bad).status > Some(Stated::Accepted);
        let is_part_of_it = match returned {
            Returned::Json(Value::Object(own)) => {
                own.iter().all(|(key, member)| input.get(key) == Some(member))
            }
            _ => false,
        };
        has_its_shape && (is_part_of_it || returned.holds(input)) && !self.bad.iter().any(is_verdict_too)
    }

    fn is_parsed_input(&self, returned: &Returned) -> bool {
        self.returns_input
            && match (&self.good, returned) {
                (None, _) => true,
                (Some(Returned::Json(Value::Object(good))), Returned::Json(Value::Object(own))) => {
                    shares_a_key(good, own)
                }
                (Some(Returned::Json(Value::Array(_))), Returned::Json(list @ Value::Array(_))) => {
                    !is_library_errors(list)
                }
                (Some(Returned::Text(_)), Returned::Text(_)) => true,
                _ => false,
            }
    }

    fn has_own_statuses(&self) -> bool {
        matches!(&self.good, Some(Returned::Json(good)) if good["status"].as_str().is_some_and(|word| word != "accepted"))
    }

    fn is_refusal(&self, returned: &Returned) -> bool {
        let good = match &self.good {
            Some(Returned::Json(good)) => good,
            _ => &Value::Null,
        };
        let good_is_silent = match &self.good {
            Some(Returned::Json(good)) => *good == true || (is_empty(good) && !good.is_boolean()),
            Some(Returned::Text(good)) => good.is_empty(),
            other => *other == Some(Returned::Nothing),
        };
        // A parser that returns a value may return a complaint in its place.
        let is_like_bad = self.good.as_ref().is_some_and(|good| !is_alike(good, returned))
            && self.bad.iter().any(|bad| is_alike(bad, returned));
        let is_complaint = good_is_silent || is_like_bad;
        match returned {
            Returned::Nothing => match &self.good {
                None | Some(Returned::Nothing) => false,
                Some(Returned::Text(good)) => !good.is_empty(),
                Some(_) => true,
            },
            Returned::Opaque => false,
            // One that refuses in another way may return a warning, or a name.
            Returned::Text(_) => is_like_bad,
            Returned::Json(Value::Bool(accepted)) => !accepted,
            Returned::Json(Value::Array(items)) => {
                let warns = |item: &Value| item.to_string().to_lowercase().contains("warn");
                (!items.is_empty() && is_complaint && (is_like_bad || !items.iter().all(warns)))
                    || is_refusing_tuple(items, good)
            }
            Returned::Json(Value::Object(members)) if members.is_empty() => is_like_bad,
            Returned::Json(Value::Object(members)) => {
                (is_complaint && !self.returns_input)
                    || members.iter().any(|(key, member)| self.is_refusing_member(key, member, good))
            }
            // 0 and 1 may stand for either answer.
            Returned::Json(number) => {
                let is_zero_or_one = |value: &Value| *value == 0 || *value == 1;
                is_zero_or_one(good) && number != good && self.bad.contains(returned)
            }
        }
    }

    fn is_refusing_member(&self, key: &str, member: &Value, good: &Value) -> bool {
        let name = key.to_lowercase().replace('_', "");
        let name = name.as_str();
        if (FLAGS.contains(&name) && *member == false)
            || (COMPLAINTS.contains(&name) && !is_empty(member) && is_empty(&good[key]))
        {
            return true;
        }
        // A key of the validator's own counts if it is what tells the two controls apart.
        let may_decide = good[key].is_boolean() || (VERDICTS.contains(&name) && good[key].is_string());
        let is_as_in_bad = |bad: &Returned| match bad {
            Returned::Json(bad) => bad[key] == *member && !FLAGS.iter().any(|flag| bad[flag] == false),
            _ => false,
        };
        may_decide && *member != good[key] && self.bad.iter().any(is_as_in_bad)
    }
}

/// Whether a result says yes in so many words, as `(True, notes)` and `{"valid": true}` do.
pub fn affirms(returned: &Returned) -> bool {
    match returned {
        Returned::Json(Value::Array(items)) => items.first() == Some(&Value::Bool(true)),
        Returned::Json(Value::Object(members)) => {
            let flags =
                members.iter().filter(|(key, _)| FLAGS.contains(&&*key.to_lowercase().replace('_', "")));
            flags.filter_map(|(_, flag)| flag.as_bool()).min() == Some(true)
        }
        _ => false,
    }
}

/// Reads `(False, why)`, `(why, False)`, `(None, why)`, `(why, None)` and `(value, errors)`.
fn is_refusing_tuple(items: &[Value], good: &Value) -> bool {
    match (items, good.as_array().map(Vec::as_slice)) {
        ([Value::Bool(false), _] | [Value::Bool(false), _, _], _) => true,
        ([_, Value::Bool(false)], Some([first, Value::Bool(true)])) => !first.is_boolean(),
        ([Value::Bool(true), ..] | [_, Value::Bool(true)], _) => false,
        ([why, Value::Null], Some([Value::Null, value])) if !value.is_null() => !why.is_null(),
        ([value, why], Some([good_value, good_why])) => {
            (value.is_null() && !good_value.is_null())
                || (!is_empty(why) && is_empty(good_why) && !why.is_number())
        }
        _ => false,
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(truth) => !truth,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
    }
}

/// Whether two results are of one type, and both empty or both not.
fn is_alike(one: &Returned, other: &Returned) -> bool {
    match (one, other) {
        (Returned::Json(Value::Object(one)), Returned::Json(Value::Object(other))) => {
            shares_a_key(one, other) || (one.is_empty() && other.is_empty())
        }
        (Returned::Json(one), Returned::Json(other)) => {
            discriminant(one) == discriminant(other) && is_empty(one) == is_empty(other)
        }
        (Returned::Text(one), Returned::Text(other)) => one.is_empty() == other.is_empty(),
        _ => discriminant(one) == discriminant(other),
    }
}

fn shares_a_key(one: &Map<String, Value>, other: &Map<String, Value>) -> bool {
    one.keys().any(|key| other.contains_key(key))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether a function that gave `good` for `input` and `bad` for a plainly bad one refuses by giving `output`.
    fn refuses(input: &str, good: &str, bad: Option<&str>, output: &str) -> bool {
        let good = [(Returned::read(good), serde_json::from_str(input).ok())];
        let convention = Convention::learn(true, &good, Vec::from_iter(bad.map(Returned::read)));
        convention.read(&Returned::read(output)).status == Some(Stated::Rejected)
    }

    #[test]
    fn a_usual_refusal_is_read_even_if_the_bad_control_raised() {
        for (good, refusal) in [
            ("true", "false"),
            ("[true, null]", r#"[false, "big"]"#),
            (r#"["a", true]"#, r#"["big", false]"#),
            (r#"[{"n": 1}, null]"#, r#"[null, "big"]"#),
            (r#"[{"n": 1}, []]"#, r#"[{"n": 2}, ["big"]]"#),
            (r#"{"valid": true}"#, r#"{"valid": false}"#),
            (r#"{"isValid": true, "size": 1}"#, r#"{"isValid": false}"#),
            (r#"{"errors": []}"#, r#"{"errors": ["big"]}"#),
            (r#"{"status": "ok"}"#, r#"{"status": "error"}"#),
            (r#"{"n": 1}"#, r#"{"error": "big"}"#),
            (r#"{"n": 1}"#, r#"[{"loc": [], "msg": "", "type": ""}]"#),
            (r#"{"n": 1}"#, ""),
            ("[]", r#"["big"]"#),
            ("", r#"["big"]"#),
            (r#"[null, {"n": 1}]"#, r#"[{"why": "big"}, null]"#),
        ] {
            for bad in [None, Some(refusal)] {
                assert!(refuses(r#"{"n": 1}"#, good, bad, refusal), "{good} then {refusal}");
                assert!(!refuses(r#"{"n": 1}"#, good, bad, good), "{good}");
            }
        }
    }

    #[test]
    fn a_convention_of_its_own_needs_the_bad_control() {
        for (good, refusal) in [
            (r#"{"blocked": false}"#, r#"{"blocked": true}"#),
            (r#"{"result": "clean"}"#, r#"{"result": "dirty"}"#),
            (r#"{"n": 1}"#, r#"["big"]"#),
            (r#"{"n": 1}"#, "{}"),
            ("1", "0"),
            ("", "too big"),
            (r#"{"_tag": "Right", "right": 1}"#, r#"{"_tag": "Left", "left": "big"}"#),
            (r#"{"valid": true, "errors": []}"#, r#"{"valid": true, "errors": ["big"]}"#),
        ] {
            assert!(refuses(r#"{"n": 1}"#, good, Some(refusal), refusal), "{refusal}");
            assert!(!refuses(r#"{"n": 1}"#, good, None, refusal), "{refusal}");
        }
    }

    #[test]
    fn a_parsed_input_states_nothing_whatever_its_keys() {
        for (input, changed) in [
            (r#"{"violations": []}"#, r#"{"violations": ["hate"]}"#),
            (r#"{"valid": false, "why": "rude"}"#, r#"{"valid": false, "why": 7}"#),
            (r#"{"status": "rejected", "rule": "r"}"#, r#"{"status": "rejected"}"#),
            (r#"[false, "a"]"#, r#"[false, 7]"#),
        ] {
            assert!(
                !refuses(input, input, None, input) && !refuses(input, input, Some(""), changed),
                "{input}"
            );
        }
        let part = r#"{"violations": []}"#;
        assert!(!refuses(r#"{"violations": [], "why": "kind"}"#, part, None, r#"{"violations": [7]}"#));
        let verdict = r#"{"valid": false}"#;
        assert!(refuses(r#"{"valid": true}"#, r#"{"valid": true}"#, Some(verdict), verdict));
    }

    #[test]
    fn a_good_input_that_was_refused_is_not_learnt_from() {
        for (refusal, acceptance) in [("", r#"{"n": 1}"#), (r#"["big"]"#, "[]")] {
            let good = [refusal, acceptance].map(|output| (Returned::read(output), None));
            let convention = Convention::learn(true, &good, vec![Returned::read(refusal)]);
            assert_eq!(convention.read(&good[0].0).status, Some(Stated::Rejected), "{refusal}");
            assert_eq!(convention.read(&good[1].0).status, None, "{acceptance}");
        }
    }
}
