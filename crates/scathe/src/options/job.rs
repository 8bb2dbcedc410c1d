//! The options that every job takes. None of them is part of a plan.

use super::{BaselineOptions, OutOptions, RunOptions};

#[derive(clap::Args)]
pub struct JobOptions {
    #[command(flatten)]
    pub out: OutOptions,

    #[command(flatten)]
    pub run: RunOptions,

    #[command(flatten)]
    pub baseline: BaselineOptions,
}
