//! From the counts to the verdict.

use scathe_evidence::Verdict;

/// What a verdict rests on.
#[derive(Clone, Copy)]
pub(crate) struct Grounds {
    /// Faults that survived, and controls that regressed.
    pub failures: u64,
    /// Cases whose outcome is in the plan's `fail_on`. They count only if some baseline was accepted.
    pub findings: u64,
    /// Errors, undetermined answers, rejections for a wrong reason, and answers on a baseline that are in doubt.
    pub doubts: u64,
    /// Faults that were rejected.
    pub caught: u64,
    /// Whether the further proofs that a PASS needs are complete.
    pub is_earned: bool,
}

pub(super) fn verdict(grounds: Grounds) -> Verdict {
    if grounds.failures > 0 || grounds.findings > 0 {
        Verdict::Fail
    } else if grounds.doubts == 0 && grounds.caught > 0 && grounds.is_earned {
        Verdict::Pass
    } else {
        Verdict::Unknown
    }
}
