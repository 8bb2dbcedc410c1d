//! Puts a response and its variants to whoever judges them.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;

use scathe_contracts::{Pipeline, Profile};
use scathe_evidence::v2::mutate::{
    Answer, Case, Judgement, Observation, Record, Spec, Status, Target, input,
};
use scathe_evidence::{Folder, Origin, Reader, ReaderKind, Sha256};
use scathe_judge::{Bounds, Content, JudgeError, Obstacle, ProcessJudge, Program};
use serde_json::json;

use super::answer;
use super::outcome::classify;
use crate::error::{CampaignError, Result};
use crate::evaluate::Evaluation;
use crate::limits::Needs;
use crate::rules::{self, Rules};

/// The name under which a validator gets each text.
const FILE_NAME: &str = "output.json";

/// Locates the user's validator, and decides whether it may have changed.
type Find = fn(&Reader, &Origin, &Path) -> std::result::Result<Program, JudgeError>;

/// Who judges a plan's cases.
pub enum Panel {
    /// The profile's rules, and those of its parent if the plan compares them.
    Rules(Box<(Pipeline, Option<Pipeline>)>),
    Program(Box<(Spec, Program)>),
}

impl Panel {
    /// Reads the plan, and says what is about to run: the plan may be a stranger's.
    pub fn open(folder: &Folder, find: Find, evaluation: &Evaluation) -> Result<Self> {
        let spec: Spec = folder.spec()?;
        if let Some(reader) = &spec.reader {
            let program = find(reader, &folder.origin()?, folder.path())?;
            (evaluation.tell)(&format!("validator: {}", program.command_line()));
            for change in program.changes() {
                (evaluation.tell)(&format!(
                    "note: the validator is not the one that the plan froze: {change}"
                ));
            }
            return Ok(Self::Program(Box::new((spec, program))));
        }
        let pipeline = |name: &str| -> Result<_> {
            let name = format!("inputs/{name}");
            let profile = serde_json::from_slice::<Profile>(&folder.read(&name)?);
            let profile = profile.map_err(|error| folder.invalid(&name, error))?;
            Ok(Pipeline::new(&profile).map_err(|error| folder.invalid(&name, error))?)
        };
        let parent = spec.parent.map(|_| pipeline(input::PARENT)).transpose()?;
        Ok(Self::Rules(Box::new((pipeline(input::PROFILE)?, parent))))
    }

    /// The plan, if its validator is a warm worker.
    pub fn warm(&self) -> Option<&Spec> {
        match self {
            Self::Program(found) if found.1.is_warm() => Some(&found.0),
            _ => None,
        }
    }

    /// One thread's means to judge.
    pub fn start(&self, folder: &Folder, evaluation: &Evaluation) -> Result<Trial<'_>> {
        let seat = |judge| Seat { judge, baseline: None };
        Ok(match self {
            Self::Rules(rules) => Trial {
                own: seat(Judging::Rules(&rules.0)),
                parent: rules.1.as_ref().map(|parent| seat(Judging::Rules(parent))),
            },
            Self::Program(found) => {
                let (spec, program) = &**found;
                let bounds =
                    Bounds { limits: Needs::default().limits(&spec.tuning), confine: spec.tuning.confine };
                let rules = Rules::of(folder);
                let judge =
                    ProcessJudge::start_under(rules.conditions(), program, bounds, evaluation.stop.clone())?;
                let process = Process { spec, rules, judge, usual: Vec::new() };
                Trial { own: seat(Judging::Process(Box::new(process))), parent: None }
            }
        })
    }
}

pub struct Trial<'a> {
    own: Seat<'a>,
    parent: Option<Seat<'a>>,
}

/// Whether a warm worker may answer with what it remembers of earlier texts.
#[derive(Clone, Copy, PartialEq)]
pub enum Worker {
    Warm,
    Fresh,
}

impl Trial<'_> {
    pub fn observe(&mut self, record: &Arc<Record>, case: &Case, worker: Worker) -> Result<Observation> {
        let (id, variant) = (record.case_id(case), record.variant(case));
        if variant.is_none() && case.excluded.is_none() {
            return Err(CampaignError::Mismatch(format!("the edits of case {id} do not fit; prepare again")));
        }
        let judge = |seat: &mut Seat, target: &Option<Target>| -> Result<_> {
            let baseline = seat.baseline(record, worker)?;
            let variant = variant.as_deref().filter(|_| baseline.status == Status::Accepted);
            let answer = variant.map(|text| seat.judge.ask(record, text, worker)).transpose()?;
            let outcome = classify(case.lane, target.as_ref(), &baseline, answer.as_ref());
            Ok(Judgement { baseline, answer, outcome })
        };
        Ok(Observation {
            judged: judge(&mut self.own, &case.target)?,
            parent: self.parent.as_mut().map(|seat| judge(seat, &case.parent_target)).transpose()?,
            sha256: variant.map(|text| Sha256::of(text.as_bytes())),
            notes: Vec::new(),
            id,
        })
    }
}

struct Seat<'a> {
    judge: Judging<'a>,
    /// The answer on the record that this seat saw last.
    baseline: Option<(Arc<Record>, Answer)>,
}

impl Seat<'_> {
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
    Rules(&'a Pipeline),
    Process(Box<Process<'a>>),
}

struct Process<'a> {
    spec: &'a Spec,
    rules: Rules,
    judge: ProcessJudge,
    /// The obstacles that the validator got past with the latest untouched response.
    usual: Vec<Obstacle>,
}

impl Judging<'_> {
    fn ask(&mut self, record: &Record, text: &str, worker: Worker) -> Result<Answer> {
        let Process { spec, rules, judge, usual } = match self {
            Self::Rules(pipeline) => return Ok(answer::of_report(pipeline.judge(text, &record.state))),
            Self::Process(process) => &mut **process,
        };
        if worker == Worker::Fresh {
            judge.refresh();
        }
        let wrapped = spec.with_state.then(|| json!({"output": text, "state": record.state}).to_string());
        let content = Content::Bytes(wrapped.as_deref().unwrap_or(text).as_bytes());
        let execution = judge.execute(OsStr::new(FILE_NAME), content)?;
        if text == record.text {
            usual.clear();
        }
        let doubt = rules.doubt(&execution, usual);
        let blocked_write = rules::blocked_write(&execution, usual);
        if text == record.text {
            *usual = execution.obstacles;
        }
        let kind = spec.reader.as_ref().map_or(ReaderKind::Command, |reader| reader.kind);
        let mut answer = answer::of_process(execution.answer, kind)
            .map_err(JudgeError::in_scratch(judge.scratch().root()))?;
        if let Some(doubt) = doubt {
            answer::put_in_doubt(&mut answer, doubt);
        }
        if let Some(words) = blocked_write.filter(|_| answer.doubt.is_some()) {
            answer.message = format!("{words}: {}", answer.message);
        }
        Ok(answer)
    }
}
