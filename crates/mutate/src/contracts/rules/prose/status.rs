//! Finds another branch's status asserted in prose.

use std::ops::Range;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::mood::{self, Mood};
use super::sentence::{Phrase, Sentence, sentences};
use super::vocabulary::{
    AUXILIARIES, BYSTANDERS, CASES, CONJUNCTIONS, CONTRASTS, DENIALS, DETERMINERS, EMPHASES, MESSAGES, PAST,
    PREPOSITIONS, STATUS_WORDS,
};
use super::{phrases, spaced};
use crate::contracts::path::Path;
use crate::contracts::rules::{Check, Context, Findings, Scope};

/// How many words may stand between a preposition of a status and its noun: "at the old roadside inn".
const PREPOSITION_REACH: usize = 4;

/// The prose does not assert a status that belongs to another branch, nor deny its own. A status is asserted when one clause holds
/// all the words of its name, in any order and inflection, and does not deny them. Code: PROSE_STATUS_MISMATCH.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Status {
    #[schemars(length(min = 1))]
    scopes: Vec<Scope>,
    /// The key of the status in each state.
    field: String,
    /// In the state: every branch's state after, or the statuses themselves.
    branches: Path,
    /// For a word of a status, or a whole status, other ways to say it.
    #[serde(default)]
    glossary: IndexMap<String, Vec<String>>,
}

/// A status as prose might say it.
struct Wording<'a> {
    name: &'a str,
    /// The words of the name, each with its alternatives.
    parts: Vec<(String, Vec<Phrase>)>,
    /// The name as it stands, and what the glossary gives for all of it.
    whole: Vec<Phrase>,
}

impl Status {
    fn wording<'a>(&self, name: &'a str) -> Wording<'a> {
        let part = |word: String| {
            let phrases = phrases(&word, self.glossary.get(&word));
            (word, phrases)
        };
        let parts = Phrase::new(&spaced(name)).0.into_iter().map(part).collect();
        let mut whole = phrases(name, self.glossary.get(name));
        whole.push(Phrase::new(name));
        Wording { name, parts, whole }
    }
}

impl Check for Status {
    fn code(&self) -> &'static str {
        "PROSE_STATUS_MISMATCH"
    }

    fn scopes(&self) -> Option<Vec<&Scope>> {
        Some(self.scopes.iter().collect())
    }

    fn check(&self, context: &Context, findings: &mut Findings) {
        let branches = self.branches.all(context.state).into_iter();
        let statuses = branches.filter_map(|branch| branch.as_str().or(branch[&self.field].as_str()));
        let statuses: Vec<_> = statuses.map(|name| self.wording(name)).collect();
        for passage in context.passages(&self.scopes, findings) {
            let after = context.after(&passage).into_iter();
            let own: Vec<_> = after
                .filter_map(|after| after[&self.field].as_str())
                .map(|name| self.wording(name))
                .collect();
            if own.is_empty() || statuses.is_empty() {
                findings.undetermined(&passage.scope, format!("the state has no {}", self.field));
                continue;
            }

            let earlier = context.before(&passage).and_then(|before| before[&self.field].as_str());
            let fields = context.after(&passage).into_iter().filter_map(|after| after.as_object()).flatten();
            let amounts: Vec<_> = fields
                .filter(|(_, value)| value.is_number())
                .flat_map(|(key, _)| phrases(key, None))
                .collect();
            let sentences = sentences(passage.text);
            if let [own] = &own[..]
                && let Some(quoted) = sentences.iter().find_map(|sentence| own.denied_in(sentence))
            {
                findings.violated(&passage.scope, format!("says {quoted}, but the state has {}", own.name));
            }
            for other in statuses.iter().filter(|status| own.iter().all(|own| own.name != status.name)) {
                let asserted =
                    |sentence| other.asserted_in(sentence, &own, &amounts, earlier == Some(other.name));
                if let Some(quoted) = sentences.iter().find_map(asserted) {
                    let message =
                        format!("says {quoted}, which is {}, but the state has {}", other.name, own[0].name);
                    findings.violated(&passage.scope, message);
                }
            }
        }
    }
}

