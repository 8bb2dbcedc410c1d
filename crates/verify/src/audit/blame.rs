//! Checks what a row says of a silent error's cause, as far as that follows from the runs.

use scathe_evidence::Note;
use scathe_evidence::audit::{Blame, Case, Observation, Outcome, Run};

use super::classify::{Oracle, decoded};
use super::plan::Frozen;
use crate::mismatch::{Result, shown};

pub(super) fn check(frozen: &Frozen, oracle: &Oracle, case: &Case, row: &Observation) -> Result {
    if row.outcome != Outcome::SilentError {
        let is_bare = row.cause.is_none() && row.against.is_empty() && !row.rolled_back;
        ensure!(is_bare, "it has a cause, other readers' runs or a roll-back, and cannot have one");
        return Ok(());
    }

    let output = row.compared().and_then(|run| run.output.sha256);
    let rolled_back = row.decoder.as_ref().is_none_or(decoded) && output.is_some() && output == oracle.older;
    ensure!(
        row.rolled_back == rolled_back,
        "rolled_back is {}, and the outputs give {rolled_back}",
        row.rolled_back
    );

    // With a failing call or transfer the files are whole, so there is nothing to show to another reader.
    let is_whole = case.call().is_some() || case.transfer().is_some();
    let due = if is_whole { 0 } else { frozen.spec.against.len() };
    ensure!(row.against.len() == due, "{} other readers ran, and the plan has {due}", row.against.len());
    let was_seen = is_whole || row.against.iter().chain(&row.decoder).any(is_sure_refusal);
    ensure!(
        !was_seen || row.blame() == Some(Blame::Reader),
        "its blame is {}, although a call or a transfer failed, or another reader refused the file",
        shown(&row.blame())
    );
    Ok(())
}

/// A reader that complained, and still gave wrong data, saw the damage.
pub(super) fn check_complaint(row: &Observation) -> Result {
    let complained = row.outcome == Outcome::SilentError && row.notes.contains(&Note::Warned);
    ensure!(
        !complained || row.blame() == Some(Blame::Reader),
        "its blame is {}, although the reader complained",
        shown(&row.blame())
    );
    Ok(())
}

fn is_sure_refusal(run: &Run) -> bool {
    run.ending.exit.is_some_and(|code| code != 0) && !run.ending.timed_out && run.doubt.is_none()
}
