//! The loop that follows a run from stop to stop, with all its threads and children.

use std::io;

use rustix::process::{Pid, WaitOptions, WaitStatus, waitpid};

use super::tracee::{Stop, Tracee};
use crate::supervisor::spawn::Leader;

/// After so many stops the watch gets a turn, so that a busy run still meets its limits.
pub const STOPS_A_TURN: usize = 256;

/// Something that looks at every call of a run.
pub trait Follower {
    /// Deals with one stop, and returns the signal that the thread is to get, or 0.
    fn take_in(&mut self, tracee: Tracee, stop: Stop, leader: Pid) -> io::Result<i32>;

    /// Takes note of the end of a thread other than the leader.
    fn note_end(&mut self, _tracee: Tracee, _status: WaitStatus) {}

    /// Takes note that a stop could not be dealt with.
    fn note_miss(&mut self);

    /// Deals with the threads that have stopped, and returns whether the leader has exited.
    fn serve(&mut self, leader: &Leader) -> io::Result<bool> {
        for _ in 0..STOPS_A_TURN {
            let served = match Tracee::any_waiting() {
                Ok(None) => break,
                // The leader stays unreaped, so that its id still names its group.
                Ok(Some((tracee, Stop::Gone))) if tracee.0 == leader.id() => return Ok(true),
                Ok(Some((tracee, Stop::Gone))) => {
                    if let Some((_, status)) = waitpid(Some(tracee.0), WaitOptions::empty())? {
                        self.note_end(tracee, status);
                    }
                    Ok(())
                }
                Ok(Some((tracee, stop))) => {
                    let signal = self.take_in(tracee, stop, leader.id());
                    // It fails only if the thread was killed meanwhile.
                    let _ = tracee.resume(*signal.as_ref().unwrap_or(&0));
                    signal.map(drop)
                }
                Err(error) => Err(error),
            };
            // A thread that was killed makes no more calls, so nothing of it is missed.
            if served.is_err_and(|error| error.raw_os_error() != Some(libc::ESRCH)) {
                self.note_miss();
            }
        }
        Ok(false)
    }
}
