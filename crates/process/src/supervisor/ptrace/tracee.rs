//! A thread that this one traces: where it has stopped, and the system calls that it can be made to make.
#![expect(unsafe_code, reason = "neither std nor rustix has ptrace")]

use std::io;
use std::mem::{offset_of, zeroed};

use libc::{c_int, c_long, c_uint, siginfo_t, user_regs_struct};
use rustix::process::Pid;

use crate::supervisor::seccomp::Call;
use crate::syscalls::ARCHITECTURE;

/// The length of the `syscall` instruction.
const SYSCALL_BYTES: u64 = 2;
/// As a call's number, this makes the kernel skip it.
const NO_CALL: u64 = u64::MAX;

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
    /// Any tracee or child that has stopped or ended.
    pub fn any_waiting() -> io::Result<Option<(Self, Stop)>> {
        wait(libc::P_ALL, 0, libc::WNOHANG)
    }

    pub fn wait(self) -> io::Result<Stop> {
        let found = wait(libc::P_PID, self.0.as_raw_pid() as libc::id_t, 0)?;
        Ok(found.map_or(Stop::Gone, |(_, stop)| stop))
    }

    /// Call it at the first stop. The tracee is then killed when this thread ends, however that happens.
    pub fn set_up(self, follows_children: bool) -> io::Result<()> {
        let mut options = libc::PTRACE_O_EXITKILL | libc::PTRACE_O_TRACESYSGOOD | libc::PTRACE_O_TRACEEXEC;
        if follows_children {
            options |= libc::PTRACE_O_TRACEFORK | libc::PTRACE_O_TRACEVFORK | libc::PTRACE_O_TRACECLONE;
        }
        self.order(libc::PTRACE_SETOPTIONS, 0, options as u64)
    }

    /// Lets it run to the next start or end of a call. `signal` is given to it, unless that is 0.
    pub fn resume(self, signal: c_int) -> io::Result<()> {
        self.order(libc::PTRACE_SYSCALL, 0, signal as u64)
    }

    /// At the end of a call, changes what it returns.
    pub fn set_result(self, result: i64) -> io::Result<()> {
        self.order(libc::PTRACE_POKEUSER, offset_of!(user_regs_struct, rax) as u64, result as u64)
    }

    pub fn stack_pointer(self) -> io::Result<u64> {
        Ok(self.registers()?.rsp)
    }

    /// For reading and writing its memory.
    pub fn memory(self) -> Call {
        Call::stopped(self.0, 0, [0; 6])
    }

    /// At the start of a call, takes that call back.
    pub fn checkpoint(self) -> io::Result<Checkpoint> {
        let mut registers = self.registers()?;
        registers.rax = std::mem::replace(&mut registers.orig_rax, NO_CALL);
        registers.rip -= SYSCALL_BYTES;
        self.set_registers(&registers)?;
        self.resume(0)?;
        self.result()?;
        Ok(Checkpoint(registers))
    }

    /// Has it make a call of ours, by the instruction at the checkpoint.
    pub fn call(self, at: &Checkpoint, number: c_long, arguments: &[u64]) -> io::Result<u64> {
        let mut registers = user_regs_struct { rax: number as u64, ..at.0 };
        let user_regs_struct { rdi, rsi, rdx, r10, r8, r9, .. } = &mut registers;
        for (index, register) in [rdi, rsi, rdx, r10, r8, r9].into_iter().enumerate() {
            *register = arguments.get(index).copied().unwrap_or(0);
        }
        self.set_registers(&registers)?;
        self.resume(0)?;
        let Stop::Entry(_) = self.wait()? else { return Err(disturbed()) };
        self.resume(0)?;
        let result = self.result()?;
        u64::try_from(result).map_err(|_| io::Error::from_raw_os_error(-result as i32))
    }

    /// Lets it go on from the checkpoint, untraced.
    pub fn release(self, at: &Checkpoint) -> io::Result<()> {
        self.set_registers(&at.0)?;
        self.order(libc::PTRACE_DETACH, 0, 0)
    }

    /// Whether it is still stopped, and nobody has sent it a signal.
    pub fn is_undisturbed(self) -> bool {
        [0, libc::PTRACE_PEEKSIGINFO_SHARED].into_iter().all(|flags| {
            let mut wanted = libc::ptrace_peeksiginfo_args { off: 0, flags, nr: 1 };
            // SAFETY: the record is plain numbers, and the kernel writes at most the one that was asked for.
            unsafe {
                let mut signal: siginfo_t = zeroed();
                libc::ptrace(libc::PTRACE_PEEKSIGINFO, self.0.as_raw_pid(), &raw mut wanted, &raw mut signal)
                    == 0
            }
        })
    }

    fn result(self) -> io::Result<i64> {
        let Stop::Exit(result) = self.wait()? else { return Err(disturbed()) };
        Ok(result)
    }

    /// Makes a request whose arguments are numbers.
    fn order(self, request: c_uint, address: u64, data: u64) -> io::Result<()> {
        // SAFETY: none of the requests that come here touches our memory.
        check(unsafe { libc::ptrace(request, self.0.as_raw_pid(), address, data) })
    }

    fn registers(self) -> io::Result<user_regs_struct> {
        // SAFETY: the record is plain numbers, and the kernel fills it.
        unsafe {
            let mut registers = zeroed();
            check(libc::ptrace(libc::PTRACE_GETREGS, self.0.as_raw_pid(), 0_u64, &raw mut registers))?;
            Ok(registers)
        }
    }

    fn set_registers(self, registers: &user_regs_struct) -> io::Result<()> {
        // SAFETY: the kernel only reads the record.
        check(unsafe {
            libc::ptrace(libc::PTRACE_SETREGS, self.0.as_raw_pid(), 0_u64, &raw const *registers)
        })
    }

    fn call_stop(self) -> io::Result<Stop> {
        // SAFETY: the record is plain numbers, the kernel is told its size, and `op` says which part it filled.
        unsafe {
            let mut info: libc::ptrace_syscall_info = zeroed();
            let size = size_of_val(&info);
            check(libc::ptrace(libc::PTRACE_GET_SYSCALL_INFO, self.0.as_raw_pid(), size, &raw mut info))?;
            Ok(match info.op {
                _ if Some(info.arch) != ARCHITECTURE => Stop::Foreign,
                libc::PTRACE_SYSCALL_INFO_ENTRY => {
                    Stop::Entry(Call::stopped(self.0, info.u.entry.nr as c_long, info.u.entry.args))
                }
                _ => Stop::Exit(info.u.exit.sval),
            })
        }
    }
}

/// It reaps nothing. A stop is forgotten when its tracee is resumed.
fn wait(kind: libc::idtype_t, id: libc::id_t, flags: c_int) -> io::Result<Option<(Tracee, Stop)>> {
    let flags = flags | libc::WEXITED | libc::WNOWAIT | libc::__WALL;
    // SAFETY: the record is plain numbers, and stays zeroed if nothing waits.
    let (id, code, status) = unsafe {
        let mut info: siginfo_t = zeroed();
        check(libc::waitid(kind, id, &raw mut info, flags).into())?;
        (info.si_pid(), info.si_code, info.si_status())
    };
    let Some(tracee) = Pid::from_raw(id).map(Tracee) else { return Ok(None) };
    let stop = match status >> 8 {
        _ if code != libc::CLD_TRAPPED => Stop::Gone,
        0 if status == libc::SIGTRAP | 0x80 => tracee.call_stop()?,
        0 => Stop::Signal(status),
        libc::PTRACE_EVENT_EXEC => Stop::Exec,
        _ => Stop::Clone,
    };
    Ok(Some((tracee, stop)))
}

fn check(result: c_long) -> io::Result<()> {
    if result == -1 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn disturbed() -> io::Error {
    io::Error::other("the stopped process was sent a signal")
}
