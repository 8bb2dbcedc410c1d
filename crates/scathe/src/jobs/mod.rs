//! The jobs that leave evidence, and the one way in which they all run: evaluate, seal, verify, print.

pub mod set;

use std::path::Path;

use scathe::JOBS;
use scathe_engine::report::Evidence;
use scathe_engine::{Format, Job, job_of};
use scathe_evidence::EvidenceError;
use scathe_evidence::{Folder, Shard};
use scathe_text::{Part, message};
use serde_json::{Value, json};

use crate::failure::{Exit, Failure, Outcome};
use crate::options::{Fresh, JobOptions, RunOptions};
use crate::window::news::News;
use crate::{shell_words, terminal};

/// The job of a folder's plan.
pub fn of(folder: &Folder) -> Result<&'static dyn Job, EvidenceError> {
    job_of(folder, JOBS)
}

/// Runs one shard, or all that are unfinished. `resume` is what `scathe evaluate` needs to go on from an interruption.
pub fn run(
    job: &dyn Job,
    folder: &Folder,
    shard: Option<Shard>,
    options: &RunOptions,
    resume: &str,
) -> Result<(), Failure> {
    News::Plan { folder: folder.path().into(), sha256: folder.plan_sha256() }.tell();
    let cases = shard.unwrap_or(Shard::WHOLE).cases(folder.plan().cases);
    let ran =
        options.evaluate(cases, |evaluation| Ok(scathe_engine::evaluate(job, folder, shard, evaluation)?));
    ran.map_err(|mut failure| {
        if matches!(failure.exit, Exit::Interrupted | Exit::Terminated | Exit::DiskFull) {
            failure.message += message! {
                "\nThe finished cases are saved. To go on: "
                (Part::Command(format!("scathe evaluate {resume}")))
            };
        }
        if failure.exit == Exit::ControlFailed
            && let Some(hint) = shell_words::hint(folder)
        {
            failure.message += message! { "\n" (hint) };
        }
        failure
    })
}

/// Seals a folder whose shards are all done, and has the verifier check it.
pub fn conclude(job: &dyn Job, folder: &Folder) -> Result<(), Failure> {
    if !folder.is_sealed() {
        log::debug!("sealing {}", folder.quoted());
        job.seal(folder)?;
    }
    log::debug!("verifying {} against {}", folder.quoted(), folder.plan_sha256());
    Ok(scathe_verify::verify(folder, folder.plan_sha256()).map(drop)?)
}

/// Prints the summary of a sealed folder, which under `--verbose` has its tables.
pub fn print(job: &dyn Job, folder: &Folder, json: bool) -> Result<(), Failure> {
    let format = if json {
        Format::Json
    } else if log::log_enabled!(log::Level::Debug) {
        Format::Text
    } else {
        Format::Brief
    };
    terminal::styled(|out| job.report(folder, format, out))
}

/// Does everything in one go.
pub fn run_to_the_end(
    job: &dyn Job,
    options: &JobOptions,
    freeze: impl FnOnce() -> Result<Fresh, Failure>,
) -> Outcome {
    let known = options.baseline.open(job)?;
    let fresh = freeze()?;
    let resume = fresh.folder.quoted() + &options.baseline.flags();
    if let Err(failure) = run(job, &fresh.folder, None, &options.run, &resume) {
        let has_rows = || fresh.folder.observations::<Value>().is_ok_and(|mut rows| rows.next().is_some());
        if matches!(failure.exit, Exit::ControlFailed | Exit::Usage) && !has_rows() {
            fresh.discard();
        }
        return Err(failure);
    }
    conclude(job, &fresh.folder)?;
    print(job, &fresh.folder, options.run.json)?;
    let exit = known.exit(job, &fresh.folder, options.run.json)?;
    shell_words::tell_if_control_failed(&fresh.folder, exit);
    Ok(exit)
}

/// Opens finished evidence. The summary of an older folder is checked by the verifier, which alone knows its rules.
pub fn open_evidence(path: &Path) -> Result<Evidence, Failure> {
    let evidence = Evidence::open(path, JOBS)?;
    for (_, folder) in evidence.parts().filter(|(_, folder)| !folder.is_current()) {
        conclude(evidence.job(), folder)?;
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
