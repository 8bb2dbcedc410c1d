//! Puts one text to a profile's rules, or to the user's program.

use std::ffi::OsStr;

use scathe_engine::limits::Needs;
use scathe_engine::patterns::Patterns;
use scathe_engine::returned::{Returned, affirms};
use scathe_engine::{Evaluation, Result, rules};
use scathe_evidence::mutate::{Answer, Record, Spec, Status};
use scathe_evidence::{Doubt, Reading};
use scathe_process::ProcessExecutor;
use scathe_process::{
    Bounds, Conditions, Executor, Obstacle, ProcessError, Program, Refresh, Subject, scratch_parent,
};
use serde_json::{Value, json};

use crate::answer::{self, Ran};
use crate::contracts::{self, Form, Pipeline};
use crate::learn::{Learnt, words};
use crate::value;

/// The name under which a validator gets each text.
const FILE_NAME: &str = "output.json";

/// Whether a warm worker may answer with what it remembers of earlier texts.
#[derive(Clone, Copy, PartialEq)]
pub enum Worker {
    Warm,
    Fresh,
}

/// An answer, with what is compared between answers and not stored.
#[derive(Clone)]
pub struct Said {
    pub answer: Answer,
    /// The value that came out, if the answer has its hash.
    pub value: Option<Value>,
    /// What it returned or printed, if its acceptances may be misread.
    pub reply: Option<Returned>,
}

impl Said {
    /// Sets aside a seeming acceptance whose words are not those that the untouched response got.
    pub fn doubt_if_unlike(&mut self, baseline: &Said) {
        if let (Some(own), Some(usual)) = (&self.reply, &baseline.reply)
            && self.answer.status == Status::Accepted
            && words(own) != words(usual)
        {
            let [own, usual] =
                [own, usual].map(|reply| answer::shown(reply).chars().take(150).collect::<String>());
            self.answer = Answer {
                ending: self.answer.ending,
                unclear: true,
                message: answer::clipped(format!("{own}, and for the untouched response {usual}")),
                ..Answer::stating(Status::Undetermined)
            };
        }
    }
}

/// One thread's instance of whoever judges.
pub enum Judge<'a> {
    /// A profile's rules, with the form of the latest untouched response.
    Rules(&'a Pipeline, Form),
    Process(Box<Process<'a>>, &'a Learnt),
}

/// The user's validator, running.
pub struct Process<'a> {
    pub spec: &'a Spec,
    pub is_function: bool,
    executor: ProcessExecutor,
    refusals: Patterns,
    /// The obstacles that the validator got past with the latest untouched response.
    usual: Vec<Obstacle>,
    /// Whether the latest untouched response came out as a value.
    gives_value: bool,
}

/// Why an answer may not be the validator's own, with the words for a blocked write.
type Doubted = Option<(Doubt, Option<String>)>;

impl<'a> Process<'a> {
    pub fn start(spec: &'a Spec, program: &Program, evaluation: &Evaluation) -> Result<Self> {
        let bounds = Bounds { limits: Needs::default().limits(&spec.tuning), confine: spec.tuning.confine };
        let reading = Reading { refuse_if_stdout: spec.refuse_if_stdout.clone(), ..Reading::default() };
        Ok(Self {
            spec,
            is_function: program.capabilities().returns_values,
            executor: ProcessExecutor::start(program, bounds, Conditions::CURRENT, evaluation.stop.clone())?,
            refusals: Patterns::compile(&reading)?,
            usual: Vec::new(),
            gives_value: false,
        })
    }

    pub(super) fn run(&mut self, record: &Record, text: &str) -> Result<(Ran, Doubted)> {
        let is_untouched = text == record.text;
        let content = if self.spec.with_state {
            json!({"output": text, "state": record.state}).to_string()
        } else {
            text.to_owned()
        };
        let execution =
            self.executor.execute(&Subject::single(OsStr::new(FILE_NAME), &content.into_bytes()))?;
        if is_untouched {
            self.usual.clear();
        }
        let doubt =
            execution.doubt(&self.usual).map(|doubt| (doubt, rules::blocked_write(&execution, &self.usual)));
        let ran = (self.refusals.refusal(&execution.answer))
            .and_then(|refusal| Ran::read(&execution, self.is_function, refusal.is_some()))
            .or_else(|error| Err(ProcessError::in_scratch(&scratch_parent()?)(error)))?;
        if is_untouched {
            self.usual = execution.obstacles;
        }
        Ok((ran, doubt))
    }

    fn ask(&mut self, record: &Record, text: &str, learnt: &Learnt) -> Result<Said> {
        let (ran, doubt) = self.run(record, text)?;
        let mut answer = answer::of_process(&ran, &learnt.convention, self.is_function);
        if let Some((doubt, blocked_write)) = doubt {
            answer::put_in_doubt(&mut answer, doubt);
            if answer.doubt.is_some()
                && let Some(words) = blocked_write
            {
                answer.message = format!("{words}: {}", answer.message);
            }
        }

        // A verdict such as `(True, None)` is the same for all that is accepted, and shows no repair.
        if text == record.text {
            self.gives_value = learnt.is_parser
                || (ran.returned != Returned::Nothing
                    && contracts::value_in(text).is_some_and(|input| ran.returned.holds(&input)));
        }
        let mut value = None;
        if self.gives_value && ran.is_whole && answer.status == Status::Accepted {
            answer.value =
                Some(value::hash(value.insert(value::comparable(&ran.returned, text, &learnt.unsteady))));
        }
        let is_compared =
            learnt.is_unclear || (learnt.is_constant && (text == record.text || !affirms(&ran.returned)));
        Ok(Said { answer, value, reply: is_compared.then_some(ran.returned) })
    }
}

impl Judge<'_> {
    pub fn ask(&mut self, record: &Record, text: &str, worker: Worker) -> Result<Said> {
        match self {
            Self::Rules(pipeline, form) => {
                if text == record.text {
                    *form = pipeline.form(text, &record.state);
                }
                let answer = answer::of_report(pipeline.judge_as(form, text, &record.state));
                Ok(Said { answer, value: None, reply: None })
            }
            Self::Process(process, learnt) => {
                if worker == Worker::Fresh {
                    process.executor.refresh(Refresh::Next);
                }
                process.ask(record, text, learnt)
            }
        }
    }
}
