//! Runs one shard of a check: controls, cases, and a control again.

use scathe_engine::pool::{self, Work};
use scathe_engine::recheck::{Askable, Recheck, run_with_recheck};
use scathe_engine::{Evaluation, JobError, Result};
use scathe_evidence::check::{self, Answer, Case, Observation, Outcome, Reply, Sign};
use scathe_evidence::{Doubt, Folder, Journal, Note};
use scathe_process::{Program, Refresh};

use crate::control::{Controls, quote_in_full};
use crate::http::Secrets;
use crate::outcome::classify;
use crate::runner::{Check, Runner};
use crate::verdict;

/// Runs the cases of a shard that are not yet in its journal, and finishes it.
pub fn run_shard(
    folder: &Folder,
    journal: Journal,
    secrets: &Secrets,
    evaluation: &Evaluation,
) -> Result<()> {
    let check = Check::open(folder, Program::frozen, secrets, evaluation)?;
    let controls = Controls::run(&check)?;
    run_with_recheck(journal, evaluation, |journal, unrepeatable| {
        controls.record(journal)?;
        let work = ShardWork { controls: &controls, recheck: Recheck::new(check.confirms(), unrepeatable) };
        pool::run(&work, check::cases(folder)?, journal, evaluation, || Ok(()))?;
        controls.close(journal)
    })
}

/// Puts a case to the validator, and classifies the answer.
pub fn observe(controls: &Controls, runner: &mut Runner, case: &Case) -> Result<Observation> {
    let is_accepted = |answer: &Answer| answer.reply == Reply::Accepted;
    let vouched = case.control.is_none_or(|index| controls.answers.get(index).is_some_and(is_accepted));
    // A control's own case is not sent again, since a server may refuse duplicates.
    let as_control = controls.check.spec.controls.iter().position(|sample| sample.file == case.file);
    let mut answer = match as_control {
        _ if case.skipped => None,
        Some(index) => Some(controls.answers[index].clone()),
        None if case.reason == "duplicate" => Some(runner.ask_duplicate(&case.file)?),
        None => Some(runner.ask(&case.file)?),
    };
    if as_control.is_none()
        && let Some(answer) = &mut answer
        && is_accepted(answer)
        && controls.unclear.covers(answer, &runner.latest)
    {
        answer.sign = Some(Sign::Unclear);
        answer.reply = Reply::NoAnswer;
        answer.matched = None;
        quote_in_full(answer, &runner.latest);
    }
    let outcome = classify(&controls.check.spec, case, answer.as_ref(), vouched);
    Ok(Observation { id: case.id.clone(), answer, vouched, outcome })
}

struct ShardWork<'a> {
    controls: &'a Controls<'a>,
    recheck: Recheck<(Outcome, Reply)>,
}

struct CaseRunner<'a> {
    controls: &'a Controls<'a>,
    runner: Runner<'a>,
    previous: Option<Case>,
}

fn reply(row: &Observation) -> Option<Reply> {
    row.answer.as_ref().map(|answer| answer.reply)
}

fn hit_memory_limit(answer: &Answer) -> bool {
    answer.reply == Reply::Crash && answer.notes.contains(&Note::MemoryLimit)
}

impl Askable for CaseRunner<'_> {
    type Case = Case;
    type Answer = Observation;
    type Group = (Outcome, Reply);

    fn ask(&mut self, case: &Case) -> Result<Observation> {
        observe(self.controls, &mut self.runner, case)
    }

    fn refresh(&mut self) {
        self.runner.refresh(Refresh::Next);
    }

    fn agree(one: &Observation, other: &Observation) -> bool {
        reply(one) == reply(other)
    }

    fn hit_memory_limit(row: &Observation) -> bool {
        row.answer.as_ref().is_some_and(hit_memory_limit)
    }

    fn is_finding(&self, row: &Observation) -> bool {
        verdict::is_finding(row.outcome)
    }

    fn group(&self, row: &Observation) -> Option<(Outcome, Reply)> {
        Some((row.outcome, reply(row)?))
    }
}

impl<'a> Work for ShardWork<'a> {
    type Case = Case;
    type Runner = CaseRunner<'a>;
    type Done = Observation;

    fn start(&self) -> Result<CaseRunner<'a>> {
        let mut runner = self.controls.runner()?;
        if self.recheck.needs_fresh_workers() {
            runner.refresh(Refresh::Always);
        }
        Ok(CaseRunner { controls: self.controls, runner, previous: None })
    }

    fn run(&self, state: &mut CaseRunner, index: u64, case: Case) -> Result<Observation> {
        let previous = state.previous.take();
        let checked = self.recheck.run(state, index, &case, previous.as_ref())?;
        let mut row = checked.answer;

        // A worker that a file has broken refuses all that follows, and each refusal would count as right.
        if self.recheck.reuses_workers() && reply(&row) == Some(Reply::Refused) {
            let control = state.runner.ask(&self.controls.accepted().file)?;
            if control.reply != Reply::Accepted && !hit_memory_limit(&control) {
                return Err(JobError::Unrepeatable(index));
            }
        }

        if let Some(mut answer) = row.answer.take() {
            if checked.showed_state {
                answer.notes.push(Note::DependsOnState);
            }
            if checked.is_unsteady {
                answer.doubt = Some(Doubt::Unsteady);
                answer.reply = Reply::NoAnswer;
                row.outcome = Outcome::NoAnswer;
            }

            let replies = &self.controls.check.replies;
            let needs_a_reason = verdict::is_finding(row.outcome)
                || matches!(row.outcome, Outcome::NoAnswer | Outcome::Unproven);
            if needs_a_reason && answer.reply != Reply::Accepted {
                replies.quote(&case.file, &answer);
            }
            row.answer = Some(replies.to_store(&case.file, answer));
        }
        log::debug!("{}: {}", case.id, row.outcome.name());
        state.previous = Some(case);
        Ok(row)
    }

    fn weight(_: &Observation) -> usize {
        0
    }

    fn record(&self, journal: &mut Journal, row: Observation) -> Result<()> {
        Ok(journal.append_case([row])?)
    }
}
