//! Holds a server's calls back while its client is busy.
//!
//! A server that replies and then syncs is usually done before its client has printed the acknowledgement. The record
//! must have the other order, which a slow disk gives.

use std::path::Path;
use std::time::{Duration, Instant};

use rustix::process::Pid;

use crate::supervisor::core_wait::has_thread_in;
use crate::supervisor::descendants::with_descendants;

const LONGEST_HOLD: Duration = Duration::from_millis(500);
/// A client that outlasts this many holds never rests, and is no longer waited for.
const MOST_OUTLASTED: u32 = 4;
/// An event loop that waits longer is taken to wait for the server.
const LONGEST_TIMER_MS: u64 = 100;

/// The client of a server that is recorded.
pub struct Client {
    leader: Pid,
    held_since: Option<Instant>,
    outlasted: u32,
    /// The same count for a client that sleeps, which may do so between a reply and its line.
    overslept: u32,
}

impl Client {
    pub fn new(leader: Pid) -> Self {
        Self { leader, held_since: None, outlasted: 0, overslept: 0 }
    }

    /// Returns which of the waiting threads may go on: the client's first, and the server's once the client rests.
    pub fn next(&mut self, mut waiting: impl ExactSizeIterator<Item = Pid>) -> Option<usize> {
        if waiting.len() == 0 {
            self.held_since = None;
            return None;
        }
        let processes = with_descendants(vec![self.leader]);
        let is_own =
            |thread| processes.iter().any(|id| Path::new(&format!("/proc/{id}/task/{thread}")).exists());
        if let Some(own) = waiting.position(is_own) {
            return Some(own);
        }

        // Its exit acknowledges too, and has yet to be noted. A child that ends or starts meanwhile may wake another.
        let is_busy = has_thread_in("Z", self.leader)
            || processes.iter().any(|&process| has_just_ended(process))
            || processes.iter().any(|&process| has_thread_in("RDt", process))
            || with_descendants(vec![self.leader]) != processes
            || processes.iter().rev().any(|&process| has_thread_in("RDt", process));
        let missed = if is_busy {
            Some(&mut self.outlasted)
        } else {
            processes.iter().any(|&process| is_asleep(process)).then_some(&mut self.overslept)
        };
        if let Some(missed @ ..MOST_OUTLASTED) = missed {
            if self.held_since.get_or_insert_with(Instant::now).elapsed() < LONGEST_HOLD {
                return None;
            }
            *missed += 1;
        }
        self.held_since = None;
        Some(0)
    }

    pub fn is_waited_for(&self) -> bool {
        self.held_since.is_some()
    }
}

/// Whether a process has ended, and its parent cannot know that yet: its tracer is told first.
fn has_just_ended(process: Pid) -> bool {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    status.contains("\nState:\tZ") && !status.contains("\nTracerPid:\t0\n")
}

/// Whether a process's first thread waits for nothing but the clock, or in an event loop for a timer that is near.
fn is_asleep(process: Pid) -> bool {
    let call = std::fs::read_to_string(format!("/proc/{process}/syscall")).unwrap_or_default();
    let mut words = call.split(' ');
    let timeout_argument = match words.next().and_then(|number| number.parse().ok()) {
        Some(libc::SYS_nanosleep | libc::SYS_clock_nanosleep) => return true,
        Some(libc::SYS_epoll_pwait) => 3,
        #[cfg(target_arch = "x86_64")]
        Some(libc::SYS_epoll_wait) => 3,
        #[cfg(target_arch = "x86_64")]
        Some(libc::SYS_poll) => 2,
        _ => return false,
    };
    let timeout =
        words.nth(timeout_argument).and_then(|word| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok());
    timeout.is_some_and(|milliseconds| milliseconds <= LONGEST_TIMER_MS)
}
