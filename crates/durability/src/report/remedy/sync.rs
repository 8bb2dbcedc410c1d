//! Says which sync would have saved a state, and checks that by adding it to the record.

use std::ops::Range;

use scathe_engine::bookkeeping::holds_diagnostics;
use scathe_evidence::Text;
use scathe_evidence::durability::{Call, Case, Flush, Node, Op, Outcome};

use super::{ACKNOWLEDGED_TOO_EARLY, Run, changes_folder};
use crate::model::{changes_disk, needed_syncs};
use crate::outcome::is_bad;
use crate::report::calls::name;
use crate::state::folder_of;

impl Run<'_> {
    /// Diagnoses a power cut that lost calls.
    pub(super) fn missing_sync(&self, case: &Case, outcome: Outcome) -> (u32, Option<String>) {
        let is_promise = self.is_broken_promise(outcome);
        let dropped = case.dropped.iter().flat_map(Range::clone).take_while(|&call| call < case.at);
        let lost: Vec<u32> = dropped.filter(|&call| !self.is_in_tmpdir(call)).collect();
        if lost.is_empty() && is_promise && case.torn.is_none() {
            return (case.at.saturating_sub(1), Some(ACKNOWLEDGED_TOO_EARLY.into()));
        }
        let harmful_alone = lost.iter().copied().find(|&call| self.harms.contains_key(&(call, is_promise)));
        let known = self.culprit_of(case).or(harmful_alone);
        let first = lost.iter().find(|&&call| !self.is_of_diagnostics(call)).or(lost.first());
        let Some(culprit) = known.or(first.copied()) else { return self.not_atomic(case.at, None) };
        let call = &self.calls[culprit as usize];
        if case.torn.is_some() && matches!(call.op, Op::Rename { .. }) {
            return (
                culprit,
                Some(format!("sync the folder {} too, after {}", folder_name(&call.path), doing(call, None))),
            );
        }
        let Some(&node) = needed_syncs(&call.op).first() else { return (culprit, None) };

        let places = if is_promise {
            vec![self.promise_after(culprit, case)]
        } else {
            self.steps_after(culprit, case)
        };
        for place in places {
            let saved = self.cuts.saved_by(&Op::Sync { node, flush: Flush::All, range: None }, place);
            // Unless this call is known to do the harm, the sync must save all that the case lost.
            let is_enough =
                saved.contains(&culprit) && (known.is_some() || lost.iter().all(|call| saved.contains(call)));
            if is_enough && !self.is_harm_left(&saved, place, is_promise) {
                let next = match self.calls.get(place as usize) {
                    Some(next) if !is_promise => {
                        doing(next, call.op.changed_file().or(call.op.changed_attributes()))
                    }
                    _ => "reporting success".into(),
                };
                // A folder's sync must follow the last change that it is to save.
                let last = saved
                    .iter()
                    .rfind(|&&call| !self.is_in_tmpdir(call))
                    .filter(|_| is_promise && call.op.changes_names());
                let call = last.map_or(call, |&last| &self.calls[last as usize]);
                let why = if self.sync_that_misses(culprit).is_some_and(|sync| sync < place) {
                    "; the range of its own sync leaves a write out"
                } else if self.is_only_synced_empty(culprit) {
                    "; its sync comes before its data, so flush first"
                } else {
                    ""
                };
                return (culprit, Some(format!("{} before {next}{why}", what_to_sync(call))));
            }
        }
        match known {
            Some(_) if call.op.changed_file().is_some() && !is_promise => self.remedy_at(culprit),
            _ if is_promise => {
                (culprit, Some("sync each file and folder that was changed before reporting success".into()))
            }
            _ => (culprit, None),
        }
    }

    /// Returns the call whose loss does a case's harm, if the case has one. ext4 loses all that follows a call in its
    /// journal, so where the first is one that no reader would miss, it is a later one.
    pub(super) fn culprit_of(&self, case: &Case) -> Option<u32> {
        let first = case.culprit.filter(|&call| call < case.at)?;
        let op = |call: &u32| &self.calls[*call as usize].op;
        let mut lost = (first..case.at).filter(|&call| case.drops(call));
        let is_kept = |node| self.end.0.values().any(|item| item.node == node);
        let subject = match *op(&first) {
            Op::Make { node, .. } | Op::Remove { node, .. } => Some(node),
            ref other => other.changed_attributes(),
        };
        let is_of_passing_file = subject.is_some_and(|node| node >= self.start.next_node() && !is_kept(node));
        if is_of_passing_file
            && let Some(write) = lost.clone().find(|call| op(call).changed_file().is_some_and(is_kept))
        {
            Some(write)
        } else if self.is_in_tmpdir(first) {
            lost.find(|&call| changes_folder(&self.calls[call as usize]))
        } else if op(&first).changed_attributes().is_some() || self.is_of_diagnostics(first) {
            lost.rfind(|call| op(call).changes_names()).or(Some(first))
        } else {
            Some(first)
        }
    }

    /// Whether a write is the first to a file that was synced before it, as when the data still lay in a buffer.
    fn is_only_synced_empty(&self, write: u32) -> bool {
        let Op::Write { node, .. } = self.calls[write as usize].op else { return false };
        let earlier = || self.calls[..write as usize].iter().map(|call| &call.op);
        let is_sync = |op: &Op| matches!(*op, Op::Sync { node: of, .. } if of == node);
        let unsynced = self.calls[write as usize..].iter().map(|call| &call.op).take_while(|op| !is_sync(op));
        earlier().any(is_sync)
            && !earlier().any(|op| matches!(*op, Op::Write { node: of, .. } if of == node))
            // A writer that only forgets to flush syncs again for its next commit.
            && !unsynced.skip_while(|op| !matches!(op, Op::Print { .. })).any(|op| op.changed_file() == Some(node))
    }

    /// Whether a call changes only what stays outside the folder, which no reader would miss.
    fn is_in_tmpdir(&self, call: u32) -> bool {
        let call = &self.calls[call as usize];
        let file = call.op.changed_file().or(call.op.changed_attributes());
        changes_disk(&call.op) && !changes_folder(call) && !self.moved_in.may_bring(file)
    }

    fn is_of_diagnostics(&self, call: u32) -> bool {
        holds_diagnostics(self.tree, self.calls[call as usize].path.as_path())
    }

    /// Returns the next sync of a write's file, if that is of a range which leaves the write out.
    fn sync_that_misses(&self, write: u32) -> Option<u32> {
        let Op::Write { node, offset, len, .. } = self.calls[write as usize].op else { return None };
        let mut later = (write..).zip(&self.calls[write as usize..]);
        let (sync, range) = later.find_map(|(index, call)| match &call.op {
            Op::Sync { node: of, range, .. } if *of == node => Some((index, range.as_ref())),
            _ => None,
        })?;
        range.filter(|range| offset < range.start || range.end < offset + len).map(|_| sync)
    }

    /// Returns the line or the exit by which a lost call was acknowledged.
    fn promise_after(&self, culprit: u32, case: &Case) -> u32 {
        let first_harm = self.harms.get(&(culprit, true)).copied().unwrap_or(case.at);
        let is_promise = |&call: &u32| matches!(self.calls[call as usize].op, Op::Print { .. } | Op::Exit);
        if case.exited && first_harm == case.at {
            case.at
        } else {
            (culprit + 1..first_harm).rfind(is_promise).unwrap_or(first_harm)
        }
    }

    /// Returns the later calls that may count on a lost one: that which names its file, the first that moves on, and
    /// the first change after a sync that missed it.
    fn steps_after(&self, culprit: u32, case: &Case) -> Vec<u32> {
        let file = self.calls[culprit as usize].op.changed_file();
        let first = |is_wanted: fn(&Op, Option<Node>) -> bool| {
            let mut kept = (culprit + 1..case.at).filter(|&call| !case.drops(call));
            kept.find(|&call| is_wanted(&self.calls[call as usize].op, file) && !self.is_of_diagnostics(call))
        };
        let after_sync = self
            .sync_that_misses(culprit)
            .and_then(|sync| (sync..case.at).find(|&call| changes_disk(&self.calls[call as usize].op)));
        [first(gives_name_to), first(moves_on_from), after_sync].into_iter().flatten().collect()
    }

    /// Whether a bad state that comes of the `saved` calls can still be reached before the sync at `place`.
    fn is_harm_left(&self, saved: &[u32], place: u32, is_promise: bool) -> bool {
        if is_promise {
            return false;
        }
        let is_lost_early =
            saved.iter().any(|&call| self.harms.get(&(call, false)).is_some_and(|&at| at <= place));
        let Some(&first) = saved.first() else { return false };
        let mut kills = self.prefixes.range((first + 1, false)..=(place, true));
        is_lost_early || kills.any(|(_, &outcome)| is_bad(outcome) && !self.is_broken_promise(outcome))
    }
}

