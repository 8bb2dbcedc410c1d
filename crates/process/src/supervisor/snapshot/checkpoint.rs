//! Has a stopped thread make system calls of ours, and go on later as if it had not.
#![expect(unsafe_code, reason = "nix does not know PTRACE_PEEKSIGINFO")]

use std::io;
use std::mem::zeroed;

use libc::{c_long, siginfo_t, user_regs_struct};
use nix::sys::ptrace;

use crate::supervisor::ptrace::{Stop, Tracee};

/// The length of the `syscall` instruction.
const SYSCALL_BYTES: u64 = 2;
/// As a call's number, this makes the kernel skip it.
const NO_CALL: u64 = u64::MAX;

/// A thread's registers just before a call. Setting them has it make that call again.
#[derive(Clone, Copy)]
pub struct Checkpoint(user_regs_struct);

impl Tracee {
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
}

fn disturbed() -> io::Error {
    io::Error::other("the stopped process was sent a signal")
}
