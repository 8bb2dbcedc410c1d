//! Finds amounts of the state's numeric fields in prose, and compares them with the state.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::number::{self, Number};
use super::phrases;
use super::sentence::{Phrase, Sentence, sentences};
use super::vocabulary::{
    AMOUNT_VERBS, AUXILIARIES, CONJUNCTIONS, COUNTERFACTUALS, DETERMINERS, FILLERS, HOLDING, LABELS,
    PREPOSITIONS, UNITS, Words,
};
use crate::rules::{Check, Context, Findings, Scope};

/// How many words a number may stand from the name of what it counts.
const NOUN_PHRASE: usize = 4;
/// How far back a clause is followed. It keeps the work linear in text without punctuation.
const CLAUSE: usize = 24;

/// An amount of a numeric state field that the prose states, in digits or in English or Spanish words, is the
/// value before, the value after, or the change between them. Code: PROSE_QUANTITY_MISMATCH.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Quantities {
    #[schemars(length(min = 1))]
    scopes: Vec<Scope>,
    /// For a field of the state, what else prose calls it.
    #[serde(default)]
    names: IndexMap<String, Vec<String>>,
}

struct Field<'a> {
    key: &'a str,
    names: Vec<Phrase>,
    allowed: Vec<f64>,
}

impl Quantities {
    fn fields<'a>(&self, before: Option<&'a Value>, after: &[&'a Value]) -> Vec<Field<'a>> {
        let mut fields: IndexMap<&str, Vec<f64>> = IndexMap::new();
        let states = before.iter().chain(after).filter_map(|state| state.as_object());
        for (key, value) in states.flatten() {
            let Some(value) = value.as_f64() else { continue };
            fields.entry(key).or_default().push(value);
        }
        let field = |(key, mut allowed): (&'a str, Vec<f64>)| {
            if let Some(start) = before.and_then(|before| before[key].as_f64()) {
                allowed.extend(after.iter().filter_map(|after| Some((after[key].as_f64()? - start).abs())));
            }
            Field { key, names: phrases(key, self.names.get(key)), allowed }
        };
        fields.into_iter().map(field).collect()
    }
}

impl Check for Quantities {
    fn code(&self) -> &'static str {
        "PROSE_QUANTITY_MISMATCH"
    }

    fn scopes(&self) -> Option<Vec<&Scope>> {
        Some(self.scopes.iter().collect())
    }

    fn check(&self, context: &Context, findings: &mut Findings) {
        for passage in context.passages(&self.scopes, findings) {
            let fields = self.fields(context.before(&passage), &context.after(&passage));
            if fields.is_empty() {
                findings.undetermined(&passage.scope, "its state has no numeric field".into());
            }
            // A number with no noun refers to the field that was mentioned last.
            let mut topic = None;
            for sentence in &sentences(passage.text) {
                let reading = Reading::new(sentence, &fields);
                let numbers = if sentence.says(0..sentence.words.len(), COUNTERFACTUALS) {
                    vec![]
                } else {
                    number::find(sentence)
                };
                for number in numbers {
                    let Some(field) = reading.counted(&number, topic).map(|index| &fields[index]) else {
                        continue;
                    };
                    if !is_true(sentence, &number, &field.allowed) {
                        let quoted =
                            sentence.quote(number.words.start.saturating_sub(3)..number.words.end + 2);
                        let allowed: Vec<_> = field.allowed.iter().map(f64::to_string).collect();
                        let message = format!(
                            "says {quoted}, but the state allows {} for {}",
                            allowed.join(", "),
                            field.key
                        );
                        findings.violated(&passage.scope, message);
                    }
                }
                topic = reading.named.iter().flatten().next_back().map(|name| name.field).or(topic);
            }
        }
    }
}

