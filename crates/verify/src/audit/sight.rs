//! Derives again whether the output can show the data: as a whole, and for the bytes that each case damaged.

use std::collections::BTreeSet;

use scathe_evidence::Doubt;
use scathe_evidence::audit::{Case, Control, DataProbe, Lane, Observation, Run};

use super::classify::{Oracle, decoded};
use super::data::{self, DueProbe};
use super::plan::Frozen;
use super::quoted;
use crate::mismatch::Result;

/// From this length on, an output is taken to hold data.
const LONG_OUTPUT: u64 = 256 << 10;
/// This many hex digits in a row are taken for a hash of the data.
const DIGEST_DIGITS: usize = 32;

/// Whether no case can be called harmless. `noise` is the first control on random bytes.
pub(super) fn is_blind(frozen: &Frozen, oracle: &Oracle, noise: &Control) -> Result<bool> {
    if !is_blind_by_probes(frozen, oracle, noise)? {
        return Ok(false);
    }
    let same_for_noise = gives_baseline(frozen, oracle, noise.decoder.as_ref().unwrap_or(&noise.reader));
    Ok(same_for_noise || !quoted::is_text_of_the_target(frozen, &frozen.baseline.read(0, LONG_OUTPUT)?)?)
}

/// Whether neither the output's length nor the probes show that it holds the data.
pub(crate) fn is_blind_by_probes(frozen: &Frozen, oracle: &Oracle, noise: &Control) -> Result<bool> {
    let same_for_noise = gives_baseline(frozen, oracle, noise.decoder.as_ref().unwrap_or(&noise.reader));
    let len = frozen.baseline.len();
    let output = frozen.baseline.read(0, LONG_OUTPUT)?;
    let is_blank = len < LONG_OUTPUT && output.iter().all(u8::is_ascii_whitespace);
    let is_short = !is_blank && is_too_short_for_the_data(frozen, &output)?;
    let due = if is_short { data::due_for_short_output(frozen)? } else { Vec::new() };
    ensure!(placed(&noise.probes) == due, "the control's probes are not those that its output calls for");

    // A short output follows the data if the probes give it at least two other values.
    let mut variants = BTreeSet::new();
    for DataProbe { run, .. } in &noise.probes {
        let counts = run.doubt.is_none() && (run.output.bytes == len || succeeded(frozen, oracle, run));
        if counts && !oracle.is_baseline(&run.output) {
            variants.extend(run.output.sha256);
        }
    }
    Ok(same_for_noise || is_blank || (is_short && variants.len() < 2))
}

/// `output` is the start of the baseline.
fn is_too_short_for_the_data(frozen: &Frozen, output: &[u8]) -> Result<bool> {
    let len = frozen.baseline.len();
    let is_vouched_for = frozen.has_truth() || frozen.spec.judging.partial_output;
    if is_vouched_for || len >= LONG_OUTPUT {
        return Ok(false);
    }
    let has_digest = output.windows(DIGEST_DIGITS).any(|window| window.iter().all(u8::is_ascii_hexdigit));
    Ok(!has_digest && data::has_more_than(frozen, 4 * len)?)
}

/// Checks a row's probes, and what it says follows from them.
pub(super) fn check(frozen: &Frozen, oracle: &Oracle, case: &Case, row: &Observation) -> Result {
    let spec = &frozen.spec;
    let is_exempt = oracle.blind
        || spec.judging.partial_output
        || spec.genome.is_some()
        || case.lane == Lane::Resealed
        || row.fired.is_some()
        || row.doubt() == Some(Doubt::Unsteady);
    let is_unchanged = row.reader.as_ref().is_some_and(|reader| oracle.succeeded(reader))
        && row.compared().is_some_and(|run| gives_baseline(frozen, oracle, run));
    let due = if is_unchanged && !is_exempt { data::due_for(frozen, case)? } else { Some(Vec::new()) };

    // Probing stops at the first probe that goes unnoticed.
    let unnoticed =
        |probe: &DataProbe| probe.run.doubt.is_some() || gives_baseline(frozen, oracle, &probe.run);
    let first_unnoticed = row.probes.iter().position(unnoticed);
    let unseen = due.is_none() || first_unnoticed.is_some();
    let mut due = due.unwrap_or_default();
    if let Some(index) = first_unnoticed {
        due.truncate(index + 1);
    }
    ensure!(placed(&row.probes) == due, "its probes are not those that its damage calls for");
    ensure!(row.probes.iter().all(|probe| probe.run.output.sha256.is_some()), "a probe's hash is missing");
    ensure!(row.unseen == unseen, "unseen is {}, and its damage and probes give {unseen}", row.unseen);
    Ok(())
}

fn placed(probes: &[DataProbe]) -> Vec<DueProbe> {
    probes.iter().map(|probe| (probe.offset, probe.bytes, probe.mask)).collect()
}

/// Whether a compared run reported success. That is a run of the decoder, or of the reader where the plan has none.
pub(super) fn succeeded(frozen: &Frozen, oracle: &Oracle, run: &Run) -> bool {
    if frozen.spec.decoder.is_some() { decoded(run) } else { oracle.succeeded(run) }
}

/// Whether the compared run succeeded with the output for the undamaged file.
pub(crate) fn gives_baseline(frozen: &Frozen, oracle: &Oracle, run: &Run) -> bool {
    succeeded(frozen, oracle, run) && oracle.is_baseline(&run.output)
}
