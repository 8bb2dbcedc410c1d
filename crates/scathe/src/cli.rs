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
    /// Write files of an exact size, whole or broken, and their manifest
    Generate(Box<commands::fixtures::generate::Args>),
    /// Report every problem of a recipe, and write nothing
    Validate(commands::fixtures::recipe::ValidateArgs),
    /// Work on a recipe
    #[command(subcommand)]
    Recipe(commands::fixtures::recipe::Command),
    /// List the ready-made sets of fixtures, or show one
    Preset(commands::fixtures::preset::Args),
    /// List the formats that can be generated, or show one's settings
    Formats(commands::fixtures::formats::Args),
    /// Remove the files that a manifest names
    Cleanup(commands::fixtures::cleanup::Args),
}

impl Cli {
    pub fn run(self) -> Outcome {
        match self.command {
            Command::Regions(args) => commands::regions::run(args),
            Command::Generate(args) => commands::fixtures::generate::run(*args),
            Command::Validate(args) => commands::fixtures::recipe::validate(args),
            Command::Recipe(command) => commands::fixtures::recipe::run(command),
            Command::Preset(args) => commands::fixtures::preset::run(args),
            Command::Formats(args) => commands::fixtures::formats::run(args),
            Command::Cleanup(args) => commands::fixtures::cleanup::run(args),
        }
    }
}
