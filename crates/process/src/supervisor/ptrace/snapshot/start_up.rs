//! What each call of a starting reader means for a snapshot. A call that is not known here rules one out.

use std::io;
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

use libc::*;
use scathe_evidence::Text;

use crate::supervisor::calls::{self, PathAt, at, plain};
use crate::supervisor::seccomp::Call;
use crate::supervisor::writes::real_path;

/// Calls whose effects a fork copies, or which leave an open file that is examined afterwards.
#[rustfmt::skip]
const HARMLESS: &[c_long] = &[
    SYS_brk, SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_mincore, SYS_mlock, SYS_munlock,
    SYS_get_mempolicy, SYS_set_mempolicy, SYS_mbind,
    SYS_arch_prctl, SYS_set_tid_address, SYS_set_robust_list, SYS_rseq, SYS_futex, SYS_personality,
    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_sigaltstack,
    SYS_getpid, SYS_gettid, SYS_getppid, SYS_getpgrp, SYS_getpgid, SYS_getsid, SYS_getcwd, SYS_umask,
    SYS_getuid, SYS_geteuid, SYS_getresuid, SYS_getgid, SYS_getegid, SYS_getresgid, SYS_getgroups, SYS_capget,
    SYS_setuid, SYS_setreuid, SYS_setresuid, SYS_setgid, SYS_setregid, SYS_setresgid,
    SYS_getrlimit, SYS_setrlimit, SYS_prlimit64, SYS_getrusage, SYS_times, SYS_getpriority,
    SYS_uname, SYS_sysinfo, SYS_getrandom, SYS_getcpu, SYS_sched_getaffinity, SYS_sched_yield,
    SYS_time, SYS_gettimeofday, SYS_clock_gettime, SYS_clock_getres, SYS_nanosleep, SYS_clock_nanosleep,
    SYS_poll, SYS_ppoll, SYS_select, SYS_pselect6,
    SYS_write, SYS_writev, SYS_pwrite64, SYS_lseek, SYS_ftruncate, SYS_fsync, SYS_fdatasync, SYS_fchmod,
    SYS_fstat, SYS_fstatfs, SYS_fadvise64, SYS_fcntl, SYS_flock, SYS_ioctl, SYS_fchdir,
    SYS_close, SYS_close_range, SYS_dup, SYS_dup2, SYS_dup3, SYS_pipe, SYS_pipe2,
    SYS_epoll_create1, SYS_eventfd2, SYS_socket, SYS_connect, SYS_getsockname, SYS_getpeername,
    SYS_landlock_create_ruleset, SYS_landlock_add_rule, SYS_landlock_restrict_self, SYS_exit_group,
];

/// Calls that look at a path, or change it in a way that the made files can repeat.
const BY_PATH: &[(&[c_long], &[PathAt])] = &[
    (&[SYS_open, SYS_creat, SYS_stat, SYS_lstat, SYS_statfs, SYS_access, SYS_readlink], &[plain(0)]),
    (&[SYS_getxattr, SYS_lgetxattr, SYS_chdir, SYS_execve], &[plain(0)]),
    (&[SYS_mkdir, SYS_rmdir, SYS_unlink, SYS_chmod], &[plain(0)]),
    (&[SYS_openat, SYS_openat2, SYS_newfstatat, SYS_statx, SYS_faccessat, SYS_faccessat2], &[at(0)]),
    (&[SYS_readlinkat, SYS_mkdirat, SYS_unlinkat, SYS_fchmodat], &[at(0)]),
    (&[SYS_rename], &[plain(0), plain(1)]),
    (&[SYS_renameat, SYS_renameat2], &[at(0), at(2)]),
];

const HARMLESS_PRCTL: [c_int; 6] =
    [PR_GET_NAME, PR_SET_NAME, PR_CAPBSET_READ, PR_SET_NO_NEW_PRIVS, PR_GET_DUMPABLE, PR_SET_VMA];

pub enum Step {
    Harmless,
    /// It is the first look at the subject.
    Touch,
    /// A fork would not have done this. The words follow "it".
    Unrepeatable(String),
}

pub struct StartUp<'a> {
    /// The working folder, with no link in its path.
    pub work: &'a Path,
    /// The subject's names in it.
    pub inputs: &'a [Text],
    pub is_confined: bool,
}

impl StartUp<'_> {
    pub fn judge(&self, call: &Call) -> io::Result<Step> {
        if let Some((_, paths)) = BY_PATH.iter().find(|(numbers, _)| numbers.contains(&call.number)) {
            return self.judge_paths(call, paths);
        }
        let first = call.arguments[0] as c_int;
        #[expect(non_upper_case_globals, reason = "libc's names")]
        let what = match call.number {
            SYS_getdents | SYS_getdents64 => {
                let folder = real_path(format!("/proc/{}/fd/{first}", call.thread).as_ref());
                return Ok(if folder.as_deref() == Some(self.work) { Step::Touch } else { Step::Harmless });
            }
            SYS_read | SYS_readv | SYS_pread64 if first == STDIN_FILENO => "reads stdin".into(),
            SYS_read | SYS_readv | SYS_pread64 => return Ok(Step::Harmless),
            SYS_prctl if HARMLESS_PRCTL.contains(&first) => return Ok(Step::Harmless),
            number if HARMLESS.contains(&number) => return Ok(Step::Harmless),
            SYS_clone if first & CLONE_THREAD != 0 => "starts threads".into(),
            SYS_clone3 if call.number_at(call.arguments[0])? as c_int & CLONE_THREAD != 0 => {
                "starts threads".into()
            }
            SYS_clone | SYS_clone3 | SYS_fork | SYS_vfork => "starts child processes".into(),
            SYS_alarm | SYS_setitimer | SYS_timer_create | SYS_timerfd_create => "sets a timer".into(),
            number => format!("makes system call {number}"),
        };
        Ok(Step::Unrepeatable(what))
    }

    fn judge_paths(&self, call: &Call, paths: &[PathAt]) -> io::Result<Step> {
        for &path in paths {
            match calls::reach(call, path) {
                Ok(path) if self.is_in_subject(&path) => return Ok(Step::Touch),
                Ok(_) => {}
                // Rust's standard library passes a null path, to learn whether the kernel has `statx`.
                Err(error) if error.raw_os_error() == Some(EFAULT) => return Ok(Step::Harmless),
                Err(error) => return Err(error),
            }
        }
        // Confinement makes such a write fail, and each case is told of that.
        if !self.is_confined && calls::targets(call)?.iter().any(|target| self.is_outside(&target.path)) {
            return Ok(Step::Unrepeatable("writes outside its scratch folder".into()));
        }
        Ok(Step::Harmless)
    }

    /// A path that a case has removed counts as well, so the deepest part that exists decides.
    fn is_in_subject(&self, path: &Path) -> bool {
        let Some(real) = path.ancestors().find_map(real_path) else { return false };
        self.inputs.iter().any(|input| real.starts_with(self.work.join(input.as_path())))
    }

    fn is_outside(&self, path: &Path) -> bool {
        let is_stream = path.metadata().is_ok_and(|found| {
            let kind = found.file_type();
            kind.is_char_device() || kind.is_fifo()
        });
        !is_stream && !path.ancestors().find_map(real_path).is_some_and(|real| real.starts_with(self.work))
    }
}
