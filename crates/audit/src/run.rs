//! Runs one shard of an audit: control, cases, and the control again.

use std::cmp::Ordering;
use std::sync::{Once, OnceLock};

use scathe_engine::pool::{self, Work};
use scathe_engine::recheck::{self, Askable, Checked, Recheck, Sample, run_or_start_again, tell_of_state};
use scathe_engine::rules::Rules;
use scathe_engine::{Evaluation, JobError, Result};
use scathe_evidence::audit::{Case, Guard, Outcome, baseline_name};
use scathe_evidence::{At, Confirm, Extent, Folder, Journal, Note};
use scathe_process::{Obstacle, Program, Refresh};

use crate::calibration::Calibration;
use crate::control::Controls;
use crate::diagnosis::require_same;
use crate::frozen::{Audit, Setup};
use crate::intermittent::Intermittent;
use crate::keep::{KeptRow, keep};
use crate::lineup::{Health, Lineup};
use crate::observe::{Observed, Observer};
use crate::room::{check_room, check_scratch_room};
use crate::served;
use crate::shown::ShownFindings;
use crate::snapshots;
use crate::verdict;

/// A warm worker reads the undamaged file again after this many cases, to show that it still can.
const CASES_BETWEEN_CANARIES: u64 = 64;

/// Runs the cases of a shard that are not yet in its journal, and finishes it.
pub fn run_shard(folder: &Folder, setup: Setup, journal: Journal, evaluation: &Evaluation) -> Result<()> {
    let audit = Audit::open(folder, setup, Program::frozen, evaluation)?;
    check_scratch_room(&audit, 1, 0)?;
    let evaluation = &scathe_engine::server::limit_jobs(audit.service.as_deref(), evaluation);

    let may_snapshot = snapshots::are_allowed(&audit);
    let explain = || {
        if may_snapshot {
            log::debug!(
                "a snapshot and a fresh process disagreed, so every case runs again in a fresh process"
            )
        } else {
            tell_of_state(evaluation)
        }
    };
    let stray = OnceLock::new();
    let wrong_in_fork = OnceLock::new();
    run_or_start_again(journal, explain, |journal, unrepeatable| {
        let (mut controls, mut calibration) = Controls::open(&audit, journal.shard())?;
        if controls.saw_state && unrepeatable.is_none() {
            return Err(JobError::Unrepeatable(journal.remaining().start));
        }
        if audit.spec.tuning.confine && !controls.is_confined() {
            evaluation.tell(
                "note: this kernel is too old to keep all of the reader's writes inside its scratch folder",
            );
        }
        if let Some(path) = calibration.settings.reader.obstacles.iter().find_map(Obstacle::original) {
            evaluation.tell(format!(
                "note: {}; the reader got past that",
                scathe_engine::rules::original_write(path)
            ));
        }
        check_room(&audit, &calibration, journal, evaluation.jobs)?;
        publish_baseline(&audit, &calibration)?;
        record(&mut controls, journal)?;

        calibration.settings.snapshots = may_snapshot && unrepeatable.is_none();
        let work = ShardWork {
            audit: &audit,
            calibration: &calibration,
            evaluation,
            recheck: Recheck::new(
                audit.reader.capabilities().keeps_state.then_some(audit.spec.tuning.confirm),
                if may_snapshot { None } else { unrepeatable },
            ),
            forks: Sample::default(),
            told_snapshot: Once::new(),
            stray: &stray,
            wrong_in_fork: &wrong_in_fork,
            intermittent: Intermittent::default(),
            shown: ShownFindings::new(&audit.regions),
            told_blocked_write: Once::new(),
        };
        let mut repeated = false;
        // A clock in the output should stop a long run after a second, not at its end.
        pool::run(&&work, audit.spec.cases(folder, &audit.regions)?, journal, evaluation, || {
            if !repeated && controls.until_next_second().is_zero() {
                repeated = true;
                controls.repeat(&calibration.baseline.content)?;
            }
            Ok(())
        })?;
        controls.close(&calibration.baseline.content, evaluation)?;
        record(&mut controls, journal)
    })
}

fn record(controls: &mut Controls, journal: &mut Journal) -> Result<()> {
    let after_cases = journal.recorded();
    for mut control in controls.passed.drain(..) {
        control.after_cases = after_cases;
        journal.append_control(&control)?;
    }
    Ok(())
}

/// Every run and every shard must have seen the same clean output.
fn publish_baseline(audit: &Audit, calibration: &Calibration) -> Result<()> {
    let name = baseline_name(audit.folder);
    let baseline = &calibration.baseline.content;
    audit.folder.write_once(name, |file| baseline.copy_range(0..baseline.len, file))?;
    require_same(audit, &Extent::of(audit.folder.file(name)?).at(audit.folder.path())?, baseline)
}

