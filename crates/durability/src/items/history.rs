//! Counts the updates that a value includes, where several of one item are in flight at once.
//!
//! Its acknowledgements do not say which update they are of. But after so many, a state must have as many.

use std::collections::BTreeMap;

use scathe_evidence::Text;
use scathe_evidence::durability::{Commit, Found};

use super::{Names, unfinished};

/// The reader's output after so many calls of the record, where it gave one.
pub type Timeline<'a> = BTreeMap<u32, &'a [u8]>;

/// The values that an item takes in the record.
pub struct History {
    pub item: Text,
    /// Its lines at the start, and after each change.
    values: Vec<Vec<u8>>,
    /// How many changes there had been at each of its acknowledgements.
    changes_at_ack: Vec<usize>,
    /// Whether each update is one change. Otherwise some share a write, or another item's change its lines too.
    pub is_exact: bool,
}

impl History {
    pub fn new(names: &Names, item: &Text, commits: &[Commit], timeline: &Timeline) -> Self {
        let own = item.as_bytes();
        let outputs: Vec<_> = timeline.iter().map(|(&at, &output)| (at, output)).collect();
        let mut values = vec![value(names, item, timeline.get(&0).copied().unwrap_or_default())];
        let (mut changed_at, mut are_updates) = (Vec::new(), true);
        for pair in outputs.windows(2) {
            let [(earlier, before), (at, after)] = [pair[0], pair[1]];
            let changes = |name: &[u8]| names.lines_with(name, before) != names.lines_with(name, after);
            if !changes(own) {
                continue;
            }
            let completes = !changed_at.is_empty()
                && commits.iter().all(|commit| commit.at != earlier)
                && unfinished::in_lines(names, own, before, after);
            are_updates &= !completes && !names.items().any(|other| other != own && changes(other));
            values.push(value(names, item, after));
            changed_at.push(at);
        }
        let acks = commits.iter().filter(|commit| commit.item.as_ref() == Some(item));
        let changes_at_ack: Vec<_> = acks.map(|ack| changed_at.partition_point(|&at| at <= ack.at)).collect();
        let is_exact = are_updates && changed_at.len() == changes_at_ack.len();
        Self { item: item.clone(), values, changes_at_ack, is_exact }
    }

    /// Says whether an output lacks an acknowledged update, or may.
    pub fn find(&self, names: &Names, output: &[u8], acked: &[&Text]) -> Option<Found> {
        let due = acked.iter().filter(|item| ***item == self.item).count();
        let at_last_ack = *self.changes_at_ack.get(due.checked_sub(1)?)?;
        let value = value(names, &self.item, output);
        let changes = self.values.iter().rposition(|known| *known == value)?;

        // The updates that show no change of their own may lie before this value or after it.
        let unseen = (self.changes_at_ack.len() + 1).checked_sub(self.values.len());
        let has_too_few = unseen.is_some_and(|unseen| changes + unseen < due);
        let has_enough = unseen.is_some() && changes >= due;
        let has_gone_back = changes < at_last_ack;
        if has_too_few && (self.is_exact || has_gone_back) {
            Some(Found::Behind)
        } else {
            (has_too_few || (has_gone_back && !has_enough)).then_some(Found::MaybeBehind)
        }
    }
}

fn value(names: &Names, item: &Text, output: &[u8]) -> Vec<u8> {
    names.lines_with(item.as_bytes(), output).join(&b'\n')
}
