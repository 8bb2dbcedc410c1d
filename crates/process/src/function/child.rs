//! The forked process that calls the function.
//!
//! Only the forking thread lives on in it, so a lock that another thread held stays locked for ever. The C library
//! guards its allocator against that, and `fork` below guards the locks that printing and panicking take.
#![expect(unsafe_code, reason = "a closure can reach another process only by `fork`")]

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd, RawFd};
use std::os::unix::fs::{FileExt, FileTypeExt};
use std::os::unix::net::UnixStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use rustix::process::{
    Pid, PidfdFlags, PidfdGetfdFlags, Resource, Signal, getpid, getppid, pidfd_getfd, pidfd_open,
};
use scathe_evidence::Ending;

use super::Decoder;
use crate::supervisor::{Leader, Listener, lower_limit};
use crate::syscalls::Scope;

/// A child that is not ready by then waits for a lock, and another is forked in its place.
const START_TIMEOUT: Duration = Duration::from_secs(5);
const START_ATTEMPTS: u32 = 4;
/// A child says that it is ready with the descriptor of its listener, or with this.
const NO_LISTENER: RawFd = -1;
/// The exit codes that the same function would give in a command.
const REFUSED: i32 = 1;
const PANICKED: i32 = 101;

/// The files in memory that both processes have open.
pub struct SharedFiles {
    pub input: Arc<File>,
    pub output: Arc<File>,
    /// Its position, which they share, is the length of what the case printed.
    pub stderr: Arc<File>,
}

/// The answer about one case.
#[derive(Clone, Copy)]
pub struct Reply {
    pub exit: i32,
    pub output_len: u64,
}

impl Reply {
    /// On the socket it is one byte of exit code, and eight of length.
    pub const BYTES: usize = 9;

    fn to_bytes(self) -> [u8; Self::BYTES] {
        let mut bytes = [self.exit as u8; Self::BYTES];
        bytes[1..].copy_from_slice(&self.output_len.to_ne_bytes());
        bytes
    }
}

impl From<[u8; Reply::BYTES]> for Reply {
    fn from([exit, output_len @ ..]: [u8; Self::BYTES]) -> Self {
        Self { exit: exit.into(), output_len: u64::from_ne_bytes(output_len) }
    }
}

/// A child and its process group. Dropping it ends them.
pub struct Child {
    id: Pid,
    /// `None` once it has been ended.
    leader: Option<Leader>,
    /// Tells of the signals that it sends, where the kernel allows that.
    pub listener: Option<Listener>,
}

impl Child {
    /// Returns a child that is ready, and the socket on which it takes the length of each input.
    pub fn fork(call: &Decoder, files: &SharedFiles, file_limit: u64) -> io::Result<(Self, UnixStream)> {
        let mut listens = true;
        for _ in 0..START_ATTEMPTS {
            let (mut ours, theirs) = UnixStream::pair()?;
            let parent = getpid();
            // While this thread holds these locks, no other can, so the child gets them free.
            let printing = (io::stdout().lock(), io::stderr().lock());
            // SAFETY: the child runs only `serve`, and leaves by `_exit`, so it never returns to the caller's code.
            let id = unsafe { libc::fork() };
            drop(printing);
            if id == 0 {
                let served = catch_unwind(AssertUnwindSafe(|| {
                    serve(call, files, file_limit, theirs, parent, listens)
                }));
                // SAFETY: it runs no destructor and no exit handler, which are the parent's to run.
                unsafe { libc::_exit(if served.is_ok() { 0 } else { PANICKED }) }
            }

            let id = Pid::from_raw(id.max(0)).ok_or_else(io::Error::last_os_error)?;
            let mut child = Self { id, leader: Some(Leader::of_child(id)), listener: None };
            drop(theirs);
            ours.set_read_timeout(Some(START_TIMEOUT))?;
            let mut listener = [0; size_of::<RawFd>()];
            if ours.read_exact(&mut listener).is_err() {
                continue;
            }
            let listener = RawFd::from_ne_bytes(listener);
            child.listener = take_listener(id, listener);
            if child.listener.is_some() || listener == NO_LISTENER {
                return Ok((child, ours));
            }
            // Its signals would wait for ever for a listener that we may not take.
            listens = false;
        }
        Err(io::Error::other("the forked process did not start"))
    }

