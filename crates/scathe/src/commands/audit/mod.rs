//! `scathe audit` and `scathe prepare audit`.

mod args;
mod request;

use scathe_campaign::audit;

pub use args::Args;

use crate::failure::{Failure, Outcome};
use crate::jobs::{self, audit::JOB};
use crate::options::Fresh;

pub fn run(args: Args) -> Outcome {
    JOB.run_to_the_end(&args.job, || freeze(&args))
}

pub fn prepare(args: Args) -> Outcome {
    jobs::prepare_only(&args.job, || freeze(&args))
}

fn freeze(args: &Args) -> Result<Fresh, Failure> {
    let request = args.request()?;
    args.job.out.prepare(JOB.name, |out| Ok(audit::prepare_judging(&request, args.judging(), out)?.freeze()?))
}
