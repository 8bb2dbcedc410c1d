//! Verifies the evidence of a `durability` run.

mod classify;
mod legal;
mod state;

use std::collections::BTreeMap;

use scathe_evidence::durability::{Case, Control, Counts, Fault, Observation, Op, Outcome, Spec, Summary};
use scathe_evidence::{Ending, Folder, Shard, Verdict};

use self::classify::Files;
use self::state::{Builder, digest};
use crate::mismatch::Result;
use crate::{Mismatch, Verified};

fn require(holds: bool, why: impl FnOnce() -> String) -> Result {
    if holds { Ok(()) } else { Err(Mismatch::Found(why())) }
}

/// Builds every state again from the record, classifies every observation again, and counts them again.
pub(crate) fn verify(folder: &Folder, verified: &mut Verified) -> Result {
    let spec: Spec = folder.spec()?;
    let mut run = Checker::open(folder, &spec)?;
    let mut cases = Spec::cases(folder)?;
    for shard in folder.shards()? {
        let control = run.control(shard)?;
        let mut rows = folder.shard_observations(shard)?;
        for _ in shard.cases(folder.plan().cases) {
            let (Some(case), Some(row)) = (cases.next().transpose()?, rows.next().transpose()?) else {
                return Err(Mismatch::Found(format!("shard {shard} lacks a case or a row")));
            };
            run.case(&case, &row, &control).map_err(|fault| fault.about(format_args!("case {}", case.id)))?;
        }
        require(rows.next().is_none(), || format!("shard {shard} has a row after its last case"))?;
    }
    require(cases.next().is_none(), || "the plan holds more cases than it says".into())?;
    run.summary()?;

    let is_whole = if spec.unrecorded.is_none() { "gives" } else { "is not claimed to give" };
    verified.checked.extend([
        format!(
            "that the record of {} calls {is_whole} the folder that the writer left",
            run.builder.record.calls.len()
        ),
        format!("{} states, each built again from the record and allowed by its model", run.built),
        format!("{} observations, classified again", folder.plan().cases),
        "the summary's counts and verdict".into(),
    ]);
    verified.trusted.push("that the record is the writer's, and that the reader ran as recorded".into());
    verified
        .trusted
        .extend(spec.faults.contains(&Fault::Io).then(|| "what the writer left after a failing call".into()));
    verified.trusted.push("the choice of states, which the anchor fixes".into());
    Ok(())
}

struct Checker<'a> {
    folder: &'a Folder,
    spec: &'a Spec,
    builder: Builder<'a>,
    /// For a plan with no reader.
    files: Option<Files>,
    blind: bool,
    built: u64,
    outcomes: BTreeMap<(Fault, Outcome), u64>,
}

impl<'a> Checker<'a> {
    fn open(folder: &'a Folder, spec: &'a Spec) -> Result<Self> {
        let mut builder = Builder::open(folder, spec)?;
        let calls = &builder.record.calls;
        let end = calls.len() as u32;
        let [first, between @ .., last] = &spec.commits[..] else {
            return Err(Mismatch::Found("the plan has no start and end".into()));
        };
        let is_at_a_line =
            |at: u32, lines| calls.get(at as usize).is_some_and(|call| call.op == Op::Print { lines });
        let is_in_order =
            spec.commits.is_sorted_by_key(|commit| commit.at) && between.len() < Spec::MOST_COMMITS;
        require(
            is_in_order
                && first.at == 0
                && last.at == end
                && between.iter().all(|commit| is_at_a_line(commit.at, commit.lines)),
            || "the plan has a commit where the writer printed no line".into(),
        )?;
        let old = builder.build(0, None)?;
        let new = builder.build(end, None)?;
        let is_whole = spec.unrecorded.is_none();
        require(!is_whole || digest(&new) == spec.left, || {
            "the record does not give the folder that the writer left".into()
        })?;
        let mut files = spec.read.is_none().then(|| Files::new(&old, &new));
        if let Some(files) = &mut files {
            for commit in &spec.commits {
                files.add_commit(&builder.build(commit.at, None)?, [&old, &new]);
            }
        }
        let blind = !is_whole || files.as_ref().is_some_and(Files::never_change);
        Ok(Self { folder, spec, builder, files, blind, built: 0, outcomes: BTreeMap::new() })
    }

