//! Finds an acknowledgement of an item that the reader shows before it, and just the same ever after.
//!
//! No state can lack such an item. It may be an update that was never saved, or only stand in another row's value.

use std::collections::HashMap;

use scathe_evidence::Text;
use scathe_evidence::durability::{Call, Commit, Op};

use super::removed::unexplained;
use super::updates::Updates;
use super::{Items, Names, count};

/// Returns the first such item. `outputs` has the reader's for each commit, or `None` where it failed.
pub fn item<'a>(
    names: &Names,
    commits: &'a [Commit],
    outputs: &[Option<Vec<u8>>],
    by_words: bool,
) -> Option<&'a Text> {
    let (old, last) = (outputs.first()?.as_ref()?, outputs.last()?.as_ref()?);
    let at_end = count(last, by_words);
    let keeps_all = count(old, by_words).iter().all(|(piece, times)| at_end.get(piece) >= Some(times));
    let has_same_others =
        unexplained(names, old, last).is_empty() && unexplained(names, last, old).is_empty();

    commits.iter().skip(1).zip(outputs.windows(2)).find_map(|(commit, around)| {
        let item = commit.item.as_ref()?;
        let lines = names.lines_with(item.as_bytes(), old);
        let brings_nothing = around[0] == around[1];
        let is_unchanged = if by_words {
            // Its line changes with every other item.
            keeps_all && brings_nothing
        } else {
            // Its value may be on another line, which has then changed at this acknowledgement.
            (has_same_others || brings_nothing)
                && outputs.iter().flatten().all(|output| names.lines_with(item.as_bytes(), output) == lines)
        };
        (is_unchanged && !lines.is_empty()).then_some(item)
    })
}

/// What a record shows of how many requests were in flight.
pub struct Turns<'a> {
    pub commits: &'a [Commit],
    pub calls: &'a [Call],
    pub has_server: bool,
}

impl Turns<'_> {
    /// Whether several updates of one item were in flight at once. In another run, any of them may come last.
    pub fn has_racing_updates(&self, outputs: &[Option<Vec<u8>>]) -> bool {
        (1..self.commits.len() - 1).any(|index| {
            self.is_repeat(index) && (outputs.get(index) == outputs.get(index - 1) || !self.is_apart(index))
        })
    }

    fn is_repeat(&self, index: usize) -> bool {
        let item = &self.commits[index].item;
        item.is_some() && self.commits[..index].iter().any(|earlier| earlier.item == *item)
    }

    /// Whether a commit has a request of its own to a server, or needs none.
    fn is_apart(&self, index: usize) -> bool {
        let [before, own] = [index - 1, index].map(|index| self.commits[index].at as usize + 1);
        let mut since = self.calls.iter().take(own).skip(before);
        !self.has_server || since.any(|call| matches!(call.op, Op::Print { answered: true, .. }))
    }

    /// The thread that printed a commit's line.
    fn thread(&self, index: usize) -> Option<u32> {
        match self.calls.get(self.commits[index].at as usize)?.op {
            Op::Print { thread, .. } => Some(thread),
            _ => None,
        }
    }

    fn has_one_thread(&self) -> bool {
        (2..self.commits.len() - 1).all(|index| self.thread(index) == self.thread(1))
    }

    /// Whether one thread printed all acknowledgements, and made a new request for each but the first.
    fn is_one_by_one(&self) -> bool {
        self.has_one_thread() && (2..self.commits.len() - 1).all(|index| self.is_apart(index))
    }
}

impl Items {
    /// Returns the first item that is acknowledged again with no change, unless the record has a change for each time.
    ///
    /// Clients that work at once leave such acknowledgements too, but also others that bring nothing, or with no new
    /// request before them. Of those clients, only an item counts that never changes from then on.
    pub fn repeated<'a>(&self, turns: &Turns<'a>, outputs: &[Option<Vec<u8>>]) -> Option<&'a Text> {
        let is_one_by_one = turns.is_one_by_one();
        let mut first = None;
        for (index, commit) in turns.commits.iter().enumerate().skip(1) {
            let Some(item) = commit.item.as_ref().filter(|_| outputs.get(index) == outputs.get(index - 1))
            else {
                continue;
            };
            if self.shows_each_update(item) {
                continue;
            }
            let mut lines = outputs[index..]
                .iter()
                .flatten()
                .map(|output| self.names.lines_with(item.as_bytes(), output));
            let then = lines.next().unwrap_or_default();
            let may_be_shared =
                !turns.is_apart(index) || (!is_one_by_one && lines.any(|later| later != then));
            if !turns.is_repeat(index) || then.is_empty() || may_be_shared {
                return None;
            }
            first = first.or(Some(item));
        }
        first
    }

    /// Returns the first item that one of several threads acknowledges twice, with a request and no change in between.
    /// Its two updates were not in flight together, so they cannot have shared a write.
    pub fn repeated_by_a_thread(&self, turns: &Turns) -> Option<&Text> {
        let is_repeated = |updates: &&Updates| {
            let acks = (0..turns.commits.len())
                .filter(|&index| turns.commits[index].item.as_ref() == Some(&updates.item));
            let acks: Vec<_> = acks.zip(&updates.values[1..]).collect();
            acks.chunk_by(|one, next| one.1 == next.1).any(|unchanged| {
                let mut first_of_thread = HashMap::new();
                unchanged.iter().any(|&(index, _)| {
                    let first = *first_of_thread.entry(turns.thread(index)).or_insert(index);
                    (first + 1..=index).any(|later| turns.is_apart(later))
                })
            })
        };
        let candidates = self.updates.iter().filter(|updates| !self.shows_each_update(&updates.item));
        candidates.filter(|_| !turns.has_one_thread()).find(is_repeated).map(|updates| &updates.item)
    }
}
