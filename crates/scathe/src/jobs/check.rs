//! The `check` job.

use std::path::Path;
use std::sync::OnceLock;

use scathe_campaign::{Evaluation, check};
use scathe_evidence::check::Summary;
use scathe_evidence::{Folder, Verdict};
use scathe_judge::Secrets;

use super::Job;
use crate::failure::{Exit, Failure, Outcome};
use crate::terminal;

/// The credentials on this process's command line. `evaluate` and `replay` have none, and use the environment.
pub static SECRETS: OnceLock<Secrets> = OnceLock::new();

pub static JOB: Job = Job {
    name: scathe_evidence::check::JOB,
    evaluate: |folder, journal, evaluation| Ok(check::evaluate(folder, journal, secrets(), evaluation)?),
    seal: |folder| Ok(check::seal(folder)?),
    verify: scathe_verify::check,
    exit,
    follows_protocol: |_| Ok(false),
    replay,
    brief: scathe_report::check::brief,
    text: scathe_report::check::text,
    json: scathe_report::check::json,
    jsonl: scathe_report::check::jsonl,
    csv: scathe_report::check::csv,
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
    let case = check::find_case(folder, id)?;
    if let Some(out) = out {
        super::tell_saved(evaluation, out, check::save(folder, &case, out)?);
    }
    let now = check::replay_case(folder, &case, secrets(), evaluation)?;
    let recorded = check::recorded_row(folder, &case)?;
    terminal::styled(|out| scathe_report::check::replay_text(folder, &case, &now, recorded.as_ref(), out))
}
