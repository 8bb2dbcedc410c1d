//! Runs one shard of a check: controls, cases, and a control again.

use scathe_engine::limits::Needs;
use scathe_engine::pool::{self, Work};
use scathe_engine::recheck::{Askable, Recheck, run_with_recheck};
use scathe_engine::report::doubt;
use scathe_engine::{Evaluation, JobError, Result};
use scathe_evidence::check::{self, Answer, Case, Control, Facts, Observation, Outcome, Reply, Sample, Sign};
use scathe_evidence::{Doubt, Folder, Journal, Note};
use scathe_process::{Program, Refresh};
use scathe_text::{Flag, Message, ask, message};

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
    let opened = Opened::run(&check)?;
    run_with_recheck(journal, evaluation, |journal, unrepeatable| {
        for (control, answer) in opened.answers.iter().cloned().enumerate() {
            let answer = check.replies.to_store(&check.spec.controls[control].file, answer);
            journal.append_control(&Control { control, closing: false, answer })?;
        }
        let work = ShardWork { opened: &opened, recheck: Recheck::new(check.confirms(), unrepeatable) };
        pool::run(&work, check::cases(folder)?, journal, evaluation, || Ok(()))?;
        opened.close(journal)
    })
}

/// A check whose controls have run, and of which at least one was accepted.
pub(super) struct Opened<'a> {
    check: &'a Check<'a>,
    /// One for each of the plan's controls.
    answers: Vec<Answer>,
    /// The first that was accepted, with its index.
    accepted: (usize, &'a Sample),
    needs: Needs,
    renames: bool,
}

impl<'a> Opened<'a> {
    pub fn run(check: &'a Check) -> Result<Self> {
        let samples = &check.spec.controls;
        let mut runner = check.runner(None)?;
        let mut answers = Vec::new();
        for sample in samples {
            // A control's answer is also that of its own case, so it must owe nothing to the one before.
            runner.refresh(Refresh::Next);
            let answer = runner.ask_control(&sample.file)?;
            // With no server there, each further control would only wait as long again.
            if answers.is_empty() && matches!(answer.facts, Facts::TimedOut | Facts::NoConnection) {
                return Err(failure(check, sample, &answer));
            }
            if let Some(why) = answer.stored.as_ref().and_then(|stored| stored.failure.as_ref()) {
                let name = &sample.file.name;
                return Err(JobError::Control(message! {
                    "the undamaged {name:?} was accepted, but could not be fetched back: {why}; mend that "
                    "request"
                }));
            }
            answers.push(answer);
        }
        let accepted = answers.iter().position(|answer| answer.reply == Reply::Accepted);
        match (accepted, samples.first().zip(answers.first())) {
            (Some(index), _) => {
                let Runner { needs, renames, .. } = runner;
                Ok(Self { check, accepted: (index, &samples[index]), answers, needs, renames })
            }
            (None, Some((sample, answer))) => Err(failure(check, sample, answer)),
            (None, None) => Err(check.folder.invalid("plan.json", "has no control").into()),
        }
    }

    pub fn runner(&self) -> Result<Runner<'a>> {
        let mut runner = self.check.runner(Some(&self.needs))?;
        runner.renames = self.renames;
        Ok(runner)
    }

    pub fn observe(&self, runner: &mut Runner, case: &Case) -> Result<Observation> {
        let is_accepted = |answer: &Answer| answer.reply == Reply::Accepted;
        let vouched = case.control.is_none_or(|index| self.answers.get(index).is_some_and(is_accepted));
        // A control's own case is not sent again, since a server may refuse duplicates.
        let as_control = self.check.spec.controls.iter().position(|sample| sample.file == case.file);
        let answer = match as_control {
            _ if case.skipped => None,
            Some(index) => Some(self.answers[index].clone()),
            None if case.reason == "duplicate" => Some(runner.ask_duplicate(&case.file)?),
            None => Some(runner.ask(&case.file)?),
        };
        let outcome = classify(&self.check.spec, case, answer.as_ref(), vouched);
        Ok(Observation { id: case.id.clone(), answer, vouched, outcome })
    }

    /// A failure here is sealed, not thrown away: the rows show which file stopped the validator.
    fn close(&self, journal: &mut Journal) -> Result<()> {
        let mut runner = self.runner()?;
        let (control, sample) = self.accepted;
        for file in [&sample.file].into_iter().chain(&sample.spare) {
            let answer = runner.ask_control(file)?;
            let may_be_a_duplicate = answer.reply == Reply::Refused || answer.sign == Some(Sign::Conflict);
            if answer.reply != Reply::Accepted {
                self.check.replies.quote(file, &answer);
            }
            let answer = self.check.replies.to_store(file, answer);
            journal.append_control(&Control { control, closing: true, answer })?;
            if !may_be_a_duplicate {
                break;
            }
        }
        Ok(())
    }
}

