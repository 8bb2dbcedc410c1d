//! Slurm's own commands. None of these needs the accounting database.

use std::ffi::OsString;
use std::fmt;
use std::io::Write;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Stdio};

use scathe_evidence::At;

use crate::error::{CampaignError, Result};

/// The states that a job never leaves by itself. Any other, known or not, counts as still in the queue.
const ENDED: [&str; 10] = [
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "REVOKED",
    "TIMEOUT",
];

/// Settings in the environment that would hide jobs from squeue, spare them from scancel, make the merge an
/// array, block sbatch, or send the jobs where squeue does not look.
const UNWANTED_SETTINGS: [&str; 5] =
    ["SQUEUE_", "SCANCEL_", "SBATCH_ARRAY_INX", "SBATCH_WAIT", "SBATCH_CLUSTERS"];

/// Slurm's number for a job. All the tasks of an array share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct JobId(u32);

/// A job, or one task of an array, as the controller knows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub id: JobId,
    pub index: Option<u64>,
    pub state: String,
    pub exit: Option<i32>,
    pub name: String,
    pub reason: String,
}

impl fmt::Display for JobId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl Entry {
    pub fn is_live(&self) -> bool {
        !ENDED.contains(&self.state.as_str())
    }

    fn parse(line: &str) -> Option<Self> {
        let mut words = line.split_whitespace();
        Some(Self {
            id: JobId(words.next()?.parse().ok()?),
            index: words.next()?.parse().ok(),
            state: words.next()?.into(),
            exit: ExitStatus::from_raw(words.next()?.parse().unwrap_or(-1)).code(),
            name: words.next()?.into(),
            reason: words.collect::<Vec<_>>().join(" "),
        })
    }
}

/// This user's jobs, with those that ended within the last MinJobAge seconds.
pub fn queue() -> Result<Vec<Entry>> {
    let listed = run(command("squeue").args([
        "--noheader",
        "--all",
        "--array",
        "--states=all",
        &format!("--user={}", rustix::process::getuid().as_raw()),
        "--Format=ArrayJobID:24,ArrayTaskID:24,State:24,exit_code:16,Name:64,Reason:80",
    ]))?;
    Ok(listed.lines().filter_map(Entry::parse).collect())
}

/// Submits the batch script with these options and arguments.
pub fn submit(options: &[OsString], arguments: &[OsString]) -> Result<JobId> {
    let write = || {
        let mut script = tempfile::NamedTempFile::new()?;
        script.write_all(include_bytes!("job.sh")).map(|()| script)
    };
    let script = write().at(std::env::temp_dir())?;
    let said = run(command("sbatch").args(options).arg("--parsable").arg(script.path()).args(arguments))?;
    // A site's wrapper may print lines of its own.
    let id = said.lines().rev().find_map(|line| line.split(';').next()?.trim().parse().ok());
    id.map(JobId).ok_or_else(|| {
        CampaignError::Usage(format!("sbatch printed no job id: {said:?}; see whether squeue lists the job"))
    })
}

/// Cancels jobs, one after the other.
pub fn cancel(jobs: impl Iterator<Item = JobId>) -> Result<()> {
    let ids = jobs.map(|id| run(command("scancel").arg("--quiet").arg(id.to_string())).map(drop));
    // One failure must not spare the rest.
    ids.collect::<Vec<_>>().into_iter().collect()
}

/// The highest index, counting from 1, that an array may have.
pub fn widest_array() -> Result<u64> {
    match widest_in(&run(command("scontrol").args(["show", "config"]))?) {
        0 => Err(CampaignError::Usage(
            "this cluster allows no job arrays (MaxArraySize); submit `scathe evaluate DIR --shard K/N` for each K"
                .into(),
        )),
        widest => Ok(widest),
    }
}

fn widest_in(config: &str) -> u64 {
    let setting = |name: &str| {
        let mut pairs = config.lines().filter_map(|line| line.split_once('='));
        pairs.find(|(key, _)| key.trim() == name).map_or("", |(_, value)| value.trim())
    };
    let mut parameters = setting("SchedulerParameters").split(',');
    let most_tasks =
        parameters.find_map(|pair| pair.to_lowercase().strip_prefix("max_array_tasks=")?.parse().ok());
    // An index must be below MaxArraySize, whose default is 1001.
    setting("MaxArraySize").parse().unwrap_or(1001_u64).saturating_sub(1).min(most_tasks.unwrap_or(u64::MAX))
}

fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    // In a group of its own, so that Ctrl-C cannot end sbatch between submitting a job and saying its id.
    command.process_group(0).stdin(Stdio::null());
    for (name, _) in std::env::vars_os() {
        if UNWANTED_SETTINGS.iter().any(|prefix| name.as_encoded_bytes().starts_with(prefix.as_bytes())) {
            command.env_remove(name);
        }
    }
    command
}

fn run(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|error| {
        CampaignError::Usage(format!(
            "cannot start {program}: {error}; run this on a machine that submits to Slurm, or use --shard K/N"
        ))
    })?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(CampaignError::Usage(format!(
            "{program} failed ({}):\n{}",
            output.status,
            said.trim_end()
        )));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_array_stays_within_both_limits() {
        for (config, widest) in [
            ("", 1000),
            ("MaxArraySize            = 4\n", 3),
            ("MaxArraySize = 0\n", 0),
            ("MaxArraySize = 100001\nSchedulerParameters = defer,max_array_tasks=500,bf_window=60\n", 500),
            ("MaxArraySize = 11\nSchedulerParameters = max_array_tasks=500\n", 10),
        ] {
            assert_eq!(widest_in(config), widest, "{config}");
        }
    }

    #[test]
    fn a_job_is_live_unless_its_state_is_final() {
        let entry = |state| Entry::parse(&format!("7  2  {state}  2816  name  Nodes are DOWN")).unwrap();
        for state in ["PENDING", "SUSPENDED", "REQUEUED", "REQUEUE_HOLD", "COMPLETING", "OF_A_LATER_SLURM"] {
            assert!(entry(state).is_live(), "{state}");
        }
        let failed = entry("FAILED");
        assert!(!failed.is_live());
        assert_eq!(
            (failed.index, failed.exit, failed.reason.as_str()),
            (Some(2), Some(11), "Nodes are DOWN")
        );
    }
}
