//! Checks an audit over HTTP: that each fault is one that a client could notice, and which cases count.

use scathe_evidence::audit::{Case, Control, Guard, Met, Observation, Probe, Transfer, TransferKind};
use scathe_evidence::{Doubt, EntryKind, Tree};

use super::classify::Oracle;
use super::plan::Frozen;
use crate::mismatch::{Result, presence, shown};

pub(super) fn check_plan(frozen: &Frozen) -> Result {
    let spec = &frozen.spec;
    let needs_a_file = spec.traced || spec.decoder.is_some() || spec.guards != [Guard::Off];
    ensure!(!(spec.http && needs_a_file), "the plan serves its target, and has settings that need a file");
    Ok(())
}

/// Returns whether a control shows that the reader gives the baseline again in what a clean run left.
pub(super) fn check_control(frozen: &Frozen, oracle: &Oracle, control: &Control) -> Result<bool> {
    let is_due = frozen.spec.http && control.probe == Probe::Noise;
    ensure!(control.rerun.is_some() == is_due, "a control's second clean run is {}", presence(!is_due));
    Ok(control.rerun.as_ref().is_some_and(|run| oracle.succeeded(run) && oracle.is_baseline(&run.output)))
}

/// Refuses a fault that could not fire or that no client could notice, and gives the offset that it is aimed at.
pub(super) fn check_fault(frozen: &Frozen, case: &Case, transfer: &Transfer) -> Result<Option<u64>> {
    ensure!(frozen.spec.http, "a transfer fails, although the plan serves nothing");
    ensure!(transfer.times != Some(0), "its fault is in no reply");
    // The page that lists a folder is in no file. Such a case names that folder, or nothing for the top.
    let is_folder = |tree: &Tree| {
        case.file
            .as_ref()
            .is_none_or(|path| tree.find(path.as_path()).is_some_and(|entry| entry.kind == EntryKind::Folder))
    };
    let is_listing = frozen.regions.tree().is_some_and(is_folder);
    let file = if is_listing { 0..0 } else { frozen.locate(case.file.as_ref())? };
    let is_placed = match transfer.at {
        Some(at) => at < file.end - file.start,
        None if is_listing && matches!(transfer.kind, TransferKind::CutBody(_)) => true,
        None => matches!(
            transfer.kind,
            TransferKind::ErrorStatus { .. } | TransferKind::CutHead { .. } | TransferKind::Redirect { .. }
        ),
    };
    ensure!(is_placed, "its fault is aimed at {}, which is no byte of its file", shown(&transfer.at));

    match transfer.kind {
        TransferKind::ErrorStatus { status, .. } => {
            ensure!(
                [401, 403, 404, 429, 500, 502, 503, 504].contains(&status),
                "{status} is not among the error statuses"
            );
        }
        TransferKind::Redirect { status } => {
            ensure!([301, 302, 307, 308].contains(&status), "{status} is not among the redirects");
        }
        TransferKind::EndEarly | TransferKind::ErrorEvent | TransferKind::FailureEvent => {
            let end = file.start + transfer.at.unwrap_or(0);
            let mark = frozen.regions.overlapping(file).find(|(_, name, _)| *name == "end-mark");
            ensure!(
                mark.is_some_and(|(mark, ..)| end <= mark.start),
                "it ends a stream, and loses no end mark"
            );
        }
        _ => {}
    }
    Ok(transfer.at)
}

/// Derives again whether a row counts, from how much of the fault the reader met and what it did then.
pub(super) fn check_row(oracle: &Oracle, case: &Case, row: &Observation) -> Result {
    let is_asking = row.doubt() == Some(Doubt::StillAsking);
    let (Some(transfer), Some(met), Some(reader)) = (case.transfer(), row.met, &row.reader) else {
        let is_due = case.transfer().is_some();
        ensure!(
            !is_due && row.met.is_none(),
            "how much of a transfer's fault it met is {}",
            presence(!is_due)
        );
        ensure!(!is_asking, "it was still asking again, although no transfer failed");
        return Ok(());
    };
    ensure!(
        !is_asking || (reader.ending.timed_out && met != Met::Nothing),
        "it was still asking again, although it ended or met no fault"
    );
    ensure!(
        !transfer.kind.is_rerun() || met == Met::Nothing || oracle.can_rerun,
        "it ran again after a cut, although two clean runs do not give the clean output"
    );

    let has_died = reader.ending.exit.is_none() || reader.ending.timed_out;
    let has_lied = oracle.succeeded(reader) && !oracle.is_baseline(&reader.output);
    let saw_only_another_version = transfer.kind.changes_file();
    let counts =
        met == Met::All || (met == Met::Start && (has_died || (has_lied && !saw_only_another_version)));
    ensure!(
        row.fired == Some(counts),
        "fired is {}, and what the reader met gives {counts}",
        shown(&row.fired)
    );
    Ok(())
}
