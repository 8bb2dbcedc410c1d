//! Finds amounts of the state's numeric fields in prose, and compares them with the state.

use indexmap::{IndexMap, IndexSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::mood::{CLAUSE, Mood, clause};
use super::number::{self, Number};
use super::phrases;
use super::role::{self, Role};
use super::sentence::{Phrase, Sentence, is_digits, sentences};
use super::vocabulary::{
    AMOUNT_VERBS, AUXILIARIES, CONJUNCTIONS, DETERMINERS, FILLERS, HOLDING, LABELS, MONEY, PREPOSITIONS,
    UNITS, Words,
};
use crate::contracts::rules::{Check, Context, Findings, Scope};

/// How many words a number may stand from the name of what it counts.
const NOUN_PHRASE: usize = 4;

/// An amount of a numeric state field that the prose states, in digits or in English or Spanish words, is the
/// value before, the value after, or the change between them, whichever the sentence speaks of. Code: PROSE_QUANTITY_MISMATCH.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Quantities {
    #[schemars(length(min = 1))]
    scopes: Vec<Scope>,
    /// For a field of the state, what else prose calls it.
    #[serde(default)]
    names: IndexMap<String, Vec<String>>,
}

/// A numeric field of the state.
struct Field<'a> {
    key: &'a str,
    names: Vec<Phrase>,
    /// "Seats are $15" gives no number of seats.
    may_be_money: bool,
    before: Option<f64>,
    /// Its value after, in each branch that the text speaks of.
    after: Vec<f64>,
}

impl Field<'_> {
    /// The amounts that are true in a role.
    fn allowed(&self, role: Role) -> Vec<f64> {
        let changes =
            self.before.iter().flat_map(|before| self.after.iter().map(move |after| after - before));
        let after = self.after.iter().copied();
        // A text about several branches is written before the choice, and its "now" is the value before.
        let role = if self.after.len() == 1 && self.before.is_some() { role } else { Role::Any };
        match role {
            Role::Any => after.chain(changes).chain(self.before).collect(),
            Role::Present => after.chain(changes).collect(),
            Role::After => after.collect(),
            Role::Rise => changes.filter(|change| *change >= 0.0).collect(),
            Role::Fall => changes.filter(|change| *change <= 0.0).collect(),
        }
    }

    fn contradiction(&self, quoted: &str) -> String {
        let after: Vec<_> = self.after.iter().map(f64::to_string).collect();
        let before = self.before.map_or("is".into(), |before| format!("goes from {before} to"));
        format!("says {quoted}, but {} {before} {}", self.key, after.join(" or "))
    }
}

impl Quantities {
    fn fields<'a>(&self, before: Option<&'a Value>, after: &[&'a Value]) -> Vec<Field<'a>> {
        let states = before.iter().chain(after).filter_map(|state| state.as_object());
        let keys: IndexSet<_> =
            states.flatten().filter(|(_, value)| value.is_number()).map(|(key, _)| key).collect();
        keys.into_iter().map(|key| self.field(key, before, after)).collect()
    }

    fn field<'a>(&self, key: &'a str, before: Option<&Value>, after: &[&Value]) -> Field<'a> {
        let names = phrases(key, self.names.get(key));
        let own_words = &names[0].0;
        let is_count =
            own_words.iter().any(|word| word.ends_with('s') && !word.ends_with("us") && !MONEY.has(word));

