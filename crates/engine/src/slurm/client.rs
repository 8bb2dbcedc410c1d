//! Slurm's own commands. None of these needs the accounting database.

use std::ffi::OsString;
use std::fmt;
use std::io::Write;
use std::num::NonZeroU32;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

use scathe_evidence::At;
use scathe_text::{Escaped, Flag, message};

use crate::error::{JobError, Result};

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
pub struct QueueEntry {
    pub id: JobId,
    pub index: Option<u64>,
    pub state: String,
    pub ending: Option<Ending>,
    pub name: String,
    pub reason: String,
}

/// How a job's script ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exit(i32),
    Signal(i32),
}

impl Ending {
    /// Slurm prints `CODE:SIGNAL` since 23.02, and before that the status that `wait` gave.
    fn parse(word: &str) -> Option<Self> {
        match word.split_once(':') {
            Some((code, "0")) => code.parse().ok().map(Self::Exit),
            Some((_, signal)) => signal.parse().ok().map(Self::Signal),
            None => {
                let status = ExitStatus::from_raw(word.parse::<u16>().ok()?.into());
                status.code().map(Self::Exit).or(status.signal().map(Self::Signal))
            }
        }
    }
}

impl fmt::Display for JobId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl QueueEntry {
    pub fn is_live(&self) -> bool {
        !ENDED.contains(&self.state.as_str())
    }

    fn parse(line: &str) -> Option<Self> {
        let mut words = line.split_whitespace().peekable();
        // Since 23.02 the column is empty for a job that has no exit code.
        let is_exit_code = |word: &&str| word.bytes().all(|byte| b"-0123456789:".contains(&byte));
        Some(Self {
            id: JobId(words.next()?.parse().ok()?),
            index: words.next()?.parse().ok(),
            state: words.next()?.into(),
            ending: words.next_if(is_exit_code).and_then(Ending::parse),
            name: words.next()?.into(),
            reason: words.collect::<Vec<_>>().join(" "),
        })
    }
}

/// This user's jobs, with those that ended within the last MinJobAge seconds.
pub fn queue() -> Result<Vec<QueueEntry>> {
    let listed =
        list(&["--array", "--Format=ArrayJobID:24,ArrayTaskID:24,State:24,exit_code:16,Name:64,Reason:80"])?;
    Ok(listed.lines().filter_map(QueueEntry::parse).collect())
}

fn list(options: &[&str]) -> Result<String> {
    let user = format!("--user={}", rustix::process::getuid().as_raw());
    run(command("squeue").args(["--noheader", "--all", "--states=all", &user]).args(options))
}

/// Submits the batch script with these options and arguments.
pub fn submit(options: &[OsString], arguments: &[OsString]) -> Result<JobId> {
    let parent = scathe_process::scratch_parent()?;
    let write = || {
        let mut script =
            tempfile::Builder::new().prefix("scathe-job-").rand_bytes(16).tempfile_in(&parent)?;
        script.write_all(include_bytes!("job.sh")).map(|()| script)
    };
    let script = write().at(&parent)?;
    let said = run(command("sbatch").args(options).arg("--parsable").arg(script.path()).args(arguments));
    let id = said.and_then(|said| {
        // A site's wrapper may print lines of its own.
        let id = said.lines().rev().find_map(|line| line.split(';').next()?.trim().parse().ok());
        id.map(JobId).ok_or_else(|| {
            JobError::Usage(message! {
                "sbatch printed no job id ({said:?}), and squeue shows no job with its script; see whether "
                ["squeue --me"] " lists one named scathe-..., and run this again to follow it"
            })
        })
    });
    // The job may exist all the same: a wrapper can hide the id, and the controller's answer can time out.
    id.or_else(|error| job_with_script(script.path()).ok_or(error))
}

/// The script's name is random and serves one call of sbatch, so a job that has it came from that call.
fn job_with_script(script: &Path) -> Option<JobId> {
    let name = script.file_name()?.to_str()?;
    let listed = list(&["--format=%F %o"]).ok()?;
    let mut lines = listed.lines().filter(|line| line.contains(name));
    lines.find_map(|line| line.split_whitespace().next()?.parse().ok()).map(JobId)
}

/// Limits how many tasks of a queued array run at once.
pub fn throttle(array: JobId, limit: NonZeroU32) -> Result<()> {
    let settings = [format!("JobId={array}"), format!("ArrayTaskThrottle={limit}")];
    let Err(error) = run(command("scontrol").arg("update").args(settings)) else { return Ok(()) };
    // scontrol fails if one task has ended, although it has changed the others. The first line is ours.
    let said = error.to_string();
    let is_harmless = |line: &str| line.contains("already finished") || line.ends_with("No error");
    let complaints: Vec<_> = said.lines().skip(1).collect();
    if !complaints.is_empty() && complaints.into_iter().all(is_harmless) { Ok(()) } else { Err(error) }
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
        0 => Err(JobError::Usage(message! {
            "this cluster allows no job arrays (MaxArraySize); submit " ["scathe evaluate DIR --shard K/N"]
            " for each K"
        })),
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
    // Every command follows this to one cluster alike. Given a choice, sbatch picks one that scancel cannot know.
    if std::env::var("SLURM_CLUSTERS").is_ok_and(|names| names.contains(',') || names == "all") {
        command.env_remove("SLURM_CLUSTERS");
    }
    command
}

fn run(command: &mut Command) -> Result<String> {
    let program = command.get_program().escaped();
    let output = command.output().map_err(|error| {
        JobError::Usage(message! {
            "cannot start {program}: {error}; run this on a machine that submits to Slurm, or use "
            (Flag::Shard.placeholder("K/N"))
        })
    })?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(JobError::Usage(message! {
            "{program} failed (" (output.status.to_string()) "):\n" (said.trim_end())
        }));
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
        let entry = |state| QueueEntry::parse(&format!("7  2  {state}  2816  name  Nodes are DOWN")).unwrap();
        for state in ["PENDING", "SUSPENDED", "REQUEUED", "REQUEUE_HOLD", "COMPLETING", "OF_A_LATER_SLURM"] {
            assert!(entry(state).is_live(), "{state}");
        }
        let failed = entry("FAILED");
        assert!(!failed.is_live());
        assert_eq!(
            (failed.index, failed.ending, failed.reason.as_str()),
            (Some(2), Some(Ending::Exit(11)), "Nodes are DOWN")
        );
    }

    #[test]
    fn an_exit_code_is_read_in_the_old_form_and_the_new() {
        for (column, ending) in [
            ("0", Some(Ending::Exit(0))),
            ("0:0", Some(Ending::Exit(0))),
            ("2816", Some(Ending::Exit(11))),
            ("11:0", Some(Ending::Exit(11))),
            ("11", Some(Ending::Signal(11))),
            ("139", Some(Ending::Signal(11))),
            ("0:11", Some(Ending::Signal(11))),
            ("-2", None),
            ("4294967294", None),
            ("", None),
        ] {
            let entry = QueueEntry::parse(&format!("7  2  FAILED  {column}  name  None")).unwrap();
            assert_eq!((entry.ending, entry.name.as_str()), (ending, "name"), "{column}");
        }
    }
}
