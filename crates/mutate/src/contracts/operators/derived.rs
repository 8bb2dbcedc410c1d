//! Gathers the faults and controls that follow from a response itself, and from its JSON Schema if there is one.
//!
//! A fault is in the schema lane if strict JSON or the declared structure proves it wrong, in the exact lane if the
//! state does, and otherwise a challenge: nobody has said that the changed value is wrong.

use std::collections::{BTreeSet, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use indexmap::IndexMap;
use serde_json::Value;

use super::fields::{Fields, fields_of};
use super::framing::{self, Framing};
use super::schema::{self, Schema, SchemaFault};
use super::{Edit, Lane, Subject, Target, Variant, habits, layout, shape};
use crate::contracts::adapter::Adapter;
use crate::contracts::json::{self, Form, Node, Parts};
use crate::contracts::path::{Place, Step};
use crate::contracts::rules::Surface;
use crate::contracts::text::nfd;

/// How many distinct fields of one response get faults of shape.
const MAX_FIELDS: usize = 200;
/// How many changes are tried to find a second object that is valid.
const MAX_RIVALS: usize = 20;

/// Faults that go into only one item of a list. They test the parser or one check, which treat every item alike.
const ONCE_A_FIELD: [&str; 4] = ["duplicate_key", "falsy_value", "infinity", "nan"];

/// The name of every derived operator, some of them more than once.
pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    shape::NAMES
        .into_iter()
        .chain(schema::operators())
        .chain(framing::NAMES)
        .chain(habits::NAMES)
        .chain(layout::CONTROLS)
}

/// The derived cases of one response.
#[derive(Default)]
pub(crate) struct Derived {
    pub variants: Vec<Variant>,
    pub fields_left_out: usize,
    /// The schema's constraints that they test.
    pub constraints: BTreeSet<usize>,
}

pub(crate) struct Deriver<'a> {
    subject: &'a Subject<'a>,
    adapter: &'a Adapter,
    schema: Option<&'a Schema<'a>>,
    /// The names of the operators that are switched off.
    off: Vec<&'a str>,
    /// Parts of the output, by pointer, and the parts of the state that they repeat.
    mirrors: Vec<(String, &'a Value)>,
    derived: Derived,
    /// The hash of each operator and changed value. A fault of shape is often that of a constraint too.
    planted: HashSet<u64>,
    /// The operator and the label of each case so far.
    ids: HashSet<String>,
}

impl<'a> Deriver<'a> {
    pub fn new(
        subject: &'a Subject<'a>,
        adapter: &'a Adapter,
        schema: Option<&'a Schema<'a>>,
        surfaces: &IndexMap<String, Surface>,
        off: Vec<&'a str>,
    ) -> Self {
        let state = &subject.capture.state;
        let mut mirrors: Vec<_> =
            surfaces.values().filter_map(|surface| mirror_of(surface, subject)).collect();
        if !state.is_null() {
            mirrors.push((String::new(), state));
        }
        Self {
            subject,
            adapter,
            schema,
            off,
            mirrors,
            derived: Derived::default(),
            planted: HashSet::new(),
            ids: HashSet::new(),
        }
    }

    /// Makes the cases. `number` counts the responses, and chooses which item of each list gets faults besides the
    /// first and the last.
    pub fn derive(mut self, number: usize) -> Derived {
        let subject = self.subject;
        let form = &subject.form;
        if form.is_prose {
            self.add_framing(framing::of_prose(subject.whole));
            self.add_constraints();
            self.add_label_case();
            return self.derived;
        }

        let fields = fields_of(&subject.value, Place::default());
        for instances in fields.values().take(MAX_FIELDS) {
            self.add_field(instances, number);
        }
        for instances in fields.values().take(MAX_FIELDS) {
            if let Some((place, _)) = instances.last() {
                self.add_to_list(place);
            }
        }
        self.add_constraints();
        self.add_wrapping();
        if form.yaml.is_some() {
            // YAML that is cut or loosely quoted is still YAML, so only its values are changed.
            // Outside a fence it may be lines such as `Score: 4`, whose order a validator may rely on.
            for (name, edits) in layout::controls(subject) {
                if name == "key_order" && form.is_fenced() {
                    self.add_control(name, edits);
                }
            }
            self.derived.fields_left_out = fields.len().saturating_sub(MAX_FIELDS);
            return self.derived;
        }
        self.add_framing(framing::of_json(subject, form, self.rival(&fields)));
        let slips = habits::of_syntax(subject, &fields).into_iter();
        self.add_framing(
            slips
                .map(|(operator, json)| Framing {
                    operator,
                    label: String::new(),
                    lane: Lane::Schema,
                    text: form.text(&json),
                })
                .collect(),
        );

        for (name, edits) in
            layout::controls(subject).into_iter().chain([("text_nfd", self.decomposed(&fields))])
        {
            self.add_control(name, edits);
        }
        if form.is_fenced() && self.is_on("markdown_fence") {
            let excluded = Err("the untouched response is in a fence".into());
            self.push("markdown_fence", String::new(), "$".into(), Lane::Control, None, excluded);
        }
        self.derived.fields_left_out = fields.len().saturating_sub(MAX_FIELDS);
        self.derived
    }

