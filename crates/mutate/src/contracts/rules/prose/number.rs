//! Finds numbers in a sentence: digits, and English or Spanish words.

use std::ops::Range;

use super::sentence::{Sentence, is_digits};
use super::vocabulary::CURRENCIES;

pub(super) struct Number {
    /// Its words in the sentence, with its currency if it has one.
    pub words: Range<usize>,
    pub is_money: bool,
    /// Its possible values. There are two where `1.300` may be a decimal or a thousand and more.
    pub readings: Vec<f64>,
}

const ENGLISH_SMALL: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen \
    fifteen sixteen seventeen eighteen nineteen";
const SPANISH_SMALL: &str = "cero uno dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince \
    dieciseis diecisiete dieciocho diecinueve veinte veintiuno veintidos veintitres veinticuatro veinticinco \
    veintiseis veintisiete veintiocho veintinueve";
const ENGLISH_TENS: &str = "- - twenty thirty forty fifty sixty seventy eighty ninety";
const SPANISH_TENS: &str = "- - - treinta cuarenta cincuenta sesenta setenta ochenta noventa";
/// Without the ending, which agrees in gender.
const SPANISH_HUNDREDS: &str =
    "- - doscient trescient cuatrocient quinient seiscient setecient ochocient novecient";

/// What one word does to the number that it is part of.
#[derive(Clone, Copy)]
enum Part {
    Add(f64),
    Times(f64),
}

fn part(sentence: &Sentence, index: usize) -> Option<Part> {
    let word = sentence.word(index);
    Some(match word {
        "" | "-" => return None,
        "once" if !sentence.is_spanish => return None,
        "ten" if sentence.is_spanish => return None,
        "un" | "una" => Part::Add(1.0),
        "veintiun" | "veintiuna" => Part::Add(21.0),
        "cien" | "ciento" => Part::Add(100.0),
        "decena" | "decenas" => Part::Times(10.0),
        "dozen" | "docena" | "docenas" => Part::Times(12.0),
        "hundred" | "centenar" => Part::Times(100.0),
        "thousand" | "mil" => Part::Times(1e3),
        "k" if sentence.is_glued(index) => Part::Times(1e3),
        "million" | "millon" | "millones" => Part::Times(1e6),
        "billion" => Part::Times(1e9),
        _ => Part::Add(listed_value(word)? as f64),
    })
}

/// Returns the value of a word in one of the lists above, where its position gives it.
fn listed_value(word: &str) -> Option<usize> {
    let position = |list: &str, word| list.split(' ').position(|known| known == word);
    if let Some(small) = position(ENGLISH_SMALL, word).or_else(|| position(SPANISH_SMALL, word)) {
        return Some(small);
    }
    if let Some(tens) = position(ENGLISH_TENS, word).or_else(|| position(SPANISH_TENS, word)) {
        return Some(10 * tens);
    }
    let stem = word.strip_suffix("os").or(word.strip_suffix("as"))?;
    Some(100 * position(SPANISH_HUNDREDS, stem)?)
}

pub(super) fn find(sentence: &Sentence) -> Vec<Number> {
    let mut numbers = Vec::new();
    let mut at = 0;
    while at < sentence.words.len() {
        match in_digits(sentence, at).or_else(|| in_words(sentence, at)) {
            Some(number) => {
                let number = with_currency(sentence, number);
                at = number.words.end;
                numbers.push(number);
            }
            None => at += 1,
        }
    }
    numbers
}

/// Takes in the currency of "US$ 40", "40 €" and "forty dollars and ten cents".
fn with_currency(sentence: &Sentence, mut number: Number) -> Number {
    let Range { start, end } = number.words;
    let has_sign =
        CURRENCIES.has(sentence.before(start, 1)) && sentence.before(start, 1).chars().count() <= 3;
    let has_name = CURRENCIES.has(sentence.word(end));
    let has_country = has_sign
        && sentence.is_glued(start - 1)
        && sentence.before(start, 2).starts_with(char::is_alphabetic);
    number.is_money = has_sign || has_name;
    number.words = start - usize::from(has_sign) - usize::from(has_country)..end + usize::from(has_name);
    if has_name
        && matches!(sentence.word(end + 1), "and" | "con" | "y")
        && let Some(cents) = in_digits(sentence, end + 2).or_else(|| in_words(sentence, end + 2))
        && matches!(sentence.word(cents.words.end), "cents" | "pence" | "centimos" | "centavos")
    {
        for reading in &mut number.readings {
            *reading += cents.readings[0] / 100.0;
        }
        number.words.end = cents.words.end + 1;
    }
    number
}

