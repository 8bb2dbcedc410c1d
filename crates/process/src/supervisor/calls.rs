//! The system calls that change files by name, and what each is about to do.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use libc::{O_CREAT, O_TRUNC, O_WRONLY, c_long};

use super::seccomp::{Call, Watched, When};

/// The flags with which `open` can change a file.
const OPEN_FOR_WRITING: i32 = O_WRONLY | libc::O_RDWR | O_CREAT | O_TRUNC;

/// What a call does to one path.
#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    /// Opens it with these flags.
    Open(i32),
    /// Makes it, and fails if it exists.
    Create,
    /// Takes its name away.
    Remove,
    /// Gives its name to another file, whether or not it exists.
    Replace,
    /// Gives it a second name.
    Link,
    /// Changes its permissions, which Landlock does not stop.
    Mode,
}

/// A path that a call changes, by which this process can reach it.
pub struct Target {
    pub path: PathBuf,
    pub change: Change,
}

/// Where a call has a path: the argument with the folder that it is relative to, and the argument with the text.
#[derive(Clone, Copy)]
pub struct PathAt {
    folder: Option<usize>,
    text: usize,
}

#[derive(Clone, Copy)]
enum Shape {
    /// The number is the argument with the flags.
    Open(PathAt, usize),
    /// `openat2`, whose third argument points to the flags.
    OpenHow(PathAt),
    One(PathAt, Change),
    Two(PathAt, Change, PathAt, Change),
}

pub const fn plain(text: usize) -> PathAt {
    PathAt { folder: None, text }
}

pub const fn at(folder: usize) -> PathAt {
    PathAt { folder: Some(folder), text: folder + 1 }
}

const CALLS: &[(c_long, Shape)] = &[
    (libc::SYS_openat, Shape::Open(at(0), 2)),
    (libc::SYS_openat2, Shape::OpenHow(at(0))),
    (libc::SYS_truncate, Shape::One(plain(0), Change::Open(O_WRONLY | O_TRUNC))),
    (libc::SYS_mkdirat, Shape::One(at(0), Change::Create)),
    (libc::SYS_mknodat, Shape::One(at(0), Change::Create)),
    (libc::SYS_symlinkat, Shape::One(at(1), Change::Create)),
    (libc::SYS_fchmodat, Shape::One(at(0), Change::Mode)),
    (libc::SYS_unlinkat, Shape::One(at(0), Change::Remove)),
    (libc::SYS_linkat, Shape::Two(at(0), Change::Link, at(2), Change::Create)),
    (libc::SYS_renameat2, Shape::Two(at(0), Change::Remove, at(2), Change::Replace)),
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    (libc::SYS_renameat, Shape::Two(at(0), Change::Remove, at(2), Change::Replace)),
];

/// Newer processors have only the calls above.
#[cfg(not(target_arch = "x86_64"))]
const OLDER_CALLS: &[(c_long, Shape)] = &[];
#[cfg(target_arch = "x86_64")]
const OLDER_CALLS: &[(c_long, Shape)] = &[
    (libc::SYS_open, Shape::Open(plain(0), 1)),
    (libc::SYS_creat, Shape::One(plain(0), Change::Open(O_WRONLY | O_TRUNC | O_CREAT))),
    (libc::SYS_mkdir, Shape::One(plain(0), Change::Create)),
    (libc::SYS_mknod, Shape::One(plain(0), Change::Create)),
    (libc::SYS_symlink, Shape::One(plain(1), Change::Create)),
    (libc::SYS_chmod, Shape::One(plain(0), Change::Mode)),
    (libc::SYS_unlink, Shape::One(plain(0), Change::Remove)),
    (libc::SYS_rmdir, Shape::One(plain(0), Change::Remove)),
    (libc::SYS_link, Shape::Two(plain(0), Change::Link, plain(1), Change::Create)),
    (libc::SYS_rename, Shape::Two(plain(0), Change::Remove, plain(1), Change::Replace)),
];

/// The calls to listen for.
pub fn watched() -> impl Iterator<Item = Watched> {
    let named = CALLS.iter().chain(OLDER_CALLS).map(|&(number, shape)| {
        let when = match shape {
            Shape::Open(_, argument) => When::AnyOf { argument, bits: OPEN_FOR_WRITING as u32 },
            _ => When::Always,
        };
        Watched { number, when }
    });
    named.chain([Watched { number: libc::SYS_bind, when: When::Always }])
}

/// What else a call is given, besides its paths.
#[derive(Clone, Copy)]
pub enum Detail {
    None,
    /// The second argument is a file's new length.
    Length,
    /// This argument has a new folder's permissions.
    Mode(usize),
    /// The first argument is a new link's text.
    LinkText,
    /// This argument has flags.
    Flags(usize),
    /// It stands for `unlinkat` with `AT_REMOVEDIR`.
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code, reason = "only x86-64 has `rmdir`"))]
    RemovesFolder,
}

