//! Operators that a profile declares.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

use super::{Edit, Lane, Subject, Target, Variant};
use crate::contracts::json::{self, Parts, brief, plain, quote};
use crate::contracts::path::{Operand, Path, Place};
use crate::contracts::text::nfd;

const MAX_REPEATS: usize = 100;

/// One fault or control.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Operator {
    lane: Lane,
    /// What it changes in the output.
    path: Path,
    change: Change,
    /// Makes a case of each value that the path selects. Default: one case that changes them all.
    #[serde(default)]
    each: bool,
    /// Required in the exact and heuristic lanes. In the schema lane it defaults to `invalid_structure`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<TargetSpec>,
}

/// `rule/code/scope`, `invalid_structure`, or `here` for any violation at the changed path.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct TargetSpec(
    #[schemars(regex(pattern = r"^(invalid_structure|here|[^/]+/[^/]+/.+)$"))] String,
);

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Change {
    /// Puts this value there.
    Set(Value),
    /// Puts this text there unquoted, valid JSON or not.
    Raw(String),
    /// Puts a value from elsewhere there.
    Copy(Operand),
    /// Adds to a number.
    Add(Number),
    /// Removes the key or item.
    Remove,
    /// Renames the key.
    Rename(String),
    /// Reverses a list.
    Reverse,
    /// Puts a text there several times over.
    Repeat {
        text: Operand,
        #[schemars(range(min = 1, max = 100))]
        times: usize,
    },
    /// Adds words before a text.
    Prepend(Insertion),
    /// Adds words after a text.
    Append(Insertion),
    /// Wraps a text in whitespace, and widens the whitespace inside it.
    PadWhitespace,
    /// Decomposes a text into Unicode NFD.
    Nfd,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Insertion {
    text: Wording,
    /// Takes the place of `{}` in the text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    with: Option<Operand>,
    /// Added to that value first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    plus: Option<Number>,
}

/// One text, or one for each language. A record with no language gets the first.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "text is a string, or a string for each language such as {en: ..., es: ...}")]
enum Wording {
    Any(String),
    ByLanguage(IndexMap<String, String>),
}

impl Operator {
    pub(crate) fn validate(&self, name: &str) -> Result<(), String> {
        let target = self.target.as_ref().map(|target| target.0.as_str());
        let is_triple = |target: &str| target.splitn(3, '/').filter(|part| !part.is_empty()).count() == 3;
        Err(match (self.lane, target, &self.change) {
            _ if name.is_empty() || name.contains('/') => {
                "an operator's name cannot be empty or hold `/`".into()
            }
            (Lane::Exact | Lane::Heuristic, None, _) => {
                "a fault in this lane needs a target, such as rule/CODE/scope; without one it is a challenge"
                    .into()
            }
            (Lane::Control, Some(_), _) => "a control has no target, since it must be accepted".into(),
            (_, Some(target), _) if !matches!(target, "invalid_structure" | "here") && !is_triple(target) => {
                format!("the target `{target}` is not rule/CODE/scope, invalid_structure or here")
            }
            (_, _, Change::Repeat { times, .. }) if !(1..=MAX_REPEATS).contains(times) => {
                format!("times is from 1 to {MAX_REPEATS}")
            }
            _ => return Ok(()),
        })
    }

    fn target(&self, places: &[(Place, &Value)]) -> Option<Target> {
        match self.target.as_ref().map(|target| target.0.as_str()) {
            None => (self.lane == Lane::Schema).then_some(Target::Structure),
            Some("invalid_structure") => Some(Target::Structure),
            Some("here") => Some(Target::At(places.iter().map(|(place, _)| place.to_string()).collect())),
            Some(violation) => Some(Target::Violation(violation.into())),
        }
    }

    /// Makes the cases of this operator. `inherited` is the same operator as the parent profile has it.
    pub(crate) fn apply(&self, name: &str, inherited: &Self, subject: &Subject) -> Vec<Variant> {
        let mut places = self.path.locate(&subject.value);
        places.sort_by(|left, right| left.0.cmp(&right.0));
        places.dedup_by(|left, right| left.0 == right.0);
        let variant = |places: &[(Place, &Value)], pointer| Variant {
            origin: Vec::new(),
            operator: name.into(),
            pointer,
            path: self.path.to_string(),
            lane: self.lane,
            target: self.target(places),
            parent_target: inherited.target(places),
            edits: self.edits(places, subject),
        };
        if self.each && !places.is_empty() {
            places.chunks(1).map(|one| variant(one, one[0].0.pointer())).collect()
        } else {
            vec![variant(&places, String::new())]
        }
    }

    /// Returns the edits that change these places, or why the response has no such variant.
    fn edits(&self, places: &[(Place, &Value)], subject: &Subject) -> Result<Vec<Edit>, String> {
        if places.is_empty() {
            return Err(format!("nothing at {}", self.path));
        }
        let edits = places.iter().map(|(place, value)| self.change.edit(place, value, subject));
        let mut edits = edits.collect::<Result<Vec<_>, _>>()?;
        edits.sort_by_key(|edit| edit.range.start);
        if matches!(self.change, Change::Remove) {
            edits = join_removals(edits, subject.text);
        }
        if edits.windows(2).any(|pair| pair[0].range.end > pair[1].range.start) {
            return Err(format!("{} selects one value inside another", self.path));
        }
        if json::parse(&Edit::apply(&edits, subject.text)).is_ok_and(|value| value == subject.value) {
            return Err("no change".into());
        }
        let edits = subject.in_whole(edits);
        // `set: 7` leaves the prose "7" as it was.
        if !subject.form.is_bare() && Edit::apply(&edits, subject.whole) == subject.whole {
            return Err("no change".into());
        }
        Ok(edits)
    }
}

/// Merges adjacent removals, so that the commas stay valid. At the end of a list, the comma before is removed.
fn join_removals(edits: Vec<Edit>, text: &str) -> Vec<Edit> {
    let mut joined: Vec<Edit> = Vec::new();
    for edit in edits {
        match joined.last_mut() {
            Some(last) if last.range.end >= edit.range.start => {
                last.range.end = last.range.end.max(edit.range.end)
            }
            _ => joined.push(edit),
        }
    }
    for Edit { range, .. } in &mut joined {
        if text[range.end..].trim_start().starts_with([']', '}'])
            && let Some(before) = text[..range.start].trim_end().strip_suffix(',')
        {
            range.start = before.len();
        }
    }
    joined
}

impl Change {
    fn edit(&self, place: &Place, value: &Value, subject: &Subject) -> Result<Edit, String> {
        let unfit = |what: &str| format!("{place} is not {what}");
        let text = || value.as_str().ok_or_else(|| unfit("text"));
        let insert = match self {
            Self::Remove => return subject.remove(place).ok_or_else(|| unfit("a key or an item")),
            Self::Rename(key) => {
                return subject.rename(place, key).ok_or_else(|| unfit("a key that can take that name"));
            }
            Self::Set(value) => value.to_string(),
            Self::Raw(text) => text.clone(),
            Self::Copy(operand) => read(operand, subject)?.to_string(),
            Self::Add(amount) => sum(value, amount).ok_or_else(|| unfit("a number"))?,
            Self::Reverse => match subject.outline.find(&place.0).map(|node| &node.parts) {
                Some(Parts::List(items)) => {
                    let reversed: Vec<_> = items.iter().rev().map(|item| item.source(subject.text)).collect();
                    format!("[{}]", reversed.join(","))
                }
                _ => return Err(unfit("a list")),
            },
            Self::Repeat { text, times } => quote(&vec![plain(&read(text, subject)?); *times].join(" ")),
            Self::Prepend(insertion) => quote(&(insertion.words(subject)? + text()?)),
            Self::Append(insertion) => quote(&format!("{}{}", text()?, insertion.words(subject)?)),
            Self::PadWhitespace => quote(&format!("\n  {}\t \n", text()?.replace(' ', "   "))),
            Self::Nfd => quote(&nfd(text()?)),
        };
        subject.replace(place, insert).ok_or_else(|| unfit("there"))
    }
}

impl Insertion {
    fn words(&self, subject: &Subject) -> Result<String, String> {
        let text = match (&self.text, &subject.capture.language) {
            (Wording::Any(text), _) => text,
            (Wording::ByLanguage(texts), None) => texts.values().next().ok_or("the operator has no text")?,
            (Wording::ByLanguage(texts), Some(language)) => {
                let primary = language.split(['-', '_']).next().unwrap_or_default().to_lowercase();
                let text = texts.get(language).or(texts.get(&primary));
                text.ok_or_else(|| format!("the operator has no text in {language:?}"))?
            }
        };
        let Some(operand) = &self.with else { return Ok(text.clone()) };
        let value = read(operand, subject)?;
        let filling = match &self.plus {
            Some(amount) => {
                sum(&value, amount).ok_or_else(|| format!("{} is not a number", brief(&value)))?
            }
            None => plain(&value),
        };
        Ok(text.replace("{}", &filling))
    }
}

fn read(operand: &Operand, subject: &Subject) -> Result<Value, String> {
    operand.read(&subject.value, &subject.capture.state).ok_or_else(|| format!("{operand} is missing"))
}

/// The sum as JSON text. Integers stay integers, and decimals gain no stray digits.
pub(super) fn sum(value: &Value, amount: &Number) -> Option<String> {
    let value = value.as_number()?;
    if let Some((value, amount)) = value.as_i128().zip(amount.as_i128()) {
        return Some((value + amount).to_string());
    }
    // A double holds 15 decimal digits for certain.
    let rounded: f64 = format!("{:.14e}", value.as_f64()? + amount.as_f64()?).parse().ok()?;
    Number::from_f64(rounded).map(|sum| sum.to_string())
}
