//! Waits on a running case: for its end, its deadline, its memory, and for scathe going away.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::time::{Duration, Instant};

use libc::{SIGHUP, SIGINT, SIGKILL, SIGTERM};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, WaitOptions, waitpid};
use rustix::thread::gettid;
use scathe_evidence::{Ending, Limits, Memory};

use super::capture::Streams;
use super::core_wait::CoreWait;
use super::descendants::{self, Spared};
use super::listen::Observer;
use super::ptrace::{FailedCalls, Follower, ShiftedClock, Tracee};
use super::serve::ServerProcess;
use super::signals::Signals;
use super::spawn::Leader;
use super::trace::{Recorder, Tracer};
use crate::wire::{Ran, Remarks, Setup};

/// A process can touch only some tens of megabytes in this time.
const SAMPLE_MEMORY_EVERY: Duration = Duration::from_millis(20);

/// How often a client is looked at, while its server waits for it.
const POLL_EVERY: Duration = Duration::from_micros(500);

/// A scheduler signals a job's processes one by one. If the reader goes first, that must not count as a crash.
const SHUTDOWN_SIGNALS: [i32; 4] = [SIGHUP, SIGINT, SIGKILL, SIGTERM];
/// How long the supervisor then waits for its own signal. That halves each time that none came, so that a reader
/// which kills itself in every case does not slow the run down.
const FIRST_GRACE: Duration = Duration::from_millis(480);
const LEAST_GRACE: Duration = Duration::from_millis(30);
/// Slurm sends SIGCONT before SIGTERM. That warning also covers a reader that catches SIGTERM and exits as usual.
const GRACE_AFTER_WARNING: Duration = Duration::from_secs(1);

/// A turn of the watch that took longer was suspended, and the reader with it. That time is no part of a hang.
const LONGEST_TURN: Duration = Duration::from_millis(100);
/// Slurm suspends with SIGTSTP, which stops the reader, and two seconds later with SIGSTOP.
const UNTIL_STOPPED: Duration = Duration::from_secs(4);

/// Why a wait on a case ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WatchEvent {
    Exited,
    /// A warm worker's pipe has something to read.
    Readable,
    TimedOut,
    OverMemory,
}

/// Watches one case after another. Dropping it ends every descendant.
pub struct Watch {
    /// Readable during a case only when scathe has gone.
    orders: File,
    signals: Signals,
    pub streams: Streams,
    pub observer: Observer,
    /// The snapshot, which must survive the end of a case.
    pub spared: Option<Spared>,
    /// The tracer of a run that is shown another time.
    pub clock: Option<ShiftedClock>,
    /// The tracer of every run, in a supervisor that only notes failures.
    pub failed_calls: Option<FailedCalls>,
    /// The tracer of every run, in a supervisor that fails or records calls, or that sees a server's workers.
    pub tracer: Option<Tracer>,
    /// The server of this case, if it has one.
    pub server: Option<ServerProcess>,
    /// Whether the time that a case waits for a core is given back.
    excuses_waiting: bool,
    core_wait: CoreWait,
    /// How long to wait for a signal of our own, when one that may be a shutdown has ended the reader.
    grace: Duration,
    limits: Limits,
    started: Instant,
    timeout: Duration,
    /// When the memory was last measured.
    sampled: Instant,
    /// When the time left was last worked out.
    turned: Instant,
    peak_memory: u64,
}

impl Watch {
    pub fn new(orders: File, signals: Signals, streams: Streams, observer: Observer, setup: &Setup) -> Self {
        let started = Instant::now();
        Self {
            orders,
            signals,
            streams,
            observer,
            spared: None,
            clock: None,
            failed_calls: None,
            tracer: None,
            server: None,
            excuses_waiting: setup.excuses_waiting,
            core_wait: CoreWait::start(Duration::ZERO),
            grace: FIRST_GRACE,
            limits: setup.limits,
            started,
            timeout: Duration::ZERO,
            sampled: started,
            turned: started,
            peak_memory: 0,
        }
    }

    /// Starts the watchdog for a case.
    pub fn restart(&mut self) {
        self.restart_after(Duration::ZERO);
    }

    /// Starts the watchdog for a case that has already had some of its time.
    pub fn restart_after(&mut self, spent: Duration) {
        self.restart_with(Duration::from_millis(self.limits.timeout_ms).saturating_sub(spent));
    }

    /// Starts the watchdog with another timeout than that of a case.
    pub fn restart_with(&mut self, timeout: Duration) {
        self.started = Instant::now();
        self.sampled = self.started;
        self.turned = self.started;
        self.timeout = self.clock.as_ref().map_or(timeout, |clock| clock.time_left().min(timeout));
        self.core_wait = CoreWait::start(self.timeout);
        self.peak_memory = 0;
    }

    /// Gives the case more time, for a wait that is not its program's doing.
    pub fn extend(&mut self, more: Duration) {
        self.timeout += more;
    }

