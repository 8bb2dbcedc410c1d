//! Plans a second crash, for states in which the reader or its server changes its copy to recover.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fs::File;
use std::io;

use scathe_damage::{FileSource, Source};
use scathe_engine::Result;
use scathe_engine::bookkeeping::holds_no_data;
use scathe_evidence::At;
use scathe_evidence::durability::{Call, Case, Fault, Model, Op, Record, Recovery};
use scathe_process::scratch_parent;

use crate::model::{PowerCuts, changes_disk, in_ranges, is_inside};
use crate::outcome::{is_alike, reported, succeeded};
use crate::own_content::steps;
use crate::plan::{Planned, Request, in_turns, plan};
use crate::runner::Runner;
use crate::start::Store;

/// For how many states the reader is recorded, and how many of those may come of kills. A server takes longer.
const MOST_TRIED: (usize, usize) = (32, 24);
const MOST_TRIED_WITH_SERVER: (usize, usize) = (12, 6);
/// How many recoveries are crashed, and how many of those may follow kills. That leaves some for torn writes.
const MOST_KEPT: (usize, usize) = (10, 6);
// One that follows a kill is kept twice, the second time without the writer's unsynced calls.
const _: () = assert!(MOST_KEPT.0 + MOST_KEPT.1 <= Record::MOST_RECOVERIES);
/// A recovery must fit in one line of the evidence.
const MOST_CALLS: usize = 10_000;
/// Second crashes get one in this many of a plan's cases, or else those that it has to spare, up to a limit.
const SHARE: usize = 4;
const MOST_SPARE: usize = 250;

/// The recoveries that are worth a crash.
pub struct Recoveries<'a> {
    /// That of the writer's record.
    store: Store<'a>,
    pub found: Vec<Recovery>,
    /// The bytes of their writes, which follow the writer's in the evidence.
    written: File,
}

/// The writer's bytes, and after them those of a reader.
struct Joined<'a>(&'a dyn Source, &'a dyn Source);

impl<'a> Recoveries<'a> {
    pub fn new(store: Store<'a>) -> Result<Self> {
        let scratch = scratch_parent()?;
        Ok(Self { store, found: Vec::new(), written: tempfile::tempfile_in(&scratch).at(&scratch)? })
    }

    pub fn bytes(&self) -> Result<FileSource> {
        Ok(self.written.try_clone().and_then(FileSource::new).at(scratch_parent()?)?)
    }

    /// Records the reader on some of a plan's states, and adds crashes of what it does to the plan.
    pub fn add_to(&mut self, planned: &mut Planned, request: &Request, runner: &mut Runner) -> Result<()> {
        let room =
            (request.cases / SHARE).max(request.cases.saturating_sub(planned.cases.len()).min(MOST_SPARE));
        if runner.programs.reader.is_none() || room == 0 {
            return Ok(());
        }
        // These cases stay in the plan, so a state that is bad by itself is not blamed on its recovery.
        let sure = planned.cases.iter().take(request.cases - room);
        let (kills, mut cuts): (Vec<_>, Vec<_>) =
            sure.filter(|case| case.failing.is_none()).partition(|case| case.fault == Fault::Kill);
        // A torn write calls for a repair, and the latest has the most to lose.
        cuts.sort_by_key(|cut| (cut.torn.is_none() && !cut.zeros, Reverse(cut.at)));
        let cuts = in_turns(cuts, |cut| {
            let call = cut.torn.as_ref().map(|torn| torn.call).or(cut.culprit);
            (cut.zeros, call.map(|call| request.calls[call as usize].path.as_path()))
        });
        let (most, most_kills) =
            if runner.programs.writer.service().is_some() { MOST_TRIED_WITH_SERVER } else { MOST_TRIED };
        let mut tried: Vec<_> = kills.into_iter().take(most_kills).chain(cuts).take(most).collect();
        let mut is_sample = tried.len() > 2 * room;
        tried.truncate(2 * room);

        let mut sorts = HashSet::new();
        for first in tried {
            let most = if first.fault == Fault::Kill { MOST_KEPT.1 } else { MOST_KEPT.0 };
            if self.found.len() < most.min(room) {
                self.try_state(first, request, runner, &mut sorts)?;
            }
        }

        let faults: Vec<_> = request.faults.iter().copied().filter(|&fault| fault != Fault::Io).collect();
        let mut late: Vec<_> =
            self.found.iter().filter_map(|found| losing_the_cache(found, request)).collect();
        late.truncate(room / 4);
        let mut second = Vec::new();
        for (index, Recovery { first, calls, .. }) in (0..).zip(&self.found) {
            let start = &request.start.after_case(request.calls, first);
            let request = Request {
                calls,
                start,
                commits: &[],
                faults: &faults,
                cases: (room - 2 * late.len()) / self.found.len(),
                ..*request
            };
            let unchanged = start.state().identity();
            let crashes = plan(&request);
            is_sample |= crashes.is_sample;
            let cases = crashes
                .cases
                .into_iter()
                .filter(|case| start.after_case(calls, case).state().identity() != unchanged);
            second.extend(cases.map(|case| Case { recovery: Some(index), ..case }));
        }
        for recovery in late {
            let end = Case::after(Fault::Power, recovery.calls.len() as u32);
            let index = Some(self.found.len() as u32);
            second.push(Case { exited: true, model: Some(Model::Ext4), recovery: index, ..end });
            // The same cut with no recovery shows whether that is to blame.
            if !planned.cases.iter().take(request.cases - room).any(|case| *case == recovery.first) {
                second.push(recovery.first.clone());
            }
            self.found.push(recovery);
        }
        planned.is_sample |=
            (is_sample && !self.found.is_empty()) || planned.cases.len() + second.len() > request.cases;
        planned.cases.truncate(request.cases - second.len());
        planned.cases.extend(second);
        Ok(())
    }

