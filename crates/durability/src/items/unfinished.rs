//! Tells an item that gets its value after its acknowledgement from one that is updated.
//!
//! All tests compare the reader's output at that acknowledgement, `then`, with its `last` one.

use std::collections::HashSet;

use scathe_evidence::Text;
use scathe_evidence::durability::Commit;

use super::{Names, holds, is_in_word, lines, words};

const NO_VALUE: [&[u8]; 6] = [b"0", b"nil", b"none", b"null", b"''", b"\"\""];

/// Whether a line of the item is a later one with its value cut short, left out, or spelled as none.
pub fn in_lines(names: &Names, item: &[u8], then: &[u8], last: &[u8]) -> bool {
    let at_end = names.lines_with(item, last);
    let mut replaced = names.lines_with(item, then).into_iter().filter(|line| !at_end.contains(line));
    replaced.any(|line| at_end.iter().any(|whole| is_start_of(line, whole)))
}

/// Whether the first field of the item's entry that changes was cut short, or spelled as none. The line cannot tell,
/// since it grows with each item.
pub fn in_list(names: &Names, item: &[u8], then: &[u8], last: &[u8]) -> bool {
    let after = |output: &[u8]| names.places(item, output).first().map_or(output.len(), |at| at + item.len());
    let (then, last) = (&then[after(then)..], &last[after(last)..]);
    let changed = fields(then).zip(fields(last)).find(|((part, _), (whole, _))| part != whole);
    changed.is_some_and(|((part, _), (whole, end))| {
        (is_no_value(part) || whole.starts_with(part))
            && !names.items().any(|other| holds(&last[..end], other))
    })
}

/// Returns the last item, if some lines that name no item are replaced after it by as many, with a new word. Or if it
/// stands alone and such lines are added after it, so that each item may have one. That is how a value comes late where
/// it is not on its item's line.
pub fn last_item<'a>(
    names: &Names,
    commits: &'a [Commit],
    outputs: &[Option<Vec<u8>>],
    last: &[u8],
) -> Option<&'a Text> {
    let (commit, then) = commits.iter().zip(outputs).rfind(|(commit, _)| commit.item.is_some())?;
    let then = then.as_deref().unwrap_or_default();
    let (before, after): (HashSet<_>, HashSet<_>) = (lines(then).collect(), lines(last).collect());
    let known: HashSet<_> = words(then).collect();
    let is_replaced = lines(then).count() == lines(last).count()
        && after.difference(&before).any(|line| words(line).any(|word| !known.contains(word)))
        && !before.symmetric_difference(&after).any(|line| names.holds_any(line));
    let others = |output| lines(output).filter(|line| !names.holds_any(line)).count();
    let old = outputs[0].as_deref().unwrap_or_default();
    let is_added = |item: &Text| {
        names.stands_alone(item.as_bytes(), then)
            && others(last) > others(then)
            && others(last) >= others(old) + names.items().count()
    };
    commit.item.as_ref().filter(|item| is_replaced || is_added(item))
}

/// Returns the first item, if each gets another line between its one acknowledgement and the next commit.
pub fn with_late_rows<'a>(
    names: &Names,
    commits: &'a [Commit],
    outputs: &[Option<Vec<u8>>],
) -> Option<&'a Text> {
    let is_late = |(commit, around): (&Commit, &[Option<Vec<u8>>])| {
        commit.item.as_ref().is_none_or(|item| {
            let rows = |at: usize| {
                lines(around[at].as_deref().unwrap_or_default())
                    .filter(|line| names.holds(line, item.as_bytes()))
                    .count()
            };
            (1..rows(1)).contains(&rows(0))
        })
    };
    let items: Vec<_> = commits.iter().flat_map(|commit| &commit.item).collect();
    let is_each_late =
        items.len() == names.items().count() && commits.iter().zip(outputs.windows(2)).all(is_late);
    items.first().copied().filter(|_| is_each_late)
}

/// The words and empty strings up to the end of an entry, each with the offset after it.
fn fields(entry: &[u8]) -> impl Iterator<Item = (&[u8], usize)> {
    let is_one = |&one: &u8, &next: &u8| (is_in_word(one) && is_in_word(next)) || is_no_value(&[one, next]);
    let pieces = entry.chunk_by(is_one).scan(0, |end, piece| {
        *end += piece.len();
        (!b")]}\n".contains(&piece[0])).then_some((piece, *end))
    });
    pieces.filter(|(piece, _)| is_in_word(piece[0]) || piece.len() > 1)
}

fn is_start_of(line: &[u8], whole: &[u8]) -> bool {
    let mut own = words(line).filter(|word| !is_no_value(word));
    words(line).ne(words(whole)) && own.all(|word| words(whole).any(|longer| longer.starts_with(word)))
}

pub fn is_no_value(word: &[u8]) -> bool {
    NO_VALUE.iter().any(|none| word.eq_ignore_ascii_case(none))
}
