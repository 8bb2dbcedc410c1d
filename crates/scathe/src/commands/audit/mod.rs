//! `scathe audit` and `scathe prepare audit`.

mod args;
mod request;

pub use args::Args;
pub use request::split_command;

use std::path::Path;

use scathe_audit::{Options, Prepared, Sampling};
use scathe_engine::Evaluation;
use scathe_evidence::Folder;
use scathe_evidence::audit::JOB;
use scathe_genome::AUDIT;
use scathe_text::{Flag, Message, message};

use crate::budget;
use crate::failure::{Failure, Outcome};
use crate::options::Fresh;
use crate::{jobs, terminal};

const MOST_IN_A_BUDGET: u64 = 10_000_000;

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
    let mut sampling = args.cases.sampling(&args.file, args.server.serve.is_some())?;
    let options = args.options()?;
    let prepare = |options: Options, sampling: Option<&Sampling>, out: &Path| match (&native, &program) {
        (Some(native), _) => Ok(native.prepare(options, sampling, out)?),
        (None, Some(program)) => Ok(scathe_genome::prepare(&options, program, sampling, out)?),
        (None, None) => {
            Err(Failure::usage(message! { "no reader was given; " (Message::ask_for_program()) }))
        }
    };
    args.job.out.prepare(JOB, |out| {
        if let (Some(time), Some(Sampling::Drawn { seed, cases, kinds })) = (args.cases.budget, &mut sampling)
        {
            let trial = |cases, out: &Path, _: &Evaluation| {
                let sampling = Sampling::Drawn { seed: *seed, cases, kinds: kinds.clone() };
                freeze_prepared(args, prepare(options.clone(), Some(&sampling), out)?)
            };
            let most = args.cases.cases.unwrap_or(MOST_IN_A_BUDGET);
            *cases = budget::cases(time, most, &args.job.run, trial, |trial, time, evaluation| {
                AUDIT.pace(trial, time, evaluation)
            })?;
        }
        let prepared = prepare(options, sampling.as_ref(), out)?;
        for name in prepared.left_behind() {
            terminal::say(message! {
                "note: " (name.quoted()) " is left behind. If it belongs to the file, audit their folder, or "
                "pass it as " (Flag::Sidecar)
            });
        }
        freeze_prepared(args, prepared)
    })
}

fn freeze_prepared(args: &Args, prepared: Prepared) -> Result<Folder, Failure> {
    let folder = prepared.freeze()?;
    if args.no_snapshot {
        scathe_audit::forbid_snapshots(&folder)?;
    }
    Ok(folder)
}
