//! Finds an item that is acknowledged several times, and has a value from before the latest of those.

use scathe_evidence::Text;
use scathe_evidence::durability::{Call, Commit, Op, Spec};

use super::Names;

/// What the commits show of one such item.
pub struct Updates {
    pub item: Text,
    /// Whether its own lines tell its value. If not, all of an output does.
    has_own_lines: bool,
    /// Its value at the start, and at each of its acknowledgements.
    values: Vec<Vec<u8>>,
    /// Which commits those are.
    commits: Vec<usize>,
    last: Vec<u8>,
    /// Whether the commits may show fewer values of it than it has updates.
    pub may_lack_one: bool,
}

impl Updates {
    pub fn all(names: &Names, commits: &[Commit], outputs: &[Option<Vec<u8>>], by_words: bool) -> Vec<Self> {
        let outputs: Vec<_> = outputs.iter().map(|output| output.as_deref().unwrap_or_default()).collect();
        let mut all: Vec<Self> = Vec::new();
        for item in commits.iter().flat_map(|commit| &commit.item) {
            let own = Vec::from_iter(
                (0..outputs.len()).filter(|&index| index == 0 || commits[index].item.as_ref() == Some(item)),
            );
            let shown: Vec<_> = own.iter().map(|&index| &outputs[index]).collect();
            if shown.len() < 3 || all.iter().any(|known| known.item == *item) {
                continue;
            }
            let lines = |output| names.lines_with(item.as_bytes(), output);
            let has_own_lines = !by_words && shown[2..].iter().any(|later| lines(later) != lines(shown[1]));
            let mut updates = Self {
                item: item.clone(),
                has_own_lines,
                values: Vec::new(),
                commits: own,
                last: Vec::new(),
                may_lack_one: false,
            };
            updates.values = shown.into_iter().map(|output| updates.value(names, output)).collect();
            updates.last = updates.value(names, outputs[outputs.len() - 1]);
            updates.may_lack_one = if has_own_lines {
                updates.values.windows(2).any(|pair| pair[0] == pair[1] && !pair[0].is_empty())
            } else {
                // Any change may be another item's, so each acknowledgement must bring one.
                commits[1..].iter().zip(outputs.windows(2)).any(|(commit, pair)| {
                    let is_shown = |named: &Text| names.holds(pair[1], named.as_bytes());
                    pair[0] == pair[1] && commit.item.as_ref().is_some_and(is_shown) && is_shown(item)
                })
            };
            all.push(updates);
        }
        all
    }

    fn value(&self, names: &Names, output: &[u8]) -> Vec<u8> {
        if self.has_own_lines { names.value(self.item.as_bytes(), output) } else { output.to_vec() }
    }

    /// Returns the item if an output lacks an update of it. In another run, only its old value shows that.
    pub fn if_behind(
        &self,
        names: &Names,
        output: &[u8],
        acked: &[&Text],
        is_known_run: bool,
        reached: usize,
    ) -> Option<&Text> {
        let value = self.value(names, output);
        // It cannot be an equal value that was yet to be written, unless it is one that no commit shows.
        let begun = self.commits.iter().filter(|&&commit| self.may_lack_one || commit < reached).count();
        let is_last = value == self.last && begun == self.values.len();
        let written = &self.values[..self.values.len().min(begun + 1)];
        let at = written
            .iter()
            .rposition(|known| *known == value)
            .filter(|&at| !is_last && (is_known_run || at == 0))?;
        // A commit may show updates that are still in flight. But each later change takes one of the rest.
        let later_changes = self.values[at..].windows(2).filter(|pair| pair[0] != pair[1]).count();
        let most = if at == 0 { 0 } else { self.values.len() - 1 - later_changes };
        (most < acked.iter().filter(|item| ***item == self.item).count()).then_some(&self.item)
    }
}

/// Whether several updates of one item were in flight at once. In another run, any of them may come last.
pub fn has_racing_updates(spec: &Spec, calls: &[Call], outputs: &[Option<Vec<u8>>]) -> bool {
    let commits = &spec.commits;
    (1..commits.len() - 1).any(|index| {
        let [before, own] = [index - 1, index].map(|index| commits[index].at as usize + 1);
        let mut since = calls.iter().take(own).skip(before);
        let has_own_request =
            spec.server.is_none() || since.any(|call| matches!(call.op, Op::Print { answered: true, .. }));
        let item = &commits[index].item;
        let is_repeat = item.is_some() && commits[..index].iter().any(|earlier| earlier.item == *item);
        is_repeat && (outputs.get(index) == outputs.get(index - 1) || !has_own_request)
    })
}
