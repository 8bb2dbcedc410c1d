//! Objects and lists that fit a schema, and ways to grow and shrink them that keep the rest valid.

use serde_json::{Value, json};

use super::facts::{Facts, is_among, members};
use super::sample::{Sampler, Wish};
use super::strings;

/// The longest list or object that is built to reach a bound.
pub(super) const MAX_ITEMS: usize = 1_001;

/// The key that an object gains where its schema offers none.
const EXTRA_KEY: &str = "unexpected";

/// The lengths at which a key is tried for a pattern, in that order.
const KEY_LENGTHS: [usize; 4] = [4, 1, 8, 16];

/// Returns a copy of an object with one member set.
pub(super) fn with(object: &Value, key: &str, member: Value) -> Value {
    let mut object = object.clone();
    object[key] = member;
    object
}

/// Returns a copy of an object without one member.
pub(super) fn without(object: &Value, key: &str) -> Value {
    members(object).filter(|(other, _)| *other != key).map(|(key, member)| (key, member.clone())).collect()
}

impl<'a> Sampler<'_, 'a> {
    /// Proposes objects: `hint` mended to fit `facts`, and then copies of that with one change that may make it
    /// fail `avoided` or differ from all that are `taken`.
    pub fn objects(
        &self,
        facts: &Facts<'a>,
        avoided: &Facts<'a>,
        taken: &[Value],
        hint: Option<&Value>,
    ) -> Vec<Value> {
        let mended = self.mended_object(facts, hint);
        let mut objects = vec![mended.clone()];
        let changed = |key: &str, avoid: &[&'a Value], taken: &[Value]| {
            let context = facts.of_member(self.schema, key);
            let member = self.fit(Wish { avoid, taken, ..Wish::of(&context) }, mended.get(key))?;
            Some(with(&mended, key, member))
        };
        for node in avoided.0.iter().filter(|node| !is_among(node, &facts.0) && self.matches(node, &mended)) {
            let avoided = self.facts(&[node], Some(&mended), 0);
            let properties = avoided.all("properties").flat_map(members);
            objects.extend(properties.filter_map(|(key, property)| changed(key, &[property], &[])));
            objects.extend(avoided.required(&mended).into_iter().map(|key| without(&mended, key)));
        }
        if taken.contains(&mended) {
            let values =
                |key: &str| taken.iter().filter_map(|other| other.get(key)).cloned().collect::<Vec<_>>();
            objects.extend(members(&mended).find_map(|(key, _)| changed(key, &[], &values(key))));
            objects.extend(self.with_another_member(facts, &mended));
        }
        objects
    }

    fn mended_object(&self, facts: &Facts<'a>, hint: Option<&Value>) -> Value {
        let fitted = |key: &str, hint| self.fit(Wish::of(&facts.of_member(self.schema, key)), hint);
        let kept = hint.into_iter().flat_map(members);
        let mut object: Value =
            kept.filter_map(|(key, member)| Some((key, fitted(key, Some(member))?))).collect();
        // A key that was added may require others.
        for _ in 0..2 {
            for key in facts.required(&object) {
                if object.get(key).is_none()
                    && let Some(member) = fitted(key, None)
                {
                    object[key] = member;
                }
            }
        }
        let size = facts.clamp(members(&object).count(), "minProperties", "maxProperties");
        self.resized_object(facts, &object, size).unwrap_or(object)
    }

    /// Returns an object with exactly `size` members. Keys that nothing requires are removed first.
    pub fn resized_object(&self, facts: &Facts<'a>, object: &Value, size: usize) -> Option<Value> {
        if size > MAX_ITEMS {
            return None;
        }
        let mut object = object.clone();
        while members(&object).count() < size {
            object = self.with_another_member(facts, &object)?;
        }
        while members(&object).count() > size {
            let required = facts.required(&object);
            let (key, _) = members(&object).min_by_key(|(key, _)| required.contains(key))?;
            object = without(&object, key);
        }
        Some(object)
    }

    pub fn with_another_member(&self, facts: &Facts<'a>, object: &Value) -> Option<Value> {
        let declared = facts.all("properties").flat_map(members).map(|(key, _)| key.to_owned());
        let patterns = facts.all("patternProperties").flat_map(members);
        let patterned = patterns.filter_map(|(pattern, _)| self.key_of_pattern(facts, object, pattern));
        let keys = declared.chain(patterned).chain(self.undeclared_key(facts, object));
        keys.filter(|key| object.get(key).is_none()).find_map(|key| self.with_member(facts, object, &key))
    }

    /// The object with a valid value under one more key. It is like the last member if it can be.
    pub fn with_member(&self, facts: &Facts<'a>, object: &Value, key: &str) -> Option<Value> {
        let context = facts.of_member(self.schema, key);
        let is_declared = facts.all("properties").any(|properties| properties.get(key).is_some());
        let like = if is_declared { None } else { members(object).last().map(|(_, member)| member) };
        Some(with(object, key, self.fit(Wish::of(&context), like)?))
    }

    /// A new key that matches one of `patternProperties`.
    pub fn key_of_pattern(&self, facts: &Facts<'a>, object: &Value, pattern: &str) -> Option<String> {
        let count = members(object).count();
        let mut keys = KEY_LENGTHS.into_iter().filter_map(|length| strings::matching(pattern, length, count));
        keys.find(|key| object.get(key).is_none() && self.is_valid_key(facts, key))
    }

    /// A new key that no `properties` or `patternProperties` speaks of.
    pub fn undeclared_key(&self, facts: &Facts<'a>, object: &Value) -> Option<String> {
        let context: Vec<_> = facts.all("propertyNames").collect();
        let mut taken: Vec<Value> = members(object).map(|(key, _)| key.into()).collect();
        for hint in [EXTRA_KEY, "UNEXPECTED", "0", "_", "!"] {
            let wish = Wish { taken: &taken, of_type: Some("string"), ..Wish::of(&context) };
            let key = self.fit(wish, Some(&hint.into()))?;
            if let Some(key) =
                key.as_str().filter(|key| !facts.0.iter().any(|it| self.schema.declares(it, key)))
            {
                return Some(key.into());
            }
            taken.push(key);
        }
        None
    }

    fn is_valid_key(&self, facts: &Facts, key: &str) -> bool {
        facts.all("propertyNames").all(|names| self.matches(names, &key.into()))
    }

    /// Proposes lists: `hint` mended to fit `facts`, and then copies of that with other lengths or items, which may
    /// fail `avoided` or differ from all that are `taken`.
    pub fn lists(
        &self,
        facts: &Facts<'a>,
        avoided: &Facts<'a>,
        taken: &[Value],
        hint: Option<&Value>,
    ) -> Vec<Value> {
        let kept = hint.and_then(Value::as_array).into_iter().flatten().enumerate();
        let mut items: Vec<_> =
            kept.map_while(|(index, item)| self.fit(Wish::of(&facts.of_item(index)), Some(item))).collect();
        for node in facts.0.iter().filter(|node| node.get("contains").is_some()) {
            let count = items.iter().filter(|item| self.matches(&node["contains"], item)).count();
            let least = usize::from(node.get("minContains").is_none());
            let wanted = Facts(vec![node]).clamp(count.max(least), "minContains", "maxContains");
            items = self.with_matches(facts, &items, &node["contains"], wanted).unwrap_or(items);
        }

        let mut sizes = vec![facts.clamp(items.len(), "minItems", "maxItems")];
        if !taken.is_empty() || !avoided.0.is_empty() {
            sizes.extend([sizes[0] + 1, taken.len(), 0]);
            sizes.extend(avoided.numbers("maxItems").map(|most| (most as usize).saturating_add(1)));
        }
        let mut lists: Vec<Value> = sizes
            .into_iter()
            .filter_map(|size| self.resized_list(facts, &items, size))
            .map(Value::from)
            .collect();

        for avoid in avoided.all("contains") {
            lists.extend(self.with_matches(facts, &items, avoid, 0).map(Value::from));
        }
        if !taken.is_empty()
            && let Some(first) = items.first()
        {
            let taken: Vec<_> = taken.iter().map(|list| list[0].clone()).collect();
            let other = self.fit(Wish { taken: &taken, ..Wish::of(&facts.of_item(0)) }, Some(first));
            lists.extend(other.map(|other| json!([&[other], &items[1..]].concat())));
        }
        lists
    }

    /// A list with exactly `size` items.
    pub fn resized_list(&self, facts: &Facts<'a>, items: &[Value], size: usize) -> Option<Vec<Value>> {
        if size > MAX_ITEMS {
            return None;
        }
        let mut items: Vec<_> = items.iter().take(size).cloned().collect();
        // More matches could be too many.
        let limited = facts.0.iter().filter(|node| node.get("maxContains").is_some());
        let avoid: Vec<_> = limited.filter_map(|node| node.get("contains")).collect();
        while items.len() < size {
            let item = self.next_item(facts, &items, None, &avoid);
            items.push(item.or_else(|| self.next_item(facts, &items, None, &[]))?);
        }
        Some(items)
    }

    /// An item to add to a list, as like its last as the schema allows.
    fn next_item(
        &self,
        facts: &Facts<'a>,
        items: &[Value],
        also: Option<&'a Value>,
        avoid: &[&'a Value],
    ) -> Option<Value> {
        let mut context = facts.of_item(items.len());
        context.extend(also);
        let taken = if facts.all("uniqueItems").any(|unique| unique == true) { items } else { &[] };
        self.fit(Wish { avoid, taken, ..Wish::of(&context) }, items.last())
    }

    /// A list in which exactly `count` items match `contains`, and whose length is within its bounds.
    pub fn with_matches(
        &self,
        facts: &Facts<'a>,
        items: &[Value],
        contains: &'a Value,
        count: usize,
    ) -> Option<Vec<Value>> {
        if count > MAX_ITEMS {
            return None;
        }
        let mut missing = count;
        let mut others = facts.clamp(MAX_ITEMS, "", "maxItems").saturating_sub(count);
        let mut list = Vec::new();
        for item in items {
            let room = if self.matches(contains, item) { &mut missing } else { &mut others };
            if *room > 0 {
                *room -= 1;
                list.push(item.clone());
            }
        }
        for _ in 0..missing {
            list.push(self.next_item(facts, &list, Some(contains), &[])?);
        }
        while list.len() < facts.clamp(list.len(), "minItems", "").min(MAX_ITEMS) {
            list.push(self.next_item(facts, &list, None, &[contains])?);
        }
        Some(list)
    }
}
