//! The `scathe` command: arguments, messages and exit codes.

mod cli;
mod commands;
mod failure;
mod interrupt;
mod jobs;
mod options;
mod progress;
#[cfg(test)]
mod reference;
mod separator;
mod shell_words;
mod terminal;
mod window;

use std::process::ExitCode;

fn main() -> ExitCode {
    // Before the arguments are parsed, since one of these starts for every job.
    if std::env::args_os().nth(1).is_some_and(|command| command == scathe_judge::SUPERVISOR_COMMAND) {
        return scathe_judge::supervise().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    let exit = cli::Cli::read().and_then(cli::Cli::run).unwrap_or_else(|failure| {
        terminal::error(&failure.message);
        failure.exit
    });
    ExitCode::from(exit as u8)
}
