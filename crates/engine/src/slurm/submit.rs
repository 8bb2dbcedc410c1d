//! Submits the shards that are neither done nor in the queue, and a merge that waits for them all.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{File, TryLockError};
use std::time::Duration;

use scathe_evidence::{At, Reader, Shard};
use scathe_process::require_secrets;
use scathe_text::{Escaped, Flag, message};
use serde::Deserialize;

use super::client::{self, JobId};
use super::queue::Queue;
use super::{ClusterRun, joined};
use crate::error::{JobError, Result};
use crate::evaluate::unfinished;

impl ClusterRun<'_> {
    pub(super) fn submit(&mut self) -> Result<()> {
        let _alone = self.lock()?;
        let queue = self.settled_queue()?;
        if let Some((other, task)) = queue.live_tasks().find(|(shard, _)| shard.of() != self.first_shard.of())
        {
            return Err(JobError::Usage(message! {
                "job " (task.id.to_string()) " is already running " (self.folder.path().escaped()) " in "
                (other.of().to_string()) " shards; use " (Flag::Slurm.value(other.of()))
            }));
        }

        self.inherited = queue.live_ids();
        if !self.inherited.is_empty() {
            self.evaluation.tell(format!("Still in the queue: job {}", joined(&self.inherited, ", ")));
        }
        self.settle_limit(&queue)?;

        // The queue was read first, so a task that ends just now is either live there or done here.
        let mut due = unfinished(self.folder, self.first_shard.siblings().collect())?;
        due.retain(|shard| !queue.tasks.get(shard).is_some_and(|task| task.is_live()));
        if !due.is_empty() {
            // Better now than in the log of every task.
            require_secrets(&self.folder.secret_variables(), &self.folder.origin()?.secrets)?;
            self.announce_readers();
            self.submit_arrays(&due, &queue)?;
        }

        self.merge = match &queue.merge {
            Some(merge) if merge.is_live() && due.is_empty() => Some(merge.id),
            _ => Some(self.submit_merge(&queue)?),
        };
        Ok(())
    }

    /// Keeps two runs from both finding a shard absent from the queue.
    fn lock(&self) -> Result<File> {
        let file = self.folder.write("slurm/lock", |file| file.try_clone())?;
        // Where the file system has no locks, the shards' tasks have none either.
        while let Err(TryLockError::WouldBlock) = file.try_lock() {
            self.pause(Duration::from_millis(200))?;
        }
        Ok(file)
    }

    /// Waits until no job is COMPLETING, since such a job may have finished, been cancelled or been requeued.
    fn settled_queue(&self) -> Result<Queue> {
        let mut pauses = super::pauses();
        loop {
            let queue = self.place.queue()?;
            let Some(ending) = queue.live().find(|entry| entry.state == "COMPLETING") else {
                return Ok(queue);
            };
            self.evaluation.tell(format!("Waiting for job {} to end", ending.id));
            self.pause(pauses.next().unwrap_or_default())?;
        }
    }

    fn announce_readers(&self) {
        for (role, value) in self.folder.plan().spec.as_object().into_iter().flatten() {
            if let Ok(reader) = Reader::deserialize(value) {
                self.evaluation.tell(format!("The tasks will run this {role}: {}", reader.command_line()));
            }
        }
    }

    fn submit_arrays(&mut self, due: &[Shard], queue: &Queue) -> Result<()> {
        let shards = self.first_shard.of();
        // A cluster limits the indices of an array, so many shards take several arrays, each with an offset.
        let widest = client::widest_array()?;
        let mut arrays = BTreeMap::<u64, Vec<u64>>::new();
        for shard in due {
            let offset = (shard.number() - 1) / widest * widest;
            arrays.entry(offset).or_default().push(shard.number() - offset);
        }

        for (offset, indices) in arrays {
            let jobs = self.request.jobs.map(|jobs| jobs.to_string());
            let throttle = self.max_running.map(|limit| format!("%{limit}")).unwrap_or_default();
            let mut options = vec![
                format!("--job-name={}", self.place.array_name(shards, offset)),
                format!("--array={}{throttle}", ranges(indices.iter().copied())),
            ];
            options.extend(jobs.iter().map(|jobs| format!("--cpus-per-task={jobs}")));
            if self.max_running.is_some() {
                // Slurm counts each array by itself, so the limit holds only if they take turns.
                options.extend(self.after_the_arrays(queue));
            }
            let id = self.sbatch(
                "task",
                options,
                [shards.to_string(), offset.to_string(), jobs.unwrap_or_default()],
            )?;
            let numbers = ranges(indices.iter().map(|index| index + offset));
            self.evaluation.tell(format!("Submitted job {id}: shard {numbers} of {shards}"));
        }
        Ok(())
    }

    /// The option that makes a job wait for every array so far, if there is any.
    fn after_the_arrays(&self, queue: &Queue) -> Option<String> {
        let mut arrays = queue.live_arrays();
        arrays.extend(&self.submitted);
        // With afterok, a failed task would leave the job pending for ever.
        (!arrays.is_empty()).then(|| format!("--dependency=afterany:{}", joined(&arrays, ":")))
    }

    fn submit_merge(&mut self, queue: &Queue) -> Result<JobId> {
        let mut options = vec![format!("--job-name={}", self.place.merge_name())];
        // `merge` refuses a missing shard by itself.
        options.extend(self.after_the_arrays(queue));
        let id = self.sbatch("merge", options, Default::default())?;
        self.evaluation.tell(format!("Submitted job {id}: merge"));
        Ok(id)
    }

    fn sbatch(&mut self, role: &str, own: Vec<String>, rest: [String; 3]) -> Result<JobId> {
        self.evaluation.go_on()?;
        // A task goes on from its last record, so requeueing is safe. Of two options, the later wins.
        let defaults = ["--requeue", "--nodes=1", "--ntasks=1", "--output=/dev/null"].map(String::from);
        // A user's option that lacks its value takes the next word, which must not be the job's name.
        let spare = ["--parsable".to_owned()];
        let options = defaults.iter().chain(&self.request.options).chain(&spare).chain(&own);
        let scathe = std::env::current_exe().at("/proc/self/exe")?;
        let mut arguments: Vec<OsString> = vec![role.into(), scathe.into(), self.place.path.clone().into()];
        arguments.extend(rest.map(OsString::from));
        let id = client::submit(&options.map(OsString::from).collect::<Vec<_>>(), &arguments)?;
        self.submitted.push(id);
        Ok(id)
    }
}

/// Writes ascending numbers as `1-3,7`.
fn ranges(numbers: impl Iterator<Item = u64>) -> String {
    let numbers: Vec<_> = numbers.collect();
    let runs = numbers.chunk_by(|one, next| one + 1 == *next).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        single => joined(single, ""),
    });
    joined(runs, ",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_are_written_as_ranges() {
        assert_eq!(ranges([1, 2, 3, 7, 9, 10].into_iter()), "1-3,7,9-10");
    }
}
