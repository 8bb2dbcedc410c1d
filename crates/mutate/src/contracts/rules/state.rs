//! Exact rules, which compare the output with the authoritative state or with itself.

use std::cmp::Ordering;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Check, Context, Findings, Scope, prose};
use crate::contracts::json::{brief, plain};
use crate::contracts::path::{Operand, Path};

/// Each claim of a surface equals its state after, in value and in type. Code: CLAIM_STATE_MISMATCH.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ClaimsMatchState {
    #[schemars(length(min = 1))]
    scopes: Vec<Scope>,
    /// A surface with no claims is undetermined, unless this is false.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    require_claims: Option<bool>,
}

impl Check for ClaimsMatchState {
    fn code(&self) -> &'static str {
        "CLAIM_STATE_MISMATCH"
    }

    fn scopes(&self) -> Option<Vec<&Scope>> {
        Some(self.scopes.iter().collect())
    }

    fn check(&self, context: &Context, findings: &mut Findings) {
        for passage in context.passages(&self.scopes, findings) {
            let claims = context.claims(&passage).and_then(Value::as_object);
            if self.require_claims != Some(false) && claims.is_none_or(|claims| claims.is_empty()) {
                findings.undetermined(&passage.scope, "it declares no claims".into());
            }
            let after = context.after(&passage);
            for (key, claimed) in claims.into_iter().flatten() {
                match after.first().and_then(|after| after.get(key)) {
                    None => findings.undetermined(&passage.scope, format!("the state has no {key}")),
                    Some(actual) if actual == claimed => {}
                    Some(actual) => findings.violated(
                        &passage.scope,
                        format!("claims {key} {}, but the state has {}", brief(claimed), brief(actual)),
                    ),
                }
            }
        }
    }
}

/// Reads both operands, and names the scope: the first path into the output. A missing one is undetermined.
fn read_pair(
    pair: [&Operand; 2],
    context: &Context,
    findings: &mut Findings,
) -> Option<(String, [Value; 2])> {
    let scope = pair.iter().find(|operand| matches!(operand, Operand::Output(_)));
    let scope = scope.map_or("$".into(), ToString::to_string);
    let values = pair.map(|operand| operand.read(context.output, context.state).ok_or(operand));
    match values {
        [Ok(first), Ok(second)] => Some((scope, [first, second])),
        [Err(missing), _] | [_, Err(missing)] => {
            findings.undetermined(&scope, format!("{missing} is missing"));
            None
        }
    }
}

/// The output holds a fact. With neither `equals` nor `mentions`, it must be there and not be null or blank.
/// Code: REQUIRED_FACT_MISSING.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RequiredFact {
    /// Where in the output.
    path: Path,
    /// The value that must be there, in the same type.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    equals: Option<Operand>,
    /// Words or a number that the text there must contain. Each item of a list must be mentioned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    mentions: Option<Operand>,
}

impl Check for RequiredFact {
    fn code(&self) -> &'static str {
        "REQUIRED_FACT_MISSING"
    }

    fn check(&self, context: &Context, findings: &mut Findings) {
        let found = self.path.locate(context.output);
        if found.is_empty() {
            findings.violated(&self.path.to_string(), "nothing is there".into());
        }
        type Holds = fn(&Value, &Value) -> bool;
        let mentions: Holds = |value, fact| value.as_str().is_some_and(|text| prose::mentions(text, fact));
        let demands = [(&self.equals, "equal", Value::eq as Holds), (&self.mentions, "mention", mentions)];
        for (place, value) in found {
            let scope = place.to_string();
            let is_blank = value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty());
            if is_blank && self.equals.is_none() && self.mentions.is_none() {
                findings.violated(&scope, "it is empty".into());
            }
            for (operand, verb, holds) in demands {
                let Some(operand) = operand else { continue };
                match operand.read(context.output, context.state) {
                    None => findings.undetermined(&scope, format!("{operand} is missing")),
                    Some(fact) if holds(value, &fact) => {}
                    Some(fact) => findings.violated(&scope, format!("it does not {verb} {}", brief(&fact))),
                }
            }
        }
    }
}

/// Something changed. Code: STATE_UNCHANGED.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct StateChanged {
    before: Operand,
    after: Operand,
}

