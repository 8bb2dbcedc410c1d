//! The table itself. To teach scathe a call, add one entry.
//!
//! `libc` supplies each number for the processor that is built for. x86-64 and AArch64 pass the arguments that are
//! named here in the same order.

use libc::*;
use scathe_evidence::durability::Flush;

use super::action::Action::*;
use super::action::Naming::{Descriptor, Followed, PathOrDescriptor, Unfollowed};
use super::action::{Action, Argument, Buffers, FileAt, Flags, Offset, PathAt, StatRecord};

/// What is known of one system call.
pub struct Syscall {
    pub number: c_long,
    /// For a call with many purposes, such as `ioctl`: the values of one argument that this entry is about.
    pub requests: Option<(Argument, &'static [u32])>,
    pub action: Action,
    /// Whether a reader may make the call before its snapshot is taken. That needs an effect which a fork copies, or
    /// which the snapshot makes again for each fork: an open file, or a file in the scratch folder.
    pub is_repeatable: bool,
}

/// Returns every entry. Of several for one call, the first whose requests match counts.
pub fn entries() -> impl Iterator<Item = &'static Syscall> {
    COMMON.iter().chain(OLDER)
}

/// Calls that are too new for `libc`. They have the same number on every processor.
const SETXATTRAT: c_long = 463;
const REMOVEXATTRAT: c_long = 466;
const FILE_SETATTR: c_long = 469;
/// `libc` has this one only for some processors.
pub const FCHMODAT2: c_long = 452;

/// The requests behind `chattr`. The second is `FS_IOC_FSSETXATTR`.
const CHATTR: &[u32] = &[FS_IOC_SETFLAGS as u32, 0x401C_5820];

/// The options of `prctl` that change nothing, or only what a fork inherits.
const REPEATABLE_PRCTL: &[u32] = &[
    PR_GET_NAME as u32,
    PR_SET_NAME as u32,
    PR_CAPBSET_READ as u32,
    PR_SET_NO_NEW_PRIVS as u32,
    PR_GET_DUMPABLE as u32,
    PR_SET_VMA as u32,
];

const BUFFER: Buffers = Buffers::One { address: 1, len: 2 };
const BUFFER_LIST: Buffers = Buffers::List { address: 1, count: 2 };
const NO_FLAGS: Flags = Flags::Fixed(0);

