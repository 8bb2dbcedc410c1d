//! The window's runs. Each screen has a slot that keeps its latest one, so that a reloaded page finds it again.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hyper::StatusCode;

use super::command::Approved;
use super::reply::Refusal;
use super::run::Run;

const MOST_SLOTS: usize = 64;

pub struct Slots {
    executable: PathBuf,
    /// `None` once the window is closed.
    runs: Mutex<Option<HashMap<String, Arc<Run>>>>,
}

impl Slots {
    pub fn new(executable: PathBuf) -> Self {
        Self { executable, runs: Mutex::new(Some(HashMap::new())) }
    }

    pub fn start(&self, slot: &str, command: Approved) -> Result<Arc<Run>, Refusal> {
        let conflict = |why| Refusal::new(StatusCode::CONFLICT, why);
        let mut runs = self.lock();
        let runs = runs.as_mut().ok_or_else(|| conflict("the window is closing"))?;
        match runs.get(slot) {
            Some(run) if run.is_running() => {
                Err(conflict("the last run here has not ended; wait, or cancel it"))
            }
            None if runs.len() >= MOST_SLOTS => Err(conflict("there are too many runs; restart the window")),
            _ => {
                let run = Run::start(self.executable.clone(), command);
                runs.insert(slot.to_owned(), run.clone());
                Ok(run)
            }
        }
    }

    pub fn get(&self, slot: &str) -> Option<Arc<Run>> {
        self.lock().as_ref()?.get(slot).cloned()
    }

    /// Ends every run, and lets no other start.
    pub fn close(&self) {
        let runs = self.lock().take().unwrap_or_default();
        runs.values().for_each(|run| run.cancel());
        runs.values().for_each(|run| run.stop());
    }

    fn lock(&self) -> MutexGuard<'_, Option<HashMap<String, Arc<Run>>>> {
        self.runs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
