//! Walks a document and its schema together, and looks for a fault for each constraint on the way.
//!
//! Where the document does not reach a part of the schema, such as an optional key or another branch of a union,
//! a valid value is put in for as long as that part is searched.

use std::collections::HashSet;

use serde_json::Value;

use super::checker::Checker;
use super::containers::{with, without};
use super::facts::{Facts, branches, is_among, item_schemas, members, type_of};
use super::sample::{Sampler, Wish};
use super::{Address, Schema, address, strings};
use crate::contracts::operators::shape::falsy_values;
use crate::contracts::path::{Place, Step};

/// How many pairs of a value and a subschema are searched in one response, and how deep they may nest.
const MAX_VISITS: usize = 5_000;
const MAX_DEPTH: usize = 100;

/// One fault.
pub(in crate::contracts::operators) struct SchemaFault<'f> {
    pub operator: &'static str,
    /// The value that is wrong, the key that is missing, or the object that has a key too many.
    pub place: Place,
    pub document: &'f Value,
    /// The document before it was broken, with any valid values that were put in on the way.
    pub sound: &'f Value,
    /// The listed constraint that it puts to the test.
    pub tests: Option<usize>,
}

pub(super) fn run<'a>(
    schema: &Schema<'a>,
    checker: &Checker,
    document: &Value,
    found: &mut dyn FnMut(SchemaFault),
) {
    let sampler = Sampler::new(schema, checker);
    let mut search = Search {
        sampler: &sampler,
        document: document.clone(),
        found,
        seen: HashSet::new(),
        tested: HashSet::new(),
        missed: HashSet::new(),
        visits: 0,
    };
    let context = vec![schema.root];
    search.visit(schema.root, &Site { context, ..Site::default() });
}

/// Which items of a list are searched. Lists within lists keep to the same end, or their cases would multiply.
#[derive(Clone, Copy, Default, PartialEq)]
enum ListEnds {
    #[default]
    BothEnds,
    First,
    Last,
    Added,
}

/// A place in the document, and how the search came there.
#[derive(Clone, Default)]
struct Site<'a> {
    place: Place,
    /// The subschemas that apply there.
    context: Vec<&'a Value>,
    items: ListEnds,
    /// Whether the value was put in by the search.
    is_made: bool,
    /// Whether only the constraints are tried that could not be broken alone so far.
    is_retry: bool,
    depth: usize,
}

impl<'a> Site<'a> {
    fn under(&self, node: &'a Value) -> Self {
        let mut site = Self { depth: self.depth + 1, ..self.clone() };
        if !is_among(node, &self.context) {
            site.context.push(node);
        }
        site
    }

    fn inside(&self, step: Step, context: Vec<&'a Value>) -> Self {
        Self { place: self.place.join(step), context, ..self.clone() }
    }

    fn made(&self) -> Self {
        Self { is_made: true, ..self.clone() }
    }
}

struct Search<'s, 'a> {
    sampler: &'s Sampler<'s, 'a>,
    document: Value,
    found: &'s mut dyn FnMut(SchemaFault),
    /// The subschemas that have been visited.
    seen: HashSet<Address>,
    /// The constraints that some fault has put to the test.
    tested: HashSet<usize>,
    /// The listed constraints that were tried, and not yet put to the test.
    missed: HashSet<usize>,
    visits: usize,
}

