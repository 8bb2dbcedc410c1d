//! What a power cut may leave of a record. `docs/durability.md` has the rules.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use scathe_evidence::durability::{Model, Node, Op, Record, Torn};

use crate::state::Disk;

/// A write of one sector arrives whole or not at all.
const SECTOR: u64 = 512;

/// A record under one model.
pub struct Rules<'a> {
    record: &'a Record,
    pub model: Model,
    /// For each call, how many calls there are once a sync has made it safe.
    safe_from: Vec<u32>,
    /// For each write, the length of its file before it.
    len_before: Vec<u64>,
}

/// What a cut takes.
#[derive(Default)]
pub struct Loss {
    /// Sorted.
    pub dropped: Vec<u32>,
    pub torn: Option<Torn>,
    pub culprit: Option<u32>,
}

impl<'a> Rules<'a> {
    pub fn new(record: &'a Record, start: &Disk, model: Model) -> Self {
        let mut rules =
            Self { record, model, safe_from: vec![u32::MAX; record.calls.len()], len_before: Vec::new() };
        let mut disk = start.clone();
        let mut waiting = HashMap::<_, Vec<usize>>::new();
        for (index, op) in record.calls.iter().map(|call| &call.op).enumerate() {
            rules.len_before.push(op.changed_file().map_or(0, |node| disk.len(node)));
            disk.apply(op);
            let covered = match *op {
                Op::Sync { node } => {
                    [None, Some(node)].iter().filter_map(|key| waiting.remove(key)).collect()
                }
                Op::SyncAll => std::mem::take(&mut waiting).into_values().collect(),
                _ => Vec::new(),
            };
            for call in covered.concat() {
                rules.safe_from[call] = rules.safe_from[call].min(index as u32 + 1);
            }
            rules
                .syncs_that_cover(op)
                .into_iter()
                .for_each(|key| waiting.entry(key).or_default().push(index));
        }
        rules
    }

    /// The files or folders whose sync makes a call safe. None stands for any.
    fn syncs_that_cover(&self, op: &Op) -> Vec<Option<Node>> {
        match op {
            _ if self.is_journalled(op) => vec![None],
            Op::Make { at, .. } | Op::Link { at, .. } | Op::Remove { at, .. } => vec![Some(at.folder)],
            Op::Rename { from, to, .. } => vec![Some(from.folder), Some(to.folder)],
            _ => Vec::from_iter(op.changed_file().map(Some)),
        }
    }

    /// ext4 has one journal, in which these keep their order.
    fn is_journalled(&self, op: &Op) -> bool {
        self.model == Model::Ext4 && (op.changes_names() || matches!(op, Op::Truncate { .. }))
    }

