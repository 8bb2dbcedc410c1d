//! Finds the step that a bad state lacks. A remedy is given only if it fits what the record and the other rows show.

mod atomic;
mod sync;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use scathe_evidence::durability::{Call, Case, Commit, Fault, Op, Outcome, Record, StepKind, input};
use scathe_evidence::{At, Ending, Extent, Result, Text, Tree};

use super::calls::{failed_step, name};
use super::{Durability, StateRow};
use crate::disk::Disk;
use crate::model::{PowerCuts, changes_disk, is_inside};
use crate::moved::MovedIn;
use crate::outcome::is_bad;
use crate::plan::is_plain_extension;
use crate::state::State;
use crate::written::unsynced_writes;

const ACKNOWLEDGED_TOO_EARLY: &str = "write the data to the folder, and sync it, before reporting success";

/// What is wrong with a state.
pub struct Diagnosis {
    /// The call at which the trouble begins.
    pub culprit: u32,
    /// The missing step, as escaped text.
    pub remedy: Option<String>,
    /// The same for one mistake on any number of files, and in any run.
    pub sort: String,
    /// The files that it is about, as [`name`] spells them, if their names are the same in any run.
    pub files: BTreeSet<String>,
}

/// What all the rows of a run show.
pub struct Blame<'a> {
    record: &'a Record,
    commits: &'a [Commit],
    /// A line of old data that the writer removes when nothing goes wrong.
    removed_line: Option<Text>,
    /// The writer's calls, and then those of each recovery.
    runs: Vec<Run<'a>>,
    /// The rows that are bad, among those whose recovery is crashed.
    bad_firsts: HashMap<&'a str, StateRow>,
    lasting_names: BTreeSet<String>,
}

/// One program's calls, and what the rows show of them.
struct Run<'a> {
    calls: &'a [Call],
    start: Disk,
    end: State,
    cuts: PowerCuts<'a>,
    moved_in: MovedIn,
    tree: &'a Tree,
    /// The starting files' bytes, unless this is a recovery.
    starting: Option<Extent>,
    /// For each call whose loss does harm by itself, and whether that harm is `lost`: the first point at which it does.
    harms: HashMap<(u32, bool), u32>,
    /// For each state that lost nothing, by its number of calls and whether the writer had exited: its outcome.
    prefixes: BTreeMap<(u32, bool), Outcome>,
    /// Whether the controls show a loss, which matters where no kill was tried.
    saves_late: bool,
}

/// Whether a case holds all calls up to some point, and no others.
pub fn is_prefix(case: &Case) -> bool {
    case.failing.is_none() && case.dropped.is_empty() && case.torn.is_none()
}

/// Whether a writer reported success although a call had failed.
pub fn hid_a_failure(row: &StateRow) -> bool {
    row.claims_all || (row.seen.writer.is_some() && row.seen.outcome == Outcome::Lost)
}

impl<'a> Blame<'a> {
    pub(super) fn of(job: &'a Durability) -> Result<Self> {
        let Durability { folder, spec, record, .. } = job;
        let start = Disk::new(&record.tree, &spec.target);
        let run = |calls: &'a [Call], start: Disk, starting| Run {
            calls,
            end: start.after(calls).state(),
            cuts: PowerCuts::new(calls, &start, spec.model),
            start,
            moved_in: MovedIn::of(calls),
            tree: &record.tree,
            starting,
            harms: HashMap::new(),
            prefixes: BTreeMap::new(),
            saves_late: false,
        };
        let starting = Extent::of(folder.input(input::TARGET)?).at(folder.path())?;
        let mut runs =
            vec![Run { saves_late: job.saves_late()?, ..run(&record.calls, start.clone(), Some(starting)) }];
        for recovery in &record.recoveries {
            runs.push(run(&recovery.calls, start.after_case(&record.calls, &recovery.first), None));
        }

