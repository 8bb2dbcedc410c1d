//! Puts a response and its variants to whoever judges them.

use std::ffi::OsStr;
use std::sync::Arc;

use scathe_engine::limits::Needs;
use scathe_engine::{Evaluation, JobError, Locate, Result, rules};
use scathe_evidence::mutate::{
    Answer, Case, Judgement, Lane, Observation, Precedent, Record, Spec, Status, Survey, Target, input,
};
use scathe_evidence::{Folder, Sha256};
use scathe_process::{
    Bounds, Capabilities, Conditions, Executable, LocalExecutor, Obstacle, ProcessError, Program, Refresh,
    Subject, scratch_parent,
};
use serde_json::json;

use crate::answer;
use crate::contracts::{Form, Pipeline, Profile};
use crate::outcome::classify;

/// The name under which a validator gets each text.
const FILE_NAME: &str = "output.json";

/// Who judges a plan's cases.
pub enum Validator {
    /// The profile's rules, and those of its parent if the plan compares them.
    Rules {
        own: Box<Pipeline>,
        parent: Option<Box<Pipeline>>,
    },
    Program {
        spec: Box<Spec>,
        program: Box<Program>,
        precedents: Vec<Precedent>,
    },
}

impl Validator {
    /// Reads the plan, and says what is about to run: the plan may be a stranger's.
    pub fn open(folder: &Folder, locate: Locate, evaluation: &Evaluation) -> Result<Self> {
        let spec: Spec = folder.spec()?;
        if let Some(reader) = &spec.reader {
            let program = locate(reader, &folder.origin()?, folder.path())?;
            evaluation.announce("validator", &program);
            let precedents = Survey::of(folder)?.precedents;
            return Ok(Self::Program { spec: Box::new(spec), program: Box::new(program), precedents });
        }
        let pipeline = |name: &str| -> Result<_> {
            let name = format!("inputs/{name}");
            let profile = serde_json::from_slice::<Profile>(&folder.read(&name)?);
            let profile = profile.map_err(|error| folder.invalid(&name, error))?;
            Ok(Box::new(Pipeline::new(&profile).map_err(|error| folder.invalid(&name, error))?))
        };
        let parent = spec.parent.map(|_| pipeline(input::PARENT)).transpose()?;
        Ok(Self::Rules { own: pipeline(input::PROFILE)?, parent })
    }

    /// The plan, if its validator is a warm worker.
    pub fn warm(&self) -> Option<&Spec> {
        match self {
            Self::Program { spec, program, .. } if program.capabilities().keeps_state => Some(spec),
            _ => None,
        }
    }

    /// One thread's means to judge.
    pub fn start(&self, evaluation: &Evaluation) -> Result<Runners<'_>> {
        let runner = |judge| Runner { judge, baseline: None };
        Ok(match self {
            Self::Rules { own, parent } => Runners {
                own: runner(Judging::Rules(own, Form::default())),
                parent: parent.as_ref().map(|parent| runner(Judging::Rules(parent, Form::default()))),
                precedents: Vec::new(),
            },
            Self::Program { spec, program, precedents } => {
                let bounds =
                    Bounds { limits: Needs::default().limits(&spec.tuning), confine: spec.tuning.confine };
                let executor = program.start(bounds, Conditions::CURRENT, evaluation.stop.clone())?;
                let process =
                    Process { spec, capabilities: program.capabilities(), executor, usual: Vec::new() };
                let precedents = precedents.iter().map(|precedent| (precedent, None)).collect();
                Runners { own: runner(Judging::Process(Box::new(process))), parent: None, precedents }
            }
        })
    }
}

pub struct Runners<'a> {
    own: Runner<'a>,
    parent: Option<Runner<'a>>,
    /// Each with whether the validator follows it, once that was asked.
    precedents: Vec<(&'a Precedent, Option<bool>)>,
}

/// Whether a warm worker may answer with what it remembers of earlier texts.
#[derive(Clone, Copy, PartialEq)]
pub enum Worker {
    Warm,
    Fresh,
}

