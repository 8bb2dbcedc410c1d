//! Verifies the evidence of a `durability` run.

mod classify;
mod legal;
mod state;

use std::collections::BTreeMap;

use scathe_evidence::durability::{
    Call, Case, Control, Counts, Fault, Observation, Op, Outcome, Spec, Summary,
};
use scathe_evidence::{Ending, Folder, Shard, Verdict};

use self::classify::Files;
use self::state::{FolderState, StateBuilder, digest};
use crate::mismatch::{Result, shown};
use crate::{Mismatch, Verified};

/// Builds every state again from the record, classifies every observation again, and counts them again.
pub(crate) fn verify(folder: &Folder, verified: &mut Verified) -> Result {
    let spec: Spec = folder.spec()?;
    let mut checker = Checker::open(folder, &spec)?;
    let mut cases = Spec::cases(folder)?;
    for shard in folder.shards()? {
        let control = checker.control(shard)?;
        let mut rows = folder.shard_observations(shard)?;
        for _ in shard.cases(folder.plan().cases) {
            let (Some(case), Some(row)) = (cases.next().transpose()?, rows.next().transpose()?) else {
                return Err(Mismatch::Found(format!("shard {shard} lacks a case or a row")));
            };
            checker
                .case(&case, &row, &control)
                .map_err(|fault| fault.about(format_args!("case {}", case.id)))?;
        }
        ensure!(rows.next().is_none(), "shard {shard} has a row after its last case");
    }
    ensure!(cases.next().is_none(), "the plan holds more cases than it says");
    checker.summary()?;
    checker.describe(verified);
    Ok(())
}

/// Refuses commits that are not the start, lines that the writer printed, and the end, in that order.
fn check_commits(spec: &Spec, calls: &[Call]) -> Result {
    let [first, between @ .., last] = &spec.commits[..] else {
        return Err(Mismatch::Found("the plan has no start and end".into()));
    };
    let is_in_order = spec.commits.is_sorted_by_key(|commit| commit.at) && between.len() < Spec::MOST_COMMITS;
    let has_both_ends = first.at == 0 && last.at as usize == calls.len();
    let are_at_lines = between.iter().all(|commit| {
        calls.get(commit.at as usize).is_some_and(|call| call.op == Op::Print { lines: commit.lines })
    });
    ensure!(
        is_in_order && has_both_ends && are_at_lines,
        "the plan has a commit where the writer printed no line"
    );
    Ok(())
}

struct Checker<'a> {
    folder: &'a Folder,
    spec: &'a Spec,
    builder: StateBuilder<'a>,
    /// What states are compared with, in a plan that has no reader.
    files: Option<Files>,
    blind: bool,
    /// How many states were built again.
    built: u64,
    outcomes: BTreeMap<(Fault, Outcome), u64>,
}

impl<'a> Checker<'a> {
    fn open(folder: &'a Folder, spec: &'a Spec) -> Result<Self> {
        let mut builder = StateBuilder::open(folder, spec)?;
        check_commits(spec, &builder.record.calls)?;

        let old = builder.build(0, None)?;
        let new = builder.build(builder.record.calls.len() as u32, None)?;
        let is_whole = spec.unrecorded.is_none();
        ensure!(
            !is_whole || digest(&new) == spec.left,
            "the record does not give the folder that the writer left"
        );

        let mut files = None;
        if spec.read.is_none() {
            let files = files.insert(Files::new(&old, &new));
            for commit in &spec.commits {
                files.add_commit(&builder.build(commit.at, None)?, [&old, &new]);
            }
        }
        let blind = !is_whole || files.as_ref().is_some_and(Files::never_change);
        Ok(Self { folder, spec, builder, files, blind, built: 0, outcomes: BTreeMap::new() })
    }

    /// Checks a shard's controls, and returns the first. A resumed shard has those of several runs, which must agree.
    fn control(&mut self, shard: Shard) -> Result<Control> {
        let controls =
            self.folder.shard_controls(shard)?.collect::<scathe_evidence::Result<Vec<Control>>>()?;
        let cases = shard.cases(self.folder.plan().cases);
        let [first, .., last] = &controls[..] else {
            return Err(Mismatch::Found(format!("shard {shard} has fewer than two controls")));
        };
        ensure!(
            first.after_cases == 0 && last.after_cases == cases.end - cases.start,
            "shard {shard} has no control before its first case, or none after its last"
        );

        let runs_reader = self.spec.read.is_some() && self.spec.unrecorded.is_none();
        let due = if runs_reader { self.spec.commits.len() } else { 0 };
        for control in &controls {
            let new = control.commits.last();
            let passed = new.is_none_or(|new| new.ending == Ending::exited(0) && !control.emptied.is_empty());
            let agrees =
                control.commits.iter().map(|run| run.output).eq(first.commits.iter().map(|run| run.output));
            ensure!(
                control.commits.len() == due && passed && agrees,
                "a control of shard {shard} did not pass"
            );

            // A reader that says the same of an emptied folder could not show a loss.
            if let Some(new) = new {
                self.blind |=
                    control.emptied.iter().any(|run| run.ending == new.ending && run.output == new.output);
            }
        }
        Ok(first.clone())
    }

