//! The verdict on a writer: what the rows add up to, and what that means for a build.

use std::collections::BTreeMap;

use scathe_engine::{Result, Status};
use scathe_evidence::durability::{Counts, Fault, Observation, Spec, Summary};
use scathe_evidence::{Folder, Stamp, Verdict};

use crate::frozen::Frozen;
use crate::sight::is_blind;
use crate::versions::Versions;

/// Writes the summary and the seal of a folder whose shards are all done.
pub fn seal(folder: &Folder) -> Result<()> {
    let frozen = Frozen::open(folder)?;
    let mut blind = frozen.spec.unrecorded.is_some() || frozen.spec.slow_client;
    if frozen.spec.read.is_none() {
        blind = blind || Versions::of(&frozen)?.is_blind();
    }
    for shard in folder.shards()? {
        for control in folder.shard_controls(shard)? {
            let control = control?;
            blind |=
                is_blind(&control) || control.unfinished_item.is_some() || control.unchanged_item.is_some();
        }
    }
    // A writer may make no call that can fail.
    let can_fail = frozen.record.calls.iter().any(|call| call.step_kind().is_some());
    let mut due = if frozen.spec.unrecorded.is_none() { frozen.spec.faults.clone() } else { Vec::new() };
    due.retain(|&fault| fault != Fault::Io || can_fail);
    Ok(folder.seal(&summarize(folder, blind, &due)?)?)
}

/// Counts the rows of a folder whose shards are all done. The controls give `blind`. A PASS needs a case of each fault
/// that is `due`.
pub fn summarize(folder: &Folder, blind: bool, due: &[Fault]) -> scathe_evidence::Result<Summary> {
    let spec: Spec = folder.spec()?;
    let mut counts = Counts::default();
    let mut faults: BTreeMap<_, _> = spec.faults.iter().map(|&fault| (fault, counts)).collect();
    for (case, row) in Spec::cases(folder)?.zip(folder.observations::<Observation>()?) {
        let (_, row) = row?;
        counts.add(row.outcome);
        faults.entry(case?.fault).or_default().add(row.outcome);
    }
    let findings = spec.fail_on.iter().map(|&outcome| counts.get(outcome)).sum();
    let untried: Vec<_> = due
        .iter()
        .copied()
        .filter(|fault| faults.get(fault).is_none_or(|counts| counts.total() == 0))
        .collect();
    let verdict = if counts.wrong + counts.unreadable + findings > 0 {
        Verdict::Fail
    } else if blind || counts.no_answer > 0 || counts.total() == 0 || !untried.is_empty() {
        Verdict::Unknown
    } else {
        Verdict::Pass
    };
    let Stamp { format, version } = folder.stamp("summary");
    Ok(Summary {
        format,
        version,
        plan_sha256: folder.plan_sha256(),
        cases: folder.plan().cases,
        verdict,
        model: spec.model,
        counts,
        faults,
        findings,
        sampled: spec.sampled,
        blind,
        untried,
    })
}

/// What the run means for a build.
pub fn status(summary: &Summary) -> Status {
    if summary.findings > 0 {
        Status::Findings
    } else if is_in_doubt(summary) {
        Status::Inconclusive
    } else {
        Status::Clean
    }
}

/// Whether a run with no finding proves too little. A FAIL that `--fail-on` lets through must not hide that.
pub fn is_in_doubt(summary: &Summary) -> bool {
    let has_gap = summary.blind || summary.counts.no_answer > 0 || !summary.untried.is_empty();
    summary.findings == 0 && (summary.verdict == Verdict::Unknown || has_gap)
}
