//! A thread that this one traces: where it has stopped, and how it goes on.
#![expect(unsafe_code, reason = "nix knows no real-time signals")]

use std::io;
use std::mem::zeroed;
use std::ptr::without_provenance_mut;

use libc::{c_int, c_long, siginfo_t};
use nix::errno::Errno;
use nix::sys::ptrace::{self, Options};
use nix::sys::signal::Signal;
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use super::registers;
use crate::supervisor::call::Call;
use crate::supervisor::memory::CallerMemory;
use crate::syscalls::{ARCHITECTURE, Argument};

/// The status of a stop at a system call. `PTRACE_O_TRACESYSGOOD` adds the high bit, to tell it from a real SIGTRAP.
const AT_A_CALL: c_int = libc::SIGTRAP | 0x80;

/// A traced thread, by its id. Only the thread that traces it may use this.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Tracee(pub Pid);

/// Why a tracee does not run.
pub enum Stop {
    /// It has ended, and is not yet reaped.
    Gone,
    /// It is about to be given a signal.
    Signal(c_int),
    /// It has loaded another program.
    Exec,
    /// It has started a thread or a process, or has itself just started or been continued.
    Clone,
    /// A signal such as SIGSTOP has stopped its process. Only a thread that was seized tells this.
    Suspended,
    /// A filter has stopped this call, which it is about to make.
    Filtered(Call),
    /// It is about to make this call.
    Entry(Call),
    /// A call is about to return this.
    Exit(i64),
    /// It makes the calls of a 32-bit program, which have other numbers.
    Foreign,
}

impl Tracee {
    /// Returns any tracee or child that has stopped or ended, without waiting for one.
    pub fn any_waiting() -> io::Result<Option<(Self, Stop)>> {
        wait(libc::P_ALL, 0, libc::WNOHANG)
    }

    /// Waits for its next stop.
    pub fn wait(self) -> io::Result<Stop> {
        let found = wait(libc::P_PID, self.0.as_raw_pid() as libc::id_t, 0)?;
        Ok(found.map_or(Stop::Gone, |(_, stop)| stop))
    }

    /// Returns its stop, if it has come to one.
    pub fn stop_if_any(self) -> io::Result<Option<Stop>> {
        Ok(wait(libc::P_PID, self.0.as_raw_pid() as libc::id_t, libc::WNOHANG)?.map(|(_, stop)| stop))
    }

    /// Call it at the first stop. The tracee is then killed when this thread ends, however that happens.
    pub fn set_up(self, follows_children: bool) -> io::Result<()> {
        Ok(ptrace::setoptions(self.id(), options(follows_children))?)
    }

    /// Takes over a child that asked to be traced, and lets it run to the first call that its filter stops.
    ///
    /// Only a process that was seized can be suspended and continued as an untraced one is. A child cannot ask for
    /// that, so it is let go in a stopped state, and taken again.
    pub fn seize(self) -> io::Result<()> {
        self.wait()?;
        ptrace::detach(self.id(), Signal::SIGSTOP)?;
        waitid(WaitId::Pid(self.0), WaitIdOptions::STOPPED | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT)?;
        ptrace::seize(self.id(), options(true) | Options::PTRACE_O_TRACESECCOMP)?;
        Ok(rustix::process::kill_process(self.0, rustix::process::Signal::CONT)?)
    }

    /// Lets it run to the next start or end of a call. `signal` is given to it, unless that is 0.
    pub fn resume(self, signal: c_int) -> io::Result<()> {
        self.restart(libc::PTRACE_SYSCALL, signal)
    }

    /// Lets it run to the next call that a filter stops.
    pub fn run_on(self, signal: c_int) -> io::Result<()> {
        self.restart(libc::PTRACE_CONT, signal)
    }

    /// Leaves it suspended until its process is continued.
    pub fn leave_suspended(self) -> io::Result<()> {
        self.restart(libc::PTRACE_LISTEN, 0)
    }

    /// Leaves it stopped, and keeps that stop from being reported again.
    pub fn hold(self) -> io::Result<()> {
        Ok(waitid(WaitId::Pid(self.0), WaitIdOptions::STOPPED | WaitIdOptions::NOHANG).map(drop)?)
    }

    fn restart(self, request: libc::c_uint, signal: c_int) -> io::Result<()> {
        // nix cannot pass on a real-time signal, by which glibc cancels a thread, for one.
        // SAFETY: every argument is a number, so the call touches none of our memory.
        Errno::result(unsafe { libc::ptrace(request, self.0.as_raw_pid(), 0_u64, signal as u64) })?;
        Ok(())
    }

