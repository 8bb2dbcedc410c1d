//! A seccomp listener: the kernel holds each call that we name, and asks before it goes on.
//!
//! It stops accidents only. A reader could change a path between our look and the kernel's, so Landlock does the
//! confining.
#![expect(unsafe_code, reason = "neither rustix nor nix has seccomp")]

use std::ffi::OsString;
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::offset_of;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStringExt;
use std::sync::Arc;

use libc::{
    BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET, BPF_W, c_long, c_ulong, seccomp_data,
    sock_filter,
};
use nix::sys::uio::{RemoteIoVec, process_vm_readv, process_vm_writev};
use rustix::io::Errno;
use rustix::process::Pid;

use crate::syscalls::{self, ARCHITECTURE, Action, Argument, Arguments, Flags, Rule, Scope, When};

/// `SECCOMP_IOCTL_NOTIF_SET_FLAGS`, and its flag that runs the listener on the waiting process's core.
const SET_FLAGS: libc::Ioctl = 0x4008_2104;
const SYNC_WAKE_UP: c_ulong = 1;
/// `SECCOMP_IOCTL_NOTIF_ID_VALID` under its first number, which every kernel knows.
const ID_VALID: libc::Ioctl = 0x8008_2102_u32 as libc::Ioctl;

const ALLOW: sock_filter = instruction(BPF_RET | BPF_K, libc::SECCOMP_RET_ALLOW, 0, 0);
const REPORT: sock_filter = instruction(BPF_RET | BPF_K, libc::SECCOMP_RET_USER_NOTIF, 0, 0);

/// What becomes of a call.
#[derive(Clone, Copy)]
pub enum Answer {
    /// The kernel carries it out.
    Proceed,
    Fail(Errno),
    /// It was carried out for the caller, with this result.
    Return(u64),
}

/// Reports the calls of the thread that installed it, and of all that this thread starts.
#[derive(Clone)]
pub struct Listener(Arc<OwnedFd>);

/// A call that waits for [`Listener::answer`].
pub struct Call {
    id: u64,
    /// None for a thread that ptrace holds.
    listener: Option<Listener>,
    pub thread: u32,
    pub number: c_long,
    pub arguments: Arguments,
    pub action: Action,
}

impl Listener {
    /// Has the kernel stop the calls in a scope, for this thread and all that it starts. That cannot be undone.
    pub fn install(scope: Scope) -> io::Result<Self> {
        rustix::thread::set_no_new_privs(true)?;
        let mut filter = filter(ARCHITECTURE.ok_or(io::ErrorKind::Unsupported)?, syscalls::rules(scope));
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
        Ok(Self::from(listener))
    }

    /// Waits for a call. None if its process died first, and an error once no process is left to make one.
    pub fn receive(&self) -> io::Result<Option<Call>> {
        use rustix::event::{PollFd, PollFlags, poll};
        let mut waiting = [PollFd::new(self, PollFlags::IN)];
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
        Ok(Some(Call {
            id: record.id,
            listener: Some(self.clone()),
            thread: record.pid,
            number: data.nr.into(),
            arguments: data.args,
            action: syscalls::action(data.nr.into(), &data.args),
        }))
    }

    pub fn answer(&self, call: &Call, answer: Answer) {
        let mut response = libc::seccomp_notif_resp { id: call.id, val: 0, error: 0, flags: 0 };
        match answer {
            Answer::Proceed => response.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
            Answer::Fail(errno) => response.error = -errno.raw_os_error(),
            Answer::Return(value) => response.val = value as i64,
        }
        // SAFETY: the kernel only reads the response. The call fails if the process has died, which is no matter.
        unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw const response) };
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

impl Call {
    /// The call of a thread that ptrace has stopped. It needs no answer.
    pub fn stopped(thread: Pid, number: c_long, arguments: Arguments) -> Self {
        let action = syscalls::action(number, &arguments);
        Self { id: 0, listener: None, thread: thread.as_raw_pid() as u32, number, arguments, action }
    }

    /// Returns the descriptor in an argument. The kernel ignores its upper half too.
    pub fn fd(&self, argument: Argument) -> RawFd {
        self.arguments[argument] as RawFd
    }

    /// Returns the call's flags, wherever it has them.
    pub fn flags(&self, flags: Flags) -> io::Result<i32> {
        Ok(match flags {
            Flags::In(argument) => self.arguments[argument] as i32,
            Flags::Behind(argument) => self.number_at(self.arguments[argument])? as i32,
            Flags::Fixed(flags) => flags,
        })
    }

