//! Reads and writes the memory of a thread that waits in a system call.
#![expect(unsafe_code, reason = "neither rustix nor nix has seccomp")]

use std::io::{self, IoSlice, IoSliceMut};
use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::Arc;

use nix::sys::uio::{RemoteIoVec, process_vm_readv, process_vm_writev};
use nix::unistd::Pid;
use rustix::io::Errno;

/// `SECCOMP_IOCTL_NOTIF_ID_VALID` under its first number, which every kernel knows. `libc` has the later one.
const ID_VALID: libc::Ioctl = 0x8008_2102_u32 as libc::Ioctl;

/// The only way to a caller's memory.
///
/// A thread that seccomp holds can be killed at any time, and its id may then pass to a stranger. So each access
/// asks the kernel whether the call still waits. A thread that ptrace holds keeps its id until we reap it.
pub struct CallerMemory {
    thread: Pid,
    /// `None` for a thread that ptrace holds.
    notification: Option<Notification>,
}

/// The kernel's word that one call waits for a listener.
pub struct Notification {
    pub listener: Arc<OwnedFd>,
    pub id: u64,
}

impl CallerMemory {
    pub fn new(thread: u32, notification: Option<Notification>) -> Self {
        Self { thread: Pid::from_raw(thread as i32), notification }
    }

    pub fn notification(&self) -> Option<&Notification> {
        self.notification.as_ref()
    }

    /// Fails if the caller has died or given up the call. Its id, or its memory, may then serve something else.
    pub fn check_still_waiting(&self) -> io::Result<()> {
        let Some(Notification { listener, id }) = &self.notification else { return Ok(()) };
        // SAFETY: the kernel only reads the id, which outlives the call.
        match unsafe { libc::ioctl(listener.as_raw_fd(), ID_VALID, &raw const *id) } {
            0 => Ok(()),
            _ => Err(Errno::SRCH.into()),
        }
    }

    /// Fills the buffer as far as the memory is mapped, and returns the number of bytes.
    pub fn read(&self, address: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let theirs = [RemoteIoVec { base: address as usize, len: buffer.len() }];
        let read = process_vm_readv(self.thread, &mut [IoSliceMut::new(buffer)], &theirs);
        // Only a check after the read shows that the bytes, or the error, were the caller's.
        self.check_still_waiting()?;
        Ok(read?)
    }

    /// Writes as the call itself would have, and returns the number of bytes.
    pub fn write(&self, address: u64, bytes: &[u8]) -> io::Result<usize> {
        // A write cannot be taken back, so here the check comes first.
        self.check_still_waiting()?;
        let theirs = [RemoteIoVec { base: address as usize, len: bytes.len() }];
        Ok(process_vm_writev(self.thread, &[IoSlice::new(bytes)], &theirs)?)
    }

    /// Reads the eight bytes at an address.
    pub fn number_at(&self, address: u64) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.read(address, &mut bytes)?;
        Ok(u64::from_ne_bytes(bytes))
    }
}
