//! `scathe completions`, `man` and `schema`: scathe's own interface, generated from its definitions.

use std::path::PathBuf;

use clap::Command;
use scathe_evidence::{At, Plan, audit, check, durability, mutate};
use schemars::{JsonSchema, schema_for};
use serde_json::Value;

use crate::failure::{Exit, Outcome};
use crate::terminal;

#[derive(clap::Args)]
pub struct CompletionsArgs {
    /// The shell to write a script for
    #[arg(ignore_case = true)]
    shell: clap_complete::Shell,
}

#[derive(clap::Args)]
pub struct ManArgs {
    /// Write a page for every command into this folder [default: print the main page]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct SchemaArgs {
    /// The kind of file
    #[arg(value_enum, ignore_case = true)]
    kind: Kind,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Recipe,
    Profile,
    Manifest,
    Plan,
    Summary,
    Flow,
}

/// What a file holds for whichever job wrote it.
#[derive(JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
#[expect(dead_code, reason = "only its schema is used")]
enum OfJob<Audit, Check, Mutate, Durability> {
    Audit(Audit),
    Check(Check),
    Mutate(Mutate),
    Durability(Durability),
}

pub fn completions(args: CompletionsArgs, mut definition: Command) -> Outcome {
    // Into a buffer, since the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut definition, "scathe", &mut script);
    terminal::stream(|out| out.write_all(&script)).map(|()| Exit::Done)
}

pub fn version(definition: &Command) -> Outcome {
    terminal::print(definition.render_version()).map(|()| Exit::Done)
}

pub fn license() -> Outcome {
    let terms = env!("CARGO_PKG_LICENSE");
    let text =
        format!("scathe is licensed under {terms}. The files that it generates are yours, with no terms.\n");
    terminal::print(text).map(|()| Exit::Done)
}

pub fn man(args: ManArgs, definition: Command) -> Outcome {
    match args.out {
        Some(folder) => std::fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(definition, &folder))
            .at(&folder)?,
        None => terminal::stream(|out| clap_mangen::Man::new(definition).render(out))?,
    }
    Ok(Exit::Done)
}

pub fn schema(args: SchemaArgs) -> Outcome {
    terminal::json(&match args.kind {
        Kind::Recipe => schema_for!(scathe_generate::Recipe).into(),
        Kind::Profile => scathe_mutate::contracts::Profile::json_schema(),
        Kind::Manifest => schema_for!(scathe_generate::Manifest).into(),
        Kind::Flow => schema_for!(scathe_check::http::Flow).into(),
        Kind::Plan => {
            titled(schema_for!(Plan<OfJob<audit::Spec, check::Spec, mutate::Spec, durability::Spec>>), "Plan")
        }
        Kind::Summary => titled(
            schema_for!(OfJob<audit::Summary, check::Summary, mutate::Summary, durability::Summary>),
            "Summary",
        ),
    })?;
    Ok(Exit::Done)
}

fn titled(mut schema: schemars::Schema, title: &str) -> Value {
    schema.insert("title".into(), title.into());
    schema.into()
}
