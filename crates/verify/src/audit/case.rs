//! Checks the rows of one case against the damaged file that its edits give.

use scathe_evidence::audit::{Case, Fault, Guard, Keep, Observation, Spec, kept_name};
use scathe_evidence::{EntryKind, FailingCall, Note, Sha256, Text};

use super::classify::Oracle;
use super::content::Content;
use super::damaged::Damaged;
use super::large;
use super::outputs::Outputs;
use super::plan::{Frozen, first_offset};
use super::rules::Rules;
use super::sequence::RecordedCase;
use super::summary::Tally;
use super::{runs, transfer};
use crate::mismatch::{Result, presence, shown};

/// A row holds this many bytes of the damaged file, from where the fault begins.
const SEEN_BYTES: u64 = 8;

pub(super) fn check(
    frozen: &Frozen,
    rules: &Rules,
    oracle: &Oracle,
    RecordedCase { shard, case, rows, .. }: &RecordedCase,
    outputs: &mut Outputs,
    tally: &mut Tally,
) -> Result {
    let spec = &frozen.spec;
    ensure!(Text::from(&case.id).is_file_name(), "its name is not a plain file name");
    let part = source_of(frozen, case)?;
    let damaged =
        Damaged::new(part.as_ref().unwrap_or(&frozen.target), frozen.donor.as_ref(), case.fault.steps())?;
    let offset = check_fault(frozen, case, &damaged)?;
    let seen = match offset {
        Some(offset) => damaged.read(offset, SEEN_BYTES)?,
        None => Vec::new(),
    };
    // Hashing is the slow part, and most rows hold no hash.
    let has_hash = rows.iter().any(|row| row.sha256.is_some());
    let sha256 = if has_hash { Some(damaged.sha256()?) } else { None };

    for row in rows {
        check_coordinates(case, row, offset, damaged.len(), &seen)?;
        check_start(row)?;
        let can_fire = case.call().is_some() || case.transfer().is_some();
        ensure!(row.fired.is_some() == can_fire, "whether a call was made is {}", presence(!can_fire));
        transfer::check_row(oracle, case, row)?;
        if let Some(reader) = &row.reader {
            runs::check(frozen, oracle, reader, row.decoder.as_ref(), false)?;
        }

        let outcome = oracle.classify(row);
        ensure!(
            outcome == row.outcome,
            "its outcome is {}, and what was observed gives {}",
            row.outcome.name(),
            outcome.name()
        );

        let finding = is_finding(spec, row);
        let kept = finding || spec.keep == Keep::All;
        if let Some(recorded) = row.edits_sha256 {
            ensure!(
                row.bytes > large::most_hashed(frozen, rules),
                "only its edits are hashed, and the whole file must be"
            );
            let derived = large::edits_sha256(case, &damaged)?;
            ensure!(
                recorded == derived,
                "the hash of its edits is {recorded}, and the mutation gives {derived}"
            );
        }
        check_hash(row, sha256, kept && row.edits_sha256.is_none())?;
        tally.stored += outputs.check(oracle, *shard, row, kept)?;
        (rules.check_row)(frozen, oracle, case, row)?;
        tally.count(row, finding);
    }

    tally.hashed += u64::from(has_hash || rows.iter().any(|row| row.edits_sha256.is_some()));
    if spec.keep == Keep::All {
        check_kept(frozen, &case.id, rows, &damaged)?;
    }
    Ok(())
}

/// Holds the place and the bytes that a row records to those that the case's edits give.
fn check_coordinates(case: &Case, row: &Observation, offset: Option<u64>, bytes: u64, seen: &[u8]) -> Result {
    ensure!(
        row.lane == case.lane,
        "its lane is {}, and the plan's is {}",
        shown(&row.lane),
        shown(&case.lane)
    );
    ensure!(
        row.offset == offset,
        "its offset is {}, and the plan's is {}",
        shown(&row.offset),
        shown(&offset)
    );
    ensure!(row.bytes == bytes, "the damaged file's length is {}, and the mutation gives {bytes}", row.bytes);
    ensure!(
        row.seen.0 == seen,
        "the reader saw {}, and the mutation gives {:?}",
        shown(&row.seen),
        hex::encode(seen)
    );
    Ok(())
}

fn check_hash(row: &Observation, derived: Option<Sha256>, kept: bool) -> Result {
    let is_due = kept || row.guard == Guard::On;
    ensure!(row.sha256.is_some() || !is_due, "the damaged file's hash is missing");
    if let (Some(recorded), Some(derived)) = (row.sha256, derived) {
        ensure!(
            recorded == derived,
            "the damaged file's hash is {recorded}, and the mutation gives {derived}"
        );
    }
    Ok(())
}