impl Wording<'_> {
    /// Quotes the clause that asserts this status. `own` are the statuses that the state has, `amounts` the names
    /// of its numbers, and `held_before` says that this status was the one before.
    fn asserted_in(
        &self,
        sentence: &Sentence,
        own: &[Self],
        amounts: &[Phrase],
        held_before: bool,
    ) -> Option<String> {
        let mood = Mood::of(sentence);
        if mood.is_idle {
            return None;
        }
        let clause = clauses(sentence).into_iter().find(|clause| {
            let Some(found) = self.find(sentence, clause) else { return false };
            let is_history = held_before && sentence.has_any(clause[0]..found[0].start, &PAST);
            let last = found.iter().map(|words| words.start).max().unwrap_or_default();
            !has_denial(sentence, clause, &found)
                && !own.iter().any(|own| self.is_explained_by(own, sentence, clause))
                && !is_history
                && is_of_the_case(sentence, &mood, last)
                && (self.parts.len() > 1 || !has_another_subject(sentence, &mood, last, amounts))
                && (found.len() > 1 || self.is_said_as_a_state(sentence, found[0].clone()))
        })?;
        Some(sentence.quote(*clause.first()?..clause.last()? + 1))
    }

    /// Whether the clause has this status's words only because it states the true one, `own`. "The refund for the
    /// replacement part is pending" holds the words of two statuses.
    fn is_explained_by(&self, own: &Self, sentence: &Sentence, clause: &[usize]) -> bool {
        let is_part_of_own =
            self.parts.iter().all(|(word, _)| own.parts.iter().any(|(other, _)| word == other));
        own.find(sentence, clause).is_some()
            && (is_part_of_own || self.find_whole(sentence, clause).is_none())
    }

    /// Quotes the clause that denies this status: "it has not been escalated".
    fn denied_in(&self, sentence: &Sentence) -> Option<String> {
        let mood = Mood::of(sentence);
        if mood.is_idle {
            return None;
        }
        let clause = clauses(sentence).into_iter().find(|clause| {
            self.find_whole(sentence, clause).is_some_and(|found| {
                is_negated(sentence, clause[0], found.start) && is_of_the_case(sentence, &mood, found.start)
            })
        })?;
        Some(sentence.quote(*clause.first()?..clause.last()? + 1))
    }

    /// Whether the words found say how the case stands. A status of one word can also be a verb or part of a noun:
    /// "open the file", "the shipping address", "to cancel".
    fn is_said_as_a_state(&self, sentence: &Sentence, found: Range<usize>) -> bool {
        let word = sentence.word(found.start);
        let previous = sentence.before(found.start, 1);
        let next = sentence.word(found.end);
        let is_listed = self.whole.iter().any(|phrase| phrase.0.first().is_some_and(|first| first == word));
        let has_ending = |endings: &[&str]| endings.iter().any(|ending| word.ends_with(ending));
        // "Cancelled orders are refunded" is about any order.
        let opens_clause =
            found.start == 0 || CONJUNCTIONS.has(previous) || matches!(previous, "all" | "for" | "of");
        let is_generic = opens_clause && next.ends_with('s') && !AUXILIARIES.has(next);
        // "Being delivered" is not yet delivered, and whoever was "kept on hold" is not the case.
        let is_other = matches!(previous, "being" | "siendo" | "of" | "quedamos")
            || sentence
                .says(found.start.saturating_sub(2)..found.start, &["kept you", "put you", "keeping you"]);
        // "We picked up a leak" has an object, which is not the case.
        let has_other_object =
            matches!(next, "a" | "an" | "some" | "un" | "una" | "sus" | "tus" | "los" | "las")
                && !(sentence.is_spanish && next == "a")
                && !sentence.has_any(found.end..found.end + 3, &CASES);
        if has_other_object || is_generic || is_other || sentence.has_any(found.end..found.end + 3, &MESSAGES)
        {
            return false;
        } else if found.len() > 1 {
            return true;
        }
        if sentence.is_spanish {
            let is_done = has_ending(&["do", "da", "to", "ta", "mos", "ron"])
                || (previous == "se" && word.ends_with('o'));
            let is_under_way =
                sentence.says(found.start.saturating_sub(2)..found.start, &["procedemos a", "acabamos de"]);
            is_listed || is_done || is_under_way
        } else if word.ends_with("ed") {
            true
        } else if is_listed && !word.ends_with("ing") {
            !DETERMINERS.has(next)
                && !matches!(next, "a" | "it")
                && !matches!(previous, "you" | "we" | "please" | "not")
        } else {
            let is_verb = DETERMINERS.has(next);
            let is_under_way = AUXILIARIES.has(previous) || matches!(previous, "now" | "still" | "currently");
            word.ends_with("ing") && if is_verb { is_under_way } else { is_listed }
        }
    }

    fn find_whole(&self, sentence: &Sentence, clause: &[usize]) -> Option<Range<usize>> {
        clause.iter().find_map(|&at| Some(at..sentence.phrase_at(at, &self.whole)?))
    }

    /// Where the clause holds each word of the status.
    fn find(&self, sentence: &Sentence, clause: &[usize]) -> Option<Vec<Range<usize>>> {
        if let Some(whole) = self.find_whole(sentence, clause) {
            return Some(vec![whole]);
        }
        let mut found = Vec::new();
        for (index, (word, phrases)) in self.parts.iter().enumerate() {
            // The preposition of a status such as `at_inn` counts only if it leads to its noun.
            let noun = if PREPOSITIONS.has(word) { self.parts.get(index + 1) } else { None };
            found.push(clause.iter().find_map(|&at| {
                let end = sentence.phrase_at(at, phrases)?;
                noun.is_none_or(|(_, noun)| leads_to(sentence, end, noun)).then_some(at..end)
            })?);
        }
        (!found.is_empty()).then_some(found)
    }
}

