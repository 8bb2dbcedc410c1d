//! The hash of each plan that this window froze. `verify` needs one that does not come from the folder.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use scathe_evidence::Sha256;

#[derive(Default)]
pub struct Anchors(Mutex<HashMap<PathBuf, Sha256>>);

impl Anchors {
    pub fn note(&self, folder: &Path, plan: Sha256) {
        self.lock().extend(folder.canonicalize().map(|real| (real, plan)));
    }

    pub fn of(&self, folder: &Path) -> Option<Sha256> {
        self.lock().get(&folder.canonicalize().ok()?).copied()
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<PathBuf, Sha256>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
