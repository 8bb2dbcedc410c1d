//! Counts a check's rows, gives the verdict, and seals the folder.

use std::collections::BTreeMap;

use scathe_evidence::audit::Verdict;
use scathe_evidence::check::{Control, Observation, Outcome, Reply, Summary};
use scathe_evidence::{Folder, Stamp};

use crate::error::Result;

/// Writes the summary and the seal of a folder whose shards are all done.
pub fn seal(folder: &Folder) -> Result<()> {
    let (mut counts, mut findings) = (BTreeMap::from(Outcome::ALL.map(|outcome| (outcome, 0))), 0);
    for row in folder.observations::<Observation>()? {
        let outcome = row?.1.outcome;
        *counts.entry(outcome).or_default() += 1;
        findings += u64::from(outcome.is_finding());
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
    let (Stamp { format, version }, plan_sha256, cases) =
        (Stamp::new("summary"), folder.plan_sha256(), folder.plan().cases);
    Ok(folder.seal(&Summary {
        format,
        version,
        plan_sha256,
        cases,
        counts,
        findings,
        worked_to_the_end,
        verdict,
    })?)
}
