//! Runs one shard of a check: controls, cases, and a control again.

use scathe_evidence::check::{self, Answer, Case, Control, Facts, Observation, Reply, Sample};
use scathe_evidence::{Folder, Journal, Note};
use scathe_judge::{Program, Secrets};

use super::asker::{Asker, Check};
use super::outcome::classify;
use crate::error::{CampaignError, Result};
use crate::evaluate::Evaluation;
use crate::limits::Needs;
use crate::pool::{self, Work};

/// Runs the cases of a shard that are not yet in its journal, and finishes it.
pub fn evaluate(
    folder: &Folder,
    mut journal: Journal,
    secrets: &Secrets,
    evaluation: &Evaluation,
) -> Result<()> {
    let check = Check::open(folder, Program::frozen, secrets, evaluation)?;
    let opened = Opened::run(&check)?;
    for (control, answer) in opened.answers.iter().cloned().enumerate() {
        journal.append_control(&Control { control, closing: false, answer })?;
    }
    pool::run(&opened, check::cases(folder)?, &mut journal, evaluation, || Ok(()))?;

    // A failure here is sealed, not thrown away: the rows show which file stopped the validator.
    let (mut asker, (control, sample)) = (opened.start()?, opened.accepted);
    for file in [&sample.file].into_iter().chain(&sample.spare) {
        let answer = asker.ask(file)?;
        let reply = answer.reply;
        journal.append_control(&Control { control, closing: true, answer })?;
        if reply != Reply::Refused {
            break;
        }
    }
    Ok(journal.finish()?)
}

/// A check whose controls have run, and of which at least one was accepted.
pub(super) struct Opened<'a> {
    check: &'a Check<'a>,
    /// One for each of the plan's controls.
    answers: Vec<Answer>,
    /// The first that was accepted, with its index.
    accepted: (usize, &'a Sample),
    needs: Needs,
}

impl<'a> Opened<'a> {
    pub fn run(check: &'a Check) -> Result<Self> {
        let (samples, mut asker, mut answers) = (&check.spec.controls, check.asker(None)?, Vec::new());
        for sample in samples {
            let answer = asker.ask(&sample.file)?;
            // With no server there, each further control would only wait as long again.
            if answers.is_empty() && matches!(answer.facts, Facts::TimedOut | Facts::NoConnection) {
                return Err(failure(sample, &answer));
            }
            answers.push(answer);
        }
        let accepted = answers.iter().position(|answer| answer.reply == Reply::Accepted);
        match (accepted, samples.first().zip(answers.first())) {
            (Some(index), _) => {
                Ok(Self { check, accepted: (index, &samples[index]), answers, needs: asker.needs })
            }
            (None, Some((sample, answer))) => Err(failure(sample, answer)),
            (None, None) => Err(check.folder.invalid("plan.json", "has no control").into()),
        }
    }

    pub fn observe(&self, asker: &mut Asker, case: &Case) -> Result<Observation> {
        let is_accepted = |answer: &Answer| answer.reply == Reply::Accepted;
        let vouched = case.control.is_none_or(|index| self.answers.get(index).is_some_and(is_accepted));
        // A control's own case is not sent again, since a server may refuse duplicates.
        let as_control = self.check.spec.controls.iter().position(|sample| sample.file == case.file);
        let answer = match as_control {
            _ if case.skipped => None,
            Some(index) => Some(self.answers[index].clone()),
            None if self.check.is_warm() => Some(self.ask_warm(asker, case)?),
            None => Some(asker.ask(&case.file)?),
        };
        let outcome = classify(case.expected, answer.as_ref().map(|answer| answer.reply), vouched);
        Ok(Observation { id: case.id.clone(), answer, vouched, outcome })
    }

    /// A worker that an earlier file has broken refuses everything, which would pass for vigilance. So a
    /// refusal stands only if the same worker then accepts a control, and a finding only if a fresh one agrees.
    fn ask_warm(&self, asker: &mut Asker, case: &Case) -> Result<Answer> {
        let warm = asker.ask(&case.file)?;
        let is_finding = classify(case.expected, Some(warm.reply), true).is_finding();
        if !is_finding
            && (warm.reply == Reply::Accepted || asker.ask(&self.accepted.1.file)?.reply == Reply::Accepted)
        {
            return Ok(warm);
        }
        asker.refresh();
        let mut fresh = asker.ask(&case.file)?;
        fresh.notes.extend((fresh.reply != warm.reply).then_some(Note::DependsOnState));
        asker.refresh();
        Ok(fresh)
    }
}

impl<'a> Work for Opened<'a> {
    type Case = Case;
    type Runner = Asker<'a>;
    type Done = Observation;

    fn start(&self) -> Result<Asker<'a>> {
        self.check.asker(Some(self.needs))
    }

    fn run(&self, asker: &mut Asker, _: u64, case: Case) -> Result<Observation> {
        self.observe(asker, &case)
    }

    fn weight(_: &Observation) -> usize {
        0
    }

    fn record(&self, journal: &mut Journal, row: Observation) -> Result<()> {
        Ok(journal.append_case([row])?)
    }
}

fn failure(sample: &Sample, answer: &Answer) -> CampaignError {
    let remedy = match answer.facts {
        _ if answer.refused_in_words => "its words match a --refuse-if pattern; narrow that",
        Facts::Status(401 | 403 | 407) => "pass the login with --header 'Authorization: ...'",
        Facts::Status(429) => "wait, or raise the server's rate limit",
        Facts::Status(404 | 405) => "check --url and --method",
        Facts::Status(200..=399) => {
            "no redirect is followed; give the final URL, or add this status to --accept-status"
        }
        Facts::Status(_) => "check --field, --form or --raw, and that the server allows this format and size",
        Facts::TimedOut => "check the server, or raise --timeout",
        Facts::NoConnection => "check --url, and that the server is running",
        Facts::Process(ending) if ending.timed_out => "raise --timeout",
        Facts::Process(_) => "check the command and that it allows this format and size, or pass --ok-exit",
    };
    let said: String = answer.message.lines().map(|line| format!("\n    {line}")).collect();
    CampaignError::Control(format!(
        "the validator did not accept the undamaged {:?} ({}), so its refusals would prove nothing; {remedy}{said}",
        sample.file.name, answer.facts
    ))
}
