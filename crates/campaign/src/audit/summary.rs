//! Counts an audit's rows, gives the verdict, and seals the folder.

use std::collections::BTreeMap;

use scathe_evidence::audit::{
    Control, Counts, Lane, Observation, Probe, Spec, Summary, Verdict, baseline_name, input,
};
use scathe_evidence::{At, Extent, Folder, ReaderKind, Stamp};

use super::blind::is_blind;
use super::outcome::succeeded;
use crate::error::Result;

/// Writes the summary and the seal of a folder whose shards are all done.
pub fn seal(folder: &Folder) -> Result<()> {
    let spec: Spec = folder.spec()?;
    let noise = first_noise_control(folder)?;
    let baseline = Extent::of(folder.file(baseline_name(folder))?).at(folder.path())?;
    let blind =
        is_blind(folder, &spec, &baseline, baseline.fingerprint().at(folder.path())?, noise.as_ref())?;

    let zeros = |accepted: bool| -> BTreeMap<_, _> {
        spec.guards
            .iter()
            .map(|&guard| (guard, Counts { accepted: accepted.then_some(0), ..Counts::default() }))
            .collect()
    };
    let (mut counts, mut resealed, mut findings) = (zeros(blind), None, 0);
    for row in folder.observations::<Observation>()? {
        let (_, Observation { lane, guard, outcome, .. }) = row?;
        let lane =
            if lane == Lane::Resealed { resealed.get_or_insert_with(|| zeros(true)) } else { &mut counts };
        lane.entry(guard).or_default().add(outcome);
        findings += u64::from(spec.fail_on.contains(&outcome));
    }

    let is_native = spec.reader.kind == ReaderKind::Native && folder.plan().inputs.contains_key(input::TRUTH);
    let Stamp { format, version } = Stamp::new("summary");
    Ok(folder.seal(&Summary {
        format,
        version,
        plan_sha256: folder.plan_sha256(),
        cases: folder.plan().cases,
        integrity: counts.iter().map(|(&guard, counts)| (guard, verdict(counts))).collect(),
        counts,
        resealed: resealed.unwrap_or_default(),
        findings,
        blind,
        accepts_noise: noise.is_some_and(|noise| succeeded(&noise.reader, &spec.reading.ok_exits)),
        conforming: spec.protocol.as_ref().map(|_| is_native),
    })?)
}

fn first_noise_control(folder: &Folder) -> Result<Option<Control>> {
    let Some(&first) = folder.shards()?.first() else { return Ok(None) };
    let mut controls = folder.shard_controls::<Control>(first)?;
    Ok(controls
        .find(|control| !matches!(control, Ok(Control { probe: Probe::Undamaged, .. })))
        .transpose()?)
}

fn verdict(counts: &Counts) -> Verdict {
    if counts.silent_error > 0 {
        Verdict::Fail
    } else if counts.accepted > Some(0) || counts.total() == 0 {
        Verdict::Unknown
    } else {
        Verdict::Pass
    }
}

#[cfg(test)]
mod tests {
    use scathe_evidence::audit::Outcome::*;

    use super::*;

    #[test]
    fn only_judged_cases_without_a_silent_error_pass() {
        for (outcomes, expected) in [
            (&[Detected, Hang, Crash, Refusal, Harmless][..], Verdict::Pass),
            (&[Refusal, SilentError, Accepted], Verdict::Fail),
            (&[Refusal, Accepted], Verdict::Unknown),
            (&[], Verdict::Unknown),
        ] {
            let mut counts = Counts { accepted: Some(0), ..Counts::default() };
            outcomes.iter().for_each(|&outcome| counts.add(outcome));
            assert_eq!(verdict(&counts), expected, "{outcomes:?}");
        }
    }
}