    /// How much of its time the case has had.
    pub fn time_used(&self) -> Duration {
        self.started.elapsed().saturating_sub(self.core_wait.extra_time())
    }

    /// Waits for the next event. `pipe` carries a warm worker's replies. Fails when the supervisor itself should stop.
    pub fn wait(&mut self, leader: &Leader, pipe: Option<BorrowedFd>) -> io::Result<WatchEvent> {
        loop {
            let left = self.time_left();
            let readable = self.take_turn(left, pipe)?;
            let has_exited = match (&mut self.clock, &mut self.failed_calls) {
                (Some(clock), _) => clock.serve(leader)?,
                (_, Some(failed_calls)) => failed_calls.serve(leader)?,
                _ if self.tracer.is_some() => self.serve_children(Some(leader.id()))?,
                _ => !readable && leader.has_exited()?,
            };

            // Before the pipe, so that a worker that never stops printing still meets its limits.
            if self.is_over_memory() {
                return Ok(WatchEvent::OverMemory);
            } else if readable && !left.is_zero() {
                return Ok(WatchEvent::Readable);
            } else if has_exited {
                return Ok(WatchEvent::Exited);
            } else if left.is_zero() {
                return Ok(WatchEvent::TimedOut);
            }
        }
    }

    /// Lets the case go on for a while, with no leader. Returns the limit that it has reached, if any.
    pub fn rest(&mut self, pause: Duration) -> io::Result<Option<WatchEvent>> {
        let end = Instant::now() + pause;
        loop {
            let left = self.time_left();
            self.take_turn(left.min(end.saturating_duration_since(Instant::now())), None)?;
            self.serve_children(None)?;
            if self.is_over_memory() {
                return Ok(Some(WatchEvent::OverMemory));
            } else if left.is_zero() {
                return Ok(Some(WatchEvent::TimedOut));
            } else if Instant::now() >= end {
                return Ok(None);
            }
        }
    }

    /// Lets traced threads go on, and reaps all that have ended but `leader`. Returns whether that one has.
    fn serve_children(&mut self, leader: Option<Pid>) -> io::Result<bool> {
        let ended = &mut |id| self.server.iter_mut().for_each(|server| server.note_end(id));
        if let Some(tracer) = &mut self.tracer {
            return tracer.serve(leader, &self.observer, ended);
        }
        while let Ok(Some((Tracee(child), _))) = Tracee::any_waiting() {
            ended(child);
            waitpid(Some(child), WaitOptions::empty())?;
        }
        Ok(false)
    }

    /// The recorder of this case, if it has one.
    pub fn recorder(&mut self) -> Option<&mut Recorder> {
        self.tracer.as_mut()?.recorder()
    }

    /// Sleeps until something happens, for `left` at most, and attends to the streams and the signals. Returns whether
    /// `pipe` is readable.
    fn take_turn(&mut self, left: Duration, pipe: Option<BorrowedFd>) -> io::Result<bool> {
        let rests = [self.streams.stdout.rest(), self.streams.stderr.rest()].into_iter().flatten();
        let rests = rests.chain(self.tracer.as_ref().is_some_and(Tracer::must_poll).then_some(POLL_EVERY));
        let pause = rests.fold(left.min(SAMPLE_MEMORY_EVERY), Duration::min);
        let pause = Timespec::try_from(pause).map_err(io::Error::other)?;
        let sources = [
            Some(self.orders.as_fd()),
            Some(self.signals.as_fd()),
            pipe,
            self.streams.stdout.busy_pipe(),
            self.streams.stderr.busy_pipe(),
        ];
        let [abandoned, signalled, readable, printed, complained] = wait_for_any(sources, &pause)?;

        // A pipe that is not watched may have filled up meanwhile.
        let is_idle = !(signalled || readable || printed || complained);
        if printed || is_idle || self.streams.stdout.rest().is_some() {
            self.streams.stdout.drain()?;
        }
        if complained || is_idle || self.streams.stderr.rest().is_some() {
            self.streams.stderr.drain()?;
        }

        if signalled {
            self.signals.collect()?;
        }
        if abandoned || self.signals.terminated {
            return Err(io::ErrorKind::Interrupted.into());
        }
        Ok(readable)
    }

    pub fn is_out_of_time(&mut self) -> bool {
        self.time_left().is_zero()
    }

    /// Returns how long the case may still run. Time in which it was suspended, or waited for a core, is given back.
    fn time_left(&mut self) -> Duration {
        let now = Instant::now();
        let mut suspended = (now - self.turned).saturating_sub(LONGEST_TURN);
        self.turned = now;
        if std::mem::take(&mut self.signals.suspending) {
            suspended += UNTIL_STOPPED;
        }
        self.timeout = self.timeout.saturating_add(suspended);

        // A run that is shown another time is only a short cut, and is given up on time.
        if self.excuses_waiting && self.clock.is_none() && self.core_wait.is_due() {
            let helper = if self.tracer.is_some() { Some(gettid()) } else { self.observer.thread() };
            self.core_wait.look(descendants::children(), helper);
        }
        self.timeout.saturating_sub(self.time_used())
    }

