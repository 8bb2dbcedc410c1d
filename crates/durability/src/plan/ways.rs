//! The points at which a fault can strike, and the ways in which a power cut loses calls there.

use std::collections::HashMap;
use std::mem::discriminant;

use scathe_damage::Rng;
use scathe_evidence::durability::{Call, Case, Fault, Model, Node, Op, Torn};

use super::Request;
use super::turns::{Shape, in_turns, shuffled};
use crate::model::{PowerCuts, in_ranges};

/// A write of one sector arrives whole or not at all.
const SECTOR: u64 = 512;

/// A moment at which a fault strikes.
#[derive(Clone, Copy, PartialEq)]
pub struct Point {
    at: u32,
    exited: bool,
}

/// What a power cut takes. Those that drop data come first.
#[derive(Clone)]
enum Way {
    /// All unsynced writes, just after a promise. It is a sort of its own, so that a sample has it.
    Promised,
    /// All unsynced writes.
    Data,
    /// The same, but the files have their new lengths.
    Zeros,
    /// All unsynced writes to the file that this call is the first of them for.
    File {
        first: u32,
        zeros: bool,
    },
    /// One call.
    Call(u32),
    /// All that is not yet safe.
    Everything,
    Torn(Torn),
    /// What this rename does to the old name.
    OldName(u32),
    /// The unsynced writes to files that were empty. ext4 delays those, since they need new blocks.
    NewData,
    AllButLast,
    Nothing,
}

/// The ways in which a record can be cut.
pub struct Ways<'a> {
    calls: &'a [Call],
    has_kills: bool,
    /// The call by which the writer exits, if others follow.
    exit: Option<u32>,
    /// The calls that acknowledge something.
    acks: Vec<u32>,
    /// For each file that is gone by the end, the call that takes its last name.
    gone: HashMap<Node, u32>,
    ext4: PowerCuts<'a>,
    /// `None` if the plan is only about ext4.
    posix: Option<PowerCuts<'a>>,
}

impl Point {
    pub fn case(self, fault: Fault) -> Case {
        Case { exited: self.exited, ..Case::after(fault, self.at) }
    }
}

impl<'a> Ways<'a> {
    pub fn new(request: &Request<'a>) -> Self {
        let cuts = |model| PowerCuts::new(request.calls, request.start, model);
        Self {
            calls: request.calls,
            has_kills: request.faults.contains(&Fault::Kill),
            exit: request.calls.iter().position(|call| call.op == Op::Exit).map(|index| index as u32),
            acks: request.commits.iter().filter(|commit| commit.lines > 0).map(|commit| commit.at).collect(),
            gone: gone_files(request),
            ext4: cuts(Model::Ext4),
            posix: (request.model == Model::Posix).then(|| cuts(Model::Posix)),
        }
    }

    fn point(&self, at: u32) -> Point {
        Point { at, exited: self.exit.is_some_and(|exit| exit < at) }
    }

    fn end(&self) -> Point {
        Point { at: self.calls.len() as u32, exited: true }
    }

    /// Returns the point after the exit, and then the others by the shape of the call before them.
    pub fn points(&self, rng: &mut Rng) -> Vec<Point> {
        // Pages that one scan of a map found have no order.
        let is_store = |call: &Call| matches!(call.op, Op::Write { mapped: true, .. });
        let is_among_stores =
            |at: usize| at > 0 && self.calls.get(at - 1..=at).is_some_and(|pair| pair.iter().all(is_store));
        let points =
            (0..=self.calls.len()).filter(|&at| !is_among_stores(at)).map(|at| self.point(at as u32));
        let points = in_turns(shuffled(points.collect(), rng), |point| self.shape_at(*point));
        [self.end()].into_iter().chain(points).collect()
    }