fn in_digits(sentence: &Sentence, start: usize) -> Option<Number> {
    if !is_digits(sentence.word(start)) {
        return None;
    }
    let mut text = sentence.word(start).to_owned();
    let mut end = start + 1;
    // Thousands set apart by spaces, as in `1 300`. A first group of four digits, such as a year, takes none.
    while !text.len().is_multiple_of(4)
        && !text.contains(['.', ','])
        && sentence.word(end).len() == 3
        && is_digits(sentence.word(end))
    {
        text = format!("{text} {}", sentence.word(end));
        end += 1;
    }

    let readings = [read_digits(&text, ',', '.'), read_digits(&text, '.', ',')];
    let mut readings: Vec<f64> = readings.into_iter().flatten().collect();
    if let Some(Part::Times(scale)) = part(sentence, end) {
        for reading in &mut readings {
            *reading *= scale;
        }
        end += 1;
    }
    (!readings.is_empty()).then_some(Number { words: start..end, is_money: false, readings })
}

/// Reads digits under one convention of marks, unless their groups do not fit it.
fn read_digits(text: &str, thousands: char, decimal: char) -> Option<f64> {
    let (whole, fraction) = text.split_once(decimal).unwrap_or((text, "0"));
    if whole.split([thousands, ' ']).skip(1).any(|group| group.len() != 3) {
        return None;
    }
    format!("{}.{fraction}", whole.replace([thousands, ' '], "")).parse().ok()
}

fn in_words(sentence: &Sentence, start: usize) -> Option<Number> {
    // Each word must fit below the one before, so that "twenty thirty" is two numbers.
    let mut total = 0.0;
    let mut group = 0.0_f64;
    let mut room = f64::INFINITY;
    let mut end = start;
    loop {
        let joins = match sentence.word(end) {
            "and" => end > start && room >= 100.0,
            "y" => end > start && room == 10.0,
            _ => false,
        };
        let at = end + usize::from(joins);
        match part(sentence, at) {
            Some(Part::Add(value)) if value < room && (value > 0.0 || at == start) => {
                group += value;
                room = match value as u32 {
                    100.. => 100.0,
                    20 | 30.. => 10.0,
                    _ => 0.0,
                };
            }
            Some(Part::Times(scale)) if !joins && scale >= 1e3 => {
                total += group.max(1.0) * scale;
                group = 0.0;
                room = scale;
            }
            Some(Part::Times(scale)) if !joins && group < 100.0 => {
                group = group.max(1.0) * scale;
                room = scale;
            }
            _ => {
                return (end > start).then(|| Number {
                    words: start..end,
                    is_money: false,
                    readings: vec![total + group],
                });
            }
        }
        end = at + 1;
    }
}

#[cfg(test)]
mod tests {
    use super::super::sentence::sentences;

    #[test]
    fn numbers_are_read_in_digits_and_in_both_languages() {
        let table: [(&str, &[f64]); 15] = [
            ("one hundred and forty-five", &[145.0]),
            ("a hundred thirty", &[130.0]),
            ("two thousand and six", &[2006.0]),
            ("between twenty and thirty", &[20.0, 30.0]),
            ("twenty thirty", &[20.0, 30.0]),
            ("two dozen", &[24.0]),
            ("ciento setenta y cinco", &[175.0]),
            ("entre veinte y treinta", &[20.0, 30.0]),
            ("dos mil quinientas veintiuna", &[2521.0]),
            ("son once en la mesa", &[11.0]),
            ("once the boat leaves", &[]),
            ("ten en cuenta el saldo", &[]),
            ("1,300.5 and 30,5", &[1300.5, 30.5]),
            ("1.300", &[1.3, 1300.0]),
            ("1 300 or 2k", &[1300.0, 2000.0]),
        ];
        for (text, expected) in table {
            let numbers = sentences(text).iter().flat_map(super::find).collect::<Vec<_>>();
            let mut readings: Vec<_> = numbers.into_iter().flat_map(|number| number.readings).collect();
            readings.dedup();
            assert_eq!(readings, expected, "{text}");
        }
    }
}
