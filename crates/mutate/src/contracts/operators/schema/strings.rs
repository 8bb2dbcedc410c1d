//! Texts of a pattern, a format or a length, and texts that just miss one.

use regex_syntax::hir::{Class, Hir, HirKind};
use serde_json::Value;

use super::facts::Facts;

/// The longest text that is built to reach a bound.
const MAX_LENGTH: usize = 100_001;

/// The characters that a made text prefers, in that order.
const ALPHABET: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ1234567890_-.:/@#+!$%&*=?~ ";

/// A valid text of each format. `#` stands for a digit.
fn example(format: &str) -> Option<&'static str> {
    Some(match format {
        "date" => "202#-03-14",
        "time" => "09:2#:00Z",
        "date-time" => "202#-03-14T09:26:00Z",
        "duration" => "P1#D",
        "email" | "idn-email" => "user#@example.com",
        "hostname" | "idn-hostname" => "host#.example.com",
        "ipv4" => "192.0.2.1#",
        "ipv6" => "2001:db8::1#",
        "uri" | "iri" | "uri-reference" | "iri-reference" | "uri-template" => "https://example.com/#",
        "json-pointer" => "/items/#",
        "relative-json-pointer" => "0/items/#",
        _ if format.starts_with("uuid") => "3f2b8c1e-7a4d-4e5f-9b6a-0c1d2e3f4a5#",
        _ => return None,
    })
}

/// Texts that may be valid. A greater `variety` gives other ones.
pub(super) fn samples(facts: &Facts, hint: Option<&str>, variety: usize) -> Vec<Value> {
    let mut texts = Vec::new();
    for length in [hint.map_or(4, |hint| hint.chars().count()), 1, 24] {
        texts.extend(of_length(facts, hint, facts.clamp(length, "minLength", "maxLength"), variety));
    }
    let mut samples: Vec<_> = seeds(facts, None, 4, variety).into_iter().map(Value::from).collect();
    samples.extend(texts);
    samples.extend(spliced(facts, variety));
    samples.extend(hint.into_iter().flat_map(near_misses));
    samples
}

/// Texts of exactly this length that may fit the patterns and formats.
pub(super) fn of_length(facts: &Facts, hint: Option<&str>, length: usize, variety: usize) -> Vec<Value> {
    if length > MAX_LENGTH {
        return Vec::new();
    }
    let mut texts = Vec::new();
    for seed in seeds(facts, hint, length, variety) {
        let letters: Vec<char> = seed.chars().collect();
        let repeated = letters.iter().chain(&['x']).cycle().take(length);
        texts.push(repeated.collect::<String>().into());
        // A pattern or a format may let the text stretch or shrink at only one place.
        for at in [letters.len(), 0, letters.len() / 2, letters.len() * 3 / 4] {
            let tail = (letters.len() - at).min(length);
            let head = at.min(length - tail);
            let filler = letters.get(at).or(letters.last()).unwrap_or(&'x');
            let middle = std::iter::repeat_n(filler, length - head - tail);
            let text = letters[..head].iter().chain(middle).chain(&letters[letters.len() - tail..]);
            texts.push(text.collect::<String>().into());
        }
    }
    texts
}

/// A format's example with one end taken from a pattern, as for an email address at one domain.
fn spliced(facts: &Facts, variety: usize) -> Vec<Value> {
    let mut texts = Vec::new();
    for example in facts.all("format").filter_map(Value::as_str).filter_map(example) {
        let example = example.replace('#', &variety.to_string());
        for piece in
            facts.all("pattern").filter_map(Value::as_str).filter_map(|pattern| matching(pattern, 0, 0))
        {
            for (head, tail) in (0..=example.len()).rev().map(|at| example.split_at(at)) {
                texts.extend([format!("{head}{piece}"), format!("{piece}{tail}")].map(Value::from));
            }
        }
    }
    texts
}

/// Returns the texts that others are made from: the hint, an example of each format, and matches of each pattern.
fn seeds(facts: &Facts, hint: Option<&str>, length: usize, variety: usize) -> Vec<String> {
    let mut seeds: Vec<String> = hint.into_iter().map(String::from).collect();
    let formats = facts.all("format").filter_map(Value::as_str).filter_map(example);
    seeds.extend(formats.map(|example| example.replace('#', &variety.to_string())));
    for pattern in facts.all("pattern").filter_map(Value::as_str) {
        seeds.extend((variety..variety + 3).filter_map(|variety| matching(pattern, length, variety)));
    }
    seeds.push(if variety == 0 { "text".into() } else { format!("{variety}text") });
    // For a pattern that looks ahead for each class of character, as those of passwords do.
    seeds.push("Text-123!".into());
    seeds
}

