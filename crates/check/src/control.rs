//! Runs the controls, before the cases and again after them, and says what to do if they fail.

use std::io::Read;

use scathe_engine::limits::Needs;
use scathe_engine::report::doubt;
use scathe_engine::returned::Convention;
use scathe_engine::{JobError, Result};
use scathe_evidence::check::{Answer, Control, Facts, Reply, Sample, Sign, Validator};
use scathe_evidence::{At, Journal};
use scathe_process::Refresh;
use scathe_text::{Flag, Message, ask, message};

use crate::plainly_bad::{self, Unclear};
use crate::runner::{Check, Runner};
use crate::said::{Content, LONGEST_MESSAGE};

/// A larger control is not parsed to see whether a function returns it.
const LARGEST_PARSED: u64 = 1 << 20;

/// A check whose controls have run, and of which at least one was accepted.
pub struct Controls<'a> {
    pub check: &'a Check<'a>,
    /// One for each of the plan's controls.
    pub answers: Vec<Answer>,
    /// The index of the first that was accepted.
    first_accepted: usize,
    /// The answer to the plainly bad file.
    plainly_bad: Answer,
    convention: Option<Convention>,
    pub unclear: Unclear,
    needs: Needs,
    renames: bool,
}

impl<'a> Controls<'a> {
    pub fn run(check: &'a Check) -> Result<Self> {
        let samples = &check.spec.controls;
        let mut runner = check.runner(None)?;
        let mut answers = Vec::new();
        let mut contents = Vec::new();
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
            contents.push(runner.latest.clone());
        }
        let Some((first, first_answer)) = samples.first().zip(answers.first()) else {
            return Err(check.folder.invalid("plan.json", "has no control").into());
        };
        // What a function has returned can be read only once it is known how it refuses.
        let is_open = |(answer, content): (&Answer, &Content)| {
            answer.reply == Reply::Accepted || content.returned.is_some()
        };
        if !answers.iter().zip(&contents).any(is_open) {
            return Err(failure(check, first, first_answer));
        }

        // The plainly bad file gets a runner of its own, so that it neither jams a worker nor widens the limits.
        let mut other = check.runner(Some(&runner.needs))?;
        other.renames = runner.renames;
        let mut bad = other.ask(&plainly_bad::file())?;
        let bad_content = std::mem::take(&mut other.latest);
        if runner.convention.is_some() {
            let convention = learn(check, &contents, &bad_content)?;
            for (answer, content) in answers.iter_mut().zip(&contents).chain([(&mut bad, &bad_content)]) {
                crate::program::read_again(answer, content, &convention);
            }
            runner.convention = Some(convention);
        }
        let Some(first_accepted) = answers.iter().position(|answer| answer.reply == Reply::Accepted) else {
            return Err(failure(check, first, &answers[0]));
        };

        let accepted = answers.iter().zip(&contents).filter(|(answer, _)| answer.reply == Reply::Accepted);
        let good: Vec<_> = accepted.map(|(_, content)| content).collect();
        let unclear = Unclear::learn(&check.spec, &good, &bad, &bad_content);
        if unclear.covers_plainly_bad() {
            bad.sign = Some(Sign::Unclear);
            bad.reply = Reply::NoAnswer;
            bad.matched = None;
            quote_in_full(&mut answers[first_accepted], &contents[first_accepted]);
            quote_in_full(&mut bad, &bad_content);
            check.replies.quote(&samples[first_accepted].file, &answers[first_accepted]);
        }
        // Only the reply can tell a server that takes anything from one that takes nothing.
        if unclear.covers_plainly_bad() || (bad.reply == Reply::Accepted && bad.stored.is_none()) {
            check.replies.quote(&plainly_bad::file(), &bad);
        }
        let Runner { needs, renames, convention, .. } = runner;
        Ok(Self { check, answers, first_accepted, plainly_bad: bad, convention, unclear, needs, renames })
    }

    pub fn runner(&self) -> Result<Runner<'a>> {
        let mut runner = self.check.runner(Some(&self.needs))?;
        runner.renames = self.renames;
        runner.convention = self.convention.clone();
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
            journal.append_control(&Control { control, closing: false, plainly_bad: false, answer })?;
        }
        let answer = self.check.replies.to_store(&plainly_bad::file(), self.plainly_bad.clone());
        Ok(journal.append_control(&Control {
            control: self.first_accepted,
            closing: false,
            plainly_bad: true,
            answer,
        })?)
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
            journal.append_control(&Control {
                control: self.first_accepted,
                closing: true,
                plainly_bad: false,
                answer,
            })?;
            if !may_be_a_duplicate {
                break;
            }
        }
        Ok(())
    }
}

/// Learns how a function says no, from what it returned for the controls.
fn learn(check: &Check, good: &[Content], bad: &Content) -> Result<Convention> {
    let mut returned = Vec::new();
    for (sample, content) in check.spec.controls.iter().zip(good) {
        let file = check.folder.input(&sample.file.input)?;
        let mut bytes = Vec::new();
        file.take(LARGEST_PARSED).read_to_end(&mut bytes).at(check.folder.path())?;
        returned.extend(content.returned.clone().map(|value| (value, serde_json::from_slice(&bytes).ok())));
    }
    Ok(Convention::learn(true, &returned, Vec::from_iter(bad.returned.clone())))
}

/// Puts all that an answer held into its message, so that it can be shown.
pub fn quote_in_full(answer: &mut Answer, content: &Content) {
    answer.message = content.words.trim().chars().take(LONGEST_MESSAGE).collect();
}

fn failure(check: &Check, sample: &Sample, answer: &Answer) -> JobError {
    let is_function =
        matches!(&check.spec.validator, Validator::Program { reader, .. } if reader.importer().is_some());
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
        Facts::Process(_) if is_function => message! {
            "check that the function allows this format and size, and that " (Flag::Takes) " says what it is to be given"
        },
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
        Sign::Unclear => "say how its refusals read".into(),
        Sign::Unfinished => "mend that request of the flow".into(),
    }
}