/// Whether some allowed value makes the statement true. A bound or a denial is not an exact amount.
fn is_true(sentence: &Sentence, number: &Number, allowed: &[f64]) -> bool {
    let start = number.words.start - usize::from(sentence.before(number.words.start, 1) == "a");
    let holds: fn(f64, f64) -> bool = match [3, 2, 1].map(|distance| sentence.before(start, distance)) {
        [_, _, "not" | "no" | "ni"] | [_, "not" | "no", "have" | "be" | "son" | "tienes" | "tiene"] => {
            return true;
        }
        ["no", "more", "than"] | ["no", "mas", "de"] | [_, "at", "most"] | [_, "como", "maximo"] => {
            |actual, stated| actual <= stated
        }
        ["no", "less" | "fewer", "than"]
        | [_, "at", "least"]
        | [_, "al" | "lo", "menos"]
        | [_, "como", "minimo"] => |actual, stated| actual >= stated,
        [_, "more", "than"] | [_, "mas", "de"] | [_, _, "above"] => |actual, stated| actual > stated,
        [verb, _, "over"] | [_, verb, "over"] if verb.starts_with("hand") => equal,
        [_, _, "over"] => |actual, stated| actual > stated,
        [_, "less" | "fewer", "than"] | [_, "menos", "de"] | [_, _, "under" | "below"] => {
            |actual, stated| actual < stated
        }
        _ => equal,
    };
    number.readings.iter().any(|&stated| allowed.iter().any(|&actual| holds(actual.abs(), stated)))
}

fn equal(actual: f64, stated: f64) -> bool {
    (actual - stated).abs() <= 1e-9 * stated.max(1.0)
}

#[derive(Clone, Copy)]
struct Name {
    field: usize,
    end: usize,
}

/// A sentence, and for each word the field whose name starts there.
struct Reading<'a> {
    sentence: &'a Sentence,
    named: Vec<Option<Name>>,
}

impl<'a> Reading<'a> {
    fn new(sentence: &'a Sentence, fields: &[Field]) -> Self {
        let name = |at| {
            let names = fields.iter().enumerate();
            let found = names.filter_map(|(field, known)| {
                Some(Name { field, end: sentence.phrase_at(at, &known.names)? })
            });
            found.max_by_key(|name| name.end)
        };
        Self { sentence, named: (0..sentence.words.len()).map(name).collect() }
    }

    fn name_at(&self, index: usize) -> Option<Name> {
        self.named.get(index).copied().flatten()
    }

    /// The field that a number counts, if any.
    fn counted(&self, number: &Number, topic: Option<usize>) -> Option<usize> {
        if self.is_label(number) {
            return None;
        }
        let first = self.sentence.word(number.words.start);
        let next = self.sentence.word(number.words.end);
        let is_alone = number.words.len() == 1;
        // "un crédito" is as often "a credit" as "one credit".
        if is_alone && matches!(first, "un" | "una") {
            let is_one = matches!(next, "solo" | "sola" | "unico" | "unica")
                || matches!(
                    self.sentence.before(number.words.start, 1),
                    "solo" | "solamente" | "exactamente" | "queda"
                );
            return self.named_after(number).filter(|_| is_one);
        }
        let is_pronoun = is_alone
            && matches!(first, "one" | "uno")
            && !matches!(self.sentence.before(number.words.start, 1), "to" | "at" | "is" | "a" | "en" | "es");
        self.named_after(number).or_else(|| self.named_before(number, topic).filter(|_| !is_pronoun))
    }

    /// Whether the number is part of a code, a price, a time, a date, a range or a percentage.
    fn is_label(&self, number: &Number) -> bool {
        let sentence = self.sentence;
        let start = number.words.start;
        let end = number.words.end;
        let is_digits = |word: &str| word.starts_with(|first: char| first.is_ascii_digit());
        let links = |mark: &str| matches!(mark, ":" | "/" | "-" | "–");
        let previous = sentence.before(start, 1);
        LABELS.has(previous)
            || matches!(previous, "#" | "$" | "€" | "£")
            || matches!(sentence.word(end), "%" | "€" | "percent")
            || (sentence.is_glued(start) && previous.starts_with(char::is_alphabetic))
            || (sentence.is_glued(start) && previous == "-" && sentence.is_glued(start - 1))
            || (sentence.is_glued(start) && links(previous) && is_digits(sentence.before(start, 2)))
            || (sentence.is_glued(end) && links(sentence.word(end)) && is_digits(sentence.word(end + 1)))
    }

