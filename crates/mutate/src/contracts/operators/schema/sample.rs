//! Makes valid values for the parts of a schema that a response does not use, as like the response as can be.

use std::cell::Cell;

use serde_json::Value;

use super::checker::Checker;
use super::facts::{Facts, branches, is_among, members, type_of};
use super::{Schema, numbers, strings};

/// How deep a made value may nest, and how many values may be tried on the way to it.
const MAX_DEPTH: usize = 12;
const MAX_STEPS: usize = 2_000;
/// Mending an object can bring a conditional into play, which then needs mending too.
const ROUNDS: usize = 3;
/// How many branches of a union are tried, and how many near misses are mended further.
const BREADTH: usize = 4;

/// Bounds the walk through references that lead in circles.
const MAX_PARTS: usize = 128;

/// What a value must be.
#[derive(Clone, Copy, Default)]
pub(super) struct Wish<'w, 'a> {
    /// Valid under all of these.
    pub context: &'w [&'a Value],
    /// Valid under none of these.
    pub avoid: &'w [&'a Value],
    /// Equal to none of these.
    pub taken: &'w [Value],
    pub of_type: Option<&'static str>,
}

impl<'w, 'a> Wish<'w, 'a> {
    pub fn of(context: &'w [&'a Value]) -> Self {
        Self { context, ..Self::default() }
    }
}

/// Makes values for a schema. `containers` and `breaking` hold more of its methods.
pub(super) struct Sampler<'s, 'a> {
    pub schema: &'s Schema<'a>,
    pub checker: &'s Checker,
    depth: Cell<usize>,
    steps: Cell<usize>,
}

impl<'s, 'a> Sampler<'s, 'a> {
    pub fn new(schema: &'s Schema<'a>, checker: &'s Checker) -> Self {
        Self { schema, checker, depth: Cell::new(0), steps: Cell::new(0) }
    }

    pub fn matches(&self, node: &Value, value: &Value) -> bool {
        self.checker.matches(self.schema, node, value)
    }

