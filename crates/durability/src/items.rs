//! Judges a state by the items that were acknowledged. Any other item may be there or not, in any order.

mod document;
mod halves;
mod history;
mod names;
mod records;
mod removed;
mod row_numbers;
mod unchanged;
mod unfinished;
mod updates;
mod values;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use scathe_evidence::Text;
use scathe_evidence::durability::{Commit, Found};

use self::halves::Halves;
use self::history::History;
pub use self::history::Moment;
pub use self::names::{Names, holds, places};
pub use self::records::{in_order, layout};
use self::removed::Removed;
use self::row_numbers::RowNumbers;
use self::updates::Updates;
pub use self::updates::has_racing_updates;
use self::values::{Values, shape};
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
    /// Those lines, with each number as one zero.
    shapes: HashSet<Vec<u8>>,
    /// The lines of items that each commit shows.
    shown: HashSet<BTreeSet<Vec<u8>>>,
    /// The least that any has. Less than that is old data which is gone.
    least: Counts,
    /// The words of old lines that every commit has. A table's lines change with the width of its columns.
    old_words: BTreeSet<Vec<u8>>,
    /// The items that are there from the start to the end.
    old_items: BTreeSet<Vec<u8>>,
    /// How often each item is acknowledged, and the lines that must be there once it was for the last time.
    written: HashMap<Vec<u8>, (usize, Vec<Vec<u8>>)>,
    values: Values,
    halves: Halves,
    updates: Vec<Updates>,
    histories: Vec<History>,
    row_numbers: RowNumbers,
    last: u32,
    /// The first item that was acknowledged before it had all of its value. Its completion looks like an update.
    pub unfinished: Option<Text>,
    /// The first item of which the reader shows no change at all.
    pub unchanged: Option<Text>,
    removed: Option<Removed>,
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
            .filter(|item| outputs.iter().flatten().all(|output| names.holds(output, item)))
            .cloned()
            .collect();
        // An item that is acknowledged again owes its last value.
        on_time.retain(|(item, _)| written[*item].0 == 1);
        let is_unfinished = if by_words { unfinished::in_list } else { unfinished::in_lines };
        let unfinished = match on_time.iter().find(|(item, then)| is_unfinished(&names, item, then, &new)) {
            Some((item, _)) => Some(text(item)),
            None => unfinished::last_item(&names, commits, outputs, &new)
                .or_else(|| unfinished::with_late_rows(&names, commits, outputs).filter(|_| !by_words))
                .cloned(),
        };
        let updates = Updates::all(&names, commits, outputs, by_words);
        let unchanged = unchanged::items(&names, commits, outputs, by_words);
        let removed = Removed::find(&names, &old, &new);
        let values = Values::new(&names, commits, outputs, by_words);
        let halves = if by_words { Halves::default() } else { Halves::new(&names, commits, outputs) };
        let old_words = removed::lasting_words(&names, &old, outputs);
        let shown = outputs.iter().flatten().map(|output| names.all_lines(output)).collect();
        let (old, old_lines) = (count(&old, by_words), count(&old, false));
        // A value that comes back may be another one between the commits, so it is no old data.
        let returning = unchanged.iter().map(|item| item.as_bytes()).filter(|item| written[*item].0 > 1);
        let mut least = old.clone();
        for item in returning {
            least.retain(|line, _| !names.holds(line, item));
        }
        let mut items = Self {
            names,
            by_words,
            most: old.clone(),
            shapes: HashSet::new(),
            shown,
            least,
            old,
            old_lines,
            new: count(&new, by_words),
            old_words,
            old_items,
            written,
            values,
            halves,
            updates,
            histories: Vec::new(),
            row_numbers: RowNumbers::new(&new),
            last: commits.len() as u32 - 1,
            unfinished,
            unchanged: unchanged.first().copied().cloned(),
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
        items.shapes = items.most.keys().map(|line| shape(line)).collect();
        items
    }

    /// Returns what an output holds, and the line or the item that decides that.
    ///
    /// `acked` are the items that had been acknowledged. Unless `is_known_run`, the writer may have written lines that
    /// the record does not have, as with a time stamp. No commit after `reached` can be on the disk.
    pub fn find(
        &self,
        output: &[u8],
        acked: &[&Text],
        is_known_run: bool,
        reached: usize,
    ) -> (Found, Option<Text>) {
        let has_new_line = !self.by_words && lines(output).any(|line| !self.most.contains_key(line));
        let restored = if has_new_line { self.row_numbers.restore(output) } else { None };
        let output = restored.as_deref().unwrap_or(output);
        let counts = count(output, self.by_words);
        let is_new =
            |(line, count): &(&Vec<u8>, &usize)| **count > self.most.get(*line).copied().unwrap_or(0);
        let is_explained = |line: &[u8]| self.is_overwritten(line) || self.is_total(line, output);
        if is_known_run
            && let Some((line, _)) = counts.iter().filter(is_new).find(|(line, _)| !is_explained(line))
        {
            return (Found::Other, Some(text(line)));
        }
        let kept: HashSet<_> = words(output).collect();
        let gone = self.least.iter().find(|(line, least)| counts.get(*line).copied().unwrap_or(0) < **least);
        if let Some(old) = gone
            .map(|(line, _)| line)
            .or_else(|| self.old_items.iter().find(|item| !self.names.holds(output, item)))
            .or_else(|| self.old_words.iter().find(|word| !kept.contains(&word[..])))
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
        } else if let Some(item) = self
            .updates
            .iter()
            .find_map(|updates| updates.if_behind(&self.names, output, acked, is_known_run, reached))
        {
            return (Found::Behind, Some(item.clone()));
        } else if is_known_run && let Some(item) = self.halves.find(&counts, acked) {
            return (Found::Half, Some(item.clone()));
        }
        // This comes last, so that it hides no harm that a fault does.
        if self.removed.as_ref().is_some_and(|removed| removed.is_gone(&kept)) {
            return (Found::Gone, self.removed_line());
        }
        (Found::Commit(if counts == self.old { 0 } else { self.last }), None)
    }

    /// A line of old data that the writer removes when nothing goes wrong.
    pub fn removed_line(&self) -> Option<Text> {
        self.removed.as_ref().map(|removed| text(&removed.line))
    }

    /// Returns a line that an output lacks, of an item that was acknowledged for the last time.
    fn missing_line(&self, output: &[u8], acked: &[&Text]) -> Option<&Vec<u8>> {
        let mut times = BTreeMap::<_, usize>::new();
        for item in acked {
            *times.entry(item.as_bytes()).or_default() += 1;
        }
        // While some item is not acknowledged, a list of all may be there in another form.
        let is_open_list = |line: &[u8]| {
            times.len() < self.written.len() && self.written.keys().all(|item| self.names.holds(line, item))
        };
        let is_settled = |line: &Vec<u8>| !self.old_lines.contains_key(line) && !is_open_list(line);
        let (mut owed, mut owners) = (BTreeSet::new(), 0);
        for (&item, &times) in &times {
            let Some((_, lines)) = self.written.get(item).filter(|(all, _)| *all == times) else { continue };
            let mut lines = lines.iter().filter(|line| !self.by_words || is_settled(line)).peekable();
            owners += usize::from(lines.peek().is_some());
            owed.extend(lines);
        }
        let lines: HashSet<_> = lines(output).collect();
        let (kept, missing): (Vec<&Vec<u8>>, Vec<_>) =
            owed.iter().partition(|line| lines.contains(&line[..]));
        // A line that names several items may be that of any of them, but each needs one, unless they share a list.
        let is_lost = !self.by_words || (kept.len() < owners && owners <= owed.len());
        if is_lost { missing.first().copied() } else { None }
    }

    /// Whether each line of an output is one of the record's, but for its numbers.
    pub fn is_renumbered(&self, output: &[u8]) -> bool {
        let counts = count(output, self.by_words);
        let mut unknown = counts.keys().filter(|line| !self.most.contains_key(*line)).peekable();
        unknown.peek().is_some() && unknown.all(|line| self.shapes.contains(&shape(line)))
    }

    /// Whether an output has all changes, as it must once the writer has exited.
    pub fn is_final(&self, output: &[u8]) -> bool {
        count(output, self.by_words) == self.new
    }

    /// Whether a line may be a value that no commit shows, of an item that is written several times. If each
    /// acknowledgement shows a new one, only numbers may differ, as those of a counter do between two. It is
    /// never the item with no value.
    fn is_overwritten(&self, line: &[u8]) -> bool {
        let mut items =
            self.written.iter().filter(|(item, (times, _))| *times > 1 && self.names.holds(line, item));
        let has_value = |item: &[u8]| {
            words(line).filter(|word| !unfinished::is_no_value(word)).count() > words(item).count()
        };
        items.any(|(item, _)| {
            (self.values.unseen.contains(item) && has_value(item)) || self.shapes.contains(&shape(line))
        })
    }

    /// Whether a line may count or add up the items of an output, which no commit has in this choice. Some such line,
    /// with no item in it, must go again when nothing fails.
    fn is_total(&self, line: &[u8], output: &[u8]) -> bool {
        let is_general = |line: &[u8]| !self.names.holds_any(line);
        let changing =
            || self.most.keys().filter(|known| self.least.get(*known).is_none_or(|&least| least == 0));
        !self.by_words
            && !self.most.contains_key(line)
            && is_general(line)
            && changing().any(|known| shape(known) == shape(line))
            && changing().any(|known| !self.new.contains_key(known) && is_general(known))
            && !self.shown.contains(&self.names.all_lines(output))
    }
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

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

#[cfg(test)]
mod tests;
