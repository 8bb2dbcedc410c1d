//! Counts a check's rows, and gives the verdict.

use std::collections::BTreeMap;

use super::{Case, Control, Expected, Observation, Outcome, Reply, rows};
use crate::summary::{declare_summary, with_header};
use crate::{Folder, Result, Verdict, is_zero};

declare_summary! {
    /// The counts and the verdict of a finished check.
    pub struct Summary {
        /// The rows of each outcome, those with none included.
        pub counts: BTreeMap<Outcome, u64>,
        /// The rows that are wrongly accepted, refused or stored, a crash or a hang.
        pub findings: u64,
        /// The accepted files that only a look at the stored file could judge, and that got none.
        #[serde(default, skip_serializing_if = "is_zero")]
        pub unseen: u64,
        /// Whether the validator still accepted a whole file after the last case.
        pub worked_to_the_end: bool,
        /// FAIL with a finding. PASS if something matched, nothing went unanswered, unproven or unseen, and the
        /// validator worked to the end. Otherwise UNKNOWN.
        pub verdict: Verdict,
    }
}

impl Summary {
    /// The rows with one outcome.
    pub fn count(&self, outcome: Outcome) -> u64 {
        self.counts.get(&outcome).copied().unwrap_or(0)
    }
}

impl Observation {
    /// Whether the file was accepted, and only a look at the stored file could have judged that.
    pub fn is_unseen(&self, case: &Case) -> bool {
        self.outcome == Outcome::Unjudged
            && matches!(case.expected, Expected::Sanitize | Expected::Accept)
            && self.answer.as_ref().is_some_and(|answer| answer.reply == Reply::Accepted)
    }
}

/// The summary that the rows of a folder give, once its shards are all done.
pub fn summarize(folder: &Folder) -> Result<Summary> {
    let mut counts = BTreeMap::from(Outcome::ALL.map(|outcome| (outcome, 0)));
    let mut findings = 0;
    let mut unseen = 0;
    for row in rows(folder)? {
        let (case, row, _) = row?;
        *counts.entry(row.outcome).or_default() += 1;
        findings += u64::from(row.outcome.is_finding());
        unseen += u64::from(row.is_unseen(&case));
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
    Ok(with_header!(folder, Summary { counts, findings, unseen, worked_to_the_end, verdict }))
}
