//! Groups bad states by the step that the writer left out.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use scathe_engine::report::words::{listed, number};
use scathe_evidence::Result;
use scathe_evidence::durability::{Fault, Node, Op, Outcome, StepKind};

use super::calls::{Exposure, Fate, Step, is_only_posix, steps};
use super::remedy::{Blame, Diagnosis};
use super::{Durability, StateRow};
use crate::outcome::is_bad;
use crate::plan::in_turns;

const MOST_STEPS: usize = 9;
const MOST_FILES: usize = 4;

/// Bad states that one missing step explains.
pub struct Cause {
    /// What the writer should do, as escaped text. `None` if the record shows nothing that is sure to help.
    pub remedy: Option<String>,
    pub outcomes: BTreeMap<Outcome, u64>,
    pub exposures: BTreeSet<Exposure>,
    /// The files that lack the step, as escaped text.
    files: BTreeSet<String>,
    /// The writer's calls between which a fault does harm. It ends past the last if the exit does not end it.
    pub unsafe_calls: Range<u32>,
    /// The likeliest, gravest and simplest of these states, which reports show.
    pub shown: StateRow,
    /// The call at which that one's trouble begins.
    culprit: u32,
}

impl Cause {
    pub fn count(&self) -> u64 {
        self.outcomes.values().sum()
    }

    /// The files that need the remedy too, besides those that it names.
    pub fn other_files(&self) -> Option<String> {
        let remedy =
            self.remedy.as_ref().filter(|remedy| self.files.iter().any(|file| remedy.contains(file)))?;
        let mut others: Vec<_> = self.files.iter().filter(|file| !remedy.contains(*file)).cloned().collect();
        if others.len() > MOST_FILES {
            let more = others.drain(MOST_FILES - 1..).count();
            others.push(format!("{} more", number(more as u64)));
        }
        (!others.is_empty()).then(|| listed(others))
    }

    pub fn gravest(&self) -> Outcome {
        self.outcomes.keys().next().copied().unwrap_or(self.shown.seen.outcome)
    }
}

impl Durability<'_> {
    /// Groups the bad states. The findings come first, then those that ext4 shows too, then the gravest, then the
    /// largest. A `lost` state that is no finding is among them.
    pub(super) fn causes(&self) -> Result<Vec<Cause>> {
        let blame = Blame::of(self)?;
        let mut causes = BTreeMap::<_, Cause>::new();
        for row in self.rows()? {
            let row = row?;
            if !is_bad(row.seen.outcome) && !self.is_finding(&row) {
                continue;
            }
            let Diagnosis { culprit, remedy, sort, files } = blame.diagnose(&row);
            let cause = causes.entry((self.is_finding(&row), sort)).or_insert_with(|| Cause {
                remedy: remedy.clone(),
                outcomes: BTreeMap::new(),
                exposures: BTreeSet::new(),
                files: BTreeSet::new(),
                unsafe_calls: 0..0,
                shown: row.clone(),
                culprit,
            });
            cause.files.extend(files);
            *cause.outcomes.entry(row.seen.outcome).or_default() += 1;
            // A state that was bad before its recovery began owes nothing to the second crash.
            cause
                .exposures
                .insert(Exposure::of(&self.record, &blame.bad_first(&row.case).unwrap_or(&row).case));
            if row.case.recovery.is_none() {
                let end = row.case.at + u32::from(row.case.exited || row.case.failing.is_some());
                let start = if cause.unsafe_calls.is_empty() {
                    culprit
                } else {
                    cause.unsafe_calls.start.min(culprit)
                };
                cause.unsafe_calls = start..cause.unsafe_calls.end.max(end);
            }
            if self.rank(&row) < self.rank(&cause.shown) {
                (cause.remedy, cause.shown, cause.culprit) = (remedy, row, culprit);
            }
        }
        let mut causes: Vec<_> = causes.into_values().collect();
        let standing = |cause: &Cause| {
            let case = &cause.shown.case;
            // Only network file systems report a loss when a file is closed.
            let is_rare = is_only_posix(&self.record, case)
                || case.failing.is_some_and(|failing| failing.kind == StepKind::Close);
            (!self.is_finding(&cause.shown), is_rare)
        };
        causes.sort_by_key(|cause| (cause.gravest(), std::cmp::Reverse(cause.count())));
        // A summary shows only the first few, so each outcome has its turn before any has a second.
        let mut causes = in_turns(causes, |cause| (standing(cause), cause.gravest()));
        causes.sort_by_key(standing);
        Ok(causes)
    }

    /// Orders the states of one cause, with the one to show first.
    fn rank(&self, row: &StateRow) -> impl Ord + use<> {
        let StateRow { case, seen, .. } = row;
        let is_simple = (case.fault, case.culprit.is_none(), case.torn.is_some(), case.zeros);
        let is_off_record = case.recovery.is_some() || row.other_file().is_some();
        (is_off_record, is_only_posix(&self.record, case), seen.outcome, case.model, is_simple)
    }

    /// The few calls that matter to a cause, each with what became of it.
    pub(super) fn story(&self, cause: &Cause) -> Vec<(&'static str, Step)> {
        let case = &cause.shown.case;
        if cause.shown.other_file().is_some() {
            // The record's calls are not those of that run.
            return Vec::new();
        }
        let calls = self.record.calls_of(case);
        let file = calls.get(cause.culprit as usize).and_then(|call| call.op.changed_file());
        // A kill or a failure shows the call that it strikes too.
        let end = (case.at + u32::from(case.fault != Fault::Power)).min(calls.len() as u32);
        let telling = (0..end).filter(|&index| {
            let op = &calls[index as usize].op;
            let is_near = index == cause.culprit || index + 1 >= case.at;
            let commits = matches!(op, Op::Remove { .. } | Op::Rename { .. } | Op::Print { .. });
            is_near || (file.is_some() && is_of(op, file)) || (index > cause.culprit && commits)
        });
        let mut story = steps(calls, telling, |one, next| Fate::of(case, one) == Fate::of(case, next));

        // It starts two steps before the culprit, and keeps its last step.
        let own = story.iter().position(|step| step.calls.contains(&cause.culprit)).unwrap_or(0);
        story.drain(..own.saturating_sub(2));
        if story.len() > MOST_STEPS {
            story.drain(MOST_STEPS - 1..story.len() - 1);
        }
        let fate = |step: &Step| Fate::of(case, step.calls.start).words(&calls[step.calls.start as usize].op);
        story.into_iter().map(|step| (fate(&step), step)).collect()
    }
}

/// Whether a call makes, names, writes or syncs `file`.
fn is_of(op: &Op, file: Option<Node>) -> bool {
    match *op {
        Op::Make { node, .. } | Op::Link { node, .. } | Op::Sync { node, .. } | Op::Rename { node, .. } => {
            Some(node) == file
        }
        _ => op.changed_file() == file,
    }
}