    fn op(&self, call: u32) -> &'a Op {
        &self.record.calls[call as usize].op
    }

    /// The calls among the first `at` that change something and are not yet safe, the latest first.
    pub fn pending(&self, at: u32) -> impl Iterator<Item = u32> {
        let changes = |op: &Op| op.changes_names() || op.changed_file().is_some();
        (0..at).rev().filter(move |&call| self.safe_from[call as usize] > at && changes(self.op(call)))
    }

    /// One call, with all that cannot have arrived without it.
    pub fn without(&self, at: u32, call: u32) -> Option<Loss> {
        let dropped = self.close(at, |other| other == call);
        dropped.contains(&call).then_some(Loss { dropped, torn: None, culprit: Some(call) })
    }

    /// All unsynced writes to the file of one of them, if that is its first.
    pub fn without_file(&self, at: u32, first: u32) -> Option<Loss> {
        let file = self.written_file(first)?;
        let is_to_file = |call| self.written_file(call) == Some(file);
        let dropped = self.close(at, is_to_file);
        (dropped.first() == Some(&first)).then_some(Loss { dropped, torn: None, culprit: Some(first) })
    }

    /// All unsynced writes. With `spare_rewritten`, not those to a file that was emptied, written and closed, which
    /// ext4 starts to write out at once.
    pub fn without_data(&self, at: u32, spare_rewritten: bool) -> Loss {
        let mut emptied = HashSet::new();
        let mut spared = HashMap::new();
        for call in (0..at).filter(|_| spare_rewritten) {
            match *self.op(call) {
                Op::Truncate { node, len: 0 } => _ = emptied.insert(node),
                Op::Close { node } if emptied.remove(&node) => _ = spared.insert(node, call),
                _ => {}
            }
        }
        let is_lost = |call| {
            self.written_file(call).is_some_and(|file| spared.get(&file).is_none_or(|&closed| call > closed))
        };
        Loss { dropped: self.close(at, is_lost), ..Loss::default() }
    }

    /// As `without_data` with `spare_rewritten`, but only for files that were empty. ext4 delays the writes that need
    /// new blocks, and a short append to an older file needs none.
    pub fn without_new_data(&self, at: u32) -> Loss {
        let lost = self.without_data(at, true).dropped;
        let mut was_empty = HashMap::new();
        for &call in &lost {
            was_empty.entry(self.written_file(call)).or_insert(self.len_before[call as usize] == 0);
        }
        let is_lost = |call| lost.binary_search(&call).is_ok() && was_empty[&self.written_file(call)];
        Loss { dropped: self.close(at, is_lost), ..Loss::default() }
    }

    /// All that is not yet safe.
    pub fn without_anything(&self, at: u32) -> Loss {
        Loss { dropped: self.close(at, |_| true), ..Loss::default() }
    }

    /// The last call, if it is a write, torn near its start, in its middle and near its end.
    pub fn torn(&self, at: u32) -> Vec<Loss> {
        let Some(call) = at.checked_sub(1) else { return Vec::new() };
        let Op::Write { offset, len, .. } = *self.op(call) else { return Vec::new() };
        let end = offset + len;
        let edges = [offset + SECTOR, offset + len / 2, end - 1].map(|byte| byte / SECTOR * SECTOR);
        let len_before = self.len_before[call as usize];
        let leaves_zeros = self.model == Model::Posix && end > len_before;
        let mut ways: Vec<(Range<u64>, bool)> =
            Vec::from_iter(leaves_zeros.then_some((offset..offset, true)));
        for edge in edges.into_iter().filter(|&edge| edge > offset) {
            ways.extend((edge < end).then_some((offset..edge, false)));
            ways.extend((edge < end && end <= len_before).then_some((edge..end, false)));
            ways.extend((edge < end && leaves_zeros).then_some((offset..edge, true)));
        }
        let loss = |(kept, grew)| Loss {
            dropped: Vec::new(),
            torn: Some(Torn { call, kept, grew }),
            culprit: Some(call),
        };
        ways.into_iter().map(loss).collect()
    }

    fn written_file(&self, call: u32) -> Option<Node> {
        if let Op::Write { node, .. } = *self.op(call) { Some(node) } else { None }
    }

    /// The pending calls that are `wanted` lost and can be, with those that must then be lost too.
    fn close(&self, at: u32, wanted: impl Fn(u32) -> bool) -> Vec<u32> {
        let mut pending: Vec<_> = self.pending(at).collect();
        pending.reverse();
        if self.model == Model::Posix {
            pending.retain(|&call| wanted(call));
            return pending;
        }
        let journal_end =
            pending.iter().copied().find(|&call| wanted(call) && self.is_journalled(self.op(call)));
        let journal_end = journal_end.unwrap_or(at);
        // A file's data arrives before a rename that puts it over another.
        let replacing = (0..journal_end).filter_map(|call| match *self.op(call) {
            Op::Rename { node, replaced: Some(_), .. } => Some((node, call)),
            _ => None,
        });
        let replacing: HashMap<_, _> = replacing.collect();
        // For a file that lost an append or a change of its length: the offset from which later writes are lost.
        let mut ends = HashMap::new();
        pending.retain(|&call| match *self.op(call) {
            Op::Write { node, offset, len, .. } => {
                let is_forced = replacing.get(&node).is_some_and(|&renamed| call < renamed);
                let is_lost =
                    !is_forced && (wanted(call) || ends.get(&node).is_some_and(|&end| offset + len > end));
                let len_before = self.len_before[call as usize];
                if is_lost && offset + len > len_before {
                    ends.entry(node).or_insert(len_before);
                }
                is_lost
            }
            _ if call < journal_end => false,
            Op::Truncate { node, len } => {
                let end = len.min(self.len_before[call as usize]);
                ends.entry(node).and_modify(|known: &mut u64| *known = end.min(*known)).or_insert(end);
                true
            }
            _ => true,
        });
        pending
    }
}
