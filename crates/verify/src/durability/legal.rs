//! Checks that a case loses only what its model lets a power cut take.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use scathe_evidence::durability::{Call, Case, Fault, Flush, Model, Node, Op, Torn};

use super::state::Disk;
use crate::mismatch::Result;

/// Checks what holds in every version.
pub(super) fn check_form(calls: &[Call], case: &Case) -> Result {
    ensure!(case.at as usize <= calls.len(), "it strikes after the record's end");
    let is_whole = case.dropped.is_empty() && case.torn.is_none();
    ensure!(is_whole || case.fault == Fault::Power, "it loses calls, and is no power cut");
    ensure!(case.failing.is_some() == (case.fault == Fault::Io), "only `io` has a failing call");
    if let Some(torn) = case.torn.as_ref().filter(|torn| torn.call < case.at) {
        ensure!(
            is_part_of(torn, &calls[torn.call as usize].op),
            "it keeps bytes that call {} did not write",
            torn.call
        );
    }
    let before = &calls[..case.at as usize];
    let has_exited = before.iter().any(|call| call.op == Op::Exit);
    ensure!(
        case.failing.is_some() || case.exited == has_exited || (case.exited && before.len() == calls.len()),
        "it is wrong about whether the writer had exited"
    );
    Ok(())
}

fn is_part_of(Torn { kept, gap, .. }: &Torn, op: &Op) -> bool {
    if let Op::Rename { from, to, exchanges, .. } = op {
        return *kept == (0..0) && (*exchanges || from.folder != to.folder);
    }
    let Op::Write { offset, len, .. } = *op else { return false };
    let gap = gap.clone().unwrap_or(kept.end..kept.end);
    [offset, kept.start, gap.start, gap.end, kept.end, offset + len].is_sorted()
}

/// Walks back from the cut, and so knows at each call which syncs came after it.
pub(super) fn check_losses(calls: &[Call], start: &Disk, case: &Case) -> Result {
    let calls = &calls[..case.at as usize];
    let extending = extending_writes(calls, start);
    let made = calls.iter().filter_map(|call| match &call.op {
        Op::Make { node, kind: scathe_evidence::EntryKind::Folder, .. } => Some(*node),
        _ => None,
    });
    let folders = start.folders().chain(made).collect();
    let mut later = LaterCalls { is_ext4: case.model == Some(Model::Ext4), folders, ..LaterCalls::default() };

    for (index, call) in (0..case.at).zip(calls).rev() {
        let is_torn = case.torn.as_ref().is_some_and(|torn| torn.call == index);
        let is_lost = is_torn || case.dropped.iter().any(|range| range.contains(&index));
        let extends = extending.contains(&index);
        if is_torn && let Op::Rename { from, node, .. } = &call.op {
            let is_safe = later.is_ext4 || later.all_synced || later.data.contains(&from.folder);
            ensure!(!is_safe && !later.folders.contains(node), "it tears call {index}, which was whole");
            later.add_change(&call.op, true, false);
            continue;
        }
        // A write that includes a sync can be torn only while it is made.
        let is_interrupted = is_torn && index + 1 == case.at && !case.exited;
        if is_interrupted {
            continue;
        }
        later.add_sync(&call.op, extends);
        ensure!(!is_lost || !later.secure(&call.op), "it loses call {index}, which had reached the disk");
        later.add_change(&call.op, !is_lost, extends);
    }
    Ok(())
}

/// Returns the writes that make their files longer.
fn extending_writes(calls: &[Call], start: &Disk) -> HashSet<u32> {
    let mut lengths = HashMap::new();
    let mut extending = HashSet::new();
    for (index, call) in (0..).zip(calls) {
        match call.op {
            Op::Truncate { node, len } => _ = lengths.insert(node, len),
            Op::Write { node, offset, len, .. }
                if offset + len > *lengths.entry(node).or_insert_with(|| start.len(node)) =>
            {
                lengths.insert(node, offset + len);
                extending.insert(index);
            }
            _ => {}
        }
    }
    extending
}