/// What the threads of one shard share.
struct ShardWork<'a> {
    audit: &'a Audit<'a>,
    calibration: &'a Calibration,
    evaluation: &'a Evaluation<'a>,
    recheck: Recheck<LikeAnswers>,
    /// Picks the answers of snapshots that a fresh process must repeat. Refusals differ by their exit code.
    forks: Sample<(Option<LikeAnswers>, Option<i32>, Vec<&'static str>)>,
    told_snapshot: Once,
    /// A case whose finding not even the snapshot repeated. The reader was unsteady, whatever the fresh pass shows.
    stray: &'a OnceLock<u64>,
    /// A case with wrong data in a snapshot and none in a fresh process. The reader may be wrong in some starts.
    wrong_in_fork: &'a OnceLock<u64>,
    intermittent: Intermittent,
    shown: ShownFindings<'a>,
    told_blocked_write: Once,
}

/// Answers are sampled for a second run by what they have in common.
#[derive(PartialEq, Eq, Hash)]
struct LikeAnswers {
    outcome: Outcome,
    signal: Option<i32>,
    has_died: bool,
    /// A wrong output's length beside the right one's.
    length: Option<Ordering>,
}

/// One thread: it observes cases, and checks that their answers repeat.
struct CaseRunner<'a> {
    work: &'a ShardWork<'a>,
    observer: Observer<'a>,
    /// The latest case of a warm worker, with its index.
    previous: Option<(u64, Case)>,
    /// The cases since a warm worker last read the undamaged file.
    unchecked: u64,
    /// The latest case that a snapshot answered.
    forked: Option<u64>,
}

impl Askable for CaseRunner<'_> {
    type Case = Case;
    type Answer = Observed;
    type Group = LikeAnswers;

    fn ask(&mut self, case: &Case) -> Result<Observed> {
        served::observe(&mut self.observer, case)
    }

    fn refresh(&mut self) {
        self.observer.lineup.reader.executor.refresh(Refresh::Next);
        self.observer.forget_probes();
    }

    /// Wrong output need not be wrong in the same way: a reader may print memory that it never set.
    fn agree(one: &Observed, other: &Observed) -> bool {
        one.row.outcome == other.row.outcome && one.row.has_died() == other.row.has_died()
    }

    fn hit_memory_limit(answer: &Observed) -> bool {
        answer.row.outcome == Outcome::Crash && answer.row.notes.contains(&Note::MemoryLimit)
    }

    /// A silent error decides the verdict, even where it does not decide the exit code.
    fn is_finding(&self, answer: &Observed) -> bool {
        answer.row.outcome == Outcome::SilentError || verdict::is_finding(&self.work.audit.spec, &answer.row)
    }

    fn group(&self, answer: &Observed) -> Option<LikeAnswers> {
        let reader = answer.row.reader.as_ref()?;
        let right_len = self.work.calibration.baseline.content.len;
        let length = answer.row.difference.as_ref().map(|_| reader.output.bytes.cmp(&right_len));
        Some(LikeAnswers {
            outcome: answer.row.outcome,
            signal: reader.ending.signal,
            has_died: answer.row.has_died(),
            length,
        })
    }

    fn repeats(&self, index: u64, case: &Case, answer: &Observed) -> u32 {
        // The other rules start one process for each observation.
        if self.work.audit.method.rules != Rules::Current || !self.is_finding(answer) {
            return 0;
        }
        // That such a reader's wrong data does not repeat is known, and takes nothing from it.
        if answer.row.outcome == Outcome::SilentError && self.work.intermittent.is_established() {
            return 0;
        }
        self.work.shown.repeats(index, case, &answer.row)
    }

    fn check_worker(&mut self) -> Result<()> {
        let Some((index, previous)) = self.previous.clone() else { return Ok(()) };
        if std::mem::take(&mut self.unchecked) == 0 {
            return Ok(());
        }
        let baseline = &self.work.calibration.baseline;
        let state = JobError::Unrepeatable(index);
        match self.observer.lineup.health(baseline)? {
            // A worker that leaks reaches the limit on one file or another, and its answers were still its own.
            Health::Sound | Health::OutOfMemory => return Ok(()),
            Health::Failed => return Err(state),
            Health::WrongOutput => {}
        }
        // That is state if it lasts, or if it follows the same case in a new worker.
        if self.observer.lineup.health(baseline)? == Health::Sound {
            self.refresh();
            self.ask(&previous)?;
            if self.observer.lineup.health(baseline)? == Health::Sound {
                return Err(JobError::Control(
                    "the reader is unsteady: one of its outputs for the undamaged file differed from the others, so damage cannot be told from noise. Make the reader repeatable.".into(),
                ));
            }
        }
        Err(state)
    }
}

