//! What a power cut may leave of a record. `docs/durability.md` has the rules.

use std::collections::{HashMap, HashSet};

use scathe_evidence::durability::{Model, Node, Op, Record, Torn};

use crate::disk::Disk;

/// A write of one sector arrives whole or not at all.
const SECTOR: u64 = 512;

/// Says which of a record's calls a power cut can take, under one model.
///
/// In its methods, `at` is the number of calls that were made before the cut.
pub struct PowerCuts<'a> {
    record: &'a Record,
    pub model: Model,
    /// For each call, the least `at` at which a sync has made it safe.
    safe_from: Vec<u32>,
    /// For each write, the length of its file before it.
    len_before: Vec<u64>,
}

/// What a cut takes.
#[derive(Default)]
pub struct Loss {
    /// The calls that never reached the disk, sorted.
    pub dropped: Vec<u32>,
    pub torn: Option<Torn>,
    /// The one call from whose loss the rest follows, if there is one.
    pub culprit: Option<u32>,
}

/// The sync that a call needs in order to be safe.
#[derive(PartialEq, Eq, Hash)]
enum NeededSync {
    Any,
    Of(Node),
}

impl<'a> PowerCuts<'a> {
    pub fn new(record: &'a Record, start: &Disk, model: Model) -> Self {
        let safe_from = vec![u32::MAX; record.calls.len()];
        let mut cuts = Self { record, model, safe_from, len_before: Vec::new() };
        let mut disk = start.clone();
        let mut waiting = HashMap::<NeededSync, Vec<usize>>::new();
        for (index, op) in record.calls.iter().map(|call| &call.op).enumerate() {
            cuts.len_before.push(op.changed_file().map_or(0, |node| disk.len(node)));
            disk.apply(op);

            let covered = match *op {
                Op::Sync { node } => [NeededSync::Any, NeededSync::Of(node)]
                    .iter()
                    .filter_map(|sync| waiting.remove(sync))
                    .collect(),
                Op::SyncAll => std::mem::take(&mut waiting).into_values().collect(),
                _ => Vec::new(),
            };
            for call in covered.concat() {
                cuts.safe_from[call] = cuts.safe_from[call].min(index as u32 + 1);
            }
            for sync in cuts.syncs_that_cover(op) {
                waiting.entry(sync).or_default().push(index);
            }
        }
        cuts
    }

    /// The syncs that make a call safe. Any one of them is enough.
    fn syncs_that_cover(&self, op: &Op) -> Vec<NeededSync> {
        match op {
            _ if self.is_journalled(op) => vec![NeededSync::Any],
            Op::Make { at, .. } | Op::Link { at, .. } | Op::Remove { at, .. } => {
                vec![NeededSync::Of(at.folder)]
            }
            Op::Rename { from, to, .. } => vec![NeededSync::Of(from.folder), NeededSync::Of(to.folder)],
            _ => Vec::from_iter(op.changed_file().map(NeededSync::Of)),
        }
    }

    /// Whether a call goes through ext4's journal. There is one for the whole disk, so such calls arrive in order.
    fn is_journalled(&self, op: &Op) -> bool {
        self.model == Model::Ext4 && (op.changes_names() || matches!(op, Op::Truncate { .. }))
    }

