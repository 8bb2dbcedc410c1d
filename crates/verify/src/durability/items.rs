//! Judges an output by the items that were acknowledged.

mod clean_run;
mod halves;
mod history;
mod text;
mod updates;

use std::collections::{HashMap, HashSet};

use scathe_evidence::Text;
use scathe_evidence::durability::{Found, Spec};

use self::halves::Halves;
use self::history::History;
use self::text::{is_letter, is_no_value, lines, numbered, places, shape, spellings, words};

/// The lines that an acknowledgement brings, each with the number of times that it is owed.
type Value = Vec<(Vec<u8>, usize)>;

/// The reader's output for each commit, where it has one, and the item that the commit names.
pub(super) struct Items {
    commits: Vec<(Option<Vec<u8>>, Option<Text>)>,
    /// Whether a line of the last output names several items, so that words are compared in place of lines.
    by_words: bool,
    counts: Vec<HashMap<Vec<u8>, usize>>,
    /// The most that any commit has of each line or word.
    most: HashMap<Vec<u8>, usize>,
    /// For each item, how often it is acknowledged, and the lines that are owed after the last time.
    written: HashMap<Vec<u8>, (usize, Vec<Vec<u8>>)>,
    /// For each item, the longer items that it stands in.
    longer: HashMap<Vec<u8>, Vec<Vec<u8>>>,
    values: Vec<Value>,
    halves: Halves,
    histories: Vec<History>,
    /// The words, other than numbers, that every commit has, and that stand in an old line with no item.
    old_words: HashSet<Vec<u8>>,
    /// The words that the first line of old data loses, if the writer removes any when nothing goes wrong.
    pub removed_words: Vec<Vec<u8>>,
    /// The items that every commit shows alike.
    pub unchanged: Vec<Text>,
}

impl Items {
    pub fn new(outputs: Vec<Option<Vec<u8>>>, spec: &Spec) -> Self {
        let commits =
            outputs.into_iter().zip(spec.commits.iter().map(|commit| commit.item.clone())).collect();
        let mut items = Self {
            commits,
            by_words: false,
            counts: Vec::new(),
            most: HashMap::new(),
            written: HashMap::new(),
            longer: HashMap::new(),
            values: Vec::new(),
            halves: Halves::default(),
            histories: Vec::new(),
            old_words: HashSet::new(),
            removed_words: Vec::new(),
            unchanged: Vec::new(),
        };
        items.longer = items.names().map(|item| (item.to_vec(), items.names_around(item))).collect();
        let mut names: Vec<_> = items.names().collect();
        names.sort_unstable();
        names.dedup();
        let by_words = lines(items.last())
            .any(|line| names.iter().filter(|name| items.is_named_in(line, name)).count() > 1);
        items.by_words = by_words;
        items.counts =
            items.commits.iter().flat_map(|(output, _)| output).map(|output| items.count(output)).collect();
        for (piece, &count) in items.counts.iter().flatten() {
            let most = items.most.entry(piece.clone()).or_default();
            *most = count.max(*most);
        }
        let written =
            |item| (items.history(item).len() - 1, items.owed_lines(item).map(<[u8]>::to_vec).collect());
        items.written = items.names().map(|item| (item.to_vec(), written(item))).collect();
        let others =
            lines(items.output(0)).filter(|line| !items.names().any(|item| items.is_named_in(line, item)));
        let mut old_words: HashSet<_> = others.flat_map(words).map(<[u8]>::to_vec).collect();
        for output in items.commits.iter().flat_map(|(output, _)| output) {
            let kept: HashSet<_> = words(output).into_iter().collect();
            old_words.retain(|word| kept.contains(&word[..]) && !word.iter().all(u8::is_ascii_digit));
        }
        items.old_words = old_words;
        items.removed_words = items.words_of_removed_line();
        items.unchanged = items.find_unchanged();
        if !by_words {
            items.values = items.values_on_own_lines().unwrap_or_default();
            items.halves = Halves::of(&items);
        }
        items
    }

    fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.commits.iter().filter_map(|(_, item)| Some(item.as_ref()?.as_bytes()))
    }

    fn names_around(&self, item: &[u8]) -> Vec<Vec<u8>> {
        let is_around = |other: &&[u8]| other.len() > item.len() && places(other, item).next().is_some();
        let mut around: Vec<_> = self.names().filter(is_around).map(<[u8]>::to_vec).collect();
        // A draft, such as `k1.tmp`, has the item's last name in it, and is gone by the end.
        let kept = spellings(self.last(), item);
        for commit in 0..self.commits.len() {
            for name in spellings(self.output(commit), item) {
                let is_draft = kept.iter().any(|own| places(&name, own).next().is_some());
                if is_draft && !kept.contains(&name) && !around.contains(&name) {
                    around.push(name);
                }
            }
        }
        around
    }

    pub fn is_last(&self, output: &[u8]) -> bool {
        self.count(output) == self.count(self.last())
    }

    /// Whether an output has lines that no commit has, and all of them differ from a commit's only in numbers.
    pub fn is_renumbered(&self, output: &[u8]) -> bool {
        let others: Vec<_> =
            self.count(output).into_keys().filter(|line| !self.most.contains_key(line)).collect();
        let shapes: HashSet<_> = self.most.keys().map(|line| shape(line)).collect();
        !others.is_empty() && others.iter().all(|line| shapes.contains(&shape(line)))
    }

    fn is_named_in(&self, text: &[u8], item: &[u8]) -> bool {
        self.first_place(text, item).is_some()
    }

    /// Where an item first stands in a text, and not inside a longer item.
    fn first_place(&self, text: &[u8], item: &[u8]) -> Option<usize> {
        let mut around = Vec::new();
        for longer in self.longer.get(item).into_iter().flatten() {
            around.extend(places(text, longer).map(|at| at..=at + longer.len() - item.len()));
        }
        places(text, item).find(|at| !around.iter().any(|inside| inside.contains(at)))
    }

    fn output(&self, commit: usize) -> &[u8] {
        self.commits[commit].0.as_deref().unwrap_or_default()
    }

    fn last(&self) -> &[u8] {
        self.output(self.commits.len() - 1)
    }

    fn count(&self, output: &[u8]) -> HashMap<Vec<u8>, usize> {
        let mut counts = HashMap::new();
        let is_end = |byte: &u8| *byte == b'\n' || (self.by_words && !is_letter(byte));
        for piece in output.split(is_end).filter(|piece| !piece.is_empty()) {
            *counts.entry(piece.to_vec()).or_default() += 1;
        }
        counts
    }

    /// If an output has a line that no commit has, and both it and the last output number their rows, gives each row
    /// its number from there.
    fn renumbered(&self, output: &[u8]) -> Option<Vec<u8>> {
        let is_known = |line: &[u8]| line.is_empty() || self.most.contains_key(line);
        if self.by_words || lines(output).all(is_known) {
            return None;
        }
        let (own, last) = (numbered(output)?, numbered(self.last())?);
        let changed: HashMap<_, _> =
            own.into_iter().filter_map(|(rest, line)| Some((line, *last.get(rest)?))).collect();
        Some(Vec::from_iter(lines(output).map(|line| *changed.get(line).unwrap_or(&line))).join(&b'\n'))
    }

    /// `is_known_run` is false where the writer may have written other lines than in the record.
    pub fn found(&self, output: &[u8], acked: &[&Text], is_known_run: bool, reached: usize) -> Found {
        let renumbered = self.renumbered(output);
        let output = renumbered.as_deref().unwrap_or(output);
        let counts = self.count(output);
        let old = self.count(self.output(0));
        let times = |item: &[u8]| self.written.get(item).map_or(0, |(times, _)| *times);

        let is_unwritten = |(piece, count): (&Vec<u8>, &usize)| {
            self.most.get(piece).is_none_or(|most| most < count)
                && !self.may_be_total(piece, output)
                && !self.names().any(|item| {
                    self.is_named_in(piece, item) && times(item) > 1 && self.may_be_value(piece, item)
                })
        };
        if is_known_run && counts.iter().any(is_unwritten) {
            return Found::Other;
        }
        let is_gone = |piece: &Vec<u8>| {
            let mut returning = self.unchanged.iter().map(Text::as_bytes).filter(|item| times(item) > 1);
            self.counts.iter().all(|known| known.get(piece) > counts.get(piece))
                && !returning.any(|item| self.is_named_in(piece, item))
        };
        let is_dropped = |item: &[u8]| {
            self.is_named_in(self.output(0), item)
                && self.is_named_in(self.last(), item)
                && !self.is_named_in(output, item)
                && self.commits.iter().flat_map(|(shown, _)| shown).all(|shown| self.is_named_in(shown, item))
        };
        let kept_words: HashSet<_> = words(output).into_iter().collect();
        if self.old_words.iter().any(|word| !kept_words.contains(&word[..]))
            || old.keys().any(is_gone)
            || self.names().any(is_dropped)
        {
            return Found::Gone;
        }

        let acked: Vec<_> = acked.iter().map(|item| item.as_bytes()).collect();
        let settled: HashSet<_> = acked
            .iter()
            .filter(|item| acked.iter().filter(|other| other == item).count() == times(item))
            .collect();
        let is_new = |line: &&[u8]| {
            let is_open_list = || {
                self.names().any(|item| !acked.contains(&item))
                    && self.names().all(|item| self.is_named_in(line, item))
            };
            !self.by_words || !(lines(self.output(0)).any(|old| old == *line) || is_open_list())
        };
        let of_each = settled.iter().map(|item| {
            let owed = self.written.get(**item).into_iter().flat_map(|(_, lines)| lines);
            Vec::from_iter(owed.map(Vec::as_slice).filter(is_new))
        });
        let of_each: Vec<_> = of_each.filter(|lines| !lines.is_empty()).collect();
        let owed: HashSet<_> = of_each.iter().flatten().copied().collect();
        let kept = owed.intersection(&lines(output).collect()).count();
        // Where lines name several items, only one for each item is due, and none if there are fewer than that.
        let due = match of_each.len() {
            _ if !self.by_words => owed.len(),
            items if items <= owed.len() => items,
            _ => 0,
        };
        if (is_known_run && (kept < due || self.lacks_value(&counts, &acked)))
            || acked.iter().any(|item| !self.is_named_in(output, item))
        {
            return Found::Lacking;
        } else if self.is_behind(output, &acked, is_known_run, reached) {
            return Found::Behind;
        } else if is_known_run && self.halves.is_in(self, &counts, &acked) {
            return Found::Half;
        } else if self.removed_words.iter().any(|word| !kept_words.contains(&word[..])) {
            return Found::Gone;
        }
        Found::Commit(if counts == old { 0 } else { self.commits.len() as u32 - 1 })
    }

    /// Whether a new line names no item, and has other numbers than one that only some commits have. The output must
    /// have other lines of items than any commit, and some line without an item must be gone from the last one.
    fn may_be_total(&self, line: &[u8], output: &[u8]) -> bool {
        let is_named = |line: &[u8]| self.names().any(|item| self.is_named_in(line, item));
        let named = |text| HashSet::<_>::from_iter(lines(text).filter(|line| is_named(line)));
        let known = || self.most.keys();
        let is_passing = |piece: &&Vec<u8>| {
            !lines(self.output(0)).any(|old| old == *piece)
                || self.counts.iter().any(|counts| !counts.contains_key(*piece))
        };
        let is_dropped = |piece: &Vec<u8>| !lines(self.last()).any(|kept| kept == piece);
        !self.by_words
            && !is_named(line)
            && known().all(|piece| piece != line)
            && known().filter(is_passing).any(|piece| shape(piece) == shape(line))
            && known().any(|piece| is_dropped(piece) && !is_named(piece))
            && self.commits.iter().flat_map(|(shown, _)| shown).all(|shown| named(shown) != named(output))
    }

    /// Whether an item may have had a line that no commit shows: if an update of it is unseen and the line has some
    /// value, or if a commit has that line with other numbers.
    fn may_be_value(&self, piece: &[u8], item: &[u8]) -> bool {
        let telling = words(piece).into_iter().filter(|word| !is_no_value(word));
        (self.has_unseen_update(item) && telling.count() > words(item).len()) || self.has_known_shape(piece)
    }

    fn has_known_shape(&self, piece: &[u8]) -> bool {
        self.most.keys().any(|known| shape(known) == shape(piece))
    }

    /// Whether an output lacks a line that came with an acknowledgement, and that every later commit has.
    fn lacks_value(&self, counts: &HashMap<Vec<u8>, usize>, acked: &[&[u8]]) -> bool {
        let done = self.names().zip(acked).take_while(|(one, other)| one == *other).count();
        self.values
            .iter()
            .take(done)
            .flatten()
            .any(|(line, times)| counts.get(line).copied().unwrap_or(0) < *times)
    }

    /// For each acknowledgement, the lines that it brings and that name no item, each with the least number of times
    /// that a commit has it from there on. There are none unless each acknowledgement brings some.
    fn values_on_own_lines(&self) -> Option<Vec<Value>> {
        let all: Vec<_> = (0..self.commits.len()).map(|commit| self.count(self.output(commit))).collect();
        let times = |commit: usize, line: &Vec<u8>| all[commit].get(line).copied().unwrap_or(0);
        let of_commit = |commit: usize| {
            let is_new = |line: &&Vec<u8>| times(commit, line) > times(commit - 1, line);
            let brought = all[commit]
                .keys()
                .filter(is_new)
                .filter(|line| !self.names().any(|item| self.is_named_in(line, item)));
            let least =
                |line: &Vec<u8>| (commit..all.len()).map(|later| times(later, line)).min().unwrap_or(0);
            let lines: Vec<_> = brought.map(|line| (line.clone(), least(line))).collect();
            (self.commits[commit].1.is_some() && !lines.is_empty()).then_some(lines)
        };
        (1..all.len() - 1).map(of_commit).collect()
    }

    /// The lines that the last output has for an item. If it is acknowledged once, and has a new line by then, those
    /// that come only later are not owed.
    fn owed_lines<'a>(&'a self, item: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        let of_item = move |output| lines(output).filter(move |line| self.is_named_in(line, item));
        let names_it =
            |commit: &usize| self.commits[*commit].1.as_ref().is_some_and(|name| name.as_bytes() == item);
        let then = match (0..self.commits.len()).filter(names_it).collect::<Vec<_>>()[..] {
            [only]
                if of_item(self.output(only)).any(|line| !lines(self.output(0)).any(|old| old == line)) =>
            {
                self.output(only)
            }
            _ => self.last(),
        };
        of_item(self.last()).filter(move |line| lines(then).any(|earlier| earlier == *line))
    }
}
