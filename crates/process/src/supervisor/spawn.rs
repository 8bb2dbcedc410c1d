//! Starts a process as `vfork` does, and ends it.
//!
//! `posix_spawn` must assume that its caller has signal handlers, and before glibc 2.38 makes two system calls
//! for each of the 64 signals. That is a tenth of a small case. The supervisor has none to guard against.
#![expect(unsafe_code, reason = "the child runs in the supervisor's memory until it calls exec")]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::ptr::{null, null_mut};

use rustix::io::retry_on_intr;
use rustix::process::{Pid, WaitId, WaitIdOptions, WaitOptions, WaitStatus, wait, waitid, waitpid};
use scathe_evidence::{Ending, Text};

use super::{kills, signals};

/// Far more than the few calls before exec need, even where the dynamic linker binds them lazily.
const STACK_BYTES: usize = 128 << 10;

/// Starts one executable again and again.
pub struct Spawner {
    executable: CString,
    /// In units that are aligned as a stack must be.
    stack: Vec<u128>,
    /// Whether the next process is traced by this thread. It then stops as soon as its program is loaded.
    pub traces_next: bool,
}

/// A child that leads a process group, and that has not been reaped.
pub struct Leader(Pid);

/// All that the child needs, made ready so that it need not allocate.
struct Launch<'a> {
    executable: &'a CStr,
    arguments: Vec<*const c_char>,
    streams: [RawFd; 3],
    mask: libc::sigset_t,
    is_traced: bool,
    /// Where the child leaves `errno` if it fails.
    error: c_int,
}

impl Spawner {
    pub fn new(executable: &Text) -> io::Result<Self> {
        let stack = vec![0; STACK_BYTES / size_of::<u128>()];
        Ok(Self { executable: CString::new(executable.as_bytes())?, stack, traces_next: false })
    }

    /// `arguments` begin with the program's name. `streams` become its stdin, stdout and stderr, and none of
    /// them may be the supervisor's own.
    pub fn spawn(&mut self, arguments: &[Text], streams: [BorrowedFd; 3]) -> io::Result<Leader> {
        let arguments = arguments.iter().map(|argument| CString::new(argument.as_bytes()));
        let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
        let mut launch = Launch {
            executable: &self.executable,
            arguments: arguments.iter().map(|argument| argument.as_ptr()).chain([null()]).collect(),
            streams: streams.map(|stream| stream.as_raw_fd()),
            mask: signals::set_of(&[]),
            is_traced: std::mem::take(&mut self.traces_next),
            error: 0,
        };
        let top = self.stack.as_mut_ptr_range().end;
        let flags = libc::CLONE_VM | libc::CLONE_VFORK;
        // SAFETY: CLONE_VFORK holds this thread until the child has called exec or has exited, so the child
        // alone uses `launch` and the stack, and both outlive that use.
        let id = unsafe { libc::clone(exec, top.cast(), flags | libc::SIGCHLD, (&raw mut launch).cast()) };
        let leader = Pid::from_raw(id.max(0)).map(Leader).ok_or_else(io::Error::last_os_error)?;
        match launch.error {
            0 => Ok(leader),
            error => leader.end_group().and(Err(io::Error::from_raw_os_error(error))),
        }
    }
}

extern "C" fn exec(launch: *mut c_void) -> c_int {
    // SAFETY: `spawn` lends its `Launch`, whose strings and list end in null. These calls take no lock and do
    // not allocate, and the signals that the empty mask lets in have no handler.
    unsafe {
        let launch = &mut *launch.cast::<Launch>();
        let connected = (0..).zip(launch.streams).all(|(number, stream)| libc::dup2(stream, number) != -1);
        let is_ready = connected && libc::setpgid(0, 0) == 0;
        if is_ready && (!launch.is_traced || libc::ptrace(libc::PTRACE_TRACEME, 0, 0_u64, 0_u64) == 0) {
            libc::sigprocmask(libc::SIG_SETMASK, &launch.mask, null_mut());
            libc::execv(launch.executable.as_ptr(), launch.arguments.as_ptr());
        }
        launch.error = *libc::__errno_location();
        libc::_exit(127)
    }
}

impl Leader {
    /// For a child that made itself the leader of a group.
    pub fn of_child(id: Pid) -> Self {
        Self(id)
    }

    pub fn id(&self) -> Pid {
        self.0
    }

    /// Leaves it unreaped, so that its id still names its group and no other.
    pub fn has_exited(&self) -> io::Result<bool> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        Ok(waitid(WaitId::Pid(self.0), options)?.is_some())
    }

    /// Kills its group, and reaps it.
    pub fn end_group(self) -> io::Result<Ending> {
        self.kill_group();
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