    fn op(&self, call: u32) -> &'a Op {
        &self.record.calls[call as usize].op
    }

    /// The calls among the first `at` that change something and are not yet safe, the latest first.
    pub fn pending(&self, at: u32) -> impl Iterator<Item = u32> {
        (0..at).rev().filter(move |&call| self.safe_from[call as usize] > at && changes_disk(self.op(call)))
    }

    /// Loses one call, and all that cannot have arrived without it. Returns `None` if it cannot be lost.
    pub fn without(&self, at: u32, call: u32) -> Option<Loss> {
        let dropped = self.drop_calls(at, |other| other == call);
        dropped.contains(&call).then_some(Loss { dropped, torn: None, culprit: Some(call) })
    }

    /// Loses all unsynced writes to one file. Returns `None` unless `first` is the first of them.
    pub fn without_file(&self, at: u32, first: u32) -> Option<Loss> {
        let file = self.written_file(first)?;
        let dropped = self.drop_calls(at, |call| self.written_file(call) == Some(file));
        (dropped.first() == Some(&first)).then_some(Loss { dropped, torn: None, culprit: Some(first) })
    }

    /// Loses all unsynced writes.
    pub fn without_data(&self, at: u32) -> Loss {
        Loss { dropped: self.drop_calls(at, |call| self.written_file(call).is_some()), ..Loss::default() }
    }

    /// Loses all unsynced writes but those to a file that was emptied, written and closed, which ext4 starts to write
    /// out at once.
    pub fn without_delayed_data(&self, at: u32) -> Loss {
        let mut emptied = HashSet::new();
        let mut closed_at = HashMap::new();
        for call in 0..at {
            match *self.op(call) {
                Op::Truncate { node, len: 0 } => _ = emptied.insert(node),
                Op::Close { node } if emptied.remove(&node) => _ = closed_at.insert(node, call),
                _ => {}
            }
        }
        let dropped = self.drop_calls(at, |call| {
            self.written_file(call)
                .is_some_and(|file| closed_at.get(&file).is_none_or(|&closed| call > closed))
        });
        Loss { dropped, ..Loss::default() }
    }

    /// Like [`Self::without_delayed_data`], but only for files that were empty. ext4 delays the writes that need new
    /// blocks, and a short append to an older file needs none.
    pub fn without_new_data(&self, at: u32) -> Loss {
        let lost = self.without_delayed_data(at).dropped;
        let mut was_empty = HashMap::new();
        for &call in &lost {
            was_empty.entry(self.written_file(call)).or_insert(self.len_before[call as usize] == 0);
        }
        let dropped = self
            .drop_calls(at, |call| lost.binary_search(&call).is_ok() && was_empty[&self.written_file(call)]);
        Loss { dropped, ..Loss::default() }
    }

    /// Loses all that is not yet safe.
    pub fn without_anything(&self, at: u32) -> Loss {
        Loss { dropped: self.drop_calls(at, |_| true), ..Loss::default() }
    }

    /// Tears the last call, if it is a write: near its start, in its middle and near its end.
    pub fn torn(&self, at: u32) -> Vec<Loss> {
        let Some(call) = at.checked_sub(1) else { return Vec::new() };
        let Op::Write { offset, len, .. } = *self.op(call) else { return Vec::new() };
        let end = offset + len;
        let is_append = end > self.len_before[call as usize];
        // A file's new length may reach the disk before its data does.
        let leaves_zeros = is_append && self.model == Model::Posix;

        let mut tears = Vec::new();
        if leaves_zeros {
            tears.push(Torn { call, kept: offset..offset, grew: true });
        }
        for byte in [offset + SECTOR, offset + len / 2, end - 1] {
            let edge = byte / SECTOR * SECTOR;
            if edge <= offset || edge >= end {
                continue;
            }
            tears.push(Torn { call, kept: offset..edge, grew: false });
            // Sectors that are overwritten in place arrive in any order.
            if !is_append {
                tears.push(Torn { call, kept: edge..end, grew: false });
            }
            if leaves_zeros {
                tears.push(Torn { call, kept: offset..edge, grew: true });
            }
        }
        tears
            .into_iter()
            .map(|torn| Loss { dropped: Vec::new(), torn: Some(torn), culprit: Some(call) })
            .collect()
    }

    fn written_file(&self, call: u32) -> Option<Node> {
        if let Op::Write { node, .. } = *self.op(call) { Some(node) } else { None }
    }

    /// Drops the pending calls that are `wanted` and can be lost, and those that the model must then lose too.
    fn drop_calls(&self, at: u32, wanted: impl Fn(u32) -> bool) -> Vec<u32> {
        let mut pending: Vec<_> = self.pending(at).collect();
        pending.reverse();
        if self.model == Model::Posix {
            pending.retain(|&call| wanted(call));
            return pending;
        }

        // The journal is lost from the first of its calls that is wanted.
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

/// Whether a call changes a name or a file. A sync, a close and a printed line do not.
pub fn changes_disk(op: &Op) -> bool {
    op.changes_names() || op.changed_file().is_some()
}
