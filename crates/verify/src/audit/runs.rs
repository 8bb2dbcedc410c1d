//! Checks that the runs of a row or a control can have happened under the plan.

use scathe_evidence::audit::{Run, Stream};
use scathe_evidence::{Ending, ReaderKind};

use super::classify::Oracle;
use super::plan::Frozen;
use crate::mismatch::{Result, shown};

pub(super) fn check(
    frozen: &Frozen,
    oracle: &Oracle,
    reader: &Run,
    decoder: Option<&Run>,
    is_control: bool,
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

    // In a control, the decoder may run even on what the reader refused.
    let due = spec.decoder.is_some() && oracle.succeeded(reader);
    let allowed = due || (spec.decoder.is_some() && is_control);
    ensure!(decoder.is_some() || !due, "the decoder's run is missing");
    ensure!(decoder.is_none() || allowed, "the decoder ran, although the plan has none or the reader failed");
    ensure!(
        decoder.is_none_or(|run| run.refused_on.is_none()),
        "a pattern of refusal was applied to the decoder"
    );
    Ok(())
}
