//! Kills the supervisor's children, without a stop at its own listener.
#![expect(unsafe_code, reason = "no wrapper passes a third argument to `kill`")]

use libc::{SIGKILL, c_long};
use rustix::process::Pid;

use crate::syscalls::OWN_MARK;

/// Sends SIGKILL to a child, and returns whether that worked.
pub fn kill_process(child: Pid) -> bool {
    kill(child.as_raw_pid())
}

/// Sends SIGKILL to the group that a child leads, and returns whether that worked.
pub fn kill_group(leader: Pid) -> bool {
    kill(-leader.as_raw_pid())
}

fn kill(target: i32) -> bool {
    // SAFETY: every argument is a number, so the call touches none of our memory.
    unsafe {
        libc::syscall(libc::SYS_kill, c_long::from(target), c_long::from(SIGKILL), OWN_MARK as c_long) == 0
    }
}
