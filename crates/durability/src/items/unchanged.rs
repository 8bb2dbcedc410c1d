//! Finds an acknowledgement of an item that the reader shows before it, and just the same ever after.
//!
//! No state can lack such an item. It may be an update that was never saved, or only stand in another row's value.

use scathe_evidence::Text;
use scathe_evidence::durability::{Call, Commit, Op};

use super::removed::unexplained;
use super::{Items, Names, count};

/// Returns the first such item. `outputs` has the reader's for each commit, or `None` where it failed.
pub fn item<'a>(
    names: &Names,
    commits: &'a [Commit],
    outputs: &[Option<Vec<u8>>],
    by_words: bool,
) -> Option<&'a Text> {
    let (old, last) = (outputs.first()?.as_ref()?, outputs.last()?.as_ref()?);
    let at_end = count(last, by_words);
    let keeps_all = count(old, by_words).iter().all(|(piece, times)| at_end.get(piece) >= Some(times));
    let has_same_others =
        unexplained(names, old, last).is_empty() && unexplained(names, last, old).is_empty();

    commits.iter().skip(1).zip(outputs.windows(2)).find_map(|(commit, around)| {
        let item = commit.item.as_ref()?;
        let lines = names.lines_with(item.as_bytes(), old);
        let brings_nothing = around[0] == around[1];
        let is_unchanged = if by_words {
            // Its line changes with every other item.
            keeps_all && brings_nothing
        } else {
            // Its value may be on another line, which has then changed at this acknowledgement.
            (has_same_others || brings_nothing)
                && outputs.iter().flatten().all(|output| names.lines_with(item.as_bytes(), output) == lines)
        };
        (is_unchanged && !lines.is_empty()).then_some(item)
    })
}

impl Items {
    /// Returns the first item that is acknowledged again, and never changes from then on.
    ///
    /// Clients that work at once leave such acknowledgements too. But they also leave others that bring nothing, and a
    /// server's are told of one commit with no new request between. `served` is the record, if it is a server's.
    pub fn repeated<'a>(
        &self,
        commits: &'a [Commit],
        served: Option<&[Call]>,
        outputs: &[Option<Vec<u8>>],
    ) -> Option<&'a Text> {
        let mut first = None;
        for (index, commit) in commits.iter().enumerate().skip(1) {
            let Some(item) = commit.item.as_ref().filter(|_| outputs.get(index) == outputs.get(index - 1))
            else {
                continue;
            };
            let mut lines = outputs[index..]
                .iter()
                .flatten()
                .map(|output| self.names.lines_with(item.as_bytes(), output));
            let then = lines.next().unwrap_or_default();
            let is_repeat = commits[..index].iter().any(|earlier| earlier.item == commit.item);
            if !is_repeat
                || !is_apart(commits, served, index)
                || then.is_empty()
                || lines.any(|later| later != then)
            {
                return None;
            }
            first = first.or(Some(item));
        }
        first
    }
}

/// Whether several updates of one item were in flight at once. In another run, any of them may come last.
pub fn has_racing_updates(commits: &[Commit], served: Option<&[Call]>, outputs: &[Option<Vec<u8>>]) -> bool {
    (1..commits.len() - 1).any(|index| {
        commits[index].item.is_some()
            && commits[..index].iter().any(|earlier| earlier.item == commits[index].item)
            && (outputs.get(index) == outputs.get(index - 1) || !is_apart(commits, served, index))
    })
}

/// Whether a commit has a request of its own to a server, or needs none.
fn is_apart(commits: &[Commit], served: Option<&[Call]>, index: usize) -> bool {
    served.is_none_or(|calls| {
        let mut since =
            calls.iter().take(commits[index].at as usize + 1).skip(commits[index - 1].at as usize + 1);
        since.any(|call| matches!(call.op, Op::Print { answered: true, .. }))
    })
}
