//! `scathe break`.

use std::path::PathBuf;

use scathe_audit::{Giver, break_target};
use scathe_text::Escaped;
use serde_json::json;

use crate::failure::{Exit, Outcome};
use crate::options::DamageOptions;
use crate::terminal;

#[derive(clap::Args)]
#[command(mut_arg("damage", |damage| damage.required(true)))]
pub struct Args {
    /// The file or folder to make a damaged copy of. It is only read
    file: PathBuf,

    #[command(flatten)]
    chosen: DamageOptions,

    /// Where the copy goes. It must not exist
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Outcome {
    let chain = args.chosen.chain()?;
    let seed = args.chosen.seed.unwrap_or(0);
    let DamageOptions { donor, older, .. } = &args.chosen;
    let (damage, file): (Vec<_>, _) = if chain.is_plain() && !args.file.is_dir() {
        let (steps, file) =
            scathe_audit::break_file(&args.file, &chain.specs, seed, donor.as_deref(), &args.out)?;
        (steps.iter().map(|step| step.spec.to_string()).collect(), file)
    } else {
        let giver = older.as_deref().map(Giver::Older).or(donor.as_deref().map(Giver::Donor));
        let (case, file) = break_target(&args.file, &chain, seed, giver, &args.out)?;
        (case.specs().collect(), file)
    };
    let size = if args.file.is_dir() { "a folder".into() } else { format!("{} bytes", file.bytes) };
    if args.json {
        terminal::json(&json!({"damage": damage, "bytes": file.bytes, "sha256": file.sha256}))?;
    } else {
        terminal::say(format_args!(
            "Wrote {} ({size}) with --damage {}",
            args.out.escaped(),
            damage.join(" --damage ")
        ));
    }
    Ok(Exit::Done)
}
