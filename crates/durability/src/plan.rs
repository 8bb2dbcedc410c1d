//! Chooses the states. Equal ones are tried once, and past the limit those around syncs, renames and unlinks first.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use scathe_damage::Rng;
use scathe_evidence::durability::{Case, Commit, FailingStep, Fault, Model, Op, Record, StepKind};

use crate::model::{Loss, Rules};
use crate::outcome::reported;
use crate::state::Disk;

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

/// The cases, and whether there would have been more.
pub fn plan(request: &Request) -> (Vec<Case>, bool) {
    let rng = &mut Rng::new(request.seed);
    let mut failing =
        if request.faults.contains(&Fault::Io) { failing_calls(request.record, rng) } else { Vec::new() };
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

/// Each write, sync, close and rename in the folder, once and from then on. The plain writes are last.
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
        let is_write = |index: Option<u32>| {
            index
                .and_then(|index| record.calls.get(index as usize))
                .is_some_and(|other| matches!(other.op, Op::Write { .. }) && other.path == call.path)
        };
        let is_plain = kind == StepKind::Write && is_write(at.checked_sub(1)) && is_write(Some(at + 1));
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

struct Search<'a> {
    request: &'a Request<'a>,
    /// Those of ext4, and then of posix if that was asked for, whose states include them.
    rules: Vec<Rules<'a>>,
    room: usize,
    work: u64,
    cases: Vec<Case>,
    /// The index of the case for each state, together with what the writer had reported by then.
    seen: HashMap<u64, usize>,
}

impl<'a> Search<'a> {
    fn new(request: &'a Request, room: usize) -> Self {
        let models = [Model::Ext4, Model::Posix].into_iter();
        let models = models.filter(|&model| model <= request.model && request.faults.contains(&Fault::Power));
        let rules = models.map(|model| Rules::new(request.record, request.start, model)).collect();
        Self { request, rules, room, work: 0, cases: Vec::new(), seen: HashMap::new() }
    }

    /// Takes one way to fail at each point, then a second, and so on. Says whether it came to the end.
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

    /// The points beside a sync, a rename, an unlink, a line or the exit, and the others. Each are in random order.
    fn points(&self, rng: &mut Rng) -> (Vec<Point>, Vec<Point>) {
        let calls = &self.request.record.calls;
        let end = calls.len() as u32;
        let is_telling = |index: Option<u32>| {
            index
                .and_then(|index| calls.get(index as usize))
                .is_none_or(|call| !matches!(call.op, Op::Write { .. } | Op::Close { .. } | Op::Make { .. }))
        };
        let mut points: Vec<_> = (0..=end).map(|at| Point { at, exited: false }).collect();
        points.sort_by_cached_key(|_| rng.below(u64::MAX));
        points.insert(0, Point { at: end, exited: true });
        points
            .into_iter()
            .partition(|point| is_telling(Some(point.at)) || is_telling(point.at.checked_sub(1)))
    }

    /// The cases of one way to fail at a point. None once there are no more ways.
    fn cases_at(&mut self, point: Point, way: usize) -> Option<Vec<Case>> {
        let Point { at, exited } = point;
        self.work += u64::from(at);
        let power = |rules: &Rules, Loss { dropped, torn, culprit }: Loss| Case {
            dropped: ranges(&dropped),
            torn,
            culprit,
            model: Some(rules.model),
            ..bare_case(Fault::Power, point)
        };
        if way == 0 && self.request.faults.contains(&Fault::Kill) {
            return Some(vec![bare_case(Fault::Kill, point)]);
        }
        let mut cases = None;
        for rules in &self.rules {
            let losses = match way {
                0 => vec![Loss::default()],
                1 => vec![
                    rules.without_data(at, false),
                    rules.without_data(at, true),
                    rules.without_new_data(at),
                ],
                2 => vec![rules.without_anything(at)],
                3 if exited => Vec::new(),
                3 => rules.torn(at),
                _ => match rules.pending(at).nth(way - 4) {
                    Some(call) => [rules.without(at, call), rules.without_file(at, call)]
                        .into_iter()
                        .flatten()
                        .collect(),
                    None => continue,
                },
            };
            cases.get_or_insert_with(Vec::new).extend(losses.into_iter().map(|loss| power(rules, loss)));
        }
        cases
    }

    /// Says whether there was room, or no need for any.
    fn add(&mut self, case: Case) -> bool {
        let Request { record, start, commits, .. } = self.request;
        let state = start.of_case(record, &case);
        self.work += u64::from(case.at) + 4 * state.0.len() as u64;
        let mut hasher = DefaultHasher::new();
        (state, reported(commits, &case)).hash(&mut hasher);
        // Of the ways to one state, the likeliest and simplest tells most.
        let rank = |case: &Case| {
            let is_many = case.culprit.is_none() && !case.dropped.is_empty();
            let lost: usize = case.dropped.iter().map(|range| range.len()).sum();
            (case.fault, case.model, is_many, lost + usize::from(case.torn.is_some()), case.at, case.exited)
        };
        match self.seen.get(&hasher.finish()) {
            Some(&index) if rank(&case) < rank(&self.cases[index]) => self.cases[index] = case,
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

fn ranges(sorted: &[u32]) -> Vec<Range<u32>> {
    sorted.chunk_by(|one, next| one + 1 == *next).map(|run| run[0]..run[0] + run.len() as u32).collect()
}
