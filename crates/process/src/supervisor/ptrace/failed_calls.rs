//! Notes which of a program's system calls the kernel refused. The listener sees calls, but never their results.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::io;
use std::path::Path;

use libc::{EAGAIN, ENOENT};
use rustix::process::{Pid, WaitOptions, waitpid};

use super::tracee::{Stop, Tracee};
use crate::supervisor::call::Call;
use crate::supervisor::spawn::Leader;
use crate::syscalls::{Action, Flags};
use crate::wire::Failures;

/// After so many stops the watch gets a turn.
const STOPS_A_TURN: usize = 256;
const MOST_NAMES: usize = 10_000;

/// Traces one run after another, with their threads and children.
#[derive(Default)]
pub struct FailedCalls {
    /// The latest leader that was set up. A warm worker stays for many runs.
    leader: Option<Pid>,
    /// The call that each thread is in, and the last part of its path.
    calls: HashMap<Tracee, (Action, Option<OsString>)>,
    failures: Failures,
    /// A search along PATH fails in some folders before it succeeds.
    started: BTreeSet<OsString>,
    not_started: BTreeSet<OsString>,
    ran_python: bool,
    missed_something: bool,
}

impl FailedCalls {
    pub fn new() -> Option<Self> {
        Some(Self::default())
    }

    /// What failed since the last call. None unless every call was seen.
    pub fn take(&mut self) -> Option<Failures> {
        let mut failures = std::mem::take(&mut self.failures);
        let started = std::mem::take(&mut self.started);
        failures.not_found.retain(|name| !started.iter().any(|other| other == name.as_str()));
        failures.could_not_execute = !std::mem::take(&mut self.not_started).is_subset(&started);
        failures.ran_python = self.ran_python;
        (!std::mem::take(&mut self.missed_something)).then_some(failures)
    }

    /// Deals with the threads that have stopped, and says whether the leader has exited.
    pub fn serve(&mut self, leader: &Leader) -> io::Result<bool> {
        for _ in 0..STOPS_A_TURN {
            match Tracee::any_waiting() {
                Ok(None) => break,
                Ok(Some((tracee, Stop::Gone))) if tracee.0 == leader.id() => return Ok(true),
                Ok(Some((tracee, Stop::Gone))) => self.reap(tracee)?,
                Ok(Some((tracee, stop))) => {
                    let signal = self.take_in(tracee, stop, leader.id());
                    // It fails only if the thread was killed meanwhile.
                    let _ = tracee.resume(signal);
                }
                Err(error) => self.missed_something |= error.raw_os_error() != Some(libc::ESRCH),
            }
        }
        Ok(false)
    }

    fn reap(&mut self, tracee: Tracee) -> io::Result<()> {
        self.calls.remove(&tracee);
        let reaped = waitpid(Some(tracee.0), WaitOptions::empty())?;
        if let Some(signal) = reaped.and_then(|(_, status)| status.terminating_signal()) {
            self.failures.received.insert(signal);
            self.failures.fatal.insert(signal);
        }
        Ok(())
    }

    /// Returns the signal that the thread is to get, or 0.
    fn take_in(&mut self, tracee: Tracee, stop: Stop, leader: Pid) -> i32 {
        match stop {
            Stop::Signal(libc::SIGTRAP) if self.leader != Some(leader) => {
                self.leader = Some(leader);
                self.calls.clear();
                self.ran_python = false;
                self.missed_something |= tracee.set_up(true).is_err();
            }
            // Each new thread begins with this one.
            Stop::Signal(libc::SIGSTOP) | Stop::Clone | Stop::Exec | Stop::Gone => {}
            Stop::Signal(signal) => {
                self.failures.received.insert(signal);
                return signal;
            }
            Stop::Foreign => self.missed_something = true,
            Stop::Entry(call) => drop(self.calls.insert(tracee, (call.action, name_in(&call)))),
            Stop::Exit(result) => match self.calls.remove(&tracee) {
                Some((action, name)) if (-4095..0).contains(&result) => {
                    self.note_failure(action, name, -result as i32)
                }
                Some((action, Some(name))) => self.note_success(action, name),
                _ => {}
            },
        }
        0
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
