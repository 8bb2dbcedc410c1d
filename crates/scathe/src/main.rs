//! The `scathe` command: arguments, messages and exit codes.

mod cli;
mod commands;
mod failure;
mod interrupt;
mod progress;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let exit = cli::Cli::parse().run().unwrap_or_else(|failure| {
        terminal::error(&failure.message);
        failure.exit
    });
    ExitCode::from(exit as u8)
}
