//! Notes which of a program's system calls the kernel refused. The listener sees calls, but never their results.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::io;
use std::ops::Range;
use std::path::Path;

use libc::{EAGAIN, ENOENT};
use rustix::process::{Pid, WaitStatus};

use super::follow::Follower;
use super::tracee::{Stop, Tracee};
use crate::supervisor::call::Call;
use crate::syscalls::{Action, Flags};
use crate::wire::Failures;

/// How many names of missing files are kept for one run.
const MOST_NAMES: usize = 10_000;
/// A call fails by returning its `errno` negated, and the kernel keeps these results for that.
const ERRORS: Range<i64> = -4095..0;

/// Traces one run after another, with their threads and children.
#[derive(Default)]
pub struct FailedCalls {
    /// The latest leader that was set up. A warm worker stays for many runs.
    leader: Option<Pid>,
    /// The call that each thread is in, and the last part of its path.
    calls: HashMap<Tracee, (Action, Option<OsString>)>,
    failures: Failures,
    /// The programs that were started. A search along PATH fails in some folders first, which is then no failure.
    started: BTreeSet<OsString>,
    not_started: BTreeSet<OsString>,
    ran_python: bool,
    missed_something: bool,
}

impl FailedCalls {
    /// Returns what has failed so far, and starts afresh. Returns `None` unless every call was seen.
    pub fn take(&mut self) -> Option<Failures> {
        let mut failures = std::mem::take(&mut self.failures);
        let started = std::mem::take(&mut self.started);
        failures.not_found.retain(|name| !started.iter().any(|other| other == name.as_str()));
        failures.could_not_execute = !std::mem::take(&mut self.not_started).is_subset(&started);
        failures.ran_python = self.ran_python;
        if std::mem::take(&mut self.missed_something) { None } else { Some(failures) }
    }

    pub fn note_stop(&mut self, tracee: Tracee, stop: &Stop) {
        match *stop {
            Stop::Signal(signal) => self.failures.received.insert(signal),
            Stop::Foreign => self.missed_something = true,
            // The path is read now, since a successful exec leaves nothing of the old memory.
            Stop::Entry(ref call) => {
                self.calls.insert(tracee, (call.action, name_in(call)));
            }
            Stop::Exit(result) => match self.calls.remove(&tracee) {
                Some((action, name)) if ERRORS.contains(&result) => {
                    self.note_failure(action, name, -result as i32)
                }
                Some((action, Some(name))) => self.note_success(action, name),
                _ => {}
            },
            Stop::Clone | Stop::Exec | Stop::Gone | Stop::Suspended | Stop::Filtered(_) => {}
        }
    }

    fn note_success(&mut self, action: Action, name: OsString) {
        self.ran_python |=
            Path::new(&name).extension().is_some_and(|extension| extension == "py" || extension == "pyc");
        if matches!(action, Action::Execute(_)) {
            self.started.insert(name);
        }
    }

    fn note_failure(&mut self, action: Action, name: Option<OsString>, errno: i32) {
        self.failures.errors.insert(errno);
        self.failures.could_not_fork |= errno == EAGAIN && matches!(action, Action::StartTask(_));
        let Some(name) = name else { return };
        if matches!(action, Action::Execute(_)) {
            self.not_started.insert(name);
        } else if errno == ENOENT && self.failures.not_found.len() < MOST_NAMES {
            self.failures.not_found.insert(name.to_string_lossy().into_owned());
        }
    }
}

impl Follower for FailedCalls {
    fn take_in(&mut self, tracee: Tracee, stop: Stop, leader: Pid) -> io::Result<i32> {
        // A process that asked to be traced gets this when its program is loaded.
        if matches!(stop, Stop::Signal(libc::SIGTRAP)) && self.leader != Some(leader) {
            self.leader = Some(leader);
            self.calls.clear();
            self.ran_python = false;
            self.missed_something |= tracee.set_up(true).is_err();
            return Ok(0);
        }
        self.note_stop(tracee, &stop);
        Ok(match stop {
            // Each new thread begins with SIGSTOP, which it must not be given.
            Stop::Signal(signal) if signal != libc::SIGSTOP => signal,
            _ => 0,
        })
    }

    fn note_end(&mut self, tracee: Tracee, status: WaitStatus) {
        self.calls.remove(&tracee);
        // SIGKILL ends a thread without a stop, and so shows only here.
        if let Some(signal) = status.terminating_signal() {
            self.failures.received.insert(signal);
            self.failures.fatal.insert(signal);
        }
    }

    fn note_miss(&mut self) {
        self.missed_something = true;
    }
}

/// Returns the last part of a call's path, if it is a call by which programs and libraries are looked for.
fn name_in(call: &Call) -> Option<OsString> {
    let (Action::Execute(path)
    | Action::Stat { path: Some(path), .. }
    | Action::CheckAccess(path)
    | Action::Open { path, flags: Flags::In(_) }) = call.action
    else {
        return None;
    };
    Some(Path::new(&call.text(path.text).ok()?).file_name()?.to_owned())
}
