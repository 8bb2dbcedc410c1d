//! `scathe check` and `scathe prepare check`.

use std::path::PathBuf;

use scathe_check::http::{Flow, Secrets, Statuses};
use scathe_check::{CheckJob, Judged};
use scathe_evidence::Reading;
use scathe_evidence::check::{Body, Endpoint, JOB, Redirects};
use scathe_generate::Manifest;
use scathe_text::{Flag, Part, ask, message};

use crate::failure::{Exit, Failure, Outcome};
use crate::jobs;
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
#[command(group(clap::ArgGroup::new("server").multiple(true).conflicts_with_all(["command", "python", "memory", "output_limit", "no_confine", "home"])))]
struct UploadArgs {
    /// Upload each file here, one at a time unless --jobs says more. `{}` in its path or query is the file's
    /// name. --timeout is how long the server may stay silent, 30s by default
    #[arg(long, group = "server")]
    url: Option<String>,

    /// A file that lists the requests to log in, upload, poll and fetch back. --url then replaces its base
    #[arg(long, value_name = "FILE", group = "server", conflicts_with_all = ["method", "field", "form", "raw", "header"])]
    flow: Option<PathBuf>,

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

    /// The statuses that mean acceptance, such as 201,303 or 2xx [default: 2xx, or none with --accept-location]
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = statuses, requires = "server")]
    accept_status: Vec<(u16, u16)>,

    /// Count an accepted status as a refusal if the body matches
    #[arg(long, value_name = "REGEX", requires = "server")]
    refuse_if_body: Vec<String>,

    /// Count a redirect as an acceptance if its Location matches, and only then
    #[arg(long, value_name = "REGEX", requires = "server")]
    accept_location: Vec<String>,

    /// Count a redirect as a refusal if its Location matches
    #[arg(long, value_name = "REGEX", requires = "server")]
    refuse_if_location: Vec<String>,

    /// What to store of each reply. With `all`, evidence and reports may hold a secret that the server sent
    /// [default: status]
    #[arg(long, value_enum, ignore_case = true)]
    keep: Option<Keep>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Keep {
    Status,
    All,
}

#[derive(clap::Args)]
struct AnswerArgs {
    /// An exit code that means acceptance, besides 0
    #[arg(long, value_name = "N", value_delimiter = ',', conflicts_with = "server")]
    ok_exit: Vec<u8>,

    /// Count a success as a refusal if a line of stdout matches
    #[arg(long, value_name = "REGEX", conflicts_with = "server")]
    refuse_if_stdout: Vec<String>,

    /// Count a success as a refusal if a line of stderr matches
    #[arg(long, value_name = "REGEX", conflicts_with = "server")]
    refuse_if_stderr: Vec<String>,
}

/// Reads `201`, `200-204` or `2xx` as the lowest and the highest status.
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
    if args.upload.url.is_some() || args.upload.flow.is_some() {
        args.job.run.jobs.get_or_insert(1);
    }
    let job = CheckJob::new();
    jobs::run_to_the_end(&job, &args.job, || freeze(&args, &job))
}

pub fn prepare(args: Args) -> Outcome {
    jobs::prepare_only(&args.job, || freeze(&args, &CheckJob::new()))
}

fn freeze(args: &Args, job: &CheckJob) -> Result<Fresh, Failure> {
    let tuning = args.reader.tuning();
    let flow = args.upload.flow.as_deref().map(Flow::load).transpose();
    let flow = flow.map_err(|why| Failure::new(Exit::Invalid, why))?;
    let redirects = args.upload.redirects(flow.as_ref());
    let judged = match args.upload.url(flow.as_ref())? {
        Some(url) => {
            let (endpoint, secrets) =
                args.upload.endpoint(&url, flow, tuning.timeout_ms.unwrap_or(SERVER_TIMEOUT_MS))?;
            let keeps_replies = args.upload.keep == Some(Keep::All);
            Judged::Endpoint { endpoint, secrets: job.keep_secrets(secrets), keeps_replies }
        }
        None => {
            let (kind, words) = args.reader.program().ok_or_else(no_validator)?;
            let reading = Reading {
                ok_exits: args.answer.ok_exit.iter().map(|&code| code.into()).collect(),
                refuse_if_stdout: args.answer.refuse_if_stdout.clone(),
                refuse_if_stderr: args.answer.refuse_if_stderr.clone(),
                ignore: Vec::new(),
            };
            Judged::Program(kind, words, reading, tuning, args.reader.home.as_deref())
        }
    };
    let manifest = Manifest::load(&args.manifest)?;
    args.job
        .out
        .prepare(JOB, |out| Ok(scathe_check::prepare(&manifest, &args.manifest, judged, redirects, out)?))
}