impl<'a> Search<'_, 'a> {
    fn value(&self, site: &Site) -> Value {
        self.document.pointer(&site.place.pointer()).cloned().unwrap_or_default()
    }

    /// Runs `search` while another value stands at a site.
    fn having<T>(&mut self, site: &Site, value: Value, search: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let pointer = site.place.pointer();
        let old = std::mem::replace(self.document.pointer_mut(&pointer)?, value);
        let result = search(self);
        *self.document.pointer_mut(&pointer)? = old;
        Some(result)
    }

    fn visit(&mut self, node: &'a Value, site: &Site<'a>) {
        self.visits += 1;
        if self.visits > MAX_VISITS || site.depth > MAX_DEPTH {
            return;
        }
        let schema = self.sampler.schema;
        let site = &site.under(node);
        // A recursive schema would have values made without end, so the second one is not searched inside.
        let is_again = !self.seen.insert(address(node)) && site.is_made;
        for &target in schema.targets(node).iter().filter(|target| !is_among(target, &site.context)) {
            self.visit(target, site);
        }
        if schema.is_only_a_reference(node) {
            return;
        }
        self.own_keywords(node, site, is_again);
        for branch in branches(node, "allOf") {
            self.visit(branch, site);
        }
        self.unions(node, site, is_again);
        if !is_again {
            self.conditional(node, site);
        }
    }

    /// Searches a subschema's own keywords, those of each type with a value of that type in place. `is_again`
    /// leaves out its members and items.
    fn own_keywords(&mut self, node: &'a Value, site: &Site<'a>, is_again: bool) {
        let schema = self.sampler.schema;
        let value = self.value(site);
        let has_any =
            |keywords: &str| !is_again && keywords.split(' ').any(|keyword| node.get(keyword).is_some());
        for of_type in [None, Some("number"), Some("string"), Some("array"), Some("object")] {
            let own = schema.own_constraints(node).iter().copied();
            let own: Vec<_> =
                own.filter(|&index| schema.constraints[index].applies_to() == of_type).collect();
            let has_items =
                of_type == Some("array") && has_any("items prefixItems unevaluatedItems contains");
            let has_members = of_type == Some("object")
                && has_any(
                    "properties patternProperties additionalProperties unevaluatedProperties propertyNames \
                     dependentSchemas dependencies",
                );
            if own.is_empty() && !has_items && !has_members {
                continue;
            }
            let search = |search: &mut Self, site: &Site<'a>| {
                for &constraint in &own {
                    search.break_here(constraint, site);
                }
                if has_items {
                    search.items(node, site);
                } else if has_members {
                    search.members(node, site);
                }
            };
            if of_type.is_none_or(|name| name == type_of(&value)) {
                search(self, site);
            } else if let Some(other) = self.sampler.fit(Wish { of_type, ..Wish::of(&site.context) }, None) {
                self.having(site, other, |inner| search(inner, &site.made()));
            }
        }
    }

    fn break_here(&mut self, index: usize, site: &Site<'a>) {
        if site.is_retry && !self.missed.contains(&index) {
            return;
        }
        let constraint = &self.sampler.schema.constraints[index];
        let values = self.sampler.breaking(constraint, &site.context, &self.value(site));
        let place = match (constraint.key, site.place.split_last()) {
            (Some(key), _) => site.place.join(Step::Key(key.into())),
            (_, Some((object, _))) if constraint.operator == "extra_key" => object,
            _ => site.place.clone(),
        };
        self.try_values(index, constraint.operator, site, place.clone(), values);
        if let ("pattern", Value::String(text)) = (constraint.keyword, self.value(site)) {
            for values in strings::padded(&text) {
                self.try_values(index, constraint.operator, site, place.clone(), values);
            }
        }
        // Other faults show whether the later items of a list are checked at all.
        let is_first = matches!(site.items, ListEnds::BothEnds | ListEnds::First);
        if is_first && matches!(constraint.keyword, "type" | "enum" | "const") {
            self.try_falsy_values(site);
        }
    }

    /// Reports each falsy value that the schema refuses at a site. An optional key is where a validator is likeliest
    /// to let one through, and the response may not have that key.
    fn try_falsy_values(&mut self, site: &Site) {
        let whole = self.sampler.checker.whole();
        if !whole.is_valid(&self.document) {
            return;
        }
        let sound = &self.document.clone();
        for (operator, falsy) in falsy_values(&self.value(site)) {
            self.having(site, falsy, |search| {
                let document = &search.document;
                if !whole.is_valid(document) {
                    let place = site.place.clone();
                    (search.found)(SchemaFault { operator, place, document, sound, tests: None });
                }
            });
        }
    }

    /// Reports the first value that breaks a constraint alone, or else the first that breaks it among others.
    fn try_values(
        &mut self,
        index: usize,
        operator: &'static str,
        site: &Site,
        place: Place,
        values: Vec<Value>,
    ) {
        let Sampler { schema, checker, .. } = *self.sampler;
        let constraint = &schema.constraints[index];
        let is_refused = |search: &mut Self| !checker.whole().is_valid(&search.document);
        let is_alone = |search: &mut Self| checker.breaks_alone(schema, index, &search.document);
        let alone = values.iter().find(|&value| self.having(site, value.clone(), is_alone) == Some(true));

        // A fault that breaks other constraints too is worth less, and is planted only for want of a better one.
        let takes_less =
            alone.is_none() && constraint.is_listed && !site.is_retry && constraint.keyword != "format";
        let plainest = values.first().filter(|&value| {
            takes_less && !is_refused(self) && self.having(site, value.clone(), is_refused) == Some(true)
        });

        let is_tested = alone.is_some()
            || (plainest.is_some()
                && constraint.keyword == "type"
                && self.is_type_implied(constraint.node, site));
        if is_tested {
            self.tested.insert(index);
            self.missed.remove(&index);
        } else if constraint.is_listed && !self.tested.contains(&index) {
            self.missed.insert(index);
        }
        let tests = (is_tested && constraint.is_listed).then_some(index);
        if let Some(value) = alone.or(plainest) {
            let sound = &self.document.clone();
            self.having(site, value.clone(), |search| {
                (search.found)(SchemaFault { operator, place, document: &search.document, sound, tests });
            });
        }
    }

    /// Whether an enum or a second `type` says what a subschema's `type` says. Nobody could then tell that it was
    /// forgotten.
    fn is_type_implied(&self, node: &Value, site: &Site) -> bool {
        let facts = self.sampler.facts(&site.context, Some(&self.value(site)), 0);
        let same_types = facts.all("type").filter(|other| **other == node["type"]);
        same_types.count() > 1 || facts.all("enum").chain(facts.all("const")).next().is_some()
    }

    fn unions(&mut self, node: &'a Value, site: &Site<'a>, is_again: bool) {
        let value = self.value(site);
        for keyword in ["anyOf", "oneOf"] {
            let all = branches(node, keyword);
            for branch in all.iter().filter(|branch| !is_again || self.sampler.matches(branch, &value)) {
                // While another branch holds, nothing in this one can be broken.
                let others: Vec<_> = all.iter().filter(|other| !is_among(other, &[branch])).collect();
                self.enter(&[branch], &others, site, &value);
            }
        }
    }

    fn conditional(&mut self, node: &'a Value, site: &Site<'a>) {
        let Some(condition) = node.get("if") else { return };
        let value = self.value(site);
        self.enter(&node.get("then").into_iter().chain([condition]).collect::<Vec<_>>(), &[], site, &value);
        self.enter(&Vec::from_iter(node.get("else")), &[condition], site, &value);
    }

    /// Searches some subschemas with a value near `hint` in place, which matches them and none of `avoid`.
    fn enter(&mut self, nodes: &[&'a Value], avoid: &[&'a Value], site: &Site<'a>, hint: &Value) {
        let sampler = self.sampler;
        let mut inner = site.clone();
        for node in nodes {
            inner = inner.under(node);
        }
        let wish = Wish::of(&inner.context);
        // A branch that is `false` has no valid value, and is broken by any that leads to it.
        let leading = || {
            let possible: Vec<_> = nodes.iter().copied().filter(|node| **node != false).collect();
            sampler.fit(Wish { avoid, ..Wish::of(&possible) }, Some(hint))
        };
        let value = sampler.fit(Wish { avoid, ..wish }, Some(hint));
        let Some(value) = value.or_else(|| sampler.fit(wish, Some(hint))).or_else(leading) else { return };
        let is_new = value != self.value(site);
        let facts = sampler.facts(&site.context, Some(&value), 0);
        let inner = if is_new { inner.made() } else { inner };
        self.having(site, value, |search| {
            for node in nodes {
                search.visit(node, &inner);
            }
            // The branch that the response took may have hidden a constraint behind a stricter one.
            if is_new && !site.is_retry && !search.missed.is_empty() && search.visits < MAX_VISITS / 2 {
                let retry = Site { is_retry: true, is_made: false, ..inner.clone() };
                for node in facts.0.iter().filter(|node| !is_among(node, nodes)) {
                    search.own_keywords(node, &retry, false);
                }
            }
        });
    }

    fn members(&mut self, node: &'a Value, site: &Site<'a>) {
        let sampler = self.sampler;
        let object = self.value(site);
        let facts = sampler.facts(&site.context, Some(&object), 0);
        for (key, property) in members(&node["properties"]) {
            self.member(property, key, site);
        }

        for (pattern, property) in members(&node["patternProperties"]) {
            let mut keys = first_and_last_key(&object, |key| sampler.schema.key_matches(pattern, key));
            if keys.is_empty() {
                keys.extend(sampler.key_of_pattern(&facts, &object, pattern));
            }
            for key in keys {
                self.member(property, &key, site);
            }
        }

        for keyword in ["additionalProperties", "unevaluatedProperties"] {
            let Some(rest) = node.get(keyword) else { continue };
            let mut keys =
                first_and_last_key(&object, |key| is_among(rest, &facts.of_member(sampler.schema, key)));
            if keys.is_empty() {
                keys.extend(sampler.undeclared_key(&facts, &object));
            }
            for key in keys {
                self.member(rest, &key, site);
            }
        }

        for (trigger, dependent) in members(&node["dependentSchemas"]).chain(members(&node["dependencies"])) {
            // A list names keys, and is no subschema.
            if dependent.is_array() {
                continue;
            }
            let triggering = match object.get(trigger) {
                Some(_) => Some(object.clone()),
                None => sampler.with_member(&facts, &object, trigger),
            };
            if let Some(triggering) = triggering {
                self.enter(&[dependent], &[], site, &triggering);
            }
        }

        if let Some(names) = node.get("propertyNames") {
            self.keys(names, site, &facts, &object);
        }
    }

    /// Searches one member under one of its subschemas, and adds it first if the object lacks it.
    fn member(&mut self, node: &'a Value, key: &str, site: &Site<'a>) {
        let sampler = self.sampler;
        let object = self.value(site);
        let inside = |object: &Value| {
            let facts = sampler.facts(&site.context, Some(object), 0);
            site.inside(Step::Key(key.into()), facts.of_member(sampler.schema, key))
        };
        if object.get(key).is_some() {
            return self.visit(node, &inside(&object));
        }
        let facts = sampler.facts(&site.context, Some(&object), 0);
        // With no valid value to be had, a wrong one may still be wrong in only one way.
        let grown = sampler.with_member(&facts, &object, key).unwrap_or_else(|| {
            let others: Vec<_> = inside(&object).context.into_iter().filter(|node| **node != false).collect();
            let member = sampler.fit(Wish::of(&others), Some(&true.into()));
            with(&object, key, member.unwrap_or_else(|| "text".into()))
        });
        let mended =
            sampler.fit(Wish::of(&site.context), Some(&grown)).filter(|mended| mended.get(key).is_some());
        let grown = mended.unwrap_or(grown);
        let site_inside = inside(&grown).made();
        self.having(site, grown, |search| search.visit(node, &site_inside));
    }

    /// Breaks `propertyNames` with a key that is added, or else with one that is renamed.
    fn keys(&mut self, names: &'a Value, site: &Site<'a>, facts: &Facts<'a>, object: &Value) {
        let sampler = self.sampler;
        let last = members(object).last();
        let wish = Wish { of_type: Some("string"), ..Wish::of(std::slice::from_ref(&names)) };
        let valid =
            sampler.fit(wish, last.map(|(key, _)| Value::from(key)).as_ref()).unwrap_or("text".into());
        for node in sampler.facts(&[names], Some(&valid), 0).0 {
            for &index in sampler.schema.own_constraints(node) {
                let wrong = sampler.breaking(&sampler.schema.constraints[index], &[names], &valid);
                let wrong = wrong.iter().filter_map(Value::as_str).filter(|key| object.get(key).is_none());
                let mut objects: Vec<_> =
                    wrong.filter_map(|key| sampler.with_member(facts, object, key)).collect();
                let renamed = objects.iter().filter_map(|grown| Some(without(grown, last?.0)));
                objects.extend(renamed.collect::<Vec<_>>());
                self.try_values(index, "bad_key", site, site.place.clone(), objects);
            }
        }
    }

    fn items(&mut self, node: &'a Value, site: &Site<'a>) {
        let sampler = self.sampler;
        let list = self.value(site);
        let items = list.as_array().map_or(&[][..], Vec::as_slice);
        let facts = sampler.facts(&site.context, Some(&list), 0);
        let (leading, rest) = item_schemas(node);
        for (index, item) in leading.iter().enumerate() {
            self.item(item, index, site, &facts, items);
        }
        let evaluated = facts.0.iter().map(|node| item_schemas(node).0.len()).max().unwrap_or(0);
        for (rest, first) in [(rest, leading.len()), (node.get("unevaluatedItems"), evaluated)] {
            let Some(rest) = rest else { continue };
            for (index, mode) in site.items.positions(first, items.len()) {
                // The added item is a copy of a real one, and is searched as fully.
                let site =
                    Site { items: mode, is_made: site.is_made || items.len() <= first, ..site.clone() };
                self.item(rest, index, &site, &facts, items);
            }
        }
        if let Some(contains) = node.get("contains") {
            // With as few matches as are allowed, spoiling one breaks `contains`.
            let least = node["minContains"].as_u64().unwrap_or(1) as usize;
            let fewest = sampler.with_matches(&facts, items, contains, least).unwrap_or_default();
            if let Some(index) = fewest.iter().position(|item| sampler.matches(contains, item)) {
                let inside = site.inside(Step::Index(index), facts.of_item(index));
                self.having(site, fewest.into(), |search| search.visit(contains, &inside));
            }
        }
    }

    /// Searches one item under one of its subschemas, and lengthens the list first if it is too short.
    fn item(&mut self, node: &'a Value, index: usize, site: &Site<'a>, facts: &Facts<'a>, items: &[Value]) {
        let inside = site.inside(Step::Index(index), facts.of_item(index));
        if index < items.len() {
            return self.visit(node, &inside);
        } else if site.items == ListEnds::Added && facts.clamp(index + 1, "", "maxItems") <= index {
            return;
        }
        let grown = self.sampler.resized_list(facts, items, index + 1).or_else(|| {
            let mut grown = self.sampler.resized_list(facts, items, index)?;
            grown.push("text".into());
            Some(grown)
        });
        if let Some(grown) = grown {
            self.having(site, grown.into(), |search| search.visit(node, &inside));
        }
    }
}

fn first_and_last_key(object: &Value, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let mut keys = members(object).map(|(key, _)| key.to_owned()).filter(|key| is_wanted(key));
    keys.next().into_iter().chain(keys.last()).collect()
}

impl ListEnds {
    /// Returns the indexes to search in a list of this length, from `first` on. Each comes with the ends to search
    /// in the lists within it.
    fn positions(self, first: usize, length: usize) -> Vec<(usize, Self)> {
        let last = length.saturating_sub(1);
        match self {
            _ if length <= first => vec![(first, self)],
            Self::BothEnds if first == last => vec![(first, self), (length, Self::Added)],
            Self::BothEnds => vec![(first, Self::First), (last, Self::Last), (length, Self::Added)],
            Self::First => vec![(first, self)],
            Self::Last => vec![(last, self), (length, Self::Added)],
            Self::Added => vec![(last, self)],
        }
    }
}
