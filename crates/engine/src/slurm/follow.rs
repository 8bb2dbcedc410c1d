//! Follows the jobs to their end, and says what became of them.

use std::collections::BTreeMap;
use std::io::{Read, Seek, SeekFrom};
use std::time::{Duration, Instant};

use scathe_evidence::{Folder, Shard};
use scathe_text::{Escaped, message};

use super::client::{Ending, QueueEntry};
use super::queue::{Queue, log_name};
use super::{ClusterRun, Ended, joined, pauses};
use crate::error::{JobError, Result};

const LOOK_AT_FILES_EVERY: Duration = Duration::from_secs(1);
/// More shards are looked at less often, to spare the file server.
const SHARDS_PER_LOOK: u64 = 200;
/// A controller that restarts or fails over is back within this time.
const LONGEST_SILENCE: Duration = Duration::from_secs(600);
/// An NFS client remembers for up to a minute that a file was not there.
const LONGEST_FILE_DELAY: Duration = Duration::from_secs(90);
const MOST_LISTED: usize = 10;
const LOG_TAIL_BYTES: u64 = 2048;

/// The exit codes of `scathe evaluate` that another try would not change.
const MISMATCH: i32 = 7;
const CONTROL_FAILED: i32 = 11;

impl ClusterRun<'_> {
    pub(super) fn follow(&self, status: &dyn Fn(&str)) -> Result<Ended> {
        let queue = self.wait_for_jobs(status)?;
        let merge = queue.merge.as_ref();
        if merge.is_some_and(|merge| merge.state == "COMPLETED") {
            let since = Instant::now();
            while !self.folder.is_sealed() && since.elapsed() < LONGEST_FILE_DELAY {
                self.pause(LOOK_AT_FILES_EVERY)?;
            }
            if self.folder.is_sealed() {
                return Ok(Ended::Verified);
            }
        }

        let left: Vec<_> = self.first_shard.siblings().filter(|&shard| !self.folder.is_done(shard)).collect();
        match left.first() {
            Some(&first) => Err(self.explain(first, &left, &queue)),
            None if self.folder.is_sealed() => Ok(Ended::Sealed),
            None => Err(JobError::Partial(message! {
                "every shard is done, but the merge " (fate(merge)) (self.log_tail(None))
                "\nTo merge here: scathe merge " (self.folder.quoted())
            })),
        }
    }

    /// Returns the queue without an earlier run's merge, which does not wait for this run's tasks.
    fn queue(&self) -> Result<Queue> {
        let mut queue = self.place.queue()?;
        queue.merge.take_if(|merge| Some(merge.id) < self.merge);
        Ok(queue)
    }

    fn wait_for_jobs(&self, status: &dyn Fn(&str)) -> Result<Queue> {
        let mut answered = Instant::now();
        let mut pauses_left = pauses();
        let mut progress = Progress::new(self.first_shard);
        let between_looks = LOOK_AT_FILES_EVERY * self.first_shard.of().div_ceil(SHARDS_PER_LOOK) as u32;
        loop {
            match self.queue() {
                Ok(queue) if queue.live().next().is_none() => return Ok(queue),
                Ok(queue) => {
                    answered = Instant::now();
                    status(&self.describe(&queue));
                }
                Err(error) if answered.elapsed() > LONGEST_SILENCE => {
                    return Err(JobError::Partial(message! {
                        "{error}\nThe jobs were left as they are. To follow them again: " (self.resume_command())
                    }));
                }
                Err(_) => status("squeue does not answer"),
            }

            let asked = Instant::now();
            let pause = pauses_left.next().unwrap_or_default();
            let was_sealed = self.folder.is_sealed();
            while asked.elapsed() < pause {
                (self.evaluation.progress)(progress.cases(self.folder));
                self.pause(between_looks)?;
                // Once the folder is sealed the merge is about to end, so ask again soon.
                if !was_sealed && self.folder.is_sealed() {
                    pauses_left = pauses();
                    break;
                }
            }
        }
    }

    /// As in `2 of 8 shards done, 4 running, 2 pending (Resources)`.
    fn describe(&self, queue: &Queue) -> String {
        let mut done = 0;
        let mut states = BTreeMap::<String, (u64, &str)>::new();
        for shard in self.first_shard.siblings() {
            match queue.tasks.get(&shard) {
                _ if self.folder.is_done(shard) => done += 1,
                Some(task) => states.entry(task.state.to_lowercase()).or_insert((0, &task.reason)).0 += 1,
                None => states.entry("gone".into()).or_default().0 += 1,
            }
        }

        let mut parts = vec![format!("{done} of {} shards done", self.first_shard.of())];
        for (state, (count, reason)) in &states {
            parts.push(format!("{count} {}", with_reason(state, reason)));
        }
        if states.is_empty()
            && let Some(merge) = &queue.merge
        {
            parts.push(format!("merge {}", with_reason(&merge.state.to_lowercase(), &merge.reason)));
        }
        joined(parts, ", ")
    }

    fn explain(&self, first: Shard, left: &[Shard], queue: &Queue) -> JobError {
        let with_exit = |code| {
            left.iter().copied().find(|shard| {
                queue.tasks.get(shard).is_some_and(|task| task.ending == Some(Ending::Exit(code)))
            })
        };
        let control = with_exit(CONTROL_FAILED);
        let mismatch = with_exit(MISMATCH);

        let mut text = format!("{} of {} shards did not finish", left.len(), first.of());
        for shard in left.iter().take(MOST_LISTED) {
            text += &format!("\n  shard {shard} {}", fate(queue.tasks.get(shard)));
        }
        if left.len() > MOST_LISTED {
            text += &format!("\n  and {} more", left.len() - MOST_LISTED);
        }
        text += &self.log_tail(Some(control.or(mismatch).unwrap_or(first)));
        text += &format!("\nThe finished cases are saved. To go on: {}", self.resume_command());
        match (control, mismatch) {
            (Some(_), _) => JobError::Control(text.into()),
            (None, Some(_)) => JobError::Mismatch(text.into()),
            (None, None) => JobError::Partial(text.into()),
        }
    }

    /// Quotes the end of a shard's log, or with `None` of the merge's.
    fn log_tail(&self, shard: Option<Shard>) -> String {
        let name = log_name(shard);
        let path = self.folder.path().join(&name);
        let Some(tail) = self.read_tail(&name) else {
            return format!(
                "\nThere is no {}: the job never started, or its node does not see this folder.",
                path.escaped()
            );
        };
        let tail = String::from_utf8_lossy(&tail);
        // job.sh starts each try with this line.
        let latest = &tail[tail.rfind("== job ").unwrap_or(0)..];
        format!("\n{} ends:\n  | {}", path.escaped(), joined(latest.lines(), "\n  | "))
    }

    fn read_tail(&self, name: &str) -> Option<Vec<u8>> {
        let mut log = self.folder.file(name).ok()?;
        let start = log.metadata().ok()?.len().saturating_sub(LOG_TAIL_BYTES);
        log.seek(SeekFrom::Start(start)).ok()?;
        let mut tail = Vec::new();
        log.take(LOG_TAIL_BYTES).read_to_end(&mut tail).ok()?;
        Some(tail)
    }
}

