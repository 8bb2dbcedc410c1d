//! The `check` job.

use std::path::Path;
use std::sync::OnceLock;

use scathe_check::http::Secrets;
use scathe_engine::Evaluation;
use scathe_evidence::check::Summary;
use scathe_evidence::{Folder, Verdict};

use super::Job;
use crate::failure::{Exit, Failure, Outcome};
use crate::terminal;

/// The credentials on this process's command line. `evaluate` and `replay` have none, and use the environment.
pub static SECRETS: OnceLock<Secrets> = OnceLock::new();

pub static JOB: Job = Job {
    name: scathe_evidence::check::JOB,
    evaluate: |folder, journal, evaluation| {
        Ok(scathe_check::evaluate(folder, journal, secrets(), evaluation)?)
    },
    seal: |folder| Ok(scathe_check::seal(folder)?),
    verify: scathe_verify::check,
    exit,
    follows_protocol: |_| Ok(false),
    replay,
    brief: scathe_check::report::brief,
    text: scathe_check::report::text,
    json: scathe_check::report::json,
    jsonl: scathe_check::report::jsonl,
    csv: scathe_check::report::csv,
};

fn secrets() -> &'static Secrets {
    SECRETS.get_or_init(Secrets::default)
}

fn exit(folder: &Folder) -> Outcome {
    Ok(match folder.summary::<Summary>()?.verdict {
        Verdict::Pass => Exit::Done,
        Verdict::Fail => Exit::Findings,
        Verdict::Unknown => Exit::Inconclusive,
    })
}

fn replay(folder: &Folder, id: &str, out: Option<&Path>, evaluation: &Evaluation) -> Result<(), Failure> {
    let case = scathe_check::find_case(folder, id)?;
    if let Some(out) = out {
        super::tell_saved(evaluation, out, scathe_check::save(folder, &case, out)?);
    }
    let now = scathe_check::replay_case(folder, &case, secrets(), evaluation)?;
    let recorded = scathe_check::recorded_row(folder, &case)?;
    terminal::styled(|out| scathe_check::report::replay_text(folder, &case, &now, recorded.as_ref(), out))
}
