//! The `mutate` job.

use std::path::Path;

use scathe_engine::Evaluation;
use scathe_evidence::mutate::{Spec, Summary};
use scathe_evidence::{Folder, Verdict};
use scathe_mutate::Replay;
use scathe_mutate::report::{self as report, Length};
use scathe_text::Escaped;

use super::Job;
use crate::failure::{Exit, Failure, Outcome};
use crate::terminal;

/// The built-in profile that has the operators of the output-mutations protocol.
const PROTOCOL_PROFILE: &str = "captured";

pub static JOB: Job = Job {
    name: scathe_evidence::mutate::JOB,
    evaluate: |folder, journal, evaluation| Ok(scathe_mutate::evaluate(folder, journal, evaluation)?),
    seal: |folder| Ok(scathe_mutate::seal(folder)?),
    verify: scathe_verify::mutate,
    exit,
    follows_protocol: |folder| Ok(folder.spec::<Spec>()?.profile == PROTOCOL_PROFILE),
    replay,
    brief: |folder, out| report::text(folder, Length::Brief, out),
    text: |folder, out| report::text(folder, Length::Full, out),
    json: report::json,
    jsonl: report::jsonl,
    csv: report::csv,
};

fn exit(folder: &Folder) -> Outcome {
    let summary: Summary = folder.summary()?;
    Ok(match summary {
        _ if summary.baselines.accepted == 0 => Exit::ControlFailed,
        Summary { findings: 1.., .. } => Exit::Findings,
        Summary { verdict: Verdict::Unknown, .. } => Exit::Inconclusive,
        _ => Exit::Done,
    })
}

fn replay(folder: &Folder, id: &str, out: Option<&Path>, evaluation: &Evaluation) -> Result<(), Failure> {
    let (record, case) = scathe_mutate::find_case(folder, id)?;
    if let Some(out) = out {
        scathe_mutate::save_variant(folder, &record, &case, out)?;
        (evaluation.tell)(&format!("Wrote {}", out.escaped()));
    }
    let Replay { fresh, recorded, .. } = scathe_mutate::replay_case(folder, &record, &case, evaluation)?;
    terminal::styled(|out| Ok(report::replay_text(&record, &case, recorded.as_ref(), &fresh, out)?))
}