        let before = before.and_then(|before| before[key].as_f64());
        let mut after: Vec<_> = after.iter().filter_map(|after| after[key].as_f64()).collect();
        // A field that no branch names keeps its value.
        if after.is_empty() {
            after.extend(before);
        }
        Field { key, may_be_money: !is_count, names, before, after }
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
                let reading = NamedSentence::new(sentence, &fields);
                let mood = Mood::of(sentence);
                if !mood.is_idle {
                    let numbers = number::find(sentence);
                    let faults = numbers.iter().filter_map(|number| reading.fault(&mood, number, topic));
                    for fault in faults.chain(reading.false_zeros()) {
                        findings.violated(&passage.scope, fault);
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

/// A field's name in a sentence: the field's index, and the index of the word after the name.
#[derive(Clone, Copy)]
struct FieldName {
    field: usize,
    end: usize,
}

/// A sentence, and for each word the field whose name starts there.
struct NamedSentence<'a> {
    sentence: &'a Sentence,
    fields: &'a [Field<'a>],
    named: Vec<Option<FieldName>>,
}

impl<'a> NamedSentence<'a> {
    fn new(sentence: &'a Sentence, fields: &'a [Field]) -> Self {
        let name = |at| {
            let names = fields.iter().enumerate();
            let found = names.filter_map(|(field, known)| {
                Some(FieldName { field, end: sentence.phrase_at(at, &known.names)? })
            });
            found.max_by_key(|name| name.end)
        };
        Self { sentence, fields, named: (0..sentence.words.len()).map(name).collect() }
    }

    fn name_at(&self, index: usize) -> Option<FieldName> {
        self.named.get(index).copied().flatten()
    }

    /// The field that a number counts, if any.
    fn counted(&self, number: &Number, topic: Option<usize>) -> Option<usize> {
        if self.is_label(number) {
            return None;
        }
        if number.is_money {
            return self.paid(number);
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
            return if is_one { self.named_after(number) } else { None };
        }
        let is_pronoun = is_alone
            && matches!(first, "one" | "uno")
            && !matches!(self.sentence.before(number.words.start, 1), "to" | "at" | "is" | "a" | "en" | "es");
        match self.named_after(number) {
            None if !is_pronoun => self.named_before(number, topic),
            named => named,
        }
    }

    /// The field that an amount of money is: "a $40 refund", "refunded $40", "the balance on your account is $80".
    fn paid(&self, number: &Number) -> Option<usize> {
        let clause = clause(self.sentence, number.words.start);
        let name =
            self.money_after(number, clause.end).or_else(|| self.money_before(number, clause.start))?;
        Some(name.field)
    }

    /// Returns the name that starts at a word, if its field may be money.
    fn money_at(&self, at: usize) -> Option<FieldName> {
        self.name_at(at).filter(|name| self.fields[name.field].may_be_money)
    }

    fn money_after(&self, number: &Number, clause_end: usize) -> Option<FieldName> {
        let end = number.words.end;
        // The currency may itself be the field's name.
        let (at, name) =
            (end - 1..clause_end.min(end + NOUN_PHRASE)).find_map(|at| Some((at, self.money_at(at)?)))?;
        let is_linked = (end..at).map(|at| self.sentence.word(at)).all(|word| {
            AUXILIARIES.has(word)
                || FILLERS.has(word)
                || matches!(word, "in" | "of" | "de" | "en" | "as" | "a")
        });
        is_linked.then_some(name)
    }

    fn money_before(&self, number: &Number, clause_start: usize) -> Option<FieldName> {
        let sentence = self.sentence;
        let start = number.words.start;
        // "The $15 fee" is some other amount, unless the fee is the field.
        let has_article = DETERMINERS.has(sentence.before(start, 1)) || sentence.before(start, 1) == "a";
        if has_article && !is_grammar(sentence.word(number.words.end)) {
            return None;
        }

        let name = (clause_start..start).rev().find_map(|at| self.money_at(at))?;
        let is_neutral = |at| is_grammar(sentence.word(at)) || sentence.has_verb(at..at + 1, &AMOUNT_VERBS);
        // Other words may describe the name: "the balance on your account", "el saldo pendiente". A verb must then
        // lead on to the amount.
        let has_complement =
            PREPOSITIONS.has(sentence.word(name.end)) || (sentence.is_spanish && is_neutral(name.end + 1));
        let follows_verb = sentence.has_any(start.saturating_sub(2)..start, &AUXILIARIES);
        ((name.end..start).all(is_neutral) || (has_complement && follows_verb)).then_some(name)
    }

