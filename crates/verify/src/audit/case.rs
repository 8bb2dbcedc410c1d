//! Checks the rows of one case against the damaged file that its edits give.

use scathe_evidence::audit::{Case, Event, Guard, Keep, Observation, Run, Stream, kept_name};
use scathe_evidence::{Ending, Note, ReaderKind, Sha256, Text};

use super::classify::Oracle;
use super::content::Content;
use super::damaged::Damaged;
use super::outputs::Outputs;
use super::plan::{Frozen, first_offset};
use super::rules::Rules;
use super::sequence::Recorded;
use super::summary::Tally;
use crate::mismatch::{Result, shown};

const SEEN_BYTES: u64 = 8;

pub(super) fn check(
    frozen: &Frozen,
    rules: &Rules,
    oracle: &Oracle,
    Recorded { shard, case, rows, .. }: &Recorded,
    outputs: &mut Outputs,
    tally: &mut Tally,
) -> Result {
    let spec = &frozen.spec;
    ensure!(Text::from(&case.id).is_file_name(), "its name is not a plain file name");
    let part = source_of(frozen, case)?;
    let damaged = Damaged::new(part.as_ref().unwrap_or(&frozen.target), frozen.donor.as_ref(), &case.steps)?;
    let offset = check_fault(frozen, case, &damaged)?;
    let bytes = damaged.len();
    let seen = offset.map_or(Ok(Vec::new()), |offset| damaged.read(offset, SEEN_BYTES))?;
    let mut sha256: Option<Sha256> = None;

    for row in rows {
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
        ensure!(
            row.bytes == bytes,
            "the damaged file's length is {}, and the mutation gives {bytes}",
            row.bytes
        );
        ensure!(
            row.seen.0 == seen,
            "the reader saw {}, and the mutation gives {:?}",
            shown(&row.seen),
            hex::encode(&seen)
        );
        check_start(row)?;
        let is_call = matches!(case.event, Some(Event::Call(_)));
        ensure!(row.fired.is_some() == is_call, "whether a call was made is {}", presence(!is_call));
        if let Some(reader) = &row.reader {
            check_runs(frozen, oracle, reader, row.decoder.as_ref(), false)?;
        }

        let outcome = oracle.classify(row);
        ensure!(
            outcome == row.outcome,
            "its outcome is {}, and what was observed gives {}",
            row.outcome.name(),
            outcome.name()
        );
        let has_panicked = row.notes.contains(&Note::Panic) || row.notes.contains(&Note::Sanitizer);
        let was_signalled = row.notes.contains(&Note::SignalThroughShell);
        let finding = spec.fail_on.contains(&outcome)
            || (has_panicked && spec.gate.panics)
            || (was_signalled && spec.gate.shell_signals);
        let kept = finding || spec.keep == Keep::All;
        ensure!(
            row.sha256.is_some() || !(kept || row.guard == Guard::On),
            "the damaged file's hash is missing"
        );
        if let Some(recorded) = row.sha256 {
            let derived = *sha256.insert(sha256.map_or_else(|| damaged.sha256(), Ok)?);
            ensure!(
                recorded == derived,
                "the damaged file's hash is {recorded}, and the mutation gives {derived}"
            );
        }
        tally.stored += outputs.check(oracle, *shard, row, kept)?;
        (rules.check_row)(frozen, oracle, case, row)?;
        tally.count(row, finding);
    }
    tally.hashed += u64::from(sha256.is_some());
    if spec.keep == Keep::All {
        check_kept(frozen, &case.id, rows, &damaged)?;
    }
    Ok(())
}

/// In a folder: what a case's file holds before its edits.
fn source_of(frozen: &Frozen, case: &Case) -> Result<Option<Content>> {
    if frozen.regions.tree().is_none() && case.file.is_none() {
        ensure!(
            matches!(case.event, None | Some(Event::Call(_))),
            "it removes or swaps a file, and there is no folder"
        );
        return Ok(None);
    }
    let range = match &case.event {
        Some(Event::Call(call)) if call.is_of_output() => 0..0,
        Some(Event::Remove) => frozen.locate(case.file.as_ref()).map(|_| 0..0)?,
        Some(Event::Swap(other)) => frozen.locate(Some(other))?,
        _ => frozen.locate(case.file.as_ref())?,
    };
    Ok(Some(frozen.target.part(range)))
}

