//! Judges the items that are acknowledged more than once, and not each time just as they change.

use std::collections::{BTreeMap, HashSet};

use scathe_evidence::Text;
use scathe_evidence::durability::{Found, Spec};

use super::Items;
use super::text::{completes, shape};

/// What the record shows of one such item.
pub(super) struct History {
    item: Vec<u8>,
    /// Its lines at the start and after each change, with the number of calls that first gives those.
    values: Vec<(u32, Vec<Vec<u8>>)>,
    /// The number of calls before each of its acknowledgements.
    acks: Vec<u32>,
    /// Whether a changed value that was read between two commits is completed by the next. Or whether it is the start
    /// of the next with the end of the one before, and differs from the next in more than numbers.
    has_draft: bool,
    /// Whether it has no such change, changes once for each acknowledgement, and never together with another item.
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
        let (mut has_draft, mut is_exact) = (false, true);
        for ((earlier, before), (&at, after)) in outputs.iter().zip(outputs.iter().skip(1)) {
            let [old, new] = [before, after].map(|output| self.own_lines(item, output));
            if old == new {
                continue;
            }
            if values.len() > 1 && !spec.commits.iter().any(|commit| commit.at == *earlier) {
                let [first, middle, last] =
                    [values[values.len() - 2].1.join(&b'\n'), old.join(&b'\n'), new.join(&b'\n')];
                let cut =
                    (0..middle.len()).find(|&at| middle.get(at) != last.get(at)).unwrap_or(middle.len());
                let is_mixed = first.get(cut..) == Some(&middle[cut..]);
                has_draft |= (is_mixed && shape(&middle) != shape(&last))
                    || old
                        .iter()
                        .any(|line| !new.contains(line) && new.iter().any(|whole| completes(whole, line)));
            }
            let mut others = self.names().filter(|name| *name != item);
            is_exact &=
                !has_draft && others.all(|name| self.own_lines(name, before) == self.own_lines(name, after));
            values.push((at, owned(after)));
        }
        let own = spec.commits.iter().filter(|commit| commit.item.as_ref().map(Text::as_bytes) == Some(item));
        let acks = Vec::from_iter(own.map(|commit| commit.at));
        History {
            item: item.to_vec(),
            has_draft,
            is_exact: is_exact && values.len() == acks.len() + 1,
            values,
            acks,
        }
    }

    pub(super) fn shows_each_update(&self, item: &[u8]) -> bool {
        self.histories.iter().any(|history| history.item == item && history.is_exact)
    }

    /// A value has at least the updates that its changes count, and at most all less the later changes. Neither holds
    /// if there are more changes than updates. It is in doubt if it has too few, or if it is older than the value at
    /// the last acknowledgement and may have. It is behind if both hold, or if it has too few by an exact count.
    ///
    /// One that differs from each commit's in more than numbers is in doubt too, unless it is in a history that has no
    /// draft and can be counted.
    pub fn found_by_history(&self, output: &[u8], acked: &[&Text]) -> Option<Found> {
        let mut found = None;
        for History { item, values, acks, has_draft, is_exact } in &self.histories {
            let due = acked.iter().filter(|name| name.as_bytes() == item).count();
            let own = self.own_lines(item, output);
            if !self.has_unseen_update(item) {
                continue;
            }
            let place = values.iter().rposition(|(_, lines)| *lines == own);
            let can_count = values.len() <= acks.len() + 1;
            if (place.is_none() || *has_draft || !can_count)
                && !own.iter().all(|line| self.has_known_shape(line))
            {
                found = Some(Found::InDoubt);
            }
            let Some(least) = place.filter(|_| due > 0) else { continue };
            let has_too_few = can_count && acks.len() - (values.len() - 1 - least) < due;
            let is_older = values.get(least + 1).is_some_and(|(at, _)| *at <= acks[due - 1]);
            if has_too_few && (is_older || *is_exact) {
                return Some(Found::Behind);
            } else if has_too_few || (is_older && (!can_count || least < due)) {
                found = Some(Found::InDoubt);
            }
        }
        found
    }
}
