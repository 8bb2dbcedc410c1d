//! A thread that this one traces: where it has stopped, and the system calls that it can be made to make.
#![expect(unsafe_code, reason = "nix knows neither real-time signals nor PTRACE_PEEKSIGINFO")]

use std::io;
use std::mem::{offset_of, zeroed};
use std::ptr::without_provenance_mut;

use libc::{c_int, c_long, siginfo_t, user_regs_struct};
use nix::errno::Errno;
use nix::sys::ptrace::{self, Options};
use rustix::process::Pid;

use crate::supervisor::call::Call;
use crate::supervisor::memory::CallerMemory;
use crate::syscalls::ARCHITECTURE;

/// The length of the `syscall` instruction.
const SYSCALL_BYTES: u64 = 2;
/// As a call's number, this makes the kernel skip it.
const NO_CALL: u64 = u64::MAX;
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
    /// It has started a thread or a process.
    Clone,
    /// It is about to make this call.
    Entry(Call),
    /// A call is about to return this.
    Exit(i64),
    /// It makes the calls of a 32-bit program, which have other numbers.
    Foreign,
}

/// A thread's registers just before a call. Setting them has it make that call again.
#[derive(Clone, Copy)]
pub struct Checkpoint(user_regs_struct);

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

    /// Call it at the first stop. The tracee is then killed when this thread ends, however that happens.
    pub fn set_up(self, follows_children: bool) -> io::Result<()> {
        let mut options =
            Options::PTRACE_O_EXITKILL | Options::PTRACE_O_TRACESYSGOOD | Options::PTRACE_O_TRACEEXEC;
        if follows_children {
            options |=
                Options::PTRACE_O_TRACEFORK | Options::PTRACE_O_TRACEVFORK | Options::PTRACE_O_TRACECLONE;
        }
        Ok(ptrace::setoptions(self.id(), options)?)
    }

    /// Lets it run to the next start or end of a call. `signal` is given to it, unless that is 0.
    pub fn resume(self, signal: c_int) -> io::Result<()> {
        // `ptrace::syscall` cannot pass on a real-time signal, by which glibc cancels a thread, for one.
        // SAFETY: every argument is a number, so the call touches none of our memory.
        Errno::result(unsafe {
            libc::ptrace(libc::PTRACE_SYSCALL, self.0.as_raw_pid(), 0_u64, signal as u64)
        })?;
        Ok(())
    }

    /// At the end of a call, changes what it returns.
    pub fn set_result(self, result: i64) -> io::Result<()> {
        let register = without_provenance_mut(offset_of!(user_regs_struct, rax));
        Ok(ptrace::write_user(self.id(), register, result)?)
    }

    pub fn stack_pointer(self) -> io::Result<u64> {
        Ok(ptrace::getregs(self.id())?.rsp)
    }

    pub fn memory(self) -> CallerMemory {
        CallerMemory::new(self.0.as_raw_pid() as u32, None)
    }

    /// At the start of a call, keeps that call from being made, and returns the point just before it.
    pub fn checkpoint(self) -> io::Result<Checkpoint> {
        // The kernel has moved the call's number from `rax` to `orig_rax`, and `rip` past the instruction.
        let mut registers = ptrace::getregs(self.id())?;
        registers.rax = std::mem::replace(&mut registers.orig_rax, NO_CALL);
        registers.rip -= SYSCALL_BYTES;
        ptrace::setregs(self.id(), registers)?;

        // A call that is skipped still stops at its end.
        self.finish_call()?;
        Ok(Checkpoint(registers))
    }

    /// Has it make a call of ours, by the instruction at the checkpoint, and returns the result.
    pub fn call(self, at: &Checkpoint, number: c_long, arguments: &[u64]) -> io::Result<u64> {
        let mut registers = user_regs_struct { rax: number as u64, ..at.0 };
        // The kernel takes the arguments from these registers, in this order.
        let user_regs_struct { rdi, rsi, rdx, r10, r8, r9, .. } = &mut registers;
        for (index, register) in [rdi, rsi, rdx, r10, r8, r9].into_iter().enumerate() {
            *register = arguments.get(index).copied().unwrap_or(0);
        }
        ptrace::setregs(self.id(), registers)?;

        self.resume(0)?;
        let Stop::Entry(_) = self.wait()? else { return Err(disturbed()) };
        let result = self.finish_call()?;
        u64::try_from(result).map_err(|_| io::Error::from_raw_os_error(-result as i32))
    }

    /// Lets it go on from the checkpoint, untraced.
    pub fn release(self, at: &Checkpoint) -> io::Result<()> {
        ptrace::setregs(self.id(), at.0)?;
        Ok(ptrace::detach(self.id(), None)?)
    }

    /// Returns whether it is still stopped, and nobody has sent it a signal.
    pub fn is_undisturbed(self) -> bool {
        // A signal waits in the thread's own queue, or in that of its process.
        [0, libc::PTRACE_PEEKSIGINFO_SHARED].into_iter().all(|flags| {
            let mut wanted = libc::ptrace_peeksiginfo_args { off: 0, flags, nr: 1 };
            // SAFETY: the record is plain numbers, and the kernel writes at most the one that was asked for.
            let waiting = unsafe {
                let mut signal: siginfo_t = zeroed();
                libc::ptrace(libc::PTRACE_PEEKSIGINFO, self.0.as_raw_pid(), &raw mut wanted, &raw mut signal)
            };
            waiting == 0
        })
    }

    /// From the start of a call, runs it to the call's end, and returns the result.
    fn finish_call(self) -> io::Result<i64> {
        self.resume(0)?;
        let Stop::Exit(result) = self.wait()? else { return Err(disturbed()) };
        Ok(result)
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
            // SAFETY: `op` says that the kernel filled this part of the union.
            libc::PTRACE_SYSCALL_INFO_EXIT => Ok(Stop::Exit(unsafe { info.u.exit.sval })),
            // Only SIGKILL can have taken it out of the stop that the wait reported.
            _ => Err(Errno::ESRCH.into()),
        }
    }

    fn id(self) -> nix::unistd::Pid {
        nix::unistd::Pid::from_raw(self.0.as_raw_pid())
    }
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
        _ => Stop::Clone,
    };
    Ok(Some((tracee, stop)))
}

fn disturbed() -> io::Error {
    io::Error::other("the stopped process was sent a signal")
}
