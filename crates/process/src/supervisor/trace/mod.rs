//! The tracer: it sees each call that moves data, and can make it fail, cut it short, or record it.
//!
//! It works through the seccomp listener, and so on any program, with no root, and in all threads and children.

mod caller;
mod decode;
mod inject;
mod names;
mod record;
mod spool;
mod transfer;

use std::io;
use std::path::PathBuf;

use rustix::io::Errno;

use self::caller::Callers;
pub use self::caller::check_allowed;
use self::decode::Request;
use self::inject::Injector;
use self::record::Recorder;
use self::spool::Spool;
use super::call::Call;
use super::seccomp::Response;
use crate::file_id::FileId;
use crate::layout::{STDOUT, WORK};
use crate::wire::{Recording, Setup, Trace, Tracing};

/// Traces one run after another.
pub struct Tracer {
    places: Places,
    allows_io_uring: bool,
    /// This stays set, since a warm worker asks only once.
    asked_for_io_uring: bool,
    callers: Callers,
    injector: Option<Injector>,
    recorder: Option<Recorder>,
    spool: Spool,
    /// The first time that the kernel kept us from a caller.
    denied: Option<io::Error>,
}

/// Where a traced program works and prints.
#[derive(Clone)]
struct Places {
    work: PathBuf,
    stdout: FileId,
}

impl Tracer {
    pub fn new(setup: &Setup) -> io::Result<Self> {
        let scratch = setup.scratch.as_path().canonicalize()?;
        Ok(Self {
            places: Places {
                work: scratch.join(WORK),
                stdout: FileId::of(&scratch.join(STDOUT).metadata()?),
            },
            allows_io_uring: setup.io_uring,
            asked_for_io_uring: false,
            callers: Callers::default(),
            injector: None,
            recorder: None,
            spool: Spool::create(&scratch)?,
            denied: None,
        })
    }

    /// Has the next run traced as a reader.
    pub fn begin(&mut self, tracing: Tracing) {
        self.injector = Some(Injector::new(tracing, self.places.clone()));
    }

    /// Has the next run traced as a writer.
    pub fn begin_record(&mut self, recording: Recording) -> io::Result<()> {
        self.spool.restart(recording.failing.is_none())?;
        self.recorder = Some(Recorder::new(recording, self.places.clone()));
        Ok(())
    }

    /// Returns what was seen of the run. Fails if the kernel kept us from a caller, or the record from the disk.
    pub fn end(&mut self) -> io::Result<Trace> {
        self.callers = Callers::default();
        let mut trace = self.injector.take().map(Injector::finish).unwrap_or_default();
        trace.asked_for_io_uring = self.asked_for_io_uring;
        if let Some(recorder) = self.recorder.take() {
            trace.fired = recorder.fired;
            trace.overflowed = self.spool.finish()?;
        }
        match self.denied.take() {
            Some(error) => Err(error),
            None => Ok(trace),
        }
    }

    /// Decides what becomes of a call.
    pub fn answer(&mut self, call: &Call) -> Response {
        self.try_answer(call).unwrap_or_else(|error| {
            // Any other error is one that the call itself will meet, such as a bad address.
            if error.kind() == io::ErrorKind::PermissionDenied {
                self.denied.get_or_insert(error);
            }
            Response::Proceed
        })
    }

    fn try_answer(&mut self, call: &Call) -> io::Result<Response> {
        let request = Request::of(call)?;
        if let Request::SetUpIoUring = request {
            // Most programs then fall back on ordinary calls, as they must in a container.
            self.asked_for_io_uring = true;
            return Ok(if self.allows_io_uring { Response::Proceed } else { Response::Fail(Errno::NOSYS) });
        }
        if let Request::ShareBlocks = request {
            // No bytes would pass by us. ext4 refuses it too, and the program then copies them.
            return Ok(Response::Fail(Errno::OPNOTSUPP));
        }

        let caller = &mut self.callers.of(call);
        match (&mut self.injector, &mut self.recorder) {
            (Some(injector), _) => injector.answer(caller, &request),
            (_, Some(recorder)) => recorder.answer(caller, &request, &mut self.spool),
            _ => Ok(Response::Proceed),
        }
    }
}

/// Says what stands in a tracer's way, and which setting that is.
pub fn forbidden(error: io::Error) -> String {
    let remedy = match Errno::from_io_error(&error) {
        Some(Errno::PERM | Errno::ACCESS) => {
            "In a container, pass `--cap-add SYS_PTRACE`, and if that is not enough, `--security-opt \
             seccomp=unconfined`. Elsewhere, set the sysctl kernel.yama.ptrace_scope to 0 or 1"
        }
        Some(Errno::BUSY) => {
            "Another seccomp listener already watches scathe, and the kernel allows only one. Run it outside that \
             sandbox; under LXD, turn off security.syscalls.intercept"
        }
        _ => {
            "That needs Linux 5.6 or later with CONFIG_SECCOMP_FILTER, on x86-64 or aarch64. In a container, pass \
             `--cap-add SYS_PTRACE` and `--security-opt seccomp=unconfined`"
        }
    };
    format!("tracing the program's calls is forbidden here: {error}. {remedy}")
}
