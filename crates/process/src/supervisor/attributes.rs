//! The system calls that change a file's mode, owner, times or extended attributes. Landlock stops none of them.

use std::io;
use std::path::PathBuf;

use libc::{AT_SYMLINK_NOFOLLOW, c_long};

use super::calls::{PathAt, at, descriptor, plain, reach};
use super::seccomp::{Call, Watched, When};

/// Calls that are too new for `libc`. They have the same number on every processor.
const FCHMODAT2: c_long = 452;
const SETXATTRAT: c_long = 463;
const REMOVEXATTRAT: c_long = 466;
const FILE_SETATTR: c_long = 469;

/// The requests behind `chattr`: `FS_IOC_SETFLAGS` and `FS_IOC_FSSETXATTR`.
const FLAG_REQUESTS: &[u32] = &[0x4008_6602, 0x401C_5820];

/// How a call names its file.
#[derive(Clone, Copy)]
enum Naming {
    /// By the descriptor in its first argument.
    Descriptor,
    Followed(PathAt),
    /// By a path whose last link is itself changed.
    Unfollowed(PathAt),
    /// By a descriptor, and a path from there that may be null or empty. The number is the argument with flags.
    Relative(Option<usize>),
}

/// `chmod` and `fchmodat` are in [`super::calls`].
const CALLS: &[(c_long, Naming)] = &[
    (libc::SYS_fchmod, Naming::Descriptor),
    (libc::SYS_fchown, Naming::Descriptor),
    (libc::SYS_fsetxattr, Naming::Descriptor),
    (libc::SYS_fremovexattr, Naming::Descriptor),
    (libc::SYS_ioctl, Naming::Descriptor),
    (libc::SYS_setxattr, Naming::Followed(plain(0))),
    (libc::SYS_removexattr, Naming::Followed(plain(0))),
    (libc::SYS_lsetxattr, Naming::Unfollowed(plain(0))),
    (libc::SYS_lremovexattr, Naming::Unfollowed(plain(0))),
    (libc::SYS_fchownat, Naming::Relative(Some(4))),
    (libc::SYS_utimensat, Naming::Relative(Some(3))),
    (FCHMODAT2, Naming::Relative(Some(3))),
    (SETXATTRAT, Naming::Relative(Some(2))),
    (REMOVEXATTRAT, Naming::Relative(Some(2))),
    (FILE_SETATTR, Naming::Relative(Some(4))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chown, Naming::Followed(plain(0))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_lchown, Naming::Unfollowed(plain(0))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_utime, Naming::Followed(plain(0))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_utimes, Naming::Followed(plain(0))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_futimesat, Naming::Relative(None)),
];

/// The file whose attributes a call changes.
pub struct Changed {
    /// As this process must spell it.
    pub path: PathBuf,
    pub follows_link: bool,
}

/// The calls to listen for.
pub fn watched() -> impl Iterator<Item = Watched> {
    CALLS.iter().map(|&(number, _)| match number {
        libc::SYS_ioctl => Watched { number, when: When::OneOf { argument: 1, values: FLAG_REQUESTS } },
        _ => Watched { number, when: When::Always },
    })
}

/// None for a call of another sort.
pub fn changed(call: &Call) -> io::Result<Option<Changed>> {
    let Some(&(_, naming)) = CALLS.iter().find(|(number, _)| *number == call.number) else { return Ok(None) };
    // The tracer listens for another request.
    if call.number == libc::SYS_ioctl && !FLAG_REQUESTS.contains(&(call.arguments[1] as u32)) {
        return Ok(None);
    }
    let (path, follows_link) = match naming {
        Naming::Followed(path) => (reach(call, path)?, true),
        Naming::Unfollowed(path) => (reach(call, path)?, false),
        Naming::Relative(flags) if call.arguments[1] != 0 && !call.text(1)?.is_empty() => {
            let flags = flags.map_or(0, |argument| call.arguments[argument] as i32);
            (reach(call, at(0))?, flags & AT_SYMLINK_NOFOLLOW == 0)
        }
        Naming::Descriptor | Naming::Relative(_) => (descriptor(call, call.arguments[0] as i32), true),
    };
    Ok(Some(Changed { path, follows_link }))
}
