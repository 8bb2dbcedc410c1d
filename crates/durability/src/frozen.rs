//! A frozen plan, opened.

use std::path::Path;

use scathe_damage::Source;
use scathe_engine::Result;
use scathe_engine::open_input;
use scathe_engine::save::save_folder;
use scathe_evidence::Folder;
use scathe_evidence::durability::{Case, Record, Spec, input};
use scathe_process::SubjectFolder;

use crate::content::Store;
use crate::digest::Hasher;
use crate::disk::Disk;
use crate::state::State;

/// All that building a state needs.
pub struct Frozen<'a> {
    pub folder: &'a Folder,
    pub spec: Spec,
    pub record: Record,
    start: Disk,
    starting: Box<dyn Source>,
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
        let start = Disk::new(&record.tree, &spec.target);
        Ok(Self {
            starting: open_input(folder, input::TARGET)?,
            written: open_input(folder, input::WRITTEN)?,
            folder,
            spec,
            record,
            start,
        })
    }

    pub fn store(&self) -> Store<'_> {
        Store { start: &*self.starting, written: &*self.written }
    }

    pub fn hasher(&self) -> Hasher<'_> {
        Hasher::new(&self.record.tree, self.store(), &self.spec.mapped)
    }

    /// The state of each commit.
    pub fn commits(&self) -> impl Iterator<Item = State> {
        let mut disk = self.start.clone();
        let mut calls = self.record.calls.iter();
        let mut applied = 0;
        self.spec.commits.iter().map(move |commit| {
            let more = commit.at.saturating_sub(std::mem::replace(&mut applied, commit.at));
            for call in calls.by_ref().take(more as usize) {
                disk.apply(&call.op);
            }
            disk.state()
        })
    }

    /// The starting state.
    pub fn old(&self) -> State {
        self.start.state()
    }

    /// The state after the writer's last call.
    pub fn new_state(&self) -> State {
        self.start.after_all(&self.record)
    }

    /// The state that a kill or a power cut leaves.
    pub fn state(&self, case: &Case) -> State {
        self.start.after_case(&self.record, case)
    }

    pub fn starting_folder(&self) -> SubjectFolder<'_> {
        SubjectFolder {
            name: &self.spec.target.0,
            tree: &self.record.tree,
            content: &*self.starting,
            changes: Vec::new(),
        }
    }

    /// Writes a state to `out`, which must not exist.
    pub fn save(&self, state: &State, out: &Path) -> Result<()> {
        self.with_folder(state, |folder| save_folder(&folder, &self.folder.sources(), out))
    }

    /// Calls `act` with a state as an executor takes it.
    pub fn with_folder<T>(&self, state: &State, act: impl FnOnce(SubjectFolder) -> T) -> T {
        state.with_changes(&self.record.tree, self.store(), |changes| {
            act(SubjectFolder { changes, ..self.starting_folder() })
        })
    }
}