    /// "130 credits", "130 shiny store credits", "130 of your credits", "diez unidades de crédito".
    fn named_after(&self, number: &Number) -> Option<usize> {
        let is_plural =
            |word: &str| word.ends_with('s') && !matches!(word, "bonus" | "mas" | "menos" | "less");
        let mut partitive = false;
        for at in (number.words.end..).take(NOUN_PHRASE) {
            let word = self.sentence.word(at);
            if let Some(name) = self.name_at(at) {
                // In "two credit cards" the name only describes another noun.
                let following = self.sentence.word(name.end);
                let describes = !is_plural(self.sentence.word(name.end - 1))
                    && is_plural(following)
                    && !is_grammar(following)
                    && !UNITS.has(following)
                    && self.name_at(name.end).is_none();
                return (!describes).then_some(name.field);
            }
            let links = matches!(word, "of" | "de" | "in" | "en")
                && (at == number.words.end || UNITS.has(self.sentence.before(at, 1)));
            partitive |= links;
            let describes = word.starts_with(char::is_alphabetic) && !is_plural(word) && !is_structure(word);
            let is_adjective = matches!(word, "nuevos" | "nuevas" | "valiosos" | "miseros");
            if !(links
                || describes
                || is_adjective
                || UNITS.has(word)
                || (partitive && DETERMINERS.has(word)))
            {
                break;
            }
        }
        None
    }

    /// "credits: 130", "a balance of 130", "bringing the total to thirty".
    fn named_before(&self, number: &Number, topic: Option<usize>) -> Option<usize> {
        let sentence = self.sentence;
        let start = number.words.start;
        let reach = start.saturating_sub(CLAUSE)..start;
        let nearest = reach.clone().rev().find_map(|at| self.name_at(at));
        let previous = sentence.before(start, 1);
        if nearest.is_some_and(|name| name.end + 1 == start) && matches!(previous, "of" | "de") {
            return nearest.map(|name| name.field);
        }

        // Otherwise the number must have no noun of its own.
        let next = sentence.word(number.words.end + usize::from(UNITS.has(sentence.word(number.words.end))));
        let is_year = number.readings.iter().all(|year| (1900.0..2100.0).contains(year))
            && matches!(previous, "in" | "en" | "since" | "until" | "desde" | "hasta");
        if !is_grammar(next) || matches!(next, "of" | "de" | "am") || DETERMINERS.has(previous) || is_year {
            return None;
        }
        let is_verb = |at, verbs: &Words| verbs.iter().any(|verb| sentence.inflects(at, verb));
        let is_neutral =
            |at| is_grammar(sentence.word(at)) || is_verb(at, &AMOUNT_VERBS) || is_verb(at, &HOLDING);
        let follows_name = nearest.is_some_and(|name| name.end == start);
        if start > 0 && !follows_name && !is_neutral(start - 1) {
            return None;
        }

        // And its clause must not be about something else.
        let opening = reach.clone().rev().find(|&at| CONJUNCTIONS.has(sentence.word(at)));
        let mut clause = opening.map_or(reach.start, |at| at + 1)..start;
        let is_about_it = nearest.is_some_and(|name| name.end > clause.start)
            || clause.clone().any(|at| is_verb(at, &HOLDING))
            || clause.all(is_neutral);
        let later = || (start..).take(CLAUSE).find_map(|at| self.name_at(at));
        nearest.or_else(later).map(|name| name.field).or(topic).filter(|_| is_about_it)
    }
}

/// A word that ends a noun phrase.
fn is_structure(word: &str) -> bool {
    [&CONJUNCTIONS, &PREPOSITIONS, &DETERMINERS, &AUXILIARIES].iter().any(|words| words.has(word))
}

/// A mark, or a word that names nothing.
fn is_grammar(word: &str) -> bool {
    !word.starts_with(char::is_alphanumeric) || is_structure(word) || FILLERS.has(word)
}
