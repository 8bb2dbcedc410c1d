//! `scathe durability` and `scathe prepare durability`.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use scathe_durability::{DurabilityJob, Options};
use scathe_engine::Evaluation;
use scathe_evidence::durability::{Fault, JOB, Model, Outcome as Class};
use scathe_text::{Flag, message};

use super::audit::split_command;
use super::server::ServerArgs;
use crate::failure::{Failure, Outcome};
use crate::jobs;
use crate::options::{Fresh, JobOptions, ReaderOptions};

const MOST_IN_A_BUDGET: u64 = 1_000_000;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  scathe durability db --read \"sqlite3 {}/s.db 'select * from t'\" -- sqlite3 {}/s.db 'insert into t values (1)'
  scathe durability src -- black {}
  scathe durability data --serve 'redis-server --dir {} --port {port} --appendonly yes' \\
      --ack 'saved (\\S+)' --read './keys {port}' -- ./put-some {port}

Exits 0 if nothing was found, 10 on findings, 11 if the control failed, and 12 if the verdict is UNKNOWN.")]
#[command(
    // Every run of a writer is a fresh one, so there is nothing to confirm. Scripts may still pass the flag.
    mut_arg("confirm", |arg| arg.hide(true)),
    mut_arg("command", |arg| arg.help(
        "The program that writes, and its arguments. `{}` is a copy of the folder. With --serve it is the client, \
         and `{port}` is the server's. No shell is involved"
    )),
)]
pub struct Args {
    /// The folder as it is before the writer runs. It is only read, and `{}` is a copy of it
    folder: PathBuf,

    /// Prints the content, and may repair its copy [default: each file must hold its old or its new bytes]
    #[arg(long, value_name = "'CMD {}'", help_heading = "Reading what is left")]
    read: Option<String>,

    /// Remove what matches from each line of that content before comparing
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true, help_heading = "Reading what is left")]
    ignore: Vec<String>,

    /// The printed lines that acknowledge a write. A group names its item [default: only the exit acknowledges]
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true, help_heading = "Reading what is left")]
    ack: Option<String>,

    #[command(flatten)]
    server: ServerArgs,

    /// What goes wrong: a kill before each call, each call failing, or a power cut at each point
    #[arg(
        long,
        value_name = "A,B",
        value_delimiter = ',',
        ignore_case = true,
        default_value = "kill,io,power",
        help_heading = "Choosing the cases"
    )]
    #[arg(value_parser = named(Fault::ALL, Fault::name))]
    faults: Vec<Fault>,

    /// What a power cut may leave
    #[arg(long, ignore_case = true, default_value = "posix", value_parser = named([Model::Posix, Model::Ext4], Model::name), help_heading = "Choosing the cases")]
    model: Model,

    /// The most states to try. Past that, they are sampled [default: 1000]
    #[arg(long, value_name = "N", help_heading = "Choosing the cases")]
    cases: Option<u64>,
    /// Time the programs with nothing going wrong, and try as many states as fit this time, such as 60s
    #[arg(long, value_name = "TIME", value_parser = crate::options::quantity::milliseconds, help_heading = "Choosing the cases")]
    budget: Option<u64>,

    /// The seed of that sample
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Choosing the cases")]
    seed: u64,

    /// The outcomes that are findings. Leave out `lost` for a writer that promises only to be atomic
    #[arg(
        long,
        value_name = "A,B",
        value_delimiter = ',',
        ignore_case = true,
        default_value = "wrong,unreadable,crash,lost",
        help_heading = "What counts as a finding"
    )]
    #[arg(value_parser = named([Some(Class::Wrong), Some(Class::Unreadable), Some(Class::Crash), Some(Class::Lost), None], |class| class.map_or("none", Class::name)))]
    fail_on: Vec<Option<Class>>,

    #[command(flatten)]
    writer: ReaderOptions,

    #[command(flatten)]
    job: JobOptions,
}

/// A parser that accepts the name of one of `values`, in any letter case.
fn named<T: Copy + Send + Sync + 'static, const N: usize>(
    values: [T; N],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    let find =
        move |typed: String| values.into_iter().find(|&value| name(value).eq_ignore_ascii_case(&typed));
    PossibleValuesParser::new(values.map(name)).try_map(move |typed| find(typed).ok_or("no such value"))
}

pub fn run(args: Args) -> Outcome {
    args.job.baseline.keep_out_of(&args.folder)?;
    jobs::run_to_the_end(&DurabilityJob, &args.job, || freeze(&args))
}

pub fn prepare(args: Args) -> Outcome {
    jobs::prepare_only(&args.job, || freeze(&args))
}

fn freeze(args: &Args) -> Result<Fresh, Failure> {
    let writer = args.writer.required_program("durability src", "black {}")?;
    if args.writer.takes().is_some() {
        return Err(Failure::usage(
            message! { "a writer is given a folder, which has only a path; leave out " (Flag::Takes) },
        ));
    }
    let mut options = Options::new(args.folder.clone(), writer);
    options.read = args.read.as_deref().map(|command| split_command(Flag::Read, command)).transpose()?;
    options.server = args.server.options()?;
    options.ack.clone_from(&args.ack);
    options.ignore.clone_from(&args.ignore);
    options.faults = Fault::ALL.into_iter().filter(|fault| args.faults.contains(fault)).collect();
    options.model = args.model;
    options.cases = args.cases.unwrap_or(options.cases);
    options.seed = args.seed;
    options.tuning = args.writer.tuning();
    options.home.clone_from(&args.writer.home);
    options.fail_on = Class::ALL.into_iter().filter(|&class| args.fail_on.contains(&Some(class))).collect();
    args.job.out.prepare(JOB, |out| {
        if let Some(time) = args.budget {
            let trial = |cases, out: &Path, evaluation: &Evaluation| {
                Ok(scathe_durability::prepare(&Options { cases, ..options.clone() }, out, evaluation)?)
            };
            let most = args.cases.unwrap_or(MOST_IN_A_BUDGET);
            options.cases = crate::budget::cases(time, most, &args.job.run, trial, scathe_durability::pace)?;
        }
        args.job.run.evaluate(0..0, |evaluation| Ok(scathe_durability::prepare(&options, out, evaluation)?))
    })
}
