//! A check in version 1 judged a file by the reply alone, and never looked at what a server had stored.

use scathe_evidence::check::{Case, Observation, Outcome, Spec};

use crate::check::{Rules, outcome_of_reply};
use crate::mismatch::Result;

pub(super) const RULES: Rules =
    Rules { outcomes: OUTCOMES, outcome, is_unseen: |_, _| false, needs_refusal: false };

const OUTCOMES: &[Outcome] = &[
    Outcome::Match,
    Outcome::WronglyAccepted,
    Outcome::WronglyRefused,
    Outcome::Crash,
    Outcome::Hang,
    Outcome::NoAnswer,
    Outcome::Unproven,
    Outcome::Unjudged,
    Outcome::Skipped,
];

fn outcome(_: &Spec, case: &Case, row: &Observation) -> Result<Outcome> {
    Ok(outcome_of_reply(case, row))
}