        let removed_line = job.first_control()?.and_then(|control| control.removed_line);
        let lasting_names = lasting_names(&record.calls, &start.state(), &runs[0].end);
        let mut blame = Self {
            record,
            commits: &spec.commits,
            removed_line,
            runs,
            bad_firsts: HashMap::new(),
            lasting_names,
        };
        for row in job.rows()? {
            blame.add(row?);
        }
        Ok(blame)
    }

    fn index(&self, case: &Case) -> usize {
        case.recovery.map(|index| index as usize + 1).filter(|&index| index < self.runs.len()).unwrap_or(0)
    }

    fn add(&mut self, row: StateRow) {
        let StateRow { case, seen, .. } = &row;
        let index = self.index(case);
        let run = &mut self.runs[index];
        if is_prefix(case) {
            run.prefixes.insert((case.at, case.exited), seen.outcome);
        }
        if !is_bad(seen.outcome) {
            return;
        }
        if let Some(call) = run.culprit_of(case) {
            let first = run.harms.entry((call, run.is_broken_promise(seen.outcome))).or_insert(case.at);
            *first = case.at.min(*first);
        }
        if let Some(recovery) = self.record.recoveries.iter().find(|recovery| recovery.first.id == case.id) {
            self.bad_firsts.insert(&recovery.first.id, row);
        }
    }

    /// Diagnoses a state, if it is a bad one.
    pub(super) fn of_bad(&self, row: &StateRow) -> Option<Diagnosis> {
        is_bad(row.seen.outcome).then(|| self.diagnose(row))
    }

    /// For a kill: the last file with a lasting name that the writer had changed.
    pub(super) fn last_changed_file(&self, case: &Case) -> Option<&String> {
        let calls = self
            .record
            .calls
            .get(..case.at as usize)
            .filter(|_| case.fault == Fault::Kill && case.recovery.is_none())?;
        let mut changed = calls.iter().rev().filter(|call| changes_folder(call)).flat_map(atomic::paths);
        changed.find_map(|path| self.lasting_names.get(&name(path)))
    }

    /// For a second crash: the row of the first one, if that is bad.
    pub(super) fn bad_first(&self, case: &Case) -> Option<&StateRow> {
        self.bad_firsts.get(&*self.record.recovery_of(case)?.first.id)
    }

    /// Returns a lost item that was safe from a kill once it was acknowledged, and the call that acknowledged it.
    fn once_safe_item<'r>(&self, StateRow { case, seen, .. }: &'r StateRow) -> Option<(&'r Text, u32)> {
        let item = seen.item.as_ref().filter(|_| seen.outcome == Outcome::Lost && case.recovery.is_none())?;
        let acked =
            self.commits.iter().rfind(|commit| commit.item.as_ref() == Some(item) && commit.at < case.at)?;
        let (_, &first) = self.runs[0].prefixes.range((acked.at + 1, false)..=(case.at, true)).next()?;
        (first == Outcome::New).then_some((item, acked.at))
    }

    /// Returns such an item, if a kill at this row's point loses it.
    fn removed_item<'r>(&self, row: &'r StateRow) -> Option<&'r Text> {
        let (_, &last) = self.runs[0].prefixes.range(..=(row.case.at, true)).next_back()?;
        self.once_safe_item(row).filter(|_| last == Outcome::Lost).map(|(item, _)| item)
    }

    /// Returns the write that a power cut tears or leaves as zeros, if that spoils such an item though it comes after it.
    fn spoiling_call(&self, row: &StateRow) -> Option<u32> {
        let (_, acked) = self.once_safe_item(row)?;
        let dropped = row.case.dropped.first().filter(|_| row.case.zeros).map(|calls| calls.start);
        let torn = row.case.torn.as_ref().filter(|_| row.case.dropped.is_empty()).map(|torn| torn.call);
        let is_write = |call: &Call| matches!(call.op, Op::Write { .. });
        dropped
            .or(torn)
            .filter(|&call| acked < call && self.record.calls.get(call as usize).is_some_and(is_write))
    }

    pub(super) fn diagnose(&self, row: &StateRow) -> Diagnosis {
        let recovery = self.record.recovery_of(&row.case);
        if let Some(first) = self.bad_first(&row.case) {
            return self.diagnose(first);
        }
        let run = &self.runs[self.index(&row.case)];
        let (culprit, mut remedy) = match self.spoiling_call(row) {
            Some(call) => run.remedy_at(call),
            None => run.diagnose(row),
        };
        let path = run.calls.get(culprit as usize).map(|call| &call.path);
        let is_pid_file =
            |path: &&Text| path.as_path().extension().is_some_and(|extension| extension == "pid");
        if let Some(path) = path.filter(is_pid_file)
            && remedy.is_some()
            && row.seen.server_down
        {
            remedy = Some(format!(
                "at the start, take an empty or cut {} for one that a crash has left",
                name(path)
            ));
        } else if let Some(item) = self.removed_item(row) {
            remedy = Some(format!(
                "keep {}, which a later step removes; if that is meant, have `--ack` leave that item out",
                name(item)
            ));
        } else if let Some(line) = &self.removed_line
            && row.seen.item.as_ref() == Some(line)
        {
            remedy = Some(format!(
                "keep old data such as {}, which goes even when nothing fails; if that is meant, give `--ack` no group",
                name(line)
            ));
        } else if let Some(recovery) = recovery.filter(|recovery| recovery.saw_dropped) {
            let lost = (0..).zip(&self.record.calls).filter(|(index, _)| recovery.first.drops(*index));
            remedy = lost.map(|(_, call)| call).filter(|call| changes_folder(call)).last().map(|call| {
                let what = if call.op.changes_names() { "the folder of " } else { "" };
                format!(
                    "in the recovery, first sync {what}{}: a killed writer may have left it only in memory",
                    name(&call.path)
                )
            });
        } else if recovery.is_some() {
            remedy = remedy.map(|remedy| format!("in the recovery, {remedy}"));
        }
        let about = remedy
            .clone()
            .unwrap_or_else(|| format!("{} {}", recovery.is_some(), path.map(name).unwrap_or_default()));
        let named = about.split('`').skip(1).step_by(2).map(|file| format!("`{file}`"));
        let mut files: BTreeSet<_> = named.filter(|file| self.lasting_names.contains(file)).collect();
        if files.is_empty() {
            files.extend(row.seen.file.iter().map(name).filter(|file| self.lasting_names.contains(file)));
        }
        Diagnosis { culprit, remedy, sort: without_names(&about), files }
    }
}

