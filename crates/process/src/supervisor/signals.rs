//! The supervisor's signals. They are blocked and read from a descriptor, so that no handler ever runs.
#![expect(unsafe_code, reason = "setting a signal's action has no safe wrapper")]

use std::fs::File;
use std::io::{self, Read};
use std::mem::offset_of;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use nix::sys::signal::Signal::{self, SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGPIPE, SIGTERM, SIGTSTP, SIGXFSZ};
use nix::sys::signal::{SigHandler, SigSet, signal};
use nix::sys::signalfd::{SfdFlags, SignalFd, siginfo};

/// The signals that are read. The last two are here only so that a failed write returns an error.
const TAKEN: [Signal; 8] = [SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGTERM, SIGTSTP, SIGPIPE, SIGXFSZ];

/// The descriptor gives one record for each signal, and that begins with the signal's number.
const RECORD_BYTES: usize = size_of::<siginfo>();
const _: () = assert!(offset_of!(siginfo, ssi_signo) == 0);

/// A descriptor that is readable while a signal waits, and what the signals so far have asked for.
///
/// A child's end is one of them. A pidfd would tell that too, but needs Linux 5.3, which many clusters lack.
pub struct Signals {
    queue: File,
    /// Whether the supervisor was told to stop.
    pub terminated: bool,
    /// Whether SIGTSTP came since this was last cleared.
    pub suspending: bool,
    /// Whether SIGCONT came since this was last cleared.
    pub continued: bool,
}

impl Signals {
    /// Blocks the signals. Call it before any thread starts, since threads inherit the mask.
    pub fn take_over() -> io::Result<Self> {
        let taken = SigSet::from_iter(TAKEN);
        taken.thread_block()?;

        // Readers would inherit a signal that is ignored, be it by Rust or by scathe's own parent.
        for taken in TAKEN {
            // SAFETY: the default action runs none of our code, and the old handler is dropped without being called.
            unsafe { signal(taken, SigHandler::SigDfl) }?;
        }

        let queue = SignalFd::with_flags(&taken, SfdFlags::SFD_CLOEXEC | SfdFlags::SFD_NONBLOCK)?;
        Ok(Self {
            queue: OwnedFd::from(queue).into(),
            terminated: false,
            suspending: false,
            continued: false,
        })
    }

    /// Takes note of every signal that waits.
    pub fn collect(&mut self) -> io::Result<()> {
        // One read takes them all. `SignalFd::read_signal` would cost a call for each, and one to learn of the end.
        let mut records = [0; RECORD_BYTES * TAKEN.len()];
        let len = match self.queue.read(&mut records) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => 0,
            read => read?,
        };
        for number in records[..len].chunks(RECORD_BYTES).filter_map(<[u8]>::first_chunk) {
            match Signal::try_from(i32::from_ne_bytes(*number)) {
                Ok(SIGHUP | SIGINT | SIGTERM) => self.terminated = true,
                Ok(SIGTSTP) => self.suspending = true,
                Ok(SIGCONT) => self.continued = true,
                _ => {}
            }
        }
        Ok(())
    }
}

impl AsFd for Signals {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.queue.as_fd()
    }
}
