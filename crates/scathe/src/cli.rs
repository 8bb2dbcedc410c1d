//! The list of commands.

use clap::{Parser, Subcommand};

use crate::commands;
use crate::failure::Outcome;

/// Breaks inputs on purpose and proves whether the program reading them notices.
#[derive(Parser)]
#[command(name = "scathe", version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Print a file's named byte ranges
    Regions(commands::regions::Args),
}

impl Cli {
    pub fn run(self) -> Outcome {
        match self.command {
            Command::Regions(args) => commands::regions::run(args),
        }
    }
}
