//! A check's verdict: which rows are findings, what they add up to, and what that means for a build.

use std::collections::BTreeMap;

use scathe_engine::Status;
use scathe_evidence::check::{Case, Control, Expected, Observation, Outcome, Reply, Summary, rows};
use scathe_evidence::{Folder, Result, Stamp, Verdict};

/// Whether an outcome makes the verdict FAIL.
pub fn is_finding(outcome: Outcome) -> bool {
    use Outcome::{Crash, Hang, WronglyAccepted, WronglyRefused, WronglyStored};
    matches!(outcome, WronglyAccepted | WronglyRefused | WronglyStored | Crash | Hang)
}

/// Whether the file was accepted, and only a look at the stored file could have judged that.
pub fn is_unseen(case: &Case, row: &Observation) -> bool {
    row.outcome == Outcome::Unjudged
        && matches!(case.expected, Expected::Sanitize | Expected::Accept)
        && row.answer.as_ref().is_some_and(|answer| answer.reply == Reply::Accepted)
}

/// The summary that the rows of a folder give, once its shards are all done.
pub fn summarize(folder: &Folder) -> Result<Summary> {
    let mut counts = BTreeMap::from(Outcome::ALL.map(|outcome| (outcome, 0)));
    let mut findings = 0;
    let mut unseen = 0;
    for row in rows(folder)? {
        let (case, row, _) = row?;
        *counts.entry(row.outcome).or_default() += 1;
        findings += u64::from(is_finding(row.outcome));
        unseen += u64::from(is_unseen(&case, &row));
    }

    let mut worked_to_the_end = true;
    for shard in folder.shards()? {
        let last = folder.shard_controls::<Control>(shard)?.last().transpose()?;
        worked_to_the_end &= last.is_some_and(|last| last.closing && last.answer.reply == Reply::Accepted);
    }

    let in_doubt = counts[&Outcome::NoAnswer] + counts[&Outcome::Unproven] + unseen > 0 || !worked_to_the_end;
    let verdict = if findings > 0 {
        Verdict::Fail
    } else if in_doubt || counts[&Outcome::Match] == 0 {
        Verdict::Unknown
    } else {
        Verdict::Pass
    };
    let Stamp { format, version } = folder.stamp("summary");
    Ok(Summary {
        format,
        version,
        plan_sha256: folder.plan_sha256(),
        cases: folder.plan().cases,
        counts,
        findings,
        unseen,
        worked_to_the_end,
        verdict,
    })
}

/// What the run means for a build.
pub fn status(summary: &Summary) -> Status {
    match summary.verdict {
        Verdict::Pass => Status::Clean,
        Verdict::Fail => Status::Findings,
        Verdict::Unknown => Status::Inconclusive,
    }
}
