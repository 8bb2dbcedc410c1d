//! Runs a plan's shards as a Slurm job array, followed by a job that merges them.

mod client;
mod follow;
mod options;
mod queue;
mod submit;
mod throttle;

use std::collections::BTreeSet;
use std::fmt::Display;
use std::num::NonZeroU32;
use std::time::{Duration, Instant};

use scathe_evidence::{Folder, Shard};
use scathe_text::Flag;

use crate::error::{JobError, Result};
use crate::evaluate::{check_split, refuse_old_plan};
use crate::job::Evaluation;
use client::JobId;
use queue::Place;

/// What to ask Slurm for.
pub struct Request {
    /// The number of shards, each of which is one task.
    pub shards: u64,
    /// The CPUs of each task. Without it, a task uses as many as Slurm gives it.
    pub jobs: Option<u16>,
    /// Options for sbatch, each joined to its value.
    pub options: Vec<String>,
}

/// How far the cluster took the folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ended {
    /// The merge job sealed it, and the verifier agreed.
    Verified,
    /// It is sealed, and Slurm does not say that it was verified.
    Sealed,
}

struct ClusterRun<'a> {
    folder: &'a Folder,
    request: &'a Request,
    evaluation: &'a Evaluation<'a>,
    /// How many tasks may run at once.
    max_running: Option<NonZeroU32>,
    place: Place,
    /// Shard 1 of N, from which the others are derived.
    first_shard: Shard,
    /// The jobs that sbatch gave this run: the only ones that it ever cancels.
    submitted: Vec<JobId>,
    /// The jobs that an earlier run left in the queue.
    inherited: BTreeSet<JobId>,
    /// The merge that comes after all the tasks.
    merge: Option<JobId>,
}

/// Submits what is neither done nor in the queue, and waits until the folder is sealed. `status` is told where
/// the jobs stand. Raising the stop flag cancels those that this call submitted.
///
/// At most `max_running` tasks run at once. The folder keeps the limit for later runs that give none.
pub fn evaluate(
    folder: &Folder,
    request: &Request,
    max_running: Option<NonZeroU32>,
    evaluation: &Evaluation,
    status: &dyn Fn(&str),
) -> Result<Ended> {
    request.options.iter().try_for_each(|option| options::check(option))?;
    let first = Shard::new(1, request.shards).map_err(|why| JobError::Usage(why.into()))?;
    if folder.is_sealed() {
        return Ok(Ended::Sealed);
    }
    refuse_old_plan(folder)?;
    check_split(folder, first, |begun| Flag::Slurm.value(begun))?;

    let mut run = ClusterRun {
        folder,
        request,
        evaluation,
        max_running,
        place: Place::of(folder)?,
        first_shard: first,
        submitted: Vec::new(),
        inherited: BTreeSet::new(),
        merge: None,
    };
    run.submit().inspect_err(|_| run.withdraw())?;
    run.follow(status).inspect_err(|error| {
        if matches!(error, JobError::Interrupted) {
            run.withdraw();
            evaluation.tell(format!("The finished cases are saved. To go on: {}", run.resume_command()));
        }
    })
}

impl ClusterRun<'_> {
    /// Cancels the jobs that this run submitted, and names those that it leaves alone.
    fn withdraw(&self) {
        if !self.submitted.is_empty() {
            // The merge first, since cancelling the arrays would release it.
            match client::cancel(self.submitted.iter().rev().copied()) {
                Ok(()) => self.evaluation.tell(format!("Cancelled job {}", joined(&self.submitted, ", "))),
                Err(error) => {
                    let ids = joined(&self.submitted, " ");
                    self.evaluation.tell(format!("{error}\nTo try again: scancel {ids}"));
                }
            }
        }
        if !self.inherited.is_empty() {
            self.evaluation.tell(format!(
                "An earlier run's jobs go on. To end them: scancel {}",
                joined(&self.inherited, " ")
            ));
        }
    }

    fn resume_command(&self) -> String {
        format!(
            "scathe evaluate {} --slurm {}, with the same options",
            self.folder.quoted(),
            self.first_shard.of()
        )
    }

    fn pause(&self, length: Duration) -> Result<()> {
        let since = Instant::now();
        while since.elapsed() < length {
            self.evaluation.go_on()?;
            std::thread::sleep(Duration::from_millis(50));
        }
        Ok(())
    }
}

/// The pauses between questions to the controller, which serves everyone: from one second up to thirty.
fn pauses() -> impl Iterator<Item = Duration> {
    let longer = |pause: &Duration| Some(pause.mul_f32(1.2).min(Duration::from_secs(30)));
    std::iter::successors(Some(Duration::from_secs(1)), longer)
}

fn joined(items: impl IntoIterator<Item = impl Display>, between: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(between)
}
