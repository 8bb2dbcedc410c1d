//! The `durability` job, as the engine sees it.

use std::io::Write;
use std::path::Path;

use scathe_engine::report::ReportError;
use scathe_engine::report::export::{Exported, Request};
use scathe_engine::report::results::Results;
use scathe_engine::report::summary::Length;
use scathe_engine::{Evaluation, Format, Job, Programs, Replayed, Result, Status};
use scathe_evidence::durability::{JOB, Spec};
use scathe_evidence::{Folder, Journal, Origin, Server};

use crate::{prepare, replay, report, run, verdict};

/// Cuts the power under a writer, kills it or fails its calls, and classifies what it leaves.
pub struct DurabilityJob;

impl Job for DurabilityJob {
    fn name(&self) -> &'static str {
        JOB
    }

    fn programs(&self, folder: &Folder) -> Result<Programs> {
        let Spec { writer, read, server, tuning, .. } = folder.spec()?;
        Ok(Programs {
            local: [writer]
                .into_iter()
                .chain(read)
                .chain(server.into_iter().flat_map(Server::programs))
                .collect(),
            server: None,
            is_confined: tuning.confine,
        })
    }

    fn run(&self, folder: &Folder, journal: Journal, evaluation: &Evaluation) -> Result<()> {
        run::run_shard(folder, journal, evaluation)
    }

    fn seal(&self, folder: &Folder) -> Result<()> {
        verdict::seal(folder)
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
        replay::replay(folder, case_id, save_to, evaluation, shown)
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
            Format::Json => Ok(out.write_all(&folder.read("summary.json")?)?),
            Format::Jsonl => report::jsonl(folder, out),
            Format::Csv => report::csv(folder, out),
        }
    }

    fn results<'a>(&self, folder: &'a Folder) -> scathe_evidence::Result<Box<dyn Results + 'a>> {
        Ok(Box::new(report::Durability::open(folder)?))
    }

    fn export(&self, folder: &Folder, request: Request) -> Result<Exported> {
        report::export(folder, request)
    }

    /// An older record and its cases rest on rules that gave false passes, so the writer is recorded again.
    fn plan_afresh(
        &self,
        old: &Folder,
        origin: &Origin,
        out: &Path,
        evaluation: &Evaluation,
    ) -> Result<Option<Folder>> {
        prepare::afresh(old, origin, out, evaluation).map(Some)
    }
}
