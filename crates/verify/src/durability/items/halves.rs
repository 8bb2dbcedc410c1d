//! Tells whether an output has a part of an item's change, and not all of it.

use std::collections::{HashMap, HashSet};

use super::Items;
use super::text::lines;

type Counts = HashMap<Vec<u8>, usize>;

#[derive(Default)]
pub(super) struct Halves {
    /// For each item, the new lines that name it in the end, unless a commit has only some of them.
    wholes: Vec<HashSet<Vec<u8>>>,
    /// Each commit's lines of items and all its lines, if each acknowledgement changes both those and others.
    states: Vec<(Counts, Counts)>,
}

impl Halves {
    pub fn of(items: &Items) -> Self {
        let all = Vec::from_iter((0..items.commits.len()).map(|commit| items.count(items.output(commit))));
        let new_lines = |item| {
            let own = lines(items.last())
                .filter(|line| items.is_named_in(line, item) && !all[0].contains_key(*line));
            HashSet::from_iter(own.map(<[u8]>::to_vec))
        };
        let mut wholes = Vec::from_iter(items.names().map(new_lines));
        wholes.retain(|whole| !all.iter().any(|counts| is_split(whole, counts)));

        let [named, others] = [true, false]
            .map(|of_items| Vec::from_iter(all.iter().map(|counts| only(items, counts, of_items))));
        let moves_both =
            |commit: usize| named[commit] != named[commit - 1] && others[commit] != others[commit - 1];
        let is_tied = (1..all.len() - 1).all(moves_both);
        Self { wholes, states: named.into_iter().zip(all).filter(|_| is_tied).collect() }
    }

    /// While an item is still due, an output with the items of a commit must be that commit's.
    pub fn is_in(&self, items: &Items, counts: &Counts, acked: &[&[u8]]) -> bool {
        let due = Vec::from_iter(items.names());
        let is_mixed = || {
            let named = only(items, counts, true);
            self.states.iter().any(|(own, _)| *own == named)
                && self.states.iter().all(|(_, all)| all != counts)
        };
        self.wholes.iter().any(|whole| is_split(whole, counts))
            || (!self.states.is_empty() && due.len() > acked.len() && due.starts_with(acked) && is_mixed())
    }
}

fn is_split(whole: &HashSet<Vec<u8>>, counts: &Counts) -> bool {
    whole.iter().any(|line| counts.contains_key(line)) && whole.iter().any(|line| !counts.contains_key(line))
}

fn only(items: &Items, counts: &Counts, of_items: bool) -> Counts {
    let mut kept = counts.clone();
    kept.retain(|line, _| items.names().any(|item| items.is_named_in(line, item)) == of_items);
    kept
}
