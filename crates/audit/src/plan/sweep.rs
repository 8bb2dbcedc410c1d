//! Visits groups of places evenly. Random draws come back to one byte while they miss the next, and a sweep does not.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use scathe_damage::Rng;

/// Ranges that are alike, such as one field of every header.
pub type Places = Vec<Range<u64>>;

/// Gives offsets from each group in turn, until every group has had one for each of its bits.
pub struct Sweep(VecDeque<Group>);

struct Group {
    places: Places,
    /// Where in its ranges the group begins.
    phase: u64,
    visits: u64,
    most_visits: u64,
}

impl Sweep {
    pub fn new(groups: impl IntoIterator<Item = Places>, rng: &mut Rng) -> Self {
        let mut all = VecDeque::new();
        for mut places in groups {
            places.retain(|place| !place.is_empty());
            for index in 1..places.len() {
                places.swap(index, rng.below(index as u64 + 1) as usize);
            }
            let most_visits = 8 * places.iter().map(|place| place.end - place.start).sum::<u64>();
            if most_visits > 0 {
                all.push_back(Group { places, phase: rng.next_u64() >> 1, visits: 0, most_visits });
            }
        }
        Self(all)
    }

    /// Gives no group more than this many offsets.
    pub fn at_most(mut self, visits: u64) -> Self {
        self.0.iter_mut().for_each(|group| group.most_visits = group.most_visits.min(visits));
        self
    }
}

impl Iterator for Sweep {
    type Item = u64;

    fn next(&mut self) -> Option<u64> {
        let mut group = self.0.pop_front()?;
        let count = group.places.len() as u64;
        let place = &group.places[(group.visits % count) as usize];
        let len = place.end - place.start;
        // The step counts all visits, so a field that repeats is covered once, and not once for each header. It gains
        // one with each full round, or else a range would get the same few offsets each time.
        let step = group.visits + group.visits / (count / gcd(count, len) * len);
        let within = (u128::from(group.phase) + u128::from(step) * u128::from(stride(len))) % u128::from(len);
        let offset = place.start + within as u64;

        group.visits += 1;
        if group.visits < group.most_visits {
            self.0.push_back(group);
        }
        Some(offset)
    }
}

/// A step that reaches every offset before it repeats one. The golden ratio keeps the gaps even at all times.
fn stride(len: u64) -> u64 {
    let golden = (len as f64 * 0.618_033_988_75) as u64;
    (golden..len).find(|&stride| gcd(stride, len) == 1).unwrap_or(1)
}

fn gcd(one: u64, other: u64) -> u64 {
    if other == 0 { one } else { gcd(other, one % other) }
}

/// Groups ranges by the magnitude of their size, so that one of a rare size is not lost among the others.
pub fn by_size(ranges: impl IntoIterator<Item = Range<u64>>) -> Vec<Places> {
    let mut groups = BTreeMap::<_, Places>::new();
    for range in ranges.into_iter().filter(|range| !range.is_empty()) {
        groups.entry((range.end - range.start).ilog2()).or_default().push(range);
    }
    groups.into_values().collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn each_byte_of_a_repeated_field_comes_before_any_comes_twice() {
        let fields = (0..6).map(|header| 100 * header..100 * header + 12).collect();
        let offsets: Vec<_> = Sweep::new([fields], &mut Rng::new(1)).collect();
        assert_eq!(offsets[..12].iter().map(|at| at % 100).collect::<BTreeSet<_>>().len(), 12);
        assert_eq!(offsets[..72].iter().collect::<BTreeSet<_>>().len(), 72);
        assert_eq!(offsets.len(), 8 * 72);
    }
}
