//! Judges a state by the items that were acknowledged. Any other item may be there or not, in any order.

mod removed;
mod unfinished;
mod values;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use scathe_evidence::Text;
use scathe_evidence::durability::{Commit, Found};

use self::values::Values;
use crate::acks::text;

/// The most output that is judged in this way.
pub const MOST_BYTES: u64 = 3 << 20;

/// How often each line occurs in an output. Where one line lists several items, words take the place of lines.
type Counts = BTreeMap<Vec<u8>, usize>;

/// What the reader's outputs for the commits say of each item.
pub struct Items {
    names: Names,
    by_words: bool,
    old: Counts,
    old_lines: Counts,
    new: Counts,
    /// The most that any commit has of each line. More than that was never written.
    most: Counts,
    /// The least that any has. Less than that is old data which is gone.
    least: Counts,
    /// The items that are there from the start to the end.
    old_items: BTreeSet<Vec<u8>>,
    /// How often each item is acknowledged, and the lines that must be there once it was for the last time.
    written: HashMap<Vec<u8>, (usize, Vec<Vec<u8>>)>,
    values: Values,
    last: u32,
    /// The first item that was acknowledged before it had all of its value. Its completion looks like an update.
    pub unfinished: Option<Text>,
    /// A line of old data that the writer removes when nothing goes wrong. That may be meant, or be a loss.
    pub removed: Option<Text>,
}

impl Items {
    /// `outputs` has the reader's for each commit, in order, or `None` where it failed.
    pub fn new(commits: &[Commit], outputs: &[Option<Vec<u8>>]) -> Self {
        let old = outputs.first().cloned().flatten().unwrap_or_default();
        let new = outputs.last().cloned().flatten().unwrap_or_default();
        let mut names = Names::of(commits);
        names.add_drafts(outputs, &new);
        let lines_with = |item: &[u8], output| names.lines_with(item, output);
        let mut written = HashMap::<_, (usize, Vec<_>)>::new();
        let mut on_time = Vec::new();
        for (commit, output) in commits.iter().zip(outputs) {
            let Some(item) = commit.item.as_ref().map(Text::as_bytes) else { continue };
            let (times, owed) = written.entry(item.to_vec()).or_default();
            *times += 1;
            let at_start = lines_with(item, &old);
            let by_then = lines_with(item, output.as_deref().unwrap_or_default());
            // A line that only a later step adds is not owed yet, unless the item's own write came late.
            let is_late = *times > 1 || by_then.iter().all(|line| at_start.contains(line));
            let at_end = lines_with(item, &new);
            let lines = at_end.iter().filter(|line| is_late || by_then.contains(line));
            *owed = lines.map(|line| line.to_vec()).collect();
            if !is_late {
                on_time.push((item, output.as_deref().unwrap_or_default()));
            }
        }

        let mut naming: Vec<_> = written.keys().flat_map(|item| lines_with(item, &new)).collect();
        naming.sort_unstable_by_key(|line| line.as_ptr());
        let by_words = naming.windows(2).any(|pair| std::ptr::eq(pair[0], pair[1]));
        let old_items = written
            .keys()
            .filter(|item| names.holds(&old, item) && names.holds(&new, item))
            .cloned()
            .collect();
        // An item that is acknowledged again owes its last value.
        on_time.retain(|(item, _)| written[*item].0 == 1);
        let is_unfinished = if by_words { unfinished::in_list } else { unfinished::in_lines };
        let unfinished = on_time.iter().find(|(item, then)| is_unfinished(&names, item, then, &new));
        let unfinished = unfinished.map(|(item, _)| text(item));
        let removed = removed::old_line(&names, &old, &new).map(text);
        let values = Values::new(&names, commits, outputs, by_words);
        let (old, old_lines) = (count(&old, by_words), count(&old, false));
        let mut items = Self {
            names,
            by_words,
            most: old.clone(),
            least: old.clone(),
            old,
            old_lines,
            new: count(&new, by_words),
            old_items,
            written,
            values,
            last: commits.len() as u32 - 1,
            unfinished,
            removed,
        };
        for counts in outputs.iter().flatten().map(|output| count(output, by_words)) {
            for (line, least) in &mut items.least {
                *least = counts.get(line).copied().unwrap_or(0).min(*least);
            }
            for (line, count) in counts {
                let most = items.most.entry(line).or_default();
                *most = count.max(*most);
            }
        }
        items
    }

