//! The list of commands.

use clap::{Parser, Subcommand};

use crate::failure::Outcome;

/// Breaks inputs on purpose and proves whether the program reading them notices.
#[derive(Parser)]
#[command(name = "scathe", version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {}

impl Cli {
    pub fn run(self) -> Outcome {
        match self.command {}
    }
}