    /// What is wrong with a number, if it is an amount of a field and not a true one.
    fn fault(&self, mood: &Mood, number: &Number, topic: Option<usize>) -> Option<String> {
        let sentence = self.sentence;
        let is_name = |at: usize| {
            (at.saturating_sub(3)..=at).any(|from| self.name_at(from).is_some_and(|name| name.end > at))
        };
        let field = &self.fields[self.counted(number, topic)?];
        if role::is_general(sentence, mood, number, &is_name) {
            return None;
        }
        let role = role::of(sentence, number);
        // In "your balance after the refund is 80", the nearest name is not the subject.
        let mut candidates = vec![field];
        if number.is_money || self.named_after(number).is_none() {
            let names = clause(sentence, number.words.start).filter_map(|at| self.name_at(at));
            candidates.extend(names.map(|name| &self.fields[name.field]));
        }
        if candidates.iter().any(|field| is_true(sentence, number, &field.allowed(role))) {
            return None;
        }
        Some(field.contradiction(&sentence.quote(number.words.start.saturating_sub(3)..number.words.end + 2)))
    }

    /// What is wrong with each claim that none of a field is left.
    fn false_zeros(&self) -> impl Iterator<Item = String> {
        self.named.iter().enumerate().filter_map(|(at, name)| {
            let name = (*name)?;
            let field = &self.fields[name.field];
            let is_false = !field.after.contains(&0.0) && role::says_none(self.sentence, at..name.end);
            is_false.then(|| field.contradiction(&self.sentence.quote(clause(self.sentence, at))))
        })
    }

    /// Whether the number is part of a code, a time, a date, a range or a percentage.
    fn is_label(&self, number: &Number) -> bool {
        let sentence = self.sentence;
        let start = number.words.start;
        let end = number.words.end;
        let links = |mark: &str| matches!(mark, ":" | "/" | "-" | "–");
        let previous = sentence.before(start, 1);
        // "Invoice 8841" and "n.º 8841". An amount that large has a currency, a noun or a word that leads to it.
        let is_serial = number.words.len() == 1
            && sentence.word(start).len() >= 4
            && sentence.word(start).bytes().all(|byte| byte.is_ascii_digit())
            && self.name_at(end).is_none()
            && (matches!(previous, "" | "o" | "no" | "number" | "numero")
                || !is_grammar(previous) && self.name_at(start - 1).is_some());
        (LABELS.has(previous) && !number.is_money && self.name_at(end).is_none())
            || previous == "#"
            || is_serial
            || sentence.says(end..end + 1, &["%", "percent", "por ciento"])
            || (sentence.is_glued(start) && previous.starts_with(char::is_alphabetic))
            || (sentence.is_glued(start) && previous == "-" && sentence.is_glued(start - 1))
            || (sentence.is_glued(start) && links(previous) && is_digits(sentence.before(start, 2)))
            || (sentence.is_glued(end) && links(sentence.word(end)) && is_digits(sentence.word(end + 1)))
    }

    /// Returns the field whose name follows a number: "130 credits", "130 shiny store credits", "130 of your
    /// credits", "diez unidades de crédito".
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

    /// Returns the field that a number with no noun of its own refers to: "credits: 130", "a balance of 130",
    /// "bringing the total to thirty".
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
        let is_verb = |at: usize, verbs: &Words| sentence.has_verb(at..at + 1, verbs);
        let is_neutral =
            |at| is_grammar(sentence.word(at)) || is_verb(at, &AMOUNT_VERBS) || is_verb(at, &HOLDING);
        let follows_name = nearest.is_some_and(|name| name.end == start);
        // "Seat 14" is one of the seats.
        if nearest.is_some_and(|name| {
            follows_name && self.fields[name.field].key.strip_suffix('s') == Some(previous)
        }) {
            return None;
        }
        if start > 0 && !follows_name && !is_neutral(start - 1) {
            return None;
        }

        // And its clause must not be about something else.
        let opening = reach.clone().rev().find(|&at| CONJUNCTIONS.has(sentence.word(at)));
        let mut clause = opening.map_or(reach.start, |at| at + 1)..start;
        let is_about_it = nearest.is_some_and(|name| name.end > clause.start)
            || clause.clone().any(|at| is_verb(at, &HOLDING))
            || clause.all(is_neutral);
        if !is_about_it {
            return None;
        }
        let later = || (start..).take(CLAUSE).find_map(|at| self.name_at(at));
        nearest.or_else(later).map(|name| name.field).or(topic)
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
