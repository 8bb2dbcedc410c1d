//! Chooses the states to try.
//!
//! Equal states are tried once. If there are more than the plan has room for, those around syncs, renames and unlinks
//! come first.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use scathe_damage::Rng;
use scathe_evidence::durability::{Call, Case, Commit, FailingStep, Fault, Model, Op, Record, StepKind};

use crate::disk::Disk;
use crate::model::{Loss, PowerCuts};
use crate::outcome::reported;

/// How many ways to fail are tried at each telling point, before any other point has its turn.
const FIRST_WAYS: usize = 8;
/// The search for new states ends after about this many steps, such as applying one call.
const MOST_WORK: u64 = 40_000_000;

/// What to plan.
pub struct Request<'a> {
    pub record: &'a Record,
    pub start: &'a Disk,
    pub commits: &'a [Commit],
    pub faults: &'a [Fault],
    pub model: Model,
    pub cases: usize,
    pub seed: u64,
}

/// A moment at which the fault strikes.
#[derive(Clone, Copy)]
struct Point {
    at: u32,
    exited: bool,
}

/// Returns the cases, and whether they are only a sample.
pub fn plan(request: &Request) -> (Vec<Case>, bool) {
    let rng = &mut Rng::new(request.seed);
    let mut failing =
        if request.faults.contains(&Fault::Io) { failing_calls(request.record, rng) } else { Vec::new() };
    // Failing calls are sure of a third of the plan, and get more if the other faults leave room.
    let mut search = Search::new(request, request.cases - failing.len().min(request.cases / 3));
    let is_whole = request.faults == [Fault::Io] || search.run(rng);
    let mut cases = search.cases;
    let sampled = !is_whole || cases.len() + failing.len() > request.cases;
    failing.truncate(request.cases - cases.len());
    cases.extend(failing);

    cases.sort_by_key(|case| (case.fault, case.at, case.exited));
    for of_fault in cases.chunk_by_mut(|one, other| one.fault == other.fault) {
        for (number, case) in of_fault.iter_mut().enumerate() {
            case.id = format!("{}-{number:02}", case.fault.name());
        }
    }
    (cases, sampled)
}

fn bare_case(fault: Fault, Point { at, exited }: Point) -> Case {
    Case {
        id: String::new(),
        fault,
        at,
        exited,
        dropped: Vec::new(),
        torn: None,
        culprit: None,
        model: None,
        failing: None,
    }
}

/// Makes two cases for each write, sync, close and rename in the folder: it fails once, or from then on.
///
/// They come in random order, except that writes in the middle of a run of writes are last, being much alike.
fn failing_calls(record: &Record, rng: &mut Rng) -> Vec<Case> {
    let mut counts = HashMap::new();
    let mut ranked = Vec::new();
    for (at, call) in (0_u32..).zip(&record.calls) {
        let (kind, path) = match &call.op {
            Op::Write { .. } => (StepKind::Write, &call.path),
            Op::Sync { .. } => (StepKind::Sync, &call.path),
            Op::Close { .. } => (StepKind::Close, &call.path),
            Op::Rename { path, .. } => (StepKind::Rename, path),
            _ => continue,
        };
        if path.as_path().starts_with("..") {
            continue;
        }
        let after = *counts.entry(kind).and_modify(|count| *count += 1).or_insert(0);
        let is_plain = kind == StepKind::Write && lies_between_writes(&record.calls, at as usize);
        for lasting in [true, false] {
            let failing = Some(FailingStep { kind, after, lasting });
            ranked.push((
                (is_plain, rng.below(u64::MAX)),
                Case { failing, ..bare_case(Fault::Io, Point { at, exited: false }) },
            ));
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, case)| case).collect()
}

/// Whether the calls on both sides of this one write to its file.
fn lies_between_writes(calls: &[Call], index: usize) -> bool {
    let Some(neighbours) = index.checked_sub(1).and_then(|before| calls.get(before..=index + 1)) else {
        return false;
    };
    neighbours.iter().all(|call| matches!(call.op, Op::Write { .. }) && call.path == calls[index].path)
}

/// Looks for the distinct states that kills and power cuts can leave.
struct Search<'a> {
    request: &'a Request<'a>,
    /// The models to try. ext4 is always first, so that a state which it can leave is marked as its own.
    models: Vec<PowerCuts<'a>>,
    /// The most cases.
    room: usize,
    /// The steps taken so far, which [`MOST_WORK`] limits.
    work: u64,
    cases: Vec<Case>,
    /// The index of the case for each state, together with what the writer had reported by then.
    seen: HashMap<u64, usize>,
}

impl<'a> Search<'a> {
    fn new(request: &'a Request, room: usize) -> Self {
        let mut models = Vec::new();
        if request.faults.contains(&Fault::Power) {
            models.push(PowerCuts::new(request.record, request.start, Model::Ext4));
            if request.model == Model::Posix {
                models.push(PowerCuts::new(request.record, request.start, Model::Posix));
            }
        }
        Self { request, models, room, work: 0, cases: Vec::new(), seen: HashMap::new() }
    }

