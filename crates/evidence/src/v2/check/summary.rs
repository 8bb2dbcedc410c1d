//! Counts a check's rows, and gives the verdict.

use std::collections::BTreeMap;

use super::{Control, Observation};
use crate::check::{Outcome, Reply, Summary};
use crate::summary::with_header;
use crate::{Folder, Result, Verdict};

/// The summary that the rows of a folder give, once its shards are all done.
pub fn summarize(folder: &Folder) -> Result<Summary> {
    let mut counts = BTreeMap::from(Outcome::ALL.map(|outcome| (outcome, 0)));
    let mut findings = 0;
    for row in folder.observations::<Observation>()? {
        let (_, row) = row?;
        *counts.entry(row.outcome).or_default() += 1;
        findings += u64::from(row.outcome.is_finding());
    }
    let mut worked_to_the_end = true;
    for shard in folder.shards()? {
        let last = folder.shard_controls::<Control>(shard)?.last().transpose()?;
        worked_to_the_end &= last.is_some_and(|last| last.closing && last.answer.reply == Reply::Accepted);
    }
    let in_doubt = counts[&Outcome::NoAnswer] + counts[&Outcome::Unproven] > 0 || !worked_to_the_end;
    let verdict = if findings > 0 {
        Verdict::Fail
    } else if in_doubt || counts[&Outcome::Match] == 0 {
        Verdict::Unknown
    } else {
        Verdict::Pass
    };
    Ok(with_header!(folder, Summary { counts, findings, worked_to_the_end, verdict }))
}
