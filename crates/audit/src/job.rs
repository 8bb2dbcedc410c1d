//! The `audit` job, as the engine sees it.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use scathe_engine::budget::Pace;
use scathe_engine::report::ReportError;
use scathe_engine::report::export::{Exported, Request};
use scathe_engine::report::results::Results;
use scathe_engine::report::summary::Length;
use scathe_engine::{Evaluation, Format, Job, JobError, Programs, Replayed, Result, Status};
use scathe_evidence::Shard;
use scathe_evidence::audit::{JOB, Spec};
use scathe_evidence::audit::{Keep, Observation, kept_name};
use scathe_evidence::{Folder, Journal};
use scathe_process::Function;
use serde_json::{Value, json};

use crate::frozen::Setup;
use crate::method::Method;
use crate::{replay, report, run, verdict};

/// Damages a file or a folder, and classifies what its reader does.
pub struct AuditJob<'a> {
    /// Says how a plan is run. A special kind of audit, such as that of a genome archive, brings its own.
    pub method: fn(&Spec) -> Result<Method>,
    /// The reader, if it is a function of this process.
    pub function: Option<&'a Function<'a>>,
}

impl<'a> AuditJob<'a> {
    /// The usual audit, whose reader is a program.
    pub const USUAL: Self = Self { method: usual_method, function: None };

    /// Times the programs of a plan on the undamaged subject, for about `allowance`.
    pub fn pace(&self, folder: &Folder, allowance: Duration, evaluation: &Evaluation) -> Result<Pace> {
        crate::pace::pace(folder, self.setup(folder)?, allowance, evaluation)
    }

    fn setup(&self, folder: &Folder) -> Result<Setup<'a>> {
        Ok(Setup { method: (self.method)(&folder.spec()?)?, function: self.function })
    }
}

/// The usual method would judge a special kind of audit by other rules than its plan names.
fn usual_method(spec: &Spec) -> Result<Method> {
    if spec.protocol.is_some() || spec.genome.is_some() {
        let why = "this plan follows a protocol or has a native reader, which the library alone cannot run; \
                   run it with the scathe command";
        return Err(JobError::Usage(why.into()));
    }
    Ok(Method::usual())
}

impl Job for AuditJob<'_> {
    fn name(&self) -> &'static str {
        JOB
    }

    fn programs(&self, folder: &Folder) -> Result<Programs> {
        let Spec { reader, server, decoder, against, tuning, .. } = folder.spec()?;
        let local = [reader]
            .into_iter()
            .chain(decoder)
            .chain(against)
            .chain(server.into_iter().flat_map(scathe_evidence::Server::programs))
            .collect();
        Ok(Programs { local, server: None, is_confined: tuning.confine })
    }

    fn run(&self, folder: &Folder, journal: Journal, evaluation: &Evaluation) -> Result<()> {
        run::run_shard(folder, self.setup(folder)?, journal, evaluation)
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
        replay::replay(folder, self.setup(folder)?, case_id, save_to, evaluation, shown)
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
            Format::Jsonl => report::jsonl(None, folder, out),
            Format::Csv => report::csv(&[(None, folder)], out),
        }
    }

    fn results<'a>(&self, folder: &'a Folder) -> scathe_evidence::Result<Box<dyn Results + 'a>> {
        Ok(Box::new(report::StoredAudit::open(folder)?))
    }

    fn export(&self, folder: &Folder, request: Request) -> Result<Exported> {
        report::export(folder, request)
    }

    fn follows_protocol(&self, folder: &Folder) -> Result<bool> {
        Ok(folder.spec::<Spec>()?.protocol.is_some())
    }

    /// Those are the files of `--keep all`. The verifier checks them.
    fn copy_kept_files(&self, from: &Folder, to: &Folder, shard: Shard) -> Result<()> {
        if from.spec::<Spec>()?.keep != Keep::All {
            return Ok(());
        }
        let mut previous = None;
        for row in from.shard_observations::<Observation>(shard)? {
            let id = row?.id;
            // A case has a row for each guard.
            if previous.as_ref() == Some(&id) {
                continue;
            }
            // First, since a case that lacks it is lost, and `list` would not say so.
            from.file(&kept_name(&id, "damaged"))?;
            for name in from.list(&format!("cases/{id}"))? {
                let name = kept_name(&id, &name);
                let mut source = from.file(&name)?;
                to.write(&name, |file| std::io::copy(&mut source, file))?;
            }
            previous = Some(id);
        }
        Ok(())
    }

    fn update_defaults(&self, spec: &mut Value) {
        // Panics and signals behind a shell have since joined the default `--fail-on`.
        if spec["fail_on"] == json!(["hang", "crash", "silent_error"]) && spec["protocol"].is_null() {
            spec["gate"]["panics"] = json!(true);
            spec["gate"]["shell_signals"] = json!(true);
        }
    }
}

#[cfg(test)]
mod tests {
    use scathe_evidence::audit::{Every, Genome, Protocol};
    use scathe_evidence::{ReaderKind, Sha256};

    use super::*;
    use crate::{Judged, Options, Sampling};

    #[test]
    fn the_usual_job_refuses_a_special_kind_of_audit() {
        let scratch = tempfile::tempdir().unwrap();
        let file = scratch.path().join("data");
        std::fs::write(&file, "content").unwrap();
        let reader = Judged::Program(ReaderKind::Command, vec!["cat".into()]);
        let out = scratch.path().join("out");
        let usual = Options::new(file).prepare(&reader, &Sampling::Every(Every::Cut), &out).unwrap().spec;
        let is_refused = |spec: &Spec| matches!((AuditJob::USUAL.method)(spec), Err(JobError::Usage(_)));
        assert!(!is_refused(&usual));

        let protocol = Protocol { name: "axis5-v1".into(), sha256: Sha256::of(b"") };
        assert!(is_refused(&Spec { protocol: Some(protocol), ..usual.clone() }));
        let genome = Genome {
            fasta: Vec::new(),
            unrequested: 0,
            versions: Default::default(),
            built_with: Default::default(),
        };
        assert!(is_refused(&Spec { genome: Some(genome), ..usual }));
    }
}
