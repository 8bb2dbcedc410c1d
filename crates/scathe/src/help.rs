//! The layout of the help: commands grouped by task, and only the usual flags in `-h`.

use std::io::{self, Write};

use clap::Command;
use scathe_engine::report::layout::{STRONG, paint, paragraph};

/// Each task with its commands, in the order in which they are shown.
const GROUPS: &[(&str, &[&str])] = &[
    ("Judge a program", &["audit", "durability", "check", "mutate", "genome", "window"]),
    ("Work with the evidence", &["report", "replay", "diff", "compare", "export", "verify"]),
    ("Run a job in steps, or on a cluster", &["prepare", "evaluate", "merge"]),
    ("Make test files", &["generate", "formats", "preset", "validate", "recipe", "cleanup"]),
    ("Damage one file", &["break", "damage", "regions", "witness"]),
    ("About scathe", &["schema", "completions", "man", "version", "license"]),
];

/// The flags that `-h` shows, for each command that has many.
const USUAL_FLAGS: &[(&str, &[&str])] = &[
    (
        "audit",
        &["cases", "every", "io", "http", "decoder", "ignore", "python", "timeout", "jobs", "out", "json"],
    ),
    ("durability", &["read", "ack", "serve", "faults", "fail-on", "timeout", "jobs", "out", "json"]),
    ("check", &["url", "flow", "field", "header", "python", "out", "json"]),
    ("mutate", &["profile", "schema", "pydantic", "python", "out", "json"]),
    ("evaluate", &["shard", "slurm", "jobs", "baseline", "json"]),
    ("generate", &["format", "from", "size", "count", "damage", "preset", "out", "dry-run"]),
    ("preset", &["limit", "format", "recipe", "json"]),
];

/// Lays out the help of the whole command line.
///
/// Man pages must be made without this, since they would lose the text of each flag that `-h` hides.
pub fn arrange(root: Command) -> Command {
    let mut template = Vec::new();
    // Writing to memory cannot fail.
    let _ = write_template(&root, &mut template);
    root.help_template(String::from_utf8_lossy(&template).into_owned()).mut_subcommands(shorten)
}

/// clap has no headings for commands, so their list is written here. It fills in the `{tags}`.
fn write_template(root: &Command, out: &mut dyn Write) -> io::Result<()> {
    let heading = *root.get_styles().get_header();
    writeln!(out, "{{about}}\n\n{{usage-heading}} {{usage}}")?;
    for (task, names) in GROUPS {
        writeln!(out, "\n{}", paint(heading, format_args!("{task}:")))?;
        for command in names.iter().filter_map(|name| root.find_subcommand(name)) {
            let summary = command.get_about().map(ToString::to_string).unwrap_or_default();
            paragraph(out, STRONG, &format!("  {:13}", command.get_name()), &summary)?;
        }
    }
    writeln!(out, "\n{}\n{{options}}", paint(heading, "Options:"))?;
    write!(out, "\n`scathe COMMAND -h` shows a command's usual flags, and `--help` shows them all.")
}

/// Hides all but the usual flags from the `-h` of a command, and of the commands under it.
fn shorten(command: Command) -> Command {
    let Some((_, usual)) = USUAL_FLAGS.iter().find(|(name, _)| *name == command.get_name()) else {
        return command.mut_subcommands(shorten);
    };
    let examples = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let short_ending = format!("{examples}\n\nThese are the usual flags. `--help` shows them all.");
    command.after_help(short_ending.trim_start().to_owned()).after_long_help(examples).mut_args(|argument| {
        let is_unusual = argument.get_long().is_some_and(|flag| !usual.contains(&flag));
        argument.hide_short_help(is_unusual)
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use clap::{Arg, CommandFactory};

    use super::*;
    use crate::cli::Cli;

    fn help(words: &str) -> String {
        let words = ["scathe"].into_iter().chain(words.split(' '));
        arrange(Cli::command()).try_get_matches_from(words).unwrap_err().to_string()
    }

    /// The flags that have a row in a help text, except for the two that every command takes.
    fn listed_flags(help: &str) -> BTreeSet<&str> {
        let rows = help.lines().filter(|row| row.starts_with("      --") || row.starts_with("  -"));
        let flags = rows.filter_map(|row| row.split(' ').find_map(|word| word.strip_prefix("--")));
        flags.filter(|flag| !["help", "verbose"].contains(flag)).collect()
    }

    #[test]
    fn every_visible_command_is_in_exactly_one_group() {
        let root = Cli::command();
        let text = help("--help");
        let mut visible = Vec::new();
        for command in root.get_subcommands().filter(|command| !command.is_hide_set()) {
            assert!(text.contains(&format!("\n  {} ", command.get_name())), "{text}");
            visible.push(command.get_name());
        }
        let mut grouped = Vec::from_iter(GROUPS.iter().flat_map(|(_, names)| *names).copied());
        visible.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(grouped, visible);
    }

    #[test]
    fn the_short_help_has_the_usual_flags_and_points_to_the_long_one_which_has_all() {
        let root = Cli::command();
        for (name, usual) in USUAL_FLAGS {
            let short = help(&format!("{name} -h"));
            assert_eq!(listed_flags(&short), usual.iter().copied().collect(), "{name}");
            assert!(short.contains("`--help` shows them all"), "{short}");

            let long = help(&format!("{name} --help"));
            let all = root.find_subcommand(name).unwrap().get_arguments().filter_map(Arg::get_long);
            assert_eq!(listed_flags(&long), all.collect(), "{name}");
            assert!(!long.contains("the usual flags"), "{long}");
        }
        assert_eq!(listed_flags(&help("prepare audit -h")), listed_flags(&help("audit -h")));
    }

    #[test]
    fn no_command_shows_a_long_list_of_flags_without_headings_or_in_its_short_help() {
        for command in Cli::command().get_subcommands() {
            let name = command.get_name();
            let without_heading =
                command.get_arguments().filter(|argument| argument.get_help_heading().is_none());
            assert!(without_heading.filter_map(Arg::get_long).count() <= 6, "{name}");
            assert!(listed_flags(&help(&format!("{name} -h"))).len() <= 10, "{name}");
        }
    }
}
