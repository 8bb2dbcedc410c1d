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
    state: Arc<Mutex<State>>,
    start: mpsc::Sender<(Listener, u32)>,
    /// Leads to a thread that is never listened to, if the reader is traced.
    errands: Option<mpsc::Sender<Errand>>,
    /// The listener's thread.
    thread: Arc<OnceLock<Pid>>,
    /// Whether the kernel allowed a listener.
    pub listens: bool,
}

type Errand = Box<dyn FnOnce(&mut State) + Send>;

struct State {
    originals: Originals,
    sent: SentSignals,
    /// None unless the reader is confined.
    writes: Option<WriteRecord>,
    tracer: Option<Tracer>,
}

impl Observer {
    /// Call it before the confinement: the listener's thread must be free of it, or it would wait for itself.
    pub fn new(setup: &Setup) -> io::Result<Self> {
        let tracer = setup.traced.then(|| Tracer::new(setup)).transpose()?;
        let originals = Originals::new(setup)?;
        let state =
            Arc::new(Mutex::new(State { originals, sent: SentSignals::default(), writes: None, tracer }));
        let thread = Arc::new(OnceLock::new());
        let its_id = Arc::clone(&thread);
        let (start, started) = mpsc::channel();
        let shared = Arc::clone(&state);
        std::thread::Builder::new().spawn(move || {
            its_id.get_or_init(rustix::thread::gettid);
            if let Ok((listener, own_thread)) = started.recv() {
                listen(&listener, own_thread, &shared);
            }
        })?;
        let errands = setup.traced.then(|| run_errands(Arc::clone(&state))).transpose()?;
        Ok(Self { state, start, errands, thread, listens: false })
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
                lock(&self.state).writes = confinement.map(WriteRecord::new);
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

    /// The writes that were tried since the last call, and the signals that were sent.
    pub fn take(&self) -> (Writes, SentSignals) {
        let unknown = || Writes { unknown: true, ..Writes::default() };
        let taken = self.with_state(move |state| {
            let writes = state.writes.as_mut().map_or_else(unknown, WriteRecord::take);
            Some((Writes { at_originals: state.originals.take(), ..writes }, std::mem::take(&mut state.sent)))
        });
        taken.unwrap_or_else(|| (unknown(), SentSignals::default()))
    }

    pub fn with_tracer<T: Send + 'static>(
        &self,
        act: impl FnOnce(&mut Tracer) -> T + Send + 'static,
    ) -> Option<T> {
        self.with_state(|state| state.tracer.as_mut().map(act))
    }

    /// Fails if the record found no room.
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
        let shared = self.with_state(|state| state.writes.as_mut().map(WriteRecord::take_shared));
        for path in shared.into_iter().flatten() {
            let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        }
    }

    /// Under a tracer, even closing a file waits for the listener, which may be waiting for the lock. So this
    /// thread must not do the work then.
    fn with_state<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut State) -> Option<T> + Send + 'static,
    ) -> Option<T> {
        let Some(errands) = &self.errands else { return work(&mut lock(&self.state)) };
        let (done, result) = mpsc::channel();
        errands.send(Box::new(move |state| drop(done.send(work(state))))).ok()?;
        result.recv().ok()?
    }
}

fn run_errands(state: Arc<Mutex<State>>) -> io::Result<mpsc::Sender<Errand>> {
    let (errands, queue) = mpsc::channel::<Errand>();
    std::thread::Builder::new().spawn(move || queue.iter().for_each(|errand| errand(&mut lock(&state))))?;
    Ok(errands)
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

fn listen(listener: &Listener, own_thread: u32, state: &Mutex<State>) {
    while let Ok(call) = listener.receive() {
        let Some(call) = call else { continue };
        // The supervisor's own calls are reported too, and it may be holding the lock.
        let answer = if call.thread == own_thread { Response::Proceed } else { lock(state).answer(&call) };
        listener.respond(&call, answer);
    }
}

impl State {
    fn answer(&mut self, call: &Call) -> Response {
        if let Some(signal) = call.sent_signal() {
            self.sent.insert(signal);
            return Response::Proceed;
        }
        let targets = paths::targets(call).ok();
        if self.originals.stops(call, targets.as_deref().unwrap_or_default()) {
            return Response::Fail(Errno::ACCESS);
        }
        match self.writes.as_mut().and_then(|writes| writes.note(targets.as_deref())) {
            Some(errno) => Response::Fail(errno),
            None => self.tracer.as_mut().map_or(Response::Proceed, |tracer| tracer.answer(call)),
        }
    }
}
