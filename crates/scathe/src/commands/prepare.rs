//! `scathe prepare`.

use crate::failure::Outcome;

#[derive(clap::Subcommand)]
pub enum Args {
    /// Freeze the plan of an audit
    Audit(Box<super::audit::Args>),
    /// Run a writer once, and freeze the states that it can leave
    Durability(Box<super::durability::Args>),
    /// Freeze captured model outputs, their variants and the expected targets
    Mutate(Box<super::mutate::Args>),
    /// Freeze the plan of a check
    Check(Box<super::check::Args>),
}

pub fn run(args: Args) -> Outcome {
    match args {
        Args::Audit(args) => super::audit::prepare(*args),
        Args::Durability(args) => super::durability::prepare(*args),
        Args::Mutate(args) => super::mutate::prepare(*args),
        Args::Check(args) => super::check::prepare(*args),
    }
}
