//! Counts the outcomes again, and compares summary.json with that.

use std::collections::{BTreeMap, BTreeSet};

use scathe_evidence::audit::{
    Blame, Blamed, Counts, Every, Guard, Lane, Observation, Outcome, Selection, Share, Summary, Uniform,
};
use scathe_evidence::{ReaderKind, Verdict};
use serde_json::{Value, json};

use super::controls::Controls;
use super::plan::Frozen;
use super::rules::Rules;
use crate::mismatch::Result;

/// What one thread has counted of the rows that it checked.
#[derive(Default)]
pub(super) struct Tally {
    /// By whether the lane is the resealed one, the guard and the outcome.
    rows: BTreeMap<(bool, Guard, Outcome), u64>,
    findings: u64,
    /// Findings that are blamed on the format.
    of_the_format: u64,
    pub blamed: Blamed,
    /// The outcomes in the uniform lane, without the guard.
    uniform: BTreeMap<Outcome, u64>,
    /// Crashes and hangs with a doubt, outside the resealed lane.
    stopped: u64,
    /// Damaged files whose hash was checked.
    pub hashed: u64,
    /// Stored outputs that were checked.
    pub stored: u64,
}

impl Tally {
    pub fn count(&mut self, row: &Observation, finding: bool) {
        let resealed = row.lane == Lane::Resealed;
        *self.rows.entry((resealed, row.guard, row.outcome)).or_default() += 1;
        if !resealed && matches!(row.outcome, Outcome::Crash | Outcome::Hang) && row.doubt().is_some() {
            self.stopped += 1;
        }
        self.findings += u64::from(finding);
        let blame = row.cause.as_ref().and_then(|cause| cause.blame);
        self.of_the_format += u64::from(finding && blame == Some(Blame::Format));
        if row.outcome == Outcome::SilentError {
            self.blamed.reader += u64::from(blame == Some(Blame::Reader));
            self.blamed.format += u64::from(blame == Some(Blame::Format));
            self.blamed.unknown += u64::from(blame.is_none());
        }
        if (row.lane, row.guard) == (Lane::Uniform, Guard::Off) {
            *self.uniform.entry(row.outcome).or_default() += 1;
        }
    }

    pub fn merge(mut self, other: Self) -> Self {
        for (key, count) in other.rows {
            *self.rows.entry(key).or_default() += count;
        }
        for (key, count) in other.uniform {
            *self.uniform.entry(key).or_default() += count;
        }
        self.findings += other.findings;
        self.of_the_format += other.of_the_format;
        self.blamed.reader += other.blamed.reader;
        self.blamed.format += other.blamed.format;
        self.blamed.unknown += other.blamed.unknown;
        self.stopped += other.stopped;
        self.hashed += other.hashed;
        self.stored += other.stored;
        self
    }

    pub fn rows(&self) -> u64 {
        self.rows.values().sum()
    }

    fn counts(&self, resealed: bool, guard: Guard, blind: bool) -> Counts {
        let of = |outcome| self.rows.get(&(resealed, guard, outcome)).copied().unwrap_or(0);
        let accepted = of(Outcome::Accepted);
        Counts {
            detected: of(Outcome::Detected),
            hang: of(Outcome::Hang),
            crash: of(Outcome::Crash),
            refusal: of(Outcome::Refusal),
            silent_error: of(Outcome::SilentError),
            harmless: of(Outcome::Harmless),
            accepted: (accepted > 0 || resealed || blind).then_some(accepted),
            no_answer: of(Outcome::NoAnswer),
            not_fired: of(Outcome::NotFired),
        }
    }

    /// Derives what became of random flips. The two sides compute the interval by different formulas, so the
    /// `stored` one is taken over if it is right but for rounding.
    fn uniform(&self, is_every_flip: bool, stored: Option<Uniform>) -> Option<Uniform> {
        let unguarded = self.rows.iter().filter(|((_, guard, _), _)| *guard == Guard::Off);
        let every = unguarded.map(|(&(.., outcome), &count)| (outcome, count)).collect();
        let outcomes = if is_every_flip { &every } else { &self.uniform };
        let flips: u64 = outcomes.values().sum();
        if flips == 0 {
            return None;
        }

        let unnoticed: u64 = [Outcome::SilentError, Outcome::Accepted]
            .iter()
            .filter_map(|outcome| outcomes.get(outcome))
            .sum();
        let rate = unnoticed as f64 / flips as f64;
        let ends = if is_every_flip { [rate; 2] } else { score_interval(rate, flips as f64) };
        let interval = match stored {
            Some(stored) if is_close(stored.interval, ends) => stored.interval,
            _ => ends.map(Share::from),
        };
        Some(Uniform { flips, unnoticed, rate: rate.into(), interval })
    }
}