/// The calls that every processor has. The filter tries them in this order, so the most frequent come first.
#[rustfmt::skip]
const COMMON: &[Syscall] = &[
    // Data.
    repeatable(SYS_read, Read { from: own_position(0), to: BUFFER }),
    repeatable(SYS_pread64, Read { from: offset_in(0, 3), to: BUFFER }),
    repeatable(SYS_readv, Read { from: own_position(0), to: BUFFER_LIST }),
    call(SYS_preadv, Read { from: offset_in(0, 3), to: BUFFER_LIST }),
    call(SYS_preadv2, Read { from: offset_in(0, 3), to: BUFFER_LIST }),
    repeatable(SYS_write, Write { from: BUFFER, to: own_position(0), flags: NO_FLAGS }),
    repeatable(SYS_pwrite64, Write { from: BUFFER, to: offset_in(0, 3), flags: NO_FLAGS }),
    repeatable(SYS_writev, Write { from: BUFFER_LIST, to: own_position(0), flags: NO_FLAGS }),
    call(SYS_pwritev, Write { from: BUFFER_LIST, to: offset_in(0, 3), flags: NO_FLAGS }),
    call(SYS_pwritev2, Write { from: BUFFER_LIST, to: offset_in(0, 3), flags: Flags::In(5) }),
    call(SYS_sendfile, Forward { from: offset_behind(1, 2), to: own_position(0), count: 3 }),
    call(SYS_splice, Forward { from: offset_behind(0, 1), to: offset_behind(2, 3), count: 4 }),
    call(SYS_copy_file_range, Forward { from: offset_behind(0, 1), to: offset_behind(2, 3), count: 4 }),
    call(SYS_sendto, Send { fd: 0 }),
    call(SYS_sendmsg, Send { fd: 0 }),
    call(SYS_sendmmsg, Send { fd: 0 }),
    repeatable(SYS_mmap, Map { len: 1, protection: 2, flags: 3, fd: 4, offset: 5 }),
    repeatable(SYS_mprotect, Protect { address: 0, len: 1, protection: 2 }),
    repeatable(SYS_ioctl, ShareBlocks { fd: 0, range: None }).with(1, &[FICLONE as u32]),
    repeatable(SYS_ioctl, ShareBlocks { fd: 0, range: Some(2) }).with(1, &[FICLONERANGE as u32]),
    repeatable(SYS_close, Close { fd: 0 }),
    repeatable(SYS_ftruncate, SetLength { fd: 0, len: 1 }),
    call(SYS_fallocate, Allocate { fd: 0, mode: 1, offset: 2, len: 3 }),
    repeatable(SYS_fsync, Sync { fd: 0, flush: Flush::All }),
    repeatable(SYS_fdatasync, Sync { fd: 0, flush: Flush::Data }),
    call(SYS_msync, SyncMap { address: 0, len: 1, flags: 2 }),
    call(SYS_sync, SyncAll { fd: None }),
    call(SYS_syncfs, SyncAll { fd: Some(0) }),
    call(SYS_io_uring_setup, SetUpIoUring { settings: 1 }),
    call(SYS_io_uring_enter, EnterIoUring { fd: 0, count: 1, flags: 3 }),
    call(SYS_io_submit, Submit { count: 1, list: 2 }),

    // Names.
    repeatable(SYS_openat, Open { path: at(0), flags: Flags::In(2) }),
    repeatable(SYS_openat2, Open { path: at(0), flags: Flags::Behind(2) }),
    call(SYS_truncate, Truncate { path: plain(0), len: 1 }),
    repeatable(SYS_mkdirat, MakeFolder { path: at(0), mode: 2 }),
    call(SYS_mknodat, MakeNode(at(0))),
    call(SYS_symlinkat, MakeLink { path: at(1), text: 0 }),
    call(SYS_linkat, Link { from: at(0), to: at(2), flags: Flags::In(4) }),
    repeatable(SYS_unlinkat, Remove { path: at(0), flags: Flags::In(2) }),
    repeatable(SYS_renameat2, Rename { from: at(0), to: at(2), flags: Flags::In(4) }),
    // Processors that came after AArch64 have only the call above.
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    repeatable(SYS_renameat, Rename { from: at(0), to: at(2), flags: NO_FLAGS }),
    call(SYS_bind, Bind { address: 1, len: 2 }),

    // Attributes.
    repeatable(SYS_fchmodat, SetMode(at(0))),
    repeatable(SYS_fchmod, SetAttributes(Descriptor(0))),
    call(SYS_fchown, SetAttributes(Descriptor(0))),
    call(SYS_fsetxattr, SetAttributes(Descriptor(0))),
    call(SYS_fremovexattr, SetAttributes(Descriptor(0))),
    repeatable(SYS_ioctl, SetAttributes(Descriptor(0))).with(1, CHATTR),
    call(SYS_setxattr, SetAttributes(Followed(plain(0)))),
    call(SYS_removexattr, SetAttributes(Followed(plain(0)))),
    call(SYS_lsetxattr, SetAttributes(Unfollowed(plain(0)))),
    call(SYS_lremovexattr, SetAttributes(Unfollowed(plain(0)))),
    call(SYS_fchownat, SetAttributes(PathOrDescriptor(at(0), Flags::In(4)))),
    call(SYS_utimensat, SetAttributes(PathOrDescriptor(at(0), Flags::In(3)))),
    call(FCHMODAT2, SetAttributes(PathOrDescriptor(at(0), Flags::In(3)))),
    call(SETXATTRAT, SetAttributes(PathOrDescriptor(at(0), Flags::In(2)))),
    call(REMOVEXATTRAT, SetAttributes(PathOrDescriptor(at(0), Flags::In(2)))),
    call(FILE_SETATTR, SetAttributes(PathOrDescriptor(at(0), Flags::In(4)))),

    // Signals.
    call(SYS_kill, SendSignal { signal: 1, unused: Some(2) }),
    call(SYS_tkill, SendSignal { signal: 1, unused: None }),
    call(SYS_tgkill, SendSignal { signal: 2, unused: None }),
    call(SYS_rt_sigqueueinfo, SendSignal { signal: 1, unused: None }),
    call(SYS_rt_tgsigqueueinfo, SendSignal { signal: 2, unused: None }),
    call(SYS_pidfd_send_signal, SendSignal { signal: 1, unused: None }),

    // Looking at files.
    repeatable(SYS_fstat, Stat { path: None, answer: 1, record: StatRecord::Stat }),
    repeatable(SYS_newfstatat, Stat { path: Some(at(0)), answer: 2, record: StatRecord::Stat }),
    repeatable(SYS_statx, Stat { path: Some(at(0)), answer: 4, record: StatRecord::Statx }),
    repeatable(SYS_faccessat, CheckAccess(at(0))),
    repeatable(SYS_faccessat2, CheckAccess(at(0))),
    repeatable(SYS_readlinkat, Visit(at(0))),
    repeatable(SYS_statfs, Visit(plain(0))),
    repeatable(SYS_getxattr, Visit(plain(0))),
    repeatable(SYS_lgetxattr, Visit(plain(0))),
    repeatable(SYS_chdir, Visit(plain(0))),
    repeatable(SYS_getdents64, ListFolder { fd: 0, len: 2 }),

    // Processes and time.
    repeatable(SYS_execve, Execute(plain(0))),
    call(SYS_execveat, Execute(at(0))),
    call(SYS_clone, StartTask(Flags::In(0))),
    call(SYS_clone3, StartTask(Flags::Behind(0))),
    repeatable(SYS_exit_group, Exit),
    call(SYS_setitimer, SetTimer),
    call(SYS_timer_create, SetTimer),
    call(SYS_timerfd_create, SetTimer),
    repeatable(SYS_gettimeofday, TellTime { clock: None, answer: 0, returns_seconds: false }),
    repeatable(SYS_clock_gettime, TellTime { clock: Some(0), answer: 1, returns_seconds: false }),
    repeatable(SYS_prctl, Other).with(0, REPEATABLE_PRCTL),
    repeatable(SYS_ioctl, Other),
];

