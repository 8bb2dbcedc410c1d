//! Kills a writer, or cuts its power, on its way around a failed call. That way is in no record, so no other case
//! tries it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::mem::discriminant;
use std::path::{Path, PathBuf};

use scathe_engine::Result;
use scathe_evidence::durability::{Call, Case, Commit, Fault, Observation, Op, Outcome, Rerun};
use scathe_evidence::{Doubt, Ending, Text};

use crate::disk::Disk;
use crate::model::{PowerCuts, changes_disk};
use crate::observe::{Observed, Observer};
use crate::outcome::is_bad;
use crate::start::Store;
use crate::state::{State, folder_of};
use crate::written::{Written, unsynced_writes};

/// The most kills after one failed call.
const MOST_KILLS: usize = 4;

/// What the writer leaves unsynced when nothing fails. A failed call is not blamed for that.
pub struct UsuallyUnsynced {
    files: BTreeSet<PathBuf>,
    has_names: bool,
}

impl Observer<'_> {
    fn usually_unsynced(&self) -> &UsuallyUnsynced {
        let calls = &self.frozen.record.calls;
        self.calibration.usually_unsynced.get_or_init(|| UsuallyUnsynced {
            files: unsynced_files(calls, &self.calibration.new).into_keys().map(PathBuf::from).collect(),
            has_names: !self.lost_names(calls, 0).is_empty(),
        })
    }

    /// Returns a bad or doubtful state that a second fault leaves, where the `row` of the failed call alone is fine.
    pub fn strike_again(
        &mut self,
        case: &Case,
        row: &Observation,
        written: &Written,
    ) -> Result<Option<Observed>> {
        let (Some(rerun), Outcome::Old | Outcome::New) = (&row.writer, row.outcome) else { return Ok(None) };
        let rerun = Rerun { own_content: false, ..rerun.clone() };
        let faults = &self.frozen.spec.faults;
        let mut killed = None;
        if faults.contains(&Fault::Kill) {
            killed = match self.kill_on_a_detour(case, &rerun, written)? {
                None => self.kill_at_next_acknowledgement(case, &rerun, written)?,
                bad => bad,
            };
        }
        // A finding tells more than a doubt.
        if faults.contains(&Fault::Power) && !killed.as_ref().is_some_and(|killed| is_bad(killed.row.outcome))
        {
            return Ok(self.cut_the_power(case, &rerun, written)?.or(killed));
        }
        Ok(killed)
    }

    fn kill_on_a_detour(
        &mut self,
        case: &Case,
        rerun: &Rerun,
        written: &Written,
    ) -> Result<Option<Observed>> {
        for last in self.detours(written) {
            let disk = self.frozen.start.disk.after(&written.calls[..=last]);
            let killed = self.killed_after(last, rerun, written)?;
            if let Some(bad) = self.if_bad(case, &disk, killed, written)? {
                return Ok(Some(bad));
            }
        }
        Ok(None)
    }

    /// A later change may hide that the first acknowledgement after the failure was not saved.
    fn kill_at_next_acknowledgement(
        &mut self,
        case: &Case,
        rerun: &Rerun,
        written: &Written,
    ) -> Result<Option<Observed>> {
        let (commits, Some(next)) = self.commits_of(written)? else { return Ok(None) };
        let (made, planned) = (items_of(&commits), items_of(&self.frozen.spec.commits));
        // Only the record tells what that acknowledgement is of.
        if !self.calibration.control.writer_repeats
            || !planned[..planned.len() - 1].starts_with(&made[..=next])
        {
            return Ok(None);
        }

        let last = commits[next].at as usize;
        let disk = written.disk_after(&self.frozen.start.disk, last + 1);
        let killed = self.killed_after(last, rerun, written)?;
        let mut lost = match self.if_bad(case, &disk, killed, written)? {
            // Threads may have got further than in the record, so only a loss counts.
            Some(bad) if bad.row.outcome == Outcome::Lost => bad,
            _ => return Ok(None),
        };
        // A sound writer may have left that update out, and acknowledged a later one that brings a value back.
        if made != planned
            && let Some(writer) = &mut lost.row.writer
        {
            writer.doubt = Some(Doubt::ValueReturns);
            lost.row.outcome = self.oracle().classify(case, &lost.row);
        }
        Ok(Some(lost))
    }

    /// Returns the facts of a rerun that is killed after its call with the index `last`.
    fn killed_after(&self, last: usize, rerun: &Rerun, written: &Written) -> Result<Rerun> {
        let (lines, items) = self.acknowledged(written, printed_lines(&written.calls[..=last]))?;
        let ending = Ending { signal: Some(libc::SIGKILL), ..Ending::default() };
        Ok(Rerun { ending, lines, items, killed_after: Some(written.calls[last].clone()), ..rerun.clone() })
    }

    /// Takes what only the failure has left unsynced, once the writer has ended.
    fn cut_the_power(&mut self, case: &Case, rerun: &Rerun, written: &Written) -> Result<Option<Observed>> {
        let has_succeeded = rerun.ending == Ending::exited(0);
        let before_failure = &written.calls[..written.fired_at.unwrap_or(written.calls.len())];
        let (lines, items) = self.acknowledged(written, printed_lines(before_failure))?;
        let has_acknowledged_since = lines != rerun.lines || items != rerun.items;
        // It may then have overlooked that a sync of earlier names failed.
        let first = if has_acknowledged_since { Some(0) } else { written.fired_at.filter(|_| has_succeeded) };
        let names = first.and_then(|first| self.unsynced_names(written, first));
        for (path, dropped) in self.unsynced_data(written, has_succeeded).into_iter().chain(names) {
            let disk = written.disk_without(&self.frozen.start.disk, &dropped);
            let cut = Rerun { unsynced: Some(path), ..rerun.clone() };
            if let Some(bad) = self.if_bad(case, &disk, cut, written)? {
                return Ok(Some(bad));
            }
        }
        Ok(None)
    }

    /// Whether the folder has a path before the writer runs, or once it has run.
    fn is_users(&self, path: &Path) -> bool {
        [&self.frozen.start.state, &self.calibration.new].iter().any(|state| state.0.contains_key(path))
    }

    /// Returns the writes that only the failure has left unsynced, and one of their files. A file that is written
    /// earlier counts once it is put in place, as a backup is.
    fn unsynced_data(&self, written: &Written, has_succeeded: bool) -> Option<(Text, Vec<usize>)> {
        let failed = written.fired_at?;
        let usual = &self.usually_unsynced().files;
        let left = self.frozen.start.disk.after(&written.calls).state();
        // A file that is never synced may have another name in each run.
        let is_told_apart = has_succeeded && usual.iter().all(|path| left.0.contains_key(path));
        let is_placed = |node| {
            let places = |op: &Op| matches!(*op, Op::Rename { node: of, .. } | Op::Link { node: of, .. } if of == node);
            written.calls[failed..].iter().any(|call| places(&call.op))
        };

        let mut dropped = Vec::new();
        for (path, mut writes) in unsynced_files(&written.calls, &left) {
            if !usual.contains(path) && (is_told_apart || self.is_users(path)) {
                let is_placed = is_placed(left.0[path].node);
                writes.retain(|&index| is_placed || index >= failed);
                dropped.extend(writes);
            }
        }
        Some((written.calls[*dropped.iter().max()?].path.clone(), dropped))
    }

    /// Returns the changes to the user's names that only the failure has left unsynced, and one of their folders.
    fn unsynced_names(&self, written: &Written, first: usize) -> Option<(Text, Vec<usize>)> {
        if self.usually_unsynced().has_names {
            return None;
        }
        let dropped = self.lost_names(&written.calls, first);
        Some((folder_of(new_name(&written.calls[*dropped.first()?])), dropped))
    }

    /// Returns the calls that a power cut at the end drops, if it takes the user's names from the call `first` on.
    fn lost_names(&self, calls: &[Call], first: usize) -> Vec<usize> {
        let is_wanted = |index: u32| {
            let call = &calls[index as usize];
            index as usize >= first && call.op.changes_names() && self.is_users(new_name(call))
        };
        let cuts = PowerCuts::new(calls, &self.frozen.start.disk, self.frozen.spec.model);
        cuts.drop_calls(calls.len() as u32, is_wanted).iter().map(|&index| index as usize).collect()
    }

    /// Returns the calls after the failure that first do to one of the user's files what the record never does to it.
    fn detours(&self, written: &Written) -> Vec<usize> {
        let step = |call: &Call| (discriminant(&call.op), call.path.as_path().to_owned());
        let mut known: HashSet<_> = self.frozen.record.calls.iter().map(step).collect();

        let after_failure = written.fired_at.unwrap_or(written.calls.len())..written.calls.len();
        let mut changes = after_failure.filter(|&index| changes_disk(&written.calls[index].op));
        // The last one gives the state that the case has judged.
        changes.next_back();
        let mut is_detour = |call: &Call| self.is_users(call.path.as_path()) && known.insert(step(call));
        changes.filter(|&index| is_detour(&written.calls[index])).take(MOST_KILLS).collect()
    }

    fn if_bad(
        &mut self,
        case: &Case,
        disk: &Disk,
        rerun: Rerun,
        written: &Written,
    ) -> Result<Option<Observed>> {
        let store = Store { start: &self.frozen.start, written: &written.bytes };
        let mut observed = self.look(case, disk.state(), store, Some(rerun))?;
        self.judge_rerun(case, &mut observed, written)?;
        Ok(is_bad(observed.row.outcome).then_some(observed))
    }
}

fn items_of(commits: &[Commit]) -> Vec<Option<&Text>> {
    commits.iter().map(|commit| commit.item.as_ref()).collect()
}

/// Returns the writes that no sync follows, by the path that their file has in the state that the calls have `left`.
fn unsynced_files<'a>(calls: &[Call], left: &'a State) -> BTreeMap<&'a Path, Vec<usize>> {
    let mut writes = HashMap::<_, Vec<_>>::new();
    for index in unsynced_writes(calls) {
        writes.entry(calls[index].op.changed_file()).or_default().push(index);
    }
    left.0
        .iter()
        .filter_map(|(path, item)| Some((path.as_path(), writes.get(&Some(item.node))?.clone())))
        .collect()
}

/// The path that a call gives or takes.
fn new_name(call: &Call) -> &Path {
    if let Op::Rename { path, .. } = &call.op { path.as_path() } else { call.path.as_path() }
}

fn printed_lines(calls: &[Call]) -> u64 {
    let lines = |call: &Call| if let Op::Print { lines, .. } = call.op { Some(lines) } else { None };
    calls.iter().rev().find_map(lines).unwrap_or(0)
}
