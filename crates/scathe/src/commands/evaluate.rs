//! `scathe evaluate`.

use std::cell::RefCell;
use std::num::NonZeroU32;
use std::path::PathBuf;

use scathe_audit::compare::{Comparison, readers};
use scathe_engine::slurm::{self, Ended};
use scathe_engine::{Evaluation, Job};
use scathe_evidence::{Folder, Set, Shard};
use scathe_text::{Flag, message};
use serde_json::json;

use crate::failure::{Exit, Failure, Outcome};
use crate::news::News;
use crate::options::{BaselineOptions, Known, RunOptions};
use crate::{evidence, interrupt, jobs, progress, shell_words, terminal};

#[derive(clap::Args)]
#[command(after_help = "When it finishes the folder, it exits as the job itself would.")]
pub struct Args {
    /// A folder that `scathe prepare` wrote, or whose run was cut short, be it that of `genome` or `compare --run`
    dir: PathBuf,

    /// Leave DIR as it is, and run all of its cases afresh in this new folder, under today's rules
    #[arg(long, value_name = "NEW_DIR", help_heading = "This run")]
    out: Option<PathBuf>,

    /// Run only part K of N, counted from 1. `scathe merge` joins the parts
    #[arg(long, value_name = "K/N", help_heading = "This run")]
    shard: Option<Shard>,

    /// Start a fresh process for each case of an audit. The folder keeps this for later runs
    #[arg(long, help_heading = "This run")]
    no_snapshot: bool,

    #[command(flatten)]
    run: RunOptions,

    #[command(flatten)]
    baseline: BaselineOptions,

    #[command(flatten, next_help_heading = "On a Slurm cluster")]
    cluster: ClusterArgs,
}

#[derive(clap::Args)]
struct ClusterArgs {
    /// Submit N shards as a job array, then a merge, and wait. --jobs gives each task its CPUs
    #[arg(long, value_name = "N", conflicts_with = "shard", value_parser = clap::value_parser!(u64).range(1..=10_000))]
    slurm: Option<u64>,

    /// Let at most N tasks run at once. A later run on this folder keeps the limit
    #[arg(long, value_name = "N", requires = "slurm", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    max_running: Option<u32>,

    /// The partition to run in
    #[arg(long, value_name = "NAME", requires = "slurm")]
    partition: Option<String>,

    /// The account to charge
    #[arg(long, value_name = "NAME", requires = "slurm")]
    account: Option<String>,

    /// The time limit of each task and of the merge, as sbatch reads it: 30, 2:00:00, 1-12
    #[arg(long, value_name = "LIMIT", requires = "slurm")]
    time: Option<String>,

    /// Any other option of sbatch, as in --sbatch-arg=--mem=4G
    #[arg(long, value_name = "OPTION", requires = "slurm", allow_hyphen_values = true)]
    sbatch_arg: Vec<String>,
}

impl ClusterArgs {
    fn request(self, jobs: Option<u16>) -> Option<slurm::Request> {
        let named = [("partition", self.partition), ("account", self.account), ("time", self.time)];
        let named = named.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value?)));
        Some(slurm::Request { shards: self.slurm?, jobs, options: named.chain(self.sbatch_arg).collect() })
    }
}

pub fn run(args: Args) -> Outcome {
    if let Some(set) = Set::read(&args.dir)? {
        return run_set(set, &args);
    }
    let mut folder = Folder::open(&args.dir)?;
    let job = evidence::job_of(&folder)?;
    if let Some(out) = &args.out {
        folder = args
            .run
            .evaluate(0..0, |evaluation| Ok(scathe_engine::copy_plan(job, &folder, out, evaluation)?))?;
    }

    let part = args.shard.filter(|&shard| shard != Shard::WHOLE);
    if part.is_some() && args.baseline.baseline.is_some() {
        return Err(Failure::usage(message! {
            "one shard has no verdict to hold against " (Flag::Baseline) "; give that to " ["scathe merge"]
        }));
    }
    let known = args.baseline.open_for(job, &folder)?;
    if args.no_snapshot {
        scathe_audit::forbid_snapshots(&folder)?;
    }

    let max_running = args.cluster.max_running.and_then(NonZeroU32::new);
    if let Some(request) = args.cluster.request(args.run.jobs) {
        // Verifying again would cost a login node as much as it cost the merge job.
        if run_on_cluster(&folder, &request, max_running)? != Ended::Verified {
            evidence::conclude(job, &folder)?;
        }
        return show(job, &folder, &known, args.run.json);
    }

    let shard_flag = args.shard.map(|shard| format!(" --shard {shard}")).unwrap_or_default();
    let resume = folder.quoted() + &shard_flag + &args.baseline.flags();
    jobs::run(job, &folder, args.shard, &args.run, &resume)?;
    let Some(shard) = part else {
        evidence::conclude(job, &folder)?;
        return show(job, &folder, &known, args.run.json);
    };
    terminal::say(format_args!("Shard {shard} is done. When all are: scathe merge {}", folder.quoted()));
    if args.run.json {
        let cases = shard.cases(folder.plan().cases);
        terminal::json(
            &json!({"plan_sha256": folder.plan_sha256(), "shard": shard, "cases": cases.end - cases.start}),
        )?;
    }
    Ok(Exit::Done)
}

fn run_set(set: Set, args: &Args) -> Outcome {
    if args.shard.is_some()
        || args.cluster.slurm.is_some()
        || args.baseline.baseline.is_some()
        || args.no_snapshot
        || args.out.is_some()
    {
        return Err(Failure::usage(message! {
            (Flag::Shard) ", " (Flag::Slurm) ", " (Flag::Baseline) ", " (Flag::Out) " and " (Flag::NoSnapshot)
            " are for one audit, and this folder holds several; name one of them"
        }));
    }
    News::Folder(args.dir.clone()).tell();
    let exit = jobs::set::run(&args.dir, set, Vec::new(), &args.run, &[Exit::ControlFailed])?;
    let evidence = evidence::open(&args.dir)?;
    if args.run.json {
        terminal::styled(|out| readers::json(&evidence, out))?;
    } else {
        terminal::styled(|out| Comparison::of([&evidence])?.text(out))?;
    }
    Ok(exit)
}

fn run_on_cluster(
    folder: &Folder,
    request: &slurm::Request,
    max_running: Option<NonZeroU32>,
) -> Result<Ended, Failure> {
    let bar = progress::cases(folder.plan().cases);
    let shown = RefCell::new(String::new());
    let evaluation = Evaluation {
        jobs: 1,
        stop: interrupt::watch()?,
        progress: &|cases| bar.set_position(cases),
        tell: &|message| bar.suspend(|| terminal::say(message)),
    };
    Ok(slurm::evaluate(folder, request, max_running, &evaluation, &|status| {
        // A log has no bar, so it gets a line for each change.
        if shown.replace(status.into()) != status && bar.is_hidden() {
            terminal::say(status);
        }
        bar.set_message(status.to_owned());
    })?)
}

/// Prints a sealed folder's summary, and gives the exit code of its job.
pub fn show(job: &dyn Job, folder: &Folder, known: &Known, json: bool) -> Outcome {
    jobs::print(job, folder, json)?;
    let exit = known.exit(job, folder, json)?;
    shell_words::tell_if_control_failed(folder, exit);
    // Under a frozen protocol a FAIL is a result, unless the user asks whether it is new.
    let is_a_result = exit == Exit::Findings && !known.is_given() && job.follows_protocol(folder)?;
    Ok(if is_a_result { Exit::Done } else { exit })
}
