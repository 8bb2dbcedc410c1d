//! summary.json of an audit, which is also what `--json` prints.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Blamed, Every, Guard, Lane, Observation, Outcome, Selection, Spec, Uniform, input};
use crate::summary::{declare_summary, with_header};
use crate::{Folder, ReaderKind, Result, Verdict, is_zero};

declare_summary! {
    /// The counts and verdicts of a finished audit.
    pub struct Summary {
        /// FAIL with any finding or silent error, and otherwise the gravest in `integrity`. Stored since version 3.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub verdict: Option<Verdict>,
        /// For each guard that ran, the outcomes outside the resealed lane.
        pub counts: BTreeMap<Guard, Counts>,
        /// For each guard that ran, whether wrong data was reported as success.
        pub integrity: BTreeMap<Guard, Verdict>,
        /// For each guard that ran, the outcomes in the resealed lane, if the plan has one.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        pub resealed: BTreeMap<Guard, Counts>,
        /// The number of rows, in all lanes, that the plan's `fail_on` and `gate` make findings.
        pub findings: u64,
        /// Those of them that `--allow-format-limits` lets through.
        #[serde(default, skip_serializing_if = "is_zero")]
        pub allowed: u64,
        /// Whose fault the silent errors are. Version 1 does not say.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub blame: Option<Blamed>,
        /// What became of uniformly random flips without the guard, if the plan has such.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub uniform: Option<Uniform>,
        /// The crashes and hangs, outside the resealed lane, that came with one of scathe's limits. The reader's own
        /// answer to those files is not known.
        #[serde(default, skip_serializing_if = "is_zero")]
        pub stopped_by_limits: u64,
        /// Whether the compared output says nothing about the file's content, so that none can be called harmless.
        pub blind: bool,
        /// Whether the reader reported success on random bytes.
        pub accepts_noise: bool,
        /// Under a protocol: whether the reader was native and the truth came from FASTA, as the protocol wants.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub conforming: Option<bool>,
    }
}

impl Summary {
    /// Counts the rows of a folder whose shards are all done. The controls give `blind` and `accepts_noise`.
    pub fn of_rows(folder: &Folder, blind: bool, accepts_noise: bool) -> Result<Self> {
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
            findings += u64::from(spec.is_finding(&row));
            allowed += u64::from(spec.is_allowed(&row));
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
        let integrity = counts.iter().map(|(&guard, counts)| (guard, counts.verdict(stopped_under(guard))));
        let has_truth = folder.plan().inputs.contains_key(input::TRUTH);
        let mut summary = with_header!(
            folder,
            Self {
                verdict: None,
                integrity: integrity.collect(),
                counts,
                resealed: resealed.unwrap_or_default(),
                findings,
                allowed,
                blame: Some(blame),
                uniform: Uniform::of(&flips, is_every_flip),
                stopped_by_limits,
                blind,
                accepts_noise,
                conforming: spec
                    .protocol
                    .as_ref()
                    .map(|_| spec.reader.kind == ReaderKind::Native && has_truth),
            }
        );
        summary.verdict = Some(summary.verdict());
        Ok(summary)
    }

    /// The run's one verdict, for a summary of any version.
    pub fn verdict(&self) -> Verdict {
        if self.findings > 0 { Verdict::Fail } else { Verdict::gravest(self.integrity.values().copied()) }
    }
}

/// The number of rows with each outcome.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(missing_docs, reason = "each is named for its outcome")]
pub struct Counts {
    pub detected: u64,
    pub hang: u64,
    pub crash: u64,
    pub refusal: u64,
    pub silent_error: u64,
    pub harmless: u64,
    /// Present where it occurs, with a blind reader, and in the resealed lane.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted: Option<u64>,
    /// Present where it occurs.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub no_answer: u64,
    /// Present where it occurs. These rows are in no total.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub not_fired: u64,
}

impl Counts {
    /// Counts a row.
    pub fn add(&mut self, outcome: Outcome) {
        *match outcome {
            Outcome::Detected => &mut self.detected,
            Outcome::Hang => &mut self.hang,
            Outcome::Crash => &mut self.crash,
            Outcome::Refusal => &mut self.refusal,
            Outcome::SilentError => &mut self.silent_error,
            Outcome::Harmless => &mut self.harmless,
            Outcome::Accepted => self.accepted.get_or_insert(0),
            Outcome::NoAnswer => &mut self.no_answer,
            Outcome::NotFired => &mut self.not_fired,
        } += 1;
    }

    /// The rows with one outcome.
    pub fn get(&self, outcome: Outcome) -> u64 {
        match outcome {
            Outcome::Detected => self.detected,
            Outcome::Hang => self.hang,
            Outcome::Crash => self.crash,
            Outcome::Refusal => self.refusal,
            Outcome::SilentError => self.silent_error,
            Outcome::Harmless => self.harmless,
            Outcome::Accepted => self.accepted.unwrap_or(0),
            Outcome::NoAnswer => self.no_answer,
            Outcome::NotFired => self.not_fired,
        }
    }

    /// All rows in which a fault reached the reader or its guard.
    pub fn total(&self) -> u64 {
        let counted = Outcome::ALL.into_iter().filter(|&outcome| outcome != Outcome::NotFired);
        counted.map(|outcome| self.get(outcome)).fold(0, u64::saturating_add)
    }

    fn verdict(&self, stopped_by_limits: u64) -> Verdict {
        let unjudged = self.get(Outcome::Accepted) + self.no_answer + stopped_by_limits;
        if self.silent_error > 0 {
            Verdict::Fail
        } else if unjudged > 0 || self.total() == 0 {
            Verdict::Unknown
        } else {
            Verdict::Pass
        }
    }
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
            assert_eq!(counts.verdict(stopped_by_limits), expected, "{outcomes:?}");
        }
    }
}