    fn case(&mut self, case: &Case, row: &Observation, control: &Control) -> Result {
        ensure!(row.id == case.id, "the row in its place is {}", row.id);
        ensure!(self.spec.unrecorded.is_none(), "a record with gaps has no states");
        legal::check(&self.builder.record, case)?;
        ensure!(row.writer.is_some() == case.failing.is_some(), "the writer runs again only if a call fails");

        // After a failing call the state comes from another run of the writer, so it cannot be built again.
        let state = if case.failing.is_none() { Some(self.rebuild(case, row)?) } else { None };
        ensure!(row.reader.is_some() == self.spec.read.is_some(), "the reader's run is not as the plan says");
        let runs = classify::acceptable_runs(&control.commits);
        let found = match (&row.reader, &self.files, &state) {
            (Some(run), _, _) => classify::found_by_reader(run, &runs),
            (None, Some(files), Some(state)) => files.found(state),
            _ => row.found,
        };
        ensure!(found == row.found, "it is said to hold {:?}, and holds {found:?}", row.found);

        let acceptable: Vec<_> = match &self.files {
            Some(files) => files.commits.iter().map(Option::is_some).collect(),
            None => runs.iter().map(Option::is_some).collect(),
        };
        let outcome = classify::outcome(case, row, &self.spec.commits, &acceptable);
        ensure!(
            outcome == row.outcome,
            "its outcome is {}, and what was observed gives {}",
            row.outcome.name(),
            outcome.name()
        );
        *self.outcomes.entry((case.fault, outcome)).or_default() += 1;
        Ok(())
    }

    /// Builds a case's state, and holds the row's digest to it.
    fn rebuild(&mut self, case: &Case, row: &Observation) -> Result<FolderState> {
        let state = self.builder.build(case.at, Some(case))?;
        let derived = digest(&state);
        ensure!(derived == row.state, "its state is {}, and the record gives {derived}", row.state);
        self.built += 1;
        Ok(state)
    }

    fn counts(&self, faults: &[Fault]) -> Counts {
        let of = |outcome| faults.iter().filter_map(|&fault| self.outcomes.get(&(fault, outcome))).sum();
        Counts {
            old: of(Outcome::Old),
            new: of(Outcome::New),
            wrong: of(Outcome::Wrong),
            unreadable: of(Outcome::Unreadable),
            crash: of(Outcome::Crash),
            lost: of(Outcome::Lost),
            no_answer: of(Outcome::NoAnswer),
            not_fired: of(Outcome::NotFired),
        }
    }

    fn summary(&self) -> Result {
        let all = self.counts(&Fault::ALL);
        let findings = self.outcomes.iter().filter(|((_, outcome), _)| self.spec.fail_on.contains(outcome));
        let findings = findings.map(|(_, count)| count).sum();
        let judged = all.old + all.new + all.lost + all.crash;
        let verdict = if findings > 0 || all.wrong > 0 || all.unreadable > 0 {
            Verdict::Fail
        } else if judged > 0 && all.no_answer == 0 && !self.blind {
            Verdict::Pass
        } else {
            Verdict::Unknown
        };

        let stored: Summary = self.folder.summary()?;
        let derived = Summary {
            format: stored.format.clone(),
            version: self.folder.plan().version,
            plan_sha256: self.folder.plan_sha256(),
            cases: self.folder.plan().cases,
            verdict,
            model: self.spec.model,
            counts: all,
            faults: self.spec.faults.iter().map(|&fault| (fault, self.counts(&[fault]))).collect(),
            findings,
            sampled: self.spec.sampled,
            blind: self.blind,
        };
        ensure!(
            stored == derived,
            "summary.json is not what the evidence gives, which is {}",
            shown(&derived)
        );
        Ok(())
    }

    fn describe(&self, Verified { checked, trusted }: &mut Verified) {
        let calls = self.builder.record.calls.len();
        let gives = if self.spec.unrecorded.is_none() { "gives" } else { "is not claimed to give" };
        checked.extend([
            format!("that the record of {calls} calls {gives} the folder that the writer left"),
            format!("{} states, each built again from the record and allowed by its model", self.built),
            format!("{} observations, classified again", self.folder.plan().cases),
            "the summary's counts and verdict".into(),
        ]);

        trusted.push("that the record is the writer's, and that the reader ran as recorded".into());
        if self.spec.faults.contains(&Fault::Io) {
            trusted.push("what the writer left after a failing call".into());
        }
        trusted.push("the choice of states, which the anchor fixes".into());
    }
}
