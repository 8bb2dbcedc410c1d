//! A lane's counts in words. Excluded cases and failed baselines are in no denominator.

use std::collections::BTreeMap;

use scathe_evidence::mutate::{Baselines, Outcome};

type Counts = BTreeMap<Outcome, u64>;

/// The outcome that a lane is scored by, how often it came, and the denominator.
fn rate(counts: &Counts) -> Option<(Outcome, u64, u64)> {
    let scored = || {
        counts.iter().filter(|(outcome, _)| !matches!(outcome, Outcome::Excluded | Outcome::BaselineFailed))
    };
    let best = match scored().next()?.0 {
        Outcome::Detected | Outcome::Survived | Outcome::UnattributedRejection => Outcome::Detected,
        Outcome::Preserved | Outcome::Regressed => Outcome::Preserved,
        &other => other,
    };
    Some((
        best,
        counts.get(&best).copied().unwrap_or(0),
        scored().fold(0, |sum, (_, count)| count.saturating_add(sum)),
    ))
}

/// One cell of a table: what went wrong if anything did, and otherwise the rate.
pub fn score(counts: &Counts) -> String {
    let Some((best, count, of)) = rate(counts) else { return "-".into() };
    let gravest_first = [
        (Outcome::Survived, "survived"),
        (Outcome::Regressed, "regressed"),
        (Outcome::Crash, "crash"),
        (Outcome::Error, "error"),
        (Outcome::Undetermined, "undetermined"),
        (Outcome::UnattributedRejection, "unattributed"),
    ];
    let wrong = gravest_first.into_iter().find_map(|(outcome, name)| Some((*counts.get(&outcome)?, name)));
    let (count, name) = wrong.unwrap_or((count, best.name()));
    format!("{count}/{of} {name}")
}

/// Returns a lane's counts as a sentence. `has_other_reasons` is true if some unattributed rejection gave a reason.
pub fn spelt_out(counts: &Counts, has_other_reasons: bool) -> String {
    let count = |outcome| counts.get(&outcome).copied().unwrap_or(0);
    let Some((Outcome::Detected, detected, of)) = rate(counts).filter(|(_, best, of)| best < of) else {
        return by_outcome(counts);
    };
    let unattributed = count(Outcome::UnattributedRejection);
    let why = match (detected, unattributed, has_other_reasons) {
        (_, 0, _) => String::new(),
        (0, _, false) => " (no reason given)".into(),
        (_, _, false) => format!(" ({unattributed} with no reason given)"),
        (_, _, true) => format!(" ({unattributed} not for the expected reason)"),
    };
    let told = [Outcome::Detected, Outcome::UnattributedRejection, Outcome::Survived];
    let rest = counts.iter().filter(|(outcome, _)| !told.contains(outcome));
    let rest: String = rest.map(|(outcome, count)| format!(", {count} {}", outcome.name())).collect();
    format!(
        "{} of {of} caught{why}, {} got through{rest}",
        detected.saturating_add(unattributed),
        count(Outcome::Survived)
    )
}

fn by_outcome(counts: &Counts) -> String {
    let rate = rate(counts);
    let mut parts = Vec::from_iter(rate.map(|(best, count, of)| format!("{count}/{of} {}", best.name())));
    for (&outcome, count) in counts {
        if rate.is_none_or(|(best, ..)| best != outcome) {
            parts.push(format!("{count} {}", outcome.name()));
        }
    }
    parts.join(", ")
}

pub fn baselines(counts: Baselines) -> String {
    let Baselines { accepted, rejected, invalid_structure, excluded, undetermined, error } = counts;
    let rare = [
        (invalid_structure, "invalid_structure"),
        (excluded, "excluded"),
        (undetermined, "undetermined"),
        (error, "error"),
    ];
    let rare =
        rare.into_iter().filter(|(count, _)| *count > 0).map(|(count, name)| format!(", {count} {name}"));
    format!("{accepted} accepted, {rejected} rejected{}", rare.collect::<String>())
}
