//! `scathe verify`.

use std::path::PathBuf;

use scathe_evidence::{Folder, Sha256};
use scathe_text::{Flag, ask, message};
use scathe_verify::{Mismatch, Verified};
use serde_json::json;

use crate::failure::{Exit, Failure, Outcome};
use crate::terminal;

#[derive(clap::Args)]
#[command(mut_arg("memory", |arg| arg.help(
    "For a manifest: refuse one that would take more memory to read than this, such as 512mb. auto or off is no bound"
)))]
pub struct Args {
    /// An evidence folder, or the manifest of generated files
    #[arg(value_name = "DIR|MANIFEST")]
    path: PathBuf,

    /// The plan's hash, as `prepare` or `audit` printed it. It must come from outside the folder
    #[arg(long, value_name = "HEX")]
    plan_sha256: Option<Sha256>,

    /// For a manifest: compare the files in this folder instead of those beside it
    #[arg(long, value_name = "OTHER_DIR", conflicts_with = "plan_sha256")]
    against: Option<PathBuf>,

    #[command(flatten)]
    memory: super::fixtures::memory::Memory,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Outcome {
    if args.plan_sha256.is_none() && !args.path.is_dir() {
        args.memory.check_manifest(&args.path)?;
        return super::fixtures::verify::run(&args.path, args.against.as_deref(), args.json);
    }
    let anchor = args.plan_sha256.ok_or_else(|| {
        Failure::usage(message! {
            (ask("pass", Flag::PlanSha256)) " with the hash that " ["prepare"] " or " ["audit"]
            " printed; a hash read from the folder itself would prove nothing"
        })
    })?;
    let folder = Folder::open(&args.path).map_err(Mismatch::from)?;
    let Verified { checked, trusted } = scathe_verify::verify(&folder, anchor)?;
    if args.json {
        terminal::json(
            &json!({"verified": true, "plan_sha256": anchor, "checked": checked, "trusted": trusted}),
        )?;
    } else {
        let (path, checked, trusted) = (folder.quoted(), bullets(&checked), bullets(&trusted));
        terminal::print(format_args!("Verified {path}\n\nChecked:\n{checked}\nTaken on trust:\n{trusted}"))?;
    }
    Ok(Exit::Done)
}

fn bullets(phrases: &[String]) -> String {
    phrases.iter().map(|phrase| format!("  - {phrase}\n")).collect()
}
