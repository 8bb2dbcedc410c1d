//! The verdict on a validator: what the rows add up to, and what that means for a build.

use scathe_engine::Status as BuildStatus;
use scathe_evidence::mutate::{
    Judgement, Observation, Outcome, Record, Spec, Status, Summary, Tally, UnusableKind, for_each_record,
};
use scathe_evidence::{EvidenceError, Folder, Note, Result, Stamp, Verdict};

use crate::gaps::Gaps;

/// What the run means for a build.
pub fn status(summary: &Summary) -> BuildStatus {
    if summary.baselines.accepted == 0 {
        BuildStatus::ControlFailed
    } else if summary.findings > 0 {
        BuildStatus::Findings
    } else if summary.verdict == Verdict::Unknown {
        BuildStatus::Inconclusive
    } else {
        BuildStatus::Clean
    }
}

/// The summary that the rows of a folder give, once its shards are all done.
pub fn summarize(folder: &Folder) -> Result<Summary> {
    let spec: Spec = folder.spec()?;
    let named = |profile: &String| Tally { profile: profile.clone(), ..Tally::default() };
    let mut own = named(&spec.profile);
    let mut parent = spec.parent.as_ref().map(named);
    let mut answers = Answers::default();
    let mut gaps = Gaps::new(&spec);
    let mut missing = 0;
    let mut findings = 0;
    for_each_record(folder, |record, rows| {
        let unusable = record.unusable.as_ref().map(|unusable| unusable.kind);
        missing += u64::from(unusable == Some(UnusableKind::Missing));
        count(&mut own, record, rows, |row| Some(&row.judged));
        gaps.add(record, rows);
        if let Some(parent) = &mut parent {
            count(parent, record, rows, |row| row.parent.as_ref());
        }
        for row in rows {
            findings += u64::from(spec.fail_on.contains(&row.judged.outcome));
            answers.add(&row.judged);
        }
        Ok::<_, EvidenceError>(())
    })?;

    answers.doubtful |= !gaps.finish().is_empty();
    answers.failed |= findings > 0 && own.baselines.accepted > 0;
    let Stamp { format, version } = folder.stamp("summary");
    Ok(Summary {
        format,
        version,
        plan_sha256: folder.plan_sha256(),
        cases: folder.plan().cases,
        profile: own.profile,
        lanes: own.lanes,
        baselines: own.baselines,
        parent,
        missing,
        unexplained: answers.unexplained,
        tracebacks: answers.tracebacks,
        findings,
        verdict: answers.verdict(),
    })
}

/// What the validator's answers add up to.
#[derive(Default)]
struct Answers {
    unexplained: u64,
    tracebacks: u64,
    failed: bool,
    doubtful: bool,
    caught: bool,
}

impl Answers {
    fn add(&mut self, judgement: &Judgement) {
        // A baseline that was lost through our own doing takes its cases with it.
        self.doubtful |= judgement.baseline.doubt.is_some();
        let Some(answer) = &judgement.answer else { return };
        let died = answer.notes.iter().any(|note| matches!(note, Note::Traceback | Note::Panic));
        self.unexplained += u64::from(answer.is_unexplained());
        self.tracebacks += u64::from(died);
        match judgement.outcome {
            Outcome::Survived | Outcome::Regressed => self.failed = true,
            Outcome::Crash | Outcome::Error | Outcome::Undetermined => self.doubtful = true,
            // A library may name a place that we cannot follow, which is no worse than naming none.
            Outcome::UnattributedRejection if !answer.is_unexplained() && !answer.inferred => {
                self.doubtful = true
            }
            Outcome::UnattributedRejection | Outcome::Detected => self.caught = true,
            _ => {}
        }
    }

    fn verdict(&self) -> Verdict {
        if self.failed {
            Verdict::Fail
        } else if self.doubtful || !self.caught {
            Verdict::Unknown
        } else {
            Verdict::Pass
        }
    }
}

/// Adds a record to a tally. `side` picks the judgement of the profile or of its parent.
fn count(
    tally: &mut Tally,
    record: &Record,
    rows: &[Observation],
    side: fn(&Observation) -> Option<&Judgement>,
) {
    for (case, row) in record.cases.iter().zip(rows) {
        let Some(judgement) = side(row) else { continue };
        *tally.lanes.entry(row.lane(case)).or_default().entry(judgement.outcome).or_default() += 1;
    }

    let baselines = &mut tally.baselines;
    let unusable = record.unusable.as_ref().map(|unusable| unusable.kind);
    let counter = match (unusable, rows.first().and_then(side).map(|judgement| judgement.baseline.status)) {
        (Some(UnusableKind::Missing), _) | (None, None) => return,
        (Some(UnusableKind::Excluded), _) => &mut baselines.excluded,
        (Some(UnusableKind::InvalidStructure), _) | (_, Some(Status::InvalidStructure)) => {
            &mut baselines.invalid_structure
        }
        (_, Some(Status::Accepted)) => &mut baselines.accepted,
        (_, Some(Status::Rejected)) => &mut baselines.rejected,
        (_, Some(Status::Undetermined)) => &mut baselines.undetermined,
        (_, Some(Status::Error)) => &mut baselines.error,
    };
    *counter += 1;
}