/// The text with as little changed as may break a pattern or a format. Most keep its length.
pub(super) fn near_misses(text: &str) -> Vec<Value> {
    let letters: Vec<char> = text.chars().collect();
    let mut texts = Vec::new();
    for at in [0, letters.len() / 2, letters.len().saturating_sub(1)] {
        for stray in "!\\({ Zz0".chars() {
            let (head, tail) = letters.split_at(at);
            texts.push(head.iter().chain([&stray]).chain(tail.iter().skip(1)).collect::<String>());
        }
    }
    texts.extend("!z0 ".chars().map(|stray| stray.to_string().repeat(letters.len())));
    texts.extend([format!("{text}z"), String::new()]);
    texts.into_iter().map(Value::from).collect()
}

/// The text with a stray character before it, and with one after it. Only a pattern's anchor refuses each.
pub(super) fn padded(text: &str) -> [Vec<Value>; 2] {
    let strays = || "!z0".chars();
    [
        strays().map(|stray| format!("{stray}{text}").into()).collect(),
        strays().map(|stray| format!("{text}{stray}").into()).collect(),
    ]
}

/// Texts that look like one of a format, and that no reading of the format allows.
pub(super) fn misformed(format: &str, text: &str) -> Vec<Value> {
    let plausible = match format {
        "date" | "time" | "date-time" | "ipv4" => {
            Some(text.replace(|letter: char| letter.is_ascii_digit(), "9"))
        }
        "email" | "idn-email" => Some(text.replace('@', ".")),
        _ => None,
    };
    plausible.into_iter().map(Value::from).chain(near_misses(text)).collect()
}

/// A text that matches a regular expression, of about this length. None if the expression looks around or back.
pub(super) fn matching(pattern: &str, length: usize, variety: usize) -> Option<String> {
    let expression = regex_syntax::parse(pattern).ok()?;
    let shortest = expression.properties().minimum_len().filter(|&shortest| shortest <= MAX_LENGTH)?;
    let mut writer = PatternWriter {
        text: String::new(),
        spare: length.min(MAX_LENGTH).saturating_sub(shortest),
        variety,
    };
    writer.write(&expression);
    Some(writer.text)
}

struct PatternWriter {
    text: String,
    /// How many characters optional repetitions may still add.
    spare: usize,
    /// Decides every choice in the pattern. It is read as a number with one digit for each choice.
    variety: usize,
}

impl PatternWriter {
    fn pick<'t, T>(&mut self, options: &'t [T]) -> Option<&'t T> {
        let option = options.get(self.variety.checked_rem(options.len())?);
        self.variety /= options.len();
        option
    }

    fn write(&mut self, expression: &Hir) {
        match expression.kind() {
            HirKind::Literal(literal) => self.text.push_str(&String::from_utf8_lossy(&literal.0)),
            HirKind::Class(Class::Unicode(class)) => {
                let holds =
                    |letter: &char| class.iter().any(|range| (range.start()..=range.end()).contains(letter));
                let mut letters: Vec<_> = ALPHABET.chars().filter(holds).collect();
                if letters.is_empty() {
                    letters.extend(class.iter().next().map(|range| range.start()));
                }
                let letter = self.pick(&letters);
                self.text.extend(letter);
            }
            HirKind::Repetition(repetition) => {
                let each = repetition.sub.properties().minimum_len().unwrap_or(1);
                let optional = repetition.max.map_or(usize::MAX, |most| (most - repetition.min) as usize);
                let added = optional.min(self.spare / each.max(1));
                self.spare -= added * each.max(1);
                let needed = if each == 0 { 0 } else { repetition.min as usize };
                for _ in 0..needed + added {
                    if self.text.len() <= MAX_LENGTH {
                        self.write(&repetition.sub);
                    }
                }
            }
            HirKind::Capture(group) => self.write(&group.sub),
            HirKind::Concat(parts) => {
                for part in parts {
                    self.write(part);
                }
            }
            HirKind::Alternation(options) => {
                if let Some(option) = self.pick(options) {
                    self.write(option);
                }
            }
            HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_made_text_matches_its_pattern() {
        for pattern in
            [r"^[A-Z]{3}-\d{4}$", r"^(\+\d{1,3} )?\d+$", r"^#(?:[0-9a-f]{3}){1,2}$", "^(ab|c)+é$", r"\S@\w"]
        {
            for variety in 0..5 {
                let text = matching(pattern, 9, variety).unwrap();
                assert!(regex::Regex::new(pattern).unwrap().is_match(&text), "{pattern}: {text}");
            }
        }
        assert_eq!(matching("^x[a-z]+$", 5, 1).unwrap(), "xbaaa");
        assert_eq!(matching("^(?=a)", 5, 0), None);
    }
}
