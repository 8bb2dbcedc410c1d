//! What the commits show of a run with no fault: an item that is completed late or never changes, and old data that goes.

use std::collections::HashSet;

use scathe_evidence::Text;

use super::Items;
use super::text::{completes, fields, is_no_value, label, lines, places, words};

impl Items {
    /// The first item that is acknowledged once, with a new line by then, and of which a line is completed later.
    /// Failing that, the first of all if each gains another line by the next commit.
    pub fn unfinished(&self) -> Option<&Text> {
        let is_unfinished = |commit: usize, item: &[u8]| {
            let [old, then, last] = [self.output(0), self.output(commit), self.last()]
                .map(|output| Vec::from_iter(lines(output).filter(|line| self.is_named_in(line, item))));
            let is_completed = || {
                if self.by_words {
                    return self.completes_entry(item, self.output(commit));
                }
                then.iter()
                    .any(|line| !last.contains(line) && last.iter().any(|whole| completes(whole, line)))
            };
            self.names().filter(|name| *name == item).count() == 1
                && then.iter().any(|line| !old.contains(line))
                && is_completed()
        };
        let mut items =
            self.commits.iter().enumerate().filter_map(|(index, (_, item))| Some((index, item.as_ref()?)));
        let last = items.clone().next_back().filter(|&(commit, item)| {
            self.replaces_other_lines(self.output(commit))
                || self.adds_values(item.as_bytes(), self.output(commit))
        });
        let rows = |commit: usize, item: &Text| {
            lines(self.output(commit)).filter(|line| self.is_named_in(line, item.as_bytes())).count()
        };
        let gains_row = |(commit, item): (usize, &Text)| {
            self.names().filter(|name| *name == item.as_bytes()).count() == 1
                && (1..rows(commit + 1, item)).contains(&rows(commit, item))
        };
        let first = items.clone().next().filter(|_| !self.by_words && items.clone().all(gains_row));
        items
            .find(|(commit, item)| is_unfinished(*commit, item.as_bytes()))
            .or(last)
            .or(first)
            .map(|(_, item)| item)
    }

    /// Each item that the first output has, and of which no output shows a change. Where each has its own lines,
    /// those stay the same, and its commit brings nothing or all lines of no item stay too. In a list on one line,
    /// its commit brings nothing and the last output has all words of the first.
    pub(super) fn find_unchanged(&self) -> Vec<Text> {
        let [(Some(old), _), .., (Some(last), _)] = &self.commits[..] else { return Vec::new() };
        let (old, last) = (self.count(old), self.count(last));
        let keeps_all = old.iter().all(|(piece, times)| last.get(piece).is_some_and(|kept| kept >= times));
        let others = |output| {
            let is_other =
                |line: &&[u8]| !line.is_empty() && !self.names().any(|item| self.is_named_in(line, item));
            lines(output).filter(is_other).collect::<HashSet<_>>()
        };
        let others_stay = others(self.output(0)) == others(self.last());
        let mut unchanged = Vec::new();
        for commit in 1..self.commits.len() {
            let Some(item) = &self.commits[commit].1 else { continue };
            let own =
                |output| Vec::from_iter(lines(output).filter(|line| self.is_named_in(line, item.as_bytes())));
            let first = own(self.output(0));
            let brings_nothing = self.commits[commit].0 == self.commits[commit - 1].0;
            let stays =
                || self.commits.iter().flat_map(|(output, _)| output).all(|output| own(output) == first);
            let is_unchanged = if self.by_words {
                keeps_all && brings_nothing
            } else {
                (others_stay || brings_nothing) && stays()
            };
            if !first.is_empty() && is_unchanged {
                unchanged.push(item.clone());
            }
        }
        unchanged
    }

    /// Whether the last output has as many lines as an earlier one, differs only in lines that name no item, and has a
    /// new word.
    fn replaces_other_lines(&self, then: &[u8]) -> bool {
        let [then_lines, last_lines] =
            [then, self.last()].map(|output| Vec::from_iter(lines(output).filter(|line| !line.is_empty())));
        let [then_set, last_set] =
            [&then_lines, &last_lines].map(|lines| lines.iter().collect::<HashSet<_>>());
        let known: HashSet<_> = words(then).into_iter().collect();
        then_lines.len() == last_lines.len()
            && words(self.last()).iter().any(|word| !known.contains(word))
            && then_set
                .symmetric_difference(&last_set)
                .all(|line| !self.names().any(|item| self.is_named_in(line, item)))
    }

