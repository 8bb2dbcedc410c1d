//! How the rules of format version 1 differ from those of version 2.

mod audit;
mod check;
mod verdict_words;

use scathe_evidence::Verdict;

use crate::mutate::{self, Grounds};
use crate::rules::Rules;
use crate::version_2;

pub(crate) const RULES: Rules = Rules {
    audit: audit::RULES,
    check: check::RULES,
    mutate: mutate::Rules { verdict: mutate_verdict, knows_values: false },
    ..version_2::RULES
};

/// A PASS needed no proof beyond a caught fault and no survivor.
fn mutate_verdict(grounds: Grounds) -> Verdict {
    version_2::mutate_verdict(Grounds { is_earned: true, ..grounds })
}
