//! How version 2 judged `durability`. Every printed line was a commit, modes did not count, and ext4 was trusted more.

use std::collections::HashSet;
use std::path::PathBuf;

use scathe_evidence::audit::Run;
use scathe_evidence::durability::{Call, Case, Model, Node, Op, Spec};
use scathe_evidence::{Ending, Folder};

use crate::durability::{Disk, FolderState, Rules, StateEntry};
use crate::mismatch::Result;

pub(crate) const RULES: Rules = Rules {
    check_losses,
    check_commits,
    halfway_runs,
    judged_paths,
    is_halfway,
    counts_modes: false,
    tries_each_fault: false,
    doubts_timeouts: false,
    knows_place: false,
};

fn check_commits(_: &Folder, spec: &Spec, calls: &[Call]) -> Result {
    let between = &spec.commits[1..spec.commits.len() - 1];
    let is_at_line = |at: u32, lines| {
        calls.get(at as usize).is_some_and(|call| call.op == Op::Print { lines, answered: false })
    };
    ensure!(
        between.iter().all(|commit| is_at_line(commit.at, commit.lines)),
        "the plan has a commit where the writer printed no line"
    );
    Ok(())
}

/// A commit between the ends did not count if the reader failed on it, or found it empty where neither end is.
fn halfway_runs(runs: &[Run]) -> Vec<bool> {
    let has_empty_end = runs.first().into_iter().chain(runs.last()).any(|run| run.output.bytes == 0);
    let is_halfway = |(index, run): (usize, &Run)| {
        (1..runs.len() - 1).contains(&index)
            && (run.ending != Ending::exited(0) || (run.output.bytes == 0 && !has_empty_end))
    };
    runs.iter().enumerate().map(is_halfway).collect()
}

/// Only the files that exist before and after were judged.
fn judged_paths(_: &Spec, old: &FolderState, new: &FolderState) -> Vec<PathBuf> {
    let is_file = |entry: Option<&StateEntry>| matches!(entry, Some(StateEntry::File(..)));
    old.keys().filter(|path| is_file(old.get(*path)) && is_file(new.get(*path))).cloned().collect()
}

/// Nor did a commit count if such a file was gone, or was empty although it is so at neither of the `ends`.
fn is_halfway(entry: Option<&StateEntry>, ends: [Option<&StateEntry>; 2]) -> bool {
    let is_empty = |entry: &Option<&StateEntry>| matches!(entry, Some(StateEntry::File(content, _)) if content.bytes == 0);
    !matches!(entry, Some(StateEntry::File(..))) || (is_empty(&entry) && !ends.iter().any(is_empty))
}

/// Walks back from the cut, and so knows at each call which syncs came after it.
fn check_losses(calls: &[Call], _: &Disk, case: &Case) -> Result {
    let mut later = LaterCalls { is_ext4: case.model == Some(Model::Ext4), ..LaterCalls::default() };
    for (index, call) in (0..case.at).zip(calls).rev() {
        let is_lost = case.torn.as_ref().is_some_and(|torn| torn.call == index)
            || case.dropped.iter().any(|range| range.contains(&index));
        ensure!(!is_lost || !later.secure(&call.op), "it loses call {index}, which had reached the disk");
        later.add(&call.op, is_lost);
    }
    Ok(())
}

/// What the calls between some call and the cut have forced to the disk.
#[derive(Default)]
struct LaterCalls {
    is_ext4: bool,
    synced: HashSet<Node>,
    all_synced: bool,
    /// Whether one of them went through the journal and was kept. ext4 writes its journal in order.
    journal_went_on: bool,
    /// The files that were renamed over another. ext4 writes their content before such a rename.
    put_in_place: HashSet<Node>,
}

impl LaterCalls {
    fn is_in_journal(&self, op: &Op) -> bool {
        self.is_ext4 && (op.changes_names() || matches!(op, Op::Truncate { .. }))
    }

    /// Whether they leave a power cut no way to take an earlier call.
    fn secure(&self, op: &Op) -> bool {
        if self.all_synced {
            return true;
        }
        if self.is_in_journal(op) {
            // A sync of any file commits the journal.
            return self.journal_went_on || !self.synced.is_empty();
        }
        match op {
            Op::Make { at: Some(at), .. } | Op::Link { at, .. } | Op::Remove { at, .. } => {
                self.synced.contains(&at.folder)
            }
            Op::Rename { from, to, .. } => {
                self.synced.contains(&from.folder) || self.synced.contains(&to.folder)
            }
            Op::Write { node, .. } | Op::Truncate { node, .. } => {
                self.synced.contains(node) || self.put_in_place.contains(node)
            }
            // The others change nothing that could be lost.
            _ => true,
        }
    }

    fn add(&mut self, op: &Op, is_lost: bool) {
        self.journal_went_on |= self.is_in_journal(op) && !is_lost;
        match *op {
            Op::Sync { node, .. } => {
                self.synced.insert(node);
            }
            Op::SyncAll => self.all_synced = true,
            Op::Rename { node, replaced: Some(_), .. } if self.is_ext4 && !is_lost => {
                self.put_in_place.insert(node);
            }
            _ => {}
        }
    }
}