fn what_to_sync(lost: &Call) -> String {
    match &lost.op {
        Op::Write { mapped: true, .. } => format!("msync {}", name(&lost.path)),
        Op::SetMode { .. } | Op::SetTime { .. } => {
            format!("fsync {} after {},", name(&lost.path), doing(lost, None))
        }
        Op::Rename { path, .. } => {
            format!("sync the folder {} after {},", folder_name(path), doing(lost, None))
        }
        op if op.changes_names() => {
            format!("sync the folder {} after {},", folder_name(&lost.path), doing(lost, None))
        }
        _ => format!("sync {}", name(&lost.path)),
    }
}

fn gives_name_to(op: &Op, file: Option<Node>) -> bool {
    matches!(*op, Op::Rename { node, .. } | Op::Link { node, .. } if Some(node) == file)
}

/// Whether a call changes a name or another file, and so may count on `file` being safe.
fn moves_on_from(op: &Op, file: Option<Node>) -> bool {
    matches!(op, Op::Remove { .. } | Op::Rename { .. } | Op::Link { .. })
        || op.changed_file().is_some_and(|other| Some(other) != file)
}

/// Such as ``unlinking `f` ``. `it` is the file that the sentence is about.
fn doing(call: &Call, it: Option<Node>) -> String {
    let path = name(&call.path);
    match &call.op {
        Op::Rename { node, path: to, .. } if Some(*node) == it => format!("renaming it to {}", name(to)),
        Op::Rename { path: to, .. } => format!("renaming {path} to {}", name(to)),
        Op::Link { node, .. } if Some(*node) == it => format!("linking it as {path}"),
        Op::Link { .. } => format!("linking {path}"),
        Op::Remove { .. } => format!("unlinking {path}"),
        Op::Make { .. } => format!("creating {path}"),
        Op::SetMode { .. } => "setting its mode".into(),
        Op::SetTime { .. } => "setting its time".into(),
        _ => format!("writing {path}"),
    }
}

fn folder_name(path: &Text) -> String {
    name(&folder_of(path.as_path()))
}