    /// Gathers the subschemas that apply along with `context`, following the branches that `value` takes. Where it
    /// fits no branch, `choice` picks one, the simplest first.
    pub fn facts(&self, context: &[&'a Value], value: Option<&Value>, choice: usize) -> Facts<'a> {
        let mut nodes = context.to_vec();
        for index in 0..MAX_PARTS {
            let Some(&node) = nodes.get(index) else { break };
            let mut next = self.schema.targets(node).to_vec();
            next.extend(branches(node, "allOf"));
            for keyword in ["anyOf", "oneOf"] {
                next.extend(self.branch_taken(branches(node, keyword), &nodes, value, choice));
            }
            if let Some(value) = value {
                next.extend(self.consequence(node, &nodes, value));
                next.extend(triggered_schemas(node, value));
            }
            next.retain(|node| !is_among(node, &nodes));
            nodes.extend(next);
        }
        nodes.retain(|node| !self.schema.is_only_a_reference(node));
        Facts(nodes)
    }

    /// Picks a branch of a union, unless one is among the `known` subschemas already.
    fn branch_taken(
        &self,
        union: &'a [Value],
        known: &[&Value],
        value: Option<&Value>,
        choice: usize,
    ) -> Option<&'a Value> {
        if union.is_empty() || union.iter().any(|branch| is_among(branch, known)) {
            return None;
        }
        let mut options: Vec<_> = union.iter().collect();
        options.sort_by_key(|option| self.schema.width(option));
        let taken = options.iter().find(|option| value.is_some_and(|value| self.matches(option, value)));
        Some(taken.unwrap_or(&options[choice % options.len()]))
    }

    /// Returns the `then` or the `else` of a subschema, whichever applies to a value.
    fn consequence(&self, node: &'a Value, known: &[&Value], value: &Value) -> Option<&'a Value> {
        let condition = node.get("if")?;
        if node.get("else").is_some_and(|other| is_among(other, known)) {
            return None;
        }
        let holds = is_among(condition, known) || self.matches(condition, value);
        node.get(if holds { "then" } else { "else" })
    }

    /// Returns a value that meets a wish: `hint` itself, or one near it.
    pub fn fit(&self, wish: Wish<'_, 'a>, hint: Option<&Value>) -> Option<Value> {
        let depth = self.depth.get();
        if depth == 0 {
            self.steps.set(0);
        }
        if depth == MAX_DEPTH || wish.context.iter().any(|node| **node == false) {
            return None;
        }
        self.depth.set(depth + 1);
        let found = self.mend(wish, hint, ROUNDS);
        self.depth.set(depth);
        found
    }

    /// Tries the proposals near `hint`, and then mends the near misses among them for up to `rounds` rounds.
    fn mend(&self, wish: Wish<'_, 'a>, hint: Option<&Value>, rounds: usize) -> Option<Value> {
        if hint.is_some_and(|hint| self.meets(wish, hint)) {
            return hint.cloned();
        }
        if rounds == 0 || self.steps.replace(self.steps.get() + 1) >= MAX_STEPS {
            return None;
        }
        let mut near_misses = Vec::new();
        for choice in 0..BREADTH {
            let facts = self.facts(wish.context, hint, choice);
            for proposal in self.proposals(&facts, wish, hint) {
                if self.meets(wish, &proposal) {
                    return Some(proposal);
                }
                let is_conditional = facts.all("if").next().is_some();
                let may_be_mended = proposal.is_object() || proposal.is_array() || is_conditional;
                if may_be_mended && Some(&proposal) != hint && !near_misses.contains(&proposal) {
                    near_misses.push(proposal);
                }
            }
            // Another choice makes a difference only in a union.
            if !facts.0.iter().any(|node| is_open_union(node, wish.context)) {
                break;
            }
        }
        near_misses.iter().take(BREADTH).find_map(|near| self.mend(wish, Some(near), rounds - 1))
    }

    fn meets(&self, wish: Wish, value: &Value) -> bool {
        wish.of_type.is_none_or(|name| name == type_of(value))
            && !wish.taken.contains(value)
            && wish.context.iter().all(|node| self.matches(node, value))
            && !wish.avoid.iter().any(|node| self.matches(node, value))
    }

    /// Values that may meet a wish, the likeliest first. They are made only as they are asked for.
    pub fn proposals<'p>(
        &'p self,
        facts: &'p Facts<'a>,
        wish: Wish<'p, 'a>,
        hint: Option<&'p Value>,
    ) -> impl Iterator<Item = Value> + 'p {
        let mut types: Vec<_> =
            facts.types().filter(|&name| wish.of_type.is_none_or(|it| it == name)).collect();
        types.sort_by_key(|&name| Some(name) != hint.map(type_of));
        let variety = wish.taken.len();
        let of_type = move |name| {
            let hint = hint.filter(|hint| type_of(hint) == name);
            // The edges of what must be avoided are as good a guess as those of what must be met.
            let avoided = Facts(wish.avoid.iter().copied().chain(facts.all("not")).collect());
            match name {
                "string" => strings::samples(facts, hint.and_then(Value::as_str), variety),
                "number" => numbers::samples(facts, &avoided, hint.and_then(Value::as_f64), variety),
                "boolean" => vec![true.into(), false.into()],
                "object" => self.objects(facts, &avoided, wish.taken, hint),
                "array" => self.lists(facts, &avoided, wish.taken, hint),
                _ => vec![Value::Null],
            }
        };
        // A default of null would leave the rest of an optional field's constraints out of reach.
        let offered = facts.offered().filter(|value| !value.is_null()).cloned();
        offered.chain(types.into_iter().flat_map(of_type))
    }
}

/// Whether a subschema is a union of which `context` fixes no branch.
fn is_open_union(node: &Value, context: &[&Value]) -> bool {
    let mut options = branches(node, "anyOf").iter().chain(branches(node, "oneOf")).peekable();
    options.peek().is_some() && !options.any(|option| is_among(option, context))
}

/// Returns the subschemas that apply because an object has some key.
fn triggered_schemas<'a>(node: &'a Value, object: &Value) -> impl Iterator<Item = &'a Value> {
    let dependents = members(&node["dependentSchemas"]).chain(members(&node["dependencies"]));
    // A list under `dependencies` names keys, and is no subschema.
    let triggered =
        dependents.filter(|(trigger, dependent)| !dependent.is_array() && object.get(trigger).is_some());
    triggered.map(|(_, dependent)| dependent)
}
