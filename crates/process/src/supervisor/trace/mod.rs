//! The tracer: it sees each call that moves data, and can make it fail, cut it short, or record it.
//!
//! A seccomp filter stops those calls for ptrace. The kernel carries each one out itself, and the tracer learns its
//! result. That works on any program, with no root, and in all threads and children.

mod asynchronous;
mod caller;
mod client;
mod decode;
mod inject;
mod late_syncs;
mod listing;
mod record;
mod shorten;
mod transfer;

use std::collections::{HashMap, VecDeque};
use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{Pid, WaitOptions, waitpid};
use scathe_evidence::Doubt;

use self::caller::Callers;
use self::client::{Client, Purpose};
use self::decode::Request;
use self::inject::Injector;
use self::late_syncs::{LateSyncs, is_sync};
pub use self::record::Recorder;
use self::record::Spool;
use self::shorten::Shortened;
use super::call::Call;
use super::listen::Observer;
use super::ptrace::{FailedCalls, Follower, STOPS_A_TURN, Stop, Tracee};
use crate::file_id::FileId;
use crate::layout::{STDOUT, WORK};
use crate::wire::{Ran, Recording, Setup, Tracing};

/// How long a call that is under way may take to end, before the run is killed.
const LAST_CALL: Duration = Duration::from_secs(2);

/// The kernel's own results for a call that a signal has interrupted, `ERESTARTSYS` and `ERESTARTNOINTR`. With the
/// second, the call is made again after the handler.
const INTERRUPTED: i64 = -512;
const ALWAYS_RESTART: i64 = -513;

/// Traces one run after another.
pub struct Tracer {
    places: Places,
    callers: Callers,
    injector: Option<Injector>,
    recorder: Option<Recorder>,
    /// The recorder has it during a run.
    spool: Option<Spool>,
    /// Shown every call, in a supervisor that notes failures.
    failed_calls: Option<FailedCalls>,
    /// The calls whose end is waited for.
    followed: HashMap<Tracee, Followed>,
    /// The thread whose call must end before any other begins, so that the record has their true order.
    turn: Option<Tracee>,
    waiting: VecDeque<(Tracee, Call)>,
    client: Option<Client>,
    late_syncs: LateSyncs,
    /// Whether the run is about to be killed, so that no further call may begin.
    is_halted: bool,
    /// Whether the kernel takes requests from an io_uring by itself. This stays set, since a warm worker asks once.
    has_polled_ring: bool,
    /// The first time that the kernel kept us from a caller.
    denied: Option<io::Error>,
}

/// Where a traced program works and prints.
#[derive(Clone)]
struct Places {
    work: PathBuf,
    stdout: FileId,
}

/// What becomes of a call.
#[derive(Clone, Copy)]
enum Handling {
    /// The kernel carries it out.
    Pass,
    /// It is not made, and returns 0.
    Succeed,
    /// It is not made, and fails.
    Fail(Errno),
    /// The kernel carries it out, and the tracer looks at its end.
    Follow(Follow),
}

/// How a call is followed.
#[derive(Clone, Copy, Default)]
struct Follow {
    /// Whether all other calls wait for its end.
    alone: bool,
    /// The most bytes that it may move.
    most: Option<u64>,
    /// What it fails with, although it was made.
    error: Option<Errno>,
}

/// A call that is under way.
struct Followed {
    call: Call,
    request: Request,
    error: Option<Errno>,
    shortened: Option<Shortened>,
    /// Whether it is made again if a signal interrupts it.
    restarts: bool,
    /// Whether the injector or the recorder wants its result.
    is_awaited: bool,
}

