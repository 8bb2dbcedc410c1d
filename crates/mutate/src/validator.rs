//! Puts a response and its variants to whoever judges them.

use std::sync::Arc;

use scathe_engine::limits::Needs;
use scathe_engine::{Evaluation, JobError, Locate, Result};
use scathe_evidence::mutate::{
    Case, Judgement, Lane, Observation, Precedent, Record, Spec, Status, Survey, Target, input,
};
use scathe_evidence::{Folder, Sha256};
use scathe_process::ProcessExecutor;
use scathe_process::{Bounds, Conditions, Program};
use scathe_text::message;

use crate::asking::{Judge, Process, Worker};
use crate::contracts::{Form, Pipeline, Profile};
use crate::control::Controlled;
use crate::outcome::classify;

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
        let parent = if spec.parent.is_some() { Some(read_rules(folder, input::PARENT)?) } else { None };
        Ok(Self::Rules { own: read_rules(folder, input::PROFILE)?, parent })
    }

    /// The plan, if its validator is a warm worker.
    pub fn warm(&self) -> Option<&Spec> {
        match self {
            Self::Program { spec, program, .. } if program.capabilities().keeps_state => Some(spec),
            _ => None,
        }
    }

    /// Starts the judges for one thread.
    pub fn start(&self, evaluation: &Evaluation) -> Result<Runners<'_>> {
        Ok(match self {
            Self::Rules { own, parent } => Runners {
                own: Controlled::new(Judge::Rules(own, Form::default())),
                parent: parent.as_ref().map(|parent| Controlled::new(Judge::Rules(parent, Form::default()))),
                precedents: Vec::new(),
            },
            Self::Program { spec, program, precedents } => {
                let bounds =
                    Bounds { limits: Needs::default().limits(&spec.tuning), confine: spec.tuning.confine };
                let executor =
                    ProcessExecutor::start(program, bounds, Conditions::CURRENT, evaluation.stop.clone())?;
                let process =
                    Process { spec, capabilities: program.capabilities(), executor, usual: Vec::new() };
                let precedents = precedents.iter().map(|precedent| (precedent, None)).collect();
                Runners { own: Controlled::new(Judge::Process(Box::new(process))), parent: None, precedents }
            }
        })
    }
}

fn read_rules(folder: &Folder, input: &str) -> Result<Box<Pipeline>> {
    let name = format!("inputs/{input}");
    let profile = serde_json::from_slice::<Profile>(&folder.read(&name)?);
    let profile = profile.map_err(|error| folder.invalid(&name, error))?;
    Ok(Box::new(Pipeline::new(&profile).map_err(|error| folder.invalid(&name, error))?))
}

/// One thread's judges.
pub struct Runners<'a> {
    own: Controlled<'a>,
    parent: Option<Controlled<'a>>,
    /// Each precedent, and whether the validator accepts its form. That is `None` until a case needs to know.
    precedents: Vec<(&'a Precedent, Option<bool>)>,
}

impl Runners<'_> {
    pub fn observe(&mut self, record: &Arc<Record>, case: &Case, worker: Worker) -> Result<Observation> {
        let id = record.case_id(case);
        let variant = record.variant(case);
        if variant.is_none() && case.excluded.is_none() {
            return Err(JobError::Mismatch(message! { "the edits of case {id} do not fit; prepare again" }));
        }
        let moved_to = self.lane_by_precedent(case, worker)?;
        let judge = |runner: &mut Controlled, target: &Option<Target>| -> Result<_> {
            let baseline = runner.baseline(record, worker)?;
            let answer = match &variant {
                Some(text) if baseline.status == Status::Accepted => {
                    Some(runner.judge.ask(record, text, worker)?)
                }
                _ => None,
            };
            // A case that has moved to another lane has no target there.
            let target = if moved_to.is_some() { None } else { target.as_ref() };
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
