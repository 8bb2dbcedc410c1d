//! What a sentence says an amount is: the value now, a change, or no value of the state at all.

use std::ops::Range;

use super::mood::{self, Mood, clause};
use super::number::Number;
use super::sentence::{Sentence, is_digits};
use super::vocabulary::{
    AFTER_DATES, BEFORE_DURATIONS, BILLING, COMPARATIVES, DETERMINERS, FALLING, FILLERS, LIMITS, MOVING, NOW,
    PAST_TENSE, PRESENT, RISING, TIME_UNITS, TOTALS,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    /// The value before, the value after, or the change.
    Any,
    /// Said in the present tense, and so not the value before.
    Present,
    /// The value after.
    After,
    /// A change upwards.
    Rise,
    /// A change downwards.
    Fall,
}

/// Whether a number is no value of the state: it is a limit, a rate or a duration, counts only some things, or is in
/// a clause that asserts nothing. `is_name` says which words are part of a field's name.
pub(super) fn is_general(
    sentence: &Sentence,
    mood: &Mood,
    number: &Number,
    is_name: &dyn Fn(usize) -> bool,
) -> bool {
    let Range { start, end } = number.words;
    let clause = clause(sentence, start);
    let previous = sentence.before(start, 1);
    let mention = Mention { sentence, mood, is_money: number.is_money, start, end, clause, previous };
    mention.is_limit(is_name)
        || mention.is_threshold()
        || mention.is_any_total()
        || mention.is_rate()
        || mention.is_duration()
        || mention.is_date()
        || mention.is_example(is_name)
        || mention.counts_only_some()
        || mention.is_topic_or_distance()
        || mood::is_set_aside(sentence, start)
}

/// A number in its sentence.
struct Mention<'a> {
    sentence: &'a Sentence,
    mood: &'a Mood,
    is_money: bool,
    /// The index of its first word, and of the word after its last.
    start: usize,
    end: usize,
    clause: Range<usize>,
    /// The word before it.
    previous: &'a str,
}

impl Mention<'_> {
    /// The words of its clause that come before it.
    fn lead(&self) -> Range<usize> {
        self.clause.start..self.start
    }

    fn opens_clause(&self) -> bool {
        self.start <= self.clause.start + 1
    }

    /// Whether one of these runs starts in the two words before it.
    fn follows(&self, runs: &[&str]) -> bool {
        self.sentence.says(self.start.saturating_sub(2)..self.start, runs)
    }

    /// Whether one of these runs starts right after its noun.
    fn noun_is_followed_by(&self, runs: &[&str]) -> bool {
        self.sentence.says(self.end + 1..self.end + 2, runs)
    }

    /// "Up to 5 seats", "a maximum of 5", "orders over $50".
    fn is_limit(&self, is_name: &dyn Fn(usize) -> bool) -> bool {
        let Self { sentence, previous, .. } = *self;
        let is_up_to = previous == "hasta" || (previous == "to" && sentence.before(self.start, 2) == "up");
        let is_bound = matches!(previous, "over" | "above" | "under" | "below" | "than");
        (is_up_to && !sentence.has_verb(self.lead(), &MOVING))
            || self.clause.clone().any(|at| LIMITS.has(sentence.word(at)) && !is_name(at))
            || (is_bound && (self.is_money || self.mood.is_impersonal))
    }

    /// "5 seats or more", "starting at $20", "the first 100 points".
    fn is_threshold(&self) -> bool {
        let open_ends = ["or more", "or less", "or fewer", "or longer", "o mas", "o menos"];
        self.sentence.says(self.end..self.end + 2, &open_ends)
            || self.follows(&[
                "partir de",
                "available for",
                "available from",
                "disponible por",
                "starting at",
            ])
            || matches!(self.previous, "first" | "last" | "primeros" | "primeras" | "ultimos" | "ultimas")
    }

    /// "A total of" is said of anything that adds up.
    fn is_any_total(&self) -> bool {
        let three_before = self.start.saturating_sub(3)..self.start.saturating_sub(2);
        self.is_money
            && self.sentence.says(three_before, &["a total of", "un total de"])
            && !self.sentence.has_verb(self.lead(), &BILLING)
    }

    /// "10 points per order", "each order earns 10 points".
    fn is_rate(&self) -> bool {
        (self.end..self.clause.end.min(self.end + 5)).any(|at| self.opens_rate(at))
            || self.sentence.says(self.lead(), &["each", "every", "cada"])
    }

    fn opens_rate(&self, at: usize) -> bool {
        let word = self.sentence.word(at);
        if TIME_UNITS.has(self.sentence.word(at + 1)) {
            // "$30 a month" may well be a field. "100 points a month" is an allowance.
            matches!(word, "per" | "each" | "every" | "cada" | "a" | "al" | "por")
                && (!self.is_money || self.mood.is_impersonal)
        } else {
            matches!(word, "per" | "each" | "every" | "cada" | "apiece")
        }
    }

    /// "Within 3 days", "dentro de 3 días".
    fn is_duration(&self) -> bool {
        let Self { sentence, start, end, previous, .. } = *self;
        // In "3 to 5 business days" the unit comes late.
        let reach = if matches!(sentence.word(end), "to" | "a" | "or" | "o" | "y" | "and") { 4 } else { 2 };
        let has_unit = sentence.has_any(end..end + reach, &TIME_UNITS);
        let ends_range = previous == "to" && is_digits(sentence.before(start, 2));
        (has_unit && (BEFORE_DURATIONS.has(previous) || ends_range))
            || self.follows(&["dentro de", "plazo de"])
    }

    /// "3 days ago", "hace 3 días".
    fn is_date(&self) -> bool {
        let has_unit = TIME_UNITS.has(self.sentence.word(self.end));
        self.previous == "hace" || (has_unit && self.noun_is_followed_by(AFTER_DATES))
    }

    /// "An hour of video uses 3 GB" is about any hour.
    fn is_example(&self, is_name: &dyn Fn(usize) -> bool) -> bool {
        self.mood.is_impersonal
            && matches!(self.sentence.word(0), "a" | "an" | "un" | "una")
            && self.start > 2
            && !(1..3).any(is_name)
            && !FILLERS.has(self.sentence.word(1))
    }

    /// "Two tyres were worn" and "two of your seats are unused" do not say how many there are.
    fn counts_only_some(&self) -> bool {
        let Self { sentence, end, .. } = *self;
        let verbs = ["had", "was", "were", "needs", "need", "tenia", "tenian", "estaba", "estaban"];
        let is_part = matches!(sentence.word(end), "of" | "de") && DETERMINERS.has(sentence.word(end + 1));
        let is_used = sentence.says(self.lead(), &["using", "used", "usado", "usando"]);
        (self.opens_clause() && self.noun_is_followed_by(&verbs))
            || (is_part && (self.opens_clause() || is_used))
    }

    /// "Two points about your order", "10 points away from a reward".
    fn is_topic_or_distance(&self) -> bool {
        match self.sentence.word(self.end + 1) {
            "about" | "regarding" | "sobre" | "importantes" | "away" => true,
            "from" => matches!(self.previous, "is" | "just" | "only"),
            _ => false,
        }
    }
}