    /// Keeps the reader's calls on one state, if they change data in a way that is not yet among `sorts`.
    fn try_state(
        &mut self,
        first: &Case,
        request: &Request,
        runner: &mut Runner,
        sorts: &mut HashSet<Sort>,
    ) -> Result<()> {
        let disk = request.start.after_case(request.calls, first);
        let Some((reading, written)) = runner.record_reader(&disk, self.store)? else { return Ok(()) };
        let tree = &self.store.start.tree;
        let is_data = |call: &&Call| {
            changes_disk(&call.op) && is_inside(&call.path) && !holds_no_data(tree, call.path.as_path())
        };
        let steps: Vec<_> = steps(written.calls.iter().filter(is_data).map(|call| &call.op))
            .into_iter()
            .map(|(step, _)| step)
            .collect();
        let is_usable = succeeded(&reading.run)
            && !reading.execution.trace.overflowed
            && written.calls.len() <= MOST_CALLS;
        let sort = Sort { steps, has_acknowledged: reported(request.commits, first) > 0 };
        if !is_usable || sort.steps.is_empty() || sorts.contains(&sort) {
            return Ok(());
        }

        let scratch = scratch_parent()?;
        let store = Store { written: &Joined(self.store.written, &written.bytes), ..self.store };
        let recovered = disk.after(&shifted(&written.calls, self.store.written.len())).state();
        // A script that cannot run twice on one copy would fail after any crash, through no fault of the program's.
        if written.check(&recovered, store).at(&scratch)?.1.is_some()
            || !runner.read(&recovered, store)?.is_some_and(|again| is_alike(&again.run, &reading.run))
        {
            return Ok(());
        }

        let calls =
            shifted(&written.calls, self.store.written.len() + self.written.metadata().at(&scratch)?.len());
        written.copy_bytes(&mut self.written).at(&scratch)?;
        self.found.push(Recovery { first: first.clone(), calls, saw_dropped: false });
        sorts.insert(sort);
        Ok(())
    }

    /// Returns the recoveries, with the ids that their first cases have got.
    pub fn named_from(mut self, cases: &[Case]) -> Vec<Recovery> {
        for Recovery { first, .. } in &mut self.found {
            if let Some(case) =
                cases.iter().find(|case| Case { id: String::new(), ..(*case).clone() } == *first)
            {
                first.id.clone_from(&case.id);
            }
        }
        self.found
    }
}

/// Returns the recovery from a kill once more, without the writer's calls that a power cut after it can still take.
fn losing_the_cache(Recovery { first, calls, .. }: &Recovery, request: &Request) -> Option<Recovery> {
    if first.fault != Fault::Kill || !request.faults.contains(&Fault::Power) {
        return None;
    }
    let both = [&request.calls[..first.at as usize], calls].concat();
    let end = both.len() as u32;
    // ext4 would lose the recovery's changes to names along with the writer's.
    let can_go_alone =
        |call: u32| request.model == Model::Posix || matches!(both[call as usize].op, Op::Write { .. });
    let cuts = |model| PowerCuts::new(&both, request.start, model);
    let dropped = cuts(request.model).drop_calls(end, |call| call < first.at && can_go_alone(call));
    let model = if cuts(Model::Ext4).allows(end, &dropped) { Model::Ext4 } else { Model::Posix };
    let first =
        Case { fault: Fault::Power, dropped: in_ranges(&dropped), model: Some(model), ..first.clone() };
    let disk = |case: &Case| request.start.after_case(request.calls, case).after(calls).state().identity();
    let is_new = disk(&first) != disk(&Case::after(Fault::Kill, first.at));
    is_new.then(|| Recovery { first, calls: calls.clone(), saw_dropped: true })
}

/// What makes two recoveries alike.
#[derive(PartialEq, Eq, Hash)]
struct Sort {
    steps: Vec<std::mem::Discriminant<Op>>,
    /// Before the first acknowledgement, there may be nothing to lose.
    has_acknowledged: bool,
}

/// Returns calls whose bytes come after so many others.
fn shifted(calls: &[Call], by: u64) -> Vec<Call> {
    let mut calls = calls.to_vec();
    for call in &mut calls {
        if let Op::Write { from, .. } = &mut call.op {
            *from += by;
        }
    }
    calls
}

impl Source for Joined<'_> {
    fn len(&self) -> u64 {
        self.0.len() + self.1.len()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let in_first = self.0.len().saturating_sub(offset).min(buffer.len() as u64);
        let (first, second) = buffer.split_at_mut(in_first as usize);
        if !first.is_empty() {
            self.0.read_at(offset, first)?;
        }
        self.1.read_at((offset + in_first).saturating_sub(self.0.len()), second)
    }
}
