//! Faults that follow from a value's own shape, and from its JSON Schema if there is one.
//!
//! A fault is in the schema lane if strict JSON or the declared structure proves it wrong, in the exact lane if the
//! state does, and otherwise a challenge: nobody has said that the changed value is wrong.

use indexmap::IndexMap;
use serde_json::{Number, Value};

use super::declared::sum;
use super::schema::Constraints;
use super::{Edit, Lane, Subject, Target, Variant, layout};
use crate::adapter::Adapter;
use crate::json::{self, quote};
use crate::path::{Place, Step};
use crate::profile::Profile;
use crate::text::nfd;

/// How many distinct fields of one response get faults.
const MAX_FIELDS: usize = 200;
/// The longest text or list that is built to pass a schema's upper bound.
const MAX_FILL: usize = 10_000;

const NAMES: [&str; 22] = [
    "missing_key",
    "misspelt_key",
    "extra_key",
    "duplicate_key",
    "wrong_type",
    "true_for_one",
    "null",
    "nan",
    "off_by_one",
    "bad_enum",
    "empty_text",
    "reordered_list",
    "below_minimum",
    "above_maximum",
    "too_short",
    "too_long",
    "cut_off",
    "markdown_fence",
    "json_whitespace",
    "key_order",
    "unicode_escapes",
    "text_nfd",
];

pub(super) fn is_name(name: &str) -> bool {
    NAMES.contains(&name)
}

