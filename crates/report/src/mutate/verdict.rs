//! The verdict in words.

use scathe_evidence::Verdict;
use scathe_evidence::v2::mutate::{Gap, Outcome, Summary};

use crate::escape::line;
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
pub fn reason(summary: &Summary, gaps: &[Gap]) -> String {
    match summary.verdict {
        Verdict::Fail => format!(
            "{} survived, and {} regressed",
            counted(total(summary, Outcome::Survived), "fault"),
            counted(total(summary, Outcome::Regressed), "control")
        ),
        Verdict::Pass if total(summary, Outcome::UnattributedRejection) > 0 => {
            let some = if total(summary, Outcome::Detected) > 0 { "some " } else { "" };
            format!("every fault was rejected, {some}for reasons unknown")
        }
        Verdict::Pass => "every fault was rejected for the expected reason".into(),
        Verdict::Unknown if summary.baselines.accepted == 0 => {
            "no untouched response was accepted, so nothing was scored".into()
        }
        Verdict::Unknown if !gaps.is_empty() => gaps.iter().map(gap).collect::<Vec<_>>().join(". Also, "),
        Verdict::Unknown => "no fault survived, but not all are known to have been caught".into(),
    }
}

/// What a run has not shown, and what to do about it.
pub fn gap(gap: &Gap) -> String {
    match gap {
        Gap::OnlySyntax => {
            "only syntax was scored, and the validator accepted every change of shape; say what a \
                            response must be with --schema FILE, --pydantic MODULE:MODEL or a --profile"
                .into()
        }
        Gap::IdleOperator { operator, reason } => format!(
            "the operator {0} changed no response ({1}); correct its path, or pass --without {0}",
            line(operator),
            line(reason)
        ),
        Gap::BaselinesLost { lost, of } => format!(
            "{lost} of {of} untouched responses were not accepted, which is over a quarter; if they are sound, mend \
             the validator or the schema, and if not, take them out of the captures"
        ),
    }
}

/// What to do about records that look like envelopes with the output at `path`.
pub fn envelope(path: &str) -> String {
    format!(
        "The records look like envelopes around the model's output, and were mutated whole. If so, set records.output \
         in a --profile: `{{version: 1, records: {{output: '{}'}}}}`.",
        line(path)
    )
}
