//! What a power cut may leave of a record. `docs/durability.md` has the rules, and `real_disks` holds them to real
//! file systems.

#[cfg(test)]
mod real_disks;

use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::Range;

use scathe_evidence::Text;
use scathe_evidence::durability::{Call, Flush, Model, Node, Op};

use crate::disk::Disk;

/// Says which of a record's calls a power cut can take, under one model.
///
/// In its methods, `at` is the number of calls that were made before the cut.
pub struct PowerCuts<'a> {
    calls: &'a [Call],
    pub model: Model,
    /// For each call, the least `at` at which a sync has made it safe.
    safe_from: Vec<u32>,
    /// For each change to a file, the length of that file before it.
    len_before: Vec<u64>,
    /// The folders that are renamed.
    folders: HashSet<Node>,
}

/// ext4's journal, through which names, lengths and attributes reach the disk in order.
#[derive(Default)]
struct Journal {
    /// The calls in it that no sync has waited for.
    open: VecDeque<usize>,
    /// For each node, the latest call that changed its inode, and the latest that `fdatasync` waits for too.
    changed: HashMap<Node, usize>,
    resized: HashMap<Node, usize>,
}

impl<'a> PowerCuts<'a> {
    pub fn new(calls: &'a [Call], start: &Disk, model: Model) -> Self {
        let mut cuts = Self {
            calls,
            model,
            safe_from: vec![u32::MAX; calls.len()],
            len_before: Vec::new(),
            folders: HashSet::new(),
        };
        let mut disk = start.clone();
        let mut waiting = HashMap::<Node, Vec<usize>>::new();
        let mut journal = Journal::default();
        for (index, op) in calls.iter().map(|call| &call.op).enumerate() {
            cuts.len_before.push(op.changed_file().map_or(0, |node| disk.len(node)));
            disk.apply(op);
            if let Op::Rename { node, .. } = *op {
                cuts.folders.extend(disk.is_folder(node).then_some(node));
            }
            for node in needed_syncs(op) {
                waiting.entry(node).or_default().push(index);
            }
            if model == Model::Ext4 {
                journal.add(index, op, cuts.extends(index as u32));
            }

            let mut covered = Vec::new();
            if *op == Op::SyncAll {
                covered.extend(waiting.drain().flat_map(|(_, calls)| calls));
            } else if let Some((node, flush)) = synced(op) {
                let waiting = waiting.entry(node).or_default();
                covered.extend(waiting.extract_if(.., |earlier| {
                    *earlier == index || cuts.covers(op, cuts.extends(index as u32), *earlier)
                }));
                covered.extend(journal.commit(node, if disk.is_folder(node) { Flush::All } else { flush }));
            }
            for call in covered {
                cuts.safe_from[call] = cuts.safe_from[call].min(index as u32 + 1);
            }
        }
        cuts
    }

    /// Whether a sync, or a write that includes one, covers an earlier call that waits for a sync of that node.
    fn covers(&self, sync: &Op, extends: bool, earlier: usize) -> bool {
        match (sync, &self.calls[earlier].op) {
            (op, Op::SetMode { .. } | Op::SetTime { .. }) => {
                synced(op).is_some_and(|(_, flush)| flush == Flush::All)
            }
            // Its own bytes could not be read without the file's length.
            (Op::Write { .. }, Op::Truncate { .. }) => extends,
            (Op::Write { .. }, _) => false,
            (
                Op::Sync { range: Some(range), .. },
                Op::Write { offset, len, .. } | Op::Zero { offset, len, .. },
            ) => range.start <= *offset && offset + len <= range.end,
            _ => true,
        }
    }

    /// Returns the calls that a sync would make safe, if it were added to the record after `at` calls.
    pub fn saved_by(&self, sync: &Op, at: u32) -> Vec<u32> {
        let Some((node, _)) = synced(sync) else { return Vec::new() };
        self.pending(at)
            .filter(|&call| {
                needed_syncs(self.op(call)).contains(&node) && self.covers(sync, false, call as usize)
            })
            .collect()
    }

