//! From a state or a reader's run to what was found, and from that to the outcome.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use scathe_evidence::Ending;
use scathe_evidence::audit::Run;
use scathe_evidence::durability::{Call, Case, Commit, Found, Observation, Outcome, Spec};

use super::Rules;
use super::state::{FolderState, StateEntry};

pub(super) fn went_well(ending: Ending) -> bool {
    ending == Ending::exited(0)
}

/// Whether two runs tell of the same content. Two failures do so only if they fail in the same words.
pub(super) fn tell_the_same(one: &Run, other: &Run) -> bool {
    one.ending == other.ending
        && one.output.sha256 == other.output.sha256
        && (went_well(one.ending) || one.stderr == other.stderr)
}

/// Where a crash lies in the record.
#[derive(Clone, Copy)]
pub(super) struct Place {
    /// How many calls lead to the last one before it that changes the disk.
    pub calls: u32,
    reported: usize,
    /// The commit after that one if a call has changed the disk since, and else the same.
    pub reached: usize,
}

impl Place {
    pub const UNKNOWN: Self = Self { calls: u32::MAX, reported: 0, reached: usize::MAX };

    pub fn of(first: &Case, row: &Observation, commits: &[Commit], calls: &[Call]) -> Self {
        let reported =
            (0..commits.len()).rfind(|&index| was_reported(index, commits, first, row)).unwrap_or(0);
        if row.writer.is_some() {
            return Self { reported, reached: reported, ..Self::UNKNOWN };
        }
        let changes = |at: u32| {
            calls.get(at as usize).is_some_and(|Call { op, .. }| {
                op.changes_names() || op.changed_file().or(op.changed_attributes()).is_some()
            })
        };
        let calls = (0..first.at).rfind(|&at| changes(at)).map_or(0, |at| at + 1);
        Self { calls, reported, reached: reported + usize::from(commits[reported].at < calls) }
    }

    /// The last of `count` commits that has some content. But if the last that was reached is older than the one
    /// reported, that one.
    fn latest(self, count: usize, has_it: impl Fn(usize) -> bool) -> Option<usize> {
        let having = || (0..count).rev().filter(|&commit| has_it(commit));
        having()
            .find(|&commit| commit <= self.reached)
            .filter(|&commit| commit < self.reported)
            .or(having().next())
    }
}

/// Only on the starting folder may the reader fail. `halfway` says of each commit whether it does not count.
pub(super) fn found_by_reader(run: &Run, commits: &[Run], halfway: &[bool], place: Place) -> Found {
    let is_it = |index: usize| {
        !halfway[index] && (index == 0 || went_well(run.ending)) && tell_the_same(&commits[index], run)
    };
    match place.latest(commits.len(), is_it) {
        Some(index) => Found::Commit(index as u32),
        None if went_well(run.ending) => Found::Other,
        None => Found::Nothing,
    }
}

/// Each file and link that the writer leaves is judged, but for its new locks and markers. So is each empty
/// folder that it makes or removes.
pub(super) fn judged_paths(spec: &Spec, old: &FolderState, new: &FolderState) -> Vec<PathBuf> {
    let is_excused = |path: &PathBuf| !old.contains_key(path) && spec.unjudged.contains(&path.into());
    let judged =
        new.iter().filter(|(path, entry)| !matches!(entry, StateEntry::Folder(_)) && !is_excused(path));
    let mut paths: Vec<_> = judged.map(|(path, _)| path.clone()).collect();
    for (one, other) in [(old, new), (new, old)] {
        let parents: HashSet<_> = one.keys().filter_map(|path| path.parent()).collect();
        for (path, entry) in one {
            let is_empty = matches!(entry, StateEntry::Folder(_)) && !parents.contains(path.as_path());
            if is_empty && !other.contains_key(path) && !is_excused(path) {
                paths.push(path.clone());
            }
        }
    }
    paths.sort();
    paths
}

fn folder_modes(state: &FolderState) -> impl Iterator<Item = (&PathBuf, u32)> {
    state.iter().filter_map(
        |(path, entry)| if let StateEntry::Folder(mode) = entry { Some((path, (*mode)?)) } else { None },
    )
}

/// What is judged of a path: of a folder, only that it is there.
fn entry_at(state: &FolderState, path: &PathBuf) -> Option<StateEntry> {
    match state.get(path)? {
        StateEntry::Folder(_) => Some(StateEntry::Folder(Default::default())),
        other => Some(other.clone()),
    }
}