/// Refuses a fault that changes nothing, and gives the offset at which it begins.
fn check_fault(frozen: &Frozen, case: &Case, damaged: &Damaged) -> Result<Option<u64>> {
    let Some(event) = &case.event else {
        ensure!(!damaged.is_the_target()?, "its edits leave the target unchanged");
        return Ok(Some(first_offset(case)));
    };
    ensure!(case.edits().next().is_none(), "it has both edits and an event");
    match event {
        Event::Call(call) => {
            ensure!(frozen.spec.traced, "a call fails, although the plan traces none");
            return Ok(call.read_offset());
        }
        Event::Swap(_) => {
            let own = frozen.target.part(frozen.locate(case.file.as_ref())?);
            ensure!(!damaged.equals(&own)?, "it swaps two files that are alike");
        }
        _ => {}
    }
    Ok(None)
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

/// Refuses runs that cannot have happened under the plan.
pub(super) fn check_runs(
    frozen: &Frozen,
    oracle: &Oracle,
    reader: &Run,
    decoder: Option<&Run>,
    control: bool,
) -> Result {
    let spec = &frozen.spec;
    let is_function = matches!(spec.reader.kind, ReaderKind::Python | ReaderKind::Worker);
    let can_return_none = is_function && oracle.exited_well(reader);
    ensure!(
        !reader.returned_none || can_return_none,
        "it returned None, although it is no function or failed"
    );
    ensure!(decoder.is_none_or(|run| !run.returned_none), "the decoder returned None, and is no function");
    for Run { ending, .. } in [Some(reader), decoder].into_iter().flatten() {
        let Ending { exit, signal, timed_out } = ending;
        ensure!(*timed_out || exit.is_some() != signal.is_some(), "a run cannot end as {}", shown(ending));
    }
    if let Some(stream) = reader.refused_on {
        let reading = &spec.reading;
        let patterns =
            if stream == Stream::Stdout { &reading.refuse_if_stdout } else { &reading.refuse_if_stderr };
        ensure!(!patterns.is_empty(), "it was refused on {}, where the plan has no pattern", shown(&stream));
        ensure!(oracle.exited_well(reader), "it was refused by a pattern, although the reader failed");
    }
    let due = spec.decoder.is_some() && oracle.succeeded(reader);
    let allowed = due || spec.decoder.is_some() && control;
    ensure!(decoder.is_some() || !due, "the decoder's run is missing");
    ensure!(decoder.is_none() || allowed, "the decoder ran, although the plan has none or the reader failed");
    ensure!(
        decoder.is_none_or(|run| run.refused_on.is_none()),
        "a pattern of refusal was applied to the decoder"
    );
    Ok(())
}

fn check_kept(frozen: &Frozen, id: &str, rows: &[Observation], damaged: &Damaged) -> Result {
    let name = kept_name(id, "damaged");
    ensure!(
        damaged.equals(&Content::stream(frozen.folder, &name)?)?,
        "{name} is not what the mutation gives"
    );
    let ran = |run: fn(&Observation) -> &Option<Run>| rows.iter().any(|row| run(row).is_some());
    for entry in frozen.folder.entries(&format!("cases/{id}"))? {
        let entry = entry?;
        let due = match entry.as_str() {
            "damaged" => true,
            "output" | "stderr" => ran(|row| &row.reader),
            "decoder-output" | "decoder-stderr" => ran(|row| &row.decoder),
            _ => false,
        };
        ensure!(due, "{} is no part of the evidence", kept_name(id, &entry));
    }
    Ok(())
}

/// The seal does not cover `cases/`. Each case's folder was found by now, so one more is a stray.
pub(super) fn check_no_strays(frozen: &Frozen) -> Result {
    let due = if frozen.spec.keep == Keep::All { frozen.folder.plan().cases } else { 0 };
    let found = frozen.folder.entries("cases")?.try_fold(0, |count, entry| entry.map(|_| count + 1))?;
    ensure!(found == due, "cases/ has {found} entries, and the plan keeps {due} cases there");
    Ok(())
}

pub(super) fn presence(present: bool) -> &'static str {
    if present { "recorded" } else { "missing" }
}
