//! `scathe check` and `scathe prepare check`.

use std::path::PathBuf;

use scathe_campaign::check::{self, Judged};
use scathe_evidence::Reading;
use scathe_evidence::v2::check::{Body, Endpoint};
use scathe_fixtures::Manifest;
use scathe_judge::Secrets;

use crate::failure::{Failure, Outcome};
use crate::jobs;
use crate::jobs::check::{JOB, SECRETS};
use crate::options::{Fresh, JobOptions, ReaderOptions};

const SERVER_TIMEOUT_MS: u64 = 30_000;

#[derive(clap::Args)]
pub struct Args {
    /// The manifest that `generate` wrote
    manifest: PathBuf,

    #[command(flatten, next_help_heading = "Uploading to a server")]
    upload: UploadArgs,

    #[command(flatten, next_help_heading = "Reading a program's answer")]
    answer: AnswerArgs,

    #[command(flatten)]
    reader: ReaderOptions,

    #[command(flatten)]
    job: JobOptions,
}

#[derive(clap::Args)]
struct UploadArgs {
    /// Upload each file here, one at a time unless --jobs says more. `{}` in its path or query is the file's
    /// name. --timeout is how long the server may stay silent, 30s by default
    #[arg(long, conflicts_with_all = ["command", "python", "memory", "output_limit", "no_confine"])]
    url: Option<String>,

    /// The HTTP method [default: POST]
    #[arg(long, requires = "url")]
    method: Option<String>,

    /// The form field that holds the file [default: file]
    #[arg(long, value_name = "NAME", requires = "url")]
    field: Option<String>,

    /// Another field of the form. Its value is not stored
    #[arg(long, value_name = "NAME=VALUE", requires = "url")]
    form: Vec<String>,

    /// Send the file as the whole body, instead of in a multipart form
    #[arg(long, requires = "url", conflicts_with_all = ["field", "form"])]
    raw: bool,

    /// A header. Its value is not stored. A name alone takes the value from SCATHE_HEADER_NAME
    #[arg(long, short = 'H', value_name = "'NAME: VALUE'", requires = "url")]
    header: Vec<String>,

    /// The statuses that mean acceptance, such as 201,303 or 2xx [default: 2xx]
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = statuses, requires = "url")]
    accept_status: Vec<(u16, u16)>,

    /// Count an accepted status as a refusal if the body matches
    #[arg(long, value_name = "REGEX", requires = "url")]
    refuse_if_body: Vec<String>,
}

#[derive(clap::Args)]
struct AnswerArgs {
    /// An exit code that means acceptance, besides 0
    #[arg(long, value_name = "N", value_delimiter = ',', conflicts_with = "url")]
    ok_exit: Vec<u8>,

    /// Count a success as a refusal if a line of stdout matches
    #[arg(long, value_name = "REGEX", conflicts_with = "url")]
    refuse_if_stdout: Vec<String>,

    /// Count a success as a refusal if a line of stderr matches
    #[arg(long, value_name = "REGEX", conflicts_with = "url")]
    refuse_if_stderr: Vec<String>,
}

/// `201`, `200-204` or `2xx`.
fn statuses(text: &str) -> Result<(u16, u16), &'static str> {
    let text = text.trim().to_lowercase();
    let (low, high) = text.split_once('-').unwrap_or((&text, &text));
    match (low.trim().replace('x', "0").parse(), high.trim().replace('x', "9").parse()) {
        (Ok(low @ 200..), Ok(high @ ..600)) if low <= high => Ok((low, high)),
        _ => Err("write a status such as 201, a range such as 200-204, or 2xx"),
    }
}

pub fn run(mut args: Args) -> Outcome {
    // How much a server can take at once is for its owner to say.
    args.job.run.jobs = args.job.run.jobs.or(args.upload.url.as_ref().map(|_| 1));
    JOB.run_to_the_end(&args.job, || freeze(&args))
}

pub fn prepare(args: Args) -> Outcome {
    jobs::prepare_only(&args.job, || freeze(&args))
}

fn freeze(args: &Args) -> Result<Fresh, Failure> {
    let tuning = args.reader.tuning();
    let judged = match &args.upload.url {
        Some(url) => {
            let (endpoint, secrets) =
                args.upload.endpoint(url, tuning.timeout_ms.unwrap_or(SERVER_TIMEOUT_MS));
            Judged::Endpoint(endpoint, SECRETS.get_or_init(|| secrets))
        }
        None => {
            let (kind, words) = args.reader.program().ok_or_else(|| {
                Failure::usage("no validator was given; pass --url, or a command as in `scathe check manifest.json -- pngcheck {}`")
            })?;
            let reading = Reading {
                ok_exits: args.answer.ok_exit.iter().map(|&code| code.into()).collect(),
                refuse_if_stdout: args.answer.refuse_if_stdout.clone(),
                refuse_if_stderr: args.answer.refuse_if_stderr.clone(),
                ignore: Vec::new(),
            };
            Judged::Program(kind, words, reading, tuning)
        }
    };
    let manifest = Manifest::load(&args.manifest)?;
    args.job.out.prepare(JOB.name, |out| Ok(check::prepare(&manifest, &args.manifest, judged, out)?))
}

impl UploadArgs {
    fn endpoint(&self, url: &str, timeout_ms: u64) -> (Endpoint, Secrets) {
        let mut secrets = Secrets::default();
        let (url, query, login) = secrets.url(url);
        let form = self.form.iter().map(|field| secrets.form_field(field)).collect();
        let field = self.field.clone().unwrap_or_else(|| "file".into());
        let endpoint = Endpoint {
            url,
            query,
            method: self.method.as_deref().unwrap_or("POST").to_uppercase(),
            body: if self.raw { Body::Raw } else { Body::Multipart { field, form } },
            headers: self.header.iter().map(|header| secrets.header(header)).chain(login).collect(),
            accepted: if self.accept_status.is_empty() {
                vec![(200, 299)]
            } else {
                self.accept_status.clone()
            },
            refuse_if_body: self.refuse_if_body.clone(),
            timeout_ms,
        };
        (endpoint, secrets)
    }
}
