//! Tells whether an output has a part of an item's change, and not all of it.

use std::collections::{HashMap, HashSet};

use super::Items;
use super::text::shape;

type Counts = HashMap<Vec<u8>, usize>;

#[derive(Default)]
pub(super) struct Halves {
    /// For each item, the new lines that name it in the end, unless a commit has only some of them.
    wholes: Vec<Counts>,
    /// Each commit's lines of items and all its lines, if the first acknowledgement changes both those and others. It
    /// must give one of the others new numbers, or else a later one must change them again.
    states: Vec<(Counts, Counts)>,
    /// The commits' lines that name no item.
    general: HashSet<Vec<u8>>,
}

impl Halves {
    pub fn of(items: &Items) -> Self {
        let all = Vec::from_iter((0..items.commits.len()).map(|commit| items.count(items.output(commit))));
        let new_lines = |item| {
            let last = all[all.len() - 1].iter();
            let own = last.filter(|(line, _)| !all[0].contains_key(*line) && items.is_named_in(line, item));
            Counts::from_iter(own.map(|(line, times)| (line.clone(), *times)))
        };
        let mut wholes = Vec::from_iter(items.names().map(new_lines));
        wholes.retain(|whole| !all.iter().any(|counts| is_split(whole, counts)));

        let mut general: HashSet<_> = all.iter().flat_map(Counts::keys).cloned().collect();
        general.retain(|line| !items.names().any(|item| items.is_named_in(line, item)));
        let [named, others] = [true, false]
            .map(|of_items| Vec::from_iter(all.iter().map(|counts| only(&general, counts, of_items))));
        let shapes_only_in = |one: usize, other: usize| {
            let own = others[one].keys().filter(|line| !others[other].contains_key(*line));
            HashSet::<_>::from_iter(own.map(|line| shape(line)))
        };
        let is_tied = all.len() > 2
            && named[0] != named[1]
            && others[0] != others[1]
            && ((2..all.len() - 1).any(|commit| others[commit] != others[1])
                || !shapes_only_in(0, 1).is_disjoint(&shapes_only_in(1, 0)));
        Self { wholes, states: named.into_iter().zip(all).filter(|_| is_tied).collect(), general }
    }

    /// While an item is still due, an output with the items of a commit must be that commit's.
    pub fn is_in(&self, items: &Items, counts: &Counts, acked: &[&[u8]]) -> bool {
        let due = Vec::from_iter(items.names());
        let is_mixed = || {
            let named = only(&self.general, counts, true);
            self.states.iter().any(|(own, _)| *own == named)
                && self.states.iter().all(|(_, all)| all != counts)
        };
        self.wholes.iter().any(|whole| is_split(whole, counts))
            || (due.len() > acked.len() && due.starts_with(acked) && is_mixed())
    }
}

fn is_split(whole: &Counts, counts: &Counts) -> bool {
    whole.keys().any(|line| counts.contains_key(line))
        && whole.iter().any(|(line, times)| counts.get(line) < Some(times))
}

fn only(general: &HashSet<Vec<u8>>, counts: &Counts, of_items: bool) -> Counts {
    let mut kept = counts.clone();
    kept.retain(|line, _| general.contains(line) != of_items);
    kept
}
