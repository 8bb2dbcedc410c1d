//! Puts one text to a profile's rules, or to the user's program.

use std::ffi::OsStr;

use scathe_engine::{Result, rules};
use scathe_evidence::mutate::{Answer, Record, Spec};
use scathe_process::ProcessExecutor;
use scathe_process::{Capabilities, Executor, Obstacle, ProcessError, Refresh, Subject, scratch_parent};
use serde_json::json;

use crate::answer;
use crate::contracts::{Form, Pipeline};

/// The name under which a validator gets each text.
const FILE_NAME: &str = "output.json";

/// Whether a warm worker may answer with what it remembers of earlier texts.
#[derive(Clone, Copy, PartialEq)]
pub enum Worker {
    Warm,
    Fresh,
}

/// One thread's instance of whoever judges.
pub enum Judge<'a> {
    /// A profile's rules, with the form of the latest untouched response.
    Rules(&'a Pipeline, Form),
    Process(Box<Process<'a>>),
}

pub struct Process<'a> {
    pub spec: &'a Spec,
    pub capabilities: Capabilities,
    pub executor: ProcessExecutor,
    /// The obstacles that the validator got past with the latest untouched response.
    pub usual: Vec<Obstacle>,
}

impl Judge<'_> {
    pub fn ask(&mut self, record: &Record, text: &str, worker: Worker) -> Result<Answer> {
        let is_untouched = text == record.text;
        let Process { spec, capabilities, executor, usual } = match self {
            Self::Rules(pipeline, form) => {
                if is_untouched {
                    *form = pipeline.form(text, &record.state);
                }
                return Ok(answer::of_report(pipeline.judge_as(form, text, &record.state)));
            }
            Self::Process(process) => &mut **process,
        };

        if worker == Worker::Fresh {
            executor.refresh(Refresh::Next);
        }
        let content = if spec.with_state {
            json!({"output": text, "state": record.state}).to_string()
        } else {
            text.to_owned()
        };
        let execution = executor.execute(&Subject::single(OsStr::new(FILE_NAME), &content.into_bytes()))?;
        if is_untouched {
            usual.clear();
        }
        let doubt = execution.doubt(usual);
        let blocked_write = rules::blocked_write(&execution, usual);
        if is_untouched {
            *usual = execution.obstacles;
        }

        let mut answer = answer::of_process(execution.answer, capabilities.returns_values)
            .or_else(|error| Err(ProcessError::in_scratch(&scratch_parent()?)(error)))?;
        if let Some(doubt) = doubt {
            answer::put_in_doubt(&mut answer, doubt);
        }
        if answer.doubt.is_some()
            && let Some(words) = blocked_write
        {
            answer.message = format!("{words}: {}", answer.message);
        }
        Ok(answer)
    }
}
