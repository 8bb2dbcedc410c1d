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
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGKILL, SIGTERM, SIGXFSZ};

use super::descendants;
use crate::wire::Ran;

/// A process can touch only some tens of megabytes in this time.
const SAMPLE_MEMORY_EVERY: Duration = Duration::from_millis(20);

/// A scheduler signals a job's processes one by one. If the reader goes first, that must not count as a crash.
const SHUTDOWN_SIGNALS: [i32; 4] = [SIGHUP, SIGINT, SIGKILL, SIGTERM];
const SHUTDOWN_GRACE: Duration = Duration::from_millis(30);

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
    limits: Limits,
    started: Instant,
    timeout: Duration,
    sampled: Instant,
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
        // A caught signal is fatal again after exec, whereas one that scathe's own parent ignored stays ignored.
        signal_hook::flag::register(SIGXFSZ, Arc::default())?;
        let (started, timeout) = (Instant::now(), Duration::ZERO);
        Ok(Self {
            orders,
            child_ended,
            terminated,
            limits,
            started,
            timeout,
            sampled: started,
            peak_memory: 0,
        })
    }

    /// Starts the watchdog for a case.
    pub fn restart(&mut self) {
        self.restart_with(Duration::from_millis(self.limits.timeout_ms));
    }

    pub fn restart_with(&mut self, timeout: Duration) {
        (self.started, self.timeout, self.peak_memory) = (Instant::now(), timeout, 0);
        self.sampled = self.started;
    }

    /// Waits for the next event. It fails when the supervisor itself should stop.
    pub fn wait(&mut self, leader: &Child, pipe: Option<BorrowedFd>) -> io::Result<Event> {
        loop {
            let left = self.timeout.saturating_sub(self.started.elapsed());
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
    pub fn conclude(&self, leader: Child, event: Event) -> io::Result<Ran> {
        let ending = Ending { timed_out: event == Event::TimedOut, ..end_group(leader)? };
        let ran = Ran { over_memory: event == Event::OverMemory, ..self.ran(ending) };
        let signal = ending.signal.or(ending.exit.map(|code| code - 128));
        if event == Event::Exited && signal.is_some_and(|signal| SHUTDOWN_SIGNALS.contains(&signal)) {
            std::thread::sleep(SHUTDOWN_GRACE);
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