impl Run<'_> {
    /// Whether an outcome is that of an acknowledgement which came too early. A recovery acknowledges nothing.
    fn is_broken_promise(&self, outcome: Outcome) -> bool {
        outcome == Outcome::Lost && self.starting.is_some()
    }

    /// Returns the call at which the trouble begins, and the missing step.
    fn diagnose(&self, row: &StateRow) -> (u32, Option<String>) {
        let StateRow { case, seen, .. } = row;
        if seen.outcome == Outcome::Crash {
            return (case.at, Some("mend the crash, which `scathe replay` brings about again".into()));
        }
        if let Some(path) = row.unsynced() {
            return (case.at, Some(format!("sync {} also on the way around a failed call", name(path))));
        }
        if let Some(call) = row.killed_after() {
            let remedy = format!(
                "after a failed call too, change {} only in one atomic step, or else stop",
                name(&call.path)
            );
            return (case.at, Some(remedy));
        }
        // A failed call is not to blame for what the writer loses without one.
        let mut kills = self.prefixes.range(..=(case.at, false)).chain(self.prefixes.last_key_value());
        let is_lost_anyway = seen.outcome == Outcome::Lost
            && (self.saves_late || kills.any(|(_, &kill)| kill == Outcome::Lost));
        if hid_a_failure(row) && !is_lost_anyway {
            let has_succeeded = seen.writer.as_ref().is_some_and(|writer| writer.ending == Ending::exited(0));
            let early =
                if has_succeeded || row.other_file().is_some() { None } else { self.late_sync(case.at) };
            return (case.at, early.or_else(|| self.unchecked_call(row)));
        }

        if row.other_file().is_some() && !hid_a_failure(row) {
            return (case.at, None);
        }

        // No sync helps if the state would be bad with nothing lost.
        let unharmed = if is_prefix(case) || hid_a_failure(row) {
            Some(seen.outcome)
        } else {
            self.outcome_with_nothing_lost(case)
        };
        // Without a kill at this point, the data may have been in none of the calls that were lost.
        let may_be_in_memory = || {
            self.prefixes.values().any(|&kill| kill == Outcome::Lost)
                || self.prefixes.range((case.at, false)..).next().is_none()
        };
        if self.is_broken_promise(seen.outcome)
            && unharmed.map_or_else(may_be_in_memory, |kill| kill == Outcome::Lost)
        {
            return (case.at.saturating_sub(1), Some(ACKNOWLEDGED_TOO_EARLY.into()));
        }
        let is_bad_anyway = unharmed.is_some_and(is_bad) && !self.is_broken_promise(seen.outcome);
        if case.fault != Fault::Power || is_bad_anyway {
            let at = case.at + u32::from(case.fault == Fault::Io);
            let diagnosis = self.not_atomic(at, seen.file.as_ref());
            // A failed sync or close takes back writes that a kill would have left.
            let flushes =
                case.failing.is_some_and(|step| matches!(step.kind, StepKind::Sync | StepKind::Close));
            return match self.calls.get(case.at as usize) {
                Some(failed) if flushes && diagnosis.1.is_none() => self.not_atomic(at, Some(&failed.path)),
                _ => diagnosis,
            };
        }
        self.missing_sync(case, seen.outcome)
    }

    /// Returns the outcome of a kill at a case's point, if one was tried there, or before with nothing in between.
    fn outcome_with_nothing_lost(&self, case: &Case) -> Option<Outcome> {
        let (&(at, _), &outcome) = self.prefixes.range(..=(case.at, case.exited)).next_back()?;
        let between = self.calls.get(at as usize..case.at as usize)?;
        (!between.iter().any(changes_folder)).then_some(outcome)
    }

    /// The remedy for a sync that comes after the last line, so that its failure can no longer be reported.
    fn late_sync(&self, at: u32) -> Option<String> {
        let (before, [failed, ..]) = self.calls.split_at_checked(at as usize)? else { return None };
        let is_printed = matches!(before.last()?.op, Op::Print { .. });
        let is_late = is_printed && failed.step_kind() == Some(StepKind::Sync);
        is_late.then(|| format!("sync {} before reporting success", name(&failed.path)))
    }

    fn unchecked_call(&self, row: &StateRow) -> Option<String> {
        let kind = row.case.failing?.kind;
        let path = row.other_file().unwrap_or(&self.calls.get(row.case.at as usize)?.path);
        let step = failed_step(kind, path);
        let is_written = self.calls.iter().any(|call| call.path == *path && call.op.changed_file().is_some());
        Some(match kind {
            StepKind::Write => {
                format!("check the result of {step}, and its count, and do not report success")
            }
            StepKind::Sync if !is_written && !self.syncs_written_file(row) => {
                "check the result of each sync, and do not report success after one has failed".into()
            }
            StepKind::Sync => format!(
                "after a failed sync of {}, write and sync its data again, or stop and report failure: a second sync saves nothing",
                name(path)
            ),
            // The loss is that of a later close, which fails too.
            StepKind::Close if row.other_file().is_none() && !self.closes_unsynced_file(row.case.at) => {
                "check the result of each close, and do not report success after one has failed".into()
            }
            _ => format!("check the result of {step}, and do not report success"),
        })
    }

    fn closes_unsynced_file(&self, at: u32) -> bool {
        let Some((before, [Call { op: Op::Close { node }, .. }, ..])) =
            self.calls.split_at_checked(at as usize)
        else {
            return false;
        };
        unsynced_writes(before).into_iter().any(|write| before[write].op.changed_file() == Some(*node))
    }

    /// Whether the sync that fails is of a file that was written, perhaps under another name.
    fn syncs_written_file(&self, row: &StateRow) -> bool {
        let Some(&Op::Sync { node, .. }) = self.calls.get(row.case.at as usize).map(|call| &call.op) else {
            return false;
        };
        row.other_file().is_none() && self.calls.iter().any(|call| call.op.changed_file() == Some(node))
    }
}