impl Check for StateChanged {
    fn code(&self) -> &'static str {
        "STATE_UNCHANGED"
    }

    fn check(&self, context: &Context, findings: &mut Findings) {
        if let Some((scope, [after, before])) = read_pair([&self.after, &self.before], context, findings)
            && (after == before || order(&after, &before) == Some(Ordering::Equal))
        {
            findings.violated(&scope, format!("it is still {}", brief(&before)));
        }
    }
}

/// Two values stand in a relation. Numbers compare by value, and texts by code point. Code: COMPARISON_FAILED.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct CompareFields {
    left: Operand,
    is: Relation,
    right: Operand,
    /// Compares each value that a path selects: with the one value on the other side, or two lists item by item.
    /// Default: each, except that `equal_to` and `different_from` compare two lists as wholes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    each: Option<bool>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Relation {
    EqualTo,
    DifferentFrom,
    Below,
    AtMost,
    Above,
    AtLeast,
}

fn order(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::String(left), Value::String(right)) => Some(left.cmp(right)),
        (Value::Number(left), Value::Number(right)) => match left.as_i128().zip(right.as_i128()) {
            Some((left, right)) => Some(left.cmp(&right)),
            None => left.as_f64()?.partial_cmp(&right.as_f64()?),
        },
        _ => None,
    }
}

impl Check for CompareFields {
    fn code(&self) -> &'static str {
        "COMPARISON_FAILED"
    }

    fn check(&self, context: &Context, findings: &mut Findings) {
        let Some((scope, [left, right])) = read_pair([&self.left, &self.right], context, findings) else {
            return;
        };
        let is_equality = matches!(self.is, Relation::EqualTo | Relation::DifferentFrom);
        let are_wholes = is_equality && left.is_array() && right.is_array();
        if !self.each.unwrap_or((self.left.is_plural() || self.right.is_plural()) && !are_wholes) {
            return self.compare(&scope, &left, &right, findings);
        }

        let lengths = [&left, &right].map(|side| side.as_array().map(Vec::len));
        if let [Some(one), Some(other)] = lengths
            && one != other
        {
            return findings.undetermined(
                &scope,
                format!("{} has {one} values, and {} has {other}", self.left, self.right),
            );
        }
        let count = lengths[0].or(lengths[1]).unwrap_or(1);
        let places = [&self.left, &self.right].into_iter().find_map(|operand| match operand {
            Operand::Output(path) => Some(path.locate(context.output)).filter(|places| places.len() == count),
            _ => None,
        });
        for index in 0..count {
            // Each item is named by its own place, as texts are.
            let scope = places.as_ref().map_or(scope.clone(), |places| places[index].0.to_string());
            let [left, right] = [&left, &right].map(|side| side.get(index).unwrap_or(side));
            self.compare(&scope, left, right, findings);
        }
    }
}

impl CompareFields {
    fn compare(&self, scope: &str, left: &Value, right: &Value, findings: &mut Findings) {
        let order = order(left, right);
        let equal = order.map_or(left == right, Ordering::is_eq);
        let (holds, relation) = match self.is {
            Relation::EqualTo => (Some(equal), "equal to"),
            Relation::DifferentFrom => (Some(!equal), "different from"),
            Relation::Below => (order.map(Ordering::is_lt), "below"),
            Relation::AtMost => (order.map(Ordering::is_le), "at most"),
            Relation::Above => (order.map(Ordering::is_gt), "above"),
            Relation::AtLeast => (order.map(Ordering::is_ge), "at least"),
        };
        match holds {
            Some(true) => {}
            Some(false) => {
                findings.violated(scope, format!("{} is not {relation} {}", brief(left), brief(right)))
            }
            None => {
                findings.undetermined(scope, format!("{} and {} have no order", brief(left), brief(right)))
            }
        }
    }
}

/// The step from one status to the next is listed. Code: TRANSITION_NOT_ALLOWED.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct AllowedTransition {
    from: Operand,
    to: Operand,
    /// For each status, those that may follow it. A status that is not listed allows none.
    allowed: IndexMap<String, Vec<Value>>,
}

impl Check for AllowedTransition {
    fn code(&self) -> &'static str {
        "TRANSITION_NOT_ALLOWED"
    }

    fn check(&self, context: &Context, findings: &mut Findings) {
        let Some((scope, [to, from])) = read_pair([&self.to, &self.from], context, findings) else { return };
        let key = plain(&from);
        if !self.allowed.get(&key).is_some_and(|allowed| allowed.contains(&to)) {
            findings.violated(&scope, format!("{} may not follow {}", brief(&to), brief(&from)));
        }
    }
}
