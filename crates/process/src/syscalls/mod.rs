//! All that scathe knows of system calls: their numbers, what each does, and when the filter must stop it.
//!
//! The watchers go by a call's [`Action`], and never by its number.
#![cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "some parts serve only snapshots"))]

mod action;
mod stops;
mod table;

use libc::c_long;

pub use self::action::{Action, Argument, Buffers, FileAt, Flags, Naming, Offset, PathAt, StatRecord};
pub use self::stops::{OPEN_FOR_WRITING, OWN_MARK, Rule, Scope, When, rules};
pub use self::table::FCHMODAT2;
use self::table::Syscall;

/// The kernel's `AUDIT_ARCH_*` for the numbers in the table. `None` on a processor that we cannot watch.
pub const ARCHITECTURE: Option<u32> = if cfg!(target_arch = "x86_64") {
    Some(0xC000_003E)
} else if cfg!(all(target_arch = "aarch64", target_endian = "little")) {
    Some(0xC000_00B7)
} else {
    None
};

/// The values of a call's arguments. Those that it does not take hold whatever was in their registers.
pub type Arguments = [u64; 6];

/// Returns what a call does.
pub fn action(number: c_long, arguments: &Arguments) -> Action {
    find(number, arguments).map_or(Action::Other, |entry| entry.action)
}

/// Returns whether a reader may make a call before its snapshot is taken. An unknown call rules a snapshot out.
pub fn is_repeatable(number: c_long, arguments: &Arguments) -> bool {
    match find(number, arguments) {
        Some(entry) => entry.is_repeatable,
        None => table::ONLY_REPEATABLE.contains(&number),
    }
}

fn find(number: c_long, arguments: &Arguments) -> Option<&'static Syscall> {
    table::entries().filter(|entry| entry.number == number).find(|entry| match entry.requests {
        // The kernel and the filter both ignore the upper half of a request.
        Some((argument, requests)) => requests.contains(&(arguments[argument] as u32)),
        None => true,
    })
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn no_entry_is_hidden_by_an_earlier_one() {
        let mut settled = HashSet::new();
        for entry in table::entries() {
            assert!(!settled.contains(&entry.number), "call {}", entry.number);
            if entry.requests.is_none() {
                settled.insert(entry.number);
            }
        }
        for &number in table::ONLY_REPEATABLE {
            assert!(settled.insert(number), "call {number}");
        }
    }

    #[test]
    fn a_call_with_many_purposes_is_known_by_its_request() {
        let ioctl = |request: u64| action(libc::SYS_ioctl, &[3, request, 0, 0, 0, 0]);
        assert_eq!(ioctl(libc::FICLONE), Action::ShareBlocks { fd: 0, range: None });
        assert_eq!(ioctl(libc::FICLONE | 1 << 32), Action::ShareBlocks { fd: 0, range: None });
        assert_eq!(ioctl(libc::FS_IOC_SETFLAGS), Action::SetAttributes(Naming::Descriptor(0)));
        assert_eq!(ioctl(libc::FIONREAD), Action::Other);

        let prctl = |option: i32| is_repeatable(libc::SYS_prctl, &[option as u64, 0, 0, 0, 0, 0]);
        assert!(prctl(libc::PR_SET_NAME));
        assert!(!prctl(libc::PR_SET_PDEATHSIG));
    }

    #[test]
    fn a_scope_stops_only_the_calls_that_it_needs() {
        for (number, expected) in [
            (libc::SYS_tgkill, [true, true, true, true]),
            (libc::SYS_unlinkat, [false, true, true, true]),
            (libc::SYS_write, [false, false, true, true]),
            (libc::SYS_read, [false, false, true, false]),
            (libc::SYS_getdents64, [false, false, true, false]),
            (libc::SYS_msync, [false, false, false, true]),
            (libc::SYS_statx, [false, false, true, false]),
            (libc::SYS_fstat, [false, false, false, false]),
        ] {
            let is_stopped = |scope| rules(scope).iter().any(|rule| rule.number == number);
            assert_eq!(
                [Scope::Signals, Scope::Changes, Scope::Data, Scope::Writes].map(is_stopped),
                expected,
                "call {number}"
            );
        }
    }
}
