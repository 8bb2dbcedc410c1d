//! Reads English and Spanish prose against the state, with word lists and no model.
//!
//! Nothing here knows an operator or its sentences. What to look for comes from the state: the names of its
//! numeric fields, and the words of its statuses.

mod mood;
mod number;
mod quantity;
mod role;
mod sentence;
mod status;
mod vocabulary;

use serde_json::Value;

pub(crate) use self::quantity::Quantities;
use self::sentence::{Phrase, sentences};
pub(crate) use self::status::Status;
use crate::contracts::json::plain;

/// Whether the text holds these words, or this number in digits or in words.
pub(crate) fn mentions(text: &str, fact: &Value) -> bool {
    match fact {
        Value::Array(facts) => facts.iter().all(|fact| mentions(text, fact)),
        Value::Number(number) => sentences(text).iter().flat_map(number::find).any(|found| {
            found.readings.iter().any(|&reading| Some(reading) == number.as_f64().map(f64::abs))
        }),
        fact => {
            let wanted = words_of(&plain(fact));
            !wanted.is_empty() && words_of(text).windows(wanted.len()).any(|window| window == wanted)
        }
    }
}

fn words_of(text: &str) -> Vec<String> {
    sentences(text).into_iter().flat_map(|sentence| sentence.words).map(|word| word.text).collect()
}

/// The phrases for an identifier: its own words, then those that a profile lists for it.
fn phrases(identifier: &str, listed: Option<&Vec<String>>) -> Vec<Phrase> {
    let listed = listed.into_iter().flatten().map(|phrase| Phrase::new(phrase));
    [Phrase::new(&spaced(identifier))].into_iter().chain(listed).collect()
}

/// `storeCredits` as `store Credits`. Underscores and hyphens already separate words.
fn spaced(identifier: &str) -> String {
    let mut text = String::new();
    for character in identifier.chars() {
        if character.is_uppercase() && text.ends_with(char::is_lowercase) {
            text.push(' ');
        }
        text.push(character);
    }
    text
}
