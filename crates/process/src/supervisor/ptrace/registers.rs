//! Changes the system call at which a thread has stopped. Each processor has other registers for that.

pub use self::own::{set_argument, set_result, skip};

#[cfg(target_arch = "x86_64")]
mod own {
    use std::mem::offset_of;
    use std::ptr::without_provenance_mut;

    use libc::user_regs_struct as Registers;
    use nix::Result;
    use nix::sys::ptrace;
    use nix::unistd::Pid;

    const ARGUMENTS: [usize; 6] = [
        offset_of!(Registers, rdi),
        offset_of!(Registers, rsi),
        offset_of!(Registers, rdx),
        offset_of!(Registers, r10),
        offset_of!(Registers, r8),
        offset_of!(Registers, r9),
    ];

    pub fn set_argument(thread: Pid, argument: usize, value: u64) -> Result<()> {
        ptrace::write_user(thread, without_provenance_mut(ARGUMENTS[argument]), value as i64)
    }

    pub fn set_result(thread: Pid, result: i64) -> Result<()> {
        ptrace::write_user(thread, without_provenance_mut(offset_of!(Registers, rax)), result)
    }

    /// The kernel skips a call whose number is -1.
    pub fn skip(thread: Pid) -> Result<()> {
        ptrace::write_user(thread, without_provenance_mut(offset_of!(Registers, orig_rax)), -1)
    }
}

#[cfg(target_arch = "aarch64")]
mod own {
    #![expect(unsafe_code, reason = "nix cannot set the number of a call")]

    use nix::Result;
    use nix::errno::Errno;
    use nix::sys::ptrace;
    use nix::unistd::Pid;

    /// The set of registers that holds only the number of the call.
    const NT_ARM_SYSTEM_CALL: usize = 0x404;

    pub fn set_argument(thread: Pid, argument: usize, value: u64) -> Result<()> {
        let mut registers = ptrace::getregs(thread)?;
        registers.regs[argument] = value;
        ptrace::setregs(thread, registers)
    }

    /// The result takes the place of the first argument.
    pub fn set_result(thread: Pid, result: i64) -> Result<()> {
        set_argument(thread, 0, result as u64)
    }

    /// The kernel skips a call whose number is -1.
    pub fn skip(thread: Pid) -> Result<()> {
        let mut number: libc::c_int = -1;
        let buffer = libc::iovec { iov_base: (&raw mut number).cast(), iov_len: size_of::<libc::c_int>() };
        // SAFETY: the kernel only reads the number, which outlives the call.
        let set = unsafe {
            libc::ptrace(libc::PTRACE_SETREGSET, thread.as_raw(), NT_ARM_SYSTEM_CALL, &raw const buffer)
        };
        Errno::result(set).map(drop)
    }
}

/// No call is traced on other processors.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod own {
    use nix::Result;
    use nix::errno::Errno;
    use nix::unistd::Pid;

    pub fn set_argument(_: Pid, _: usize, _: u64) -> Result<()> {
        Err(Errno::ENOSYS)
    }

    pub fn set_result(_: Pid, _: i64) -> Result<()> {
        Err(Errno::ENOSYS)
    }

    pub fn skip(_: Pid) -> Result<()> {
        Err(Errno::ENOSYS)
    }
}
