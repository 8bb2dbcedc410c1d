//! How the rules of format version 2 differ from today's.

mod durability;

use scathe_evidence::Verdict;
use scathe_evidence::audit::Summary;

use crate::mismatch::Result;
use crate::mutate::Grounds;
use crate::rules::{Rules, TODAY};
use crate::{audit, check, mutate};

pub(crate) const RULES: Rules = Rules {
    // An output that quoted the text of a document could still be blind, and all that was kept was hashed. A warning
    // on stderr only kept the format from being blamed.
    audit: audit::Rules {
        check_plan: check_audit_plan,
        check_row: audit::check_row_without_complaints,
        is_blind: audit::is_blind_by_probes,
        hashes_large_content: true,
        as_stored: audit_summary,
        ..TODAY.audit
    },
    // No plainly bad file ran, and a stored name counted only where a file had to be sanitized.
    check: check::Rules { outcome: check::outcome_without_names, needs_refusal: false, ..TODAY.check },
    mutate: mutate::Rules { verdict: mutate_verdict, knows_values: false },
    durability: durability::RULES,
};

/// No audit went over HTTP.
fn check_audit_plan(frozen: &audit::Frozen) -> Result {
    ensure!(!frozen.spec.http, "the plan has settings of a later version");
    Ok(())
}

/// An audit had a verdict for each guard, and none for the whole run.
pub(crate) fn audit_summary(summary: Summary) -> Summary {
    Summary { verdict: None, ..summary }
}

/// `--fail-on` changed the exit code, and not the verdict.
pub(crate) fn mutate_verdict(grounds: Grounds) -> Verdict {
    (TODAY.mutate.verdict)(Grounds { findings: 0, ..grounds })
}
