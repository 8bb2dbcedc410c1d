//! A check's verdict: which rows are findings, what they add up to, and what that means for a build.

use std::collections::BTreeMap;

use scathe_engine::Status;
use scathe_evidence::check::{Answer, Case, Control, Expected, Observation, Outcome, Reply, Summary, rows};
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

/// Whether an answer shows that the validator decides: it is a refusal, or the file was seen in the store.
fn shows_a_decision(answer: &Answer) -> bool {
    answer.reply == Reply::Refused || answer.stored.as_ref().is_some_and(|stored| stored.failure.is_none())
}

/// The summary that the rows of a folder give, once its shards are all done.
pub fn summarize(folder: &Folder) -> Result<Summary> {
    let mut counts = BTreeMap::from(Outcome::ALL.map(|outcome| (outcome, 0)));
    let mut findings = 0;
    let mut unseen = 0;
    let mut has_shown = false;
    for row in rows(folder)? {
        let (case, row, _) = row?;
        *counts.entry(row.outcome).or_default() += 1;
        findings += u64::from(is_finding(row.outcome));
        unseen += u64::from(is_unseen(&case, &row));
        has_shown |= row.answer.as_ref().is_some_and(shows_a_decision);
    }

    for shard in folder.shards()? {
        for control in folder.shard_controls::<Control>(shard)? {
            let control = control?;
            has_shown |= control.plainly_bad && control.answer.reply == Reply::Refused;
        }
    }
    let refused_nothing = !has_shown;

    let mut worked_to_the_end = true;
    for shard in folder.shards()? {
        let last = folder.shard_controls::<Control>(shard)?.last().transpose()?;
        worked_to_the_end &= last.is_some_and(|last| last.closing && last.answer.reply == Reply::Accepted);
    }

    let in_doubt = counts[&Outcome::NoAnswer] + counts[&Outcome::Unproven] + unseen > 0
        || !worked_to_the_end
        || refused_nothing;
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
        refused_nothing,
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
