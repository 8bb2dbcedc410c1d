//! A frozen plan, opened.

use scathe_audit::source;
use scathe_damage::Source;
use scathe_engine::Result;
use scathe_evidence::Folder;
use scathe_evidence::durability::{Case, Record, Spec, input};
use scathe_process::SubjectFolder;

use crate::content::Store;
use crate::state::{Disk, Hasher, State};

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
            starting: source(folder, input::TARGET)?,
            written: source(folder, input::WRITTEN)?,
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
            calls.by_ref().take(more as usize).for_each(|call| disk.apply(&call.op));
            disk.state()
        })
    }

    pub fn old(&self) -> State {
        self.start.state()
    }

    pub fn new_state(&self) -> State {
        self.start.after(&self.record, u32::MAX)
    }

    pub fn state(&self, case: &Case) -> State {
        self.start.of_case(&self.record, case)
    }

    pub fn starting_folder(&self) -> SubjectFolder<'_> {
        SubjectFolder {
            name: &self.spec.target.0,
            tree: &self.record.tree,
            content: &*self.starting,
            changes: Vec::new(),
        }
    }

    /// Calls `act` with a state as an executor takes it.
    pub fn with_folder<T>(&self, state: &State, act: impl FnOnce(SubjectFolder) -> T) -> T {
        state.with_changes(&self.record.tree, self.store(), |changes| {
            act(SubjectFolder { changes, ..self.starting_folder() })
        })
    }
}
