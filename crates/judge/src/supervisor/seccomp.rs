//! A seccomp listener: the kernel holds each call that would change a file, and asks before it goes on.
//!
//! It only observes. A reader could change a path between our look and the kernel's, so Landlock does the
//! confining.
#![expect(unsafe_code, reason = "neither std nor rustix has seccomp, or reads another process's memory")]

use std::ffi::OsString;
use std::io;
use std::mem::offset_of;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;

use libc::{
    BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET, BPF_W, c_long, c_ulong, seccomp_data,
    sock_filter,
};
use rustix::io::Errno;

/// The kernel's `AUDIT_ARCH_*` for this processor.
const ARCHITECTURE: Option<u32> = if cfg!(target_arch = "x86_64") {
    Some(0xC000_003E)
} else if cfg!(all(target_arch = "aarch64", target_endian = "little")) {
    Some(0xC000_00B7)
} else {
    None
};

/// `SECCOMP_IOCTL_NOTIF_SET_FLAGS`, and its flag that runs the listener on the waiting process's core.
const SET_FLAGS: libc::Ioctl = 0x4008_2104;
const SYNC_WAKE_UP: c_ulong = 1;

/// The flags with which `open` can change a file.
pub const OPEN_FOR_WRITING: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;

/// A system call to be told of.
pub struct Watched {
    pub number: c_long,
    /// The argument with `open`'s flags. Such a call is reported only if they allow writing.
    pub open_flags: Option<usize>,
}

/// Reports the calls of the thread that installed it, and of all that this thread starts.
pub struct Listener(OwnedFd);

/// A call that waits for [`Listener::answer`].
pub struct Call {
    id: u64,
    pub thread: u32,
    pub number: c_long,
    pub arguments: [u64; 6],
}

impl Listener {
    /// The thread must have given up new privileges, as Landlock makes it.
    pub fn install(watched: impl Iterator<Item = Watched>) -> io::Result<Self> {
        let mut filter = filter(ARCHITECTURE.ok_or(io::ErrorKind::Unsupported)?, watched);
        let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
        let install = |flags: c_ulong| {
            // SAFETY: `program` and its filter outlive the call, and a result above -1 is a new descriptor.
            unsafe {
                match libc::syscall(
                    libc::SYS_seccomp,
                    libc::SECCOMP_SET_MODE_FILTER,
                    flags,
                    &raw const program,
                ) {
                    -1 => Err(io::Error::last_os_error()),
                    listener => Ok(OwnedFd::from_raw_fd(listener as i32)),
                }
            }
        };
        // Without SPEC_ALLOW, older kernels slow the reader down to guard against speculation.
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
        // From Linux 5.19, a signal no longer makes a call fail with EINTR while we look at it.
        let listener =
            install(flags | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| install(flags))?;
        // SAFETY: the argument is a number. Before Linux 6.6 the call fails, which only costs time.
        unsafe { libc::ioctl(listener.as_raw_fd(), SET_FLAGS, SYNC_WAKE_UP) };
        Ok(Self(listener))
    }

    /// Waits for a call. None if its process died first, and an error once no process is left to make one.
    pub fn receive(&self) -> io::Result<Option<Call>> {
        use rustix::event::{PollFd, PollFlags, poll};
        let mut waiting = [PollFd::new(&self.0, PollFlags::IN)];
        rustix::io::retry_on_intr(|| poll(&mut waiting, None))?;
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
        let data = record.data;
        Ok(Some(Call { id: record.id, thread: record.pid, number: data.nr.into(), arguments: data.args }))
    }

    /// Lets a call go on, or makes it fail.
    pub fn answer(&self, call: &Call, failure: Option<Errno>) {
        let response = libc::seccomp_notif_resp {
            id: call.id,
            val: 0,
            error: failure.map_or(0, |errno| -errno.raw_os_error()),
            flags: if failure.is_some() { 0 } else { libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32 },
        };
        // SAFETY: the kernel only reads the response. The call fails if the process has died, which is no matter.
        unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw const response) };
    }
}

impl Call {
    /// Reads the memory that an argument points to, as far as it is mapped.
    pub fn read(&self, argument: usize, buffer: &mut [u8]) -> io::Result<usize> {
        let ours = libc::iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: buffer.len() };
        let theirs = libc::iovec { iov_base: self.arguments[argument] as *mut _, iov_len: buffer.len() };
        // SAFETY: the kernel writes at most the buffer's length to it, and checks the other process's address.
        let len = unsafe { libc::process_vm_readv(self.thread as i32, &ours, 1, &theirs, 1, 0) };
        usize::try_from(len).map_err(|_| io::Error::last_os_error())
    }

    /// The string that an argument points to.
    pub fn text(&self, argument: usize) -> io::Result<OsString> {
        let mut buffer = vec![0; libc::PATH_MAX as usize];
        let len = self.read(argument, &mut buffer)?;
        buffer.truncate(memchr::memchr(0, &buffer[..len]).unwrap_or(len));
        Ok(OsString::from_vec(buffer))
    }
}

fn filter(architecture: u32, watched: impl Iterator<Item = Watched>) -> Vec<sock_filter> {
    let instruction = |code: u32, k: u32, jt: u8, jf: u8| sock_filter { code: code as u16, jt, jf, k };
    let load = |offset: usize| instruction(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0, 0);
    let skip_unless_equal =
        |value: u32, skipped: u8| instruction(BPF_JMP | BPF_JEQ | BPF_K, value, 0, skipped);
    let allow = instruction(BPF_RET | BPF_K, libc::SECCOMP_RET_ALLOW, 0, 0);
    let report = instruction(BPF_RET | BPF_K, libc::SECCOMP_RET_USER_NOTIF, 0, 0);

    // A 32-bit program has other numbers for its calls, and is let through.
    let skip_if_native = instruction(BPF_JMP | BPF_JEQ | BPF_K, architecture, 1, 0);
    let mut filter = vec![load(offset_of!(seccomp_data, arch)), skip_if_native, allow];
    filter.push(load(offset_of!(seccomp_data, nr)));
    for Watched { number, open_flags } in watched {
        match open_flags {
            None => filter.extend([skip_unless_equal(number as u32, 1), report]),
            Some(argument) => filter.extend([
                skip_unless_equal(number as u32, 4),
                load(offset_of!(seccomp_data, args) + argument * size_of::<u64>()),
                instruction(BPF_JMP | BPF_JSET | BPF_K, OPEN_FOR_WRITING as u32, 0, 1),
                report,
                allow,
            ]),
        }
    }
    filter.push(allow);
    filter
}
