//! The `durability` job.

use std::path::Path;

use scathe_durability::{Replay, report};
use scathe_engine::Evaluation;
use scathe_evidence::durability::Summary;
use scathe_evidence::{Folder, Verdict};
use scathe_text::Escaped;

use super::Job;
use crate::failure::{Exit, Failure, Outcome};
use crate::terminal;

pub static JOB: Job = Job {
    name: scathe_evidence::durability::JOB,
    evaluate: |folder, journal, evaluation| Ok(scathe_durability::evaluate(folder, journal, evaluation)?),
    seal: |folder| Ok(scathe_durability::seal(folder)?),
    verify: scathe_verify::durability,
    exit,
    follows_protocol: |_| Ok(false),
    replay,
    brief: report::brief,
    text: report::text,
    json: scathe_engine::report::stored_summary,
    jsonl: report::jsonl,
    csv: report::csv,
};

fn exit(folder: &Folder) -> Outcome {
    Ok(match folder.summary()? {
        Summary { findings: 1.., .. } => Exit::Findings,
        Summary { verdict: Verdict::Unknown, .. } => Exit::Inconclusive,
        _ => Exit::Done,
    })
}

fn replay(folder: &Folder, id: &str, out: Option<&Path>, evaluation: &Evaluation) -> Result<(), Failure> {
    let case = scathe_durability::case_named(folder, id)?;
    let Replay { fresh, recorded, .. } = scathe_durability::replay_case(folder, &case, out, evaluation)?;
    out.iter().for_each(|out| (evaluation.tell)(&format!("Wrote the folder {}", out.escaped())));
    terminal::styled(|out| report::replay_text(folder, &case, &fresh, recorded.as_ref(), out))
}