    /// A shard that was resumed has controls of several runs, and they must agree.
    fn control(&mut self, shard: Shard) -> Result<Control> {
        let controls =
            self.folder.shard_controls(shard)?.collect::<scathe_evidence::Result<Vec<Control>>>()?;
        let cases = shard.cases(self.folder.plan().cases);
        let [first, .., last] = &controls[..] else {
            return Err(Mismatch::Found(format!("shard {shard} has fewer than two controls")));
        };
        require(first.after_cases == 0 && last.after_cases == cases.end - cases.start, || {
            format!("shard {shard} has no control before its first case, or none after its last")
        })?;
        let due = if self.spec.read.is_some() && self.spec.unrecorded.is_none() {
            self.spec.commits.len()
        } else {
            0
        };
        for control in &controls {
            let new = control.commits.last();
            let passed = new.is_none_or(|new| new.ending == Ending::exited(0) && !control.emptied.is_empty());
            let agrees =
                control.commits.iter().map(|run| run.output).eq(first.commits.iter().map(|run| run.output));
            require(control.commits.len() == due && passed && agrees, || {
                format!("a control of shard {shard} did not pass")
            })?;
            self.blind |= control
                .emptied
                .iter()
                .any(|run| Some((run.ending, run.output)) == new.map(|new| (new.ending, new.output)));
        }
        Ok(first.clone())
    }

    fn case(&mut self, case: &Case, row: &Observation, control: &Control) -> Result {
        require(row.id == case.id, || format!("the row in its place is {}", row.id))?;
        require(self.spec.unrecorded.is_none(), || "a record with gaps has no states".into())?;
        legal::check(&self.builder.record, case)?;
        require(row.writer.is_some() == case.failing.is_some(), || {
            "the writer runs again only if a call fails".into()
        })?;
        let mut found = None;
        if case.failing.is_none() {
            let state = self.builder.build(case.at, Some(case))?;
            require(digest(&state) == row.state, || {
                format!("its state is {}, and the record gives {}", row.state, digest(&state))
            })?;
            found = self.files.as_ref().map(|files| files.found(&state));
            self.built += 1;
        }
        let runs = classify::acceptable_runs(&control.commits);
        require(row.reader.is_some() == self.spec.read.is_some(), || {
            "the reader's run is not as the plan says".into()
        })?;
        let found = found
            .or(row.reader.as_ref().map(|run| classify::found_by_reader(run, &runs)))
            .unwrap_or(row.found);
        require(found == row.found, || format!("it is said to hold {:?}, and holds {found:?}", row.found))?;
        let acceptable: Vec<_> = match &self.files {
            Some(files) => files.commits.iter().map(Option::is_some).collect(),
            None => runs.iter().map(Option::is_some).collect(),
        };
        let outcome = classify::outcome(case, row, &self.spec.commits, &acceptable);
        require(outcome == row.outcome, || {
            format!("its outcome is {}, and what was observed gives {}", row.outcome.name(), outcome.name())
        })?;
        *self.outcomes.entry((case.fault, outcome)).or_default() += 1;
        Ok(())
    }

    fn summary(&self) -> Result {
        let counts = |faults: &[Fault]| {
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
        };
        let all = counts(&Fault::ALL);
        let findings = self.outcomes.iter().filter(|((_, outcome), _)| self.spec.fail_on.contains(outcome));
        let findings = findings.map(|(_, count)| count).sum();
        let verdict = match all {
            _ if findings > 0 => Verdict::Fail,
            Counts { wrong: 1.., .. } | Counts { unreadable: 1.., .. } => Verdict::Fail,
            Counts { no_answer: 0, .. } if !self.blind && all.old + all.new + all.lost + all.crash > 0 => {
                Verdict::Pass
            }
            _ => Verdict::Unknown,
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
            faults: self.spec.faults.iter().map(|&fault| (fault, counts(&[fault]))).collect(),
            findings,
            sampled: self.spec.sampled,
            blind: self.blind,
        };
        require(stored == derived, || {
            format!("summary.json is not what the evidence gives, which is {}", serde_json::json!(derived))
        })
    }
}