impl Runners<'_> {
    pub fn observe(&mut self, record: &Arc<Record>, case: &Case, worker: Worker) -> Result<Observation> {
        let id = record.case_id(case);
        let variant = record.variant(case);
        if variant.is_none() && case.excluded.is_none() {
            return Err(JobError::Mismatch(format!("the edits of case {id} do not fit; prepare again")));
        }
        let moved_to = self.lane_by_precedent(case, worker)?;
        let judge = |runner: &mut Runner, target: &Option<Target>| -> Result<_> {
            let baseline = runner.baseline(record, worker)?;
            let variant = variant.as_deref().filter(|_| baseline.status == Status::Accepted);
            let answer = variant.map(|text| runner.judge.ask(record, text, worker)).transpose()?;
            let target = target.as_ref().filter(|_| moved_to.is_none());
            let outcome = classify(moved_to.unwrap_or(case.lane), target, &baseline, answer.as_ref());
            Ok(Judgement { baseline, answer, outcome })
        };
        Ok(Observation {
            judged: judge(&mut self.own, &case.target)?,
            parent: self.parent.as_mut().map(|runner| judge(runner, &case.parent_target)).transpose()?,
            sha256: variant.map(|text| Sha256::of(text.as_bytes())),
            notes: Vec::new(),
            moved_to,
            id,
        })
    }

    /// The lane that a case moves to because the validator accepts untouched responses of its form.
    fn lane_by_precedent(&mut self, case: &Case, worker: Worker) -> Result<Option<Lane>> {
        for (precedent, is_followed) in
            self.precedents.iter_mut().filter(|(precedent, _)| precedent.covers(case))
        {
            if is_followed.is_none() {
                *is_followed = Some(self.own.accepts_any(precedent, worker)?);
            }
            if *is_followed == Some(true) {
                return Ok(Some(precedent.lane));
            }
        }
        Ok(None)
    }
}

struct Runner<'a> {
    judge: Judging<'a>,
    /// The answer on the record that this runner saw last.
    baseline: Option<(Arc<Record>, Answer)>,
}

impl Runner<'_> {
    fn accepts_any(&mut self, precedent: &Precedent, worker: Worker) -> Result<bool> {
        for sample in &precedent.responses {
            let record =
                Record { text: sample.text.clone(), state: sample.state.clone(), ..Record::default() };
            if self.baseline(&Arc::new(record), worker)?.status == Status::Accepted {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn baseline(&mut self, record: &Arc<Record>, worker: Worker) -> Result<Answer> {
        match &self.baseline {
            Some((seen, answer)) if Arc::ptr_eq(seen, record) && worker == Worker::Warm => Ok(answer.clone()),
            _ => {
                let answer = self.judge.ask(record, &record.text, worker)?;
                self.baseline = Some((record.clone(), answer.clone()));
                Ok(answer)
            }
        }
    }
}

enum Judging<'a> {
    /// With the form of the latest untouched response.
    Rules(&'a Pipeline, Form),
    Process(Box<Process<'a>>),
}

struct Process<'a> {
    spec: &'a Spec,
    capabilities: Capabilities,
    executor: Box<dyn LocalExecutor + 'a>,
    /// The obstacles that the validator got past with the latest untouched response.
    usual: Vec<Obstacle>,
}

impl Judging<'_> {
    fn ask(&mut self, record: &Record, text: &str, worker: Worker) -> Result<Answer> {
        let Process { spec, capabilities, executor, usual } = match self {
            Self::Rules(pipeline, form) => {
                if text == record.text {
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
        if text == record.text {
            usual.clear();
        }
        let doubt = execution.doubt(usual);
        let blocked_write = rules::blocked_write(&execution, usual);
        if text == record.text {
            *usual = execution.obstacles;
        }
        let mut answer = answer::of_process(execution.answer, capabilities.returns_values)
            .or_else(|error| Err(ProcessError::in_scratch(&scratch_parent()?)(error)))?;
        if let Some(doubt) = doubt {
            answer::put_in_doubt(&mut answer, doubt);
        }
        if let Some(words) = blocked_write.filter(|_| answer.doubt.is_some()) {
            answer.message = format!("{words}: {}", answer.message);
        }
        Ok(answer)
    }
}
