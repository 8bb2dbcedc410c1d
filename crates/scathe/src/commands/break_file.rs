//! `scathe break`.

use std::path::PathBuf;

use scathe_text::Escaped;
use serde_json::json;

use crate::failure::{Exit, Outcome};
use crate::options::DamageOptions;
use crate::terminal;

#[derive(clap::Args)]
#[command(mut_arg("damage", |damage| damage.required(true)))]
pub struct Args {
    /// The file to make a damaged copy of. It is only read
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
    let donor = args.chosen.donor.as_deref();
    let (steps, file) = scathe_campaign::break_file(&args.file, &chain, seed, donor, &args.out)?;
    let damage: Vec<_> = steps.iter().map(|step| step.spec.to_string()).collect();
    if args.json {
        terminal::json(&json!({"damage": damage, "bytes": file.bytes, "sha256": file.sha256}))?;
    } else {
        terminal::say(format_args!(
            "Wrote {} ({} bytes) with --damage {}",
            args.out.escaped(),
            file.bytes,
            damage.join(" --damage ")
        ));
    }
    Ok(Exit::Done)
}