    /// Returns what an output holds, and the line or the item that decides that.
    ///
    /// `acked` are the items that had been acknowledged. Unless `is_known_run`, the writer may have written lines that
    /// the record does not have, as with a time stamp.
    pub fn find(&self, output: &[u8], acked: &[&Text], is_known_run: bool) -> (Found, Option<Text>) {
        let counts = count(output, self.by_words);
        let is_new =
            |(line, count): &(&Vec<u8>, &usize)| **count > self.most.get(*line).copied().unwrap_or(0);
        if is_known_run
            && let Some((line, _)) = counts.iter().filter(is_new).find(|(line, _)| !self.is_overwritten(line))
        {
            return (Found::Other, Some(text(line)));
        }
        let gone = self.least.iter().find(|(line, least)| counts.get(*line).copied().unwrap_or(0) < **least);
        if let Some(old) = gone
            .map(|(line, _)| line)
            .or_else(|| self.old_items.iter().find(|item| !self.names.holds(output, item)))
        {
            return (Found::Gone, Some(text(old)));
        }

        if let Some(item) = acked.iter().find(|item| !self.names.holds(output, item.as_bytes())) {
            return (Found::Lacking, Some((*item).clone()));
        } else if is_known_run
            && let Some(line) =
                self.missing_line(output, acked).or_else(|| self.values.missing(&counts, acked))
        {
            return (Found::Lacking, Some(text(line)));
        }
        (Found::Commit(if counts == self.old { 0 } else { self.last }), None)
    }

    /// Returns a line that an output lacks, of an item that was acknowledged for the last time.
    fn missing_line(&self, output: &[u8], acked: &[&Text]) -> Option<&Vec<u8>> {
        let mut times = BTreeMap::<_, usize>::new();
        for item in acked {
            *times.entry(item.as_bytes()).or_default() += 1;
        }
        let (mut owed, mut owners) = (BTreeSet::new(), 0);
        for (item, times) in times {
            let Some((_, lines)) = self.written.get(item).filter(|(all, _)| *all == times) else { continue };
            let mut lines =
                lines.iter().filter(|line| !(self.by_words && self.old_lines.contains_key(*line))).peekable();
            owners += usize::from(lines.peek().is_some());
            owed.extend(lines);
        }
        let lines: HashSet<_> = lines(output).collect();
        let (kept, missing): (Vec<&Vec<u8>>, Vec<_>) =
            owed.iter().partition(|line| lines.contains(&line[..]));
        // A line that names several items may be that of any of them, but each needs one, unless they share a list.
        let is_lost = !self.by_words || (kept.len() < owners && owners <= owed.len());
        missing.first().copied().filter(|_| is_lost)
    }

    /// Whether an output has all changes, as it must once the writer has exited.
    pub fn is_final(&self, output: &[u8]) -> bool {
        count(output, self.by_words) == self.new
    }

    /// Whether a line may be a value that no commit shows, of an item that is written several times. If each
    /// acknowledgement shows a new one, only numbers may differ, as those of a counter do between two.
    fn is_overwritten(&self, line: &[u8]) -> bool {
        let mut items =
            self.written.iter().filter(|(item, (times, _))| *times > 1 && self.names.holds(line, item));
        items.any(|(item, _)| {
            self.values.unseen.contains(item)
                || self.most.keys().any(|known| values::shape(known).eq(values::shape(line)))
        })
    }
}

/// Returns an output with its lines sorted, and with one space between their words. Blank lines are left out.
pub fn in_order(output: &[u8]) -> Vec<u8> {
    let mut lines = Vec::new();
    for line in output.split(|&byte| byte == b'\n') {
        let words: Vec<_> = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).collect();
        if !words.is_empty() {
            lines.push([&words.join(&b' ')[..], b"\n"].concat());
        }
    }
    lines.sort_unstable();
    lines.concat()
}

fn count(output: &[u8], by_words: bool) -> Counts {
    let mut counts = Counts::new();
    let pieces: Vec<_> = if by_words { words(output).collect() } else { lines(output).collect() };
    for piece in pieces {
        *counts.entry(piece.to_vec()).or_default() += 1;
    }
    counts
}

fn lines(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == b'\n').filter(|line| !line.is_empty())
}

fn words(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| !is_in_word(byte)).filter(|word| !word.is_empty())
}

/// Whether an item stands in an output, and not as a part of a longer word.
pub fn holds(output: &[u8], item: &[u8]) -> bool {
    places(item, output).next().is_some()
}

fn places<'a>(item: &'a [u8], output: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
    let is_word_at =
        |at: Option<usize>| at.and_then(|at| output.get(at)).is_some_and(|&byte| is_in_word(byte));
    memchr::memmem::find_iter(output, item)
        .filter(move |&at| !is_word_at(at.checked_sub(1)) && !is_word_at(Some(at + item.len())))
}

/// Each place of an item, with all around it that could be part of a file's name.
fn file_names<'a>(item: &'a [u8], output: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
    let is_outside = |byte: &u8| !is_in_word(*byte) && !b".-~".contains(byte);
    places(item, output).map(move |at| {
        let start = output[..at].iter().rposition(is_outside).map_or(0, |before| before + 1);
        let after = at + item.len();
        &output[start..output[after..].iter().position(is_outside).map_or(output.len(), |len| after + len)]
    })
}

