//! Finds where the items stand in an output.

use std::collections::{BTreeSet, HashMap};

use scathe_evidence::durability::Commit;

use super::{is_in_word, words};

/// Whether an item stands in an output, and not as a part of a longer word.
pub fn holds(output: &[u8], item: &[u8]) -> bool {
    places(item, output).next().is_some()
}

pub fn places<'a>(item: &'a [u8], output: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
    let is_word_at =
        |at: Option<usize>| at.and_then(|at| output.get(at)).is_some_and(|&byte| is_in_word(byte));
    memchr::memmem::find_iter(output, item)
        .filter(move |&at| !is_word_at(at.checked_sub(1)) && !is_word_at(Some(at + item.len())))
}

/// Each place of an item, with all around it that could be part of a file's name.
fn file_names<'a>(item: &'a [u8], output: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
    let is_outside = |byte: &u8| !is_in_word(*byte) && !b".-~".contains(byte);
    places(item, output).map(move |at| {
        let start = output[..at].iter().rposition(is_outside).map_or(0, |before| before + 1);
        let after = at + item.len();
        &output[start..output[after..].iter().position(is_outside).map_or(output.len(), |len| after + len)]
    })
}

/// For each item, the longer ones that it stands in, as `user:1` does in `user:1:name`.
pub struct Names(HashMap<Vec<u8>, BTreeSet<Vec<u8>>>);

impl Names {
    pub fn of(commits: &[Commit]) -> Self {
        let all = || commits.iter().filter_map(|commit| Some(commit.item.as_ref()?.as_bytes()));
        let longer = |item: &[u8]| {
            all().filter(|other| other.len() > item.len() && holds(other, item)).map(<[u8]>::to_vec).collect()
        };
        Self(all().map(|item| (item.to_vec(), longer(item))).collect())
    }

    pub(super) fn items(&self) -> impl Iterator<Item = &[u8]> {
        self.0.keys().map(Vec::as_slice)
    }

    /// Whether any item stands in an output.
    pub(super) fn holds_any(&self, output: &[u8]) -> bool {
        self.items().any(|item| self.holds(output, item))
    }

    /// Whether a line of an output has this item and no other word. Any value of it is then on another line.
    pub(super) fn stands_alone(&self, item: &[u8], output: &[u8]) -> bool {
        self.lines_with(item, output).into_iter().any(|line| words(line).eq(words(item)))
    }

    pub(super) fn shown_in(&self, output: &[u8]) -> BTreeSet<Vec<u8>> {
        self.items().filter(|item| self.holds(output, item)).map(<[u8]>::to_vec).collect()
    }

    pub(super) fn all_lines(&self, output: &[u8]) -> BTreeSet<Vec<u8>> {
        self.items().flat_map(|item| self.lines_with(item, output)).map(<[u8]>::to_vec).collect()
    }

    /// Returns the items that stand in several lines of an output, of which one names another item too.
    pub fn in_shared_lines(&self, output: &[u8]) -> Vec<&[u8]> {
        let lines: Vec<_> = self.0.keys().map(|item| (item, self.lines_with(item, output))).collect();
        let mut naming = HashMap::<_, usize>::new();
        for line in lines.iter().flat_map(|(_, lines)| lines) {
            *naming.entry(line.as_ptr()).or_default() += 1;
        }
        let is_shared =
            |lines: &[&[u8]]| lines.len() > 1 && lines.iter().any(|line| naming[&line.as_ptr()] > 1);
        lines.iter().filter(|(_, lines)| is_shared(lines)).map(|(item, _)| &item[..]).collect()
    }

    /// Whether an item had only the lines of the commit before when it was acknowledged, and got another later.
    pub fn is_borrowed(&self, item: &[u8], outputs: [&[u8]; 3]) -> bool {
        let [before, then, last] = outputs.map(|output| self.lines_with(item, output));
        !then.is_empty() && then == before && last.len() > then.len()
    }

    /// Adds the names under which items are prepared, such as `k1.tmp` for the `k1` of the `last` output.
    pub(super) fn add_drafts(&mut self, outputs: &[Option<Vec<u8>>], last: &[u8]) {
        for (item, longer) in &mut self.0 {
            let finals: BTreeSet<_> = file_names(item, last).collect();
            let names = outputs.iter().flatten().flat_map(|output| file_names(item, output));
            let is_draft = |name: &&[u8]| !finals.contains(name) && finals.iter().any(|own| holds(name, own));
            longer.extend(names.filter(is_draft).map(<[u8]>::to_vec));
        }
    }

    /// Where an item stands by itself, and not inside a longer one.
    pub(super) fn places(&self, item: &[u8], output: &[u8]) -> Vec<usize> {
        let mut own: Vec<_> = places(item, output).collect();
        for longer in self.0.get(item).into_iter().flatten() {
            for start in places(longer, output) {
                own.retain(|&at| at < start || at + item.len() > start + longer.len());
            }
        }
        own
    }

    pub(super) fn holds(&self, output: &[u8], item: &[u8]) -> bool {
        !self.places(item, output).is_empty()
    }

    /// The lines of an item, as one text.
    pub fn value(&self, item: &[u8], output: &[u8]) -> Vec<u8> {
        self.lines_with(item, output).join(&b'\n')
    }

    pub(super) fn lines_with<'a>(&self, item: &[u8], output: &'a [u8]) -> Vec<&'a [u8]> {
        let mut lines = Vec::new();
        for at in self.places(item, output) {
            let start = memchr::memrchr(b'\n', &output[..at]).map_or(0, |end| end + 1);
            let end = memchr::memchr(b'\n', &output[at..]).map_or(output.len(), |len| at + len);
            lines.push(&output[start..end]);
        }
        lines.dedup();
        lines
    }
}