type Faults = Vec<(&'static str, Option<Vec<Edit>>)>;

pub(super) struct Deriver<'a> {
    subject: &'a Subject<'a>,
    adapter: &'a Adapter,
    /// Parts of the output, by pointer, and the parts of the state that they repeat.
    mirrors: Vec<(String, &'a Value)>,
}

impl<'a> Deriver<'a> {
    pub fn new(subject: &'a Subject<'a>, adapter: &'a Adapter, profile: &Profile) -> Self {
        let state = &subject.capture.state;
        let claims = profile.surfaces.values().filter_map(|surface| {
            let (place, _) = surface.claims.as_ref()?.locate(&subject.value).into_iter().next()?;
            Some((place.pointer(), surface.after.as_ref().map_or(Some(state), |after| after.first(state))?))
        });
        Self {
            subject,
            adapter,
            mirrors: claims.chain((!state.is_null()).then(|| (String::new(), state))).collect(),
        }
    }

    /// Adds the cases, and returns how many fields were past the limit.
    pub fn derive(&self, number: usize, variants: &mut Vec<Variant>) -> usize {
        let mut fields = IndexMap::new();
        collect(Place::default(), &self.subject.value, &mut fields);
        for instances in fields.values().take(MAX_FIELDS) {
            // Pick a different item of each list for each response, since a validator may check only the first.
            let (place, value) = &instances[number % instances.len()];
            let faults = self.key_faults(place, value).into_iter().chain(self.value_faults(place, value));
            variants.extend(faults.filter_map(|(name, edits)| self.fault(name, place, value, edits?)));
        }
        let root = Place::default();
        let value = &self.subject.value;
        let framing = layout::faults(self.subject).into_iter();
        variants.extend(framing.filter_map(|(name, edits)| self.fault(name, &root, value, edits?)));
        let controls =
            layout::controls(self.subject).into_iter().chain([("text_nfd", self.decomposed(&fields))]);
        variants.extend(controls.map(|(name, edits)| self.control(name, edits)));
        fields.len().saturating_sub(MAX_FIELDS)
    }

    fn key_faults(&self, place: &Place, value: &Value) -> Faults {
        let subject = self.subject;
        let Some((parent, Step::Key(key))) = place.split_last() else { return Vec::new() };
        // The stray value comes first, so a parser that keeps the last one sees nothing wrong.
        let duplicate = subject.outline.find(&parent.0).and_then(|object| object.member(key)).map(|member| {
            let other = sum(value, &1.into()).unwrap_or_else(|| other_type(value));
            vec![Edit::new(
                &(member.key_span.start..member.key_span.start),
                format!("{}:{other},", quote(key)),
            )]
        });
        vec![
            ("missing_key", subject.remove(place).map(|edit| vec![edit])),
            ("misspelt_key", subject.rename(place, &misspelt(key)).map(|edit| vec![edit])),
            ("duplicate_key", duplicate),
        ]
    }

    fn value_faults(&self, place: &Place, value: &Value) -> Faults {
        let Some(node) = self.subject.outline.find(&place.0) else { return Vec::new() };
        let put = |text: Option<String>| text.map(|text| vec![Edit::new(&node.span, text)]);
        let schema = Constraints::at(self.adapter.structure.schema.as_ref(), place);
        let is_enum = schema.get("enum").or(schema.get("const")).is_some();
        let mut faults =
            vec![("wrong_type", put(Some(other_type(value)))), ("null", put(Some("null".into())))];
        let past = |keyword, step: i8| sum(schema.get(keyword)?, &Number::from(step));
        let sizes = |least, most| {
            let too_many = schema.count(most).filter(|&most| most < MAX_FILL).map(|most| most + 1);
            [
                ("too_short", schema.count(least).and_then(|least| least.checked_sub(1))),
                ("too_long", too_many),
            ]
        };
        match value {
            Value::Number(number) => faults.extend([
                (
                    "true_for_one",
                    put(number.as_f64().filter(|n| n.fract() == 0.0).map(|n| (n != 0.0).to_string())),
                ),
                ("nan", put(Some("NaN".into()))),
                ("off_by_one", put(sum(value, &1.into()))),
                ("bad_enum", put(is_enum.then(|| "-987654321".into()))),
                ("below_minimum", put(past("minimum", -1).or_else(|| past("exclusiveMinimum", 0)))),
                ("above_maximum", put(past("maximum", 1).or_else(|| past("exclusiveMaximum", 0)))),
            ]),
            Value::String(text) => {
                let is_enum = is_enum || (schema.get("type").is_none() && looks_like_a_choice(text));
                faults.push(("bad_enum", put(is_enum.then(|| quote(&format!("not_{text}"))))));
                faults.push(("empty_text", put(Some(quote("")))));
                let resized =
                    |length| quote(&text.chars().chain(['x']).cycle().take(length).collect::<String>());
                let lengths = sizes("minLength", "maxLength").into_iter();
                faults.extend(
                    lengths.map(|(name, length)| (name, put(length.filter(|&n| n > 0).map(resized)))),
                );
            }
            Value::Array(items) => {
                faults.push(("reordered_list", layout::swap(node, items, self.subject.text)));
                let fits = |&length: &usize| length.saturating_mul(node.span.len()) < items.len() << 20;
                let resized =
                    |length| items.iter().cycle().take(length).cloned().collect::<Value>().to_string();
                let lengths = sizes("minItems", "maxItems").into_iter();
                faults.extend(lengths.map(|(name, length)| (name, put(length.filter(fits).map(resized)))));
            }
            Value::Object(members) if !members.contains_key("unexpected") => {
                let at = node.span.start + 1;
                let comma = if members.is_empty() { "" } else { "," };
                faults.push((
                    "extra_key",
                    Some(vec![Edit::new(&(at..at), format!("\"unexpected\":true{comma}"))]),
                ));
            }
            _ => {}
        }
        faults
    }

    /// Gives a fault its lane, or drops it if it changes nothing.
    fn fault(&self, name: &str, place: &Place, value: &Value, edits: Vec<Edit>) -> Option<Variant> {
        let text = Edit::apply(&edits, self.subject.text);
        let pointer = place.pointer();
        let lane = match self.adapter.read(&text, &self.subject.capture.state) {
            Err(_) => Lane::Schema,
            Ok(changed) if changed == self.subject.value => return None,
            Ok(_) if name != "extra_key" && self.is_in_state(&pointer, value) => Lane::Exact,
            Ok(_) => Lane::Challenge,
        };
        // A validator may report a wrong key at the key, at its object, or under its new name.
        let mut places = vec![place.clone()];
        match (name, place.split_last()) {
            ("missing_key", Some((parent, _))) => places.push(parent),
            ("misspelt_key", Some((parent, Step::Key(key)))) => {
                places.extend([parent.join(Step::Key(misspelt(key))), parent])
            }
            ("duplicate_key", Some((parent, _))) => places.extend([parent, Place::default()]),
            ("extra_key", _) => places.push(place.join(Step::Key("unexpected".into()))),
            ("nan", _) => places.push(Place::default()),
            _ => {}
        }
        places.dedup();
        let target =
            (lane != Lane::Challenge).then(|| Target::At(places.iter().map(Place::to_string).collect()));
        let operator = name.into();
        let path = place.pattern();
        let parent_target = target.clone();
        Some(Variant { operator, pointer, path, lane, target, parent_target, edits: Ok(edits) })
    }

    fn control(&self, name: &str, edits: Option<Vec<Edit>>) -> Variant {
        let edits = edits.ok_or_else(|| "no change".to_owned()).and_then(|edits| {
            let text = Edit::apply(&edits, self.subject.text);
            let read = self.adapter.read(&text, &self.subject.capture.state);
            read.map(|_| edits).map_err(|problem| format!("it would be a fault: {problem}"))
        });
        let operator = name.into();
        let pointer = String::new();
        let path = "$".into();
        Variant { operator, pointer, path, lane: Lane::Control, target: None, parent_target: None, edits }
    }

    fn is_in_state(&self, pointer: &str, value: &Value) -> bool {
        self.mirrors.iter().any(|(prefix, state)| {
            pointer.strip_prefix(prefix.as_str()).and_then(|rest| state.pointer(rest)) == Some(value)
        })
    }

    /// Prose in NFD. Single words and values from the state are left alone, since they may be compared as keys.
    fn decomposed(&self, fields: &Fields) -> Option<Vec<Edit>> {
        let edit = |(place, value): &(Place, &Value)| {
            let text = value.as_str().filter(|text| !text.is_ascii() && text.contains(' '))?;
            let decomposed = nfd(text);
            let applies = decomposed != text && !self.is_in_state(&place.pointer(), value);
            applies.then(|| self.subject.replace(place, json::quote(&decomposed)))?
        };
        let mut edits: Vec<_> = fields.values().flatten().filter_map(edit).collect();
        edits.sort_by_key(|edit| edit.range.start);
        (!edits.is_empty()).then_some(edits)
    }
}

/// Every place in a value, grouped by its path with `[*]` for each list index.
type Fields<'a> = IndexMap<String, Vec<(Place, &'a Value)>>;

fn collect<'a>(place: Place, value: &'a Value, fields: &mut Fields<'a>) {
    fields.entry(place.pattern()).or_default().push((place.clone(), value));
    for (key, member) in value.as_object().into_iter().flatten() {
        collect(place.join(Step::Key(key.clone())), member, fields);
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        collect(place.join(Step::Index(index)), item, fields);
    }
}

/// The nearest value of another type, which is the one that a lenient validator converts.
fn other_type(value: &Value) -> String {
    match value {
        Value::Null => "false".into(),
        Value::Bool(_) | Value::Number(_) => quote(&value.to_string()),
        Value::String(_) => "7".into(),
        Value::Array(_) => "{}".into(),
        Value::Object(_) => "[]".into(),
    }
}

/// Swaps two letters, or doubles the key where that changes nothing.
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