/// What the calls from some call to the cut have forced to the disk.
#[derive(Default)]
struct LaterCalls {
    is_ext4: bool,
    folders: HashSet<Node>,
    all_synced: bool,
    /// The nodes of which these were synced: all data or entries, some ranges, the length, and the attributes.
    data: HashSet<Node>,
    ranges: Vec<(Node, Range<u64>)>,
    length: HashSet<Node>,
    attributes: HashSet<Node>,
    /// The nodes for whose last change of length, or of anything in the inode, ext4 has committed its journal.
    awaits_length: HashSet<Node>,
    awaits_inode: HashSet<Node>,
    /// Whether the journal is known to have come this far. ext4 writes it in order.
    journal_went_on: bool,
}

impl LaterCalls {
    fn add_sync(&mut self, op: &Op, extends: bool) {
        let (node, flush) = match *op {
            Op::Sync { node, flush, ref range } => {
                match range {
                    Some(range) => self.ranges.push((node, range.clone())),
                    None => _ = self.data.insert(node),
                }
                self.length.insert(node);
                (node, flush)
            }
            Op::Write { node, flush: Some(flush), .. } => {
                self.length.extend(extends.then_some(node));
                (node, flush)
            }
            _ => return self.all_synced |= *op == Op::SyncAll,
        };
        self.attributes.extend((flush == Flush::All).then_some(node));
        self.awaits_length.insert(node);
        if flush == Flush::All || self.folders.contains(&node) {
            self.awaits_inode.insert(node);
        }
    }

    /// Whether they leave a power cut no way to take an earlier call.
    fn secure(&self, op: &Op) -> bool {
        let is_in_journal =
            self.is_ext4 && is_journalled(op) && (self.journal_went_on || self.is_awaited(op));
        let is_synced = match *op {
            Op::Write { flush: Some(_), .. } => true,
            Op::Write { node, offset, len, .. } | Op::Zero { node, offset, len } => {
                let covers = |(synced, range): &(Node, Range<u64>)| {
                    *synced == node && range.start <= offset && offset + len <= range.end
                };
                self.data.contains(&node) || self.ranges.iter().any(covers)
            }
            Op::Truncate { node, .. } => self.length.contains(&node),
            Op::SetMode { node, .. } | Op::SetTime { node, .. } => self.attributes.contains(&node),
            Op::Make { at: Some(ref at), .. } | Op::Link { ref at, .. } | Op::Remove { ref at, .. } => {
                self.data.contains(&at.folder)
            }
            Op::Rename { ref from, ref to, exchanges, .. } => {
                self.data.contains(&to.folder) || (exchanges && self.data.contains(&from.folder))
            }
            // The others change nothing that could be lost.
            _ => true,
        };
        self.all_synced || is_in_journal || is_synced
    }

    /// Whether a later sync waits for the transaction that a call is in.
    fn is_awaited(&self, op: &Op) -> bool {
        let inode = |node: &Node| self.awaits_inode.contains(node);
        match op {
            Op::Make { at, node, .. } => {
                self.awaits_length.contains(node) || at.as_ref().is_some_and(|at| inode(&at.folder))
            }
            Op::Truncate { node, .. } => self.awaits_length.contains(node),
            Op::Link { at, node } | Op::Remove { at, node } => inode(node) || inode(&at.folder),
            Op::Rename { from, to, node, .. } => inode(node) || inode(&from.folder) || inode(&to.folder),
            Op::SetMode { node, .. } | Op::SetTime { node, .. } => inode(node),
            _ => false,
        }
    }

    fn add_change(&mut self, op: &Op, is_kept: bool, extends: bool) {
        // A file's length goes through the journal too.
        self.journal_went_on |= (is_kept && (is_journalled(op) || extends)) || self.is_awaited(op);
        if is_kept && let Op::Rename { node, .. } | Op::Link { node, .. } = *op {
            self.attributes.insert(node);
        }
    }
}

fn is_journalled(op: &Op) -> bool {
    op.changes_names() || matches!(op, Op::Truncate { .. } | Op::SetMode { .. } | Op::SetTime { .. })
}
