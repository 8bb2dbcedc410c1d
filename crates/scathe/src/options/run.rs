//! How a plan is run and its result printed. None of it changes a row.

use std::ops::Range;

use scathe_engine::Evaluation;

use crate::failure::Failure;
use crate::{interrupt, progress, terminal};

#[derive(clap::Args, Default)]
#[command(next_help_heading = "This run")]
pub struct RunOptions {
    /// Cases to run at once [default: all cores]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,

    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
}

impl RunOptions {
    /// Calls `work` with Ctrl-C caught, and a progress bar over these indices of the plan.
    pub fn evaluate<T>(
        &self,
        cases: Range<u64>,
        work: impl FnOnce(&Evaluation) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let bar = progress::cases(cases.end - cases.start);
        work(&Evaluation {
            jobs: self.jobs.map_or(cores, usize::from),
            stop: interrupt::watch()?,
            progress: &|next| bar.set_position(next.saturating_sub(cases.start)),
            tell: &|message| bar.suspend(|| terminal::say(message)),
        })
    }
}