/// Whether a noun follows soon after the preposition that ends at `end`.
fn leads_to(sentence: &Sentence, end: usize, noun: &[Phrase]) -> bool {
    let mut reach = (end..=end + PREPOSITION_REACH).take_while(|&at| !is_departure(sentence.word(at)));
    reach.any(|at| sentence.phrase_at(at, noun).is_some())
}

/// Whether a clause has a word of denial outside the words of a `status`, which may itself be `not_paid`.
fn has_denial(sentence: &Sentence, clause: &[usize], status: &[Range<usize>]) -> bool {
    clause.iter().any(|&at| {
        let is_denial = DENIALS.has(sentence.word(at)) || sentence.says(at..at + 1, CONTRASTS);
        is_denial && !sentence.says(at..at + 1, EMPHASES) && !status.iter().any(|words| words.contains(&at))
    })
}

/// Whether a negation stands before the word at `at`, with only auxiliaries and the like between them.
fn is_negated(sentence: &Sentence, clause_start: usize, at: usize) -> bool {
    let negation = (clause_start..at).rev().map(|at| sentence.word(at)).find(|&word| {
        !AUXILIARIES.has(word)
            && !matches!(word, "yet" | "se" | "le" | "lo" | "la" | "hemos" | "get" | "aun" | "todavia")
    });
    // "No pending charges" and "no hay cargos pendientes" deny a noun, and not the status.
    let negates = matches!(negation, Some("not" | "never" | "nunca"))
        || (negation == Some("no") && sentence.is_spanish);
    negates && sentence.before(at, 1) != "hay"
}

