//! The thread that the kernel asks about the reader's calls. It serves the record of writes, and the tracer.

use std::fs;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};

use super::calls;
use super::confine::Confinement;
use super::seccomp::{Answer, Call, Listener};
use super::trace::{self, Tracer};
use super::writes::WriteRecord;
use crate::wire::{Ran, Setup, Writes};

/// The supervisor's end of that thread.
pub struct Observer {
    state: Arc<Mutex<State>>,
    start: mpsc::Sender<(Listener, u32)>,
    /// Leads to a thread that is never listened to, if the reader is traced.
    errands: Option<mpsc::Sender<Errand>>,
}

type Errand = Box<dyn FnOnce(&mut State) + Send>;

struct State {
    /// None unless the reader is confined.
    writes: Option<WriteRecord>,
    tracer: Option<Tracer>,
}

impl Observer {
    /// Call it before the confinement: the listener's thread must be free of it, or it would wait for itself.
    pub fn new(setup: &Setup) -> io::Result<Self> {
        let tracer = setup.traced.then(|| Tracer::new(setup)).transpose()?;
        let state = Arc::new(Mutex::new(State { writes: None, tracer }));
        let (start, started) = mpsc::channel();
        let shared = Arc::clone(&state);
        std::thread::Builder::new().spawn(move || {
            if let Ok((listener, own_thread)) = started.recv() {
                listen(&listener, own_thread, &shared);
            }
        })?;
        let errands = setup.traced.then(|| run_errands(Arc::clone(&state))).transpose()?;
        Ok(Self { state, start, errands })
    }

    /// Listens to this thread and what it starts, if the kernel allows that. It does not under another listener.
    /// Only a tracer cannot do without, and the error then says what stands in its way.
    pub fn start(&mut self, setup: &Setup, confinement: Option<Confinement>) -> Result<(), String> {
        if !setup.traced && confinement.is_none() {
            return Ok(());
        }
        if setup.traced {
            trace::check_allowed().map_err(trace::forbidden)?;
        }
        let traced = trace::watched().filter(|_| setup.traced);
        match Listener::install(traced.chain(calls::watched())) {
            Ok(listener) => {
                lock(&self.state).writes = confinement.map(WriteRecord::new);
                let own_thread = rustix::thread::gettid().as_raw_pid() as u32;
                self.start.send((listener, own_thread)).map_err(|error| error.to_string())
            }
            Err(error) if setup.traced => Err(trace::forbidden(error)),
            Err(_) => Ok(()),
        }
    }

    /// What was tried since the last call.
    pub fn take_writes(&self) -> Writes {
        let writes = self.with_state(|state| state.writes.as_mut().map(WriteRecord::take));
        writes.unwrap_or(Writes { unknown: true, ..Writes::default() })
    }

    pub fn with_tracer<T: Send + 'static>(
        &self,
        act: impl FnOnce(&mut Tracer) -> T + Send + 'static,
    ) -> Option<T> {
        self.with_state(|state| state.tracer.as_mut().map(act))
    }

    pub fn end_trace(&self, ran: &mut Ran) {
        match self.with_tracer(Tracer::end) {
            Some(Ok(trace)) => ran.trace = trace,
            Some(Err(error)) => ran.untraceable = Some(trace::forbidden(error)),
            None => {}
        }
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
        let answer = if call.thread == own_thread { Answer::Proceed } else { lock(state).answer(&call) };
        listener.answer(&call, answer);
    }
}

impl State {
    fn answer(&mut self, call: &Call) -> Answer {
        match self.writes.as_mut().and_then(|writes| writes.note(call)) {
            Some(errno) => Answer::Fail(errno),
            None => self.tracer.as_mut().map_or(Answer::Proceed, |tracer| tracer.answer(call)),
        }
    }
}