    pub fn id(&self) -> Pid {
        self.id
    }

    pub fn has_exited(&self) -> io::Result<bool> {
        self.leader.as_ref().map_or(Ok(true), Leader::has_exited)
    }

    pub fn end(mut self) -> io::Result<Ending> {
        self.leader.take().ok_or(io::ErrorKind::NotFound)?.end_group()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if let Some(leader) = self.leader.take() {
            let _ = leader.end_group();
        }
    }
}

/// Takes a copy of the listener that a child has installed on itself.
fn take_listener(child: Pid, number: RawFd) -> Option<Listener> {
    let process = pidfd_open(child, PidfdFlags::empty()).ok()?;
    pidfd_getfd(process, number, PidfdGetfdFlags::empty()).ok().map(Listener::from)
}

/// Sets up the child, and then answers cases until the parent closes the socket.
fn serve(
    call: &Decoder,
    files: &SharedFiles,
    file_limit: u64,
    mut socket: UnixStream,
    parent: Pid,
    listens: bool,
) -> io::Result<()> {
    rustix::process::setpgid(None, None)?;
    rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
    // The parent may have died before the line above, and then no signal will come.
    if getppid() != Some(parent) {
        return Ok(());
    }

    lower_limit(Resource::Core, 0)?;
    lower_limit(Resource::Fsize, file_limit)?;
    rustix::stdio::dup2_stdout(&files.stderr)?;
    rustix::stdio::dup2_stderr(&files.stderr)?;
    release_pipes(socket.as_raw_fd())?;
    // The usual hook prints to the test runner's buffer, and may spend a long time on a backtrace.
    std::panic::set_hook(Box::new(|panic| _ = writeln!(io::stderr(), "{panic}")));

    let listener = if listens { Listener::install(Scope::Signals).ok() } else { None };
    let number = listener.as_ref().map_or(NO_LISTENER, |listener| listener.as_fd().as_raw_fd());
    socket.write_all(&number.to_ne_bytes())?;

    let mut input = Vec::new();
    loop {
        let mut len = [0; 8];
        socket.read_exact(&mut len)?;
        input.resize(u64::from_ne_bytes(len) as usize, 0);
        files.input.read_exact_at(&mut input, 0)?;
        socket.write_all(&answer(call, &input, files, file_limit).to_bytes())?;
    }
}

/// Calls the function on one input, and stores its output or its refusal.
fn answer(call: &Decoder, input: &[u8], files: &SharedFiles, file_limit: u64) -> Reply {
    let mut output_len = 0;
    let mut deliver = |output: &[u8]| {
        output_len = output.len() as u64;
        if files.output.write_all_at(&output[..output_len.min(file_limit) as usize], 0).is_err() {
            // Out of memory. The parent must not take the last case's bytes for this one's.
            std::process::abort();
        }
    };
    let exit = match catch_unwind(AssertUnwindSafe(|| call(input, &mut deliver))) {
        Ok(Ok(())) => 0,
        Ok(Err(refusal)) => {
            let _ = (&*files.stderr).write_all((refusal + "\n").as_bytes());
            REFUSED
        }
        Err(_) => PANICKED,
    };
    Reply { exit, output_len }
}

/// Lets go of the pipes and sockets of the parent's other threads, whose far ends wait for them to close. Their
/// numbers stay taken, by /dev/null, so that nothing in this process comes to use another's descriptor.
fn release_pipes(own: RawFd) -> io::Result<()> {
    let nothing = File::open("/dev/null")?;
    for entry in fs::read_dir("/proc/self/fd")? {
        let entry = entry?;
        let is_pipe = fs::metadata(entry.path())
            .is_ok_and(|found| found.file_type().is_fifo() || found.file_type().is_socket());
        let number = entry.file_name().to_str().and_then(|name| name.parse().ok());
        if let Some(number) = number
            && (number == libc::STDIN_FILENO || (is_pipe && number != own))
        {
            // SAFETY: the number stays that of an open descriptor, so whatever owns it stays valid.
            unsafe { libc::dup2(nothing.as_raw_fd(), number) };
        }
    }
    Ok(())
}