impl Tracer {
    /// Call it before the confinement, which the record's files lie outside of.
    pub fn new(setup: &Setup) -> io::Result<Self> {
        let scratch = setup.scratch.as_path().canonicalize()?;
        let stdout = FileId::of(&scratch.join(STDOUT).metadata()?);
        Ok(Self {
            places: Places { work: scratch.join(WORK), stdout },
            callers: Callers::default(),
            injector: None,
            recorder: None,
            spool: Some(Spool::create(&scratch)?),
            failed_calls: setup.notes_failures.then(FailedCalls::default),
            followed: HashMap::new(),
            turn: None,
            waiting: VecDeque::new(),
            client: None,
            late_syncs: LateSyncs::default(),
            is_halted: false,
            has_polled_ring: false,
            denied: None,
        })
    }

    /// Has the next run traced as a reader.
    pub fn begin(&mut self, tracing: Tracing) {
        self.injector = Some(Injector::new(tracing, self.places.clone()));
    }

    /// Has the next run recorded.
    pub fn begin_record(&mut self, recording: Recording) -> io::Result<()> {
        let spool = self.spool.take().ok_or(io::ErrorKind::ResourceBusy)?;
        self.recorder = Some(Recorder::new(recording, self.places.clone(), spool)?);
        Ok(())
    }

    /// The recorder of this run, if it has one.
    pub fn recorder(&mut self) -> Option<&mut Recorder> {
        self.recorder.as_mut()
    }

    /// Names the client of the server that is recorded, or says that it has ended.
    pub fn set_client(&mut self, leader: Option<Pid>) {
        self.client = leader.filter(|_| self.recorder.is_some()).map(Client::new);
    }

    /// Whether a call waits for something that sends no signal.
    pub fn must_poll(&self) -> bool {
        (!self.waiting.is_empty() && self.turn.is_none()) || !self.late_syncs.returning.is_empty()
    }

    /// Adds what was seen to a run's facts. Fails if the record found no room on the disk.
    pub fn end(&mut self, ran: &mut Ran) -> io::Result<()> {
        ran.failures = self.failed_calls.as_mut().and_then(FailedCalls::take);
        ran.untraceable = self.denied.take().map(|error| forbidden(&error));
        if let Some(injector) = self.injector.take() {
            ran.trace = injector.trace;
        }
        if self.has_polled_ring {
            ran.trace.bypass = Some(Doubt::IoUring);
        }
        if let Some(mut recorder) = self.recorder.take() {
            if self.has_polled_ring {
                recorder.note_unrecorded("io_uring", None);
            }
            self.spool = Some(recorder.end(&mut ran.trace)?);
        }
        Ok(())
    }

    /// Deals with the threads that have stopped, and returns whether `leader` has exited. That one stays unreaped, and
    /// `ended` is told of each other before that is reaped.
    pub fn serve(
        &mut self,
        leader: Option<Pid>,
        observer: &Observer,
        ended: &mut dyn FnMut(Pid),
    ) -> io::Result<bool> {
        self.start_waiting_calls(observer);
        for _ in 0..STOPS_A_TURN {
            let (tracee, stop) = match Tracee::any_waiting() {
                Ok(Some(waiting)) => waiting,
                // It was killed as we looked, which the next wait tells.
                Err(error) if error.raw_os_error() == Some(libc::ESRCH) => continue,
                Err(error) if error.raw_os_error() != Some(libc::ECHILD) => return Err(error),
                Ok(None) | Err(_) => break,
            };
            let is_gone = matches!(stop, Stop::Gone);
            let taken = self.take_in(tracee, stop);
            self.note_error(taken);
            self.start_waiting_calls(observer);

            if is_gone && Some(tracee.0) == leader {
                return Ok(true);
            } else if is_gone {
                ended(tracee.0);
                if let Some((_, status)) = waitpid(Some(tracee.0), WaitOptions::empty())? {
                    self.failed_calls
                        .iter_mut()
                        .for_each(|failed_calls| failed_calls.note_end(tracee, status));
                }
            }
        }
        Ok(false)
    }