impl Detail {
    pub fn flags(self, call: &Call) -> u32 {
        match self {
            Self::Flags(argument) => call.arguments[argument] as u32,
            Self::RemovesFolder => libc::AT_REMOVEDIR as u32,
            _ => 0,
        }
    }
}

pub fn detail(number: c_long) -> Detail {
    match number {
        libc::SYS_truncate => Detail::Length,
        libc::SYS_mkdirat => Detail::Mode(2),
        libc::SYS_symlinkat => Detail::LinkText,
        libc::SYS_unlinkat => Detail::Flags(2),
        libc::SYS_renameat2 => Detail::Flags(4),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_mkdir => Detail::Mode(1),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_symlink => Detail::LinkText,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_rmdir => Detail::RemovesFolder,
        _ => Detail::None,
    }
}

/// The calls that can open a file.
pub fn opening() -> impl Iterator<Item = c_long> {
    let opens = |(_, shape): &&(c_long, Shape)| matches!(shape, Shape::Open(..) | Shape::OpenHow(_));
    CALLS.iter().chain(OLDER_CALLS).filter(opens).map(|&(number, _)| number)
}

/// What a call is about to change.
pub fn targets(call: &Call) -> io::Result<Vec<Target>> {
    let mut paths = paths(call)?;
    paths.retain(|(_, change)| !matches!(change, Change::Open(flags) if flags & OPEN_FOR_WRITING == 0));
    paths.into_iter().map(|(path, change)| Ok(Target { path: reach(call, path)?, change })).collect()
}

/// The path and the flags of a call that opens a file, for reading or for writing.
pub fn opened(call: &Call) -> io::Result<Option<(PathBuf, i32)>> {
    match paths(call)?[..] {
        [(path, Change::Open(flags))] => Ok(Some((reach(call, path)?, flags))),
        _ => Ok(None),
    }
}

fn paths(call: &Call) -> io::Result<Vec<(PathAt, Change)>> {
    let shape = CALLS.iter().chain(OLDER_CALLS).find(|(number, _)| *number == call.number);
    Ok(match shape.map(|&(_, shape)| shape) {
        None => Vec::new(),
        Some(Shape::Open(path, flags)) => vec![(path, Change::Open(call.arguments[flags] as i32))],
        Some(Shape::OpenHow(path)) => vec![(path, Change::Open(call.number_at(call.arguments[2])? as i32))],
        Some(Shape::One(path, change)) => vec![(path, change)],
        Some(Shape::Two(from, first, to, second)) => vec![(from, first), (to, second)],
    })
}

/// The name that `bind` is about to give a Unix socket. None for another call, or a socket without a path.
pub fn bound_socket(call: &Call) -> Option<Target> {
    if call.number != libc::SYS_bind {
        return None;
    }
    let mut address = [0; size_of::<libc::sockaddr_un>()];
    let len = address.len().min(call.arguments[2] as u32 as usize);
    call.read(call.arguments[1], &mut address[..len]).ok()?;
    let (family, path) = address.split_first_chunk()?;
    let path = path.split(|&byte| byte == 0).next()?;
    if i32::from(u16::from_ne_bytes(*family)) != libc::AF_UNIX || path.is_empty() {
        return None;
    }
    Some(Target {
        path: descriptor(call, libc::AT_FDCWD).join(OsStr::from_bytes(path)),
        change: Change::Create,
    })
}

/// The caller's path, as this process must spell it.
pub fn reach(call: &Call, path: PathAt) -> io::Result<PathBuf> {
    let process = Path::new("/proc").join(call.thread.to_string());
    let text = PathBuf::from(call.text(path.text)?);
    for (own, theirs) in [
        ("/proc/self", ""),
        ("/proc/thread-self", ""),
        ("/dev/fd", "fd"),
        ("/dev/stdin", "fd/0"),
        ("/dev/stdout", "fd/1"),
        ("/dev/stderr", "fd/2"),
    ] {
        if let Ok(rest) = text.strip_prefix(own) {
            return Ok(process.join(theirs).join(rest).components().collect());
        }
    }
    let start =
        descriptor(call, path.folder.map_or(libc::AT_FDCWD, |argument| call.arguments[argument] as i32));
    // With no text, a call is about the descriptor itself, which may be a file and so allow no slash.
    Ok(if text.as_os_str().is_empty() { start } else { start.join(text) })
}

/// A link to one of the caller's open files, or to its working folder.
pub fn descriptor(call: &Call, number: i32) -> PathBuf {
    match number {
        libc::AT_FDCWD => format!("/proc/{}/cwd", call.thread).into(),
        _ => format!("/proc/{}/fd/{number}", call.thread).into(),
    }
}
