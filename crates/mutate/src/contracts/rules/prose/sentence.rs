//! Cuts prose into sentences and words, and finds phrases in any inflection.

use std::ops::Range;

use rust_stemmers::{Algorithm, Stemmer};

use super::vocabulary::{ENGLISH, SPANISH, Words};
use crate::contracts::text::{fold_accents, fold_case};

/// The most words that a message quotes.
const LONGEST_QUOTE: usize = 16;

/// Letters, digits or one mark, without case or accents.
pub(super) struct Word {
    pub text: String,
    /// No space separates it from the word before.
    pub glued: bool,
}

pub(super) struct Sentence {
    pub words: Vec<Word>,
    pub is_spanish: bool,
}

pub(super) fn sentences(text: &str) -> Vec<Sentence> {
    let mut sentences = Vec::new();
    let mut current = Vec::new();
    for word in words(&fold_accents(&fold_case(text))) {
        let ends = matches!(word.text.as_str(), "." | "!" | "?" | ";");
        current.push(word);
        if ends {
            sentences.push(std::mem::take(&mut current));
        }
    }
    if !current.is_empty() {
        sentences.push(current);
    }

    // "once" and "ten" are numbers in one language only, so each sentence is given a language.
    let overall: i64 = sentences.iter().map(|words| lean_to_spanish(words)).sum();
    let sentences = sentences.into_iter().map(|words| {
        let own = lean_to_spanish(&words);
        Sentence { is_spanish: own > 0 || (own == 0 && overall > 0), words }
    });
    sentences.collect()
}

/// Returns how many more of the words are frequent Spanish ones than frequent English ones.
fn lean_to_spanish(words: &[Word]) -> i64 {
    words.iter().map(|word| i64::from(SPANISH.has(&word.text)) - i64::from(ENGLISH.has(&word.text))).sum()
}

pub(super) fn is_digits(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_digit())
}

fn words(folded: &str) -> Vec<Word> {
    let folded = folded.replace('’', "'").replace("n't", " not").replace("'s ", " ");
    let characters: Vec<char> = folded.chars().collect();
    let is = |index: usize, test: fn(char) -> bool| characters.get(index).copied().is_some_and(test);
    let is_digit = |character: char| character.is_ascii_digit();
    let mut words = Vec::new();
    let mut at = 0;
    let mut glued = false;
    while let Some(&first) = characters.get(at) {
        let start = at;
        at += 1;
        let joins_words = first == '-' && glued && is(at, char::is_alphabetic);
        if first.is_whitespace() || joins_words || "_*`\"'“”«»".contains(first) {
            glued = false;
            continue;
        }
        if is_digit(first) {
            while is(at, is_digit) || (is(at, |mark| mark == '.' || mark == ',') && is(at + 1, is_digit)) {
                at += 1;
            }
        } else if first.is_alphabetic() {
            while is(at, char::is_alphabetic) {
                at += 1;
            }
        }
        words.push(Word { text: characters[start..at].iter().collect(), glued });
        glued = true;
    }
    words
}

impl Sentence {
    /// The word at an index, or nothing past either end.
    pub fn word(&self, index: usize) -> &str {
        self.words.get(index).map_or("", |word| &word.text)
    }

    /// The word `distance` places before an index.
    pub fn before(&self, index: usize, distance: usize) -> &str {
        index.checked_sub(distance).map_or("", |index| self.word(index))
    }

    pub fn is_glued(&self, index: usize) -> bool {
        self.words.get(index).is_some_and(|word| word.glued)
    }

    /// Whether one of these exact runs of words starts in the range.
    pub fn says(&self, range: Range<usize>, runs: &[&str]) -> bool {
        let starts_at = |at, run: &str| run.split(' ').zip(at..).all(|(word, at)| self.word(at) == word);
        range.into_iter().any(|at| runs.iter().any(|run| starts_at(at, run)))
    }

    pub fn has_any(&self, range: Range<usize>, words: &Words) -> bool {
        range.into_iter().any(|at| words.has(self.word(at)))
    }

    /// Whether the word at an index is an inflection of `term`.
    pub fn inflects(&self, index: usize, term: &str) -> bool {
        let word = self.word(index);
        if word == term {
            return true;
        }
        // Stemming is slow, and never changes how a word starts.
        if word.len() < 3 || term.len() < 3 || word.as_bytes()[..3] != term.as_bytes()[..3] {
            return false;
        }
        let english = Stemmer::create(Algorithm::English);
        let spanish = Stemmer::create(Algorithm::Spanish);
        let stem = if self.is_spanish { spanish.stem(word) } else { english.stem(word) };
        stem == english.stem(term) || stem == spanish.stem(term)
    }

    /// Whether a word in the range is an inflection of one of these verbs.
    pub fn has_verb(&self, mut range: Range<usize>, verbs: &Words) -> bool {
        range.any(|at| verbs.iter().any(|verb| self.inflects(at, verb)))
    }

    /// The end of the longest of these phrases that starts at an index.
    pub fn phrase_at(&self, index: usize, phrases: &[Phrase]) -> Option<usize> {
        let starts =
            |phrase: &&Phrase| phrase.0.iter().zip(index..).all(|(term, at)| self.inflects(at, term));
        phrases
            .iter()
            .filter(|phrase| !phrase.0.is_empty())
            .filter(starts)
            .map(|phrase| index + phrase.0.len())
            .max()
    }

    /// The words in a range, as a message quotes them.
    pub fn quote(&self, range: Range<usize>) -> String {
        let words = self.words.iter().take(range.end).skip(range.start).take(LONGEST_QUOTE);
        let text: String = words.flat_map(|word| [if word.glued { "" } else { " " }, &word.text]).collect();
        format!("{:?}", text.trim())
    }
}

pub(super) struct Phrase(pub Vec<String>);

impl Phrase {
    pub fn new(text: &str) -> Self {
        Self(words(&fold_accents(&fold_case(text))).into_iter().map(|word| word.text).collect())
    }
}
