//! `scathe audit` and `scathe prepare audit`.

mod args;
mod request;

use scathe_campaign::audit;

pub use args::Args;

use crate::failure::{Failure, Outcome};
use crate::jobs::{self, audit::JOB};
use crate::options::Fresh;

pub fn run(args: Args) -> Outcome {
    let known = args.baseline.open(&JOB)?;
    let folder = JOB.run_to_the_end(freeze(&args)?, &args.run)?;
    known.exit(&JOB, &folder, args.run.json)
}

pub fn prepare(args: Args) -> Outcome {
    args.baseline.refuse()?;
    jobs::print_plan(&freeze(&args)?.folder, args.run.json)
}

fn freeze(args: &Args) -> Result<Fresh, Failure> {
    let request = args.request()?;
    args.out.prepare(JOB.name, |out| Ok(audit::prepare(&request, out)?.freeze()?))
}
