//! Asks independent readers whether they accept a whole file and refuse its damaged twin.

use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;

use scathe_damage::Spec;
use scathe_process::ProcessError;
use serde::Serialize;

use super::judges;
use super::reader_result::{self, Outcome, ReaderResult};
use super::twins::Twins;
use crate::Error;
use crate::formats::{Format, Settings};

/// Does any reader notice this damage at this size?
#[derive(Clone, Debug)]
pub struct Question {
    /// The formats to ask it of, each with its settings.
    pub formats: Vec<(&'static Format, Settings)>,
    /// The damage, step by step.
    pub chain: Vec<Spec>,
    /// The size of the damaged file.
    pub size: u64,
    /// Decides the content, and any position that the damage leaves open.
    pub seed: u64,
}

/// The answer for one format.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// The format's name.
    pub format: &'static str,
    /// What the judges' results come to.
    pub status: Status,
    /// Whether a manifest would promise `reject` with confidence.
    pub promised: bool,
    /// The steps with every value settled.
    pub damage: Vec<String>,
    /// Every judge of the format.
    pub judges: Vec<ReaderResult>,
    /// Why the file cannot be made, if it cannot.
    pub reason: Option<String>,
}

/// What a format's judges say together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// At least one is a witness.
    Witnessed,
    /// All were heard, and none is a witness.
    Unwitnessed,
    /// None is a witness, but some are missing or failed their control, and might have been.
    Unmeasured,
    /// The format cannot have this size or damage.
    Impossible,
}

/// Why a question got no answer.
#[derive(Debug, thiserror::Error)]
pub enum WitnessError {
    /// The files could not be written.
    #[error(transparent)]
    Files(#[from] Error),
    /// A judge could not be run, through no fault of its own.
    #[error(transparent)]
    Judge(#[from] ProcessError),
}

impl Finding {
    fn impossible(format: &Format, reason: String) -> Self {
        Self {
            format: format.name,
            status: Status::Impossible,
            promised: false,
            damage: Vec::new(),
            judges: Vec::new(),
            reason: Some(reason),
        }
    }
}

impl Status {
    fn of(judges: &[ReaderResult]) -> Self {
        let any = |outcome| judges.iter().any(|result| result.outcome == outcome);
        if any(Outcome::Witness) {
            Self::Witnessed
        } else if any(Outcome::Unmeasured) || any(Outcome::ControlFailed) {
            Self::Unmeasured
        } else {
            Self::Unwitnessed
        }
    }
}

impl Question {
    /// Answers for every format, in order, using all cores. Raising `stop` interrupts it.
    pub fn ask(
        &self,
        stop: &Arc<AtomicBool>,
        on_answer: &(dyn Fn() + Sync),
    ) -> Result<Vec<Finding>, WitnessError> {
        let next = AtomicUsize::new(0);
        let work = || {
            let mut findings = Vec::new();
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some((format, settings)) = self.formats.get(index) else { return findings };
                findings.push((index, self.ask_of(format, settings, stop)));
                on_answer();
            }
        };
        let jobs = thread::available_parallelism().map_or(1, NonZero::get).min(self.formats.len());
        let mut findings: Vec<_> = thread::scope(|scope| {
            let workers: Vec<_> = (0..jobs).map(|_| scope.spawn(work)).collect();
            workers
                .into_iter()
                .flat_map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        findings.sort_by_key(|(index, _)| *index);
        findings.into_iter().map(|(_, finding)| finding).collect()
    }

    fn ask_of(
        &self,
        format: &'static Format,
        settings: &Settings,
        stop: &Arc<AtomicBool>,
    ) -> Result<Finding, WitnessError> {
        if stop.load(Ordering::Relaxed) {
            return Err(ProcessError::Interrupted.into());
        }
        let twins = match Twins::write(format, settings, &self.chain, self.size, self.seed, stop) {
            Err(Error::Impossible { why, .. }) => return Ok(Finding::impossible(format, why)),
            twins => twins?,
        };
        let judges = judges::of(format).map(|reader| reader_result::ask(reader, &twins, stop));
        let judges = judges.collect::<Result<Vec<_>, _>>()?;
        Ok(Finding {
            format: format.name,
            status: Status::of(&judges),
            promised: twins.promised,
            damage: twins.damage.iter().map(Spec::to_string).collect(),
            judges,
            reason: None,
        })
    }
}
