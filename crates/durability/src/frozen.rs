//! A frozen plan, opened.

use std::path::Path;

use scathe_damage::Source;
use scathe_engine::Result;
use scathe_engine::open_input;
use scathe_engine::save::save_folder;
use scathe_evidence::durability::{Call, Case, Commit, Record, Spec, input};
use scathe_evidence::{At, Folder};

use crate::disk::Disk;
use crate::listing::Listing;
use crate::start::{Start, Store};
use crate::state::State;

/// All that building a state needs.
pub struct Frozen<'a> {
    pub folder: &'a Folder,
    pub spec: Spec,
    pub record: Record,
    pub start: Start,
    written: Box<dyn Source>,
}

impl<'a> Frozen<'a> {
    pub fn open(folder: &'a Folder) -> Result<Self> {
        let spec: Spec = folder.spec()?;
        if !spec.target.is_file_name() || !(2..=Spec::MOST_COMMITS).contains(&spec.commits.len()) {
            return Err(folder
                .invalid("plan.json", "has no name for its folder, or no start and end")
                .into());
        }
        let record = Record::read(folder)?;
        let recorded_at = folder.origin()?.recorded_at.unwrap_or_else(crate::recording::seconds_now);
        let start = Start::new(
            spec.target.clone(),
            record.tree.clone(),
            open_input(folder, input::TARGET)?,
            recorded_at,
        );
        Ok(Self { written: open_input(folder, input::WRITTEN)?, folder, spec, record, start })
    }

    pub fn store(&self) -> Store<'_> {
        Store { start: &self.start, written: &*self.written }
    }

    pub fn list(&self, state: &State) -> Result<Listing> {
        Ok(Listing::of(state, self.store(), &self.spec.mapped).at(self.folder.path())?)
    }

    /// The state of each commit.
    pub fn commits(&self) -> impl Iterator<Item = State> {
        states_of(&self.spec.commits, &self.start.disk, &self.record.calls)
    }

    /// The state after the writer's last call.
    pub fn new_state(&self) -> State {
        self.start.disk.after(&self.record.calls).state()
    }

    /// The state that a kill or a power cut leaves, be it the first or a second.
    pub fn state(&self, case: &Case) -> State {
        start_of(&self.record, &self.start.disk, case).after_case(self.record.calls_of(case), case).state()
    }

    /// Writes a state to `out`, which must not exist.
    pub fn save(&self, state: &State, store: Store, out: &Path) -> Result<()> {
        store.with_folder(state, |folder| save_folder(&folder, &self.folder.sources(), out))
    }
}

/// Returns the disk on which a case's calls begin. For a second crash, that is what the first one left.
pub fn start_of(record: &Record, start: &Disk, case: &Case) -> Disk {
    match record.recovery_of(case) {
        Some(recovery) => start.after_case(&record.calls, &recovery.first),
        None => start.clone(),
    }
}

/// Returns the state of each commit.
pub fn states_of<'a>(
    commits: &'a [Commit],
    start: &Disk,
    calls: &'a [Call],
) -> impl Iterator<Item = State> + use<'a> {
    let mut disk = start.clone();
    let mut calls = calls.iter();
    let mut applied = 0;
    commits.iter().map(move |commit| {
        let more = commit.at.saturating_sub(std::mem::replace(&mut applied, commit.at));
        for call in calls.by_ref().take(more as usize) {
            disk.apply(&call.op);
        }
        disk.state()
    })
}
