//! Judges the items that are acknowledged more than once.

use std::collections::HashSet;

use scathe_evidence::Text;

use super::Items;
use super::text::lines;

impl Items {
    /// The start, and the commits that acknowledge an item.
    pub(super) fn history(&self, item: &[u8]) -> Vec<usize> {
        let is_own =
            |commit: &usize| self.commits[*commit].1.as_ref().is_some_and(|name| name.as_bytes() == item);
        [0].into_iter().chain((1..self.commits.len()).filter(is_own)).collect()
    }

    pub(super) fn own_lines<'a>(&self, item: &[u8], output: &'a [u8]) -> Vec<&'a [u8]> {
        let mut own = Vec::from_iter(lines(output).filter(|line| self.is_named_in(line, item)));
        own.dedup();
        own
    }

    /// Whether some acknowledgement of an item shows the same lines as the one before it, or as the start.
    pub(super) fn has_unseen_update(&self, item: &[u8]) -> bool {
        let own = |commit: usize| self.own_lines(item, self.output(commit));
        self.history(item).windows(2).any(|pair| own(pair[0]) == own(pair[1]))
    }

    /// Whether an item's lines differ among its acknowledgements, and so hold its value.
    pub(super) fn has_value_in_lines(&self, item: &[u8]) -> bool {
        let own = |commit: usize| self.own_lines(item, self.output(commit));
        !self.by_words && self.history(item)[1..].windows(2).any(|pair| own(pair[0]) != own(pair[1]))
    }

    /// The first item that is acknowledged several times, has no counted history, and may lack a value.
    pub fn uncounted(&self) -> Option<&Text> {
        self.commits.iter().flat_map(|(_, item)| item).find(|item| {
            let item = item.as_bytes();
            self.history(item).len() > 2 && !self.is_counted(item) && self.may_lack_value(item)
        })
    }

    /// If an item's lines hold its value: whether two neighbours in its history show the same ones. If not, whether some
    /// acknowledgement changes nothing in an output that has both its item and this one.
    fn may_lack_value(&self, item: &[u8]) -> bool {
        if self.has_value_in_lines(item) {
            let own = |commit: usize| self.own_lines(item, self.output(commit));
            return self
                .history(item)
                .windows(2)
                .any(|pair| own(pair[0]) == own(pair[1]) && !own(pair[0]).is_empty());
        }
        (1..self.commits.len()).any(|commit| {
            let is_shown = |name: &[u8]| self.is_named_in(self.output(commit), name);
            self.output(commit) == self.output(commit - 1)
                && self.commits[commit].1.as_ref().is_some_and(|named| is_shown(named.as_bytes()))
                && is_shown(item)
        })
    }

    /// Whether an output has the value of an earlier commit, after which it changed at more of the item's
    /// acknowledgements than are still to come. The value from the start is too old after any, and in any run.
    ///
    /// Unless the item may lack a value, one counts only if the commit of the value before it is earlier than `reached`.
    pub(super) fn is_behind(
        &self,
        output: &[u8],
        acked: &[&[u8]],
        is_known_run: bool,
        reached: usize,
    ) -> bool {
        HashSet::<_>::from_iter(acked).into_iter().any(|&item| {
            let history = self.history(item);
            if history.len() < 3 {
                return false;
            }
            let in_lines = self.has_value_in_lines(item);
            let value = |output| if in_lines { self.own_lines(item, output) } else { vec![output] };
            let values = Vec::from_iter(history.iter().map(|&commit| value(self.output(commit))));
            let to_come =
                (history.len() - 1).saturating_sub(acked.iter().filter(|other| **other == item).count());
            let own = value(output);
            let changes_after =
                |at: usize| (at + 1..values.len()).filter(|&next| values[next] != values[next - 1]).count();
            let may_lack_value = self.may_lack_value(item);
            let counts = |at: usize| at == 0 || may_lack_value || history[at - 1] < reached;
            !(own == value(self.last()) && counts(values.len()))
                && (0..values.len())
                    .rfind(|&at| counts(at) && values[at] == own)
                    .is_some_and(|at| at == 0 || (is_known_run && changes_after(at) > to_come))
        })
    }
}