fn is_close(stored: [Share; 2], ends: [f64; 2]) -> bool {
    stored.into_iter().zip(ends).all(|(stored, end)| (f64::from(stored) - end).abs() < 1e-8)
}

/// Returns Wilson's interval at 95%: the roots of (p - rate)² = z² p (1 - p) / n.
fn score_interval(rate: f64, trials: f64) -> [f64; 2] {
    let spread = 1.959_964_f64.powi(2) / trials;
    let root = (spread * spread + 4.0 * spread * rate * (1.0 - rate)).sqrt();
    [-root, root].map(|root| (2.0 * rate + spread + root) / (2.0 + 2.0 * spread))
}

/// Returns the verdict under one guard. `stopped` counts the crashes and hangs that came with a limit.
fn integrity_of(counts: &Counts, stopped: u64) -> Verdict {
    let judged = counts.detected + counts.hang + counts.crash + counts.refusal + counts.harmless;
    let unjudged = counts.accepted.unwrap_or(0) + counts.no_answer + stopped;
    if counts.silent_error > 0 {
        Verdict::Fail
    } else if judged > 0 && unjudged == 0 {
        Verdict::Pass
    } else {
        Verdict::Unknown
    }
}

fn overall(findings: u64, integrity: &BTreeMap<Guard, Verdict>) -> Verdict {
    if findings > 0 || integrity.values().any(|&verdict| verdict == Verdict::Fail) {
        Verdict::Fail
    } else if integrity.values().all(|&verdict| verdict == Verdict::Pass) {
        Verdict::Pass
    } else {
        Verdict::Unknown
    }
}

pub(super) fn check(frozen: &Frozen, rules: &Rules, controls: &Controls, tally: &Tally) -> Result {
    let folder = frozen.folder;
    let spec = &frozen.spec;
    let blind = controls.oracle.blind;
    let stored: Summary = folder.summary()?;
    let stopped = if spec.protocol.is_some() { 0 } else { tally.stopped };
    let has_resealed_lane = tally.rows.keys().any(|&(resealed, ..)| resealed);

    let mut counts = BTreeMap::new();
    let mut integrity = BTreeMap::new();
    let mut resealed = BTreeMap::new();
    for &guard in &spec.guards {
        let of_guard = tally.counts(false, guard, blind);
        counts.insert(guard, of_guard);
        // With the guard on, no reader starts that a limit could stop.
        integrity.insert(guard, integrity_of(&of_guard, if guard == Guard::On { 0 } else { stopped }));
        if has_resealed_lane {
            resealed.insert(guard, tally.counts(true, guard, blind));
        }
    }

    let is_native_with_truth = spec.reader.kind == ReaderKind::Native && frozen.has_truth();
    let derived = Summary {
        verdict: Some(overall(tally.findings, &integrity)),
        format: stored.format.clone(),
        version: folder.plan().version,
        plan_sha256: folder.plan_sha256(),
        cases: folder.plan().cases,
        counts,
        integrity,
        resealed,
        findings: tally.findings,
        allowed: if spec.gate.allows_format_limits { tally.of_the_format } else { 0 },
        blame: Some(tally.blamed),
        uniform: tally.uniform(spec.selection == Selection::Every(Every::Bit), stored.uniform),
        stopped_by_limits: stopped,
        blind,
        accepts_noise: controls.accepts_noise,
        conforming: spec.protocol.is_some().then_some(is_native_with_truth),
    };
    let derived = (rules.as_stored)(derived);
    ensure!(stored == derived, "{}", first_difference("", &json!(stored), &json!(derived)));
    Ok(())
}

/// Names the first field in which two unequal summaries differ.
fn first_difference(path: &str, stored: &Value, derived: &Value) -> String {
    if let (Value::Object(ours), Value::Object(theirs)) = (stored, derived) {
        let keys: BTreeSet<_> = ours.keys().chain(theirs.keys()).collect();
        if let Some(key) = keys.into_iter().find(|&key| stored[key] != derived[key]) {
            return first_difference(&format!("{path}.{key}"), &stored[key], &derived[key]);
        }
    }
    format!("summary.json has {} = {stored}, and the evidence gives {derived}", path.trim_start_matches('.'))
}