    /// Whether an item is all that some line of an earlier output has, and the last output has more lines of no item.
    /// It must have gained as many of those since the first as there are items.
    fn adds_values(&self, item: &[u8], then: &[u8]) -> bool {
        let is_other =
            |line: &&[u8]| !line.is_empty() && !self.names().any(|item| self.is_named_in(line, item));
        let [old, before, last] =
            [self.output(0), then, self.last()].map(|output| lines(output).filter(is_other).count());
        self.is_bare_in(then, item)
            && last > before
            && last >= old + HashSet::<_>::from_iter(self.names()).len()
    }

    fn is_bare_in(&self, output: &[u8], item: &[u8]) -> bool {
        lines(output).any(|line| self.is_named_in(line, item) && words(line) == words(item))
    }

    /// Old data is removed if the first output has more lines with a word that the last one lacks than the last has new
    /// lines, or has one whose label no new line has. Labels do not count if an old line is only an item's name. Lines of
    /// items never count. Nor do the totals in a sole line, or one message that speaks of nothing.
    pub(super) fn words_of_removed_line(&self) -> Vec<Vec<u8>> {
        let (old, last) = (self.output(0), self.last());
        let unexplained = |output, other| {
            let known: HashSet<_> = lines(other).chain([&b""[..]]).collect();
            let names_item = |line: &[u8]| self.names().any(|item| self.is_named_in(line, item));
            Vec::from_iter(lines(output).filter(|line| !known.contains(line) && !names_item(line)))
        };
        let kept: HashSet<_> = words(last).into_iter().collect();
        let is_sole = lines(old).filter(|line| !line.is_empty()).count() == 1;
        let lost = |line: &[u8]| {
            let mut own = words(line);
            let has_letter = |word: &&[u8]| !word.iter().all(u8::is_ascii_digit);
            if is_sole && own.iter().any(has_letter) {
                own.retain(has_letter);
            }
            own.retain(|word| !(kept.contains(word) || is_sole && word == b"0"));
            Vec::from_iter(own.into_iter().map(<[u8]>::to_vec))
        };
        let speaks_of_nothing = |line: &[u8]| {
            words(line).iter().any(|word| match &word.to_ascii_lowercase()[..] {
                b"empty" | b"no" | b"not" | b"nothing" => true,
                b"nil" | b"none" | b"null" => is_sole,
                _ => false,
            })
        };

        let mut gone = unexplained(old, last);
        gone.retain(|line| !lost(line).is_empty());
        let is_one_message = gone.iter().all(|line| *line == gone[0] && speaks_of_nothing(line));
        // A line that only keeps some words of one that is gone does not take its place.
        let is_remnant = |line: &[u8], of: &[u8]| {
            let (mut left, whole) = (words(line), words(of));
            left.retain(|word| !matches!(&word.to_ascii_lowercase()[..], b"nil" | b"none" | b"null"));
            (1..whole.len()).contains(&left.len()) && left.iter().all(|word| whole.contains(word))
        };
        let mut coming = unexplained(last, old);
        coming.retain(|line| !gone.iter().any(|of| is_remnant(line, of)));
        let has_bare_item = self.names().any(|item| self.is_bare_in(old, item));
        let labels: HashSet<_> = coming.iter().map(|line| label(line)).collect();
        let is_replaced =
            |line: &[u8]| gone.len() <= coming.len() && (has_bare_item || labels.contains(&label(line)));
        let first = gone.iter().find(|line| !is_one_message && !is_replaced(line));
        first.map(|line| lost(line)).unwrap_or_default()
    }

    /// In a list on one line: whether the first field after an item that differs in the last output is completed
    /// there, with no other item on the way.
    fn completes_entry(&self, item: &[u8], then: &[u8]) -> bool {
        let [then, last] = [then, self.last()].map(|output| {
            let rest = self.first_place(output, item).map_or(&[][..], |at| &output[at + item.len()..]);
            rest.split(|byte| b")]}\n".contains(byte)).next().unwrap_or_default()
        });
        let mut pairs = fields(then).into_iter().zip(fields(last));
        pairs.find(|(part, whole)| then[part.clone()] != last[whole.clone()]).is_some_and(|(part, whole)| {
            let passes_item = self.names().any(|name| places(&last[..whole.end], name).next().is_some());
            !passes_item && (is_no_value(&then[part.clone()]) || last[whole].starts_with(&then[part]))
        })
    }
}
