//! `scathe merge`.

use std::path::PathBuf;

use scathe_evidence::Folder;

use crate::evidence;
use crate::failure::Outcome;
use crate::options::BaselineOptions;

#[derive(clap::Args)]
#[command(after_help = "It exits as the job itself would.")]
pub struct Args {
    /// The folder to join the shards in, and to seal
    dir: PathBuf,

    /// Copies of it in which other shards were run
    #[arg(value_name = "OTHER_DIR")]
    others: Vec<PathBuf>,

    /// Print the summary as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    baseline: BaselineOptions,
}

pub fn run(args: Args) -> Outcome {
    let folder = Folder::open(&args.dir)?;
    let job = evidence::job_of(&folder)?;
    let known = args.baseline.open_for(job, &folder)?;
    let others = args.others.iter().map(|other| Folder::open(other)).collect::<Result<Vec<_>, _>>()?;
    scathe_engine::merge(job, &folder, &others)?;
    evidence::conclude(job, &folder)?;
    super::evaluate::show(job, &folder, &known, args.json)
}
