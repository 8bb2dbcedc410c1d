//! `scathe damage`.

use std::io::{self, Write};

use scathe_damage::{DAMAGES, Damage, Fallback, Parameter, Values};
use serde_json::{Value, json};

use crate::failure::{Exit, Failure, Outcome};
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The damage whose parameters to show [default: list them all]
    name: Option<String>,

    /// Print the declarations as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Outcome {
    let damage = args.name.as_deref().map(Damage::any_named).transpose().map_err(Failure::misuse)?;
    match damage {
        Some(damage) if args.json => terminal::json(&declaration(damage))?,
        Some(damage) => terminal::stream(|out| describe(damage, out))?,
        None if args.json => terminal::json(&Damage::all().map(declaration).collect::<Vec<_>>())?,
        None => terminal::stream(describe_all)?,
    }
    Ok(Exit::Done)
}

fn describe_all(out: &mut dyn Write) -> io::Result<()> {
    for damage in Damage::all() {
        describe(damage, out)?;
        writeln!(out)?;
    }
    writeln!(out, "Write a damage as name or name:key=value,key=value, such as truncate:keep=1500.")?;
    writeln!(out, "In a folder, add file=PATH. Only audit takes the failing calls; --io draws them all.")?;
    writeln!(out, "The faults of a transfer, from cut-body on, need audit --http.")
}

fn describe(damage: &Damage, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}: {}", damage.name, damage.summary)?;
    for parameter in damage.parameters {
        let fallback = match parameter.fallback {
            Fallback::Default(value) => format!("default {}", parameter.show(value)),
            Fallback::Drawn => "drawn".into(),
            Fallback::Unset => "optional".into(),
        };
        let Parameter { name, values, help, .. } = parameter;
        writeln!(out, "  {name:<11} {:<13} {fallback:<13} {help}", values.to_string())?;
    }
    Ok(())
}

pub fn declaration(damage: &Damage) -> Value {
    json!({
        "name": damage.name,
        "summary": damage.summary,
        "edits_one_file": DAMAGES.iter().any(|other| other.name == damage.name),
        "parameters": damage.parameters.iter().map(parameter_declaration).collect::<Vec<_>>(),
    })
}

fn parameter_declaration(parameter: &Parameter) -> Value {
    let mut declared = match parameter.values {
        Values::Between(min, max) => {
            json!({"name": parameter.name, "help": parameter.help, "min": min, "max": max})
        }
        Values::Words(words) => json!({"name": parameter.name, "help": parameter.help, "choices": words}),
    };
    declared["default"] = match (parameter.fallback, parameter.values) {
        (Fallback::Default(value), Values::Between(..)) => value.into(),
        (Fallback::Default(value), Values::Words(_)) => parameter.show(value).into(),
        _ => Value::Null,
    };
    declared["drawn"] = matches!(parameter.fallback, Fallback::Drawn).into();
    declared
}