fn is_finding(spec: &Spec, row: &Observation) -> bool {
    let has_panicked = row.notes.contains(&Note::Panic) || row.notes.contains(&Note::Sanitizer);
    let was_signalled = row.notes.contains(&Note::SignalThroughShell);
    spec.fail_on.contains(&row.outcome)
        || (has_panicked && spec.gate.panics)
        || (was_signalled && spec.gate.shell_signals)
}

/// Returns what a case's file holds before its edits, or `None` if the target is not a folder.
fn source_of(frozen: &Frozen, case: &Case) -> Result<Option<Content>> {
    if frozen.regions.tree().is_none() && case.file.is_none() {
        ensure!(
            matches!(case.fault, Fault::Edits(_) | Fault::FailingCall { .. } | Fault::Transfer { .. }),
            "it removes or swaps a file, and there is no folder"
        );
        return Ok(None);
    }
    let range = match &case.fault {
        Fault::FailingCall { call, .. } if call.is_of_output() => 0..0,
        // These are about the folder itself.
        Fault::Transfer { .. } if case.file.is_none() => 0..0,
        Fault::FailingCall { call, .. } if call.suits_folders() && case.file.is_none() => 0..0,
        Fault::RemovedFile { .. } => {
            // Nothing is left of the file, but the plan must have had it.
            frozen.locate(case.file.as_ref())?;
            0..0
        }
        Fault::SwappedFiles { with: other, .. } => frozen.locate(Some(other))?,
        _ => frozen.locate(case.file.as_ref())?,
    };
    Ok(Some(frozen.target.part(range)))
}

/// Refuses a fault that changes nothing, and gives the offset at which it begins.
fn check_fault(frozen: &Frozen, case: &Case, damaged: &Damaged) -> Result<Option<u64>> {
    match &case.fault {
        Fault::Edits(_) => {
            ensure!(!damaged.is_the_target()?, "its edits leave the target unchanged");
            Ok(Some(first_offset(case)))
        }
        Fault::RemovedFile { .. } => Ok(None),
        Fault::SwappedFiles { .. } => {
            let own = frozen.target.part(frozen.locate(case.file.as_ref())?);
            ensure!(!damaged.equals(&own)?, "it swaps two files that are alike");
            Ok(None)
        }
        Fault::FailingCall { call, .. } => {
            ensure!(frozen.spec.traced, "a call fails, although the plan traces none");
            if let FailingCall::List { .. } = call {
                ensure!(is_about_a_folder(frozen, case), "a listing fails, and its file is no folder");
            }
            Ok(call.read_offset())
        }
        Fault::Transfer { transfer, .. } => transfer::check_fault(frozen, case, transfer),
    }
}

fn is_about_a_folder(frozen: &Frozen, case: &Case) -> bool {
    let Some(tree) = frozen.regions.tree() else { return false };
    let Some(path) = &case.file else { return true };
    tree.find(path.as_path()).is_some_and(|entry| entry.kind == EntryKind::Folder)
}

/// A damaged file never has the original's hash, so the guard alone decides whether the reader starts.
fn check_start(row: &Observation) -> Result {
    let due = row.guard == Guard::Off;
    let guard = row.guard.name();
    ensure!(row.decoder_started == due, "decoder_started is {} with the guard {guard}", row.decoder_started);
    ensure!(row.reader.is_some() == due, "the reader's run is {} with the guard {guard}", presence(!due));
    ensure!(due || row.decoder.is_none(), "the decoder ran with the guard on");
    Ok(())
}

/// Checks the folder that `--keep all` stores for a case: its damaged file, and that nothing else lies there.
fn check_kept(frozen: &Frozen, id: &str, rows: &[Observation], damaged: &Damaged) -> Result {
    let name = kept_name(id, "damaged");
    ensure!(
        damaged.equals(&Content::stream(frozen.folder, &name)?)?,
        "{name} is not what the mutation gives"
    );
    let reader_ran = rows.iter().any(|row| row.reader.is_some());
    let decoder_ran = rows.iter().any(|row| row.decoder.is_some());
    for entry in frozen.folder.entries(&format!("cases/{id}"))? {
        let entry = entry?;
        let due = match entry.as_str() {
            "damaged" => true,
            "output" | "stderr" => reader_ran,
            "decoder-output" | "decoder-stderr" => decoder_ran,
            _ => false,
        };
        ensure!(due, "{} is no part of the evidence", kept_name(id, &entry));
    }
    Ok(())
}

/// The seal does not cover `cases/`. Each case's folder was found by now, so one more is a stray.
pub(super) fn check_no_strays(frozen: &Frozen) -> Result {
    let due = if frozen.spec.keep == Keep::All { frozen.folder.plan().cases } else { 0 };
    let mut found = 0;
    for entry in frozen.folder.entries("cases")? {
        entry?;
        found += 1;
    }
    ensure!(found == due, "cases/ has {found} entries, and the plan keeps {due} cases there");
    Ok(())
}