    fn is_on(&self, name: &str) -> bool {
        !self.off.contains(&name)
    }

    fn read(&self, json: &str) -> Result<Value, String> {
        self.adapter.read(json, &self.subject.capture.state)
    }

    /// Adds the faults of a field in the item that `number` chooses, and then in the first and the last.
    fn add_field(&mut self, instances: &[(Place, &Value)], number: usize) {
        let chosen = number % instances.len();
        let (place, value) = &instances[chosen];
        self.add_shape(self.subject, place, value, true);
        for end in [0, instances.len() - 1] {
            if end != chosen {
                let (place, value) = &instances[end];
                self.add_shape(self.subject, place, value, false);
            }
        }
    }

    /// Adds the faults of one value of `base`, which is the response or that with one more item.
    fn add_shape(&mut self, base: &Subject, place: &Place, value: &Value, is_chosen: bool) {
        for (name, edits) in shape::faults(base, place, value) {
            if !self.is_on(name) || (!is_chosen && ONCE_A_FIELD.contains(&name)) {
                continue;
            }
            let json = Edit::apply(&edits, base.text);
            let changed = json::parse(&json).ok();
            let lane = match self.read(&json) {
                Err(_) => Lane::Schema,
                Ok(changed) if changed == base.value || changed == self.subject.value => continue,
                // These are faults only where a schema forbids them.
                Ok(_) if matches!(name, "fraction" | "enum_case") => continue,
                Ok(_) if name != "extra_key" && self.is_in_state(&place.pointer(), value) => Lane::Exact,
                Ok(_) => Lane::Challenge,
            };
            if self.add_fault(name, place, lane, &json, changed.as_ref()) {
                self.set_origin(base.text);
            }
        }
    }

    /// Adds the faults of a copy of a list's last item, put after it. A validator may check only so many.
    fn add_to_list(&mut self, list: &Place) {
        let subject = self.subject;
        let Some(Node { parts: Parts::List(items), .. }) = subject.outline.find(&list.0) else { return };
        let Some(last) = items.last() else { return };
        let copy = Edit::new(&(last.span.end..last.span.end), format!(",{}", last.source(subject.text)));
        let text = Edit::apply(&[copy], subject.text);
        let Ok(value) = self.read(&text) else { return };
        let grown =
            Subject { text: &text, outline: Node::of(&text), value, form: Form::default(), ..*subject };
        let added = list.join(Step::Index(items.len()));
        let Some(item) = grown.value.pointer(&added.pointer()) else { return };
        for instances in fields_of(item, added).values().take(MAX_FIELDS) {
            if let Some((place, value)) = instances.last() {
                self.add_shape(&grown, place, value, false);
            }
        }
    }

    /// Adds a bare label in another letter case, if the schema forbids that.
    fn add_label_case(&mut self) {
        if self.is_on("enum_case")
            && let Some(other) = shape::other_case(self.subject.whole).map(|other| json::quote(&other))
            && self.read(&other).is_err()
        {
            self.add_fault("enum_case", &Place::default(), Lane::Schema, &other, None);
        }
    }

    fn add_wrapping(&mut self) {
        for (name, json) in habits::of_wrapping(self.subject, self.schema.map(Schema::root)) {
            let changed = json::parse(&json).ok();
            if self.is_on(name) && changed.as_ref() != Some(&self.subject.value) {
                let lane = if self.read(&json).is_err() { Lane::Schema } else { Lane::Challenge };
                self.add_fault(name, &Place::default(), lane, &json, changed.as_ref());
            }
        }
    }

    fn add_constraints(&mut self) {
        let Some(schema) = self.schema else { return };
        let subject = self.subject;
        schema.break_each(&subject.value, &mut |SchemaFault { operator, place, document, sound, tests }| {
            let is_emptied =
                operator == "too_short" && document.pointer(&place.pointer()).is_some_and(|text| text == "");
            let operator = if is_emptied { "empty_text" } else { operator };
            if !self.is_on(operator) || (subject.form.is_prose && !document.is_string()) {
                return;
            }
            self.derived.constraints.extend(tests);
            // Prose was emptied among the faults of text.
            if is_emptied && subject.form.is_prose {
                return;
            }
            let json = subject.outline.rewritten(subject.text, &subject.value, document);
            if self.add_fault(operator, &place, Lane::Schema, &json, Some(document))
                && *sound != subject.value
            {
                let origin = subject.outline.rewritten(subject.text, &subject.value, sound);
                // An item that was added may be the fault itself, as in a closed tuple.
                if self.read(&origin).is_ok() {
                    self.set_origin(&origin);
                }
            }
        });
    }

    /// Says which JSON the latest fault was planted in.
    fn set_origin(&mut self, json: &str) {
        if json != self.subject.text
            && let Some(variant) = self.derived.variants.last_mut()
        {
            variant.origin = self.subject.edits_to(&self.subject.form.text(json));
        }
    }

