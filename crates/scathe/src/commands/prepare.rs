//! `scathe prepare`.

use crate::failure::Outcome;

#[derive(clap::Subcommand)]
pub enum Args {
    /// Freeze the plan of an audit
    Audit(Box<super::audit::Args>),
}

pub fn run(args: Args) -> Outcome {
    match args {
        Args::Audit(args) => super::audit::prepare(*args),
    }
}
