//! Draws a sync out while the program's other threads have work, as a slow disk does.
//!
//! It is made after the lines and replies of threads that do not wait for it. Writes that come once it has begun are
//! made after it, and before it returns, so that it does not save them.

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

type Waiting = VecDeque<(Tracee, Call)>;

#[derive(Default)]
pub struct LateSyncs {
    held_since: Option<Instant>,
    /// The threads whose sync has been made, and when.
    pub returning: VecDeque<(Tracee, Instant)>,
    outlasted: u32,
}

impl LateSyncs {
    /// Returns which of the waiting calls may go on, when it is the turn of the `sync`. The `other` leaves the disk alone.
    pub fn next(&mut self, waiting: &Waiting, sync: usize, other: Option<usize>) -> Option<usize> {
        let since = *self.held_since.get_or_insert_with(Instant::now);
        if self.holds(since, other.is_some(), waiting) {
            return other;
        }
        self.held_since = None;
        Some(sync)
    }

    /// Returns a thread that may now come back from its sync.
    pub fn next_to_return(&mut self, waiting: &Waiting) -> Option<Tracee> {
        let &(tracee, since) = self.returning.front()?;
        if self.holds(since, false, waiting) {
            return None;
        }
        self.returning.pop_front();
        Some(tracee)
    }

    fn holds(&mut self, since: Instant, has_call: bool, waiting: &Waiting) -> bool {
        let is_at_work = || {
            let held = || waiting.iter().map(|held| held.0).chain(self.returning.iter().map(|held| held.0));
            let mut awake =
                with_descendants(children()).into_iter().flat_map(|process| threads_in("RDt", process));
            awake.any(|thread| held().all(|tracee| tracee.0 != thread))
        };
        // One thread may wake another while they are looked at.
        let is_busy = self.outlasted < MOST_OUTLASTED && (has_call || is_at_work() || is_at_work());
        let is_over = since.elapsed() >= LONGEST_HOLD;
        self.outlasted += u32::from(is_busy && is_over);
        is_busy && !is_over
    }
}

pub fn is_sync(call: &Call) -> bool {
    matches!(call.action, Action::Sync { .. } | Action::SyncMap { .. } | Action::SyncAll { .. })
}
