//! The lines, words and fields of a reader's output.

use std::collections::HashMap;
use std::ops::Range;

/// Whether the words of two lines differ, and each word of `part` begins one of `whole` or stands for no value.
pub fn completes(whole: &[u8], part: &[u8]) -> bool {
    let [whole, part] = [whole, part].map(words);
    whole != part
        && part.iter().all(|word| is_no_value(word) || whole.iter().any(|own| own.starts_with(word)))
}

pub fn is_no_value(word: &[u8]) -> bool {
    matches!(&word.to_ascii_lowercase()[..], b"0" | b"nil" | b"none" | b"null" | b"''" | b"\"\"")
}

/// The first word that neither begins with a digit nor is eight or more hex digits. It loses each `e`, `i`, `s` and `y`
/// at its end, but not its first letter.
pub fn label(line: &[u8]) -> Option<&[u8]> {
    let is_figure =
        |word: &[u8]| word[0].is_ascii_digit() || (word.len() > 7 && word.iter().all(u8::is_ascii_hexdigit));
    let mut word = words(line).into_iter().find(|word| !is_figure(word))?;
    while let [rest @ .., b'e' | b'i' | b's' | b'y'] = word
        && !rest.is_empty()
    {
        word = rest;
    }
    Some(word)
}

/// Where a text has its words and its empty strings.
pub fn fields(text: &[u8]) -> Vec<Range<usize>> {
    let mut fields = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let len = match text[at..] {
            [quote @ (b'\'' | b'"'), next, ..] if next == quote => {
                text[at..].iter().take_while(|&&byte| byte == quote).count()
            }
            ref rest => rest.iter().take_while(|byte| is_letter(byte)).count(),
        };
        fields.extend((len > 0).then_some(at..at + len));
        at += len.max(1);
    }
    fields
}

pub fn lines(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == b'\n')
}

pub fn words(text: &[u8]) -> Vec<&[u8]> {
    text.split(|byte| !is_letter(byte)).filter(|word| !word.is_empty()).collect()
}

/// An item at each of its places, with the letters, dots, hyphens and tildes on both sides.
pub fn spellings(text: &[u8], item: &[u8]) -> Vec<Vec<u8>> {
    let is_part = |byte: &&u8| is_letter(byte) || matches!(byte, b'.' | b'-' | b'~');
    let spell = |at: usize| {
        let before = text[..at].iter().rev().take_while(is_part).count();
        let after = text[at + item.len()..].iter().take_while(is_part).count();
        text[at - before..at + item.len() + after].to_vec()
    };
    places(text, item).map(spell).collect()
}

/// Where an item stands in a text with no letter on either side.
pub fn places<'a>(text: &'a [u8], item: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
    memchr::memmem::find_iter(text, item).filter(|&at| {
        !text[..at].last().is_some_and(is_letter) && !text.get(at + item.len()).is_some_and(is_letter)
    })
}

pub fn is_letter(byte: &u8) -> bool {
    matches!(byte, b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'_' | 128..)
}

/// Returns a line with each number as one zero.
pub(super) fn shape(line: &[u8]) -> Vec<u8> {
    let mut shape = Vec::from_iter(line.iter().map(|&byte| if byte.is_ascii_digit() { b'0' } else { byte }));
    shape.dedup_by(|one, other| (*one, *other) == (b'0', b'0'));
    shape
}

/// The lines that have a number and then more, by that rest. There are none unless the rests differ, and the numbers
/// count up from 0 or 1.
pub fn numbered(output: &[u8]) -> Option<HashMap<&[u8], &[u8]>> {
    let (mut numbers, mut rows) = (Vec::new(), HashMap::new());
    for line in lines(output) {
        let digits = line.iter().take_while(|byte| byte.is_ascii_digit()).count();
        if let Ok(number) = String::from_utf8_lossy(&line[..digits]).parse::<usize>()
            && digits < line.len()
        {
            numbers.push(number);
            rows.insert(&line[digits..], line);
        }
    }
    numbers.sort_unstable();
    let first = *numbers.first()?;
    (first < 2 && numbers.into_iter().eq(first..first + rows.len())).then_some(rows)
}