/// The paths that are judged without a reader, and what each holds at each commit that counts.
pub(super) struct Files {
    paths: Vec<PathBuf>,
    pub commits: Vec<Option<Vec<Option<StateEntry>>>>,
    /// At each commit: the modes of the folders that are there at both ends.
    modes: Vec<HashMap<PathBuf, u32>>,
}

impl Files {
    pub fn new(paths: Vec<PathBuf>) -> Self {
        Self { paths, commits: Vec::new(), modes: Vec::new() }
    }

    pub fn add_commit(&mut self, state: &FolderState, ends: [&FolderState; 2], rules: &Rules) {
        let is_halfway =
            self.paths.iter().any(|path| (rules.is_halfway)(state.get(path), ends.map(|end| end.get(path))));
        self.commits
            .push((!is_halfway).then(|| self.paths.iter().map(|path| entry_at(state, path)).collect()));
        let is_kept =
            |path: &PathBuf| ends.iter().all(|end| matches!(end.get(path), Some(StateEntry::Folder(_))));
        self.modes.push(
            folder_modes(state)
                .filter(|(path, _)| is_kept(path))
                .map(|(path, mode)| (path.clone(), mode))
                .collect(),
        );
    }

    pub fn never_change(&self) -> bool {
        self.commits.iter().flatten().all(|contents| Some(contents) == self.commits[0].as_ref())
            && self.modes.iter().flatten().all(|(path, mode)| self.modes[0].get(path) == Some(mode))
    }

    /// Returns what a state holds. Where its files are of different commits, the oldest of those counts.
    pub fn found(&self, state: &FolderState, place: Place) -> Found {
        let mut oldest = self.commits.len() - 1;
        for (index, entry) in self.paths.iter().map(|path| entry_at(state, path)).enumerate() {
            let holds_it =
                |commit: usize| self.commits[commit].as_ref().is_some_and(|entries| entries[index] == entry);
            match place.latest(self.commits.len(), holds_it) {
                Some(latest) => oldest = oldest.min(latest),
                None if entry.is_none() => return Found::Nothing,
                None => return Found::Other,
            }
        }
        for (path, mode) in folder_modes(state).filter(|(path, _)| self.modes[0].contains_key(*path)) {
            match place.latest(self.modes.len(), |commit| self.modes[commit].get(path) == Some(&mode)) {
                Some(latest) => oldest = oldest.min(latest),
                None => return Found::Other,
            }
        }
        Found::Commit(oldest as u32)
    }
}

/// Whether the writer had reported a commit when the fault struck: by printing its line, or the last one by exiting.
pub(super) fn was_reported(index: usize, commits: &[Commit], first: &Case, row: &Observation) -> bool {
    let has_line = index + 1 < commits.len();
    match &row.writer {
        Some(writer) => has_line && commits[index].lines <= writer.lines,
        None => first.exited || (has_line && commits[index].at < first.at),
    }
}

/// `first` is the fault that struck the writer.
pub(super) fn outcome(first: &Case, row: &Observation, spec: &Spec, halfway: &[bool]) -> Outcome {
    let last = spec.commits.len() - 1;
    let writer = row.writer.as_ref();
    match writer {
        Some(writer) if !writer.fired => return Outcome::NotFired,
        Some(writer) if writer.doubt.is_some() => return Outcome::NoAnswer,
        _ => {}
    }
    let held = match row.found {
        Found::Commit(index) => index as usize,
        _ if row.reader.as_ref().is_some_and(|reader| reader.doubt.is_some()) => return Outcome::NoAnswer,
        Found::Other | Found::Gone | Found::Half => return Outcome::Wrong,
        Found::Nothing => return Outcome::Unreadable,
        Found::Lacking | Found::Behind => return Outcome::Lost,
        Found::InDoubt => return Outcome::NoAnswer,
    };

    // With items, only those are owed.
    let owes_states = !spec.has_items();
    if owes_states && held < last && writer.is_some_and(|writer| went_well(writer.ending)) {
        // The writer reported success after a failed call, and its work is not all there, or not all synced.
        if writer.is_some_and(|writer| writer.unsynced.is_some()) { Outcome::Lost } else { Outcome::Wrong }
    } else if row.reader_crashed || writer.is_some_and(|writer| writer.crashed) {
        Outcome::Crash
    } else if owes_states
        && (held + 1..=last).any(|later| !halfway[later] && was_reported(later, &spec.commits, first, row))
    {
        Outcome::Lost
    } else if held == 0 {
        Outcome::Old
    } else {
        Outcome::New
    }
}