/// Returns what a sentence says an amount is.
pub(super) fn of(sentence: &Sentence, number: &Number) -> Role {
    let start = number.words.start;
    let end = number.words.end;
    let clause = clause(sentence, start);
    let previous = sentence.before(start, 1);
    let lead = clause.start..start;
    let is_target = matches!(previous, "to" | "a")
        && (sentence.has_verb(lead, &MOVING) || sentence.before(start, 2) == "down");
    if is_target && (sentence.is_spanish || previous == "to") {
        return Role::After;
    }
    if matches!(sentence.word(end + 1), "remain" | "remains" | "left" | "remaining")
        && !sentence.has_any(clause.clone(), &PAST_TENSE)
    {
        return Role::After;
    }

    // "Earned 10" is a change, but in "dropped from 30" the number is where the change began.
    let is_origin =
        matches!(previous, "from" | "desde" | "than" | "with" | "of" | "de") || DETERMINERS.has(previous);
    let near = start.saturating_sub(2).max(clause.start)..start;
    let is_total = sentence.has_any(clause.clone(), &TOTALS);
    if !is_origin && !is_total && previous != "to" {
        if sentence.has_verb(near.clone(), &RISING) {
            return Role::Rise;
        } else if sentence.has_verb(near, &FALLING) {
            return Role::Fall;
        }
    }

    let is_of_a_change = sentence.has_any(end..clause.end.min(end + 3), &COMPARATIVES)
        || matches!(previous, "by" | "up" | "down")
        || [&RISING, &FALLING, &MOVING].into_iter().any(|verbs| sentence.has_verb(clause.clone(), verbs));
    // "Su saldo es de 80" has no origin.
    let is_value =
        !is_origin || matches!(sentence.before(start, 2), "es" | "son" | "ahora" | "dispone" | "dispones");
    let verb = start.saturating_sub(3).max(clause.start)..start;
    if is_of_a_change
        || !is_value
        || sentence.has_any(clause.clone(), &PAST_TENSE)
        || !sentence.has_any(verb, &PRESENT)
    {
        Role::Any
    } else if sentence.has_any(clause, &NOW) {
        Role::After
    } else {
        Role::Present
    }
}

/// Whether the clause of a field's name says that none of it is left: "you owe nothing", "no seats remain".
pub(super) fn says_none(sentence: &Sentence, name: Range<usize>) -> bool {
    let clause = clause(sentence, name.start);
    let rest = name.end..clause.end.min(name.end + 4);
    let is_denied = sentence.says(clause.start..name.start, &["no", "not"]);
    let is_gone = matches!(sentence.before(name.start, 1), "no" | "quedan" | "queda")
        && is_denied
        && sentence.says(clause.clone(), &["left", "remain", "remains", "remaining", "quedan", "queda"]);
    let is_nothing = sentence.word(name.end) == "nothing"
        || (is_denied && matches!(sentence.word(name.end), "anything" | "nada"));
    let is_settled = sentence.says(
        rest,
        &["paid off", "paid in full", "fully paid", "saldado", "saldada", "liquidado", "liquidada"],
    ) && !sentence
        .says(clause.clone(), &["no", "not", "partly", "partially", "parcialmente"]);
    (is_gone || is_nothing || is_settled)
        && !sentence.says(clause, &["else", "more", "extra", "further", "mas", "today", "hoy", "for", "por"])
        && !mood::is_set_aside(sentence, name.end)
        && !mood::is_future(sentence, name.end)
}
