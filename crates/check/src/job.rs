//! The `check` job, as the engine sees it.

use std::io::Write;
use std::path::Path;
use std::sync::OnceLock;

use scathe_engine::JobError;
use scathe_engine::report::ReportError;
use scathe_engine::report::export::{Exported, Request};
use scathe_engine::report::results::Results;
use scathe_engine::report::summary::Length;
use scathe_engine::{Evaluation, Format, Job, Programs, Replayed, Result, Status};
use scathe_evidence::check::{JOB, Spec, Validator};
use scathe_evidence::{Folder, Journal};
use scathe_text::message;

use crate::http::Secrets;
use crate::{replay, report, run, verdict};

/// Gives a manifest's files to an upload validator, and holds each answer against the expectation.
#[derive(Default)]
pub struct CheckJob {
    /// The credentials on this process's command line. `evaluate` and `replay` have none, and use the environment.
    secrets: OnceLock<Secrets>,
}

impl CheckJob {
    /// A job that has no credentials yet.
    pub const fn new() -> Self {
        Self { secrets: OnceLock::new() }
    }

    /// Keeps the credentials that were typed, since the plan does not store them.
    pub fn keep_secrets(&self, secrets: Secrets) -> &Secrets {
        self.secrets.get_or_init(|| secrets)
    }

    fn secrets(&self) -> &Secrets {
        self.secrets.get_or_init(Secrets::default)
    }
}

impl Job for CheckJob {
    fn name(&self) -> &'static str {
        JOB
    }

    fn programs(&self, folder: &Folder) -> Result<Programs> {
        Ok(match folder.spec::<Spec>()?.validator {
            Validator::Program { reader, tuning, .. } => {
                Programs { local: vec![reader], server: None, is_confined: tuning.confine }
            }
            Validator::Endpoint(endpoint) => {
                Programs { local: Vec::new(), server: Some(endpoint.url), is_confined: true }
            }
        })
    }

    fn run(&self, folder: &Folder, journal: Journal, evaluation: &Evaluation) -> Result<()> {
        run::run_shard(folder, journal, self.secrets(), evaluation)
    }

    fn seal(&self, folder: &Folder) -> Result<()> {
        Ok(folder.seal(&verdict::summarize(folder)?)?)
    }

    fn status(&self, folder: &Folder) -> Result<Status> {
        Ok(verdict::status(&folder.summary()?))
    }

    fn replay(
        &self,
        folder: &Folder,
        case_id: &str,
        save_to: Option<&Path>,
        evaluation: &Evaluation,
        shown: &mut dyn Write,
    ) -> Result<Replayed> {
        replay::replay(folder, self.secrets(), case_id, save_to, evaluation, shown)
    }

    fn report(
        &self,
        folder: &Folder,
        format: Format,
        out: &mut dyn Write,
    ) -> std::result::Result<(), ReportError> {
        match format {
            Format::Brief => report::text(folder, Length::Brief, out),
            Format::Text => report::text(folder, Length::Full, out),
            Format::Json => report::json(folder, out),
            Format::Jsonl => report::jsonl(folder, out),
            Format::Csv => report::csv(folder, out),
        }
    }

    fn results<'a>(&self, folder: &'a Folder) -> scathe_evidence::Result<Box<dyn Results + 'a>> {
        Ok(Box::new(report::CheckReport::open(folder)?))
    }

    fn export(&self, folder: &Folder, _: Request) -> Result<Exported> {
        Err(JobError::Usage(message! {
            ["check"] " evidence has no files of its own to export; "
            ["scathe report " (folder.quoted()) " --format csv"] " lists its cases"
        }))
    }
}
