//! Verifies the evidence of a `durability` run.

mod classify;
mod commits;
mod items;
mod legal;
mod state;

use std::collections::BTreeMap;
use std::path::PathBuf;

use scathe_evidence::audit::Run;
use scathe_evidence::durability::{
    Call, Case, Control, Counts, Fault, Found, Observation, Outcome, Record, Spec, Summary,
};
use scathe_evidence::{Folder, Pack, Sha256, Shard, Verdict};

use self::classify::{Files, Place, tell_the_same, was_reported, went_well};
use self::items::Items;
pub(crate) use self::state::{Disk, FolderState, StateEntry};
use self::state::{StateBuilder, digest};
use crate::mismatch::{Result, shown};
use crate::{Mismatch, Verified};

/// The rules that differ between format versions.
pub(crate) struct Rules {
    /// Refuses a case that loses what no power cut could. The disk is that on which the calls begin.
    pub check_losses: fn(&[Call], &Disk, &Case) -> Result,
    /// Refuses commits between the start and the end that the writer did not report.
    pub check_commits: fn(&Folder, &Spec, &[Call]) -> Result,
    /// Says of each commit, by the reader's run on it, whether it does not count.
    pub halfway_runs: fn(&[Run]) -> Vec<bool>,
    /// Without a reader: the paths that are judged, given the old state and the new.
    pub judged_paths: fn(&Spec, &FolderState, &FolderState) -> Vec<PathBuf>,
    /// Whether a commit does not count, by what such a path holds then, and at the two ends.
    pub is_halfway: fn(Option<&StateEntry>, [Option<&StateEntry>; 2]) -> bool,
    /// Whether modes are part of a state.
    pub counts_modes: bool,
    /// Whether a PASS needs a case of each fault.
    pub tries_each_fault: bool,
    /// Whether a writer that runs out of time after a failed call has given no answer.
    pub doubts_timeouts: bool,
    /// Whether old content is told from equal content that was yet to be written.
    pub knows_place: bool,
}

pub(crate) const TODAY: Rules = Rules {
    check_losses: legal::check_losses,
    check_commits: commits::check_commits,
    halfway_runs: |runs| vec![false; runs.len()],
    judged_paths: classify::judged_paths,
    is_halfway: |_, _| false,
    counts_modes: true,
    tries_each_fault: true,
    doubts_timeouts: true,
    knows_place: true,
};

/// Builds every state again from the record, classifies every observation again, and counts them again.
pub(crate) fn verify(folder: &Folder, rules: &Rules, verified: &mut Verified) -> Result {
    let spec: Spec = folder.spec()?;
    let mut checker = Checker::open(folder, &spec, rules)?;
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

/// Refuses commits that do not lead in order from the start to the end.
fn check_order(spec: &Spec, calls: &[Call]) -> Result {
    let [first, between @ .., last] = &spec.commits[..] else {
        return Err(Mismatch::Found("the plan has no start and end".into()));
    };
    let is_in_order = spec.commits.is_sorted_by_key(|commit| commit.at) && between.len() < Spec::MOST_COMMITS;
    ensure!(
        is_in_order && first.at == 0 && last.at as usize == calls.len(),
        "the plan has a commit where the writer printed no line"
    );
    Ok(())
}

struct Checker<'a> {
    folder: &'a Folder,
    spec: &'a Spec,
    rules: &'a Rules,
    record: Record,
    start: Disk,
    builder: StateBuilder<'a>,
    /// What states are compared with, in a plan that has no reader.
    files: Option<Files>,
    blind: bool,
    /// How many states were built again.
    built: u64,
    outcomes: BTreeMap<(Fault, Outcome), u64>,
}

/// What a shard's rows are judged by.
struct ShardControl {
    /// The reader's run on each commit.
    runs: Vec<Run>,
    /// For each commit, whether it does not count.
    halfway: Vec<bool>,
    writer_repeats: bool,
    /// What the commits say of each item, and where the outputs are kept, if the plan has items.
    items: Option<(Items, Pack)>,
}

impl<'a> Checker<'a> {
    fn open(folder: &'a Folder, spec: &'a Spec, rules: &'a Rules) -> Result<Self> {
        let record = Record::read(folder)?;
        let calls = &record.calls;
        check_order(spec, calls)?;
        (rules.check_commits)(folder, spec, calls)?;

        let mut builder = StateBuilder::open(folder, spec, rules.counts_modes)?;
        let start = Disk::starting(&record.tree, spec);
        let old = builder.list(&start)?;
        let new = builder.list(&start.after(calls, calls.len() as u32, None))?;
        let is_whole = spec.unrecorded.is_none();
        ensure!(
            !is_whole || digest(&new) == spec.left,
            "the record does not give the folder that the writer left"
        );

        let mut files = None;
        if spec.read.is_none() {
            let files = files.insert(Files::new((rules.judged_paths)(spec, &old, &new)));
            for commit in &spec.commits {
                files.add_commit(&builder.list(&start.after(calls, commit.at, None))?, [&old, &new], rules);
            }
        }
        let blind = !is_whole || spec.slow_client || files.as_ref().is_some_and(Files::never_change);
        Ok(Self {
            folder,
            spec,
            rules,
            record,
            start,
            builder,
            files,
            blind,
            built: 0,
            outcomes: BTreeMap::new(),
        })
    }

