//! Counts the updates that a value includes, where several of one item are in flight at once.
//!
//! Its acknowledgements do not say which update they are of. But after so many, a state must have as many. That needs a
//! value for each update: one that was never saved looks just like one that a later value covers.

use scathe_evidence::Text;
use scathe_evidence::durability::{Commit, Found};

use super::values::shape;
use super::{Items, Names, unfinished};

/// The reader's output after so many calls of the record.
pub struct Moment<'a> {
    pub at: u32,
    pub output: &'a [u8],
    pub is_commit: bool,
}

/// The values that an item takes in the record.
pub struct History {
    item: Text,
    /// Its lines at the start, and after each change.
    values: Vec<Vec<u8>>,
    /// For each change: after how many calls it had yet to come.
    unchanged_at: Vec<u32>,
    /// How many changes there had been at each of its acknowledgements.
    changes_at_ack: Vec<usize>,
    /// Whether it has one change for each update, and no value is only a step to the next.
    is_counted: bool,
    /// Whether its lines never change together with another item's, which might be the cause.
    is_alone: bool,
}

impl Items {
    /// The items that are acknowledged several times, and not each time just as their lines change.
    fn out_of_step(&self) -> impl Iterator<Item = &Text> {
        let items = self.updates.iter().map(|updates| &updates.item);
        items.filter(|item| !self.by_words && self.values.unseen.contains(item.as_bytes()))
    }

    /// Whether the states between the commits could tell more.
    pub fn needs_timeline(&self) -> bool {
        self.out_of_step().next().is_some()
    }

    /// Learns the values of each item that is out of step. The `timeline` is in order.
    pub fn learn_histories(&mut self, commits: &[Commit], timeline: &[Moment]) {
        let history = |item| History::new(&self.names, item, commits, timeline);
        self.histories = self.out_of_step().map(history).collect();
    }

    /// The items that have an update of which no state shows the value. No state can lack that either.
    pub fn uncounted(&self) -> impl Iterator<Item = &Text> {
        let items = self.updates.iter().filter(|updates| updates.may_lack_one).map(|updates| &updates.item);
        items
            .filter(|item| !self.histories.iter().any(|history| history.item == **item && history.is_counted))
    }

    /// Judges a crash after `at` calls by the updates that no commit shows. Returns the item that lacks one, or else one
    /// that is in doubt.
    pub fn find_unseen_update(
        &self,
        output: &[u8],
        acked: &[&Text],
        at: u32,
    ) -> Option<(Found, Option<Text>)> {
        let find = |history: &History| {
            let lines = self.names.lines_with(history.item.as_bytes(), output);
            let value = lines.join(&b'\n');
            let written = &history.values[..=history.unchanged_at.partition_point(|&before| before < at)];
            let found = match written.iter().rposition(|known| *known == value) {
                Some(changes) if history.is_counted => history.find(changes, acked),
                _ => lines.iter().any(|line| !self.shapes.contains(&shape(line))).then_some(Found::InDoubt),
            };
            Some((found?, Some(history.item.clone())))
        };
        self.histories.iter().filter_map(find).min_by_key(|(found, _)| *found == Found::InDoubt)
    }
}

impl History {
    fn new(names: &Names, item: &Text, commits: &[Commit], timeline: &[Moment]) -> Self {
        let own = item.as_bytes();
        let start = timeline.first().filter(|moment| moment.at == 0).map(|moment| moment.output);
        let mut values = vec![names.value(own, start.unwrap_or_default())];
        let (mut changed_at, mut has_draft, mut is_alone) = (Vec::new(), false, true);
        let mut unchanged_at = Vec::new();
        for pair in timeline.windows(2) {
            let (before, after) = (pair[0].output, pair[1].output);
            let changes = |name: &[u8]| names.lines_with(name, before) != names.lines_with(name, after);
            if !changes(own) {
                continue;
            }
            let next = names.value(own, after);
            if let [.., old, middle] = &values[..]
                && !pair[0].is_commit
            {
                has_draft |= middle.is_empty()
                    || unfinished::in_lines(names, own, before, after)
                    || is_mix(old, middle, &next);
            }
            is_alone &= !names.items().any(|other| other != own && changes(other));
            values.push(next);
            unchanged_at.push(pair[0].at);
            changed_at.push(pair[1].at);
        }
        let acks = commits.iter().filter(|commit| commit.item.as_ref() == Some(item));
        let changes_at_ack: Vec<_> = acks.map(|ack| changed_at.partition_point(|&at| at <= ack.at)).collect();
        let is_counted = !has_draft && changed_at.len() == changes_at_ack.len();
        Self { item: item.clone(), values, unchanged_at, changes_at_ack, is_counted, is_alone }
    }

    /// Says whether the value after so many changes lacks an acknowledged update, or may.
    fn find(&self, changes: usize, acked: &[&Text]) -> Option<Found> {
        let due = acked.iter().filter(|item| ***item == self.item).count();
        let has_gone_back = changes < *self.changes_at_ack.get(due.checked_sub(1)?)?;
        (changes < due).then_some(if self.is_alone || has_gone_back { Found::Behind } else { Found::InDoubt })
    }
}

/// Whether a value starts as the next one and ends as the one before, as while it is overwritten. Numbers often do.
fn is_mix(old: &[u8], middle: &[u8], next: &[u8]) -> bool {
    let same = middle.iter().zip(next).take_while(|(one, other)| one == other).count();
    shape(middle) != shape(next) && old.get(same..) == middle.get(same..)
}
