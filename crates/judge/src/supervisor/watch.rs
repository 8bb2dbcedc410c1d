//! Waits on a running case: for its end, its deadline, its memory, and for scathe going away.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::Child;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
use scathe_evidence::{Ending, Limits, Memory};
use signal_hook::consts::{SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGKILL, SIGTERM, SIGTSTP, SIGXFSZ};

use super::descendants;
use crate::wire::Ran;

/// A process can touch only some tens of megabytes in this time.
const SAMPLE_MEMORY_EVERY: Duration = Duration::from_millis(20);

/// A scheduler signals a job's processes one by one. If the reader goes first, that must not count as a crash.
const SHUTDOWN_SIGNALS: [i32; 4] = [SIGHUP, SIGINT, SIGKILL, SIGTERM];
/// The wait for the supervisor's own signal. It halves each time that none came, for a reader that kills itself.
const FIRST_GRACE: Duration = Duration::from_millis(480);
const LEAST_GRACE: Duration = Duration::from_millis(30);
/// Slurm sends SIGCONT before SIGTERM. That warning also covers a reader that catches SIGTERM and exits as usual.
const GRACE_AFTER_WARNING: Duration = Duration::from_secs(1);

/// A turn of the watch that took longer was suspended, and the reader with it. That time is no part of a hang.
const LONGEST_TURN: Duration = Duration::from_millis(100);
/// Slurm suspends with SIGTSTP, which stops the reader, and two seconds later with SIGSTOP.
const UNTIL_STOPPED: Duration = Duration::from_secs(4);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Event {
    Exited,
    Readable,
    TimedOut,
    OverMemory,
}

pub struct Watch {
    /// Readable during a case only when scathe has gone.
    orders: File,
    /// A byte arrives when a child ends. A pidfd would need Linux 5.3, which many clusters lack.
    child_ended: UnixStream,
    terminated: Arc<AtomicBool>,
    suspending: Arc<AtomicBool>,
    warned: Arc<AtomicBool>,
    grace: Duration,
    limits: Limits,
    started: Instant,
    timeout: Duration,
    sampled: Instant,
    turned: Instant,
    peak_memory: u64,
}

