//! `scathe audit` and `scathe prepare audit`.

mod args;
mod request;

pub use args::Args;
pub use request::split_command;

use scathe_evidence::audit::JOB;
use scathe_genome::AUDIT;
use scathe_text::{Flag, Message, message};

use crate::failure::{Failure, Outcome};
use crate::options::Fresh;
use crate::{jobs, terminal};

pub fn run(args: Args) -> Outcome {
    for subject in args.cases.chosen.older.iter().chain([&args.file]) {
        args.job.baseline.keep_out_of(subject)?;
    }
    jobs::run_to_the_end(&AUDIT, &args.job, || freeze(&args))
}

pub fn prepare(args: Args) -> Outcome {
    jobs::prepare_only(&args.job, || freeze(&args))
}

pub fn freeze(args: &Args) -> Result<Fresh, Failure> {
    let program = args.program()?;
    let native = args.native.load()?;
    let sampling = args.cases.sampling(&args.file)?;
    let options = args.options()?;
    args.job.out.prepare(JOB, |out| {
        let prepared = match (&native, &program) {
            (Some(native), _) => native.prepare(options, sampling.as_ref(), out)?,
            (None, Some(program)) => scathe_genome::prepare(&options, program, sampling.as_ref(), out)?,
            (None, None) => {
                return Err(Failure::usage(
                    message! { "no reader was given; " (Message::ask_for_program()) },
                ));
            }
        };
        for name in prepared.left_behind() {
            terminal::say(message! {
                "note: " (name.quoted()) " is left behind. If it belongs to the file, audit their folder, or "
                "pass it as " (Flag::Sidecar)
            });
        }
        let folder = prepared.freeze()?;
        if args.no_snapshot {
            scathe_audit::forbid_snapshots(&folder)?;
        }
        Ok(folder)
    })
}
