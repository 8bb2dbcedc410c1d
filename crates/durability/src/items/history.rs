//! Counts the updates that a value includes, where several of one item are in flight at once.
//!
//! Its acknowledgements do not say which update they are of. But after so many, a state must have as many.

use std::collections::{BTreeMap, BTreeSet};

use scathe_evidence::Text;
use scathe_evidence::durability::{Commit, Found};

use super::values::shape;
use super::{Items, Names, unfinished};
use crate::acks::text;

/// The reader's output after so many calls of the record, where it gave one.
pub type Timeline<'a> = BTreeMap<u32, &'a [u8]>;

/// The values that an item takes in the record.
pub struct History {
    item: Text,
    /// Its lines at the start, and after each change.
    values: Vec<Vec<u8>>,
    /// How many changes there had been at each of its acknowledgements.
    changes_at_ack: Vec<usize>,
    /// Whether a value that no commit has is only a step to the next.
    has_draft: bool,
    /// Whether each update is one change. Otherwise some share a write, or another item's change its lines too.
    is_exact: bool,
}

impl Items {
    /// The items that are acknowledged several times, and not each time just as they change.
    pub fn out_of_step(&self, commits: &[Commit], outputs: &[Option<Vec<u8>>]) -> BTreeSet<Vec<u8>> {
        let acks = commits.iter().skip(1).zip(outputs.windows(2)).filter(|_| !self.by_words);
        let out_of_step = |(commit, around): (&Commit, &[_])| {
            let item = commit.item.as_ref()?.as_bytes();
            (self.written[item].0 > 1 && (around[0] == around[1] || self.values.unseen.contains(item)))
                .then(|| item.to_vec())
        };
        acks.filter_map(out_of_step).collect()
    }

    /// Learns the values of an item that is out of step, from the commits and the states between them.
    pub fn add_history(&mut self, item: &[u8], commits: &[Commit], timeline: &Timeline) {
        self.histories.push(History::new(&self.names, &text(item), commits, timeline));
    }

    pub(super) fn shows_each_update(&self, item: &Text) -> bool {
        self.histories.iter().any(|history| history.item == *item && history.is_exact)
    }

    /// The first item whose lines change, but less often than it is acknowledged.
    pub fn with_shared_writes(&self) -> Option<&Text> {
        let is_short =
            |history: &&History| (2..=history.changes_at_ack.len()).contains(&history.values.len());
        self.histories.iter().find(is_short).map(|history| &history.item)
    }

    /// Judges a state of the record by the updates that no commit shows. Returns the item that lacks one, or else one
    /// that is in doubt.
    pub fn find_unseen_update(&self, output: &[u8], acked: &[&Text]) -> Option<(Found, Option<Text>)> {
        let find = |history: &History| {
            let lines = self.names.lines_with(history.item.as_bytes(), output);
            let is_strange = lines.iter().any(|line| !self.shapes.contains(&shape(line)))
                && !history.vouches_for(&self.names, output);
            let found = history.find(&self.names, output, acked).or(is_strange.then_some(Found::InDoubt))?;
            Some((found, Some(history.item.clone())))
        };
        let unseen =
            self.histories.iter().filter(|history| self.values.unseen.contains(history.item.as_bytes()));
        unseen.filter_map(find).min_by_key(|(found, _)| *found == Found::InDoubt)
    }
}

impl History {
    fn new(names: &Names, item: &Text, commits: &[Commit], timeline: &Timeline) -> Self {
        let own = item.as_bytes();
        let outputs: Vec<_> = timeline.iter().map(|(&at, &output)| (at, output)).collect();
        let mut values = vec![names.value(own, timeline.get(&0).copied().unwrap_or_default())];
        let (mut changed_at, mut has_draft, mut is_alone) = (Vec::new(), false, true);
        for pair in outputs.windows(2) {
            let [(earlier, before), (at, after)] = [pair[0], pair[1]];
            let changes = |name: &[u8]| names.lines_with(name, before) != names.lines_with(name, after);
            if !changes(own) {
                continue;
            }
            let next = names.value(own, after);
            if let [.., old, middle] = &values[..]
                && commits.iter().all(|commit| commit.at != earlier)
            {
                has_draft |= unfinished::in_lines(names, own, before, after) || is_mix(old, middle, &next);
            }
            is_alone &= !names.items().any(|other| other != own && changes(other));
            values.push(next);
            changed_at.push(at);
        }
        let acks = commits.iter().filter(|commit| commit.item.as_ref() == Some(item));
        let changes_at_ack: Vec<_> = acks.map(|ack| changed_at.partition_point(|&at| at <= ack.at)).collect();
        let is_exact = is_alone && !has_draft && changed_at.len() == changes_at_ack.len();
        Self { item: item.clone(), values, changes_at_ack, has_draft, is_exact }
    }

    /// Whether an output's value is one that the record passes through, and each of those may be an update.
    fn vouches_for(&self, names: &Names, output: &[u8]) -> bool {
        !self.has_draft
            && self.values.len() <= self.changes_at_ack.len() + 1
            && self.values.contains(&names.value(self.item.as_bytes(), output))
    }

    /// Says whether an output lacks an acknowledged update, or may.
    fn find(&self, names: &Names, output: &[u8], acked: &[&Text]) -> Option<Found> {
        let due = acked.iter().filter(|item| ***item == self.item).count();
        let at_last_ack = *self.changes_at_ack.get(due.checked_sub(1)?)?;
        let value = names.value(self.item.as_bytes(), output);
        let changes = self.values.iter().rposition(|known| *known == value)?;

        // The updates that show no change of their own may lie before this value or after it.
        let unseen = (self.changes_at_ack.len() + 1).checked_sub(self.values.len());
        let has_too_few = unseen.is_some_and(|unseen| changes + unseen < due);
        let has_enough = unseen.is_some() && changes >= due;
        let has_gone_back = changes < at_last_ack;
        if has_too_few && (self.is_exact || has_gone_back) {
            Some(Found::Behind)
        } else {
            (has_too_few || (has_gone_back && !has_enough)).then_some(Found::InDoubt)
        }
    }
}

/// Whether a value starts as the next one and ends as the one before, as while it is overwritten. Numbers often do.
fn is_mix(old: &[u8], middle: &[u8], next: &[u8]) -> bool {
    let same = middle.iter().zip(next).take_while(|(one, other)| one == other).count();
    shape(middle) != shape(next) && old.get(same..) == middle.get(same..)
}
