//! For each keyword, the values that break it and may break nothing else.

use serde_json::{Value, json};

use super::constraint::Constraint;
use super::containers::{with, without};
use super::facts::{Facts, branches, members};
use super::sample::{Sampler, Wish};
use super::{numbers, strings};
use crate::contracts::operators::declared::sum;
use crate::contracts::operators::shape::{other_choice, other_type};

/// How many values are tried for a keyword that holds a subschema.
const MAX_PROPOSALS: usize = 40;

impl<'a> Sampler<'_, 'a> {
    /// Proposes values that break a constraint, to stand in place of `value`, which is valid under `context`. The
    /// plainest fault comes first.
    pub fn breaking(&self, constraint: &Constraint<'a>, context: &[&'a Value], value: &Value) -> Vec<Value> {
        let facts = self.facts(context, Some(value), 0);
        let node = constraint.node;
        let setting = &node[constraint.keyword];
        match (constraint.keyword, value) {
            ("false", _) => vec![value.clone()],
            ("type", _) => {
                let nearest = serde_json::from_str(&other_type(value)).unwrap_or_default();
                vec![
                    nearest,
                    json!(7),
                    json!("text"),
                    json!(true),
                    json!(null),
                    json!([]),
                    json!({}),
                    json!(1.5),
                ]
            }
            ("enum" | "const", _) => {
                let unlisted = other_choice(value).and_then(|text| serde_json::from_str(&text).ok());
                let wish = Wish { taken: std::slice::from_ref(value), ..Wish::of(context) };
                unlisted.into_iter().chain(self.proposals(&facts, wish, Some(value))).collect()
            }
            ("not", _) => self.also_matching(context, setting, value),
            ("oneOf", _) => {
                let (own, others): (Vec<_>, Vec<_>) =
                    branches(node, "oneOf").iter().partition(|branch| self.matches(branch, value));
                let context = [context, &own].concat();
                others.into_iter().flat_map(|other| self.also_matching(&context, other, value)).collect()
            }
            (keyword, Value::Number(_)) => breaking_number(keyword, node, &facts, value),
            (keyword, Value::String(text)) => breaking_text(keyword, setting, &facts, text),
            (keyword, Value::Array(items)) => self
                .breaking_list(keyword, node, &facts, items)
                .into_iter()
                .flatten()
                .map(Value::from)
                .collect(),
            _ => self.breaking_object(constraint, context, &facts, value).into_iter().flatten().collect(),
        }
    }

    /// Values that match `node`, and follow `context` as far as they can.
    pub fn also_matching(&self, context: &[&'a Value], node: &'a Value, value: &Value) -> Vec<Value> {
        let both = [&[node], context].concat();
        let mut values = vec![];
        for choice in 0..2 {
            let facts = self.facts(&both, Some(value), choice);
            values.extend(self.proposals(&facts, Wish::of(&both), Some(value)).take(MAX_PROPOSALS));
        }
        values.extend(self.fit(Wish::of(&[node]), Some(value)));
        values.retain(|value| self.matches(node, value));
        values
    }

    fn breaking_list(
        &self,
        keyword: &str,
        node: &'a Value,
        facts: &Facts<'a>,
        items: &[Value],
    ) -> Vec<Option<Vec<Value>>> {
        let size = past(keyword, &node[keyword]);
        match keyword {
            "minItems" => vec![
                self.resized_list(facts, items, size),
                Some(items[items.len().saturating_sub(size)..].into()),
            ],
            "maxItems" => {
                let repeated =
                    (size <= items.len() * 2).then(|| items.iter().cycle().take(size).cloned().collect());
                vec![self.resized_list(facts, items, size), repeated]
            }
            "uniqueItems" => {
                let items = self.resized_list(facts, items, items.len().max(1)).unwrap_or_default();
                let Some((last, others)) = items.split_last() else { return Vec::new() };
                let repeating =
                    |kept: &[Value], item: &Value| Some([kept, std::slice::from_ref(item)].concat());
                vec![repeating(&items, &items[0]), repeating(&items, last), repeating(others, &items[0])]
            }
            "contains" => vec![self.with_matches(facts, items, &node["contains"], 0), Some(Vec::new())],
            _ => vec![
                node.get("contains").and_then(|contains| self.with_matches(facts, items, contains, size)),
            ],
        }
    }

    fn breaking_object(
        &self,
        constraint: &Constraint,
        context: &[&'a Value],
        facts: &Facts<'a>,
        object: &Value,
    ) -> Vec<Option<Value>> {
        let Some(key) = constraint.key else {
            let size = past(constraint.keyword, &constraint.node[constraint.keyword]);
            return vec![self.resized_object(facts, object, size)];
        };

        // A dependency binds only an object that has its trigger.
        let object = match constraint.trigger.filter(|trigger| object.get(trigger).is_none()) {
            Some(trigger) => match self.with_member(facts, object, trigger) {
                Some(grown) => self.fit(Wish::of(context), Some(&grown)).unwrap_or(grown),
                None => with(object, trigger, true.into()),
            },
            None => object.clone(),
        };
        // Without the key, the object may need another member to reach its least size, or may have to lose the
        // members that depend on the key.
        let made_up = self.with_another_member(facts, &object).map(|grown| without(&grown, key));
        let dependencies = facts.all("dependentRequired").chain(facts.all("dependencies")).flat_map(members);
        let dependents =
            dependencies.filter(|(_, keys)| keys.as_array().is_some_and(|keys| keys.contains(&key.into())));
        let mut alone = without(&object, key);
        for (trigger, _) in dependents {
            alone = without(&alone, trigger);
        }
        vec![Some(without(&object, key)), made_up, Some(alone)]
    }
}

/// The size that is one past a bound.
fn past(keyword: &str, bound: &Value) -> usize {
    let bound = bound.as_f64().unwrap_or_default() as usize;
    if keyword.starts_with("min") { bound.saturating_sub(1) } else { bound.saturating_add(1) }
}

fn breaking_number(keyword: &str, node: &Value, facts: &Facts, value: &Value) -> Vec<Value> {
    let (bound, step) = match keyword {
        "minimum" => (&node[keyword], -1),
        "maximum" => (&node[keyword], 1),
        // In draft 4 these only qualify the other two.
        "exclusiveMinimum" if node[keyword] == true => (&node["minimum"], 0),
        "exclusiveMaximum" if node[keyword] == true => (&node["maximum"], 0),
        "exclusiveMinimum" | "exclusiveMaximum" => (&node[keyword], 0),
        _ => (value, 1),
    };
    let plainest = sum(bound, &step.into()).and_then(|text| serde_json::from_str(&text).ok());
    plainest.into_iter().chain(numbers::around(facts, bound.as_f64().unwrap_or_default())).collect()
}

fn breaking_text(keyword: &str, setting: &Value, facts: &Facts, text: &str) -> Vec<Value> {
    match keyword {
        "format" => strings::misformed(setting.as_str().unwrap_or_default(), text),
        "pattern" => strings::near_misses(text).into_iter().chain(strings::samples(facts, None, 1)).collect(),
        _ => strings::of_length(facts, Some(text), past(keyword, setting), 0),
    }
}
