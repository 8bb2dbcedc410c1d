//! Chooses the states to try.
//!
//! Equal states are tried once. The faults take turns, and within each so do the ways to fail and the shapes of call.
//! So any first part of a plan is a fair sample of it.

mod turns;
mod ways;

use std::collections::HashMap;

use scathe_damage::Rng;
use scathe_evidence::durability::{Call, Case, Commit, FailingStep, Fault, Model, StepKind};

use self::turns::{Shape, shuffled};
pub use self::turns::{in_turns, is_plain_extension};
use self::ways::{Point, Ways};
use crate::disk::Disk;
use crate::outcome::reported;

/// The search for new states ends after about this many steps, such as applying one call.
const MOST_WORK: u64 = 60_000_000;

/// What to plan.
pub struct Request<'a> {
    pub calls: &'a [Call],
    pub start: &'a Disk,
    pub commits: &'a [Commit],
    pub faults: &'a [Fault],
    pub model: Model,
    pub cases: usize,
    pub seed: u64,
}

/// The cases, with no ids yet. The most telling come first.
pub struct Planned {
    pub cases: Vec<Case>,
    /// Whether there are more.
    pub is_sample: bool,
}

/// The cases of one fault, the most telling first. One may lead to the state of another, and `None` is one that the
/// model rules out.
type Candidates<'a> = Box<dyn Iterator<Item = Option<Case>> + 'a>;

pub fn plan(request: &Request) -> Planned {
    let rng = &mut Rng::new(request.seed);
    let ways = Ways::new(request);
    let mut faults: Vec<Candidates> = Vec::new();
    if request.faults.contains(&Fault::Power) {
        faults.push(Box::new(ways.power_cuts(rng)));
    }
    if request.faults.contains(&Fault::Kill) {
        faults.push(Box::new(ways.points(rng).into_iter().map(|point: Point| Some(point.case(Fault::Kill)))));
    }
    if request.faults.contains(&Fault::Io) {
        faults.push(Box::new(failing_calls(request.calls, rng).into_iter().map(Some)));
    }

    let mut search =
        Search { request, work: 0, cases: Vec::new(), seen: HashMap::new(), is_cut_short: false };
    while !faults.is_empty() {
        faults.retain_mut(|candidates| search.add_next(candidates));
    }
    Planned { cases: search.cases, is_sample: search.is_cut_short }
}

/// Puts cases in the order in which their faults strike, and gives them their ids.
pub fn number(cases: &mut [Case]) {
    cases.sort_by_key(|case| (case.fault, case.recovery, case.at, case.exited));
    for of_fault in cases.chunk_by_mut(|one, other| one.fault == other.fault) {
        for (number, case) in of_fault.iter_mut().enumerate() {
            case.id = format!("{}-{number:02}", case.fault.name());
        }
    }
}

/// Makes two cases for each call in the folder that can fail: it fails once, or from then on.
fn failing_calls(calls: &[Call], rng: &mut Rng) -> Vec<Case> {
    let mut counts = HashMap::new();
    let mut cases = Vec::new();
    for (at, call) in (0..).zip(calls) {
        let Some(kind) = call.step_kind() else { continue };
        let after = *counts.entry(kind).and_modify(|count| *count += 1).or_insert(0);
        for lasting in [true, false] {
            cases.push(Case {
                failing: Some(FailingStep { kind, after, lasting }),
                ..Case::after(Fault::Io, at)
            });
        }
    }
    let by_shape = in_turns(shuffled(cases, rng), |case| Shape::of(calls, case.at));
    let kind = |case: &Case| case.failing.map(|failing| failing.kind);
    // The calls that move no data share one turn, so that they do not crowd out the syncs.
    let is_minor = |kind: &StepKind| {
        matches!(kind, StepKind::Create | StepKind::Remove | StepKind::Resize | StepKind::SetMode)
    };
    in_turns(in_turns(by_shape, kind), |case| kind(case).filter(|kind| !is_minor(kind)))
}

/// Collects cases whose states differ.
struct Search<'a> {
    request: &'a Request<'a>,
    /// The steps taken so far, which [`MOST_WORK`] limits.
    work: u64,
    cases: Vec<Case>,
    /// The index of the case for each state, together with what the writer had reported by then.
    seen: HashMap<(u64, usize), usize>,
    is_cut_short: bool,
}

impl Search<'_> {
    /// Adds the next of a fault's cases whose state is new. Returns whether there may be another.
    fn add_next(&mut self, candidates: &mut Candidates) -> bool {
        for case in candidates {
            // A failing call's state comes from another run, and takes no work here.
            let key = match &case {
                Some(case) if case.failing.is_some() => None,
                _ if self.work > MOST_WORK => {
                    self.is_cut_short = true;
                    return false;
                }
                Some(case) => Some(self.key(case)),
                None => {
                    self.work += self.request.calls.len() as u64 / 4;
                    continue;
                }
            };
            let Some(case) = case else { continue };
            // The first case is a power cut, and stays one even if a kill leaves the same. Else there might be none.
            let known = key.and_then(|key| self.seen.get(&key).copied());
            if let Some(index) = known.filter(|&index| index > 0 || self.cases[0].fault == case.fault) {
                self.simplify(index, case);
            } else if self.cases.len() == self.request.cases {
                self.is_cut_short = true;
                return false;
            } else {
                self.seen.extend(key.map(|key| (key, self.cases.len())));
                self.cases.push(case);
                return true;
            }
        }
        false
    }

    fn key(&mut self, case: &Case) -> (u64, usize) {
        let Request { calls, start, commits, .. } = self.request;
        let state = start.after_case(calls, case).state();
        self.work += u64::from(case.at) + 4 * state.0.len() as u64;
        (state.identity(), reported(commits, case))
    }

    /// Of the cases that lead to one state, keeps the likeliest and simplest, since it tells most.
    fn simplify(&mut self, index: usize, case: Case) {
        if complexity(&case) < complexity(&self.cases[index]) {
            self.cases[index] = case;
        }
    }
}

fn complexity(case: &Case) -> impl Ord + use<> {
    let has_no_one_cause = case.culprit.is_none() && !case.dropped.is_empty();
    let lost: usize = case.dropped.iter().map(|range| range.len()).sum();
    (case.fault, case.model, has_no_one_cause, lost + usize::from(case.torn.is_some()), case.at, case.exited)
}