fn no_validator() -> Failure {
    let program = Part::Program { typed: "a command".into(), value: None };
    let typed = "`scathe check manifest.json -- pngcheck {}`".into();
    let example = Part::Example { typed, value: "pngcheck {}".into() };
    Failure::usage(message! {
        "no validator was given; " (ask("pass", Flag::Url)) ", or " (program) " as in " (example)
    })
}

impl UploadArgs {
    fn url(&self, flow: Option<&Flow>) -> Result<Option<String>, Failure> {
        let Some(flow) = flow else { return Ok(self.url.clone()) };
        match self.url.as_ref().or(flow.base.as_ref()) {
            None => Err(Failure::usage(message! {
                "the flow has no " ["base"] "; add one, or " (ask("pass", Flag::Url))
            })),
            Some(base) if base.contains(['?', '@', '{']) => Err(Failure::usage(
                "a flow's base is a plain URL; put a login, a query or a placeholder into its requests",
            )),
            Some(base) => Ok(Some(base.clone())),
        }
    }

    fn redirects(&self, flow: Option<&Flow>) -> Redirects {
        let mut accept = self.accept_location.clone();
        let mut refuse = self.refuse_if_location.clone();
        accept.extend(flow.and_then(|flow| flow.accept_location.clone()));
        refuse.extend(flow.and_then(|flow| flow.refuse_if_location.clone()));
        Redirects { accept, refuse }
    }

    fn endpoint(
        &self,
        url: &str,
        flow: Option<Flow>,
        timeout_ms: u64,
    ) -> Result<(Endpoint, Secrets), Failure> {
        let accepts_by_location = !self.redirects(flow.as_ref()).accept.is_empty();
        if scathe_check::http::has_unescaped_login(url) {
            let why = "the URL's password has a `/`, `?` or `#` in it; write those as %2F, %3F and %23";
            return Err(Failure::new(Exit::Usage, why));
        }
        let mut secrets = Secrets::default();
        let (url, query, login) = secrets.url(url);
        let form = self.form.iter().map(|field| secrets.form_field(field)).collect();
        let field = self.field.clone().unwrap_or_else(|| "file".into());
        let mut endpoint = Endpoint {
            url,
            query,
            method: self.method.as_deref().unwrap_or("POST").to_uppercase(),
            body: if self.raw || flow.is_some() { Body::Raw } else { Body::Multipart { field, form } },
            headers: self.header.iter().map(|header| secrets.header(header)).chain(login).collect(),
            accepted: self.accept_status.clone(),
            refuse_if_body: self.refuse_if_body.clone(),
            timeout_ms,
        };
        if let Some(flow) = flow {
            endpoint.method = flow.method();
            endpoint.refuse_if_body.extend(flow.refuse_if_body.clone());
            for text in flow.accept_status.iter().flat_map(Statuses::words) {
                let invalid = |why| Failure::new(Exit::Invalid, format!("the flow's `accept_status`: {why}"));
                endpoint.accepted.push(statuses(&text).map_err(invalid)?);
            }
            secrets.keep_flow(flow);
        }
        // A form that redirects after success answers 200 with its errors.
        if endpoint.accepted.is_empty() && !accepts_by_location {
            endpoint.accepted.push((200, 299));
        }
        Ok((endpoint, secrets))
    }
}