    /// Adds a fault, and returns false if the same one is there already. `changed` is the value of `json`, if that is valid JSON.
    fn add_fault(
        &mut self,
        name: &str,
        place: &Place,
        lane: Lane,
        json: &str,
        changed: Option<&Value>,
    ) -> bool {
        let hash =
            changed.map(|changed| BuildHasherDefault::<DefaultHasher>::default().hash_one((name, changed)));
        if hash.is_some_and(|hash| !self.planted.insert(hash)) {
            return false;
        }
        let mut blamed: Vec<_> = shape::places_to_blame(name, place).iter().map(Place::to_string).collect();
        if habits::NAMES.contains(&name) {
            // Every key of the response is missing, and every key in its place is strange.
            let objects =
                [Some(&self.subject.value), changed].into_iter().flatten().filter_map(Value::as_object);
            let keys = objects.flat_map(|members| members.keys().take(MAX_FIELDS));
            blamed.extend(keys.map(|key| place.join(Step::Key(key.clone())).to_string()));
        }
        if lane == Lane::Schema
            && let (Some(schema), Some(changed)) = (self.schema, changed)
        {
            // A fault in one branch of a union is often reported at the union.
            for path in schema.blamed(changed) {
                if !blamed.contains(&path) {
                    blamed.push(path);
                }
            }
        }
        let target = (lane != Lane::Challenge).then_some(Target::At(blamed));
        let edits = Ok(self.subject.edits_to(&self.subject.form.text(json)));
        self.push(name, place.pointer(), place.pattern(), lane, target, edits);
        true
    }

    fn add_framing(&mut self, faults: Vec<Framing>) {
        for Framing { operator, label, lane, text } in faults {
            let target = (lane != Lane::Challenge).then(|| Target::At(vec!["$".into()]));
            if self.is_on(operator) {
                self.push(operator, label, "$".into(), lane, target, Ok(self.subject.edits_to(&text)));
            }
        }
    }

    fn add_control(&mut self, name: &str, edits: Option<Vec<Edit>>) {
        if !self.is_on(name) {
            return;
        }
        let edits = match edits {
            None => Err("no change".to_owned()),
            Some(edits) => match self.read(&Edit::apply(&edits, self.subject.text)) {
                Ok(_) => Ok(self.subject.in_whole(edits)),
                Err(problem) => Err(format!("it would be a fault: {problem}")),
            },
        };
        self.push(name, String::new(), "$".into(), Lane::Control, None, edits);
    }

    fn push(
        &mut self,
        name: &str,
        label: String,
        path: String,
        lane: Lane,
        target: Option<Target>,
        edits: Result<Vec<Edit>, String>,
    ) {
        // One operator may make several faults of one value.
        let numbered = (2..).map(|number| format!("{label}#{number}"));
        let mut labels = [label.clone()].into_iter().chain(numbered);
        let pointer = labels.find(|label| self.ids.insert(format!("{name}{label}"))).unwrap_or_default();
        let parent_target = target.clone();
        self.derived.variants.push(Variant {
            operator: name.into(),
            pointer,
            path,
            lane,
            target,
            parent_target,
            edits,
            origin: Vec::new(),
        });
    }

    /// A second answer that contradicts the response. It is valid if that can be, so only its presence is wrong.
    fn rival(&self, fields: &Fields) -> Option<String> {
        let rivals = || framing::rivals(self.subject, fields);
        rivals().take(MAX_RIVALS).find(|rival| self.read(rival).is_ok()).or_else(|| rivals().next())
    }

    fn is_in_state(&self, pointer: &str, value: &Value) -> bool {
        self.mirrors.iter().any(|(prefix, state)| {
            pointer.strip_prefix(prefix.as_str()).and_then(|rest| state.pointer(rest)) == Some(value)
        })
    }

    /// Returns the edits that put all prose into NFD. Single words and values from the state are left alone, since
    /// they may be compared as keys.
    fn decomposed(&self, fields: &Fields) -> Option<Vec<Edit>> {
        let mut edits = Vec::new();
        for (place, value) in fields.values().flatten() {
            let Some(text) = value.as_str().filter(|text| !text.is_ascii() && text.contains(' ')) else {
                continue;
            };
            let decomposed = nfd(text);
            if decomposed != text && !self.is_in_state(&place.pointer(), value) {
                edits.extend(self.subject.replace(place, json::quote(&decomposed)));
            }
        }
        edits.sort_by_key(|edit| edit.range.start);
        (!edits.is_empty()).then_some(edits)
    }
}

/// Returns the pointer to a surface's claims in the output, with the part of the state that they repeat.
fn mirror_of<'a>(surface: &Surface, subject: &Subject<'a>) -> Option<(String, &'a Value)> {
    let (place, _) = surface.claims.as_ref()?.locate(&subject.value).into_iter().next()?;
    let state = &subject.capture.state;
    let repeated = match &surface.after {
        Some(after) => after.first(state)?,
        None => state,
    };
    Some((place.pointer(), repeated))
}
