//! What the commits show of the items' values.

use std::collections::{HashMap, HashSet};

use scathe_evidence::Text;
use scathe_evidence::durability::Commit;

use super::{Counts, Names, count};

#[derive(Default)]
pub struct Values {
    /// The items of which some acknowledgement shows no new value.
    pub unseen: HashSet<Vec<u8>>,
    /// The items, in the order of their acknowledgements.
    acked: Vec<Text>,
    /// Where values have lines of their own: after so many acknowledgements, a line is owed so many times.
    owed: Vec<(usize, Vec<u8>, usize)>,
}

impl Values {
    pub fn new(names: &Names, commits: &[Commit], outputs: &[Option<Vec<u8>>], by_words: bool) -> Self {
        let mut values = Self::default();
        let outputs: Vec<_> = outputs.iter().map(|output| output.as_deref().unwrap_or_default()).collect();
        let mut shown = HashMap::new();
        for (commit, output) in commits.iter().zip(&outputs) {
            let Some(item) = &commit.item else { continue };
            let lines = names.lines_with(item.as_bytes(), output);
            let before =
                shown.entry(item.as_bytes()).or_insert_with(|| names.lines_with(item.as_bytes(), outputs[0]));
            if std::mem::replace(before, lines.clone()) == lines {
                values.unseen.insert(item.as_bytes().to_vec());
            }
            values.acked.push(item.clone());
        }
        if !by_words && values.acked.len() + 2 == outputs.len() {
            values.owed = owed_lines(names, &outputs).unwrap_or_default();
        }
        values
    }

    /// Returns a line of an acknowledged value that an output lacks.
    pub fn missing(&self, counts: &Counts, acked: &[&Text]) -> Option<&Vec<u8>> {
        let done = self.acked.iter().zip(acked).take_while(|(one, other)| one == *other).count();
        let mut due = self.owed.iter().filter(|(acks, ..)| *acks <= done);
        due.find(|(_, line, times)| counts.get(line).is_none_or(|count| count < times))
            .map(|(_, line, _)| line)
    }
}

/// If each acknowledgement brings lines that name no item, those are its value, and are owed unless they go again.
fn owed_lines(names: &Names, outputs: &[&[u8]]) -> Option<Vec<(usize, Vec<u8>, usize)>> {
    let times = |counts: &Counts, line: &[u8]| counts.get(line).copied().unwrap_or(0);
    let mut owed = Vec::new();
    let mut lasting = count(outputs.last()?, false);
    for acks in (1..outputs.len() - 1).rev() {
        let (before, then) = (count(outputs[acks - 1], false), count(outputs[acks], false));
        lasting.iter_mut().for_each(|(line, least)| *least = times(&then, line).min(*least));
        let is_value = |line: &[u8]| times(&then, line) > times(&before, line) && !names.holds_any(line);
        let brought: Vec<_> = then.keys().filter(|line| is_value(line)).collect();
        if brought.is_empty() {
            return None;
        }
        let kept = brought.into_iter().map(|line| (acks, line.clone(), times(&lasting, line)));
        owed.extend(kept.filter(|(.., times)| *times > 0));
    }
    Some(owed)
}

/// A line's bytes, with each number as one zero.
pub fn shape(line: &[u8]) -> Vec<u8> {
    let runs = line.chunk_by(|one, next| one.is_ascii_digit() && next.is_ascii_digit());
    runs.map(|run| if run[0].is_ascii_digit() { b'0' } else { run[0] }).collect()
}
