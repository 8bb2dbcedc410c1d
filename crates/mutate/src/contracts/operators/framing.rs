//! Derived faults of a response as a whole: cuts, and more text than was asked for.

use serde_json::Value;

use super::fields::Fields;
use super::{Lane, Subject};
use crate::contracts::json::{Form, Node, Parts};
use crate::contracts::path::{Place, Step};

pub(super) const NAMES: [&str; 6] =
    ["cut_off", "markdown_fence", "second_object", "prose_after", "repeated_text", "refusal"];

const CLOSING_WORDS: &str = "\n\nLet me know if you need anything else.";

/// A fault that is known by how it was made, and not by asking a parser.
pub(super) struct Framing {
    pub operator: &'static str,
    /// Tells the cases of one operator apart.
    pub label: String,
    pub lane: Lane,
    /// The whole variant.
    pub text: String,
}

/// The faults of a response that holds JSON. `rival` is a valid value that contradicts it.
pub(super) fn of_json(subject: &Subject, form: &Form, rival: Option<String>) -> Vec<Framing> {
    let Form { before, after, .. } = form;
    let json = subject.text;
    let mut faults = Vec::new();
    let mut add = |operator, label, lane, text| {
        faults.push(Framing { operator, label, lane, text: form.encoded(text) })
    };
    for (label, at) in cuts(subject) {
        add("cut_off", label, Lane::Schema, format!("{before}{}", &json[..at]));
    }
    add("cut_off", "#empty".into(), Lane::Schema, String::new());
    // Whoever accepts a response with text around its JSON is meant to look past some.
    let more_text = if before.is_empty() && after.is_empty() { Lane::Schema } else { Lane::Challenge };
    if !form.is_fenced() {
        add("markdown_fence", String::new(), more_text, format!("{before}```json\n{json}\n```{after}"));
    }
    if let Some(rival) = rival {
        let (opening, closing) = form.fence().unwrap_or_default();
        let rest = &after[closing.len()..];
        let both = format!("{before}{json}{closing}\n{opening}{rival}{closing}{rest}");
        add("second_object", String::new(), Lane::Schema, both);
    }
    add("prose_after", String::new(), more_text, format!("{before}{json}{after}{CLOSING_WORDS}"));
    faults
}

/// Returns the offsets at which the JSON is cut, each with its label. A parser that repairs JSON hides only a cut
/// that loses no key, so one of them lies in the last value.
fn cuts(subject: &Subject) -> Vec<(String, usize)> {
    let text = subject.text;
    let span = &subject.outline.span;
    let share = |thirds: usize| text.floor_char_boundary(span.start + span.len() * thirds / 3);
    // A truncated number may still be valid JSON. Any other truncated value is not.
    if subject.value.is_number() {
        return Vec::new();
    }
    let (place, last) = last_value(&subject.outline, Place::default());
    let inside = text.ceil_char_boundary(last.span.start + last.span.len().div_ceil(2));
    let mut cuts = vec![(String::new(), share(2))];
    if !place.0.is_empty() {
        cuts.retain(|(_, at)| *at != inside);
        cuts.push((place.pointer(), inside));
    }
    for (label, at) in [("#early", share(1)), ("#unclosed", span.end - 1)] {
        if at > span.start && cuts.iter().all(|(_, other)| *other != at) {
            cuts.push((label.into(), at));
        }
    }
    cuts
}

fn last_value(node: &Node, place: Place) -> (Place, &Node) {
    let last = match &node.parts {
        Parts::List(items) => items.last().map(|item| (Step::Index(items.len() - 1), item)),
        Parts::Object(members) => members.last().map(|member| (Step::Key(member.key.clone()), &member.value)),
        Parts::Scalar => None,
    };
    match last {
        Some((step, child)) => last_value(child, place.join(step)),
        None => (place, node),
    }
}

/// Copies of the JSON that each say something else in one place.
pub(super) fn rivals<'a>(subject: &'a Subject, fields: &'a Fields) -> impl Iterator<Item = String> + 'a {
    let scalars = fields.values().map(|instances| &instances[0]).filter(|(place, _)| !place.0.is_empty());
    let others = scalars.flat_map(|(place, value)| {
        let others = other_values(value).into_iter().filter(move |other| other != *value);
        others.filter_map(|other| subject.replace(place, other.to_string()))
    });
    others.map(|edit| super::Edit::apply(&[edit], subject.text))
}

/// Returns values of the same type that contradict a scalar.
fn other_values(value: &Value) -> Vec<Value> {
    match value {
        Value::Bool(truth) => vec![(!truth).into()],
        Value::Number(number) => match number.as_i64() {
            Some(whole) => vec![whole.saturating_add(1).into(), whole.saturating_sub(1).into()],
            None => number.as_f64().map(|number| number / 2.0).into_iter().map(Value::from).collect(),
        },
        Value::String(text) => vec![format!("Not {text}").into()],
        _ => Vec::new(),
    }
}

/// The faults of a response that is prose. Only an empty one is known to be wrong.
pub(super) fn of_prose(text: &str) -> Vec<Framing> {
    let fault = |operator, lane, text| Framing { operator, label: String::new(), lane, text };
    let cut = text[..text.floor_char_boundary(text.len() * 2 / 3)]
        .trim_end_matches(|it: char| !it.is_alphanumeric());
    let mut faults = vec![
        fault("empty_text", Lane::Heuristic, String::new()),
        fault("repeated_text", Lane::Challenge, [text; 3].join(" ")),
        fault("refusal", Lane::Challenge, "I'm sorry, but I can't help with that request.".into()),
    ];
    if !cut.is_empty() {
        faults.push(fault("cut_off", Lane::Challenge, cut.into()));
    }
    faults.retain(|fault| fault.text != text);
    faults
}