    /// Checks a shard's controls. A resumed shard has those of several runs, which must agree.
    fn control(&mut self, shard: Shard) -> Result<ShardControl> {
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
            let passed = new.is_none_or(|new| went_well(new.ending) && !control.emptied.is_empty());
            let agrees = control
                .commits
                .iter()
                .zip(&first.commits)
                .all(|(one, other)| one.output.sha256 == other.output.sha256);
            ensure!(
                control.commits.len() == due && passed && agrees,
                "a control of shard {shard} did not pass"
            );

            // A reader that says the same of an emptied folder could not show a loss, unless it made the files again.
            let mut unmended =
                control.emptied.iter().enumerate().filter(|(index, _)| !control.remade.contains(index));
            self.blind |= new.is_some_and(|new| unmended.any(|(_, run)| tell_the_same(run, new)));
        }

        let mut items = None;
        if runs_reader && self.spec.has_items() {
            let pack = Pack::open(self.folder, shard)?;
            let outputs = first.commits.iter().map(|run| kept_output(run, &pack)).collect::<Result<_>>()?;
            let between =
                first.between.iter().map(|(at, run)| Ok((*at, kept_output(run, &pack)?.unwrap_or_default())));
            let between = between.collect::<Result<_>>()?;
            let (items, _) = items.insert((Items::new(outputs, self.spec), pack));
            items.add_histories(self.spec, between);
            let unfinished = items.unfinished();
            ensure!(
                first.unfinished_item.as_ref() == unfinished,
                "a control of shard {shard} is wrong about which item was unfinished"
            );
            ensure!(
                first.removed_line.is_none() == items.removed_words.is_empty(),
                "a control of shard {shard} is wrong about whether the writer removes old data"
            );
            ensure!(
                first.unchanged_item.as_ref() == items.unchanged.first().or(items.uncounted()),
                "a control of shard {shard} is wrong about which item never changes"
            );
            self.blind |= unfinished.is_some() || first.unchanged_item.is_some();
        }
        let halfway = match &self.files {
            Some(files) => files.commits.iter().map(Option::is_none).collect(),
            None => (self.rules.halfway_runs)(&first.commits),
        };
        let writer_repeats = controls.iter().all(|control| control.writer_repeats);
        Ok(ShardControl { runs: first.commits.clone(), halfway, writer_repeats, items })
    }

    fn case(&mut self, case: &Case, row: &Observation, control: &ShardControl) -> Result {
        ensure!(row.id == case.id, "the row in its place is {}", row.id);
        ensure!(self.spec.unrecorded.is_none(), "a record with gaps has no states");
        ensure!(row.writer.is_some() == case.failing.is_some(), "the writer runs again only if a call fails");
        let disk = self.disk_of(case)?;

        // After a failing call the state comes from another run of the writer, so it cannot be built again.
        let state = if case.failing.is_none() { Some(self.rebuild(&disk, row)?) } else { None };
        ensure!(row.reader.is_some() == self.spec.read.is_some(), "the reader's run is not as the plan says");
        let first = self.record.first_crash(case);
        let is_own = row.writer.as_ref().is_some_and(|writer| writer.own_content && !control.writer_repeats);
        let found = match (&row.reader, &self.files, &state) {
            (Some(run), _, _) if !is_own => self.found_by_reader(run, first, row, control)?,
            (None, Some(files), Some(state)) => files.found(state, self.place(first, row)),
            _ => row.found,
        };
        ensure!(found == row.found, "it is said to hold {:?}, and holds {found:?}", row.found);

        let outcome = classify::outcome(first, row, self.spec, &control.halfway);
        ensure!(
            outcome == row.outcome,
            "its outcome is {}, and what was observed gives {}",
            row.outcome.name(),
            outcome.name()
        );
        let timed_out = row.writer.as_ref().is_some_and(|writer| writer.ending.timed_out);
        ensure!(
            !(self.rules.doubts_timeouts && timed_out && matches!(outcome, Outcome::Old | Outcome::New)),
            "the writer ran out of time, and that is taken for an answer"
        );
        *self.outcomes.entry((case.fault, outcome)).or_default() += 1;
        Ok(())
    }

    /// Returns the disk that a case leaves, after checking that it could. A second crash follows a first.
    fn disk_of(&self, case: &Case) -> Result<Disk> {
        let crash = |start: &Disk, calls: &[Call], case: &Case| {
            legal::check_form(calls, case)?;
            (self.rules.check_losses)(calls, start, case)?;
            Result::Ok(start.after(calls, case.at, Some(case)))
        };
        match self.record.recovery_of(case) {
            Some(recovery) => {
                crash(&crash(&self.start, &self.record.calls, &recovery.first)?, &recovery.calls, case)
            }
            None => {
                ensure!(case.recovery.is_none(), "it crashes a recovery that the plan does not have");
                crash(&self.start, &self.record.calls, case)
            }
        }
    }

    /// Lists a case's state, and holds the row's digest to it.
    fn rebuild(&mut self, disk: &Disk, row: &Observation) -> Result<FolderState> {
        let state = self.builder.list(disk)?;
        let derived = digest(&state);
        ensure!(derived == row.state, "its state is {}, and the record gives {derived}", row.state);
        self.built += 1;
        Ok(state)
    }

    /// A writer that has run again has no place in the record, unless it was killed at an acknowledgement.
    fn place(&self, first: &Case, row: &Observation) -> Place {
        if self.rules.knows_place && row.writer.as_ref().is_none_or(|writer| writer.is_killed_at_a_line()) {
            Place::of(first, row, &self.spec.commits, &self.record.calls)
        } else {
            Place::UNKNOWN
        }
    }

    fn found_by_reader(
        &self,
        run: &Run,
        first: &Case,
        row: &Observation,
        control: &ShardControl,
    ) -> Result<Found> {
        let place = self.place(first, row);
        let found = classify::found_by_reader(run, &control.runs, &control.halfway, place);
        let Some((items, pack)) = &control.items else { return Ok(found) };
        if found == Found::Nothing {
            return Ok(found);
        }
        let commits = &self.spec.commits;
        let acked: Vec<_> = match &row.writer {
            Some(writer) => writer.items.iter().collect(),
            None => (0..commits.len())
                .filter(|&index| was_reported(index, commits, first, row))
                .flat_map(|index| &commits[index].item)
                .collect(),
        };
        let output = kept_output(run, pack)?.unwrap_or_default();
        let due: Vec<_> = commits.iter().flat_map(|commit| &commit.item).collect();
        let claims_all =
            row.writer.as_ref().is_some_and(|writer| went_well(writer.ending)) && acked.len() == due.len();
        // A writer that skips an item, or takes them in another order, may number them otherwise.
        let has_skipped = acked.iter().zip(&due).any(|(one, other)| one != other);
        let is_known_run = row.writer.is_none()
            || (control.writer_repeats && !(has_skipped && items.is_renumbered(&output)));
        let found = items.found(&output, &acked, is_known_run, place.reached);
        let has_claimed_all = if row.writer.is_some() { is_known_run && claims_all } else { first.exited };
        Ok(match found {
            Found::Commit(_) if has_claimed_all && !items.is_last(&output) => Found::Lacking,
            Found::Commit(_) if row.writer.is_none() => {
                items.found_by_history(&output, &acked, place.calls).unwrap_or(found)
            }
            _ => found,
        })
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
        let can_fail = self.record.calls.iter().any(|call| call.step_kind().is_some());
        let is_due = |fault| {
            self.rules.tries_each_fault && self.spec.unrecorded.is_none() && (fault != Fault::Io || can_fail)
        };
        let untried: Vec<_> = self
            .spec
            .faults
            .iter()
            .copied()
            .filter(|&fault| is_due(fault) && self.counts(&[fault]).total() == 0)
            .collect();
        let verdict = if findings > 0 || all.wrong > 0 || all.unreadable > 0 {
            Verdict::Fail
        } else if judged > 0 && all.no_answer == 0 && !self.blind && untried.is_empty() {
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
            untried,
        };
        ensure!(
            stored == derived,
            "summary.json is not what the evidence gives, which is {}",
            shown(&derived)
        );
        Ok(())
    }

    fn describe(&self, Verified { checked, trusted }: &mut Verified) {
        let calls = self.record.calls.len();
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
        if self.spec.server.is_some() {
            trusted.push("what the server showed before it was killed, and when it replied".into());
        }
        trusted.push("the choice of states, which the anchor fixes".into());
    }
}

/// Returns the output of a run that succeeded, which the evidence must keep where items are judged.
fn kept_output(run: &Run, pack: &Pack) -> Result<Option<Vec<u8>>> {
    if !went_well(run.ending) {
        return Ok(None);
    }
    let output = run.output.blob.map(|blob| pack.read(blob)).transpose()?;
    ensure!(output.as_deref().map(Sha256::of) == run.output.sha256, "the reader's output is not kept");
    Ok(output)
}
