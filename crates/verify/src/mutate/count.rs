//! The summary, counted a second time from rows whose outcomes were checked.

use std::collections::BTreeMap;

use scathe_evidence::mutate::{
    Baselines, Judgement, Lane, Lanes, Observation, Outcome, Record, Spec, Status, Summary, Tally,
};
use scathe_evidence::{Folder, Stamp};

use super::earned::Proofs;
use super::{Grounds, Rules, classify};

/// Cases and baselines, as one profile or validator saw them.
#[derive(Default)]
struct JudgeCount {
    cases: BTreeMap<(Lane, Outcome), u64>,
    baselines: BTreeMap<&'static str, u64>,
}

impl JudgeCount {
    fn add<'a>(&mut self, record: &Record, judgements: impl Iterator<Item = (Option<Lane>, &'a Judgement)>) {
        // A usable record's class is the status of its baseline in its first case.
        let mut class = record.unusable.as_ref().map(|unusable| unusable.kind.name());
        for (case, (moved_to, judgement)) in record.cases.iter().zip(judgements) {
            class.get_or_insert(judgement.baseline.status.name());
            *self.cases.entry((moved_to.unwrap_or(case.lane), judgement.outcome)).or_default() += 1;
        }
        *self.baselines.entry(class.unwrap_or_default()).or_default() += 1;
    }

    fn records(&self, class: &str) -> u64 {
        self.baselines.get(class).copied().unwrap_or(0)
    }

    fn with(&self, outcomes: &[Outcome]) -> u64 {
        self.cases.iter().filter(|((_, outcome), _)| outcomes.contains(outcome)).map(|(_, count)| count).sum()
    }

    fn tally(&self, profile: &str) -> Tally {
        let mut lanes = Lanes::new();
        for (&(lane, outcome), &count) in &self.cases {
            lanes.entry(lane).or_default().insert(outcome, count);
        }
        let baselines = Baselines {
            accepted: self.records("accepted"),
            rejected: self.records("rejected"),
            invalid_structure: self.records("invalid_structure"),
            excluded: self.records("excluded"),
            undetermined: self.records("undetermined"),
            error: self.records("error"),
        };
        Tally { profile: profile.into(), lanes, baselines }
    }
}

pub(super) struct Count<'a> {
    folder: &'a Folder,
    spec: &'a Spec,
    own: JudgeCount,
    parent: JudgeCount,
    unexplained: u64,
    tracebacks: u64,
    wrong_reasons: u64,
    doubted_baselines: u64,
    proofs: Proofs,
}

impl<'a> Count<'a> {
    pub fn new(folder: &'a Folder, spec: &'a Spec) -> Self {
        let (own, parent) = Default::default();
        Self {
            folder,
            spec,
            own,
            parent,
            unexplained: 0,
            tracebacks: 0,
            wrong_reasons: 0,
            doubted_baselines: 0,
            proofs: Proofs::default(),
        }
    }

    pub fn add(&mut self, record: &Record, rows: &[Observation], rules: &Rules) {
        self.own.add(record, rows.iter().map(|row| (row.moved_to, &row.judged)));
        self.proofs.add(record, rows, rules.knows_values);
        self.parent.add(record, rows.iter().filter_map(|row| Some((row.moved_to, row.parent.as_ref()?))));
        for Judgement { baseline, answer, outcome, .. } in rows.iter().map(|row| &row.judged) {
            self.doubted_baselines += u64::from(baseline.doubt.is_some());
            let Some(answer) = answer else { continue };
            match (answer.status, answer.violations.len(), outcome) {
                (Status::Rejected, 0, _) => self.unexplained += 1,
                (_, _, Outcome::UnattributedRejection) if !answer.inferred => self.wrong_reasons += 1,
                _ => {}
            }
            self.tracebacks += u64::from(classify::died(answer));
        }
    }

    pub fn finish(self, rules: &Rules) -> Summary {
        let own = self.own.tally(&self.spec.profile);
        let findings = self.own.with(&self.spec.fail_on);
        let verdict = (rules.verdict)(Grounds {
            failures: self.own.with(&[Outcome::Survived, Outcome::Regressed]),
            findings: if own.baselines.accepted > 0 { findings } else { 0 },
            doubts: self.own.with(&[Outcome::Crash, Outcome::Error, Outcome::Undetermined])
                + self.wrong_reasons
                + self.doubted_baselines,
            caught: self.own.with(&[Outcome::Detected, Outcome::UnattributedRejection]),
            is_earned: self.proofs.are_complete(&own.baselines, self.spec.lacks_schema),
        });

        let Stamp { format, version } = self.folder.stamp("summary");
        Summary {
            format,
            version,
            plan_sha256: self.folder.plan_sha256(),
            cases: self.own.with(Outcome::ALL),
            profile: own.profile,
            lanes: own.lanes,
            baselines: own.baselines,
            parent: self.spec.parent.as_deref().map(|name| self.parent.tally(name)),
            missing: self.own.records("missing"),
            unexplained: self.unexplained,
            tracebacks: self.tracebacks,
            findings,
            verdict,
        }
    }
}