/// Whether a call changes something in the folder under test.
fn changes_folder(call: &Call) -> bool {
    changes_disk(&call.op)
        && (is_inside(&call.path) || matches!(&call.op, Op::Rename { path, .. } if is_inside(path)))
}

/// The files that the calls are about, if they were there at the start, or are left under a name that does not look drawn.
fn lasting_names(calls: &[Call], old: &State, new: &State) -> BTreeSet<String> {
    let is_file = |state: &State, path: &Text| state.file(path.as_path()).is_some();
    let looks_drawn = |name: &[u8]| {
        name.iter().any(u8::is_ascii_digit)
            || name.windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
    };
    let paths = calls.iter().flat_map(atomic::paths);
    paths
        .filter(|path| is_file(old, path) || (is_file(new, path) && !looks_drawn(path.as_bytes())))
        .map(name)
        .collect()
}

/// A remedy with only the extensions of its files, so that one mistake on a hundred files is one group.
fn without_names(remedy: &str) -> String {
    let pieces = remedy.split('`').enumerate();
    pieces.map(|(index, piece)| if index % 2 == 1 { plain_extension(piece) } else { piece }).collect()
}

fn plain_extension(path: &str) -> &str {
    let extension = Path::new(path).extension().filter(|extension| is_plain_extension(extension));
    extension.and_then(|extension| extension.to_str()).unwrap_or_default()
}
