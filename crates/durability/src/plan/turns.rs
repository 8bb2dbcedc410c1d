//! Orders cases so that each sort has its turn before any has a second.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::hash::Hash;
use std::mem::{Discriminant, discriminant};

use scathe_damage::Rng;
use scathe_evidence::durability::{Call, Op};

/// What the calls have in common by which a program does one thing to many files.
#[derive(PartialEq, Eq, Hash)]
pub struct Shape<'a> {
    /// The sorts of the call and of its two neighbours.
    sorts: [Option<Discriminant<Op>>; 3],
    depth: usize,
    extension: Option<&'a OsStr>,
}

impl<'a> Shape<'a> {
    pub fn of(calls: &'a [Call], index: u32) -> Self {
        let call = |index: Option<u32>| calls.get(index? as usize);
        let path = call(Some(index)).map_or("".as_ref(), |call| call.path.as_path());
        Self {
            sorts: [index.checked_sub(1), Some(index), Some(index + 1)]
                .map(|index| Some(discriminant(&call(index)?.op))),
            depth: path.components().count(),
            extension: path.extension().filter(|extension| is_plain_extension(extension)),
        }
    }
}

/// Whether an extension does not look like the random part of a temporary name.
pub fn is_plain_extension(extension: &OsStr) -> bool {
    extension.len() < 5 && extension.as_encoded_bytes().iter().all(u8::is_ascii_lowercase)
}

pub fn shuffled<T>(mut items: Vec<T>, rng: &mut Rng) -> Vec<T> {
    items.sort_by_cached_key(|_| rng.next_u64());
    items
}

/// Returns the first item of each sort, then the second of each, and so on. Within a round the order stays.
pub fn in_turns<T, Sort: Eq + Hash>(items: Vec<T>, sort: impl Fn(&T) -> Sort) -> Vec<T> {
    let mut counts = HashMap::new();
    let mut in_rounds = Vec::new();
    for item in items {
        let round = *counts.entry(sort(&item)).and_modify(|count| *count += 1).or_insert(0_usize);
        in_rounds.push((round, item));
    }
    in_rounds.sort_by_key(|(round, _)| *round);
    in_rounds.into_iter().map(|(_, item)| item).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rare_sort_comes_before_the_second_of_a_common_one() {
        let items = vec!["a1", "a2", "a3", "b1", "c1", "c2"];
        assert_eq!(in_turns(items, |item| &item[..1]), ["a1", "b1", "c1", "a2", "c2", "a3"]);
    }
}