    /// Takes one way to fail at each point, then a second, and so on. Returns whether it found every state.
    fn run(&mut self, rng: &mut Rng) -> bool {
        let (telling, others) = self.points(rng);
        let rounds = [
            (telling.clone(), 0..FIRST_WAYS),
            (others.clone(), 0..FIRST_WAYS),
            ([telling, others].concat(), FIRST_WAYS..usize::MAX),
        ];
        for (mut points, ways) in rounds {
            for way in ways {
                let mut left = Vec::new();
                for point in points {
                    let Some(cases) = self.cases_at(point, way) else { continue };
                    if !cases.into_iter().all(|case| self.add(case)) || self.work > MOST_WORK {
                        return false;
                    }
                    left.push(point);
                }
                points = left;
                if points.is_empty() {
                    break;
                }
            }
        }
        true
    }

    /// Returns the points beside a sync, a rename, an unlink, a line or the exit, and then the others.
    /// Each list is in random order.
    fn points(&self, rng: &mut Rng) -> (Vec<Point>, Vec<Point>) {
        let calls = &self.request.record.calls;
        let end = calls.len() as u32;
        let mut points: Vec<_> = (0..=end).map(|at| Point { at, exited: false }).collect();
        points.sort_by_cached_key(|_| rng.below(u64::MAX));
        points.insert(0, Point { at: end, exited: true });
        points.into_iter().partition(|point| is_telling(calls, point.at as usize))
    }

    /// Returns the cases of one way to fail at a point, or `None` once there are no more ways.
    fn cases_at(&mut self, point: Point, way: usize) -> Option<Vec<Case>> {
        self.work += u64::from(point.at);
        // A power cut that loses nothing leaves what a kill does.
        if way == 0 && self.request.faults.contains(&Fault::Kill) {
            return Some(vec![bare_case(Fault::Kill, point)]);
        }
        let mut cases = None;
        for cuts in &self.models {
            let Some(losses) = losses_at(cuts, point, way) else { continue };
            cases
                .get_or_insert_with(Vec::new)
                .extend(losses.into_iter().map(|loss| power_case(point, cuts.model, loss)));
        }
        cases
    }

    /// Adds a case, unless its state is known. Returns false if there was no room for it.
    fn add(&mut self, case: Case) -> bool {
        let Request { record, start, commits, .. } = self.request;
        let state = start.after_case(record, &case);
        self.work += u64::from(case.at) + 4 * state.0.len() as u64;

        let mut hasher = DefaultHasher::new();
        (state, reported(commits, &case)).hash(&mut hasher);
        match self.seen.get(&hasher.finish()) {
            Some(&index) if complexity(&case) < complexity(&self.cases[index]) => self.cases[index] = case,
            Some(_) => {}
            None if self.cases.len() == self.room => return false,
            None => {
                self.seen.insert(hasher.finish(), self.cases.len());
                self.cases.push(case);
            }
        }
        true
    }
}

/// Whether the point after `at` calls lies at an end of the record, or beside a call that may commit something.
fn is_telling(calls: &[Call], at: usize) -> bool {
    if at == 0 || at == calls.len() {
        return true;
    }
    calls[at - 1..=at]
        .iter()
        .any(|call| !matches!(call.op, Op::Write { .. } | Op::Close { .. } | Op::Make { .. }))
}

/// The ways in which a power cut can lose calls, from the broadest to each single call. `None` is past the last way.
fn losses_at(cuts: &PowerCuts, Point { at, exited }: Point, way: usize) -> Option<Vec<Loss>> {
    Some(match way {
        0 => vec![Loss::default()],
        1 => vec![cuts.without_data(at), cuts.without_delayed_data(at), cuts.without_new_data(at)],
        2 => vec![cuts.without_anything(at)],
        3 if exited => Vec::new(),
        3 => cuts.torn(at),
        _ => {
            let call = cuts.pending(at).nth(way - 4)?;
            [cuts.without(at, call), cuts.without_file(at, call)].into_iter().flatten().collect()
        }
    })
}

fn power_case(point: Point, model: Model, Loss { dropped, torn, culprit }: Loss) -> Case {
    let runs = dropped.chunk_by(|one, next| one + 1 == *next);
    let dropped = runs.map(|run| run[0]..run[0] + run.len() as u32).collect();
    Case { dropped, torn, culprit, model: Some(model), ..bare_case(Fault::Power, point) }
}

/// Orders the cases that lead to one state. The likeliest and simplest comes first, since it tells most.
fn complexity(case: &Case) -> impl Ord + use<> {
    let has_no_one_cause = case.culprit.is_none() && !case.dropped.is_empty();
    let lost: usize = case.dropped.iter().map(|range| range.len()).sum();
    (case.fault, case.model, has_no_one_cause, lost + usize::from(case.torn.is_some()), case.at, case.exited)
}