    /// Lets the call that is under way end, and no other begin. A kill could else leave a change that is in no record.
    pub fn halt(&mut self) {
        self.is_halted = true;
        let started = Instant::now();
        while let Some(tracee) = self.turn
            && started.elapsed() < LAST_CALL
        {
            // A process that exits changes nothing more.
            if self.followed.get(&tracee).is_none_or(|call| matches!(call.request, Request::EndThreads)) {
                break;
            }
            match tracee.stop_if_any() {
                Ok(Some(Stop::Gone)) | Err(_) => break,
                Ok(Some(stop)) => drop(self.take_in(tracee, stop)),
                Ok(None) => std::thread::sleep(Duration::from_micros(200)),
            }
        }
    }

    /// Forgets all threads, once they have been killed.
    pub fn forget_all(&mut self) {
        self.callers = Callers::default();
        self.followed.clear();
        self.waiting.clear();
        self.turn = None;
        self.client = None;
        self.late_syncs = LateSyncs::default();
        self.is_halted = false;
    }

    fn take_in(&mut self, tracee: Tracee, stop: Stop) -> io::Result<()> {
        if let Some(failed_calls) = &mut self.failed_calls {
            failed_calls.note_stop(tracee, &stop);
        }
        match stop {
            Stop::Gone => {
                self.forget(tracee);
                Ok(())
            }
            Stop::Filtered(call) => {
                let may_be_held = self.client.is_some() || !self.waiting.is_empty() || is_sync(&call);
                let must_wait = self.turn.is_some() || self.is_halted || may_be_held;
                self.waiting.push_back((tracee, call));
                if must_wait { tracee.hold() } else { Ok(()) }
            }
            Stop::Exit(result) => {
                let finished = self.finish(tracee, result);
                self.release(tracee, 0).and(finished)
            }
            Stop::Suspended => tracee.leave_suspended(),
            Stop::Signal(signal) => self.release(tracee, signal),
            // A thread that loads a program takes the id of the first, whose end is never reported.
            Stop::Exec => {
                self.forget(tracee);
                self.release(tracee, 0)
            }
            Stop::Entry(_) | Stop::Clone | Stop::Foreign => self.release(tracee, 0),
        }
    }

    fn forget(&mut self, tracee: Tracee) {
        self.callers.forget(tracee.0);
        self.followed.remove(&tracee);
        self.waiting.retain(|(waiting, _)| *waiting != tracee);
        self.late_syncs.returning.retain(|(returning, _)| *returning != tracee);
        self.turn.take_if(|turn| *turn == tracee);
    }

    /// Lets a thread go on to the next stop that we need.
    fn release(&self, tracee: Tracee, signal: i32) -> io::Result<()> {
        if self.failed_calls.is_some() || self.followed.contains_key(&tracee) {
            tracee.resume(signal)
        } else {
            tracee.run_on(signal)
        }
    }

    fn start_waiting_calls(&mut self, observer: &Observer) {
        while self.turn.is_none()
            && !self.is_halted
            && let Some((tracee, call)) = self.next_waiting()
        {
            let is_late = self.recorder.is_some() && is_sync(&call);
            let started = self.start(tracee, call, observer);
            self.note_error(started);
            // A sync of a file is recorded and answered at its start.
            if is_late && !self.followed.contains_key(&tracee) {
                self.late_syncs.returning.push_back((tracee, Instant::now()));
            } else {
                // It fails only if the thread was killed meanwhile.
                let _ = self.release(tracee, 0);
            }
        }
        if let Some(tracee) = self.late_syncs.next_to_return(&self.waiting) {
            let _ = self.release(tracee, 0);
        }
    }

    fn next_waiting(&mut self) -> Option<(Tracee, Call)> {
        let Some(recorder) = &mut self.recorder else { return self.waiting.pop_front() };
        let mut purpose = |call: &Call| Purpose::of(&mut self.callers.of(call), &self.places);
        let mut next = 0;
        if let Some(client) = &mut self.client {
            let waiting = Vec::from_iter(self.waiting.iter().map(|(tracee, call)| (tracee.0, purpose(call))));
            next = client.next(&waiting, recorder)?;
        }
        if is_sync(&self.waiting.get(next)?.1) {
            let other = self.waiting.iter().position(|(_, call)| purpose(call) != Purpose::Disk);
            next = self.late_syncs.next(&self.waiting, next, other)?;
        }
        self.waiting.remove(next)
    }

