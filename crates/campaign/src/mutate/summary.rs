//! Counts the rows of a finished run, and gives the verdict.

use scathe_evidence::audit::Verdict;
use scathe_evidence::mutate::{self, Judgement, Outcome, Record, Spec, Status, Summary, Tally, UnusableKind};
use scathe_evidence::{EvidenceError, Folder, Note, Stamp};

/// Counts the rows of a folder whose shards are all done, and seals it.
pub fn seal(folder: &Folder) -> crate::Result<()> {
    Ok(folder.seal(&summarize(folder)?)?)
}

fn summarize(folder: &Folder) -> Result<Summary, EvidenceError> {
    let spec: Spec = folder.spec()?;
    let named = |profile: &String| Tally { profile: profile.clone(), ..Tally::default() };
    let (mut own, mut parent) = (named(&spec.profile), spec.parent.as_ref().map(named));
    let (mut missing, mut unexplained, mut tracebacks, mut findings) = (0, 0, 0, 0);
    let (mut failed, mut doubtful, mut caught) = (false, false, false);
    mutate::for_each_record(folder, |record, rows| {
        missing += u64::from(
            record.unusable.as_ref().is_some_and(|unusable| unusable.kind == UnusableKind::Missing),
        );
        count(&mut own, record, &rows.iter().map(|row| &row.judged).collect::<Vec<_>>());
        if let Some(parent) = &mut parent {
            count(parent, record, &rows.iter().filter_map(|row| row.parent.as_ref()).collect::<Vec<_>>());
        }
        for Judgement { answer, outcome, .. } in rows.iter().map(|row| &row.judged) {
            findings += u64::from(spec.fail_on.contains(outcome));
            let Some(answer) = answer else { continue };
            unexplained += u64::from(answer.is_unexplained());
            tracebacks +=
                u64::from(answer.notes.iter().any(|note| matches!(note, Note::Traceback | Note::Panic)));
            match outcome {
                Outcome::Survived | Outcome::Regressed => failed = true,
                Outcome::Error | Outcome::Undetermined => doubtful = true,
                Outcome::UnattributedRejection if !answer.is_unexplained() => doubtful = true,
                Outcome::UnattributedRejection | Outcome::Detected => caught = true,
                _ => {}
            }
        }
        Ok::<_, EvidenceError>(())
    })?;
    let verdict = if failed {
        Verdict::Fail
    } else if doubtful || !caught {
        Verdict::Unknown
    } else {
        Verdict::Pass
    };
    let (Stamp { format, version }, Tally { profile, lanes, baselines }) = (Stamp::new("summary"), own);
    let (plan_sha256, cases) = (folder.plan_sha256(), folder.plan().cases);
    Ok(Summary {
        format,
        version,
        plan_sha256,
        cases,
        profile,
        lanes,
        baselines,
        parent,
        missing,
        unexplained,
        tracebacks,
        findings,
        verdict,
    })
}

fn count(tally: &mut Tally, record: &Record, judgements: &[&Judgement]) {
    for (case, judgement) in record.cases.iter().zip(judgements) {
        *tally.lanes.entry(case.lane).or_default().entry(judgement.outcome).or_default() += 1;
    }
    let baselines = &mut tally.baselines;
    let unusable = record.unusable.as_ref().map(|unusable| unusable.kind);
    *match (unusable, judgements.first().map(|judgement| judgement.baseline.status)) {
        (Some(UnusableKind::Missing), _) | (None, None) => return,
        (Some(UnusableKind::Excluded), _) => &mut baselines.excluded,
        (Some(UnusableKind::InvalidStructure), _) | (_, Some(Status::InvalidStructure)) => {
            &mut baselines.invalid_structure
        }
        (_, Some(Status::Accepted)) => &mut baselines.accepted,
        (_, Some(Status::Rejected)) => &mut baselines.rejected,
        (_, Some(Status::Undetermined)) => &mut baselines.undetermined,
        (_, Some(Status::Error)) => &mut baselines.error,
    } += 1;
}
