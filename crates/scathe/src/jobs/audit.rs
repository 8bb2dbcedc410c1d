//! The `audit` job.

use std::path::Path;

use scathe_audit::{Damaged, Replay};
use scathe_engine::Evaluation;
use scathe_evidence::audit::Outcome::Accepted;
use scathe_evidence::audit::{Counts, Spec, Summary};
use scathe_evidence::{Folder, Verdict};
use scathe_text::Escaped;

use super::Job;
use crate::failure::{Exit, Failure, Outcome};
use crate::terminal;

pub static JOB: Job = Job {
    name: scathe_evidence::audit::JOB,
    evaluate: |folder, journal, evaluation| Ok(scathe_audit::evaluate(folder, journal, evaluation)?),
    seal: |folder| Ok(scathe_audit::seal(folder)?),
    verify: scathe_verify::audit,
    exit,
    follows_protocol: |folder| Ok(folder.spec::<Spec>()?.protocol.is_some()),
    replay,
    brief: scathe_audit::report::brief,
    text: scathe_audit::report::text,
    json: scathe_audit::report::json,
    jsonl: scathe_audit::report::jsonl,
    csv: scathe_audit::report::csv,
};

fn exit(folder: &Folder) -> Outcome {
    let summary: Summary = folder.summary()?;
    // A FAIL that is allowed must not hide the cases that could not be judged.
    let is_unjudged =
        |counts: &Counts| counts.get(Accepted) + counts.no_answer + summary.stopped_by_limits > 0;
    let hides_unjudged = summary.allowed > 0 && summary.counts.values().any(is_unjudged);
    Ok(if summary.findings > summary.allowed {
        Exit::Findings
    } else if hides_unjudged || summary.integrity.values().any(|&verdict| verdict == Verdict::Unknown) {
        Exit::Inconclusive
    } else {
        Exit::Done
    })
}

fn replay(folder: &Folder, id: &str, out: Option<&Path>, evaluation: &Evaluation) -> Result<(), Failure> {
    let case = scathe_audit::case_named(folder, id)?;
    // First, so that the file can be had on a machine that lacks the reader.
    if let Some(out) = out {
        let file = Damaged::open(folder)?.save_case(&case, out)?;
        match out.is_dir() {
            true => (evaluation.tell)(&format!("Wrote the folder {}", out.escaped())),
            false => super::tell_saved(evaluation, out, file),
        }
        if folder.spec::<Spec>()?.in_process {
            (evaluation.tell)("note: the reader is a function of another program, so it was not run");
            return Ok(());
        }
    }
    let Replay { fresh, recorded, baseline, stderr, .. } =
        scathe_audit::replay_case(folder, &case, evaluation)?;
    terminal::styled(|out| {
        scathe_audit::report::replay_text(&case, &fresh, recorded.as_ref(), &baseline, &stderr, out)
    })
}