    /// At the start of a call, has it return this without being made.
    pub fn answer(self, result: i64) -> io::Result<()> {
        registers::skip(self.id())?;
        self.set_result(result)
    }

    /// At the end of a call, changes what it returns.
    pub fn set_result(self, result: i64) -> io::Result<()> {
        Ok(registers::set_result(self.id(), result)?)
    }

    /// Changes an argument of its call. Put it back at the call's end, since programs count on those registers.
    pub fn set_argument(self, argument: Argument, value: u64) -> io::Result<()> {
        Ok(registers::set_argument(self.id(), argument, value)?)
    }

    /// Writes eight bytes to its memory, even where it may only read.
    pub fn poke(self, address: u64, value: u64) -> io::Result<()> {
        Ok(ptrace::write(self.id(), without_provenance_mut(address as usize), value as c_long)?)
    }

    pub fn stack_pointer(self) -> io::Result<u64> {
        Ok(ptrace::syscall_info(self.id())?.stack_pointer)
    }

    pub fn memory(self) -> CallerMemory {
        CallerMemory::new(self.0.as_raw_pid() as u32, None)
    }

    /// At the start or the end of a call, asks the kernel which of the two it is.
    fn call_stop(self) -> io::Result<Stop> {
        let info = ptrace::syscall_info(self.id())?;
        if Some(info.arch) != ARCHITECTURE {
            return Ok(Stop::Foreign);
        }
        match info.op {
            libc::PTRACE_SYSCALL_INFO_ENTRY => {
                // SAFETY: `op` says that the kernel filled this part of the union.
                let entry = unsafe { info.u.entry };
                Ok(Stop::Entry(Call::new(self.0.as_raw_pid() as u32, entry.nr as c_long, entry.args, None)))
            }
            libc::PTRACE_SYSCALL_INFO_SECCOMP => {
                // SAFETY: `op` says that the kernel filled this part of the union.
                let entry = unsafe { info.u.seccomp };
                Ok(Stop::Filtered(Call::new(
                    self.0.as_raw_pid() as u32,
                    entry.nr as c_long,
                    entry.args,
                    None,
                )))
            }
            // SAFETY: `op` says that the kernel filled this part of the union.
            libc::PTRACE_SYSCALL_INFO_EXIT => Ok(Stop::Exit(unsafe { info.u.exit.sval })),
            // Only SIGKILL can have taken it out of the stop that the wait reported.
            _ => Err(Errno::ESRCH.into()),
        }
    }

    pub fn id(self) -> nix::unistd::Pid {
        nix::unistd::Pid::from_raw(self.0.as_raw_pid())
    }
}

fn options(follows_children: bool) -> Options {
    let mut options =
        Options::PTRACE_O_EXITKILL | Options::PTRACE_O_TRACESYSGOOD | Options::PTRACE_O_TRACEEXEC;
    if follows_children {
        options |= Options::PTRACE_O_TRACEFORK | Options::PTRACE_O_TRACEVFORK | Options::PTRACE_O_TRACECLONE;
    }
    options
}

/// Looks for a stop, and reaps nothing. The same stop is reported until its tracee is resumed.
///
/// nix's `waitid` fails on a real-time signal, and rustix's does not say which thread it found.
fn wait(kind: libc::idtype_t, id: libc::id_t, flags: c_int) -> io::Result<Option<(Tracee, Stop)>> {
    let flags = flags | libc::WEXITED | libc::WNOWAIT | libc::__WALL;
    // SAFETY: the record is plain numbers. The kernel fills these fields, or leaves them zero if nothing waits.
    let (id, code, status) = unsafe {
        let mut info: siginfo_t = zeroed();
        Errno::result(libc::waitid(kind, id, &raw mut info, flags))?;
        (info.si_pid(), info.si_code, info.si_status())
    };
    let Some(tracee) = Pid::from_raw(id).map(Tracee) else { return Ok(None) };
    if code != libc::CLD_TRAPPED {
        return Ok(Some((tracee, Stop::Gone)));
    }

    // The lowest byte is a signal, and the next names one of the events that `set_up` asked for.
    let stop = match status >> 8 {
        0 if status == AT_A_CALL => tracee.call_stop()?,
        0 => Stop::Signal(status),
        libc::PTRACE_EVENT_EXEC => Stop::Exec,
        libc::PTRACE_EVENT_SECCOMP => tracee.call_stop()?,
        libc::PTRACE_EVENT_STOP if status & 0xFF != libc::SIGTRAP => Stop::Suspended,
        _ => Stop::Clone,
    };
    Ok(Some((tracee, stop)))
}