impl Watch {
    pub fn new(orders: File, limits: Limits) -> io::Result<Self> {
        let (child_ended, notify) = UnixStream::pair()?;
        signal_hook::low_level::pipe::register(SIGCHLD, notify)?;
        let terminated = Arc::default();
        for signal in [SIGHUP, SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, Arc::clone(&terminated))?;
        }
        let (suspending, warned) = (Arc::default(), Arc::default());
        signal_hook::flag::register(SIGTSTP, Arc::clone(&suspending))?;
        signal_hook::flag::register(SIGCONT, Arc::clone(&warned))?;
        // A caught signal is fatal again after exec, whereas one that scathe's own parent ignored stays ignored.
        signal_hook::flag::register(SIGXFSZ, Arc::default())?;
        let (started, timeout) = (Instant::now(), Duration::ZERO);
        Ok(Self {
            orders,
            child_ended,
            terminated,
            suspending,
            warned,
            grace: FIRST_GRACE,
            limits,
            started,
            timeout,
            sampled: started,
            turned: started,
            peak_memory: 0,
        })
    }

    /// Starts the watchdog for a case.
    pub fn restart(&mut self) {
        self.restart_with(Duration::from_millis(self.limits.timeout_ms));
    }

    pub fn restart_with(&mut self, timeout: Duration) {
        (self.started, self.timeout, self.peak_memory) = (Instant::now(), timeout, 0);
        (self.sampled, self.turned) = (self.started, self.started);
    }

    /// Waits for the next event. It fails when the supervisor itself should stop.
    pub fn wait(&mut self, leader: &Child, pipe: Option<BorrowedFd>) -> io::Result<Event> {
        loop {
            let left = self.time_left();
            let pause = Timespec::try_from(left.min(SAMPLE_MEMORY_EVERY)).map_err(io::Error::other)?;
            let mut watched =
                vec![PollFd::new(&self.orders, PollFlags::IN), PollFd::new(&self.child_ended, PollFlags::IN)];
            watched.extend(pipe.map(|pipe| PollFd::from_borrowed_fd(pipe, PollFlags::IN)));
            match poll(&mut watched, Some(&pause)) {
                Ok(_) | Err(Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
            let [abandoned, child_ended, readable] =
                [0, 1, 2].map(|index| watched.get(index).is_some_and(|fd| !fd.revents().is_empty()));
            if abandoned || self.terminated.load(Ordering::Relaxed) {
                return Err(io::ErrorKind::Interrupted.into());
            }
            if child_ended {
                _ = self.child_ended.read(&mut [0; 64])?;
            }
            // Before the pipe, so that a worker that never stops printing still meets its limits.
            if self.is_over_memory() {
                return Ok(Event::OverMemory);
            } else if readable && !left.is_zero() {
                return Ok(Event::Readable);
            } else if has_exited(leader)? {
                return Ok(Event::Exited);
            } else if left.is_zero() {
                return Ok(Event::TimedOut);
            }
        }
    }

    fn time_left(&mut self) -> Duration {
        let now = Instant::now();
        let mut suspended = (now - std::mem::replace(&mut self.turned, now)).saturating_sub(LONGEST_TURN);
        if self.suspending.swap(false, Ordering::Relaxed) {
            suspended += UNTIL_STOPPED;
        }
        self.timeout = self.timeout.saturating_add(suspended);
        self.timeout.saturating_sub(now - self.started)
    }

    fn is_over_memory(&mut self) -> bool {
        let Memory::Resident(most) = self.limits.memory else { return false };
        if self.sampled.elapsed() >= SAMPLE_MEMORY_EVERY {
            self.peak_memory = self.peak_memory.max(descendants::resident_bytes());
            self.sampled = Instant::now();
        }
        self.peak_memory > most
    }

    /// The facts of a case whose process lives on.
    pub fn ran(&self, ending: Ending) -> Ran {
        Ran {
            ending,
            over_memory: false,
            peak_memory: self.peak_memory,
            micros: self.started.elapsed().as_micros() as u64,
        }
    }

    /// Ends all that is left of a case, and reports its facts.
    pub fn conclude(&mut self, leader: Child, event: Event) -> io::Result<Ran> {
        let ending = Ending { timed_out: event == Event::TimedOut, ..end_group(leader)? };
        let ran = Ran { over_memory: event == Event::OverMemory, ..self.ran(ending) };
        let signal = ending.signal.or(ending.exit.map(|code| code - 128));
        if self.warned.swap(false, Ordering::Relaxed) {
            std::thread::sleep(GRACE_AFTER_WARNING);
        } else if event == Event::Exited && signal.is_some_and(|signal| SHUTDOWN_SIGNALS.contains(&signal)) {
            std::thread::sleep(self.grace);
            self.grace = (self.grace / 2).max(LEAST_GRACE);
        }
        if self.terminated.load(Ordering::Relaxed) { Err(io::ErrorKind::Interrupted.into()) } else { Ok(ran) }
    }
}

/// Leaves the leader unreaped, so that its id still names its group and no other.
fn has_exited(leader: &Child) -> io::Result<bool> {
    let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    Ok(waitid(WaitId::Pid(Pid::from_child(leader)), options)?.is_some())
}

/// Kills the leader's group, and whatever escaped from it.
pub fn end_group(mut leader: Child) -> io::Result<Ending> {
    // The group may be empty already, and the leader may have moved to another.
    let _ = kill_process_group(Pid::from_child(&leader), Signal::KILL);
    let _ = leader.kill();
    let status = leader.wait()?;
    descendants::end_all();
    Ok(Ending { exit: status.code(), signal: status.signal(), timed_out: false })
}
