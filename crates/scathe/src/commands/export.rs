//! `scathe export`.

use std::path::PathBuf;
use std::sync::atomic::Ordering;

use scathe_audit::Damaged;
use scathe_durability::States;
use scathe_engine::report::export::{Request, TABLE, Which};
use scathe_evidence::{Folder, JobKind};
use scathe_text::Escaped;

use crate::failure::{Exit, Failure, Outcome};
use crate::{interrupt, terminal};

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
    let stop = interrupt::watch_with_hangup()?;
    let count = match export(&folder, Request { destination: &args.out, which, stop: &stop }) {
        Err(_) if stop.load(Ordering::Relaxed) => {
            return Err(Failure::new(interrupt::exit(), "interrupted; nothing was exported"));
        }
        exported => exported?,
    };
    let plural = if count == 1 { "" } else { "s" };
    terminal::say(format_args!(
        "Exported {count} finding{plural}, listed in {}",
        args.out.join(TABLE).escaped()
    ));
    Ok(Exit::Done)
}

/// Returns the number of findings.
fn export(folder: &Folder, request: Request) -> Result<u64, Failure> {
    Ok(match JobKind::of(folder)? {
        JobKind::Audit => {
            let damaged = Damaged::open(folder)?;
            scathe_audit::report::export_findings(folder, request, |case, path| {
                damaged.save_case(case, path)
            })?
        }
        JobKind::Durability => {
            let states = States::open(folder)?;
            scathe_durability::report::export(folder, request, |case, path| states.save(case, path))?
        }
        JobKind::Mutate => scathe_mutate::report::export(folder, request)?,
        JobKind::Check => {
            return Err(Failure::usage(format!(
                "`check` evidence has no files of its own to export; `scathe report {} --format csv` lists its cases",
                folder.quoted()
            )));
        }
    })
}
