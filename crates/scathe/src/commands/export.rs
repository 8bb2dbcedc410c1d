//! `scathe export`.

use std::path::PathBuf;
use std::sync::atomic::Ordering;

use scathe_engine::report::export::{Request, TABLE, Which};
use scathe_evidence::Folder;
use scathe_text::Escaped;

use crate::failure::{Exit, Failure, Outcome};
use crate::{evidence, interrupt, terminal};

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
    let count = match evidence::job_of(&folder)?
        .export(&folder, Request { destination: &args.out, which, stop: &stop })
    {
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
