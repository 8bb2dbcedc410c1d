//! Tells old data that a writer removes from lines that it only changes, such as a total.

use std::collections::{BTreeSet, HashSet};

use super::{Names, lines, words};

/// What a reader says of an empty store, as in `(empty array)` or `no rows`.
const NOTHING: [&[u8]; 6] = [b"empty", b"nil", b"no", b"none", b"nothing", b"null"];

/// Returns a line of the `old` output that the `last` one lacks, if more such lines go than come. Those of items do not
/// count, since an acknowledgement explains them.
pub fn old_line<'a>(names: &Names, old: &'a [u8], last: &'a [u8]) -> Option<&'a [u8]> {
    let only_in = |output: &'a [u8], other: &'a [u8]| {
        let of_items = names.items().flat_map(|item| names.lines_with(item, output));
        let explained: HashSet<_> = lines(other).chain(of_items).collect();
        lines(output).filter(move |line| !explained.contains(line))
    };
    let kept: HashSet<_> = words(last).collect();
    let is_only_line = lines(old).count() == 1;
    let loses_data = |line: &&[u8]| {
        let mut lost = words(line).filter(|word| !kept.contains(word));
        if !is_only_line {
            return lost.next().is_some();
        }
        // One line may hold the whole store, with its totals, or say that there is nothing.
        let has_names = !words(line).all(is_number);
        lost.any(|word| !(has_names && is_number(word)) && word != b"0")
            && !words(line).any(|word| NOTHING.iter().any(|nothing| word.eq_ignore_ascii_case(nothing)))
    };
    let gone: Vec<_> = only_in(old, last).filter(loses_data).collect();
    gone.first().copied().filter(|_| gone.len() > only_in(last, old).count())
}

/// Returns the words that every output has, of the `old` lines that name no item. A number may be a total, and is left out.
pub fn lasting_words(names: &Names, old: &[u8], outputs: &[Option<Vec<u8>>]) -> BTreeSet<Vec<u8>> {
    let of_items: HashSet<_> = names.items().flat_map(|item| names.lines_with(item, old)).collect();
    let others = lines(old).filter(|line| !of_items.contains(line)).flat_map(words);
    let mut lasting: BTreeSet<_> = others.filter(|word| !is_number(word)).collect();
    for output in outputs.iter().flatten() {
        let kept: HashSet<_> = words(output).collect();
        lasting.retain(|word| kept.contains(word));
    }
    lasting.into_iter().map(<[u8]>::to_vec).collect()
}

fn is_number(word: &[u8]) -> bool {
    word.iter().all(u8::is_ascii_digit)
}