/// For each item, the longer ones that it stands in, as `user:1` does in `user:1:name`.
pub struct Names(HashMap<Vec<u8>, BTreeSet<Vec<u8>>>);

impl Names {
    pub fn of(commits: &[Commit]) -> Self {
        let all = || commits.iter().filter_map(|commit| Some(commit.item.as_ref()?.as_bytes()));
        let longer = |item: &[u8]| {
            all().filter(|other| other.len() > item.len() && holds(other, item)).map(<[u8]>::to_vec).collect()
        };
        Self(all().map(|item| (item.to_vec(), longer(item))).collect())
    }

    /// Returns the items that stand in several lines of an output, of which one names another item too.
    pub fn in_shared_lines(&self, output: &[u8]) -> Vec<&[u8]> {
        let lines: Vec<_> = self.0.keys().map(|item| (item, self.lines_with(item, output))).collect();
        let mut naming = HashMap::<_, usize>::new();
        for line in lines.iter().flat_map(|(_, lines)| lines) {
            *naming.entry(line.as_ptr()).or_default() += 1;
        }
        let is_shared =
            |lines: &[&[u8]]| lines.len() > 1 && lines.iter().any(|line| naming[&line.as_ptr()] > 1);
        lines.iter().filter(|(_, lines)| is_shared(lines)).map(|(item, _)| &item[..]).collect()
    }

    /// Whether an item had only the lines of the commit before when it was acknowledged, and got another later.
    pub fn is_borrowed(&self, item: &[u8], outputs: [&[u8]; 3]) -> bool {
        let [before, then, last] = outputs.map(|output| self.lines_with(item, output));
        !then.is_empty() && then == before && last.len() > then.len()
    }

    /// Adds the names under which items are prepared, such as `k1.tmp` for the `k1` of the `last` output.
    fn add_drafts(&mut self, outputs: &[Option<Vec<u8>>], last: &[u8]) {
        for (item, longer) in &mut self.0 {
            let finals: BTreeSet<_> = file_names(item, last).collect();
            let names = outputs.iter().flatten().flat_map(|output| file_names(item, output));
            let is_draft = |name: &&[u8]| !finals.contains(name) && finals.iter().any(|own| holds(name, own));
            longer.extend(names.filter(is_draft).map(<[u8]>::to_vec));
        }
    }

    /// Where an item stands by itself, and not inside a longer one.
    fn places(&self, item: &[u8], output: &[u8]) -> Vec<usize> {
        let mut own: Vec<_> = places(item, output).collect();
        for longer in self.0.get(item).into_iter().flatten() {
            for start in places(longer, output) {
                own.retain(|&at| at < start || at + item.len() > start + longer.len());
            }
        }
        own
    }

    fn holds(&self, output: &[u8], item: &[u8]) -> bool {
        !self.places(item, output).is_empty()
    }

