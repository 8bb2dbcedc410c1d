//! Tells old data that a writer removes from lines that it only changes, such as a total.

use std::collections::{BTreeSet, HashSet};

use super::{Names, lines, words};

/// The words of a message that the store is empty, as in `(empty array)` or `key not found`.
const NOTHING: [&[u8]; 4] = [b"empty", b"no", b"not", b"nothing"];
/// These may also be a field of a row, and so say that only in the sole line of an output.
const NO_VALUE: [&[u8]; 3] = [b"nil", b"none", b"null"];

/// A line of old data that the writer removes when nothing goes wrong.
pub struct Removed {
    pub line: Vec<u8>,
    /// Its words that the last output lacks. The rest of the line may change while the data is still there.
    lost: Vec<Vec<u8>>,
}

impl Removed {
    /// Returns the first line of the `old` output that loses a word, if no line with its label takes its place. Those
    /// of items do not count, since an acknowledgement explains them.
    pub fn find(names: &Names, old: &[u8], last: &[u8]) -> Option<Self> {
        let kept: HashSet<_> = words(last).collect();
        let is_sole = lines(old).count() == 1;
        let mut gone = Vec::new();
        for line in unexplained(names, old, last) {
            // One line may hold the whole store, with its totals.
            let has_names = !words(line).all(is_number);
            let is_total = |word: &[u8]| is_sole && is_number(word) && (has_names || word == b"0");
            let lost = words(line).filter(|word| !kept.contains(word) && !is_total(word));
            gone.push(Self { line: line.to_vec(), lost: lost.map(<[u8]>::to_vec).collect() });
        }
        gone.retain(|removed| !removed.lost.is_empty());

        let first = &gone.first()?.line;
        let is_message = gone.iter().all(|removed| removed.line == *first)
            && (has_any(first, &NOTHING) || (is_sole && has_any(first, &NO_VALUE)));
        let mut coming = unexplained(names, last, old);
        coming.retain(|line| !gone.iter().any(|removed| is_rest_of(line, &removed.line)));
        if gone.len() <= coming.len() {
            // The value of an old item may become anything.
            let is_update = names.items().any(|item| names.stands_alone(item, old));
            let labels: HashSet<_> = coming.into_iter().map(label).collect();
            gone.retain(|removed| !is_update && !labels.contains(&label(&removed.line)));
        }
        if is_message { None } else { gone.into_iter().next() }
    }

    /// Whether an output, which has these words, lacks it.
    pub fn is_gone(&self, kept: &HashSet<&[u8]>) -> bool {
        self.lost.iter().any(|word| !kept.contains(&word[..]))
    }
}

/// Returns the words that every output has, of the `old` lines that name no item. A number may be a total, and is left out.
pub fn lasting_words(names: &Names, old: &[u8], outputs: &[Option<Vec<u8>>]) -> BTreeSet<Vec<u8>> {
    let others = unexplained(names, old, b"").into_iter().flat_map(words);
    let mut lasting: BTreeSet<_> = others.filter(|word| !is_number(word)).collect();
    for output in outputs.iter().flatten() {
        let kept: HashSet<_> = words(output).collect();
        lasting.retain(|word| kept.contains(word));
    }
    lasting.into_iter().map(<[u8]>::to_vec).collect()
}

/// Returns the lines of an output that name no item, and that the `other` output lacks.
pub fn unexplained<'a>(names: &Names, output: &'a [u8], other: &[u8]) -> Vec<&'a [u8]> {
    let of_items = names.items().flat_map(|item| names.lines_with(item, output));
    let explained: HashSet<_> = lines(other).chain(of_items).collect();
    lines(output).filter(|line| !explained.contains(line)).collect()
}

/// Whether a line is what is left of an `old` one once its value is wiped.
fn is_rest_of(line: &[u8], old: &[u8]) -> bool {
    let left: Vec<_> = words(line).filter(|word| !has_any(word, &NO_VALUE)).collect();
    !left.is_empty()
        && left.len() < words(old).count()
        && left.iter().all(|word| words(old).any(|own| own == *word))
}

/// A line's first word that is no figure or hash, without the letters that a plural changes.
fn label(line: &[u8]) -> Option<&[u8]> {
    let is_hash = |word: &[u8]| word.len() >= 8 && word.iter().all(u8::is_ascii_hexdigit);
    let word = words(line).find(|word| !word[0].is_ascii_digit() && !is_hash(word))?;
    Some(&word[..=word.iter().rposition(|letter| !b"eisy".contains(letter)).unwrap_or(0)])
}

fn has_any(line: &[u8], wanted: &[&[u8]]) -> bool {
    words(line).any(|word| wanted.iter().any(|one| word.eq_ignore_ascii_case(one)))
}

fn is_number(word: &[u8]) -> bool {
    word.iter().all(u8::is_ascii_digit)
}