impl CaseRunner<'_> {
    fn run_reader(&mut self, index: u64, case: &Case) -> Result<Observed> {
        let work = self.work;
        let previous = self.previous.as_ref().map(|(_, case)| case.clone());
        let answer = self.ask(case)?;
        let was_wrong =
            answer.row.outcome == Outcome::SilentError || work.wrong_in_fork.get() == Some(&index);
        let checked = if answer.is_from_snapshot() {
            self.check_fork(index, case, answer)?
        } else {
            work.recheck.check(self, index, case, previous.as_ref(), answer)?
        };
        let mut observed = checked.answer;
        let mut is_unsteady = checked.is_unsteady || work.stray.get() == Some(&index);
        if was_wrong && (is_unsteady || observed.row.outcome != Outcome::SilentError) {
            // The pursuit overwrites the streams of the answer at hand.
            for ran in observed.reader.iter_mut().chain(&mut observed.decoder) {
                self.observer.lineup.reader.preserve(ran)?;
            }
            if let Some(wrong) = work.intermittent.pursue(&mut self.observer, case)? {
                observed = wrong;
                is_unsteady = false;
            }
        }
        if is_unsteady {
            observed.mark_unsteady();
            work.shown.add_unsteady();
        } else if self.is_finding(&observed) {
            work.shown.add(index, case, &observed.row);
        }
        if checked.showed_state {
            observed.row.notes.push(Note::DependsOnState);
        }
        if let Some(words) = observed.blocked_write() {
            work.told_blocked_write.call_once(|| work.evaluation.tell(format!("note: {words}")));
        }
        Ok(observed)
    }

    /// Has a fresh process repeat a sample of a snapshot's answers, and each finding that may be shown.
    fn check_fork(&mut self, index: u64, case: &Case, answer: Observed) -> Result<Checked<Observed>> {
        let work = self.work;
        work.told_snapshot.call_once(|| {
            log::debug!("cases run in forks of a snapshot, taken at the first look at the file")
        });
        let is_first = self.forked.replace(index).is_none();
        let exit = answer.row.compared().and_then(|run| run.ending.exit);
        let is_sampled = work.forks.picks((self.group(&answer), exit, answer.row.note_names()));
        let is_confirmed = work.audit.spec.tuning.confirm == Confirm::All && self.is_finding(&answer);
        if !is_first && !is_sampled && !is_confirmed && self.repeats(index, case, &answer) == 0 {
            return Ok(Checked { answer, is_unsteady: false, showed_state: false });
        }
        if is_first {
            self.check_snapshots()?;
        }
        snapshots::bypass(&mut self.observer);
        let fresh = work.recheck.run(self, index, case, None)?;
        snapshots::reuse(&mut self.observer);
        if fresh.is_unsteady || !snapshots::agree(&answer.row, &fresh.answer.row) {
            log::debug!("{}: the snapshot's answer did not repeat in a fresh process", case.id);
            if answer.row.outcome == Outcome::SilentError {
                let _ = work.wrong_in_fork.set(index);
            }
            let is_steady = |again: Observed| recheck::agree::<Self>(&answer, &again);
            if self.is_finding(&answer) && !is_steady(self.ask(case)?) {
                let _ = work.stray.set(index);
            }
            return Err(JobError::Unrepeatable(index));
        }
        Ok(fresh)
    }

    /// The control, run through the snapshots if they have answered any case.
    fn check_snapshots(&mut self) -> Result<()> {
        match self.forked {
            Some(index) if !snapshots::pass_control(&mut self.observer)? => {
                Err(JobError::Unrepeatable(index))
            }
            _ => Ok(()),
        }
    }
}

impl<'a> Work for &'a ShardWork<'a> {
    type Case = Case;
    type Runner = CaseRunner<'a>;
    type Done = Vec<KeptRow>;

    fn start(&self) -> Result<CaseRunner<'a>> {
        let mut lineup = Lineup::start(self.audit, &self.calibration.settings)?;
        if self.recheck.needs_fresh_workers() {
            lineup.reader.executor.refresh(Refresh::Always);
        }
        let observer = Observer::new(lineup, self.calibration);
        Ok(CaseRunner { work: self, observer, previous: None, unchecked: 0, forked: None })
    }

    fn run(&self, runner: &mut CaseRunner, index: u64, case: Case) -> Result<Vec<KeptRow>> {
        let mut rows = Vec::new();
        for &guard in &self.audit.spec.guards {
            let observed = match guard {
                Guard::On => runner.observer.observe(&case, guard)?,
                Guard::Off => runner.run_reader(index, &case)?,
            };
            log::debug!("{}: {}", case.id, observed.row.outcome.name());
            rows.push(keep(&runner.observer, &case, observed, rows.first())?);
        }
        if self.recheck.reuses_workers() {
            runner.previous = Some((index, case));
            runner.unchecked += 1;
            if runner.unchecked == CASES_BETWEEN_CANARIES {
                runner.check_worker()?;
            }
        }
        Ok(rows)
    }

    fn finish(&self, mut runner: CaseRunner) -> Result<()> {
        runner.check_snapshots()?;
        runner.check_worker()
    }

    fn weight(rows: &Vec<KeptRow>) -> usize {
        rows.iter().map(KeptRow::weight).sum()
    }

    fn record(&self, journal: &mut Journal, rows: Vec<KeptRow>) -> Result<()> {
        let rows = rows.into_iter().map(|row| row.store(journal)).collect::<Result<Vec<_>>>()?;
        Ok(journal.append_case(rows)?)
    }
}
