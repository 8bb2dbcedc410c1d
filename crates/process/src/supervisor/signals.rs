//! The supervisor's signals. They are blocked and read from a descriptor, so that no handler ever runs.
#![expect(unsafe_code, reason = "rustix has neither signal masks nor signalfd")]

use std::fs::File;
use std::io::{self, Read};
use std::mem::{MaybeUninit, offset_of};
use std::os::fd::{AsFd, BorrowedFd, FromRawFd};
use std::ptr::null_mut;

use libc::{SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGPIPE, SIGTERM, SIGTSTP, SIGXFSZ, c_int, sigset_t};

/// The last two are here only so that a failed write returns an error.
const TAKEN: [c_int; 8] = [SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGTERM, SIGTSTP, SIGPIPE, SIGXFSZ];

const RECORD: usize = size_of::<libc::signalfd_siginfo>();
const _: () = assert!(offset_of!(libc::signalfd_siginfo, ssi_signo) == 0);

/// Readable when a signal waits. A child's end is one of them; a pidfd would need Linux 5.3, which many
/// clusters lack.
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
    /// Call it before any thread starts, since threads inherit the mask.
    pub fn take_over() -> io::Result<Self> {
        let taken = set_of(&TAKEN);
        // SAFETY: the set is initialised, the default action runs no code, and the descriptor is a new one.
        let queue = unsafe {
            libc::pthread_sigmask(libc::SIG_BLOCK, &taken, null_mut());
            // Readers would inherit a signal that is ignored, be it by Rust or by scathe's own parent.
            TAKEN.into_iter().for_each(|signal| _ = libc::signal(signal, libc::SIG_DFL));
            match libc::signalfd(-1, &taken, libc::SFD_CLOEXEC | libc::SFD_NONBLOCK) {
                -1 => return Err(io::Error::last_os_error()),
                queue => File::from_raw_fd(queue),
            }
        };
        Ok(Self { queue, terminated: false, suspending: false, continued: false })
    }

    /// Takes note of all that wait.
    pub fn collect(&mut self) -> io::Result<()> {
        let mut records = [0; RECORD * TAKEN.len()];
        let len = match self.queue.read(&mut records) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => 0,
            read => read?,
        };
        for number in records[..len].chunks(RECORD).filter_map(<[u8]>::first_chunk) {
            match c_int::from_ne_bytes(*number) {
                SIGHUP | SIGINT | SIGTERM => self.terminated = true,
                SIGTSTP => self.suspending = true,
                SIGCONT => self.continued = true,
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

pub fn set_of(signals: &[c_int]) -> sigset_t {
    let mut set = MaybeUninit::zeroed();
    // SAFETY: `sigemptyset` initialises the set.
    unsafe {
        libc::sigemptyset(set.as_mut_ptr());
        signals.iter().for_each(|&signal| _ = libc::sigaddset(set.as_mut_ptr(), signal));
        set.assume_init()
    }
}
