//! The `mutate` job, as the engine sees it.

use std::io::Write;
use std::path::Path;

use scathe_engine::report::ReportError;
use scathe_engine::report::export::{Exported, Request};
use scathe_engine::report::results::Results;
use scathe_engine::report::summary::Length;
use scathe_engine::{Evaluation, Format, Job, Programs, Replayed, Result, Status};
use scathe_evidence::mutate::{JOB, Spec};
use scathe_evidence::{Folder, Journal};

use crate::{replay, report, run, verdict};

/// The built-in profile that has the operators of the output-mutations protocol.
const PROTOCOL_PROFILE: &str = "captured";

/// Plants faults in captured model outputs, and counts those that a validator catches.
pub struct MutateJob;

impl Job for MutateJob {
    fn name(&self) -> &'static str {
        JOB
    }

    fn programs(&self, folder: &Folder) -> Result<Programs> {
        let Spec { reader, tuning, .. } = folder.spec()?;
        Ok(Programs { local: Vec::from_iter(reader), server: None, is_confined: tuning.confine })
    }

    fn run(&self, folder: &Folder, journal: Journal, evaluation: &Evaluation) -> Result<()> {
        run::run_shard(folder, journal, evaluation)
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
            Format::Json => report::json(folder, out),
            Format::Jsonl => report::jsonl(folder, out),
            Format::Csv => report::csv(folder, out),
        }
    }

    fn results<'a>(&self, folder: &'a Folder) -> scathe_evidence::Result<Box<dyn Results + 'a>> {
        Ok(Box::new(report::MutateReport::open(folder)?))
    }

    fn export(&self, folder: &Folder, request: Request) -> Result<Exported> {
        Ok(Exported { findings: report::export(folder, request)?, ..Exported::default() })
    }

    fn follows_protocol(&self, folder: &Folder) -> Result<bool> {
        Ok(folder.spec::<Spec>()?.profile == PROTOCOL_PROFILE)
    }
}
