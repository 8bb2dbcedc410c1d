//! The bad states as folders, with a page for each cause.

use std::collections::BTreeSet;

use scathe_engine::Result;
use scathe_engine::report::export::{COMMITS, Export, Exported, Request, Which};
use scathe_evidence::durability::{Op, input};
use scathe_evidence::{Folder, Text};

use super::records::COLUMNS;
use super::remedy::Blame;
use super::{Durability, StateRow};
use crate::frozen::Frozen;
use crate::state::State;
use crate::written::unsynced_writes;

/// A page's script compares with at most so many commits.
const COMMITS_A_PAGE: usize = 3;
/// How many of the record's calls a writer is taken to have made after a failed sync, unless it made all.
const MOST_LATER_CALLS: usize = 20;

/// Writes `original/NAME`, `cases/ID/NAME` for each finding, a page for each cause, and the table.
pub fn export(folder: &Folder, request: Request) -> Result<Exported> {
    let frozen = Frozen::open(folder)?;
    let run = Durability::open(folder)?;
    let blame = Blame::of(&run)?;
    let mut causes = run.causes()?;
    causes.retain(|cause| run.is_finding(&cause.shown));
    let mut rows = match request.which {
        Which::All => run.rows()?.collect::<scathe_evidence::Result<Vec<_>>>()?,
        Which::OneEach => causes.iter().map(|cause| cause.shown.clone()).collect(),
    };
    rows.retain(|row| run.is_finding(row));
    let inputs =
        [input::TARGET, input::WRITTEN].into_iter().filter_map(|name| folder.plan().inputs.get(name));
    let states = 1 + rows.len() + run.spec.commits.len().min(causes.len() * COMMITS_A_PAGE);
    let bytes = inputs.map(|input| input.bytes).sum::<u64>().saturating_mul(states as u64);
    let mut export = Export::create(folder, request, bytes, ["file"].into_iter().chain(COLUMNS))?;
    let save = |export: &Export, state: &State, folders: &[&str]| -> Result<String> {
        let folders: Vec<_> = folders.iter().map(Text::from).collect();
        let parts: Vec<_> = folders.iter().chain([&run.spec.target]).collect();
        frozen.save(state, frozen.store(), &export.place(&parts)?)?;
        Ok(Export::cell(&parts))
    };

    save(&export, &frozen.start.state, &["original"])?;
    let mut stored = BTreeSet::new();
    for row in &rows {
        let is_shown = causes.iter().any(|cause| cause.shown.case.id == row.case.id);
        let state = match row.case.failing {
            None => Some(frozen.state(&row.case)),
            Some(_) if is_shown && run.needs_stored_state(row) => state_after_failed_flush(&frozen, row)?,
            // What a failing call left is in no record, so such a finding is only listed.
            Some(_) => None,
        };
        let mut file = String::new();
        if let Some(state) = state {
            file = save(&export, &state, &["cases", &row.case.id])?;
            stored.insert(&row.case.id);
        }
        export.list([file].into_iter().chain(run.cells(row, &blame)))?;
    }

    let versions = run.versions();
    let mut commits = BTreeSet::new();
    for (number, cause) in (1..).zip(&causes) {
        let script = run.script(&cause.shown, stored.contains(&cause.shown.case.id), request.destination);
        export.page(number, &run.issue(cause, &versions, script.as_ref()))?;
        commits.extend(script.into_iter().flat_map(|script| script.commits));
    }
    for (commit, state) in frozen.commits().enumerate().filter(|(commit, _)| commits.contains(commit)) {
        save(&export, &state, &[COMMITS, &commit.to_string()])?;
    }
    export.finish()?;
    Ok(Exported { findings: rows.len() as u64, pages: causes.len() as u64, ..Exported::default() })
}

/// Builds the state that a failed sync or close has left, if the writer kept to its record. The row's digest tells.
fn state_after_failed_flush(frozen: &Frozen, row: &StateRow) -> Result<Option<State>> {
    let (calls, at) = (&frozen.record.calls, row.case.at as usize);
    let Some(&(Op::Sync { node, .. } | Op::Close { node })) = calls.get(at).map(|call| &call.op) else {
        return Ok(None);
    };
    let mut lost = unsynced_writes(&calls[..at]);
    lost.retain(|&index| calls[index].op.changed_file() == Some(node));

    let mut disk = frozen.start.disk.clone();
    for (index, call) in calls.iter().enumerate() {
        if lost.binary_search(&index).is_err() {
            disk.apply(&call.op);
        }
        let may_be_end = (at..at + MOST_LATER_CALLS).contains(&index) || index + 1 == calls.len();
        if may_be_end && frozen.list(&disk.state())?.digest() == row.seen.state {
            return Ok(Some(disk.state()));
        }
    }
    Ok(None)
}
