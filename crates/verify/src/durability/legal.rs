//! Checks that a case loses only what its model lets a power cut take.

use std::collections::HashSet;

use scathe_evidence::durability::{Case, Fault, Model, Op, Record};

use super::{Result, require};

/// Walks back from the cut, and so knows at each call which syncs came after it.
pub(super) fn check(record: &Record, case: &Case) -> Result {
    require(case.at as usize <= record.calls.len(), || "it strikes after the record's end".into())?;
    let is_whole = case.dropped.is_empty() && case.torn.is_none();
    require(is_whole || case.fault == Fault::Power, || "it loses calls, and is no power cut".into())?;
    require(case.failing.is_some() == (case.fault == Fault::Io), || "only `io` has a failing call".into())?;
    let is_ext4 = case.model == Some(Model::Ext4);
    let mut synced = HashSet::new();
    let mut all_synced = false;
    let mut journal_went_on = false;
    let mut put_in_place = HashSet::new();
    for (index, call) in record.calls[..case.at as usize].iter().enumerate().rev() {
        let torn = case.torn.as_ref().filter(|torn| torn.call as usize == index);
        let is_lost = torn.is_some() || case.dropped.iter().any(|range| range.contains(&(index as u32)));
        let is_in_journal = is_ext4 && (call.op.changes_names() || matches!(call.op, Op::Truncate { .. }));
        let is_safe = match &call.op {
            _ if all_synced => true,
            _ if is_in_journal => journal_went_on || !synced.is_empty(),
            Op::Make { at, .. } | Op::Link { at, .. } | Op::Remove { at, .. } => synced.contains(&at.folder),
            Op::Rename { from, to, .. } => synced.contains(&from.folder) || synced.contains(&to.folder),
            Op::Write { node, .. } | Op::Truncate { node, .. } => {
                synced.contains(node) || put_in_place.contains(node)
            }
            _ => true,
        };
        require(!(is_lost && is_safe), || format!("it loses call {index}, which had reached the disk"))?;
        let is_sound = match (torn, &call.op) {
            (Some(torn), &Op::Write { offset, len, .. }) => {
                offset <= torn.kept.start && torn.kept.end <= offset + len
            }
            (torn, _) => torn.is_none(),
        };
        require(is_sound, || format!("it keeps bytes that call {index} did not write"))?;

        journal_went_on |= is_in_journal && !is_lost;
        match call.op {
            Op::Sync { node } => _ = synced.insert(node),
            Op::SyncAll => all_synced = true,
            Op::Rename { node, replaced: Some(_), .. } if is_ext4 && !is_lost => {
                _ = put_in_place.insert(node)
            }
            _ => {}
        }
    }
    Ok(())
}