/// Whether the status word at `at` is said of the case as it stands, and is no promise or remark on something else.
fn is_of_the_case(sentence: &Sentence, mood: &Mood, at: usize) -> bool {
    let lead = mood::clause(sentence, at).start..at;
    // "Your status will be refund_pending" tells the outcome of a choice, and promises nothing further.
    let is_outcome =
        mood.is_of_the_choice || (sentence.has_any(lead.clone(), &STATUS_WORDS) && !mood.has_time_clause);
    let is_promise = mood::is_future(sentence, at) && !is_outcome;
    // "Our office is closed", but not "our team has closed your case", nor "the order from our store is closed".
    let mut subject = lead.clone().take_while(|&at| at == lead.start || !PREPOSITIONS.has(sentence.word(at)));
    let is_bystander = subject.any(|at| BYSTANDERS.has(sentence.word(at)))
        && !DETERMINERS.has(sentence.word(at + 1))
        && !sentence.says(lead.clone(), &["your", "su", "tu"]);
    !is_promise && !is_bystander && !mood::is_set_aside(sentence, at)
}

/// A status of one word does not say what it is of. "The reading room is closed", "late tickets are cancelled" and
/// "your premium is paid" are not about the case. `amounts` are the names of the state's numbers.
fn has_another_subject(sentence: &Sentence, mood: &Mood, at: usize, amounts: &[Phrase]) -> bool {
    let clause = mood::clause(sentence, at);
    let start = clause.start + usize::from(CONJUNCTIONS.has(sentence.word(clause.start)));
    let first = sentence.word(start);
    let names_case = sentence.has_any(clause, &CASES);
    let is_a_thing =
        matches!(first, "the" | "a" | "an" | "el" | "la" | "un" | "una") && mood.is_impersonal && !names_case;
    let is_any = matches!(first, "los" | "las")
        || (!sentence.is_spanish
            && first.ends_with('s')
            && start < at
            && !AUXILIARIES.has(first)
            && !matches!(first, "this" | "status" | "as" | "its"));
    let is_an_amount =
        DETERMINERS.has(first) && sentence.phrase_at(start + 1, amounts).is_some() && !names_case;
    is_a_thing || (is_any && mood.is_impersonal) || is_an_amount
}

/// In "returns from the inn" and "in sight of the inn", nobody is at the inn.
fn is_departure(word: &str) -> bool {
    matches!(word, "from" | "of" | "past" | "de" | "del" | "desde")
}

/// The indexes of the words of each clause. A clause with no subject is also joined to the one that has it:
/// "the replacement, as you asked, is pending", "the replacement was ordered and is pending".
fn clauses(sentence: &Sentence) -> Vec<Vec<usize>> {
    let mut clauses: Vec<Vec<usize>> = Vec::new();
    for at in 0..sentence.words.len() {
        let opens = CONJUNCTIONS.has(sentence.word(at)) || sentence.says(at..at + 1, CONTRASTS);
        // "with no date" denies the date, and not what came before.
        match clauses.last_mut() {
            Some(clause) if !opens && !sentence.says(at..at + 1, &["with no"]) => clause.push(at),
            _ => clauses.push(vec![at]),
        }
    }

    let opens_with = |clause: &[usize], marks: &[&str]| marks.contains(&sentence.word(clause[0]));
    let has_no_subject = |clause: &[usize]| AUXILIARIES.has(sentence.word(clause[0] + 1));
    let mut joined = Vec::new();
    for (index, clause) in clauses.iter().enumerate().skip(1) {
        let is_relative = matches!(sentence.word(clause[0] + 1), "which" | "que");
        // How many clauses back the subject is. After a comma or a bracket, an aside lies between.
        let distance = if has_no_subject(clause) && opens_with(clause, &[",", ")", "—"]) {
            2
        } else if (has_no_subject(clause) && opens_with(clause, &["and", "but", "y", "pero"]))
            || (is_relative && opens_with(clause, &[","]))
        {
            1
        } else {
            continue;
        };
        joined.extend(index.checked_sub(distance).map(|subject| [&clauses[subject][..], clause].concat()));
    }
    clauses.extend(joined);
    clauses
}