    /// Returns the signal that the call sends, if it is such a call.
    pub fn sent_signal(&self) -> Option<i32> {
        let Action::SendSignal { signal, .. } = self.action else { return None };
        Some(self.arguments[signal] as i32)
    }

    /// Fails if the caller has died or given up the call. Its id, or its memory, may then serve something else.
    pub fn check_still_waiting(&self) -> io::Result<()> {
        let Some(listener) = &self.listener else { return Ok(()) };
        // SAFETY: the kernel only reads the id.
        match unsafe { libc::ioctl(listener.0.as_raw_fd(), ID_VALID, &raw const self.id) } {
            0 => Ok(()),
            _ => Err(Errno::SRCH.into()),
        }
    }

    /// Reads the caller's memory, as far as it is mapped.
    pub fn read(&self, address: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let theirs = [RemoteIoVec { base: address as usize, len: buffer.len() }];
        let len = process_vm_readv(
            nix::unistd::Pid::from_raw(self.thread as i32),
            &mut [IoSliceMut::new(buffer)],
            &theirs,
        )?;
        self.check_still_waiting()?;
        Ok(len)
    }

    /// Writes to the caller's memory, as the call would have.
    pub fn write(&self, address: u64, bytes: &[u8]) -> io::Result<usize> {
        self.check_still_waiting()?;
        let theirs = [RemoteIoVec { base: address as usize, len: bytes.len() }];
        Ok(process_vm_writev(
            nix::unistd::Pid::from_raw(self.thread as i32),
            &[IoSlice::new(bytes)],
            &theirs,
        )?)
    }

    /// The eight bytes at an address of the caller's.
    pub fn number_at(&self, address: u64) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.read(address, &mut bytes).map(|_| u64::from_ne_bytes(bytes))
    }

    /// The string that an argument points to.
    pub fn text(&self, argument: usize) -> io::Result<OsString> {
        let mut buffer = vec![0; libc::PATH_MAX as usize];
        let len = self.read(self.arguments[argument], &mut buffer)?;
        buffer.truncate(memchr::memchr(0, &buffer[..len]).unwrap_or(len));
        Ok(OsString::from_vec(buffer))
    }
}

fn filter(architecture: u32, rules: Vec<Rule>) -> Vec<sock_filter> {
    // A 32-bit program has other numbers for its calls, and is let through.
    let skip_if_native = instruction(BPF_JMP | BPF_JEQ | BPF_K, architecture, 1, 0);
    let mut filter = vec![load(offset_of!(seccomp_data, arch)), skip_if_native, ALLOW];
    filter.push(load(offset_of!(seccomp_data, nr)));
    for Rule { number, when } in rules {
        let block = match when {
            When::Always => vec![REPORT],
            When::AnyOf { argument, bits } => vec![load_argument(argument), if_any_of(bits), REPORT, ALLOW],
            When::NoneOf { argument, bits } => vec![load_argument(argument), if_any_of(bits), ALLOW, REPORT],
            When::OneOf { argument, values } => answer_for_values(argument, values, REPORT),
            When::NeverWith { argument, value } => answer_for_values(argument, &[value], ALLOW),
        };
        filter.push(skip_unless_equal(number as u32, block.len() as u8));
        filter.extend(block);
    }
    filter.push(ALLOW);
    filter
}

/// With any other value the filter goes on, with the call's number loaded again.
fn answer_for_values(argument: usize, values: &[u32], answer: sock_filter) -> Vec<sock_filter> {
    let mut block = vec![load_argument(argument)];
    block.extend(values.iter().flat_map(|&value| [skip_unless_equal(value, 1), answer]));
    block.push(load(offset_of!(seccomp_data, nr)));
    block
}

const fn instruction(code: u32, k: u32, jt: u8, jf: u8) -> sock_filter {
    sock_filter { code: code as u16, jt, jf, k }
}

fn load(offset: usize) -> sock_filter {
    instruction(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0, 0)
}

/// Loads its lower half.
fn load_argument(argument: usize) -> sock_filter {
    load(offset_of!(seccomp_data, args) + argument * size_of::<u64>())
}

fn skip_unless_equal(value: u32, skipped: u8) -> sock_filter {
    instruction(BPF_JMP | BPF_JEQ | BPF_K, value, 0, skipped)
}

/// Skips one instruction unless one of the bits is set.
fn if_any_of(bits: u32) -> sock_filter {
    instruction(BPF_JMP | BPF_JSET | BPF_K, bits, 0, 1)
}
