//! Judges the items that are acknowledged more than once, and not each time just as they change.

use std::collections::HashSet;

use scathe_evidence::Text;
use scathe_evidence::durability::{Found, Spec};

use super::Items;
use super::text::{completes, shape};

/// What the record shows of one such item.
pub(super) struct History {
    item: Vec<u8>,
    /// Its lines at the start and after each change, with the number of calls that first gives those.
    values: Vec<(u32, Vec<Vec<u8>>)>,
    /// For each change, the number of calls of the output before it.
    lasted: Vec<u32>,
    /// The number of calls before each of its acknowledgements.
    acks: Vec<u32>,
    /// Whether it changes once for each acknowledgement, and has no draft. That is a value between two commits which
    /// has no line, or is completed by the next. Or it is the start of the next with the end of the one before, and
    /// differs from the next in more than numbers.
    is_counted: bool,
    /// Whether it never changes together with another item.
    is_alone: bool,
}

impl Items {
    /// `between` has the reader's outputs for other states of the record, by their numbers of calls.
    pub fn add_histories(&mut self, spec: &Spec, between: Vec<(u32, Vec<u8>)>) {
        let commits = spec.commits.iter().zip(&self.commits);
        let mut outputs = Vec::from_iter(
            commits.filter_map(|(commit, (output, _))| Some((commit.at, output.clone()?, true))),
        );
        outputs.extend(between.into_iter().map(|(at, output)| (at, output, false)));
        outputs.sort_by_key(|(at, ..)| *at);
        let is_out_of_step =
            |item: &&[u8]| !self.by_words && self.history(item).len() > 2 && self.has_unseen_update(item);
        let items = HashSet::<_>::from_iter(self.names()).into_iter().filter(is_out_of_step);
        self.histories = items.map(|item| self.history_in(&outputs, item, spec)).collect();
    }

    /// Each of `outputs` says whether it is a commit's.
    fn history_in(&self, outputs: &[(u32, Vec<u8>, bool)], item: &[u8], spec: &Spec) -> History {
        let owned = |output| Vec::from_iter(self.own_lines(item, output).into_iter().map(<[u8]>::to_vec));
        let mut values = vec![(
            0,
            owned(outputs.first().filter(|(at, ..)| *at == 0).map_or(&[][..], |(_, output, _)| output)),
        )];
        let (mut has_draft, mut is_alone) = (false, true);
        let mut lasted = Vec::new();
        for ((earlier, before, is_commit), (at, after, _)) in outputs.iter().zip(outputs.iter().skip(1)) {
            let [old, new] = [before, after].map(|output| self.own_lines(item, output));
            if old == new {
                continue;
            }
            if values.len() > 1 && !is_commit {
                let [first, middle, last] =
                    [values[values.len() - 2].1.join(&b'\n'), old.join(&b'\n'), new.join(&b'\n')];
                let cut =
                    (0..middle.len()).find(|&at| middle.get(at) != last.get(at)).unwrap_or(middle.len());
                let is_mixed = first.get(cut..) == Some(&middle[cut..]);
                has_draft |= old.is_empty()
                    || (is_mixed && shape(&middle) != shape(&last))
                    || old
                        .iter()
                        .any(|line| !new.contains(line) && new.iter().any(|whole| completes(whole, line)));
            }
            let mut others = self.names().filter(|name| *name != item);
            is_alone &= others.all(|name| self.own_lines(name, before) == self.own_lines(name, after));
            lasted.push(*earlier);
            values.push((*at, owned(after)));
        }
        let own = spec.commits.iter().filter(|commit| commit.item.as_ref().map(Text::as_bytes) == Some(item));
        let acks = Vec::from_iter(own.map(|commit| commit.at));
        let is_counted = !has_draft && values.len() == acks.len() + 1;
        History { item: item.to_vec(), values, lasted, acks, is_counted, is_alone }
    }

    pub(super) fn is_counted(&self, item: &[u8]) -> bool {
        self.histories.iter().any(|history| history.item == item && history.is_counted)
    }

    /// A value of a counted history is behind if fewer changes lead to it than are acknowledged. It is only in doubt if
    /// the item is not alone, and had no later value at the last of those.
    ///
    /// Any other value is in doubt if it differs from each commit's in more than numbers.
    pub fn found_by_history(&self, output: &[u8], acked: &[&Text], calls: u32) -> Option<Found> {
        let mut found = None;
        for History { item, values, lasted, acks, is_counted, is_alone } in &self.histories {
            let due = acked.iter().filter(|name| name.as_bytes() == item).count();
            let own = self.own_lines(item, output);
            let is_it =
                |&changes: &usize| values[changes].1 == own && (changes == 0 || lasted[changes - 1] < calls);
            match (0..values.len()).rfind(is_it).filter(|_| *is_counted) {
                Some(changes) if changes >= due => {}
                Some(changes) if *is_alone || values[changes + 1].0 <= acks[due - 1] => {
                    return Some(Found::Behind);
                }
                None if own.iter().all(|line| self.has_known_shape(line)) => {}
                _ => found = Some(Found::InDoubt),
            }
        }
        found
    }
}
