//! `scathe mutate` and `scathe prepare mutate`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use scathe_evidence::Importer;
use scathe_evidence::mutate::JOB;
use scathe_evidence::mutate::Outcome as CaseOutcome;
use scathe_mutate::{MutateJob, Request};

use crate::failure::{Failure, Outcome};
use crate::options::{Fresh, JobOptions, ReaderOptions};
use crate::{interrupt, jobs};

#[derive(clap::Args)]
#[command(
    mut_arg("timeout", |arg| arg.help("Time for one case, such as 10s [default: 30s]")),
    mut_arg("memory", |arg| arg.help("Memory in use for one case, such as 512mb [default: 2gb]")),
    mut_arg("output_limit", |arg| arg.help("Size of any file that a case writes [default: 16mb]")),
    mut_arg("command", |arg| arg.help(
        "The validator and its arguments. `{}` is the response, which otherwise arrives on stdin. It answers by \
         exit code, or by a line of JSON with rule, code and scope [default: the profile's rules]"
    )),
)]
pub struct Args {
    /// JSON Lines or CSV of outputs, or of raw Ollama, OpenAI, Anthropic, Gemini or Bedrock responses, or a folder with
    /// manifest.json and outputs.jsonl. At most 4 MiB a record, 1 MiB an output, and 64 levels of nesting
    captures: PathBuf,

    /// `captured`, `grounded` or a YAML file [default: `captured` for a folder, otherwise faults derived
    /// from the values]
    #[arg(long, help_heading = "Choosing the cases")]
    profile: Option<String>,

    /// A JSON Schema of the outputs, each of whose constraints gets a fault
    #[arg(long, value_name = "FILE", help_heading = "Choosing the cases")]
    schema: Option<PathBuf>,

    /// Validate with this pydantic model, and take the schema from it unless --schema gives one
    #[arg(long, value_name = "MODULE:MODEL", group = "imported", conflicts_with_all = ["worker", "command", "with_state", "takes"], help_heading = "Running the program")]
    pydantic: Option<OsString>,

    /// Switch off these operators, such as extra_key
    #[arg(long, value_name = "OPERATOR", value_delimiter = ',', help_heading = "Choosing the cases")]
    without: Vec<String>,

    /// Give the validator {"output": TEXT, "state": STATE} in place of the bare text
    #[arg(long, help_heading = "Running the program")]
    with_state: bool,

    /// Count a success as a rejection if a line of stdout, or of what a function returns, matches
    #[arg(long, value_name = "REGEX", help_heading = "Running the program")]
    refuse_if_stdout: Vec<String>,

    /// The outcomes that are findings
    #[arg(
        long, value_name = "A,B", value_delimiter = ',', default_value = "survived,regressed,crash", ignore_case = true,
        value_parser = PossibleValuesParser::new(CaseOutcome::ALL.iter().map(|outcome| outcome.name()).chain(["none"])),
        help_heading = "What counts as a finding"
    )]
    fail_on: Vec<String>,

    #[command(flatten)]
    reader: ReaderOptions,

    #[command(flatten)]
    job: JobOptions,
}

pub fn run(args: Args) -> Outcome {
    args.job.baseline.keep_out_of(&args.captures)?;
    jobs::run_to_the_end(&MutateJob, &args.job, || args.freeze())
}

pub fn prepare(args: Args) -> Outcome {
    jobs::prepare_only(&args.job, || args.freeze())
}

impl Args {
    fn freeze(&self) -> Result<Fresh, Failure> {
        let is_finding =
            |outcome: &CaseOutcome| self.fail_on.iter().any(|name| name.eq_ignore_ascii_case(outcome.name()));
        let model = self.pydantic.as_ref().map(|model| self.reader.imported(Importer::Pydantic, model));
        let request = Request {
            captures: &self.captures,
            profile: self.profile.as_deref(),
            schema: self.schema.as_deref(),
            validator: model.or_else(|| self.reader.program()),
            tuning: self.reader.tuning(),
            home: self.reader.home.as_deref(),
            with_state: self.with_state,
            refuse_if_stdout: self.refuse_if_stdout.clone(),
            fail_on: CaseOutcome::ALL.iter().copied().filter(is_finding).collect(),
        };
        self.job.out.prepare(JOB, |out| {
            Ok(scathe_mutate::prepare(request, &self.without, out, &*interrupt::watch()?)?)
        })
    }
}
