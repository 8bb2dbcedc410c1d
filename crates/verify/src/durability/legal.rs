//! Checks that a case loses only what its model lets a power cut take.

use std::collections::HashSet;

use scathe_evidence::durability::{Case, Fault, Model, Node, Op, Record, Torn};

use crate::mismatch::Result;

/// Walks back from the cut, and so knows at each call which syncs came after it.
pub(super) fn check(record: &Record, case: &Case) -> Result {
    ensure!(case.at as usize <= record.calls.len(), "it strikes after the record's end");
    let is_whole = case.dropped.is_empty() && case.torn.is_none();
    ensure!(is_whole || case.fault == Fault::Power, "it loses calls, and is no power cut");
    ensure!(case.failing.is_some() == (case.fault == Fault::Io), "only `io` has a failing call");

    let mut later = LaterCalls { is_ext4: case.model == Some(Model::Ext4), ..LaterCalls::default() };
    for (index, call) in record.calls[..case.at as usize].iter().enumerate().rev() {
        let torn = case.torn.as_ref().filter(|torn| torn.call as usize == index);
        let is_lost = torn.is_some() || case.dropped.iter().any(|range| range.contains(&(index as u32)));
        ensure!(!is_lost || !later.secure(&call.op), "it loses call {index}, which had reached the disk");
        ensure!(
            torn.is_none_or(|torn| is_part_of(torn, &call.op)),
            "it keeps bytes that call {index} did not write"
        );
        later.add(&call.op, is_lost);
    }
    Ok(())
}

fn is_part_of(torn: &Torn, op: &Op) -> bool {
    matches!(*op, Op::Write { offset, len, .. } if offset <= torn.kept.start && torn.kept.end <= offset + len)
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
            Op::Make { at, .. } | Op::Link { at, .. } | Op::Remove { at, .. } => {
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
            Op::Sync { node } => {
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
