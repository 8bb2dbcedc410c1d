//! The thread that the kernel asks about the reader's calls. It serves the guard of the originals, the records of
//! writes and of signals, and the tracer.

use std::fs;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, mpsc};

use rustix::io::Errno;
use rustix::process::Pid;

use super::call::Call;
use super::confine::Confinement;
use super::originals::Originals;
use super::paths;
use super::seccomp::{Listener, Response};
use super::trace::{self, Tracer};
use super::writes::WriteRecord;
use crate::sent_signals::SentSignals;
use crate::syscalls::Scope;
use crate::wire::{Ran, Setup, Writes};

/// The supervisor's end of that thread.
pub struct Observer {
    watchers: Arc<Mutex<Watchers>>,
    /// Hands the listener to its thread, with the id of the thread that installed it.
    start: mpsc::Sender<(Listener, u32)>,
    /// Leads to a thread that is never listened to, if the reader is traced.
    errands: Option<mpsc::Sender<Errand>>,
    /// The listener's thread.
    thread: Arc<OnceLock<Pid>>,
    /// Whether the kernel allowed a listener.
    pub listens: bool,
}

/// Some work on the watchers, which another thread does for the supervisor.
type Errand = Box<dyn FnOnce(&mut Watchers) + Send>;

/// All that looks at a call, or keeps notes on it.
struct Watchers {
    originals: Originals,
    sent: SentSignals,
    /// `None` unless the reader is confined.
    writes: Option<WriteRecord>,
    tracer: Option<Tracer>,
}

impl Observer {
    /// Starts the threads. Call it before [`Self::start`] and the confinement: a thread inherits both, and the
    /// listener's thread would then wait for itself.
    pub fn new(setup: &Setup) -> io::Result<Self> {
        let tracer = if setup.traced { Some(Tracer::new(setup)?) } else { None };
        let originals = Originals::new(setup)?;
        let watchers = Watchers { originals, sent: SentSignals::default(), writes: None, tracer };
        let watchers = Arc::new(Mutex::new(watchers));

        let thread = Arc::new(OnceLock::new());
        let its_id = Arc::clone(&thread);
        let shared = Arc::clone(&watchers);
        let (start, started) = mpsc::channel();
        std::thread::Builder::new().spawn(move || {
            its_id.get_or_init(rustix::thread::gettid);
            if let Ok((listener, own_thread)) = started.recv() {
                listen(&listener, own_thread, &shared);
            }
        })?;

        let errands = if setup.traced { Some(run_errands(Arc::clone(&watchers))?) } else { None };
        Ok(Self { watchers, start, errands, thread, listens: false })
    }

    /// Listens to this thread and what it starts, if the kernel allows that. It does not under another listener.
    /// Only a tracer cannot do without, and the error then says what stands in its way.
    pub fn start(&mut self, setup: &Setup, confinement: Option<Confinement>) -> Result<(), String> {
        if setup.traced {
            trace::check_allowed().map_err(trace::forbidden)?;
        }
        match Listener::install(if setup.traced { Scope::Data } else { Scope::Changes }) {
            Ok(listener) => {
                self.listens = true;
                lock(&self.watchers).writes = confinement.map(WriteRecord::new);
                let own_thread = rustix::thread::gettid().as_raw_pid() as u32;
                self.start.send((listener, own_thread)).map_err(|error| error.to_string())
            }
            Err(error) if setup.traced => Err(trace::forbidden(error)),
            Err(_) => Ok(()),
        }
    }

    /// The thread that the reader's calls wait for.
    pub fn thread(&self) -> Option<Pid> {
        self.thread.get().copied()
    }

    /// Returns the writes that were tried and the signals that were sent, and starts both records afresh.
    pub fn take(&self) -> (Writes, SentSignals) {
        let taken =
            self.with_watchers(|watchers| Some((watchers.take_writes(), std::mem::take(&mut watchers.sent))));
        taken.unwrap_or_else(|| (Writes::unseen(), SentSignals::default()))
    }

    /// Acts on the tracer. Returns `None` if the reader is not traced.
    pub fn with_tracer<T: Send + 'static>(
        &self,
        act: impl FnOnce(&mut Tracer) -> T + Send + 'static,
    ) -> Option<T> {
        self.with_watchers(|watchers| watchers.tracer.as_mut().map(act))
    }

    /// Adds the tracer's findings to a run's facts. Fails if the record found no room on the disk.
    pub fn end_trace(&self, ran: &mut Ran) -> io::Result<()> {
        match self.with_tracer(Tracer::end) {
            Some(Ok(trace)) => ran.trace = trace,
            Some(Err(error)) => match Errno::from_io_error(&error) {
                Some(Errno::NOSPC | Errno::DQUOT | Errno::FBIG) => return Err(error),
                _ => ran.untraceable = Some(trace::forbidden(error)),
            },
            None => {}
        }
        Ok(())
    }

    /// Removes what the reader left in /dev/shm. Call it once all its processes have ended.
    pub fn clean_up(&self) {
        let shared = self.with_watchers(|watchers| watchers.writes.as_mut().map(WriteRecord::take_shared));
        for path in shared.into_iter().flatten() {
            let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        }
    }

    /// Does some work under the lock.
    ///
    /// The filter binds the supervisor's own thread too. Under a tracer, even closing a file there waits for the
    /// listener, which may be waiting for the lock. So the work then goes to a thread that has no filter.
    fn with_watchers<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Watchers) -> Option<T> + Send + 'static,
    ) -> Option<T> {
        let Some(errands) = &self.errands else { return work(&mut lock(&self.watchers)) };
        let (done, result) = mpsc::channel();
        errands.send(Box::new(move |watchers| drop(done.send(work(watchers))))).ok()?;
        result.recv().ok()?
    }
}

fn run_errands(watchers: Arc<Mutex<Watchers>>) -> io::Result<mpsc::Sender<Errand>> {
    let (errands, queue) = mpsc::channel::<Errand>();
    std::thread::Builder::new().spawn(move || {
        for errand in queue {
            errand(&mut lock(&watchers));
        }
    })?;
    Ok(errands)
}

fn lock(watchers: &Mutex<Watchers>) -> MutexGuard<'_, Watchers> {
    watchers.lock().unwrap_or_else(PoisonError::into_inner)
}

fn listen(listener: &Listener, own_thread: u32, watchers: &Mutex<Watchers>) {
    while let Ok(call) = listener.receive() {
        let Some(call) = call else { continue };
        // The supervisor's own calls are reported too, and it may be holding the lock.
        let answer = if call.thread == own_thread { Response::Proceed } else { lock(watchers).answer(&call) };
        listener.respond(&call, answer);
    }
}

impl Watchers {
    fn take_writes(&mut self) -> Writes {
        let writes = self.writes.as_mut().map_or_else(Writes::unseen, WriteRecord::take);
        Writes { at_originals: self.originals.take(), ..writes }
    }

    /// Shows a call to each watcher in turn, until one of them makes it fail.
    fn answer(&mut self, call: &Call) -> Response {
        if let Some(signal) = call.sent_signal() {
            self.sent.insert(signal);
            return Response::Proceed;
        }

        let targets = paths::targets(call).ok();
        if self.originals.stops(call, targets.as_deref().unwrap_or_default()) {
            return Response::Fail(Errno::ACCESS);
        }
        if let Some(writes) = &mut self.writes
            && let Some(errno) = writes.note(targets.as_deref())
        {
            return Response::Fail(errno);
        }
        match &mut self.tracer {
            Some(tracer) => tracer.answer(call),
            None => Response::Proceed,
        }
    }
}
