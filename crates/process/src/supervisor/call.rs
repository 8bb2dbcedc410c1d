//! A system call that a watched thread is about to make, with the values of its arguments.

use std::ffi::OsString;
use std::io;
use std::os::fd::RawFd;
use std::os::unix::ffi::OsStringExt;

use libc::c_long;

use super::memory::{CallerMemory, Notification};
use crate::syscalls::{self, Action, Argument, Arguments, Flags};

/// A call that seccomp or ptrace has stopped.
pub struct Call {
    pub thread: u32,
    pub number: c_long,
    pub arguments: Arguments,
    pub action: Action,
    pub memory: CallerMemory,
}

impl Call {
    /// Returns the mode that it sets, if it is some form of `chmod`.
    pub fn new_mode(&self) -> Option<u32> {
        let argument = match (self.number, self.action) {
            (libc::SYS_fchmodat | syscalls::FCHMODAT2, _) => 2,
            (libc::SYS_fchmod, _) | (_, Action::SetMode(_)) => 1,
            _ => return None,
        };
        Some(self.arguments[argument] as u32)
    }

    /// `notification` is `None` for a thread that ptrace has stopped.
    pub fn new(
        thread: u32,
        number: c_long,
        arguments: Arguments,
        notification: Option<Notification>,
    ) -> Self {
        let action = syscalls::action(number, &arguments);
        Self { thread, number, arguments, action, memory: CallerMemory::new(thread, notification) }
    }

    /// Returns the descriptor in an argument. The kernel ignores its upper half too.
    pub fn fd(&self, argument: Argument) -> RawFd {
        self.arguments[argument] as RawFd
    }

    /// Returns the call's flags, wherever it has them.
    pub fn flags(&self, flags: Flags) -> io::Result<i32> {
        Ok(match flags {
            Flags::In(argument) => self.arguments[argument] as i32,
            Flags::Behind(argument) => self.memory.number_at(self.arguments[argument])? as i32,
            Flags::Fixed(flags) => flags,
        })
    }

    /// Returns the signal that the call sends, if it is such a call.
    pub fn sent_signal(&self) -> Option<i32> {
        let Action::SendSignal { signal, .. } = self.action else { return None };
        Some(self.arguments[signal] as i32)
    }

    /// Reads the string that an argument points to, up to the length of the longest path.
    pub fn text(&self, argument: Argument) -> io::Result<OsString> {
        let mut buffer = vec![0; libc::PATH_MAX as usize];
        let len = self.memory.read(self.arguments[argument], &mut buffer)?;
        buffer.truncate(memchr::memchr(0, &buffer[..len]).unwrap_or(len));
        Ok(OsString::from_vec(buffer))
    }
}
