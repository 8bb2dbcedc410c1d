//! A seccomp listener: the kernel holds each call that we name, and asks before it goes on.
//!
//! It stops accidents only. A reader could change a path between our look and the kernel's, so Landlock does the
//! confining.
#![expect(unsafe_code, reason = "neither rustix nor nix has seccomp")]

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::sync::Arc;

use libc::{c_ulong, sock_filter};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{Errno, retry_on_intr};

use super::call::Call;
use super::filter;
use super::memory::Notification;
use crate::syscalls::{self, ARCHITECTURE, Scope};

/// `SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP`, which runs the listener on the core of the process that waits for it.
const SYNC_WAKE_UP: c_ulong = 1;

/// What becomes of a call.
#[derive(Clone, Copy)]
pub enum Response {
    /// The kernel carries it out.
    Proceed,
    /// It fails with this error, and does nothing.
    Fail(Errno),
}

/// Reports the calls of the thread that installed it, and of all that this thread starts.
pub struct Listener(Arc<OwnedFd>);

impl Listener {
    /// Has the kernel stop the calls in a scope, for this thread and all that it starts. That cannot be undone.
    pub fn install(scope: Scope) -> io::Result<Self> {
        // Only root may install a filter without this promise, which keeps it from misleading a setuid program.
        rustix::thread::set_no_new_privs(true)?;
        let mut filter = compile(scope, libc::SECCOMP_RET_USER_NOTIF)?;

        // Without SPEC_ALLOW, older kernels slow the reader down to guard against speculation.
        let flags = libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
        // From Linux 5.19, a signal no longer makes a call fail with EINTR while we look at it.
        let listener = install_filter(&mut filter, flags | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
            .or_else(|_| install_filter(&mut filter, flags))?;

        // SAFETY: the argument is a number. Before Linux 6.6 the call fails, which only costs time.
        unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP) };
        Ok(Self::from(listener))
    }

    /// Waits for a call. Returns `None` if its process died first, and an error once no process is left to make one.
    pub fn receive(&self) -> io::Result<Option<Call>> {
        // Receiving alone would wait for ever after the last process has gone. Only `poll` tells of that.
        let mut waiting = [PollFd::new(self, PollFlags::IN)];
        retry_on_intr(|| poll(&mut waiting, None))?;
        if !waiting[0].revents().contains(PollFlags::IN) {
            return Err(io::ErrorKind::BrokenPipe.into());
        }

        // SAFETY: the record is plain numbers. The kernel wants it zeroed, and fills it.
        let record = unsafe {
            let mut record: libc::seccomp_notif = std::mem::zeroed();
            if libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut record) == -1 {
                return Ok(None);
            }
            record
        };
        let notification = Notification { listener: Arc::clone(&self.0), id: record.id };
        Ok(Some(Call::new(record.pid, record.data.nr.into(), record.data.args, Some(notification))))
    }

    /// Lets a call that was received go on.
    pub fn respond(&self, call: &Call, response: Response) {
        let Some(&Notification { id, .. }) = call.memory.notification() else { return };
        let mut record = libc::seccomp_notif_resp { id, val: 0, error: 0, flags: 0 };
        match response {
            Response::Proceed => record.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
            Response::Fail(errno) => record.error = -errno.raw_os_error(),
        }
        // SAFETY: the kernel only reads the record. The call fails if the process has died, which is no matter.
        unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw const record) };
    }
}

/// A filter that needs no listener.
pub struct Filter(Vec<sock_filter>);

impl Filter {
    /// Stops calls for a ptrace tracer. Without one, they would fail with ENOSYS.
    pub fn for_tracer(scope: Scope) -> io::Result<Self> {
        compile(scope, libc::SECCOMP_RET_TRACE).map(Self)
    }

    /// Has each sync succeed at once, by failing it with the error 0.
    pub fn skipping_syncs() -> io::Result<Self> {
        compile(Scope::Syncs, libc::SECCOMP_RET_ERRNO).map(Self)
    }

    /// Binds this thread and all that it starts. It allocates nothing, so a child may call it before exec.
    pub fn install(&self) -> io::Result<()> {
        rustix::thread::set_no_new_privs(true)?;
        let program = libc::sock_fprog { len: self.0.len() as u16, filter: self.0.as_ptr().cast_mut() };
        let flags = libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
        // SAFETY: `program` and its filter outlive the call, and the kernel only reads them.
        match unsafe {
            libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program)
        } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

fn compile(scope: Scope, action: u32) -> io::Result<Vec<sock_filter>> {
    Ok(filter::compile(ARCHITECTURE.ok_or(io::ErrorKind::Unsupported)?, syscalls::rules(scope), action))
}

/// Binds this thread by a filter, and returns the descriptor of its listener.
fn install_filter(filter: &mut [sock_filter], flags: c_ulong) -> io::Result<OwnedFd> {
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    let flags = flags | libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
    // SAFETY: `program` and its filter outlive the call, and with NEW_LISTENER a result above -1 is a new descriptor.
    unsafe {
        match libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program) {
            -1 => Err(io::Error::last_os_error()),
            listener => Ok(OwnedFd::from_raw_fd(listener as RawFd)),
        }
    }
}

impl From<OwnedFd> for Listener {
    fn from(listener: OwnedFd) -> Self {
        Self(Arc::new(listener))
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;
    use crate::syscalls::Action;

    #[test]
    fn a_callers_memory_is_out_of_reach_once_its_call_is_over() {
        let folder = tempfile::tempdir().unwrap();
        let new = folder.path().join("new");
        let (hand_over, listener) = mpsc::channel();
        let (finish, finished) = mpsc::channel::<()>();
        let caller = std::thread::spawn({
            let new = new.clone();
            move || {
                hand_over.send(Listener::install(Scope::Changes).unwrap()).unwrap();
                std::fs::create_dir(new).unwrap();
                // The thread lives on, so that only the check can refuse the accesses below.
                finished.recv().unwrap_err();
            }
        });

        let listener = listener.recv().unwrap();
        let call = listener.receive().unwrap().unwrap();
        let Action::MakeFolder { path, .. } = call.action else { panic!("{:?}", call.action) };
        assert_eq!(call.text(path.text).unwrap(), new);
        // The caller shares this thread's memory.
        let mut byte = [0];
        let address = byte.as_mut_ptr() as u64;
        assert_eq!(call.memory.write(address, &[1]).unwrap(), 1);

        listener.respond(&call, Response::Proceed);
        assert_eq!(call.text(path.text).unwrap_err().raw_os_error(), Some(libc::ESRCH));
        assert_eq!(call.memory.write(address, &[2]).unwrap_err().raw_os_error(), Some(libc::ESRCH));
        assert_eq!(std::hint::black_box(byte), [1]);
        drop(finish);
        caller.join().unwrap();
    }
}
