//! The jobs that leave evidence, and the one way in which they all run: evaluate, seal, verify, print.

pub mod set;

use scathe_engine::{Format, Job};
use scathe_evidence::{Folder, Shard};
use scathe_text::{Part, message};
use serde_json::{Value, json};

use crate::failure::{Exit, Failure, Outcome};
use crate::news::News;
use crate::options::{Fresh, JobOptions, RunOptions};
use crate::{evidence, shell_words, terminal};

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

/// Freezes a plan, runs it, seals and verifies the folder, and prints its summary.
pub fn run_to_the_end(
    job: &dyn Job,
    options: &JobOptions,
    freeze: impl FnOnce() -> Result<Fresh, Failure>,
) -> Outcome {
    let known = options.baseline.open(job)?;
    let fresh = freeze()?;
    let resume = fresh.folder.quoted() + &options.baseline.flags();
    if let Err(failure) = run(job, &fresh.folder, None, &options.run, &resume) {
        // A folder with no result is removed, so that the mended command can use the same --out.
        let has_rows = || fresh.folder.observations::<Value>().is_ok_and(|mut rows| rows.next().is_some());
        if matches!(failure.exit, Exit::ControlFailed | Exit::Usage) && !has_rows() {
            fresh.discard();
        }
        return Err(failure);
    }

    evidence::conclude(job, &fresh.folder)?;
    print(job, &fresh.folder, options.run.json)?;
    let exit = known.exit(job, &fresh.folder, options.run.json)?;
    shell_words::tell_if_control_failed(&fresh.folder, exit);
    Ok(exit)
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
