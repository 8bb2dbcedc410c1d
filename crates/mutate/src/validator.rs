//! Puts a response and its variants to whoever judges them.

use std::sync::Arc;

use scathe_engine::{Evaluation, JobError, Locate, Result};
use scathe_evidence::mutate::{
    Case, Judgement, Lane, Observation, Outcome, Precedent, Record, Spec, Status, Survey, Target, input,
};
use scathe_evidence::{Folder, Sha256};
use scathe_process::Program;
use scathe_text::message;

use crate::asking::{Judge, Process, Said, Worker};
use crate::contracts::{Form, Pipeline, Profile};
use crate::control::Controlled;
use crate::learn::Learnt;
use crate::outcome::classify;
use crate::report::Excerpt;
use crate::value;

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
        learnt: Box<Learnt>,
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
            // This worker is used for nothing else, so a plainly bad response cannot jam one that judges.
            let learnt = Box::new(Learnt::ask(folder, &mut Process::start(&spec, &program, evaluation)?)?);
            return Ok(Self::Program {
                spec: Box::new(spec),
                program: Box::new(program),
                precedents,
                learnt,
            });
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
            Self::Program { spec, program, precedents, learnt } => {
                let process = Process::start(spec, program, evaluation)?;
                let precedents = precedents.iter().map(|precedent| (precedent, None)).collect();
                Runners {
                    own: Controlled::new(Judge::Process(Box::new(process), learnt)),
                    parent: None,
                    precedents,
                }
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
        let mut moved_to = self.lane_by_precedent(case, worker)?;
        let baseline = self.own.baseline(record, worker)?;
        // Nearly every parser takes a duplicate key. That is wrong only if the stray value comes out.
        let hides_value = matches!(self.own.judge, Judge::Process(..)) && baseline.value.is_none();
        if hides_value && case.operator == "duplicate_key" && case.lane == Lane::Schema {
            moved_to = Some(Lane::Challenge);
        }

        let trial = Trial { record, case, variant: variant.as_deref(), moved_to, worker };
        let judged = trial.judge(&mut self.own, &baseline, case.target.as_ref())?;
        let mut parent = None;
        if let Some(runner) = &mut self.parent {
            let baseline = runner.baseline(record, worker)?;
            parent = Some(trial.judge(runner, &baseline, case.parent_target.as_ref())?);
        }
        Ok(Observation {
            judged,
            parent,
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

/// One case, about to be judged.
struct Trial<'a> {
    record: &'a Record,
    case: &'a Case,
    variant: Option<&'a str>,
    moved_to: Option<Lane>,
    worker: Worker,
}

impl Trial<'_> {
    fn judge(&self, runner: &mut Controlled, baseline: &Said, target: Option<&Target>) -> Result<Judgement> {
        let lane = self.moved_to.unwrap_or(self.case.lane);
        let mut said = match self.variant {
            Some(text) if baseline.answer.status == Status::Accepted => {
                Some(runner.judge.ask(self.record, text, self.worker)?)
            }
            _ => None,
        };
        if lane != Lane::Control
            && let Some(said) = &mut said
        {
            said.doubt_if_unlike(baseline);
        }
        // A case that has moved to another lane has no target there.
        let target = if self.moved_to.is_some() { None } else { target };
        if let (Some(said), Some(sound), Some(_)) = (&mut said, &baseline.value, target)
            && said.answer.value == baseline.answer.value
            && value::hides_field(sound, self.record, self.case)
        {
            (said.answer.value, said.value) = (None, None);
        }
        let (answer, value) = said.map_or((None, None), |said| (Some(said.answer), said.value));

        let mut origin = None;
        if value.is_some()
            && let Some(text) = self.record.origin(self.case)
        {
            origin = Some(runner.judge.ask(self.record, &text, self.worker)?);
        }
        let sound = origin.as_ref().unwrap_or(baseline);
        let outcome = classify(lane, target, &baseline.answer, answer.as_ref(), sound.answer.value);
        let mut values = None;
        if outcome == Outcome::Survived
            && let (Some(right), Some(own)) = (&sound.value, &value)
        {
            let Excerpt { before, after } = Excerpt::of(&right.to_string(), &own.to_string());
            values = Some([before, after]);
        }
        let default = value.and_then(|value| value::default_in(&value, self.record, self.case));
        let origin_value = origin.and_then(|origin| origin.answer.value);
        Ok(Judgement { baseline: baseline.answer.clone(), answer, outcome, origin_value, values, default })
    }
}
