//! `scathe export`.

use std::path::PathBuf;

use scathe_campaign::audit::Damaged;
use scathe_campaign::durability::States;
use scathe_evidence::{Folder, JobKind};
use scathe_report::export::{TABLE, Which};
use scathe_text::Escaped;

use crate::failure::{Exit, Failure, Outcome};
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The finished evidence of `audit`, `durability` or `mutate`
    dir: PathBuf,

    /// The folder to write, new or empty
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// Write only one case of each group of like findings: for an audit, the smallest
    #[arg(long)]
    one_each: bool,
}

pub fn run(args: Args) -> Outcome {
    let folder = Folder::open(&args.dir)?;
    folder.check_seal()?;
    let which = if args.one_each { Which::OneEach } else { Which::All };
    let count = match JobKind::of(&folder)? {
        JobKind::Audit => {
            let damaged = Damaged::open(&folder)?;
            scathe_report::audit::export_findings(&folder, &args.out, which, |case, path| {
                damaged.save_case(case, path)
            })?
        }
        JobKind::Durability => {
            let states = States::open(&folder)?;
            scathe_report::durability::export(&folder, &args.out, which, |case, path| {
                states.save(case, path)
            })?
        }
        JobKind::Mutate => scathe_report::mutate::export(&folder, &args.out, which)?,
        JobKind::Check => {
            return Err(Failure::usage(format!(
                "`check` evidence has no files of its own to export; `scathe report {} --format csv` lists its cases",
                folder.quoted()
            )));
        }
    };
    let plural = if count == 1 { "" } else { "s" };
    terminal::say(format_args!(
        "Exported {count} finding{plural}, listed in {}",
        args.out.join(TABLE).escaped()
    ));
    Ok(Exit::Done)
}
