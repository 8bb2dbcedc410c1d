//! Runs one shard. Each thread judges an untouched response before any of its variants.

use scathe_engine::pool::{self, Work};
use scathe_engine::recheck::{Askable, Recheck, run_with_recheck};
use scathe_engine::{Evaluation, Result};
use scathe_evidence::mutate::{Judgement, Observation, Outcome};
use scathe_evidence::{Doubt, EvidenceError, Folder, Journal, Note};
use scathe_process::Program;
use scathe_text::{Flag, message};

use crate::answer::put_in_doubt;
use crate::asking::Worker;
use crate::outcome::classify;
use crate::plan::{PlannedCase, cases};
use crate::validator::{Runners, Validator};

/// The disk space that a row takes. That is mostly its hash, since the rest compresses to nearly nothing.
const BYTES_A_ROW: u64 = 64;

/// Runs the cases of a shard that are not yet in its journal, and finishes it.
pub fn run_shard(folder: &Folder, journal: Journal, evaluation: &Evaluation) -> Result<()> {
    let validator = Validator::open(folder, Program::frozen, evaluation)?;
    let needed = (journal.remaining().end - journal.remaining().start).saturating_mul(BYTES_A_ROW);
    EvidenceError::need_room(folder.path(), needed, message! { "put " (Flag::Out) " on another disk" })?;
    run_with_recheck(journal, evaluation, |journal, unrepeatable| {
        let recheck = Recheck::new(validator.warm().map(|spec| spec.tuning.confirm), unrepeatable);
        let work = ShardWork { validator: &validator, evaluation, recheck };
        pool::run(&work, cases(folder)?, journal, evaluation, || Ok(()))
    })
}

struct ShardWork<'a> {
    validator: &'a Validator,
    evaluation: &'a Evaluation<'a>,
    recheck: Recheck<Outcome>,
}

struct CaseRunner<'a> {
    validator: &'a Validator,
    runners: Runners<'a>,
    usual_worker: Worker,
    next_worker: Worker,
    previous: Option<PlannedCase>,
}

impl Askable for CaseRunner<'_> {
    type Case = PlannedCase;
    type Answer = Observation;
    type Group = Outcome;

    fn ask(&mut self, (record, case): &PlannedCase) -> Result<Observation> {
        let worker = std::mem::replace(&mut self.next_worker, self.usual_worker);
        self.runners.observe(record, &record.cases[*case], worker)
    }

    fn refresh(&mut self) {
        self.next_worker = Worker::Fresh;
    }

    fn agree(one: &Observation, other: &Observation) -> bool {
        one.judged.outcome == other.judged.outcome
    }

    fn hit_memory_limit(row: &Observation) -> bool {
        let answer = row.judged.answer.as_ref().unwrap_or(&row.judged.baseline);
        answer.doubt == Some(Doubt::MemoryLimit)
    }

    fn is_finding(&self, row: &Observation) -> bool {
        self.validator.warm().is_some_and(|spec| spec.fail_on.contains(&row.judged.outcome))
    }

    fn group(&self, row: &Observation) -> Option<Outcome> {
        Some(row.judged.outcome)
    }
}

impl<'a> Work for ShardWork<'a> {
    type Case = PlannedCase;
    type Runner = CaseRunner<'a>;
    type Done = Observation;

    fn start(&self) -> Result<CaseRunner<'a>> {
        let runners = self.validator.start(self.evaluation)?;
        let worker = if self.recheck.needs_fresh_workers() { Worker::Fresh } else { Worker::Warm };
        Ok(CaseRunner {
            validator: self.validator,
            runners,
            usual_worker: worker,
            next_worker: worker,
            previous: None,
        })
    }

    fn run(&self, runner: &mut CaseRunner, index: u64, case: PlannedCase) -> Result<Observation> {
        let previous = runner.previous.take();
        let checked = self.recheck.run(runner, index, &case, previous.as_ref())?;
        let mut row = checked.answer;
        if checked.showed_state {
            row.notes.push(Note::DependsOnState);
        }
        if checked.is_unsteady {
            let planned = &case.0.cases[case.1];
            let (lane, target) = (row.lane(planned), row.target(planned));
            let Judgement { baseline, answer, outcome, origin_value, values, default } = &mut row.judged;
            (*origin_value, *values, *default) = (None, None, None);
            put_in_doubt(answer.as_mut().unwrap_or(baseline), Doubt::Unsteady);
            *outcome = classify(lane, target, baseline, answer.as_ref(), None);
        }
        log::debug!("{}: {}", row.id, row.judged.outcome.name());
        runner.previous = Some(case);
        Ok(row)
    }

    fn weight(_: &Observation) -> usize {
        0
    }

    fn record(&self, journal: &mut Journal, row: Observation) -> Result<()> {
        Ok(journal.append_case([row])?)
    }
}