    fn lines_with<'a>(&self, item: &[u8], output: &'a [u8]) -> Vec<&'a [u8]> {
        let mut lines = Vec::new();
        for at in self.places(item, output) {
            let start = memchr::memrchr(b'\n', &output[..at]).map_or(0, |end| end + 1);
            let end = memchr::memchr(b'\n', &output[at..]).map_or(output.len(), |len| at + len);
            lines.push(&output[start..end]);
        }
        lines.dedup();
        lines
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `outputs` has one for the start, one for each item, and one for the end.
    fn items(acked: &[&str], outputs: &[&str]) -> Items {
        let items = [None].into_iter().chain(acked.iter().map(|item| Some(Text::from(item)))).chain([None]);
        let commits: Vec<_> = items.map(|item| Commit { at: 0, lines: 0, item }).collect();
        Items::new(&commits, &Vec::from_iter(outputs.iter().map(|output| Some(in_order(output.as_bytes())))))
    }

    fn found(items: &Items, output: &str, acked: &[&str]) -> Found {
        let acked: Vec<_> = acked.iter().map(Text::from).collect();
        items.find(&in_order(output.as_bytes()), &Vec::from_iter(&acked), true).0
    }

    #[test]
    fn items_in_flight_may_be_there_or_not_and_nothing_else_may_change() {
        let items =
            items(&["k1", "k10"], &["old 0", "old 0\nk1 a", "old 0\nk1 a\nk10 b", "old 0\nk1 a\nk10 b"]);
        for (output, acked, expected) in [
            ("old 0", &[][..], Found::Commit(0)),
            ("k10   b\n\nold 0", &[], Found::Commit(3)),
            ("old 0\nk10 b", &["k1"], Found::Lacking),
            ("old 0\nk1 b", &[], Found::Other),
            ("old 0\nk1 a\nk1 a", &["k1"], Found::Other),
            ("k1 a", &["k1"], Found::Gone),
        ] {
            assert_eq!(found(&items, output, acked), expected, "{output:?}");
        }
    }

    #[test]
    fn an_item_is_not_found_inside_a_longer_one() {
        let items = items(&["u:1:a", "u:1"], &["", "u:1:a", "u:1:a", "u:1:a\nu:1"]);
        assert_eq!(found(&items, "u:1:a", &["u:1:a", "u:1"]), Found::Lacking);
        assert_eq!(found(&items, "u:1\nu:1:a", &["u:1:a", "u:1"]), Found::Commit(3));
    }

    #[test]
    fn an_item_is_not_found_in_the_value_of_another() {
        let items = items(&["1", "2"], &["", "1|2", "1|2\n2|7", "1|2\n2|7"]);
        assert_eq!(found(&items, "1|2", &["1"]), Found::Commit(3));
        assert_eq!(found(&items, "1|2", &["1", "2"]), Found::Lacking);
    }

    #[test]
    fn an_item_is_not_found_in_the_name_of_its_draft() {
        let items = items(&["k1"], &["", "k1.json.tmp", "k1.json"]);
        assert_eq!(found(&items, "k1.json.tmp", &["k1"]), Found::Lacking);
        assert_eq!(found(&items, "k1.json", &["k1"]), Found::Commit(2));
    }

    #[test]
    fn an_update_is_lost_while_the_old_value_stands() {
        let items = items(&["k"], &["k old", "k new", "k new"]);
        assert_eq!(found(&items, "k old", &[]), Found::Commit(0));
        assert_eq!(found(&items, "k old", &["k"]), Found::Lacking);
        assert_eq!(found(&items, "", &[]), Found::Gone);
    }

    #[test]
    fn an_item_is_unfinished_if_its_value_comes_after_its_acknowledgement() {
        for (then, last, is_unfinished) in [
            ("k:", "k: value", true),
            ("k val", "k value", true),
            ("('k', None)", "('k', 'value')", true),
            ("0 k", "5 k", true),
            ("k pending", "k done", false),
            ("k: value", "k: value,", false),
        ] {
            assert_eq!(items(&["k"], &["", then, last]).unfinished.is_some(), is_unfinished, "{then}");
        }
        assert_eq!(items(&["k", "k"], &["", "k", "k value", "k value"]).unfinished, None);
    }

    #[test]
    fn so_is_an_item_in_a_list_on_one_line() {
        for (then, last, is_unfinished) in [
            ("[('a', None)]", "[('a', 'x'), ('b', 'y')]", true),
            (r#"{"a": ""}"#, r#"{"a": "x", "b": "y"}"#, true),
            (r#"[{"id": "a", "v": "val"}]"#, r#"[{"id": "a", "v": "value"}, {"id": "b"}]"#, true),
            ("a", "a b", false),
            ("[(0, 'a'), (0, 'z')]", "[(0, 'a'), (1, 'b'), (0, 'z')]", false),
            ("{a: 1, b: null}", "{a: 1, b: 2}", false),
            ("{a: 1, z: 0}", "{a: 1, b: 2, z: 0}", false),
        ] {
            let items = items(&["a", "b"], &["", then, last, last]);
            assert_eq!(items.unfinished.is_some(), is_unfinished, "{then}");
        }
    }

    #[test]
    fn old_data_is_removed_if_nothing_takes_its_place() {
        for (old, last, is_removed) in [
            ("x 1\ny 2", "a 1\nb 2", true),
            ("row 1\nrow 2", "row 2\nrow a\nrow b", true),
            ("7", "a\nb", true),
            (r#"{"x": 1}"#, r#"{"a": 1, "b": 2}"#, true),
            (r#"{"x": 1, "count": 1}"#, r#"{"x": 1, "a": 2, "b": 3, "count": 3}"#, false),
            ("a red\nb green", "a blue\nb blue", false),
            ("x\n(1 row)", "x\na\nb\n(3 rows)", false),
            ("(empty array)", "a\nb", false),
            ("[]", "['a', 'b']", false),
        ] {
            assert_eq!(items(&["a", "b"], &[old, last, last, last]).removed.is_some(), is_removed, "{old}");
        }
    }

    #[test]
    fn a_list_on_one_line_is_judged_by_its_words() {
        let items = items(&["a", "b"], &["[]", "['a']", "['a', 'b']", "['a', 'b']"]);
        assert_eq!(found(&items, "['b']", &[]), Found::Commit(3));
        assert_eq!(found(&items, "['b']", &["a"]), Found::Lacking);
        assert_eq!(found(&items, "['a', 'c']", &["a"]), Found::Other);
    }
}