/// The calls that only x86-64 has kept. Newer processors make do with the forms above.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const OLDER: &[Syscall] = &[
    // Names.
    repeatable(SYS_open, Open { path: plain(0), flags: Flags::In(1) }),
    repeatable(SYS_creat, Open { path: plain(0), flags: Flags::Fixed(O_WRONLY | O_TRUNC | O_CREAT) }),
    repeatable(SYS_mkdir, MakeFolder { path: plain(0), mode: 1 }),
    call(SYS_mknod, MakeNode(plain(0))),
    call(SYS_symlink, MakeLink { path: plain(1), text: 0 }),
    call(SYS_link, Link { from: plain(0), to: plain(1), flags: NO_FLAGS }),
    repeatable(SYS_unlink, Remove { path: plain(0), flags: NO_FLAGS }),
    repeatable(SYS_rmdir, Remove { path: plain(0), flags: Flags::Fixed(AT_REMOVEDIR) }),
    repeatable(SYS_rename, Rename { from: plain(0), to: plain(1), flags: NO_FLAGS }),

    // Attributes.
    repeatable(SYS_chmod, SetMode(plain(0))),
    call(SYS_chown, SetAttributes(Followed(plain(0)))),
    call(SYS_lchown, SetAttributes(Unfollowed(plain(0)))),
    call(SYS_utime, SetAttributes(Followed(plain(0)))),
    call(SYS_utimes, SetAttributes(Followed(plain(0)))),
    call(SYS_futimesat, SetAttributes(PathOrDescriptor(at(0), NO_FLAGS))),

    // Looking at files.
    repeatable(SYS_stat, Stat { path: Some(plain(0)), answer: 1, record: StatRecord::Stat }),
    repeatable(SYS_lstat, Stat { path: Some(plain(0)), answer: 1, record: StatRecord::Stat }),
    repeatable(SYS_access, CheckAccess(plain(0))),
    repeatable(SYS_readlink, Visit(plain(0))),
    repeatable(SYS_getdents, ListFolder { fd: 0, len: 2 }),

    // Processes and time.
    call(SYS_fork, StartTask(NO_FLAGS)),
    call(SYS_vfork, StartTask(NO_FLAGS)),
    call(SYS_alarm, SetTimer),
    repeatable(SYS_time, TellTime { clock: None, answer: 0, returns_seconds: true }),
];
#[cfg(not(target_arch = "x86_64"))]
const OLDER: &[Syscall] = &[];

