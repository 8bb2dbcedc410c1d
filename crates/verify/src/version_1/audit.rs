//! An audit in version 1 had no doubts, no probes of the data, and no blame.
//!
//! One set of types reads every version, so the later fields are refused here. A forger could otherwise use them
//! under rules that do not check them.

use scathe_evidence::audit::{Case, Control, Gate, Judging, Observation, Outcome, Run, Summary, input};

use super::verdict_words;
use crate::audit::{Frozen, Oracle, Rules, gives_baseline};
use crate::mismatch::Result;
use crate::version_2;

pub(super) const RULES: Rules = Rules {
    check_plan,
    check_control,
    is_blind,
    check_row,
    as_stored,
    hashes_large_content: true,
    also_checked: &[],
};

fn check_plan(frozen: &Frozen) -> Result {
    let spec = &frozen.spec;
    let is_of_a_folder = frozen.folder.plan().inputs.contains_key(input::FILES);
    let is_of_version_1 = spec.judging == Judging::default()
        && !spec.fail_on.iter().any(|outcome| matches!(outcome, Outcome::NoAnswer | Outcome::NotFired))
        && spec.gate == Gate::default()
        && spec.against.is_empty()
        && !(spec.traced || spec.http || spec.has_older || is_of_a_folder);
    ensure!(is_of_version_1, "the plan has settings of a later version");
    Ok(())
}

fn check_control(control: &Control) -> Result {
    check_runs(Some(&control.reader), control.decoder.as_ref()).map_err(|fault| fault.about("a control"))?;
    let is_of_version_1 = control.printed.is_none()
        && control.left_files.is_empty()
        && !control.compares_files
        && control.probes.is_empty()
        && control.more_noise.is_empty();
    ensure!(is_of_version_1, "a control has fields of a later version");
    Ok(())
}

/// A reader was blind if it gave the same output for noise, or if its output's words were a mere verdict.
fn is_blind(frozen: &Frozen, oracle: &Oracle, noise: &Control) -> Result<bool> {
    let on_noise = noise.decoder.as_ref().unwrap_or(&noise.reader);
    Ok(gives_baseline(frozen, oracle, on_noise) || verdict_words::says_nothing(frozen)?)
}

fn check_row(_: &Frozen, _: &Oracle, _: &Case, row: &Observation) -> Result {
    check_runs(row.reader.as_ref(), row.decoder.as_ref())?;
    let has_probes = !row.probes.is_empty() || row.unseen;
    let has_blame = row.cause.is_some() || !row.against.is_empty() || row.rolled_back;
    ensure!(!has_probes && !has_blame, "it has fields of a later version");
    Ok(())
}

fn check_runs(reader: Option<&Run>, decoder: Option<&Run>) -> Result {
    for run in reader.into_iter().chain(decoder) {
        ensure!(run.doubt.is_none() && !run.returned_none, "a run has fields of a later version");
    }
    Ok(())
}

fn as_stored(summary: Summary) -> Summary {
    Summary { blame: None, uniform: None, ..version_2::audit_summary(summary) }
}
