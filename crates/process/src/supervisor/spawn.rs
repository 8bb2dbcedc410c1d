//! Starts a process as `vfork` does, and ends it.
//!
//! `posix_spawn` must assume that its caller has signal handlers, and before glibc 2.38 makes two system calls
//! for each of the 64 signals. That is a tenth of a small case. The supervisor has none to guard against.
#![expect(unsafe_code, reason = "the child runs in the supervisor's memory until it calls exec")]

use std::convert::Infallible;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::io;
use std::os::fd::BorrowedFd;
use std::ptr::null;

use nix::sys::ptrace;
use nix::sys::signal::SigSet;
use rustix::io::retry_on_intr;
use rustix::process::{Pid, WaitId, WaitIdOptions, WaitOptions, WaitStatus, setpgid, wait, waitid, waitpid};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};
use scathe_evidence::{Ending, Text};

use super::kills;
use super::ptrace::Tracee;
use super::seccomp::Filter;
use crate::wire::Command;

/// Far more than the few calls before exec need, even where the dynamic linker binds them lazily.
const STACK_BYTES: usize = 128 << 10;

/// Starts one executable again and again.
pub struct Spawner {
    executable: CString,
    /// The child's stack, in units of 16 bytes so that it is aligned as a stack must be.
    stack: Vec<u128>,
    /// Whether the next process is traced by this thread. It then stops as soon as its program is loaded.
    pub traces_next: bool,
    /// Stops the calls of every process for a tracer, which is then this thread.
    pub filter: Option<Filter>,
}

/// A child that leads a process group, and that has not been reaped.
pub struct Leader(Pid);

/// All that the child needs, made ready so that it need not allocate.
struct Launch<'a> {
    executable: &'a CStr,
    arguments: Vec<*const c_char>,
    streams: [BorrowedFd<'a>; 3],
    is_traced: bool,
    filter: Option<&'a Filter>,
    /// Where the child leaves `errno` if it fails.
    error: c_int,
    /// Whether it failed to get traced.
    is_untraceable: bool,
}

/// Why a process did not start.
pub enum SpawnError {
    Exec(io::Error),
    Untraceable(io::Error),
}

impl From<io::Error> for SpawnError {
    fn from(error: io::Error) -> Self {
        Self::Exec(error)
    }
}

impl Spawner {
    pub fn new(executable: &Text) -> io::Result<Self> {
        let stack = vec![0; STACK_BYTES / size_of::<u128>()];
        Ok(Self { executable: CString::new(executable.as_bytes())?, stack, traces_next: false, filter: None })
    }

    /// `arguments` begin with the program's name. `streams` become its stdin, stdout and stderr, and none of
    /// them may be the supervisor's own.
    pub fn spawn(&mut self, arguments: &[Text], streams: [BorrowedFd; 3]) -> Result<Leader, SpawnError> {
        self.spawn_as(None, arguments, streams)
    }

    /// Like [`Self::spawn`], for another executable.
    pub fn spawn_other(&mut self, command: &Command, streams: [BorrowedFd; 3]) -> Result<Leader, SpawnError> {
        let executable = CString::new(command.executable.as_bytes()).map_err(io::Error::from)?;
        self.spawn_as(Some(&executable), &command.arguments, streams)
    }

    fn spawn_as(
        &mut self,
        other: Option<&CStr>,
        arguments: &[Text],
        streams: [BorrowedFd; 3],
    ) -> Result<Leader, SpawnError> {
        let arguments = arguments.iter().map(|argument| CString::new(argument.as_bytes()));
        let arguments = arguments.collect::<Result<Vec<_>, _>>().map_err(io::Error::from)?;
        let mut launch = Launch {
            executable: other.unwrap_or(&self.executable),
            arguments: arguments.iter().map(|argument| argument.as_ptr()).chain([null()]).collect(),
            streams,
            is_traced: std::mem::take(&mut self.traces_next) || self.filter.is_some(),
            filter: self.filter.as_ref(),
            error: 0,
            is_untraceable: false,
        };

        // A stack grows downwards.
        let top = self.stack.as_mut_ptr_range().end;
        let flags = libc::CLONE_VM | libc::CLONE_VFORK;
        // SAFETY: CLONE_VFORK holds this thread until the child has called exec or has exited, so the child
        // alone uses `launch` and the stack, and both outlive that use.
        let id =
            unsafe { libc::clone(run_child, top.cast(), flags | libc::SIGCHLD, (&raw mut launch).cast()) };

        let leader = Pid::from_raw(id.max(0)).map(Leader).ok_or_else(io::Error::last_os_error)?;
        let error = match launch.error {
            0 if self.filter.is_none() => return Ok(leader),
            0 => match Tracee(leader.0).seize() {
                Ok(()) => return Ok(leader),
                Err(error) => SpawnError::Untraceable(error),
            },
            errno if launch.is_untraceable => SpawnError::Untraceable(io::Error::from_raw_os_error(errno)),
            errno => SpawnError::Exec(io::Error::from_raw_os_error(errno)),
        };
        leader.end_group()?;
        Err(error)
    }
}

