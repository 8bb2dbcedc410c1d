//! Finds an item in flight that is there only in part, although each of its lines is whole.

use std::collections::HashSet;

use scathe_evidence::Text;
use scathe_evidence::durability::Commit;

use super::values::shape;
use super::{Counts, Names, count};

#[derive(Default)]
pub struct Halves {
    /// The items that have several new lines, with those, which each commit has all or none of.
    parts: Vec<(Text, Counts)>,
    /// The items in order, if they also change lines that name none, as a transfer changes another balance.
    with_others: Vec<Text>,
    /// The lines of any commit that name no item.
    others: HashSet<Vec<u8>>,
    commits: Vec<Divided>,
}

/// An output's lines that name an item, and its other lines.
struct Divided {
    named: Counts,
    others: Counts,
}

impl Halves {
    pub fn new(names: &Names, commits: &[Commit], outputs: &[Option<Vec<u8>>]) -> Self {
        let all =
            Vec::from_iter(outputs.iter().map(|output| count(output.as_deref().unwrap_or_default(), false)));
        let known: HashSet<_> = all.iter().flat_map(Counts::keys).collect();
        let others = known.into_iter().filter(|line| !names.holds_any(line)).cloned().collect();
        let split: Vec<_> = all.into_iter().map(|counts| divide(&others, counts)).collect();
        let [old, first, .., last] = &split[..] else { return Self::default() };
        let items = || commits.iter().filter_map(|commit| commit.item.clone());
        let parts_of = |item: Text| {
            let own = last
                .named
                .iter()
                .filter(|(line, _)| !old.named.contains_key(*line) && names.holds(line, item.as_bytes()));
            let parts: Counts = own.map(|(line, &times)| (line.clone(), times)).collect();
            let is_whole = parts.values().sum::<usize>() > 1
                && !split.iter().any(|commit| has_half(&commit.named, &parts));
            is_whole.then_some((item, parts))
        };
        // A line that comes only once may be the head of a new table.
        let is_recounted = |line: &Vec<u8>| {
            !first.others.contains_key(line)
                && first.others.keys().any(|new| !old.others.contains_key(new) && shape(new) == shape(line))
        };
        let has_total = old.named != first.named
            && old.others != first.others
            && (old.others.keys().any(is_recounted)
                || split[1..split.len() - 1].iter().any(|later| later.others != first.others));
        Self {
            parts: items().filter_map(parts_of).collect(),
            with_others: items().filter(|_| has_total).collect(),
            others,
            commits: if has_total { split } else { Vec::new() },
        }
    }

    /// Returns an item of which an output with these lines has a part.
    pub fn find(&self, counts: &Counts, acked: &[&Text]) -> Option<&Text> {
        if let Some((item, _)) = self.parts.iter().find(|(_, parts)| has_half(counts, parts)) {
            return Some(item);
        }
        let next = self.with_others.get(acked.len())?;
        let Divided { named, others } = divide(&self.others, counts.clone());
        let alike: Vec<_> = self.commits.iter().filter(|commit| commit.named == named).collect();
        let is_in_order = self.with_others.iter().zip(acked).all(|(due, item)| due == *item);
        (is_in_order && !alike.is_empty() && alike.iter().all(|commit| commit.others != others))
            .then_some(next)
    }
}

fn has_half(counts: &Counts, parts: &Counts) -> bool {
    let there = parts.iter().map(|(line, &times)| counts.get(line).map_or(0, |&count| count.min(times)));
    (1..parts.values().sum()).contains(&there.sum::<usize>())
}

fn divide(others: &HashSet<Vec<u8>>, counts: Counts) -> Divided {
    let (others, named) = counts.into_iter().partition(|(line, _)| others.contains(line));
    Divided { named, others }
}
