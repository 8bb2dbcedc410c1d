//! Breaks each constraint of a JSON Schema, and as little else as possible.
//!
//! The code here only proposes values. A proposal breaks a constraint alone when the schema refuses it, and the
//! same schema without that constraint accepts it. Both are for the `jsonschema` crate to say.

mod breaking;
mod checker;
mod constraint;
mod containers;
mod facts;
mod numbers;
mod sample;
mod search;
mod strings;

use std::collections::HashMap;
use std::sync::OnceLock;

use jsonschema::{Draft, Registry};
use regex::Regex;
use serde_json::Value;

use self::checker::Checker;
use self::constraint::Constraint;
use crate::contracts::path::{Place, Step};

pub(super) use self::search::SchemaFault;

/// The schema's own URI. Any will do, since a schema may refer to no other file.
const BASE_URI: &str = "json-schema:///";

/// How many errors of one document name places to blame.
const MAX_BLAMED: usize = 8;

/// A subschema's identity: where it is in memory.
type Address = usize;

fn address(node: &Value) -> Address {
    std::ptr::from_ref(node).addr()
}

/// The operators that break constraints, some of them more than once.
pub(super) fn operators() -> impl Iterator<Item = &'static str> {
    constraint::KEYWORDS.into_iter().map(|(_, operator)| operator).chain(["extra_item", "bad_key"])
}

/// A JSON Schema, indexed.
pub(crate) struct Schema<'a> {
    root: &'a Value,
    draft: Draft,
    /// Each subschema's JSON Pointer.
    pointers: HashMap<Address, String>,
    /// What each subschema's `$ref` and `$dynamicRef` lead to.
    references: HashMap<Address, Vec<&'a Value>>,
    key_patterns: HashMap<&'a str, Regex>,
    constraints: Vec<Constraint<'a>>,
    /// The indexes of each subschema's own constraints.
    constraints_of: HashMap<Address, Vec<usize>>,
    /// The compiled validators: first those that ignore `format`, then those that check it.
    checkers: [OnceLock<Option<Checker>>; 2],
}

impl<'a> Schema<'a> {
    pub fn new(root: &'a Value) -> Self {
        let mut schema = Self {
            root,
            draft: Draft::default().detect(root),
            pointers: HashMap::new(),
            references: HashMap::new(),
            key_patterns: HashMap::new(),
            constraints: Vec::new(),
            constraints_of: HashMap::new(),
            checkers: Default::default(),
        };
        let mut nodes = Vec::new();
        schema.index(root, String::new(), &mut nodes);
        schema.resolve_references(&nodes);
        schema.constraints = constraint::all(&schema);
        for (index, constraint) in schema.constraints.iter().enumerate() {
            schema.constraints_of.entry(address(constraint.node)).or_default().push(index);
        }
        schema
    }

    fn index(&mut self, node: &'a Value, pointer: String, nodes: &mut Vec<&'a Value>) {
        for (key, member) in node.as_object().into_iter().flatten() {
            self.index(member, pointer.clone() + &Place(vec![Step::Key(key.clone())]).pointer(), nodes);
        }
        for (index, item) in node.as_array().into_iter().flatten().enumerate() {
            self.index(item, format!("{pointer}/{index}"), nodes);
        }
        for pattern in node["patternProperties"].as_object().into_iter().flat_map(|patterns| patterns.keys())
        {
            self.key_patterns.extend(Regex::new(pattern).map(|regex| (pattern.as_str(), regex)));
        }
        if node.is_object() || node.is_boolean() {
            self.pointers.insert(address(node), pointer);
            nodes.push(node);
        }
    }

    /// Finds what each reference leads to. One that cannot be followed is no error, and only hides what lies behind
    /// it from the search.
    fn resolve_references(&mut self, nodes: &[&'a Value]) -> Option<()> {
        let by_address: HashMap<_, _> = nodes.iter().map(|&node| (address(node), node)).collect();
        let registry = Registry::new().draft(self.draft).add(BASE_URI, self.root).ok()?.prepare().ok()?;
        let resolver = registry.resolver(jsonschema::uri::from_str(BASE_URI).ok()?);
        let resolver = resolver.in_subresource(self.draft.create_resource_ref(self.root)).ok()?;
        let mut pending = vec![(self.root, resolver)];
        while let Some((node, resolver)) = pending.pop() {
            let references = ["$ref", "$dynamicRef", "$recursiveRef"].map(|keyword| node[keyword].as_str());
            for reference in references.into_iter().flatten() {
                let found = resolver.lookup(reference).ok();
                let target = found.and_then(|found| by_address.get(&address(found.contents())));
                self.references.entry(address(node)).or_default().extend(target);
            }
            let members = node.as_object().into_iter().flat_map(|members| members.values());
            for child in members.chain(node.as_array().into_iter().flatten()) {
                let inner = resolver.in_subresource(self.draft.create_resource_ref(child));
                pending.push((child, inner.unwrap_or_else(|_| resolver.clone())));
            }
        }
        Some(())
    }

    /// The schema as it was written.
    pub fn root(&self) -> &'a Value {
        self.root
    }

    /// The names of the constraints that a report should account for. [`SchemaFault::tests`] counts in this list.
    pub fn constraint_names(&self) -> Vec<String> {
        let listed = self.constraints.iter().take_while(|constraint| constraint.is_listed);
        listed.map(|constraint| constraint.name.clone()).collect()
    }

    /// Calls `found` with each fault that can be made of a valid document.
    pub(super) fn break_each(&self, document: &Value, found: &mut dyn FnMut(SchemaFault)) {
        // A response with a date in another format still tests every other keyword.
        for formats in [true, false] {
            if let Some(checker) = self.checker(formats)
                && checker.whole().is_valid(document)
            {
                return search::run(self, checker, document, found);
            }
        }
    }

    /// The places at which a validator would report what is wrong with a document.
    pub fn blamed(&self, document: &Value) -> Vec<String> {
        let errors =
            self.checker(false).into_iter().flat_map(|checker| checker.whole().iter_errors(document));
        errors
            .take(MAX_BLAMED)
            .map(|error| Place::at(document, error.instance_path().as_str()).to_string())
            .collect()
    }

    fn checker(&self, formats: bool) -> Option<&Checker> {
        self.checkers[usize::from(formats)].get_or_init(|| Checker::new(self, formats)).as_ref()
    }

    fn pointer(&self, node: &Value) -> &str {
        self.pointers.get(&address(node)).map_or("", String::as_str)
    }

    fn targets(&self, node: &Value) -> &[&'a Value] {
        self.references.get(&address(node)).map_or(&[], Vec::as_slice)
    }

    /// Up to draft 7, the keywords beside a `$ref` mean nothing.
    fn is_only_a_reference(&self, node: &Value) -> bool {
        node.get("$ref").is_some() && matches!(self.draft, Draft::Draft4 | Draft::Draft6 | Draft::Draft7)
    }

    fn own_constraints(&self, node: &Value) -> &[usize] {
        self.constraints_of.get(&address(node)).map_or(&[], Vec::as_slice)
    }

    fn key_matches(&self, pattern: &str, key: &str) -> bool {
        self.key_patterns.get(pattern).is_some_and(|regex| regex.is_match(key))
    }
}
