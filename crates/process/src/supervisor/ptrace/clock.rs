//! Shows a reader an earlier time, so that a clock in its output shows without a wait for the next second.

use std::collections::HashMap;
use std::io;
use std::mem::offset_of;
use std::time::{Duration, Instant, SystemTime};

use libc::{CLOCK_REALTIME, CLOCK_REALTIME_COARSE, CLOCK_TAI, stat, statx};
use rustix::process::{WaitOptions, waitpid};

use super::tracee::{Stop, Tracee};
use crate::supervisor::call::Call;
use crate::supervisor::spawn::Leader;
use crate::syscalls::{Action, StatRecord};

/// Backwards, since a deadline that was worked out from a later time would be waited for.
const SHIFT_SECONDS: u64 = 3661;
/// After so many stops the watch gets a turn.
const STOPS_A_TURN: usize = 256;

const STAT_TIMES: &[usize] =
    &[offset_of!(stat, st_atime), offset_of!(stat, st_mtime), offset_of!(stat, st_ctime)];
const STATX_TIMES: &[usize] = &[
    offset_of!(statx, stx_atime),
    offset_of!(statx, stx_btime),
    offset_of!(statx, stx_ctime),
    offset_of!(statx, stx_mtime),
];

/// Traces one run, with its threads and children.
pub struct ShiftedClock {
    deadline: Instant,
    /// Times from this second on are shifted. Earlier ones are those of old files.
    since: u64,
    has_started: bool,
    missed_something: bool,
    calls: HashMap<Tracee, Call>,
}

impl ShiftedClock {
    /// The run is given up after `within`.
    pub fn new(within: Duration) -> Option<Self> {
        let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).ok()?;
        Some(Self {
            deadline: Instant::now() + within,
            since: now.as_secs().checked_sub(2)?,
            has_started: false,
            missed_something: false,
            calls: HashMap::new(),
        })
    }

    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// Whether every time that the reader asked for was shifted.
    pub fn saw_everything(&self) -> bool {
        self.has_started && !self.missed_something
    }

    /// Deals with the threads that have stopped, and says whether the leader has exited.
    pub fn serve(&mut self, leader: &Leader) -> io::Result<bool> {
        for _ in 0..STOPS_A_TURN {
            match Tracee::any_waiting() {
                Ok(None) => break,
                Ok(Some((tracee, Stop::Gone))) if tracee.0 == leader.id() => return Ok(true),
                Ok(Some((tracee, Stop::Gone))) => drop(waitpid(Some(tracee.0), WaitOptions::empty())?),
                Ok(Some((tracee, stop))) => {
                    let signal = self.take_in(tracee, stop);
                    self.missed_something |= signal.as_ref().is_err_and(|error| !was_killed(error));
                    // It fails only if the thread was killed meanwhile.
                    let _ = tracee.resume(signal.unwrap_or(0));
                }
                Err(error) => self.missed_something |= !was_killed(&error),
            }
        }
        Ok(false)
    }

    /// Returns the signal that the thread is to get, or 0.
    fn take_in(&mut self, tracee: Tracee, stop: Stop) -> io::Result<i32> {
        match stop {
            Stop::Signal(libc::SIGTRAP) if !self.has_started => {
                self.has_started = true;
                tracee.set_up(true)?;
                hide_vdso(tracee)?;
            }
            // Each new thread begins with this one.
            Stop::Signal(libc::SIGSTOP) | Stop::Clone | Stop::Gone => {}
            Stop::Signal(signal) => return Ok(signal),
            Stop::Exec => hide_vdso(tracee)?,
            Stop::Foreign => self.missed_something = true,
            Stop::Entry(call) => drop(self.calls.insert(tracee, call)),
            Stop::Exit(result) => {
                if let Some(call) = self.calls.remove(&tracee).filter(|_| result >= 0) {
                    self.shift(tracee, &call, result)?;
                }
            }
        }
        Ok(0)
    }

    /// Moves back the times that a call has just answered with.
    fn shift(&self, tracee: Tracee, call: &Call, result: i64) -> io::Result<()> {
        // The argument that points to the answer, and the offsets at which that has seconds.
        let (answer, offsets): (_, &[usize]) = match call.action {
            Action::TellTime { clock: Some(clock), .. } if !is_time_of_day(call.arguments[clock] as i32) => {
                return Ok(());
            }
            Action::TellTime { answer, returns_seconds, .. } => {
                if returns_seconds {
                    tracee.set_result(result - SHIFT_SECONDS as i64)?;
                }
                (answer, &[0])
            }
            // A file that was just made tells the time too.
            Action::Stat { answer, record: StatRecord::Stat, .. } => (answer, STAT_TIMES),
            Action::Stat { answer, record: StatRecord::Statx, .. } => (answer, STATX_TIMES),
            _ => return Ok(()),
        };

        let answer = call.arguments[answer];
        // `time` and `gettimeofday` take a null pointer.
        if answer == 0 {
            return Ok(());
        }
        for &offset in offsets {
            let address = answer + offset as u64;
            let seconds = call.memory.number_at(address)?;
            if seconds >= self.since {
                call.memory.write(address, &seconds.saturating_sub(SHIFT_SECONDS).to_ne_bytes())?;
            }
        }
        Ok(())
    }
}

fn is_time_of_day(clock: libc::clockid_t) -> bool {
    matches!(clock, CLOCK_REALTIME | CLOCK_REALTIME_COARSE | CLOCK_TAI)
}

/// Programs read the time without a system call, through code that the kernel lends them: the vDSO. Its address
/// is in a list on a new program's stack, after the arguments and the environment.
fn hide_vdso(tracee: Tracee) -> io::Result<()> {
    const WORD: u64 = 8;
    let memory = tracee.memory();
    let stack = tracee.stack_pointer()?;
    let mut address = stack + (memory.number_at(stack)? + 2) * WORD;
    while memory.number_at(address)? != 0 {
        address += WORD;
    }
    address += WORD;
    loop {
        match memory.number_at(address)? {
            libc::AT_NULL => return Ok(()),
            libc::AT_SYSINFO_EHDR => return memory.write(address, &libc::AT_IGNORE.to_ne_bytes()).map(drop),
            _ => address += 2 * WORD,
        }
    }
}

fn was_killed(error: &io::Error) -> bool {
    error.raw_os_error() == Some(libc::ESRCH)
}
