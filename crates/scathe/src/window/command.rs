//! A command that the page proposes: the line that it shows, and whether the window may run it.

use std::path::Path;

use clap::parser::ValueSource;
use clap::{ArgMatches, CommandFactory, FromArgMatches};
use scathe_evidence::{Folder, Text};
use scathe_fixtures::Recipe;
use scathe_text::Escaped;
use serde::Deserialize;

use super::home::Home;
use super::reply::Refusal;
use super::{plan, rules};
use crate::cli::Cli;
use crate::commands::fixtures::generate;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Command {
    /// What follows `scathe`.
    words: Vec<String>,
    /// The judged program, typed as one line. It is split into words, and no shell sees it.
    #[serde(default)]
    program: String,
}

/// A command that may run. Only [`Command::approve`] makes one.
pub struct Approved {
    words: Vec<String>,
    line: String,
}

/// The innermost subcommand, as clap read it.
struct Parsed {
    definition: clap::Command,
    matches: ArgMatches,
}

impl Approved {
    pub fn words(&self) -> &[String] {
        &self.words
    }

    pub fn line(&self) -> &str {
        &self.line
    }
}

impl Command {
    /// The command as one would type it.
    pub fn line(&self) -> String {
        let words = self.all_words().unwrap_or_else(|_| self.words.clone());
        words.iter().fold("scathe".to_owned(), |line, word| format!("{line} {}", Text::from(word).quoted()))
    }

    pub fn approve(&self, home: &Home) -> Result<Approved, Refusal> {
        let parsed = self.parse()?;
        parsed.confine_arguments(home)?;
        let name = parsed.definition.get_name();
        if name == "generate" {
            let folder = parsed.recipe()?.output.dir;
            home.confine(folder.as_deref().unwrap_or(".").as_ref())?;
        } else if rules::RUN_EVIDENCE.contains(&name) {
            parsed.paths("dir").try_for_each(refuse_unconfined)?;
        } else if parsed.lacks("out") {
            home.confine(rules::DEFAULT_OUT.as_ref())?;
        }
        Ok(Approved { words: self.all_words()?, line: self.line() })
    }

    /// The recipe that a `generate` command amounts to.
    pub fn recipe(&self) -> Result<Recipe, Refusal> {
        self.parse()?.recipe()
    }

    fn all_words(&self) -> Result<Vec<String>, Refusal> {
        let program = shlex::split(&self.program)
            .ok_or_else(|| Refusal::invalid("the program has a quote that is not closed; close it"))?;
        let separator = (!program.is_empty()).then(|| "--".to_owned());
        Ok(self.words.iter().cloned().chain(separator).chain(program).collect())
    }

    fn parse(&self) -> Result<Parsed, Refusal> {
        let mut definition = Cli::command();
        let words = ["scathe".to_owned()].into_iter().chain(self.all_words()?);
        let mut matches = definition.clone().try_get_matches_from(words).map_err(misuse)?;
        while let Some((name, inner)) = matches.remove_subcommand() {
            let offered = definition.find_subcommand(&name).filter(|command| rules::offers_command(command));
            (definition, matches) =
                (offered.ok_or_else(|| withheld(&format!("scathe {name}")))?.clone(), inner);
        }
        let parsed = Parsed { definition, matches };
        for argument in parsed.definition.get_arguments().filter(|argument| !rules::offers_argument(argument))
        {
            if !parsed.lacks(argument.get_id().as_str()) {
                return Err(withheld(&format!("--{}", argument.get_long().unwrap_or_default())));
            }
        }
        Ok(parsed)
    }
}

impl Parsed {
    /// Whether the command has this argument, and it was left out.
    fn lacks(&self, id: &str) -> bool {
        self.definition.get_arguments().any(|argument| argument.get_id() == id)
            && self.matches.value_source(id) != Some(ValueSource::CommandLine)
    }

    fn paths(&self, id: &str) -> impl Iterator<Item = &Path> {
        self.matches.try_get_raw(id).into_iter().flatten().flatten().map(Path::new)
    }

    fn confine_arguments(&self, home: &Home) -> Result<(), Refusal> {
        let name = self.definition.get_name();
        let written = self.definition.get_arguments().filter(|argument| rules::is_written(name, argument));
        let mut paths = written.flat_map(|argument| self.paths(argument.get_id().as_str()));
        paths.try_for_each(|path| home.confine(path).map(drop))
    }

    fn recipe(&self) -> Result<Recipe, Refusal> {
        if self.definition.get_name() != "generate" {
            return Err(Refusal::invalid("only `scathe generate` has a recipe"));
        }
        // A pipe or a device could show one recipe here, and another to the command.
        if let Some(path) = self.paths("recipe").find(|path| !path.is_file()) {
            return Err(Refusal::invalid(format!("there is no file {}; choose a recipe", path.escaped())));
        }
        Ok(generate::Args::from_arg_matches(&self.matches).map_err(misuse)?.recipe()?.0)
    }
}

/// A plan can carry the `--no-confine` that the window would not accept as a flag.
fn refuse_unconfined(evidence: &Path) -> Result<(), Refusal> {
    let folder = Folder::open(evidence).map_err(Refusal::invalid)?;
    if !plan::conduct(&folder).map_err(Refusal::invalid)?.confined {
        return Err(withheld("a plan made with --no-confine"));
    }
    Ok(())
}

fn withheld(what: &str) -> Refusal {
    Refusal::forbidden(format!("the window does not run {what}; use a terminal for that"))
}

/// The first paragraph of clap's message. The rest is about `--help`.
fn misuse(error: clap::Error) -> Refusal {
    let message = error.render().to_string();
    Refusal::invalid(message.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default())
}
