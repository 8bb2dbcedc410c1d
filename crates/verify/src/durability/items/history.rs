//! Judges the items that are acknowledged more than once, and not each time just as they change.

use std::collections::{BTreeMap, HashSet};

use scathe_evidence::Text;
use scathe_evidence::durability::{Found, Spec};

use super::Items;
use super::text::completes;

/// What the record shows of one such item.
pub(super) struct History {
    item: Vec<u8>,
    /// Its lines at the start and after each change, with the number of calls that first gives those.
    values: Vec<(u32, Vec<Vec<u8>>)>,
    /// The number of calls before each of its acknowledgements.
    acks: Vec<u32>,
    /// Whether it changes once for each of those, never together with another item, and never only by completing a
    /// changed line that was read between two commits.
    is_exact: bool,
}

impl Items {
    /// `between` has the reader's outputs for other states of the record, by their numbers of calls.
    pub fn add_histories(&mut self, spec: &Spec, between: Vec<(u32, Vec<u8>)>) {
        let commits = spec.commits.iter().zip(&self.commits);
        let mut outputs: BTreeMap<_, _> =
            commits.filter_map(|(commit, (output, _))| Some((commit.at, output.clone()?))).collect();
        outputs.extend(between);
        let is_out_of_step = |item: &&[u8]| {
            let acks = &self.history(item)[1..];
            let has_idle = acks.iter().any(|&commit| self.commits[commit].0 == self.commits[commit - 1].0);
            !self.by_words && acks.len() > 1 && (has_idle || self.has_unseen_update(item))
        };
        let items = HashSet::<_>::from_iter(self.names()).into_iter().filter(is_out_of_step);
        self.histories = items.map(|item| self.history_in(&outputs, item, spec)).collect();
    }

    fn history_in(&self, outputs: &BTreeMap<u32, Vec<u8>>, item: &[u8], spec: &Spec) -> History {
        let owned = |output| Vec::from_iter(self.own_lines(item, output).into_iter().map(<[u8]>::to_vec));
        let mut values = vec![(0, owned(outputs.get(&0).map_or(&[][..], Vec::as_slice)))];
        let mut is_exact = true;
        for ((earlier, before), (&at, after)) in outputs.iter().zip(outputs.iter().skip(1)) {
            let [old, new] = [before, after].map(|output| self.own_lines(item, output));
            if old == new {
                continue;
            }
            let is_draft = values.len() > 1
                && !spec.commits.iter().any(|commit| commit.at == *earlier)
                && old
                    .iter()
                    .any(|line| !new.contains(line) && new.iter().any(|whole| completes(whole, line)));
            let mut others = self.names().filter(|name| *name != item);
            is_exact &=
                !is_draft && others.all(|name| self.own_lines(name, before) == self.own_lines(name, after));
            values.push((at, owned(after)));
        }
        let own = spec.commits.iter().filter(|commit| commit.item.as_ref().map(Text::as_bytes) == Some(item));
        let acks = Vec::from_iter(own.map(|commit| commit.at));
        History { item: item.to_vec(), is_exact: is_exact && values.len() == acks.len() + 1, values, acks }
    }

    pub(super) fn shows_each_update(&self, item: &[u8]) -> bool {
        self.histories.iter().any(|history| history.item == item && history.is_exact)
    }

    /// A value has at least the updates that its changes count, and at most all less the later changes. Neither holds
    /// if there are more changes than updates. It is in doubt if it has too few, or if it is older than the value at
    /// the last acknowledgement and may have. It is behind if both hold, or if it has too few by an exact count.
    pub fn found_by_history(&self, output: &[u8], acked: &[&Text]) -> Option<Found> {
        let mut found = None;
        for History { item, values, acks, is_exact } in &self.histories {
            let due = acked.iter().filter(|name| name.as_bytes() == item).count();
            let own = self.own_lines(item, output);
            if due == 0 || !self.has_unseen_update(item) {
                continue;
            }
            let Some(least) = values.iter().rposition(|(_, lines)| *lines == own) else {
                continue;
            };
            let can_count = values.len() <= acks.len() + 1;
            let has_too_few = can_count && acks.len() - (values.len() - 1 - least) < due;
            let is_older = values.get(least + 1).is_some_and(|(at, _)| *at <= acks[due - 1]);
            if has_too_few && (is_older || *is_exact) {
                return Some(Found::Behind);
            } else if has_too_few || (is_older && (!can_count || least < due)) {
                found = Some(Found::MaybeBehind);
            }
        }
        found
    }
}
