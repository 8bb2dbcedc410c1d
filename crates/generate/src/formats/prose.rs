//! Seeded English. It holds only letters, spaces and full stops, so no format has to escape it.

use scathe_damage::Rng;

const ADJECTIVES: &[&str] = &[
    "quiet", "narrow", "patient", "northern", "golden", "distant", "careful", "early", "wooden", "bright",
    "heavy", "second", "curious", "steady", "hollow", "modest", "green", "ancient", "open", "restless",
];
const NOUNS: &[&str] = &[
    "harbour", "ledger", "orchard", "signal", "lantern", "river", "courier", "workshop", "meadow", "bridge",
    "compass", "kettle", "railway", "garden", "parcel", "tower", "market", "ferry", "library", "valley",
    "mill", "weaver", "island", "clock", "letter", "engine", "heron", "cellar", "map", "village",
];
const VERBS: &[&str] = &[
    "carries",
    "follows",
    "measures",
    "shelters",
    "passes",
    "greets",
    "outlasts",
    "faces",
    "remembers",
    "borrows",
    "mirrors",
    "guards",
    "joins",
    "wakes",
    "circles",
    "finds",
];
const PREPOSITIONS: &[&str] = &["beside", "beyond", "under", "near", "behind", "before", "above", "past"];

/// A word of each length from 1 up, to end a text on an exact byte.
const BY_LENGTH: &[&str] = &[
    "a",
    "so",
    "now",
    "here",
    "today",
    "gently",
    "already",
    "tomorrow",
    "meanwhile",
    "afterwards",
    "continually",
];

/// One of the words.
pub(super) fn word(random: &mut Rng, words: &[&'static str]) -> &'static str {
    random.pick(words).copied().unwrap_or_default()
}

pub(super) fn noun(random: &mut Rng) -> &'static str {
    word(random, NOUNS)
}

/// Two words with a capital: `Quiet harbour`.
pub(super) fn title(random: &mut Rng) -> String {
    let mut title = [word(random, ADJECTIVES), noun(random)].join(" ");
    title[..1].make_ascii_uppercase();
    title
}

/// One sentence of at most 80 bytes.
pub(super) fn sentence(random: &mut Rng) -> String {
    let mut words = vec!["The", word(random, ADJECTIVES), noun(random), word(random, VERBS), "the"];
    if random.below(2) == 0 {
        words.push(word(random, ADJECTIVES));
    }
    words.push(noun(random));
    if random.below(3) > 0 {
        words.extend([word(random, PREPOSITIONS), "the", noun(random)]);
    }
    words.join(" ") + "."
}

pub(super) fn paragraph(random: &mut Rng) -> String {
    (0..3 + random.below(4)).map(|_| sentence(random)).collect::<Vec<_>>().join(" ")
}

/// Whole words that come to exactly `length` bytes.
pub(super) fn exact(random: &mut Rng, length: usize) -> String {
    if length < 2 {
        return "a".repeat(length);
    }
    // Sentences are added until a last word from `BY_LENGTH` and a full stop can fill the rest.
    let letters = length - 1;
    let mut text = String::with_capacity(length);
    'words: loop {
        for word in sentence(random).split(' ') {
            if letters - text.len() <= BY_LENGTH.len() {
                break 'words;
            }
            text.push_str(if letters - text.len() > word.len() + 1 { word } else { "then" });
            text.push(' ');
        }
    }

    let start = text.len();
    let opens_sentence = text.is_empty() || text.ends_with(". ");
    text.push_str(BY_LENGTH[letters - start - 1]);
    if opens_sentence {
        text[start..=start].make_ascii_uppercase();
    }
    text + "."
}

/// Breaks a text into lines of at most `columns` characters, at spaces where it can.
pub(super) fn wrap(text: &str, columns: usize) -> Vec<String> {
    let mut lines: Vec<Vec<char>> = Vec::new();
    for word in text.split(' ') {
        let word: Vec<char> = word.chars().collect();
        match lines.last_mut() {
            Some(line) if line.len() + 1 + word.len() <= columns => {
                line.push(' ');
                line.extend(word);
            }
            _ => lines.extend(word.chunks(columns).map(<[char]>::to_vec)),
        }
    }
    lines.into_iter().map(String::from_iter).collect()
}

/// A user's text as the content of an XML or HTML element.
pub(super) fn escape_markup(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exact_text_has_every_length() {
        for length in 0..2000 {
            let text = exact(&mut Rng::new(length as u64), length);
            assert_eq!(text.len(), length);
            assert!(!text.contains("  ") && text.trim() == text, "{text:?}");
        }
    }
}
