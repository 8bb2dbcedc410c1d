//! What a sentence says an amount is: the value now, a change, or no value of the state at all.

use super::mood::{self, Mood, clause};
use super::number::Number;
use super::sentence::Sentence;
use super::vocabulary::{
    BILLING, COMPARATIVES, DETERMINERS, FALLING, FILLERS, LIMITS, MOVING, NOW, PAST_TENSE, PRESENT, RISING,
    TIME_UNITS, TOTALS, Words,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    /// The value before, the value after, or the change.
    Any,
    /// Said in the present tense, and so not the value before.
    Present,
    After,
    Rise,
    Fall,
}

/// Whether a number is a limit, a rate or a duration, or is in a clause that asserts nothing. `is_name` says which
/// words are part of a field's name.
pub(super) fn is_general(
    sentence: &Sentence,
    mood: &Mood,
    number: &Number,
    is_name: &dyn Fn(usize) -> bool,
) -> bool {
    let start = number.words.start;
    let end = number.words.end;
    let clause = clause(sentence, start);
    let previous = sentence.before(start, 1);
    let is_up_to = previous == "hasta" || (previous == "to" && sentence.before(start, 2) == "up");
    let is_limit = (is_up_to && !has_verb(sentence, clause.start..start, &MOVING))
        || clause.clone().any(|at| LIMITS.has(sentence.word(at)) && !is_name(at))
        || ((number.is_money || mood.is_impersonal)
            && matches!(previous, "over" | "above" | "under" | "below" | "than"));
    // "$30 a month" may well be a field. "100 points a month" is an allowance.
    let is_rate = |at: usize| match (sentence.word(at), TIME_UNITS.has(sentence.word(at + 1))) {
        ("per" | "each" | "every" | "cada" | "a" | "al" | "por", true) => {
            !number.is_money || mood.is_impersonal
        }
        ("per" | "each" | "every" | "cada" | "apiece", false) => true,
        _ => false,
    };
    // In "3 to 5 business days" the unit comes late.
    let reach = if matches!(sentence.word(end), "to" | "a" | "or" | "o" | "y" | "and") { 4 } else { 2 };
    let is_duration = (end..end + reach).any(|at| TIME_UNITS.has(sentence.word(at)))
        && matches!(
            previous,
            "within"
                | "in"
                | "after"
                | "next"
                | "takes"
                | "take"
                | "every"
                | "to"
                | "en"
                | "cada"
                | "proximos"
                | "tarda"
        )
        && (previous != "to" || sentence.before(start, 2).starts_with(|first: char| first.is_ascii_digit()));
    let is_date = previous == "hace"
        || sentence.says(
            end + 1..end + 2,
            &[
                "ago",
                "later",
                "earlier",
                "in advance",
                "before",
                "after",
                "antes",
                "despues",
                "de antelacion",
            ],
        ) && TIME_UNITS.has(sentence.word(end));
    // "An hour of video uses 3 GB" is about any hour.
    let is_example = mood.is_impersonal
        && matches!(sentence.word(0), "a" | "an" | "un" | "una")
        && start > 2
        && !(1..3).any(is_name)
        && !FILLERS.has(sentence.word(1));
    // "Two tyres were worn" counts only those.
    let is_some = start <= clause.start + 1
        && sentence.says(
            end + 1..end + 2,
            &["had", "was", "were", "needs", "need", "tenia", "tenian", "estaba", "estaban"],
        );
    let is_topic = matches!(sentence.word(end + 1), "about" | "regarding" | "sobre" | "importantes");
    let is_distance = sentence.word(end + 1) == "away"
        || (sentence.word(end + 1) == "from" && matches!(previous, "is" | "just" | "only"));
    // "Two of your seats are unused" counts only some of them.
    let is_part = matches!(sentence.word(end), "of" | "de")
        && DETERMINERS.has(sentence.word(end + 1))
        && (start <= clause.start + 1
            || sentence.says(clause.start..start, &["using", "used", "usado", "usando"]));
    let is_threshold = sentence
        .says(end..end + 2, &["or more", "or less", "or fewer", "or longer", "o mas", "o menos"])
        || sentence.says(
            start.saturating_sub(2)..start,
            &["partir de", "available for", "available from", "disponible por", "starting at"],
        )
        || matches!(previous, "first" | "last" | "primeros" | "primeras" | "ultimos" | "ultimas");
    // "A total of" is said of anything that adds up.
    let is_any_total = sentence
        .says(start.saturating_sub(3)..start.saturating_sub(2), &["a total of", "un total de"])
        && number.is_money
        && !has_verb(sentence, clause.start..start, &BILLING);
    is_limit
        || is_threshold
        || is_any_total
        || (end..clause.end.min(end + 5)).any(is_rate)
        || sentence.says(clause.start..start, &["each", "every", "cada"])
        || sentence.says(start.saturating_sub(2)..start, &["dentro de", "plazo de"])
        || is_duration
        || is_topic
        || is_date
        || is_example
        || is_some
        || is_distance
        || is_part
        || mood::is_set_aside(sentence, start)
}

pub(super) fn of(sentence: &Sentence, number: &Number) -> Role {
    let start = number.words.start;
    let end = number.words.end;
    let clause = clause(sentence, start);
    let previous = sentence.before(start, 1);
    let lead = clause.start..start;
    let is_target = matches!(previous, "to" | "a")
        && (has_verb(sentence, lead.clone(), &MOVING) || sentence.before(start, 2) == "down");
    if is_target && (sentence.is_spanish || previous == "to") {
        return Role::After;
    }
    if matches!(sentence.word(end + 1), "remain" | "remains" | "left" | "remaining")
        && !sentence.has_any(clause.clone(), &PAST_TENSE)
    {
        return Role::After;
    }
    let is_origin =
        matches!(previous, "from" | "desde" | "than" | "with" | "of" | "de") || DETERMINERS.has(previous);
    let near = start.saturating_sub(2).max(clause.start)..start;
    let is_total = sentence.has_any(clause.clone(), &TOTALS);
    let changes = |range: std::ops::Range<usize>, verbs| has_verb(sentence, range, verbs);
    if !is_origin && !is_total && previous != "to" {
        if changes(near.clone(), &RISING) {
            return Role::Rise;
        } else if changes(near, &FALLING) {
            return Role::Fall;
        }
    }
    let is_of_a_change = sentence.has_any(end..clause.end.min(end + 3), &COMPARATIVES)
        || matches!(previous, "by" | "up" | "down")
        || [&RISING, &FALLING, &MOVING].into_iter().any(|verbs| changes(clause.clone(), verbs));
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

fn has_verb(sentence: &Sentence, mut range: std::ops::Range<usize>, verbs: &Words) -> bool {
    range.any(|at| verbs.iter().any(|verb| sentence.inflects(at, verb)))
}

/// Whether the clause of a field's name says that none of it is left: "you owe nothing", "no seats remain".
pub(super) fn says_none(sentence: &Sentence, name: std::ops::Range<usize>) -> bool {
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
