//! What Slurm holds for one evidence folder.
//!
//! A job's name says which folder and shards it is for. So the queue is the only record, and no file can go
//! stale, be copied with the folder, or miss a job because scathe died just after submitting it.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use scathe_evidence::{At, Folder, Sha256, Shard};

use super::client::{self, JobId, QueueEntry};
use crate::error::Result;

/// The path of the folder, and the start of the name of each of its jobs.
pub struct Place {
    pub path: PathBuf,
    prefix: String,
}

/// The latest job for each shard, and the latest merge.
#[derive(Default)]
pub struct Queue {
    pub tasks: BTreeMap<Shard, QueueEntry>,
    pub merge: Option<QueueEntry>,
}

impl Place {
    pub fn of(folder: &Folder) -> Result<Self> {
        let path = folder.path().canonicalize().at(folder.path())?;
        let identity = [folder.plan_sha256().to_string().as_bytes(), path.as_os_str().as_bytes()].concat();
        Ok(Self { prefix: format!("scathe-{:.12}-", Sha256::of(&identity)), path })
    }

    /// The name of an array whose task `i` runs shard `offset + i` of `shards`.
    pub fn array_name(&self, shards: u64, offset: u64) -> String {
        format!("{}{shards}+{offset}", self.prefix)
    }

    pub fn merge_name(&self) -> String {
        format!("{}merge", self.prefix)
    }

    /// Asks the controller.
    pub fn queue(&self) -> Result<Queue> {
        let mut entries = client::queue()?;
        entries.sort_by_key(|entry| entry.id);
        let mut queue = Queue::default();
        for entry in entries {
            if entry.name == self.merge_name() {
                queue.merge = Some(entry);
            } else if let Some(shard) = self.shard_of(&entry)
                // An earlier task may have been requeued since.
                && !queue.tasks.get(&shard).is_some_and(QueueEntry::is_live)
            {
                queue.tasks.insert(shard, entry);
            }
        }
        Ok(queue)
    }

    fn shard_of(&self, task: &QueueEntry) -> Option<Shard> {
        let (shards, offset) = task.name.strip_prefix(&self.prefix)?.split_once('+')?;
        Shard::new(offset.parse::<u64>().ok()?.checked_add(task.index?)?, shards.parse().ok()?).ok()
    }
}

impl Queue {
    pub fn live_tasks(&self) -> impl Iterator<Item = (Shard, &QueueEntry)> {
        self.tasks.iter().filter(|(_, task)| task.is_live()).map(|(&shard, task)| (shard, task))
    }

    pub fn live_arrays(&self) -> BTreeSet<JobId> {
        self.live_tasks().map(|(_, task)| task.id).collect()
    }

    pub fn live(&self) -> impl Iterator<Item = &QueueEntry> {
        self.tasks.values().chain(&self.merge).filter(|entry| entry.is_live())
    }

    pub fn live_ids(&self) -> BTreeSet<JobId> {
        self.live().map(|entry| entry.id).collect()
    }
}

/// The name in the evidence of the log that job.sh writes for a shard, or for the merge.
pub fn log_name(shard: Option<Shard>) -> String {
    shard.map_or("slurm/merge.log".into(), |shard| format!("slurm/{}-of-{}.log", shard.number(), shard.of()))
}
