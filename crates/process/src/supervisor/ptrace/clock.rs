//! Shows a reader an earlier time, so that a clock in its output shows without a wait for the next second.

use std::collections::HashMap;
use std::io;
use std::mem::offset_of;
use std::time::{Duration, Instant, SystemTime};

use libc::{CLOCK_REALTIME, CLOCK_REALTIME_COARSE, CLOCK_TAI, stat, statx};
use rustix::process::Pid;

use super::follow::Follower;
use super::tracee::{Stop, Tracee};
use crate::supervisor::call::Call;
use crate::syscalls::{Action, StatRecord};

/// An hour, a minute and a second, so that each part of a printed time changes. The shift is backwards, since a
/// deadline that was worked out from a later time would be waited for.
const SHIFT_SECONDS: u64 = 3661;

/// A file's time is taken from a coarse clock, so a new file may seem a little older than the run.
const SLACK_SECONDS: u64 = 2;

/// Where the records of `stat` and `statx` have the seconds of a time.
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
    /// The call that each thread is in.
    calls: HashMap<Tracee, Call>,
}

impl ShiftedClock {
    /// The run is given up after `within`. Only on x86-64 is it known that every way to tell the time is covered.
    pub fn new(within: Duration) -> Option<Self> {
        if !cfg!(target_arch = "x86_64") {
            return None;
        }
        let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).ok()?;
        Some(Self {
            deadline: Instant::now() + within,
            since: now.as_secs().checked_sub(SLACK_SECONDS)?,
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

impl Follower for ShiftedClock {
    fn take_in(&mut self, tracee: Tracee, stop: Stop, _: Pid) -> io::Result<i32> {
        match stop {
            // A process that asked to be traced gets this when its program is loaded.
            Stop::Signal(libc::SIGTRAP) if !self.has_started => {
                self.has_started = true;
                tracee.set_up(true)?;
                hide_vdso(tracee)?;
            }
            // Each new thread begins with SIGSTOP, which it must not be given.
            Stop::Signal(libc::SIGSTOP) | Stop::Clone | Stop::Gone | Stop::Suspended | Stop::Filtered(_) => {}
            Stop::Signal(signal) => return Ok(signal),
            Stop::Exec => hide_vdso(tracee)?,
            Stop::Foreign => self.missed_something = true,
            Stop::Entry(call) => {
                self.calls.insert(tracee, call);
            }
            Stop::Exit(result) => {
                if let Some(call) = self.calls.remove(&tracee)
                    && result >= 0
                {
                    self.shift(tracee, &call, result)?;
                }
            }
        }
        Ok(0)
    }

    fn note_miss(&mut self) {
        self.missed_something = true;
    }
}

fn is_time_of_day(clock: libc::clockid_t) -> bool {
    matches!(clock, CLOCK_REALTIME | CLOCK_REALTIME_COARSE | CLOCK_TAI)
}

/// Has a program that was just loaded ask for the time by system calls.
///
/// It would otherwise use code that the kernel lends it, the vDSO, whose address it finds in the auxiliary vector.
fn hide_vdso(tracee: Tracee) -> io::Result<()> {
    const WORD: u64 = 8;
    let memory = tracee.memory();
    let stack = tracee.stack_pointer()?;

    // The stack begins with the number of arguments. The pointers to them follow, and then those to the environment.
    // Each of the two lists ends in null.
    let mut address = stack + (memory.number_at(stack)? + 2) * WORD;
    while memory.number_at(address)? != 0 {
        address += WORD;
    }
    address += WORD;

    // The auxiliary vector comes next, as pairs of a key and a value.
    loop {
        match memory.number_at(address)? {
            libc::AT_NULL => return Ok(()),
            libc::AT_SYSINFO_EHDR => return memory.write(address, &libc::AT_IGNORE.to_ne_bytes()).map(drop),
            _ => address += 2 * WORD,
        }
    }
}