struct ShardWork<'a> {
    opened: &'a Opened<'a>,
    recheck: Recheck<(Outcome, Reply)>,
}

struct CaseRunner<'a> {
    opened: &'a Opened<'a>,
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
        self.opened.observe(&mut self.runner, case)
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
        let mut runner = self.opened.runner()?;
        if self.recheck.needs_fresh_workers() {
            runner.refresh(Refresh::Always);
        }
        Ok(CaseRunner { opened: self.opened, runner, previous: None })
    }

    fn run(&self, state: &mut CaseRunner, index: u64, case: Case) -> Result<Observation> {
        let previous = state.previous.take();
        let checked = self.recheck.run(state, index, &case, previous.as_ref())?;
        let mut row = checked.answer;
        // A worker that a file has broken refuses all that follows, and each refusal would count as right.
        if self.recheck.reuses_workers() && reply(&row) == Some(Reply::Refused) {
            let control = state.runner.ask(&self.opened.accepted.1.file)?;
            if control.reply != Reply::Accepted && !hit_memory_limit(&control) {
                return Err(JobError::Unrepeatable(index));
            }
        }
        if let Some(answer) = &mut row.answer {
            answer.notes.extend(checked.showed_state.then_some(Note::DependsOnState));
            if checked.is_unsteady {
                answer.doubt = Some(Doubt::Unsteady);
                answer.reply = Reply::NoAnswer;
                row.outcome = Outcome::NoAnswer;
            }
        }
        if let Some(answer) = row.answer.take() {
            let replies = &self.opened.check.replies;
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

fn failure(check: &Check, sample: &Sample, answer: &Answer) -> JobError {
    let remedy = match answer.facts {
        _ if let Some(doubt) = answer.doubt => doubt::remedy(doubt),
        _ if let Some(sign) = answer.sign => remedy_for(sign),
        _ if answer.refused_in_words => "its words match a --refuse-if pattern; narrow that".into(),
        Facts::Status(401 | 403 | 407) => message! {
            "pass the login with " (Flag::Header.placeholder("'Authorization: ...'"))
        },
        Facts::Status(429) => "wait, or raise the server's rate limit".into(),
        Facts::Status(404 | 405) => message! { "check " (Flag::Url) " and " (Flag::Method) },
        Facts::Status(200..=399) => message! {
            "no redirect is followed; give the final URL, or if this means success "
            (ask("pass", Flag::AcceptLocation)) " or " (Flag::AcceptStatus)
        },
        Facts::Status(_) => message! {
            "check " (Flag::Field) ", " (Flag::Form) " or " (Flag::Raw) ", and that the server allows this "
            "format and size"
        },
        Facts::TimedOut => message! { "check the server, or raise " (Flag::Timeout) },
        Facts::NoConnection => message! { "check " (Flag::Url) ", and that the server is running" },
        Facts::Process(ending) if ending.timed_out => message! { "raise " (Flag::Timeout) },
        Facts::Process(_) => message! {
            "check the command and that it allows this format and size, or " (ask("pass", Flag::OkExit))
        },
    };
    let said: String = check.replies.to_show(answer).lines().map(|line| format!("\n    {line}")).collect();
    JobError::Control(message! {
        "the validator did not accept the undamaged " (format!("{:?}", sample.file.name)) " ("
        (answer.facts.to_string()) "), so its refusals would prove nothing; " (remedy) "{said}"
    })
}

fn remedy_for(sign: Sign) -> Message {
    match sign {
        Sign::ReturnedRefusal | Sign::ReturnedUndetermined => {
            "check that the function allows this format and size".into()
        }
        Sign::Bug => "it crashed, panicked or tripped a sanitizer on a whole file; mend that first".into(),
        Sign::Throttled => "wait, or raise the server's rate limit".into(),
        Sign::Conflict => message! {
            "it seems to have these bytes already; empty its store, or generate with another " (Flag::Seed)
        },
        Sign::LoginPage => message! {
            "it asks for a login; pass a cookie with " (Flag::Header) ", or check the " ["login"] " of a "
            (Flag::Flow)
        },
        Sign::AcceptedLocation | Sign::RefusedLocation | Sign::OtherLocation => message! {
            "check " (Flag::AcceptLocation) " and " (Flag::RefuseIfLocation)
        },
        Sign::Unfinished => "mend that request of the flow".into(),
    }
}