/// Runs in the child. Until exec it shares the supervisor's memory, where other threads may hold locks, so nothing
/// here may allocate, take a lock or unwind.
extern "C" fn run_child(launch: *mut c_void) -> c_int {
    // SAFETY: `spawn` lends its `Launch`, and is held until this process has called exec or has exited.
    let launch = unsafe { &mut *launch.cast::<Launch>() };
    let Err(error) = launch.exec();
    launch.error = error.raw_os_error().unwrap_or(libc::EINVAL);
    // SAFETY: it runs no exit handler and flushes no buffer, which are the supervisor's.
    unsafe { libc::_exit(127) }
}

impl Launch<'_> {
    /// Each step is a bare system call, and an error that is only an `errno` needs no allocation.
    fn exec(&mut self) -> io::Result<Infallible> {
        let [stdin, stdout, stderr] = self.streams;
        dup2_stdin(stdin)?;
        dup2_stdout(stdout)?;
        dup2_stderr(stderr)?;
        setpgid(None, None)?;
        if self.is_traced {
            self.is_untraceable = true;
            ptrace::traceme()?;
            self.filter.map_or(Ok(()), Filter::install)?;
            self.is_untraceable = false;
        }
        // The mask would outlive exec. The signals that this lets in have no handler.
        SigSet::empty().thread_set_mask()?;

        // SAFETY: each string ends in a zero byte and the list in a null pointer, and `spawn` keeps them alive.
        // `nix::unistd::execv` would allocate that list.
        unsafe { libc::execv(self.executable.as_ptr(), self.arguments.as_ptr()) };
        Err(io::Error::last_os_error())
    }
}

impl Leader {
    /// Wraps a child that was started in another way, and that leads a group of its own.
    pub fn of_child(id: Pid) -> Self {
        Self(id)
    }

    pub fn id(&self) -> Pid {
        self.0
    }

    /// Returns whether it has ended. It stays unreaped, so that its id still names its group and no other.
    pub fn has_exited(&self) -> io::Result<bool> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        Ok(waitid(WaitId::Pid(self.0), options)?.is_some())
    }

    /// Kills its group, and reaps it.
    pub fn end_group(self) -> io::Result<Ending> {
        self.kill_group();
        self.reap()
    }

    /// Waits for its end, and leaves the rest of its group alone.
    pub fn reap(self) -> io::Result<Ending> {
        let reaped = retry_on_intr(|| waitpid(Some(self.0), WaitOptions::empty()))?;
        let (_, status) = reaped.ok_or(io::ErrorKind::NotFound)?;
        Ok(ending(status))
    }

    /// Kills a group whose threads are all traced. The leader's end shows only once the tracer has reaped those.
    pub fn end_traced_group(self) -> io::Result<Ending> {
        self.kill_group();
        loop {
            let (id, status) =
                retry_on_intr(|| wait(WaitOptions::empty()))?.ok_or(io::ErrorKind::NotFound)?;
            if id == self.0 && !status.stopped() {
                return Ok(ending(status));
            }
        }
    }

    fn kill_group(&self) {
        // The group may be empty already, and the leader may have moved to another.
        kills::kill_group(self.0);
        kills::kill_process(self.0);
    }
}

fn ending(status: WaitStatus) -> Ending {
    Ending { exit: status.exit_status(), signal: status.terminating_signal(), timed_out: false }
}
