//! Tells a program that was killed from outside from one that killed itself, by listening for the signals it sends.
#![expect(unsafe_code, reason = "rustix cannot pass a third argument to `kill`")]

use libc::{SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, c_long};
use rustix::process::Pid;
use serde::{Deserialize, Serialize};

use super::seccomp::{Call, Watched, When};

/// Signals that no fault raises, so that somebody must have sent them.
const SENT: &[u32] = &[
    SIGHUP as u32,
    SIGINT as u32,
    SIGQUIT as u32,
    SIGKILL as u32,
    SIGUSR1 as u32,
    SIGUSR2 as u32,
    SIGTERM as u32,
];

/// The calls that send a signal, each with the argument that holds it.
const CALLS: [(c_long, usize); 6] = [
    (libc::SYS_kill, 1),
    (libc::SYS_tkill, 1),
    (libc::SYS_tgkill, 2),
    (libc::SYS_rt_sigqueueinfo, 1),
    (libc::SYS_rt_tgsigqueueinfo, 2),
    (libc::SYS_pidfd_send_signal, 1),
];

/// The supervisor kills after every case, and must not wait for its own listener. So it passes this as a third
/// argument, which the filter sees and `kill` ignores.
const OWN_MARK: u32 = 0x5CA7_4E00;

/// A set of the signals that somebody must have sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SentSignals(u32);

impl SentSignals {
    /// A signal of another sort is left out.
    pub fn insert(&mut self, signal: i32) {
        if SENT.contains(&(signal as u32)) {
            self.0 |= 1 << signal;
        }
    }

    /// Takes in a call, and says whether it sends a signal.
    pub fn note(&mut self, call: &Call) -> bool {
        let Some(&(_, argument)) = CALLS.iter().find(|(number, _)| *number == call.number) else {
            return false;
        };
        self.insert(call.arguments[argument] as i32);
        true
    }

    /// Whether a signal came from outside, if these are all that the program sent.
    pub fn is_foreign(self, signal: i32) -> bool {
        SENT.contains(&(signal as u32)) && self.0 & (1 << signal) == 0
    }

    /// Whether any of `received` came from outside.
    pub fn has_foreign(self, received: Self) -> bool {
        received.0 & !self.0 != 0
    }
}

/// The calls to listen for.
pub fn watched() -> impl Iterator<Item = Watched> {
    let own = Watched { number: libc::SYS_kill, when: When::NeverWith { argument: 2, value: OWN_MARK } };
    let sending =
        CALLS.map(|(number, argument)| Watched { number, when: When::OneOf { argument, values: SENT } });
    std::iter::once(own).chain(sending)
}

/// Sends SIGKILL to a child, and says whether that worked.
pub fn kill_process(child: Pid) -> bool {
    kill(child.as_raw_pid())
}

/// The same for the group that a child leads.
pub fn kill_group(leader: Pid) -> bool {
    kill(-leader.as_raw_pid())
}

fn kill(target: i32) -> bool {
    // SAFETY: the arguments are numbers.
    unsafe {
        libc::syscall(libc::SYS_kill, c_long::from(target), c_long::from(SIGKILL), OWN_MARK as c_long) == 0
    }
}
