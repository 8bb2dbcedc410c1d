//! Holds a sync back while the program's other threads have work, as a slow disk does.
//!
//! A thread that reports success and does not wait for the sync then comes first in the record.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::supervisor::call::Call;
use crate::supervisor::core_wait::threads_in;
use crate::supervisor::descendants::{children, with_descendants};
use crate::supervisor::ptrace::Tracee;
use crate::syscalls::Action;

const LONGEST_HOLD: Duration = Duration::from_millis(100);
/// A program that outlasts this many holds never rests, and its syncs are no longer held.
const MOST_OUTLASTED: u32 = 10;

#[derive(Default)]
pub struct LateSyncs {
    held_since: Option<Instant>,
    outlasted: u32,
}

impl LateSyncs {
    /// Returns which of the waiting calls may go on, when it is the turn of `next`.
    pub fn next(&mut self, waiting: &VecDeque<(Tracee, Call)>, next: usize) -> Option<usize> {
        if !is_sync(&waiting.get(next)?.1) || self.outlasted == MOST_OUTLASTED {
            return Some(next);
        }
        let is_at_work = || {
            let mut awake =
                with_descendants(children()).into_iter().flat_map(|process| threads_in("RDt", process));
            awake.any(|thread| waiting.iter().all(|(tracee, _)| tracee.0 != thread))
        };
        let other = waiting.iter().position(|(_, call)| !is_sync(call));
        // One thread may wake another while they are looked at.
        if other.is_some() || is_at_work() || is_at_work() {
            if self.held_since.get_or_insert_with(Instant::now).elapsed() < LONGEST_HOLD {
                return other;
            }
            self.outlasted += 1;
        }
        self.held_since = None;
        Some(next)
    }
}

pub fn is_sync(call: &Call) -> bool {
    matches!(call.action, Action::Sync { .. } | Action::SyncMap { .. } | Action::SyncAll { .. })
}
