//! `scathe export`.

use std::path::PathBuf;
use std::sync::atomic::Ordering;

use scathe_engine::report::export::{Exported, PAGES, Request, TABLE, Which};
use scathe_engine::report::words::counted;
use scathe_evidence::Folder;
use scathe_text::{Escaped, Flag, ask, message};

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
    /// Also write the findings that are the format's fault, which no reader could pass
    #[arg(long)]
    with_format_limits: bool,
}

pub fn run(args: Args) -> Outcome {
    let folder = Folder::open(&args.dir)?;
    folder.check_seal()?;
    let which = if args.one_each { Which::OneEach } else { Which::All };
    let stop = interrupt::watch_with_hangup()?;
    let request =
        Request { destination: &args.out, which, with_format_limits: args.with_format_limits, stop: &stop };
    let Exported { findings, pages, left_out, is_masked } =
        match evidence::job_of(&folder)?.export(&folder, request) {
            Err(_) if stop.load(Ordering::Relaxed) => {
                return Err(Failure::new(interrupt::exit(), "interrupted; nothing was exported"));
            }
            exported => exported?,
        };
    let plural = if findings == 1 { "" } else { "s" };
    terminal::say(format_args!(
        "Exported {findings} finding{plural}, listed in {}",
        args.out.join(TABLE).escaped()
    ));
    if pages > 0 {
        terminal::say(format_args!(
            "Wrote {} to paste into an issue, in {}",
            counted(pages, "page"),
            args.out.join(PAGES).escaped()
        ));
    }
    if left_out > 0 {
        terminal::say(message! {
            "Left out " (counted(left_out, "finding")) " that no reader could pass. To have them too, "
            (ask("add", Flag::WithFormatLimits))
        });
    }
    if is_masked {
        terminal::say(format_args!(
            "A secret is masked in expected-output. Before a test uses that file, make it again from the original."
        ));
    }
    Ok(Exit::Done)
}
