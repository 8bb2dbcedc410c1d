//! The window's runs. Each is kept in a slot that its tab named, so that only that tab finds it again after a reload.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hyper::StatusCode;
use serde_json::Value;

use super::anchors::Anchors;
use super::command::Approved;
use super::reply::Refusal;
use super::run::CommandRun;

/// Past this, the run that started first among those that have ended is forgotten.
const MOST_SLOTS: usize = 64;

pub struct Slots {
    executable: PathBuf,
    anchors: Arc<Anchors>,
    /// `None` once the window is closed.
    runs: Mutex<Option<HashMap<String, Arc<CommandRun>>>>,
}

impl Slots {
    pub fn new(executable: PathBuf) -> Self {
        Self { executable, anchors: Arc::default(), runs: Mutex::new(Some(HashMap::new())) }
    }

    pub fn start(&self, slot: &str, command: Approved) -> Result<Arc<CommandRun>, Refusal> {
        let conflict = |why| Refusal::new(StatusCode::CONFLICT, why);
        let mut runs = self.lock();
        let runs = runs.as_mut().ok_or_else(|| conflict("the window is closing"))?;
        if runs.get(slot).is_some_and(|run| run.is_running()) {
            return Err(conflict("the last run here has not ended; wait, or cancel it"));
        }
        if runs.len() >= MOST_SLOTS && !runs.contains_key(slot) {
            let oldest = runs.values().filter(|run| !run.is_running()).map(|run| run.id()).min();
            let oldest = oldest.ok_or_else(|| conflict("there are too many runs; wait for one to end"))?;
            runs.retain(|_, run| run.id() != oldest);
        }
        let run = CommandRun::start(self.executable.clone(), command, self.anchors.clone());
        runs.insert(slot.to_owned(), run.clone());
        Ok(run)
    }

    pub fn get(&self, slot: &str) -> Option<Arc<CommandRun>> {
        self.lock().as_ref()?.get(slot).cloned()
    }

    /// Outlines the runs that have not ended, the oldest first.
    pub fn running(&self) -> Value {
        let runs = self.lock();
        let mut running: Vec<_> = runs.iter().flatten().filter(|(_, run)| run.is_running()).collect();
        running.sort_by_key(|(_, run)| run.id());
        running.into_iter().map(|(slot, run)| run.outline(slot)).collect()
    }

    /// The slot whose run is at work in this folder.
    pub fn writing(&self, folder: &Path) -> Option<String> {
        let runs = self.lock();
        runs.as_ref()?.iter().find(|(_, run)| run.is_writing(folder)).map(|(slot, _)| slot.clone())
    }

    pub fn anchors(&self) -> &Anchors {
        &self.anchors
    }

    /// Ends every run, and lets no other start.
    pub fn close(&self) {
        let runs = self.lock().take().unwrap_or_default();
        // All are cancelled first, so that they wind down at the same time.
        for run in runs.values() {
            run.cancel();
        }
        for run in runs.values() {
            run.stop();
        }
    }

    fn lock(&self) -> MutexGuard<'_, Option<HashMap<String, Arc<CommandRun>>>> {
        self.runs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
