//! `scathe replay`.

use std::path::PathBuf;

use scathe_engine::Replayed;
use scathe_evidence::Folder;
use scathe_text::Part;

use crate::failure::{Exit, Failure, Outcome};
use crate::news::{News, Outcomes};
use crate::options::RunOptions;
use crate::{evidence, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// An evidence folder
    dir: PathBuf,

    /// The id of a case, as the summary and the reports show it
    case: String,

    /// Also save the damaged file or folder here
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn run(args: Args) -> Outcome {
    let folder = Folder::open(&args.dir)?;
    let job = evidence::job_of(&folder)?;
    folder.check_inputs()?;
    let mut shown = Vec::new();
    let Replayed { now, recorded } = RunOptions::default()
        .evaluate(0..0, |evaluation| {
            Ok(job.replay(&folder, &args.case, args.out.as_deref(), evaluation, &mut shown)?)
        })
        .map_err(with_frozen_flags)?;
    if let Some(now) = now {
        News::Replayed(Outcomes { now: now.into(), recorded: recorded.map(String::from) }).tell();
    }
    terminal::styled(|out| Ok(out.write_all(&shown)?))?;
    Ok(Exit::Done)
}

/// A job's advice names its own flags, which `replay` does not take.
fn with_frozen_flags(mut failure: Failure) -> Failure {
    if failure.exit == Exit::ControlFailed
        && failure.message.parts().iter().any(|part| matches!(part, Part::Flag(_)))
    {
        failure.message += "\nA replay keeps the plan's flags, so another flag needs a new run of the job.";
    }
    failure
}
