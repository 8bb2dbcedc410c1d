//! Says how to make a change atomic, where no sync would help.

use scathe_engine::bookkeeping::holds_no_data;
use scathe_evidence::durability::{Call, Node, Op, Record};
use scathe_evidence::{Sparse, Text};

use super::{Run, changes_folder};
use crate::outcome::is_bad;
use crate::report::calls::name;

/// How much of what a write replaces is looked at, to tell whether that was reserved room.
const LOOKED_AT: u64 = 4096;

/// How the writer changes a file. Only one that it writes whole can be replaced by a rename at no cost.
#[derive(PartialEq)]
enum Change {
    Rewritten,
    /// In parts, as a database is.
    Updated,
    /// At its end, or in room that was reserved there.
    Appended,
}

impl Run<'_> {
    /// Diagnoses a state that lost nothing, and lies between two steps of one change. `file` is the one that is bad, if
    /// that is known.
    pub(super) fn not_atomic(&self, at: u32, file: Option<&Text>) -> (u32, Option<String>) {
        let at = at.min(self.calls.len() as u32);
        let changes = |call: &u32| changes_folder(&self.calls[*call as usize]);
        if let Some(file) = file {
            let last = (0..at)
                .filter(changes)
                .rfind(|&call| paths(&self.calls[call as usize]).any(|path| path == file));
            return last.map_or((at, None), |last| self.remedy_at(last));
        }

        // The trouble began between the last kill that did no harm and the next.
        let kills = self.prefixes.range(..=(at, true)).map(|(&(at, _), &outcome)| (at, is_bad(outcome)));
        let good =
            kills.clone().rfind(|&(point, is_bad)| !is_bad && point < at).map_or(0, |(point, _)| point);
        let bad = kills.map(|(point, _)| point).find(|&point| point > good).unwrap_or(at);
        let suspects: Vec<_> = (good..bad).filter(changes).collect();
        let Some(&last) = suspects.last() else { return (at.saturating_sub(1), None) };
        if suspects.iter().all(|&call| self.calls[call as usize].path == self.calls[last as usize].path) {
            self.remedy_at(last)
        } else {
            (last, None)
        }
    }

    /// Returns the remedy for a call that leaves a bad state by itself, and where the change that it is part of begins.
    pub(super) fn remedy_at(&self, index: u32) -> (u32, Option<String>) {
        let call = &self.calls[index as usize];
        let later = &self.calls[index as usize + 1..];
        let path = name(&call.path);
        let remedy = match &call.op {
            Op::Truncate { node, len: 0 } if is_replaced_elsewhere(*node, later) => {
                Some(format!("do not empty {path} before all that replaces it is in place"))
            }
            Op::Make { node, .. } | Op::Write { node, .. } | Op::Zero { node, .. } | Op::Truncate { node, .. } => return self.remedy_in_place(*node, call),
            Op::Rename { node, path: to, .. } if later.iter().any(|call| matches!(call.op, Op::SetMode { node: of, .. } if of == *node)) => {
                Some(format!("set the mode of {path} before renaming it to {}", name(to)))
            }
            // That is how SQLite commits.
            Op::Remove { .. } if call.path.as_bytes().ends_with(b"-journal") => Some("make the whole change in one transaction".into()),
            Op::Remove { .. } => Some(format!("do not take {path} away before all that replaces it is in place")),
            Op::Rename { node, .. } if *node < self.start.next_node() && self.end.0.contains_key(call.path.as_path()) => {
                Some(format!("do not move {path} away before replacing it: rename the new one over it, or exchange the two"))
            }
            Op::Rename { path: to, .. } => later.iter().filter(|call| changes_folder(call)).flat_map(paths).find(|other| {
                *other != to && self.end.0.contains_key(other.as_path())
            }).map(|other| {
                format!("{} changes before {} does: keep both in one file, or switch to them by one last rename", name(to), name(other))
            }),
            _ => None,
        };
        (index, remedy)
    }

    fn remedy_in_place(&self, file: Node, call: &Call) -> (u32, Option<String>) {
        let is_of_file = |call: &Call| {
            call.op.changed_file() == Some(file) || matches!(call.op, Op::Make { node, .. } if node == file)
        };
        let is_store = |call: &Call| is_of_file(call) && matches!(call.op, Op::Write { mapped: true, .. });
        let first = self.calls.iter().position(is_of_file).unwrap_or(0) as u32;
        // A file that is renamed or removed later is a temporary one already.
        if self
            .end
            .0
            .get(call.path.as_path())
            .is_none_or(|item| item.node != file || item.content().is_none())
        {
            return (first, None);
        }
        let path = name(&call.path);
        let remedy = match self.change_to(file, &call.path) {
            Change::Rewritten => {
                format!("do not write {path} in place: write a new file, sync it, and rename that to {path}")
            }
            Change::Appended => format!(
                "give each record appended to {path} a length and a checksum, and have the reader drop a last one that \
                 is not whole"
            ),
            Change::Updated if self.may_have_journal(file, &call.path) => return (first, None),
            Change::Updated if self.calls.iter().any(is_store) => format!(
                "the pages of {path} arrive in any order: msync new data before what points to it, or log each \
                 update and sync that before making it"
            ),
            Change::Updated => format!(
                "journal the updates to {path}: turn on its rollback journal or write-ahead log, or log each update \
                 and sync that before making it"
            ),
        };
        (first, Some(remedy))
    }

    fn change_to(&self, file: Node, path: &Text) -> Change {
        let old_len = self.start.len(file);
        let mut change = Change::Appended;
        let mut is_overwritten = false;
        let mut has_written = false;
        // Whether it was synced on the way, as a log is.
        let mut is_committed = false;
        let mut has_steps = false;
        let mut end = old_len;
        for call in self.calls {
            match call.op {
                Op::Truncate { node, len: 0 } if node == file => return Change::Rewritten,
                Op::Truncate { node, len } if node == file && len < old_len => change = Change::Updated,
                Op::Zero { node, .. } if node == file => change = Change::Updated,
                Op::Write { node, offset: 0, len, mapped: false, .. }
                    if node == file && is_committed && len >= end && !is_log(path) =>
                {
                    return Change::Rewritten;
                }
                Op::Write { node, offset, len, mapped, .. } if node == file => {
                    end = end.max(offset + len);
                    has_steps |= is_committed;
                    is_overwritten = !has_written && offset == 0 && len >= old_len && old_len > 0;
                    has_written = true;
                    // An array that starts as zeros is mapped or filled to its end, and is no log.
                    let is_logged = !mapped && offset + len < old_len && self.was_reserved(file, offset, len);
                    if offset < old_len && !is_logged {
                        change = Change::Updated;
                    }
                }
                Op::Sync { node, .. } if node == file => is_committed = has_written,
                _ => {}
            }
        }
        let is_new = file >= self.start.next_node();
        let is_whole = (is_new && !is_log(path)) || (is_overwritten && change == Change::Updated);
        if is_whole && !has_steps { Change::Rewritten } else { change }
    }

    /// Whether a stretch of a starting file held only zeros.
    fn was_reserved(&self, file: Node, offset: u64, len: u64) -> bool {
        let entry =
            file.checked_sub(Record::TOP + 1).and_then(|index| self.tree.entries().get(index as usize));
        let (Some(entry), Some(starting)) = (entry, &self.starting) else { return false };
        starting
            .read(entry.span.start + offset, len.min(LOOKED_AT))
            .is_ok_and(|bytes| Sparse::is_zeros(&bytes))
    }

    /// Whether a file is a log itself, or other data is written beside it, or its own updates are ordered by syncs.
    fn may_have_journal(&self, file: Node, path: &Text) -> bool {
        let writes = |call: &&Call| {
            matches!(call.op, Op::Write { .. })
                && changes_folder(call)
                && !holds_no_data(self.tree, call.path.as_path())
        };
        let after_sync =
            self.calls.iter().skip_while(|call| !matches!(call.op, Op::Sync { node, .. } if node == file));
        is_log(path)
            || self.calls.iter().filter(writes).any(|call| call.op.changed_file() != Some(file))
            || after_sync.filter(writes).count() > 0
    }
}

/// Whether the calls after a file was emptied never fill it again, and change something else.
fn is_replaced_elsewhere(file: Node, later: &[Call]) -> bool {
    later.iter().all(|call| call.op.changed_file() != Some(file)) && later.iter().any(changes_folder)
}

fn is_log(path: &Text) -> bool {
    let path = path.to_string().to_lowercase();
    path.split(|letter: char| !letter.is_alphabetic())
        .any(|word| ["aof", "binlog", "journal", "log", "wal", "xlog"].contains(&word))
}

/// The paths that a call is about.
pub(super) fn paths(call: &Call) -> impl Iterator<Item = &Text> {
    let to = if let Op::Rename { path, .. } = &call.op { Some(path) } else { None };
    to.into_iter().chain([&call.path])
}
