//! A command's words, read with the command line's own definitions.

use std::ffi::OsStr;
use std::path::Path;

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, FromArgMatches};
use scathe_generate::Recipe;
use scathe_text::Escaped;

use super::reply::Refusal;
use super::{misuse, rules};
use crate::commands::fixtures::generate;

/// The innermost subcommand, as clap read it.
pub struct Parsed {
    definition: clap::Command,
    matches: ArgMatches,
}

impl Parsed {
    /// Refuses commands and flags that the window withholds.
    pub fn new(root: &clap::Command, words: &[String]) -> Result<Self, Refusal> {
        let mut definition = root.clone();
        let line = ["scathe"].into_iter().chain(words.iter().map(String::as_str));
        let matches = definition.clone().try_get_matches_from(line);
        let mut matches =
            matches.map_err(|error| Refusal::invalid(misuse::explain(root.clone(), &error, words)))?;
        while let Some((name, inner)) = matches.remove_subcommand() {
            let offered = definition.find_subcommand(&name).filter(|command| rules::offers_command(command));
            definition = offered.ok_or_else(|| Refusal::withheld(format!("scathe {name}")))?.clone();
            matches = inner;
        }
        let parsed = Self { definition, matches };
        for argument in parsed.arguments().filter(|argument| !rules::offers_argument(argument)) {
            if !parsed.lacks(argument.get_id().as_str()) {
                return Err(Refusal::withheld(format!("--{}", argument.get_long().unwrap_or_default())));
            }
        }
        Ok(parsed)
    }

    pub fn name(&self) -> &str {
        self.definition.get_name()
    }

    /// Whether the command has this argument, and it was left out.
    pub fn lacks(&self, id: &str) -> bool {
        self.arguments().any(|argument| argument.get_id() == id)
            && self.matches.value_source(id) != Some(ValueSource::CommandLine)
    }

    pub fn texts(&self, id: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.matches.try_get_raw(id).into_iter().flatten().flatten().filter_map(OsStr::to_str)
    }

    pub fn paths(&self, id: &str) -> impl Iterator<Item = &Path> + use<'_> {
        self.texts(id).map(Path::new)
    }

    pub fn updates_baseline(&self) -> bool {
        self.texts("update_baseline").any(|given| given == "true")
    }

    pub fn written_paths(&self) -> impl Iterator<Item = &Path> {
        let written = self.arguments().filter(|argument| rules::is_written(self.name(), argument));
        let mut ids: Vec<_> = written.map(|argument| argument.get_id().as_str()).collect();
        if self.updates_baseline() {
            ids.push("baseline");
        }
        ids.into_iter().flat_map(|id| self.paths(id))
    }

    /// What the command works on: its first positional argument.
    pub fn subject(&self) -> Option<&str> {
        self.texts(self.definition.get_positionals().next()?.get_id().as_str()).next()
    }

    /// The recipe that a `generate` command amounts to.
    pub fn recipe(&self) -> Result<Recipe, Refusal> {
        if self.name() != "generate" {
            return Err(Refusal::invalid("only `scathe generate` has a recipe"));
        }
        // A pipe or a device could show one recipe here, and another to the command.
        if let Some(path) = self.paths("recipe").find(|path| !path.is_file()) {
            return Err(Refusal::invalid(format!("there is no file {}; choose a recipe", path.escaped())));
        }
        let args = generate::Args::from_arg_matches(&self.matches);
        Ok(args.map_err(|error| Refusal::invalid(misuse::in_claps_words(&error)))?.recipe()?.0)
    }

    fn arguments(&self) -> impl Iterator<Item = &Arg> {
        self.definition.get_arguments()
    }
}
