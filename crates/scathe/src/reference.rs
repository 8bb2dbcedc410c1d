//! Holds two files to the command line's definitions: the reference page, and the list of released flags.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use clap::{Arg, Command, CommandFactory};
use scathe_text::{Escaped, Flag};

use crate::cli::Cli;

const UPDATE: &str = "UPDATE_GENERATED";

fn repository(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(name)
}

/// Every command that can be run, with its full name.
fn commands() -> Vec<(String, Command)> {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    let mut pending = vec![("scathe".to_owned(), root)];
    let mut leaves = Vec::new();
    while let Some((name, command)) = pending.pop() {
        let shown: Vec<_> = command.get_subcommands().filter(|inner| !inner.is_hide_set()).collect();
        pending
            .extend(shown.iter().rev().map(|&inner| (format!("{name} {}", inner.get_name()), inner.clone())));
        if shown.is_empty() {
            leaves.push((name, command));
        }
    }
    leaves
}

fn arguments(command: &Command) -> impl Iterator<Item = &Arg> {
    command.get_arguments().filter(|argument| !argument.is_hide_set() && argument.get_id() != "help")
}

fn choices(argument: &Arg) -> Vec<String> {
    if !argument.get_action().takes_values() {
        return Vec::new();
    }
    argument.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect()
}

fn row(argument: &Arg) -> String {
    let mut help = argument.get_help().map(ToString::to_string).unwrap_or_default();
    if let choices @ [_, ..] = &choices(argument)[..] {
        help += &format!(": `{}`", choices.join("`, `"));
    }
    if argument.get_action().takes_values()
        && let [default] = argument.get_default_values()
    {
        help += &format!(" [default: {}]", default.escaped());
    }
    let short = argument.get_short().map(|short| format!("-{short}, ")).unwrap_or_default();
    format!("| `{short}{}` | {} |\n", argument.to_string().replace('|', "\\|"), help.replace('|', "\\|"))
}

fn page() -> String {
    let mut page = String::from(include_str!("reference.md"));
    let mut tables: Vec<(String, String)> = Vec::new();
    for (name, mut command) in commands() {
        let usage = command.render_usage().to_string();
        let usage: Vec<_> = usage.trim_start_matches("Usage:").split_whitespace().collect();
        write!(page, "\n## {name}\n\n{}.\n\nUsage: `{}`\n\n", command.get_about().unwrap(), usage.join(" "))
            .unwrap();
        // The page's opening describes the flags that every command takes.
        let own_arguments = arguments(&command).filter(|argument| !argument.is_global_set());
        let table: String = own_arguments.map(row).collect();
        match tables.iter().find(|(_, earlier)| *earlier == table) {
            Some((twin, _)) => writeln!(page, "It takes the arguments of `{twin}`.").unwrap(),
            None => write!(page, "| argument | meaning |\n|---|---|\n{table}").unwrap(),
        }
        tables.push((name, table));
    }
    page
}

/// A line for each thing that a script can rely on.
fn flags() -> BTreeSet<String> {
    let mut lines = BTreeSet::new();
    for (name, command) in commands() {
        // A hidden flag is still accepted.
        for argument in command.get_arguments().filter(|argument| argument.get_id() != "help") {
            let value = if argument.get_action().takes_values() { " VALUE" } else { "" };
            let mut spellings = Vec::from_iter(argument.get_long().map(|long| format!("--{long}{value}")));
            spellings.extend(argument.get_short().map(|short| format!("-{short}{value}")));
            spellings.extend(argument.get_index().map(|index| format!("argument {index}")));
            lines
                .extend(choices(argument).iter().map(|choice| format!("{name} {} = {choice}", spellings[0])));
            if argument.is_positional() && !argument.is_required_set() {
                lines.insert(format!("{name} {} is optional", spellings[0]));
            }
            lines.extend(spellings.iter().map(|spelling| format!("{name} {spelling}")));
        }
        lines.insert(name);
    }
    lines
}

#[test]
fn every_flag_that_a_message_can_name_exists() {
    let commands = commands();
    let defined = commands.iter().flat_map(|(_, command)| arguments(command)).filter_map(Arg::get_long);
    let defined = BTreeSet::from_iter(defined.map(|long| format!("--{long}")));
    for flag in Flag::ALL {
        assert!(defined.contains(&flag.to_string()), "no command has {flag}");
    }
}

#[test]
fn the_definitions_are_consistent_and_every_argument_has_help() {
    Cli::command().debug_assert();
    for (name, command) in commands() {
        for argument in arguments(&command) {
            assert!(argument.get_help().is_some(), "{name} {argument}");
        }
    }
}

#[test]
fn the_reference_page_is_current() {
    let path = repository("docs/reference.md");
    if env::var_os(UPDATE).is_some() {
        fs::write(&path, page()).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == page(), "run the tests with {UPDATE}=1");
}

#[test]
fn no_released_flag_is_gone_and_every_new_one_is_pinned() {
    let path = repository("tests/pinned/flags.txt");
    let (pinned, flags): (BTreeSet<_>, _) =
        (fs::read_to_string(&path).unwrap().lines().map(String::from).collect(), flags());
    let gone: Vec<_> = pinned.difference(&flags).collect();
    assert!(gone.is_empty(), "scripts rely on {gone:#?}");
    if env::var_os(UPDATE).is_some() {
        fs::write(path, flags.iter().map(|line| format!("{line}\n")).collect::<String>()).unwrap();
    } else {
        assert!(pinned == flags, "run the tests with {UPDATE}=1 to pin {:#?}", flags.difference(&pinned));
    }
}
