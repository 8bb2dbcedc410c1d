//! All that the page draws its forms from: the command line's definitions, and the registries.

use std::any::TypeId;

use clap::{Arg, ArgAction};
use scathe_damage::{DAMAGES, Damage, FILE_FAULTS};
use scathe_generate::formats::{FORMATS, Format, Kind, Request, Setting};
use scathe_generate::{Outcome, PRESETS, Reason};
use serde_json::{Value, json};

use super::home::Home;
use super::{rules, secrets};
use crate::commands::damage::declaration;

pub fn describe(definition: &clap::Command, home: &Home) -> Value {
    json!({
        "folder": home.path().to_string_lossy(),
        "home": std::env::home_dir().map(|home| home.to_string_lossy().into_owned()),
        "withheld": rules::WITHHELD,
        "commands": commands(definition, &[]),
        "formats": FORMATS.iter().map(|declared| format(declared)).collect::<Value>(),
        "damages": Damage::all().map(damage).collect::<Value>(),
        "presets": PRESETS,
    })
}

/// The commands under `parent` that run something, however deeply they are nested.
fn commands(parent: &clap::Command, path: &[&str]) -> Vec<Value> {
    let mut described = Vec::new();
    for command in parent.get_subcommands().filter(|command| rules::offers_command(command)) {
        let path = [path, &[command.get_name()]].concat();
        if command.has_subcommands() {
            described.extend(commands(command, &path));
            continue;
        }
        let arguments = command.get_arguments().filter(|argument| rules::offers_argument(argument));
        let name = path.join(" ");
        described.push(json!({
            "name": name,
            "about": command.get_about().map(ToString::to_string),
            "arguments": arguments.map(|one| argument(&name, one)).collect::<Value>(),
        }));
    }
    described
}

fn argument(command: &str, argument: &Arg) -> Value {
    let choices = if argument.get_id() == "damage" { damage_names(command) } else { choices(argument) };
    let kind = if !argument.get_action().takes_values() {
        "switch"
    } else if argument.is_last_set() {
        "program"
    } else if rules::is_path(argument) {
        "path"
    } else if choices.is_empty() {
        "text"
    } else {
        "choice"
    };
    let takes_secret = argument.get_long().is_some_and(|long| secrets::may_be_in(&format!("--{long}")));
    let defaults: Vec<_> =
        argument.get_default_values().iter().map(|value| value.to_string_lossy()).collect();
    json!({
        "id": argument.get_id().as_str(),
        "flag": argument.get_long(),
        "kind": kind,
        "choices": choices,
        "default": defaults.join(","),
        "help": argument.get_help().map(ToString::to_string).unwrap_or_default(),
        "heading": argument.get_help_heading(),
        "required": argument.is_required_set(),
        "secret": argument.is_last_set() || takes_secret,
        "destructive": rules::is_destructive(command, argument),
        "commas": argument.get_value_delimiter().is_some(),
        "repeats": matches!(argument.get_action(), ArgAction::Append),
    })
}

/// The words that an argument takes, also where a registry knows them and clap does not.
fn choices(argument: &Arg) -> Vec<String> {
    let values = argument.get_possible_values();
    let parsed_as = argument.get_value_parser().type_id();
    let words = match argument.get_id().as_str() {
        _ if !values.is_empty() => values.iter().map(|value| value.get_name()).collect(),
        _ if parsed_as == TypeId::of::<Outcome>() => Outcome::WORDS.to_vec(),
        _ if parsed_as == TypeId::of::<Reason>() => Reason::WORDS.to_vec(),
        "format" => format_names(),
        "kinds" => Damage::all().map(|damage| damage.name).collect(),
        _ => Vec::new(),
    };
    words.into_iter().map(str::to_owned).collect()
}

/// The damages that a command can carry out.
fn damage_names(command: &str) -> Vec<String> {
    let is_taken = |damage: &&Damage| match command {
        "audit" => true,
        "break" => damage.is_in(DAMAGES) || damage.is_in(FILE_FAULTS),
        _ => damage.is_in(DAMAGES),
    };
    Damage::all().filter(is_taken).map(|damage| damage.name.into()).collect()
}

fn damage(damage: &Damage) -> Value {
    let mut declared = declaration(damage);
    for (index, parameter) in damage.parameters.iter().enumerate() {
        declared["parameters"][index]["bounds"] = parameter.values.to_string().into();
    }
    declared
}

fn format_names() -> Vec<&'static str> {
    FORMATS.iter().map(|format| format.name).collect()
}

fn format(format: &Format) -> Value {
    json!({
        "name": format.name,
        "description": format.description,
        "smallest": format.sizes(&Request::default()).ok().map(|sizes| *sizes.start()),
        "archive": format.is_archive,
        "settings": format.settings.iter().map(setting).collect::<Value>(),
    })
}

/// In the shape of a damage's parameter, so that one field serves both.
fn setting(setting: &Setting) -> Value {
    let mut declared = match setting.kind {
        Kind::Number { min, max } => json!({"min": min, "max": max, "bounds": format!("{min}..{max}")}),
        Kind::Size | Kind::Choice([]) => json!({}),
        Kind::Choice(words) => json!({"choices": words}),
        Kind::Flag => json!({"choices": ["true", "false"]}),
        Kind::Format => json!({"choices": format_names()}),
    };
    declared["name"] = setting.name.into();
    declared["help"] = setting.help.into();
    declared["default"] = setting.default.map(|value| value.to_string()).into();
    declared
}