    fn op(&self, call: u32) -> &'a Op {
        &self.calls[call as usize].op
    }

    /// Whether a call is a write that makes its file longer.
    pub fn extends(&self, call: u32) -> bool {
        matches!(*self.op(call), Op::Write { offset, len, .. } if offset + len > self.len_before[call as usize])
    }

    /// Whether a call changes a file that was empty.
    pub fn begins_file(&self, call: u32) -> bool {
        self.len_before[call as usize] == 0
    }

    /// The last `at` at which a call can still be lost, or `None` if it never can.
    pub fn last_chance(&self, call: u32) -> Option<u32> {
        let last = (self.safe_from[call as usize] - 1).min(self.calls.len() as u32);
        (last > call && changes_disk(self.op(call))).then_some(last)
    }

    /// The calls among the first `at` that change something and are not yet safe.
    pub fn pending(&self, at: u32) -> impl Iterator<Item = u32> {
        (0..at).filter(move |&call| self.safe_from[call as usize] > at && changes_disk(self.op(call)))
    }

    /// Drops the pending calls that are `wanted` and can be lost, and those that the model must then lose too.
    pub fn drop_calls(&self, at: u32, wanted: impl Fn(u32) -> bool) -> Vec<u32> {
        let mut dropped: Vec<_> = self.pending(at).collect();
        if self.model == Model::Posix {
            dropped.retain(|&call| wanted(call));
            self.keep_attributes_of_named(at, &mut dropped);
            return dropped;
        }

        // The journal is lost from the first of its calls that is wanted.
        let journal_end = dropped.iter().copied().find(|&call| wanted(call) && is_journalled(self.op(call)));
        // For each file that was changed after that: the length that the disk still knows it by.
        let mut lengths = HashMap::new();
        dropped.retain(|&call| {
            if journal_end.is_none_or(|end| call < end) {
                return wanted(call);
            }
            let len_before = self.len_before[call as usize];
            match *self.op(call) {
                Op::Write { node, offset, len, .. } => {
                    wanted(call) || offset + len > *lengths.entry(node).or_insert(len_before)
                }
                Op::Zero { .. } => wanted(call),
                Op::Truncate { node, len } => {
                    let known = lengths.entry(node).or_insert(len_before);
                    *known = len.min(*known);
                    true
                }
                _ => true,
            }
        });
        dropped
    }

    /// A file's mode and time arrive no later than a name that it is given afterwards.
    fn keep_attributes_of_named(&self, at: u32, dropped: &mut Vec<u32>) {
        let Some(&first) = dropped.iter().find(|&&call| self.op(call).changed_attributes().is_some()) else {
            return;
        };
        let mut named = HashSet::new();
        for call in (first..at).rev() {
            match (self.op(call), dropped.binary_search(&call)) {
                (Op::Rename { node, .. } | Op::Link { node, .. }, Err(_)) => _ = named.insert(*node),
                (op, Ok(index)) if op.changed_attributes().is_some_and(|node| named.contains(&node)) => {
                    _ = dropped.remove(index)
                }
                _ => {}
            }
        }
    }

    /// The renames of files of which only the new name may have arrived. btrfs logs each name by itself.
    pub fn half_renames(&self, at: u32) -> Vec<u32> {
        let mut synced_folders = HashSet::new();
        let mut renames = Vec::new();
        for call in
            (0..at).rev().take_while(|&call| self.model == Model::Posix && *self.op(call) != Op::SyncAll)
        {
            match *self.op(call) {
                Op::Sync { node, range: None, .. } => _ = synced_folders.insert(node),
                Op::Rename { ref from, ref to, node, exchanges, .. } => {
                    let has_halves = (exchanges || from.folder != to.folder) && !self.folders.contains(&node);
                    renames.extend((has_halves && !synced_folders.contains(&from.folder)).then_some(call));
                }
                _ => {}
            }
        }
        renames
    }

    /// Whether a cut can lose exactly these calls, which are sorted.
    pub fn allows(&self, at: u32, dropped: &[u32]) -> bool {
        self.drop_calls(at, |call| dropped.binary_search(&call).is_ok()) == dropped
    }
}

impl Journal {
    fn add(&mut self, index: usize, op: &Op, extends: bool) {
        if is_journalled(op) {
            self.open.push_back(index);
        }
        let resized = match *op {
            Op::Make { node, .. } | Op::Truncate { node, .. } => Some(node),
            Op::Write { node, .. } if extends => Some(node),
            _ => None,
        };
        let inodes = match *op {
            Op::Make { at: Some(ref at), node, .. }
            | Op::Link { ref at, node }
            | Op::Remove { ref at, node } => vec![at.folder, node],
            Op::Rename { ref from, ref to, node, .. } => vec![from.folder, to.folder, node],
            _ => Vec::from_iter(op.changed_attributes()),
        };
        self.resized.extend(resized.map(|node| (node, index)));
        self.changed.extend(inodes.into_iter().chain(resized).map(|node| (node, index)));
    }

    /// Returns the calls that a sync makes safe. It waits only for the transaction that last changed its own inode.
    fn commit(&mut self, node: Node, flush: Flush) -> impl Iterator<Item = usize> {
        let latest = if flush == Flush::All { self.changed.get(&node) } else { self.resized.get(&node) };
        let safe = latest.map_or(0, |latest| self.open.partition_point(|call| call <= latest));
        self.open.drain(..safe)
    }
}

/// The files and folders whose sync can make a call safe. Any one of them is enough.
pub fn needed_syncs(op: &Op) -> Vec<Node> {
    match op {
        Op::Make { at: Some(at), .. } | Op::Link { at, .. } | Op::Remove { at, .. } => vec![at.folder],
        Op::Rename { from, to, exchanges: true, .. } => vec![to.folder, from.folder],
        // A sync of the folder that a file has left says nothing of its new name.
        Op::Rename { to, .. } => vec![to.folder],
        _ => Vec::from_iter(op.changed_file().or(op.changed_attributes())),
    }
}

/// What a call syncs, be it by itself or as part of a write.
fn synced(op: &Op) -> Option<(Node, Flush)> {
    match *op {
        Op::Sync { node, flush, .. } | Op::Write { node, flush: Some(flush), .. } => Some((node, flush)),
        _ => None,
    }
}

fn is_journalled(op: &Op) -> bool {
    op.changes_names() || op.changed_attributes().is_some() || matches!(op, Op::Truncate { .. })
}

/// Joins sorted calls into ranges, as a case has them.
pub fn in_ranges(calls: &[u32]) -> Vec<Range<u32>> {
    calls.chunk_by(|one, next| one + 1 == *next).map(|run| run[0]..run[0] + run.len() as u32).collect()
}

/// Whether a recorded path lies in the folder under test.
pub fn is_inside(path: &Text) -> bool {
    !path.as_path().starts_with("..")
}

/// Whether a call changes a name or a file. A sync, a close and a printed line do not.
pub fn changes_disk(op: &Op) -> bool {
    op.changes_names() || op.changed_file().is_some() || op.changed_attributes().is_some()
}