    fn shape_at(&self, point: Point) -> Shape<'a> {
        Shape::of(self.calls, point.at.saturating_sub(1))
    }

    /// Returns every power cut that is worth trying. The first is one in any case, even if it loses nothing.
    pub fn power_cuts(&self, rng: &mut Rng) -> impl Iterator<Item = Option<Case>> + use<'_, 'a> {
        let points = self.points(rng);
        let promises = self.exit.iter().chain(self.acks.iter().rev());
        let mut ways: Vec<_> = promises.map(|&call| (self.point(call + 1), Way::Promised)).collect();
        for way in [Way::Data, Way::Zeros] {
            ways.extend(points.iter().map(|&point| (point, way.clone())));
        }
        ways.extend(self.ways_of_each_call(rng));
        let end = self.end();
        ways.extend(self.widest().half_renames(end.at).into_iter().map(|call| (end, Way::OldName(call))));
        for way in [Way::Everything, Way::NewData, Way::AllButLast] {
            ways.extend(points.iter().map(|&point| (point, way.clone())));
        }
        if !self.has_kills {
            ways.extend(points.iter().map(|&point| (point, Way::Nothing)));
        }

        // Each call alone at each other point comes last, since there may be millions of those.
        let others = points
            .into_iter()
            .flat_map(move |point| self.widest().pending(point.at).map(move |call| (point, Way::Call(call))));
        let ways = in_turns(ways, |(_, way)| discriminant(way)).into_iter().chain(others);
        let first = [Way::Data, Way::Everything]
            .into_iter()
            .find_map(|way| self.case(self.widest(), self.end(), &way));
        let first = first.or_else(|| self.case(&self.ext4, self.end(), &Way::Nothing));
        [first].into_iter().chain(
            ways.flat_map(move |(point, way)| self.models().map(move |cuts| self.case(cuts, point, &way))),
        )
    }

    fn models(&self) -> impl Iterator<Item = &PowerCuts<'a>> {
        [&self.ext4].into_iter().chain(&self.posix)
    }

    fn widest(&self) -> &PowerCuts<'a> {
        self.posix.as_ref().unwrap_or(&self.ext4)
    }

    /// Loses or tears each call at the last point at which that can be, when most has been built on it. A write is
    /// also torn while it is made.
    fn ways_of_each_call(&self, rng: &mut Rng) -> Vec<(Point, Way)> {
        let mut ways = Vec::new();
        // For each file: the last chance to lose its latest write. Writes that share it wait for the same sync.
        let mut chances = HashMap::new();
        // For each call: its shape, and the sort of call that ends its risk.
        let mut sorts = Vec::new();
        for call in 0..self.calls.len() as u32 {
            // Once its file is gone, nobody misses a write.
            let gone =
                self.written_file(call).and_then(|file| self.gone.get(&file)).filter(|&&gone| call < gone);
            let last = self.widest().last_chance(call).map(|last| gone.map_or(last, |&gone| last.min(gone)));
            let ended_by =
                last.and_then(|last| self.calls.get(last as usize)).map(|call| discriminant(&call.op));
            sorts.push((Shape::of(self.calls, call), ended_by));
            let mut points = Vec::from_iter(last.map(|at| self.point(at)));
            if last == Some(self.end().at) {
                points.insert(0, self.end());
            }
            let is_first =
                self.written_file(call).is_some_and(|file| chances.insert(file, last) != Some(last));
            for &point in &points {
                ways.push((call, point, Way::Call(call)));
                if is_first {
                    ways.extend([false, true].map(|zeros| (call, point, Way::File { first: call, zeros })));
                }
            }

            let during = self.point(call + 1);
            if !points.contains(&during) && (last.is_some() || !during.exited) {
                points.push(during);
            }
            for torn in self.tears(call) {
                ways.extend(points.iter().map(|&point| (call, point, Way::Torn(torn.clone()))));
            }
        }
        // A call that is unlike the others is the likeliest to be a mistake.
        let mut counts = HashMap::<_, u32>::new();
        for sort in &sorts {
            *counts.entry(sort).or_default() += 1;
        }
        let mut ways = shuffled(ways, rng);
        ways.sort_by_cached_key(|&(call, ..)| counts[&sorts[call as usize]]);
        let ways = in_turns(ways, |(call, _, way)| (&sorts[*call as usize], discriminant(way)));
        ways.into_iter().map(|(_, point, way)| (point, way)).collect()
    }

    /// Tears a write near its start, in its middle and near its end. Its sectors arrive in any order, and a file's new
    /// length may reach the disk before they do.
    fn tears(&self, call: u32) -> Vec<Torn> {
        let Op::Write { offset, len, .. } = self.calls[call as usize].op else { return Vec::new() };
        let end = offset + len;
        let grew = self.ext4.extends(call);
        let mut edges =
            Vec::from([offset + SECTOR, offset + len / 2, end - 1].map(|byte| byte / SECTOR * SECTOR));
        edges.retain(|&edge| offset < edge && edge < end);
        edges.sort_unstable();
        edges.dedup();

        let mut kept = Vec::from_iter(grew.then_some((offset..offset, None, true)));
        for &edge in &edges {
            kept.extend([(offset..edge, None, false), (edge..end, None, grew)]);
            kept.extend(grew.then_some((offset..edge, None, true)));
        }
        if let [first, .., last] = edges[..] {
            kept.push((offset..end, Some(first..last), grew));
        }
        kept.into_iter().map(|(kept, gap, grew)| Torn { call, kept, gap, grew }).collect()
    }

    fn written_file(&self, call: u32) -> Option<Node> {
        if let Op::Write { node, .. } = self.calls[call as usize].op { Some(node) } else { None }
    }

    /// Returns `None` if a model does not let a cut lose anything in that way.
    fn case(&self, cuts: &PowerCuts, point: Point, way: &Way) -> Option<Case> {
        let at = point.at;
        let mut case = Case { model: Some(Model::Ext4), ..point.case(Fault::Power) };
        let dropped = match *way {
            Way::Promised | Way::Data | Way::Zeros => {
                cuts.drop_calls(at, |call| self.written_file(call).is_some())
            }
            Way::File { first, .. } => {
                cuts.drop_calls(at, |call| self.written_file(call) == self.written_file(first))
            }
            Way::Call(lost) => cuts.drop_calls(at, |call| call == lost),
            Way::Everything => cuts.drop_calls(at, |_| true),
            Way::AllButLast => cuts.drop_calls(at, |call| call + 1 < at),
            Way::NewData => self.new_data(cuts, at),
            Way::OldName(call) => {
                let torn = Some(Torn { call, ..Torn::default() });
                let case = Case { model: Some(Model::Posix), culprit: Some(call), torn, ..case };
                return (cuts.model == Model::Posix).then_some(case);
            }
            // The models agree on these.
            Way::Torn(_) | Way::Nothing if cuts.model == Model::Posix => return None,
            Way::Torn(ref torn) => {
                return Some(Case { culprit: Some(torn.call), torn: Some(torn.clone()), ..case });
            }
            Way::Nothing => return Some(case),
        };

        case.zeros = matches!(way, Way::Zeros | Way::File { zeros: true, .. });
        if dropped.is_empty() || (case.zeros && !dropped.iter().any(|&call| cuts.extends(call))) {
            return None;
        }
        if matches!(way, Way::File { .. } | Way::Call(_)) || dropped.len() == 1 {
            case.culprit = dropped.first().copied();
        }
        if !self.ext4.allows(at, &dropped) {
            case.model = Some(Model::Posix);
        }
        case.dropped = in_ranges(&dropped);
        Some(case)
    }

    fn new_data(&self, cuts: &PowerCuts, at: u32) -> Vec<u32> {
        let mut was_empty = HashMap::new();
        for call in cuts.pending(at) {
            if let Some(file) = self.written_file(call) {
                was_empty.entry(file).or_insert(cuts.begins_file(call));
            }
        }
        cuts.drop_calls(at, |call| self.written_file(call).is_some_and(|file| was_empty[&file]))
    }
}

fn gone_files(request: &Request) -> HashMap<Node, u32> {
    let unnamed = |(index, call): (u32, &Call)| match call.op {
        Op::Remove { node, .. } | Op::Rename { replaced: Some(node), .. } => Some((node, index)),
        _ => None,
    };
    let mut gone: HashMap<_, _> = (0..).zip(request.calls).filter_map(unnamed).collect();
    for item in request.start.after(request.calls).state().0.values() {
        gone.remove(&item.node);
    }
    gone
}
