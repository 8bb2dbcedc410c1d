//! summary.json of a mutation audit.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::corpus::is_zero;
use super::{
    Gaps, Judgement, Lane, Observation, Outcome, Record, Spec, Status, UnusableKind, for_each_record,
};
use crate::summary::{declare_summary, with_header};
use crate::{EvidenceError, Folder, Note, Result, Verdict};

/// For each lane, the number of cases with each outcome that occurs.
pub type Lanes = BTreeMap<Lane, BTreeMap<Outcome, u64>>;

declare_summary! {
    /// The counts and verdict of a finished run.
    pub struct Summary {
        /// The profile's name.
        pub profile: String,
        /// The cases.
        pub lanes: Lanes,
        /// The untouched responses.
        pub baselines: Baselines,
        /// The same under the parent profile.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub parent: Option<Tally>,
        /// Attempts that the manifest plans and the captures lack.
        pub missing: u64,
        /// Rejections of a variant that name no rule, such as those by exit code alone.
        pub unexplained: u64,
        /// Variants on which the validator printed a traceback or a panic.
        pub tracebacks: u64,
        /// Cases whose outcome is in the plan's `fail_on`.
        pub findings: u64,
        /// FAIL if a case survived, regressed or, since version 3, is any other finding. Otherwise UNKNOWN if one is an error or undetermined, if a fault was
        /// rejected for a stated reason that is not its target, if no fault was rejected at all, or since version 2 if
        /// only syntax was scored, an operator changed nothing, or over a quarter of the baselines failed.
        pub verdict: Verdict,
    }
}

/// What one profile made of the corpus.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tally {
    /// The profile's name.
    pub profile: String,
    /// The cases.
    pub lanes: Lanes,
    /// The untouched responses.
    pub baselines: Baselines,
}

/// The number of untouched responses in each class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(missing_docs, reason = "each is named for its class")]
pub struct Baselines {
    pub accepted: u64,
    pub rejected: u64,
    pub invalid_structure: u64,
    pub excluded: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub undetermined: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub error: u64,
}

/// The summary that the rows of a folder give, once its shards are all done.
pub fn summarize(folder: &Folder) -> Result<Summary> {
    let spec: Spec = folder.spec()?;
    let named = |profile: &String| Tally { profile: profile.clone(), ..Tally::default() };
    let mut own = named(&spec.profile);
    let mut parent = spec.parent.as_ref().map(named);
    let mut answers = Answers::default();
    let mut gaps = Gaps::default();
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
    Ok(with_header!(
        folder,
        Summary {
            profile: own.profile,
            lanes: own.lanes,
            baselines: own.baselines,
            parent,
            missing,
            unexplained: answers.unexplained,
            tracebacks: answers.tracebacks,
            findings,
            verdict: answers.verdict(),
        }
    ))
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
            Outcome::Error | Outcome::Undetermined => self.doubtful = true,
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
    *match (unusable, rows.first().and_then(side).map(|judgement| judgement.baseline.status)) {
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
