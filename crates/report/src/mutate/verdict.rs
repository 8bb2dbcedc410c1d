//! The verdict in words.

use scathe_evidence::Verdict;
use scathe_evidence::v2::mutate::{Outcome, Summary};

use crate::words::counted;

/// Follows a number of cases.
pub(super) const KEEPS_STATE: &str =
    "showed that the validator keeps state between responses, so every case ran in a fresh worker.";

/// The cases with one outcome, in all lanes.
pub fn total(summary: &Summary, outcome: Outcome) -> u64 {
    summary
        .lanes
        .values()
        .filter_map(|lane| lane.get(&outcome))
        .fold(0, |sum, count| count.saturating_add(sum))
}

/// What follows `PASS: `, `FAIL: ` or `UNKNOWN: `.
pub fn reason(summary: &Summary) -> String {
    match summary.verdict {
        Verdict::Fail => format!(
            "{} survived, and {} regressed",
            counted(total(summary, Outcome::Survived), "fault"),
            counted(total(summary, Outcome::Regressed), "control")
        ),
        Verdict::Pass if total(summary, Outcome::UnattributedRejection) > 0 => {
            "every fault was rejected, for reasons unknown".into()
        }
        Verdict::Pass => "every fault was rejected for the expected reason".into(),
        Verdict::Unknown if summary.baselines.accepted == 0 => {
            "no untouched response was accepted, so nothing was scored".into()
        }
        Verdict::Unknown => "no fault survived, but not all are known to have been caught".into(),
    }
}
