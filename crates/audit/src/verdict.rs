//! An audit's verdict: which rows are findings, what they add up to, and what that means for a build.

use std::collections::BTreeMap;

use scathe_engine::{Result, Status};
use scathe_evidence::audit::{
    Blame, Blamed, Control, Counts, Every, Guard, Lane, Observation, Outcome, Probe, Regions, Selection,
    Spec, Summary, baseline_name, input,
};
use scathe_evidence::{At, Extent, Folder, Note, ReaderKind, Stamp, Verdict};

use crate::blind::CleanOutput;
use crate::damaged::Damaged;
use crate::data::Data;
use crate::outcome;
use crate::rate;

/// The run's one verdict. It is worked out again, since summaries before version 3 do not store it.
pub fn verdict(summary: &Summary) -> Verdict {
    if summary.findings > 0 { Verdict::Fail } else { Verdict::gravest(summary.integrity.values().copied()) }
}

/// Whether wrong data was reported as success under one guard.
fn integrity(counts: &Counts, stopped_by_limits: u64) -> Verdict {
    let unjudged = counts.get(Outcome::Accepted) + counts.no_answer + stopped_by_limits;
    if counts.silent_error > 0 {
        Verdict::Fail
    } else if unjudged > 0 || counts.total() == 0 {
        Verdict::Unknown
    } else {
        Verdict::Pass
    }
}

/// Whether a row is a finding under the plan's `--fail-on`.
pub fn is_finding(spec: &Spec, row: &Observation) -> bool {
    spec.fail_on.contains(&row.outcome)
        || (spec.gate.panics && row.has_panicked())
        || (spec.gate.shell_signals && row.notes.contains(&Note::SignalThroughShell))
}

/// Whether a row is a finding that the user has chosen to live with.
pub fn is_allowed(spec: &Spec, row: &Observation) -> bool {
    spec.gate.allows_format_limits && row.blame() == Some(Blame::Format) && is_finding(spec, row)
}

/// What the run means for a build.
pub fn status(summary: &Summary) -> Status {
    if summary.findings > summary.allowed {
        Status::Findings
    } else if summary.integrity.values().any(|&verdict| verdict == Verdict::Unknown) || hides_a_gap(summary) {
        Status::Inconclusive
    } else {
        Status::Clean
    }
}

/// Whether a FAIL that is let through would hide cases that could not be judged.
fn hides_a_gap(summary: &Summary) -> bool {
    let total = |outcome| summary.counts.values().map(|counts| counts.get(outcome)).sum::<u64>();
    total(Outcome::NoAnswer) > 0
        || (summary.allowed > 0 && total(Outcome::Accepted) + summary.stopped_by_limits > 0)
}

/// Writes the summary and the seal of a folder whose shards are all done.
pub fn seal(folder: &Folder) -> Result<()> {
    let spec: Spec = folder.spec()?;
    let noise = first_noise_control(folder)?;
    let baseline = Extent::of(folder.file(baseline_name(folder))?).at(folder.path())?;
    let regions = Regions::read(folder)?;
    let files = Damaged::open(folder)?;
    let clean = CleanOutput {
        folder,
        spec: &spec,
        data: Data::new(&regions, &*files.target, &spec.format),
        content: &baseline,
        measured: baseline.fingerprint().at(folder.path())?,
    };
    let blind = clean.is_blind(noise.as_ref())?;
    let accepts_noise = noise.is_some_and(|noise| outcome::accepts_noise(&noise, &spec));
    Ok(folder.seal(&summarize(folder, blind, accepts_noise)?)?)
}

fn first_noise_control(folder: &Folder) -> Result<Option<Control>> {
    let Some(&first) = folder.shards()?.first() else { return Ok(None) };
    let mut controls = folder.shard_controls::<Control>(first)?;
    Ok(controls
        .find(|control| !matches!(control, Ok(Control { probe: Probe::Undamaged, .. })))
        .transpose()?)
}

