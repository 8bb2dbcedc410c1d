//! The `scathe` command: arguments, messages and exit codes.

mod budget;
mod cli;
mod commands;
mod evidence;
mod failure;
mod help;
mod interrupt;
mod jobs;
mod news;
mod options;
mod output;
mod progress;
mod recognise;
#[cfg(test)]
mod reference;
mod replace;
mod separator;
mod shell_words;
mod terminal;
mod verbose;
mod window;

use std::process::ExitCode;

fn main() -> ExitCode {
    let exit = cli::Cli::read().and_then(cli::Cli::run).unwrap_or_else(|failure| {
        terminal::error(failure.message);
        failure.exit
    });
    ExitCode::from(exit as u8)
}
