//! Tells what a sentence asserts of the case at hand from what it asks, supposes, promises or says in general.

use std::ops::Range;

use super::sentence::Sentence;
use super::vocabulary::{
    CATALOGUE, CHOOSING, CONDITIONS, CONJUNCTIONS, COUNTERFACTUALS, EMPHASES, GENERALITIES, INSTRUCTIONS,
    MODALS, OTHER_TIMES, READER, REMINDERS, SPANISH_CONDITIONALS, TIME_CLAUSES,
};

/// How far a clause is followed. It keeps the work linear in text without punctuation.
pub(super) const CLAUSE: usize = 24;

/// What holds for a whole sentence.
pub(super) struct Mood {
    /// It is a question, an instruction, a supposition or a general rule, and asserts nothing.
    pub is_idle: bool,
    /// It tells what follows from choosing the branch that the text describes.
    pub is_of_the_choice: bool,
    /// The reader is not in it.
    pub is_impersonal: bool,
    /// It has a clause such as "once it arrives".
    pub has_time_clause: bool,
}

impl Mood {
    pub fn of(sentence: &Sentence) -> Self {
        let length = sentence.words.len();
        let all = || 0..length;
        let is_of_the_choice = sentence.has_any(all(), &CHOOSING);
        let opens_time_clause = |at: usize| is_time_clause(sentence, at);
        // "When you renew, you get 100 points" depends on the reader, and "once it clears" only on time.
        let awaits_reader = all().any(|at| opens_time_clause(at) && sentence.word(at + 1) == "you");
        let is_conditional = awaits_reader || all().any(|at| is_condition(sentence, at));
        let is_impersonal = !sentence.has_any(all(), &READER);
        let is_general =
            sentence.says(all(), GENERALITIES) || (is_impersonal && sentence.has_any(all(), &CATALOGUE));
        let is_instruction = INSTRUCTIONS.has(sentence.word(0)) && !sentence.says(all(), REMINDERS);
        Self {
            is_idle: sentence.before(length, 1) == "?"
                || sentence.says(all(), COUNTERFACTUALS)
                || (is_conditional && !is_of_the_choice)
                || is_general
                || (is_supposed(sentence) && !is_of_the_choice)
                || is_instruction,
            is_of_the_choice,
            is_impersonal,
            has_time_clause: all().any(opens_time_clause),
        }
    }
}

/// "A higher deductible would lower it" supposes. "You would have 30" tells the outcome of a choice.
fn is_supposed(sentence: &Sentence) -> bool {
    let all = 0..sentence.words.len();
    let has_would = all.clone().any(|at| {
        sentence.word(at) == "would"
            && !matches!(sentence.before(at, 1), "you" | "we" | "i" | "status" | "balance")
    });
    has_would || sentence.has_any(all, &SPANISH_CONDITIONALS)
}

fn is_condition(sentence: &Sentence, at: usize) -> bool {
    // "Your balance is 80, and call us if you have questions" is no supposition.
    let is_courtesy =
        sentence.says(at + 1..at + 6, &["question", "questions", "duda", "dudas", "pregunta", "preguntas"]);
    // Without its accent, "Sí," is "si".
    let is_yes = sentence.word(at + 1) == ",";
    sentence.says(at..at + 1, CONDITIONS) && !is_courtesy && !is_yes
}

fn is_time_clause(sentence: &Sentence, at: usize) -> bool {
    sentence.says(at..at + 1, TIME_CLAUSES) && !(sentence.is_spanish && sentence.word(at) == "once")
}

/// The words of the clause that a word is in, from the conjunction or mark that opens it.
pub(super) fn clause(sentence: &Sentence, at: usize) -> Range<usize> {
    let opens = |at: &usize| {
        CONJUNCTIONS.has(sentence.word(*at)) && !(sentence.is_spanish && sentence.word(*at) == "once")
    };
    let first = at.saturating_sub(CLAUSE);
    let last = sentence.words.len().min(at + CLAUSE);
    (first..at).rev().find(opens).unwrap_or(first)..(at + 1..last).find(opens).unwrap_or(last)
}

/// Whether the clause of a word only says what can be, what is awaited, or what was on another occasion.
pub(super) fn is_set_aside(sentence: &Sentence, at: usize) -> bool {
    let clause = clause(sentence, at);
    let is_modal = |at: usize| {
        let is_month = sentence.word(at) == "may"
            && matches!(sentence.before(at, 1), "in" | "on" | "of" | "for" | "from");
        MODALS.has(sentence.word(at)) && !is_month && !sentence.says(at..at + 1, EMPHASES)
    };
    let is_purpose = sentence.says(clause.start..at, &["to have", "to get", "to be", "to keep", "para que"]);
    is_purpose
        || (clause.start..at).any(|at| is_modal(at) || is_time_clause(sentence, at))
        || sentence.says(clause, OTHER_TIMES)
}

/// Whether the words before one put it in the future.
pub(super) fn is_future(sentence: &Sentence, at: usize) -> bool {
    let clause = clause(sentence, at);
    let is_spanish_future = |word: &str| {
        let endings = ["ara", "era", "ira", "aran", "eran", "iran", "remos"];
        let look_alikes =
            ["para", "era", "eran", "primera", "tercera", "espera", "manera", "fuera", "cartera", "tara"];
        sentence.is_spanish
            && endings.iter().any(|ending| word.ends_with(ending))
            && !look_alikes.contains(&word)
    };
    (clause.start..=at).any(|at| is_spanish_future(sentence.word(at)))
        || sentence.says(
            clause.start..at,
            &["will", "ll", "shall", "going to", "about to", "va a", "vamos a", "habra"],
        )
}
