//! `scathe diff`.

use std::path::PathBuf;

use scathe_engine::report::diff;

use crate::failure::{Exit, Outcome};
use crate::{evidence, terminal};

#[derive(clap::Args)]
#[command(after_help = "Cases are matched by what the judged program was given, and not by id.
Exits 10 if NEW has a finding that OLD does not have for the same case, with the same outcome,
or if the output for the same undamaged file changed.")]
pub struct Args {
    /// The older run's evidence
    old: PathBuf,

    /// The newer run's evidence
    new: PathBuf,

    /// Print every change as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Outcome {
    let old = evidence::open(&args.old)?;
    let new = evidence::open(&args.new)?;
    let render = if args.json { diff::json } else { diff::text };
    let totals = terminal::styled_answer(|out| render(&old, &new, out))?;
    Ok(if totals.is_regression() { Exit::Findings } else { Exit::Done })
}