    fn start(&mut self, tracee: Tracee, call: Call, observer: &Observer) -> io::Result<()> {
        if let Some(errno) = observer.screen(&call) {
            return tracee.answer(negated(errno));
        }
        let request = Request::of(&call)?;
        let caller = &mut self.callers.of(&call);
        let handling = match (&request, &mut self.injector, &mut self.recorder) {
            (Request::SetUpPolledRing, ..) => Handling::Follow(Follow::default()),
            (_, Some(injector), _) => injector.start(caller, &request)?,
            (_, _, Some(recorder)) => recorder.start(caller, &request)?,
            _ => Handling::Pass,
        };
        // A signal that comes while the call is stopped would interrupt such a copy. Untraced, it is too quick for that.
        let restarts =
            matches!(&request, Request::Transfer(copy) if copy.is_prompt_copy(caller).unwrap_or(false));
        let Follow { alone, most, error } = match handling {
            Handling::Pass if restarts => Follow::default(),
            Handling::Pass => return Ok(()),
            Handling::Succeed => return tracee.answer(0),
            Handling::Fail(errno) => return tracee.answer(negated(errno)),
            Handling::Follow(how) => how,
        };
        let shortened = most.map(|most| Shortened::to(most, tracee, &call)).transpose()?;
        let is_awaited = matches!(handling, Handling::Follow(_));
        self.turn = alone.then_some(tracee);
        self.followed.insert(tracee, Followed { call, request, error, shortened, restarts, is_awaited });
        Ok(())
    }

    fn finish(&mut self, tracee: Tracee, result: i64) -> io::Result<()> {
        let Some(Followed { call, request, error, shortened, restarts, is_awaited }) =
            self.followed.remove(&tracee)
        else {
            return Ok(());
        };
        self.turn.take_if(|turn| *turn == tracee);
        if let Some(shortened) = shortened {
            shortened.undo(tracee)?;
        }
        if restarts && result == INTERRUPTED {
            tracee.set_result(ALWAYS_RESTART)?;
        }
        if !is_awaited {
            return Ok(());
        }

        let caller = &mut self.callers.of(&call);
        let result = u64::try_from(result).ok();
        match (&request, &mut self.injector, &mut self.recorder) {
            (Request::SetUpPolledRing, ..) => self.has_polled_ring |= result.is_some(),
            (_, Some(injector), _) => injector.finish(&request, result),
            (_, _, Some(recorder)) => recorder.finish(caller, &request, result),
            _ => {}
        }
        error.map_or(Ok(()), |errno| tracee.set_result(negated(errno)))
    }

    /// Any other error is one that the call itself meets, such as a bad address, or comes of a thread's death.
    fn note_error(&mut self, result: io::Result<()>) {
        if let Err(error) = result
            && error.kind() == io::ErrorKind::PermissionDenied
        {
            self.denied.get_or_insert(error);
        }
    }
}

/// Returns an error as the kernel does.
fn negated(errno: Errno) -> i64 {
    -i64::from(errno.raw_os_error())
}

/// Says what stands in a tracer's way, and which setting that is.
pub fn forbidden(error: &io::Error) -> String {
    let remedy = match Errno::from_io_error(error) {
        Some(Errno::PERM | Errno::ACCESS) => {
            "Run scathe outside any debugger or tracer. In a container, pass `--cap-add SYS_PTRACE`, and if that is \
             not enough, `--security-opt seccomp=unconfined`. Elsewhere, set the sysctl kernel.yama.ptrace_scope to 0 \
             or 1"
        }
        _ => {
            "That needs Linux 5.6 or later with CONFIG_SECCOMP_FILTER, on x86-64 or aarch64. In a container, pass \
             `--cap-add SYS_PTRACE` and `--security-opt seccomp=unconfined`"
        }
    };
    format!("tracing the program's calls is forbidden here: {error}. {remedy}")
}