/// Short for many entries of the form `repeatable(number, Other)`. Only x86-64 has snapshots, and so needs them.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
pub const ONLY_REPEATABLE: &[c_long] = &[
    SYS_brk, SYS_munmap, SYS_mremap, SYS_madvise, SYS_mincore, SYS_mlock, SYS_munlock,
    SYS_get_mempolicy, SYS_set_mempolicy, SYS_mbind,
    SYS_arch_prctl, SYS_set_tid_address, SYS_set_robust_list, SYS_rseq, SYS_futex, SYS_personality,
    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_sigaltstack,
    SYS_getpid, SYS_gettid, SYS_getppid, SYS_getpgrp, SYS_getpgid, SYS_getsid, SYS_getcwd, SYS_umask,
    SYS_getuid, SYS_geteuid, SYS_getresuid, SYS_getgid, SYS_getegid, SYS_getresgid, SYS_getgroups, SYS_capget,
    SYS_setuid, SYS_setreuid, SYS_setresuid, SYS_setgid, SYS_setregid, SYS_setresgid,
    SYS_getrlimit, SYS_setrlimit, SYS_prlimit64, SYS_getrusage, SYS_times, SYS_getpriority,
    SYS_uname, SYS_sysinfo, SYS_getrandom, SYS_getcpu, SYS_sched_getaffinity, SYS_sched_yield,
    SYS_clock_getres, SYS_nanosleep, SYS_clock_nanosleep, SYS_poll, SYS_ppoll, SYS_select, SYS_pselect6,
    SYS_lseek, SYS_fstatfs, SYS_fadvise64, SYS_fcntl, SYS_flock, SYS_fchdir,
    SYS_close_range, SYS_dup, SYS_dup2, SYS_dup3, SYS_pipe, SYS_pipe2,
    SYS_epoll_create1, SYS_eventfd2, SYS_socket, SYS_connect, SYS_getsockname, SYS_getpeername,
    SYS_landlock_create_ruleset, SYS_landlock_add_rule, SYS_landlock_restrict_self,
];
#[cfg(not(target_arch = "x86_64"))]
pub const ONLY_REPEATABLE: &[c_long] = &[];

/// An entry for a call that rules out a snapshot.
const fn call(number: c_long, action: Action) -> Syscall {
    Syscall { number, requests: None, action, is_repeatable: false }
}

/// An entry for a call that may come before a snapshot.
const fn repeatable(number: c_long, action: Action) -> Syscall {
    Syscall { is_repeatable: true, ..call(number, action) }
}

impl Syscall {
    /// Narrows the entry to the uses in which `argument` is one of `requests`.
    const fn with(self, argument: Argument, requests: &'static [u32]) -> Self {
        Self { requests: Some((argument, requests)), ..self }
    }
}

/// A path that starts from the working folder.
const fn plain(text: Argument) -> PathAt {
    PathAt { folder: None, text }
}

/// A folder's descriptor and then a path, as the calls whose names end in `at` take them.
const fn at(folder: Argument) -> PathAt {
    PathAt { folder: Some(folder), text: folder + 1 }
}

const fn own_position(fd: Argument) -> FileAt {
    FileAt { fd, offset: Offset::Own }
}

const fn offset_in(fd: Argument, offset: Argument) -> FileAt {
    FileAt { fd, offset: Offset::In(offset) }
}

const fn offset_behind(fd: Argument, pointer: Argument) -> FileAt {
    FileAt { fd, offset: Offset::Behind(pointer) }
}