fn with_reason(state: &str, reason: &str) -> String {
    if state == "pending" && reason != "None" { format!("{state} ({reason})") } else { state.into() }
}

fn fate(job: Option<&QueueEntry>) -> String {
    let Some(job) = job else { return "is no longer known to Slurm".into() };
    let index = job.index.map(|index| format!("_{index}")).unwrap_or_default();
    let exit = match job.ending {
        Some(Ending::Exit(code @ 1..)) => format!(", exit code {code}"),
        // Higher numbers are Slurm's own marks, such as the one for running out of memory.
        Some(Ending::Signal(signal @ ..=64)) => format!(", signal {signal}"),
        _ => String::new(),
    };
    format!("ended as {} (job {}{index}{exit})", job.state, job.id)
}

/// The cases that each shard has recorded. A finished shard's files are looked at no more.
struct Progress(Vec<(Shard, u64)>);

impl Progress {
    fn new(first: Shard) -> Self {
        Self(first.siblings().map(|shard| (shard, 0)).collect())
    }

    fn cases(&mut self, folder: &Folder) -> u64 {
        for (shard, recorded) in &mut self.0 {
            let cases = shard.cases(folder.plan().cases);
            if *recorded < cases.end - cases.start {
                *recorded = folder.reached(*shard).unwrap_or(*recorded).min(cases.end - cases.start);
            }
        }
        self.0.iter().map(|(_, recorded)| recorded).sum()
    }
}
