//! Looks at the reader's calls for the guard of the originals, and for the records of writes and of signals.
//!
//! The kernel asks a thread of ours about them, unless a tracer stops them and shows them here.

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
use super::writes::WriteRecord;
use crate::sent_signals::SentSignals;
use crate::syscalls::Scope;
use crate::wire::{Setup, Writes};

/// The supervisor's end of that thread.
pub struct Observer {
    watchers: Arc<Mutex<Watchers>>,
    /// Hands the listener to its thread, with the id of the thread that installed it.
    start: mpsc::Sender<(Listener, u32)>,
    /// The listener's thread.
    thread: Arc<OnceLock<Pid>>,
    /// Whether the calls are seen at all.
    pub listens: bool,
}

/// All that looks at a call, or keeps notes on it.
struct Watchers {
    originals: Originals,
    sent: SentSignals,
    /// `None` unless the reader is confined.
    writes: Option<WriteRecord>,
}

impl Observer {
    /// Starts the thread. Call it before [`Self::start`] and the confinement: a thread inherits both, and the
    /// listener's thread would then wait for itself.
    pub fn new(setup: &Setup) -> io::Result<Self> {
        let originals = Originals::new(setup)?;
        let watchers = Watchers { originals, sent: SentSignals::default(), writes: None };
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

        Ok(Self { watchers, start, thread, listens: false })
    }

    /// Listens to this thread and what it starts, if the kernel allows that. It does not under another listener.
    pub fn start(&mut self, setup: &Setup, confinement: Option<Confinement>) {
        let is_traced = setup.traced.is_some();
        let listener = if is_traced { None } else { Listener::install(Scope::Changes).ok() };
        self.listens = is_traced || listener.is_some();
        if self.listens {
            lock(&self.watchers).writes =
                confinement.map(|confinement| WriteRecord::new(confinement, is_traced));
        }
        if let Some(listener) = listener {
            // That thread ends only after it has had this.
            let _ = self.start.send((listener, rustix::thread::gettid().as_raw_pid() as u32));
        }
    }

    /// Looks at a call that a tracer has stopped. Returns the error that it must fail with, if there is one.
    pub fn screen(&self, call: &Call) -> Option<Errno> {
        lock(&self.watchers).screen(call)
    }

    /// The thread that the reader's calls wait for.
    pub fn thread(&self) -> Option<Pid> {
        self.thread.get().copied()
    }

    /// Returns the writes that were tried and the signals that were sent, and starts both records afresh.
    pub fn take(&self) -> (Writes, SentSignals) {
        let mut watchers = lock(&self.watchers);
        (watchers.take_writes(), std::mem::take(&mut watchers.sent))
    }

    /// Removes what the reader left in /dev/shm. Call it once all its processes have ended.
    pub fn clean_up(&self) {
        let shared = lock(&self.watchers).writes.as_mut().map(WriteRecord::take_shared);
        for path in shared.into_iter().flatten() {
            let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        }
    }
}

fn lock(watchers: &Mutex<Watchers>) -> MutexGuard<'_, Watchers> {
    watchers.lock().unwrap_or_else(PoisonError::into_inner)
}

fn listen(listener: &Listener, own_thread: u32, watchers: &Mutex<Watchers>) {
    while let Ok(call) = listener.receive() {
        let Some(call) = call else { continue };
        // The supervisor's own calls are reported too, and it may be holding the lock.
        let errno = if call.thread == own_thread { None } else { lock(watchers).screen(&call) };
        listener.respond(&call, errno.map_or(Response::Proceed, Response::Fail));
    }
}

impl Watchers {
    fn take_writes(&mut self) -> Writes {
        let writes = self.writes.as_mut().map_or_else(Writes::unseen, WriteRecord::take);
        Writes { at_originals: self.originals.take(), ..writes }
    }

    /// Shows a call to each watcher in turn, until one of them makes it fail.
    fn screen(&mut self, call: &Call) -> Option<Errno> {
        if let Some(signal) = call.sent_signal() {
            self.sent.insert(signal);
            return None;
        }

        let targets = paths::targets(call).ok();
        if self.originals.stops(call, targets.as_deref().unwrap_or_default()) {
            return Some(Errno::ACCESS);
        }
        self.writes.as_mut()?.note(call, targets.as_deref())
    }
}