/// Counts the rows of a folder whose shards are all done. The controls give `blind` and `accepts_noise`.
pub fn summarize(folder: &Folder, blind: bool, accepts_noise: bool) -> scathe_evidence::Result<Summary> {
    let spec: Spec = folder.spec()?;
    let zeros = |lists_accepted: bool| -> BTreeMap<_, _> {
        let zero = Counts { accepted: lists_accepted.then_some(0), ..Counts::default() };
        spec.guards.iter().map(|&guard| (guard, zero)).collect()
    };
    let mut counts = zeros(blind);
    let mut resealed = None;
    let mut findings = 0;
    let mut allowed = 0;
    let mut blame = Blamed::default();
    let mut flips = Counts::default();
    let is_every_flip = spec.selection == Selection::Every(Every::Bit);
    let mut stopped_by_limits = 0;
    for row in folder.observations::<Observation>()? {
        let (_, row) = row?;
        findings += u64::from(is_finding(&spec, &row));
        allowed += u64::from(is_allowed(&spec, &row));
        if row.outcome == Outcome::SilentError {
            blame.add(row.blame());
        }
        if row.guard == Guard::Off && (is_every_flip || row.lane == Lane::Uniform) {
            flips.add(row.outcome);
        }
        if row.lane == Lane::Resealed {
            resealed.get_or_insert_with(|| zeros(true)).entry(row.guard).or_default().add(row.outcome);
            continue;
        }
        counts.entry(row.guard).or_default().add(row.outcome);
        let stopped = matches!(row.outcome, Outcome::Crash | Outcome::Hang) && row.doubt().is_some();
        stopped_by_limits += u64::from(stopped && spec.protocol.is_none());
    }

    // Behind the guard no reader starts, so no limit stops one.
    let stopped_under = |guard| if guard == Guard::Off { stopped_by_limits } else { 0 };
    let integrities = counts.iter().map(|(&guard, counts)| (guard, integrity(counts, stopped_under(guard))));
    let has_truth = folder.plan().inputs.contains_key(input::TRUTH);
    let Stamp { format, version } = folder.stamp("summary");
    let mut summary = Summary {
        format,
        version,
        plan_sha256: folder.plan_sha256(),
        cases: folder.plan().cases,
        verdict: None,
        integrity: integrities.collect(),
        counts,
        resealed: resealed.unwrap_or_default(),
        findings,
        allowed,
        blame: Some(blame),
        uniform: rate::uniform(&flips, is_every_flip),
        stopped_by_limits,
        blind,
        accepts_noise,
        conforming: spec.protocol.as_ref().map(|_| spec.reader.kind == ReaderKind::Native && has_truth),
    };
    summary.verdict = Some(verdict(&summary));
    Ok(summary)
}

#[cfg(test)]
mod tests {
    use Outcome::*;

    use super::*;

    #[test]
    fn only_judged_cases_without_a_silent_error_pass() {
        for (outcomes, stopped_by_limits, expected) in [
            (&[Detected, Hang, Crash, Refusal, Harmless][..], 0, Verdict::Pass),
            (&[Refusal, SilentError, Accepted, NoAnswer], 1, Verdict::Fail),
            (&[Refusal, Accepted], 0, Verdict::Unknown),
            (&[Refusal, NoAnswer], 0, Verdict::Unknown),
            (&[Refusal, Crash], 1, Verdict::Unknown),
            (&[], 0, Verdict::Unknown),
            (&[NotFired], 0, Verdict::Unknown),
            (&[NotFired, Refusal], 0, Verdict::Pass),
        ] {
            let mut counts = Counts { accepted: Some(0), ..Counts::default() };
            outcomes.iter().for_each(|&outcome| counts.add(outcome));
            assert_eq!(integrity(&counts, stopped_by_limits), expected, "{outcomes:?}");
        }
    }
}
