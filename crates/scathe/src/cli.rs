//! The list of commands.

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::failure::{Failure, Outcome};
use crate::{commands, help, separator, verbose};

/// Breaks inputs on purpose and proves whether the program reading them notices.
#[derive(Parser)]
#[command(name = "scathe", version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Log each step to stderr, and print a summary with its tables
    #[arg(long, global = true, help_heading = "This run")]
    verbose: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Damage a file or a folder in many ways, and classify what its reader does
    Audit(Box<commands::audit::Args>),
    /// Cut the power under a program that writes, kill it or fail its calls, and show what it loses
    Durability(Box<commands::durability::Args>),
    /// Plant faults in captured model outputs, and count which ones a validator catches
    Mutate(Box<commands::mutate::Args>),
    /// Build each genome archive format from FASTA files, and run the axis5 protocol on it
    Genome(commands::genome::Args),
    /// Freeze a plan without running its cases, and print its SHA-256
    #[command(subcommand)]
    Prepare(commands::prepare::Args),
    /// Run the cases of a plan that are not yet done
    Evaluate(commands::evaluate::Args),
    /// Join the shards of a plan, and seal the folder
    Merge(commands::merge::Args),
    /// Check evidence with a second implementation
    Verify(commands::verify::Args),
    /// Show evidence to people or programs
    Report(commands::report::Args),
    /// Rebuild one case, run it, and show the difference
    Replay(commands::replay::Args),
    /// List the cases whose outcome changed between two runs
    Diff(commands::diff::Args),
    /// Rank finished audits side by side, or run a list of them first
    Compare(commands::compare::Args),
    /// Write the findings as files with a table, for regression tests
    Export(commands::export::Args),
    /// Write a damaged copy of a file
    Break(commands::break_file::Args),
    /// List the damages with their parameters, bounds and defaults
    Damage(commands::damage::Args),
    /// Print a file's named byte ranges
    Regions(commands::regions::Args),
    /// Write files of an exact size, whole or broken, and their manifest
    Generate(Box<commands::fixtures::generate::Args>),
    /// Give a manifest's files to an upload validator, and compare its answers
    Check(Box<commands::check::Args>),
    /// Report every problem of a recipe, and write nothing
    Validate(commands::fixtures::recipe::ValidateArgs),
    /// Work on a recipe
    #[command(subcommand)]
    Recipe(commands::fixtures::recipe::Command),
    /// List the ready-made sets of fixtures, or show one
    Preset(commands::fixtures::preset::Args),
    /// Ask independent readers whether they notice a damage
    Witness(commands::witness::Args),
    /// List the formats that can be generated, or show one's settings
    Formats(commands::fixtures::formats::Args),
    /// Remove the files that a manifest names
    Cleanup(commands::fixtures::cleanup::Args),
    /// Make fixtures, run audits and read reports in a local page
    Window(commands::window::Args),
    /// Print the JSON Schema of a kind of file
    Schema(commands::describe::SchemaArgs),
    /// Print a script that completes commands and flags in a shell
    Completions(commands::describe::CompletionsArgs),
    /// Write the man pages
    Man(commands::describe::ManArgs),
    /// Print the version
    Version,
    /// Print the licence
    License,
    #[command(flatten)]
    Hidden(commands::genome::Hidden),
}

impl Cli {
    /// Parses this process's arguments. For help, and for mistakes that it explains well, clap exits.
    pub fn read() -> Result<Self, Failure> {
        let matches = match help::arrange(Self::command()).try_get_matches() {
            Ok(matches) => matches,
            Err(error) => {
                let words: Vec<_> = std::env::args_os().skip(1).collect();
                let wants_help = words.iter().any(|word| word == "--help");
                if !wants_help && let Some(failure) = separator::forgotten(Self::command(), &words) {
                    return Err(failure);
                }
                error.exit()
            }
        };
        Self::from_arg_matches(&matches).map_err(|error| error.format(&mut Self::command()).exit())
    }

    pub fn run(self) -> Outcome {
        if self.verbose {
            verbose::enable();
        }
        match self.command {
            Command::Audit(args) => commands::audit::run(*args),
            Command::Durability(args) => commands::durability::run(*args),
            Command::Mutate(args) => commands::mutate::run(*args),
            Command::Genome(args) => commands::genome::run(args),
            Command::Hidden(command) => command.run(),
            Command::Prepare(args) => commands::prepare::run(args),
            Command::Evaluate(args) => commands::evaluate::run(args),
            Command::Merge(args) => commands::merge::run(args),
            Command::Verify(args) => commands::verify::run(args),
            Command::Report(args) => commands::report::run(args),
            Command::Replay(args) => commands::replay::run(args),
            Command::Diff(args) => commands::diff::run(args),
            Command::Compare(args) => commands::compare::run(args),
            Command::Export(args) => commands::export::run(args),
            Command::Break(args) => commands::break_file::run(args),
            Command::Damage(args) => commands::damage::run(args),
            Command::Regions(args) => commands::regions::run(args),
            Command::Generate(args) => commands::fixtures::generate::run(*args),
            Command::Check(args) => commands::check::run(*args),
            Command::Validate(args) => commands::fixtures::recipe::validate(args),
            Command::Recipe(command) => commands::fixtures::recipe::run(command),
            Command::Preset(args) => commands::fixtures::preset::run(args),
            Command::Witness(args) => commands::witness::run(args),
            Command::Formats(args) => commands::fixtures::formats::run(args),
            Command::Cleanup(args) => commands::fixtures::cleanup::run(args),
            Command::Window(args) => commands::window::run(args, Self::command()),
            Command::Schema(args) => commands::describe::schema(args),
            Command::Completions(args) => commands::describe::completions(args, Self::command()),
            Command::Man(args) => commands::describe::man(args, Self::command()),
            Command::Version => commands::describe::version(&Self::command()),
            Command::License => commands::describe::license(),
        }
    }
}
