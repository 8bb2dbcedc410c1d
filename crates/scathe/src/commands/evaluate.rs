//! `scathe evaluate`.

use std::path::PathBuf;

use scathe_evidence::{Folder, Shard};
use serde_json::json;

use crate::failure::{Exit, Outcome};
use crate::jobs::Job;
use crate::options::RunOptions;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A folder that `scathe prepare` wrote, or whose run was cut short
    dir: PathBuf,

    /// Run only part K of N, counted from 1. `scathe merge` joins the parts
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,

    #[command(flatten)]
    run: RunOptions,
}

pub fn run(args: Args) -> Outcome {
    let folder = Folder::open(&args.dir)?;
    let job = Job::of(&folder)?;
    if !folder.is_sealed() {
        job.run(&folder, args.shard, &args.run)?;
    }
    let Some(shard) = args.shard.filter(|&shard| shard != Shard::WHOLE) else {
        return finish(job, &folder, args.run.json);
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

/// Seals, verifies and prints. Findings are a faithful result here, and no failure.
pub fn finish(job: &Job, folder: &Folder, json: bool) -> Outcome {
    job.conclude(folder)?;
    job.print(folder, json)?;
    (job.exit)(folder).map(|exit| if exit == Exit::Findings { Exit::Done } else { exit })
}