    fn is_over_memory(&mut self) -> bool {
        let Memory::Resident(most) = self.limits.memory else { return false };
        if self.sampled.elapsed() >= SAMPLE_MEMORY_EVERY {
            let in_use = match &self.spared {
                Some(spared) => spared.resident_bytes_of_others(most),
                None => descendants::resident_bytes(descendants::children(), most),
            };
            self.peak_memory = self.peak_memory.max(in_use);
            self.sampled = Instant::now();
        }
        self.peak_memory > most
    }

    /// Returns the facts of the case so far, and ends no process.
    pub fn ran(&mut self, ending: Ending, remarks: Remarks) -> io::Result<Ran> {
        let (writes, sent) = self.observer.take();
        Ok(Ran {
            ending,
            over_memory: false,
            peak_memory: self.peak_memory,
            micros: self.started.elapsed().as_micros() as u64,
            stdout: self.streams.stdout.finish()?,
            stderr: self.streams.stderr.finish()?,
            writes,
            sent,
            remarks,
            ..Ran::default()
        })
    }

    /// Ends a process with all that it started, and removes what they left outside the scratch folder.
    pub fn end(&mut self, leader: Leader) -> io::Result<Ending> {
        self.tracer.iter_mut().for_each(Tracer::halt);
        let is_traced = self.clock.is_some() || self.failed_calls.is_some() || self.tracer.is_some();
        let ending = if is_traced { leader.end_traced_group() } else { leader.end_group() }?;
        self.end_others();
        Ok(ending)
    }

    /// Ends every process, and the snapshot too.
    pub fn end_all(&mut self) {
        self.spared = None;
        self.tracer.iter_mut().for_each(Tracer::halt);
        self.end_others();
    }

    fn end_others(&mut self) {
        self.server.take().into_iter().for_each(ServerProcess::remove_shared_memory);
        match &self.spared {
            Some(spared) => spared.end_others(),
            None => descendants::end_all(),
        }
        self.tracer.iter_mut().for_each(Tracer::forget_all);
        self.observer.clean_up();
    }

    /// Ends all that is left of a case, and reports its facts.
    pub fn conclude(&mut self, leader: Leader, event: WatchEvent) -> io::Result<Ran> {
        let ending = self.end(leader)?;
        self.report(ending, event)
    }

    /// Like [`Self::conclude`], for a case whose leader was reaped, or that never had one.
    pub fn conclude_after(&mut self, ending: Ending, event: WatchEvent) -> io::Result<Ran> {
        self.end_all();
        self.report(ending, event)
    }

    fn report(&mut self, ending: Ending, event: WatchEvent) -> io::Result<Ran> {
        let ending = Ending { timed_out: event == WatchEvent::TimedOut, ..ending };
        let mut ran = self.ran(ending, Remarks::default())?;
        ran.over_memory = event == WatchEvent::OverMemory;
        ran.starved = event == WatchEvent::TimedOut && self.core_wait.is_starved();
        ran.killed = event == WatchEvent::Exited
            && self.observer.listens
            && ending.signal.is_some_and(|signal| ran.sent.is_foreign(signal));

        self.check_for_shutdown(event, ending)?;
        Ok(ran)
    }

    /// Fails if the whole job is being shut down, so that the reader's end is not taken for its answer.
    fn check_for_shutdown(&mut self, event: WatchEvent, ending: Ending) -> io::Result<()> {
        // A shell passes on its child's signal as 128 plus the number.
        let signal = ending.signal.or(ending.exit.map(|code| code - 128));
        self.signals.collect()?;
        if std::mem::take(&mut self.signals.continued) {
            self.wait_for_signal(GRACE_AFTER_WARNING)?;
        } else if event == WatchEvent::Exited
            && signal.is_some_and(|signal| SHUTDOWN_SIGNALS.contains(&signal))
        {
            self.wait_for_signal(self.grace)?;
            self.grace = (self.grace / 2).max(LEAST_GRACE);
        }
        if self.signals.terminated { Err(io::ErrorKind::Interrupted.into()) } else { Ok(()) }
    }

    fn wait_for_signal(&mut self, grace: Duration) -> io::Result<()> {
        std::thread::sleep(grace);
        self.signals.collect()
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.end_all();
    }
}

/// Waits until a descriptor is readable or the time has passed, and returns which are readable.
fn wait_for_any<const N: usize>(sources: [Option<BorrowedFd>; N], most: &Timespec) -> io::Result<[bool; N]> {
    let mut watched: Vec<_> =
        sources.iter().flatten().map(|&source| PollFd::from_borrowed_fd(source, PollFlags::IN)).collect();
    match poll(&mut watched, Some(most)) {
        Ok(_) | Err(Errno::INTR) => {}
        Err(error) => return Err(error.into()),
    }
    let mut readable = watched.iter().map(|source| !source.revents().is_empty());
    Ok(sources.map(|source| source.is_some() && readable.next() == Some(true)))
}
