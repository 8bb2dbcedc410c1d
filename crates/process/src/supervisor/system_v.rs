//! Removes a server's System V shared memory, which a kill would leave until the machine restarts.
#![expect(unsafe_code, reason = "neither rustix nor nix has `shmctl`")]

use std::fs;
use std::time::{Duration, SystemTime};

use rustix::process::Pid;

/// The columns of `/proc/sysvipc/shm` that have a segment's id, the process that made it, and when.
const ID: usize = 1;
const MAKER: usize = 4;
const MADE_AT: usize = 13;

/// Has the kernel remove the segments that our own processes made within `age`, once nothing uses them.
pub fn remove_segments_of(is_own: impl Fn(Pid) -> bool, age: Duration) {
    // An older segment may be that of a stranger who once had the same process id. The kernel's clock is coarse.
    let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let since = now.saturating_sub(age).as_secs() as i64 - 1;
    for line in fs::read_to_string("/proc/sysvipc/shm").unwrap_or_default().lines() {
        let column = |index| line.split_whitespace().nth(index)?.parse::<i64>().ok();
        let (Some(id), Some(maker), Some(made_at)) = (column(ID), column(MAKER), column(MADE_AT)) else {
            continue;
        };
        if made_at >= since && Pid::from_raw(maker as i32).is_some_and(&is_own) {
            // SAFETY: with IPC_RMID the kernel ignores the pointer.
            unsafe { libc::shmctl(id as i32, libc::IPC_RMID, std::ptr::null_mut()) };
        }
    }
}
