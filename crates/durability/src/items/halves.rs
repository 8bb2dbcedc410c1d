//! Finds an item in flight that is there only in part, although each of its lines is whole.

use scathe_evidence::Text;
use scathe_evidence::durability::Commit;

use super::{Counts, Names, count};

#[derive(Default)]
pub struct Halves {
    /// The items that bring several lines, which each commit has all or none of.
    parts: Vec<(Text, Vec<Vec<u8>>)>,
    /// The items in order, if each also changes lines that name none, as a transfer changes another balance.
    with_others: Vec<Text>,
    /// Each commit's lines of items, and its other lines.
    commits: Vec<(Counts, Counts)>,
}

impl Halves {
    pub fn new(names: &Names, commits: &[Commit], outputs: &[Option<Vec<u8>>]) -> Self {
        let outputs: Vec<_> = outputs.iter().map(|output| output.as_deref().unwrap_or_default()).collect();
        let split: Vec<_> = outputs.iter().map(|output| divide(names, count(output, false))).collect();
        let (Some((old, _)), Some(last)) = (split.first(), outputs.last()) else { return Self::default() };
        let items = || commits.iter().filter_map(|commit| commit.item.clone());
        let parts_of = |item: Text| {
            let lines = names.lines_with(item.as_bytes(), last).into_iter().map(<[u8]>::to_vec);
            let parts: Vec<_> = lines.filter(|line| !old.contains_key(line)).collect();
            (parts.len() > 1 && !split.iter().any(|(own, _)| has_half(own, &parts))).then_some((item, parts))
        };
        let changes_both = |pair: &[(Counts, Counts)]| pair[0].0 != pair[1].0 && pair[0].1 != pair[1].1;
        let each_changes_both = split[..split.len() - 1].windows(2).all(changes_both);
        Self {
            parts: items().filter_map(parts_of).collect(),
            with_others: items().filter(|_| each_changes_both).collect(),
            commits: split,
        }
    }

    /// Returns an item of which an output with these lines has a part.
    pub fn find(&self, names: &Names, counts: &Counts, acked: &[&Text]) -> Option<&Text> {
        if let Some((item, _)) = self.parts.iter().find(|(_, parts)| has_half(counts, parts)) {
            return Some(item);
        }
        let next = self.with_others.get(acked.len())?;
        let (own, others) = divide(names, counts.clone());
        let alike: Vec<_> = self.commits.iter().filter(|commit| commit.0 == own).collect();
        let is_in_order = self.with_others.iter().zip(acked).all(|(due, item)| due == *item);
        (is_in_order && !alike.is_empty() && alike.iter().all(|commit| commit.1 != others)).then_some(next)
    }
}

fn has_half(counts: &Counts, parts: &[Vec<u8>]) -> bool {
    (1..parts.len()).contains(&parts.iter().filter(|line| counts.contains_key(*line)).count())
}

fn divide(names: &Names, counts: Counts) -> (Counts, Counts) {
    counts.into_iter().partition(|(line, _)| names.holds_any(line))
}
