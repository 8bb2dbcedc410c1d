//! The jobs that leave evidence, and the one way in which they all run: evaluate, seal, verify, print.

pub mod audit;
pub mod check;
pub mod durability;
pub mod mutate;
pub mod set;

use std::io::Write;
use std::path::Path;

use scathe_engine::Evaluation;
use scathe_engine::report::{Evidence, ReportError};
use scathe_evidence::{Fingerprint, Folder, JobKind, Journal, Sha256, Shard};
use scathe_text::Escaped;
use scathe_verify::{Mismatch, Verified};
use serde_json::{Value, json};

use crate::failure::{Exit, Failure, Outcome};
use crate::options::{Fresh, JobOptions, RunOptions};
use crate::window::news::News;
use crate::{shell_words, terminal};

pub type Render = fn(&Folder, &mut dyn Write) -> Result<(), ReportError>;

/// What the commands that take an evidence folder call for one job.
pub struct Job {
    /// The plan's `job`.
    pub name: &'static str,
    /// Runs what is left of one shard, and finishes it.
    pub evaluate: fn(&Folder, Journal, &Evaluation) -> Result<(), Failure>,
    /// Writes the summary and the seal, once every shard is done.
    pub seal: fn(&Folder) -> Result<(), Failure>,
    pub verify: fn(&Folder, Sha256) -> Result<Verified, Mismatch>,
    /// What a sealed folder means for a script: findings, inconclusive, or done.
    pub exit: fn(&Folder) -> Outcome,
    /// Whether the plan follows a frozen protocol, under which a FAIL is a result.
    pub follows_protocol: fn(&Folder) -> Result<bool, Failure>,
    /// Runs one case again and shows it, after saving its input if a path is given.
    pub replay: fn(&Folder, &str, Option<&Path>, &Evaluation) -> Result<(), Failure>,
    /// The text that follows a run, cut to a screen.
    pub brief: Render,
    pub text: Render,
    pub json: Render,
    pub jsonl: Render,
    pub csv: Render,
}

impl Job {
    pub fn of(folder: &Folder) -> Result<&'static Self, Failure> {
        Ok(match JobKind::of(folder)? {
            JobKind::Audit => &audit::JOB,
            JobKind::Check => &check::JOB,
            JobKind::Durability => &durability::JOB,
            JobKind::Mutate => &mutate::JOB,
        })
    }

    /// Runs one shard, or all that are unfinished. `resume` is what `scathe evaluate` needs to go on from an interruption.
    pub fn run(
        &self,
        folder: &Folder,
        shard: Option<Shard>,
        options: &RunOptions,
        resume: &str,
    ) -> Result<(), Failure> {
        News::Plan { folder: folder.path().into(), sha256: folder.plan_sha256() }.tell();
        let cases = shard.unwrap_or(Shard::WHOLE).cases(folder.plan().cases);
        let ran = options.evaluate(cases, |evaluation| {
            scathe_engine::evaluate(folder, shard, |journal| (self.evaluate)(folder, journal, evaluation))
        });
        ran.map_err(|mut failure| {
            if matches!(failure.exit, Exit::Interrupted | Exit::Terminated | Exit::DiskFull) {
                failure.message +=
                    &format!("\nThe finished cases are saved. To go on: scathe evaluate {resume}");
            }
            if failure.exit == Exit::ControlFailed
                && let Some(hint) = shell_words::hint(folder)
            {
                failure.message += &format!("\n{hint}");
            }
            failure
        })
    }

    /// Seals a folder whose shards are all done, and has the verifier check it.
    pub fn conclude(&self, folder: &Folder) -> Result<(), Failure> {
        if !folder.is_sealed() {
            log::debug!("sealing {}", folder.quoted());
            (self.seal)(folder)?;
        }
        log::debug!("verifying {} against {}", folder.quoted(), folder.plan_sha256());
        Ok((self.verify)(folder, folder.plan_sha256()).map(drop)?)
    }

    /// Prints the summary of a sealed folder, which under `--verbose` has its tables.
    pub fn print(&self, folder: &Folder, json: bool) -> Result<(), Failure> {
        let text = if log::log_enabled!(log::Level::Debug) { self.text } else { self.brief };
        terminal::styled(|out| (if json { self.json } else { text })(folder, out))
    }

    /// Does everything in one go.
    pub fn run_to_the_end(
        &self,
        options: &JobOptions,
        freeze: impl FnOnce() -> Result<Fresh, Failure>,
    ) -> Outcome {
        let known = options.baseline.open(self)?;
        let fresh = freeze()?;
        let resume = fresh.folder.quoted() + &options.baseline.flags();
        if let Err(failure) = self.run(&fresh.folder, None, &options.run, &resume) {
            let has_rows =
                || fresh.folder.observations::<Value>().is_ok_and(|mut rows| rows.next().is_some());
            if matches!(failure.exit, Exit::ControlFailed | Exit::Usage) && !has_rows() {
                fresh.discard();
            }
            return Err(failure);
        }
        self.conclude(&fresh.folder)?;
        self.print(&fresh.folder, options.run.json)?;
        let exit = known.exit(self, &fresh.folder, options.run.json)?;
        shell_words::tell_if_control_failed(&fresh.folder, exit);
        Ok(exit)
    }
}

/// Opens finished evidence. The summary of an older folder is checked by the verifier, which alone knows its rules.
pub fn open_evidence(path: &Path) -> Result<Evidence, Failure> {
    let evidence = Evidence::open(path)?;
    for (_, folder) in evidence.parts().filter(|(_, folder)| !folder.is_current()) {
        Job::of(folder)?.conclude(folder)?;
    }
    Ok(evidence)
}

/// Freezes a plan, and prints its hash: the anchor that `verify` will ask for.
pub fn prepare_only(options: &JobOptions, freeze: impl FnOnce() -> Result<Fresh, Failure>) -> Outcome {
    options.baseline.refuse()?;
    let folder = freeze()?.folder;
    let plan_sha256 = folder.plan_sha256();
    let cases = folder.plan().cases;
    terminal::say(format_args!(
        "Froze {cases} cases. Keep the hash to verify them, and run: scathe evaluate {}",
        folder.quoted()
    ));
    if options.run.json {
        terminal::json(
            &json!({"plan_sha256": plan_sha256, "cases": cases, "evidence": folder.path().to_string_lossy()}),
        )?;
    } else {
        terminal::print(format_args!("{plan_sha256}\n"))?;
    }
    Ok(Exit::Done)
}

fn tell_saved(evaluation: &Evaluation, path: &Path, Fingerprint { bytes, sha256 }: Fingerprint) {
    (evaluation.tell)(&format!("Wrote {} ({bytes} bytes, SHA-256 {sha256})", path.escaped()));
}
