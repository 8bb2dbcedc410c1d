//! Runs the controls, before the cases and again after them, and says what to do if they fail.

use scathe_engine::limits::Needs;
use scathe_engine::report::doubt;
use scathe_engine::{JobError, Result};
use scathe_evidence::Journal;
use scathe_evidence::check::{Answer, Control, Facts, Reply, Sample, Sign};
use scathe_process::Refresh;
use scathe_text::{Flag, Message, ask, message};

use crate::runner::{Check, Runner};

/// A check whose controls have run, and of which at least one was accepted.
pub struct Controls<'a> {
    pub check: &'a Check<'a>,
    /// One for each of the plan's controls.
    pub answers: Vec<Answer>,
    /// The index of the first that was accepted.
    first_accepted: usize,
    needs: Needs,
    renames: bool,
}

impl<'a> Controls<'a> {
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
                Ok(Self { check, first_accepted: index, answers, needs, renames })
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

    /// Returns a control that the validator accepted.
    pub fn accepted(&self) -> &Sample {
        &self.check.spec.controls[self.first_accepted]
    }

    /// Stores the answers that the controls got before the cases.
    pub fn record(&self, journal: &mut Journal) -> Result<()> {
        for (control, answer) in self.answers.iter().cloned().enumerate() {
            let answer = self.check.replies.to_store(&self.check.spec.controls[control].file, answer);
            journal.append_control(&Control { control, closing: false, answer })?;
        }
        Ok(())
    }

    /// Asks about one control again, after the cases. A failure is stored and is no error, since the rows show
    /// which file stopped the validator.
    pub fn close(&self, journal: &mut Journal) -> Result<()> {
        let mut runner = self.runner()?;
        let sample = self.accepted();
        for file in [&sample.file].into_iter().chain(&sample.spare) {
            let answer = runner.ask_control(file)?;
            let may_be_a_duplicate = answer.reply == Reply::Refused || answer.sign == Some(Sign::Conflict);
            if answer.reply != Reply::Accepted {
                self.check.replies.quote(file, &answer);
            }
            let answer = self.check.replies.to_store(file, answer);
            journal.append_control(&Control { control: self.first_accepted, closing: true, answer })?;
            if !may_be_a_duplicate {
                break;
            }
        }
        Ok(())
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
