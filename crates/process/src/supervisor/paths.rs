//! The paths that a waiting call is about, spelled so that the supervisor reaches the same files.

use std::ffi::OsStr;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use libc::{
    AT_EMPTY_PATH, AT_SYMLINK_FOLLOW, AT_SYMLINK_NOFOLLOW, O_CREAT, O_EXCL, O_NOFOLLOW, O_TRUNC, O_WRONLY,
};
use rustix::fs::{Access, Mode, OFlags};
use scathe_evidence::OutputCall;

use super::call::Call;
use crate::syscalls::{Action, Naming, OPEN_FOR_WRITING, PathAt};

/// Paths that lead each process to something of its own, each with its place below `/proc/PID`.
const OF_THE_PROCESS: [(&str, &str); 6] = [
    ("/proc/self", ""),
    ("/proc/thread-self", ""),
    ("/dev/fd", "fd"),
    ("/dev/stdin", "fd/0"),
    ("/dev/stdout", "fd/1"),
    ("/dev/stderr", "fd/2"),
];

/// A path that a call changes.
pub struct Target {
    pub path: PathBuf,
    pub change: PathChange,
}

/// What a call does to one path.
#[derive(Clone, Copy, PartialEq)]
pub enum PathChange {
    /// Opens it with these flags.
    Open(i32),
    /// Makes it, and fails if it exists.
    Create,
    /// Takes its name away.
    Remove,
    /// Gives its name to another file, whether or not it exists.
    Replace,
    /// Gives it a second name.
    Link { follows_link: bool },
    /// Changes its permissions, which Landlock does not stop.
    Mode,
}

impl PathChange {
    /// Returns whether a symbolic link at the end of the path is followed, and not itself changed.
    pub fn follows_link(self) -> bool {
        match self {
            Self::Open(flags) => flags & O_NOFOLLOW == 0 && !must_be_new(flags),
            Self::Link { follows_link } => follows_link,
            Self::Mode => true,
            Self::Create | Self::Remove | Self::Replace => false,
        }
    }
}

/// The file whose attributes a call changes.
pub struct AttributeTarget {
    pub path: PathBuf,
    pub follows_link: bool,
}

/// Returns the paths that a call is about to change. Opening a file for reading changes none.
pub fn targets(call: &Call) -> io::Result<Vec<Target>> {
    let mut targets = Vec::new();
    for (path, change) in changes(call)?.into_iter().flatten() {
        if !matches!(change, PathChange::Open(flags) if flags & OPEN_FOR_WRITING == 0) {
            targets.push(Target { path: reach(call, path)?, change });
        }
    }
    Ok(targets)
}

/// Returns the path and the flags of a call that opens a file, for reading or for writing.
pub fn opened(call: &Call) -> io::Result<Option<(PathBuf, i32)>> {
    match changes(call)? {
        [Some((path, PathChange::Open(flags))), None] => Ok(Some((reach(call, path)?, flags))),
        _ => Ok(None),
    }
}

/// Returns the path of a call that asks whether a file exists, or what it is. One about an open file has none.
pub fn looked_up(call: &Call) -> io::Result<Option<PathBuf>> {
    let (Action::Stat { path: Some(path), .. } | Action::CheckAccess(path)) = call.action else {
        return Ok(None);
    };
    if is_descriptor(call, path)? { Ok(None) } else { reach(call, path).map(Some) }
}

/// Returns what a call that goes by path would do to an output, and to which name. A name that is taken cannot be made.
pub fn shaped(call: &Call) -> io::Result<Option<(OutputCall, PathBuf)>> {
    let (kind, path) = match call.action {
        Action::Rename { to, .. } | Action::Link { to, .. } => {
            return Ok(Some((OutputCall::Rename, reach(call, to)?)));
        }
        Action::Truncate { path, .. } => return Ok(Some((OutputCall::Length, reach(call, path)?))),
        Action::Open { path, flags } if call.flags(flags)? & O_CREAT != 0 => (OutputCall::Create, path),
        Action::MakeFolder { path, .. } => (OutputCall::Folder, path),
        Action::MakeLink { path, .. } => (OutputCall::Symlink, path),
        _ => return Ok(None),
    };
    let path = reach(call, path)?;
    Ok((!path.exists()).then_some((kind, path)))
}

/// Whether a path is null or empty, and so means its descriptor.
fn is_descriptor(call: &Call, path: PathAt) -> io::Result<bool> {
    Ok(call.arguments[path.text] == 0 || call.text(path.text)?.is_empty())
}

fn changes(call: &Call) -> io::Result<[Option<(PathAt, PathChange)>; 2]> {
    let one = |path, change| [Some((path, change)), None];
    Ok(match call.action {
        Action::Open { path, flags } => one(path, PathChange::Open(call.flags(flags)?)),
        // It needs the rights that opening the file to empty it would.
        Action::Truncate { path, .. } => one(path, PathChange::Open(O_WRONLY | O_TRUNC)),
        Action::MakeFolder { path, .. } | Action::MakeLink { path, .. } | Action::MakeNode(path) => {
            one(path, PathChange::Create)
        }
        Action::SetMode(path) => one(path, PathChange::Mode),
        Action::Remove { path, .. } => one(path, PathChange::Remove),
        Action::Link { from, to, flags } => {
            // An empty path is reached through a link in /proc, which must be followed too.
            let follows_link = call.flags(flags)? & (AT_SYMLINK_FOLLOW | AT_EMPTY_PATH) != 0;
            [Some((from, PathChange::Link { follows_link })), Some((to, PathChange::Create))]
        }
        Action::Rename { from, to, .. } => {
            [Some((from, PathChange::Remove)), Some((to, PathChange::Replace))]
        }
        _ => [None, None],
    })
}

/// Returns the file whose attributes a call is about to change, if it is such a call.
pub fn attribute_target(call: &Call) -> io::Result<Option<AttributeTarget>> {
    let Action::SetAttributes(naming) = call.action else { return Ok(None) };
    let (path, follows_link) = match naming {
        Naming::Descriptor(fd) => (descriptor(call, call.fd(fd)), true),
        Naming::Followed(path) => (reach(call, path)?, true),
        Naming::Unfollowed(path) => (reach(call, path)?, false),
        Naming::PathOrDescriptor(path, flags) => {
            if is_descriptor(call, path)? {
                (start_of(call, path), true)
            } else {
                (reach(call, path)?, call.flags(flags)? & AT_SYMLINK_NOFOLLOW == 0)
            }
        }
    };
    Ok(Some(AttributeTarget { path, follows_link }))
}

/// Returns the file that a call is about to make for a Unix socket, if it is such a call.
pub fn bound_socket(call: &Call) -> Option<Target> {
    let Action::Bind { address, len } = call.action else { return None };
    let mut record = [0; size_of::<libc::sockaddr_un>()];
    let len = record.len().min(call.arguments[len] as u32 as usize);
    call.memory.read(call.arguments[address], &mut record[..len]).ok()?;

    let (family, path) = record.split_first_chunk()?;
    // An abstract address begins with a zero byte, and makes no file.
    let path = path.split(|&byte| byte == 0).next()?;
    if i32::from(u16::from_ne_bytes(*family)) != libc::AF_UNIX || path.is_empty() {
        return None;
    }
    let path = descriptor(call, libc::AT_FDCWD).join(OsStr::from_bytes(path));
    Some(Target { path, change: PathChange::Create })
}

/// Returns one of a call's paths. The caller has a working folder and descriptors of its own, so the result leads
/// through its folder in /proc.
pub fn reach(call: &Call, path: PathAt) -> io::Result<PathBuf> {
    let text = PathBuf::from(call.text(path.text)?);
    for (prefix, below_process) in OF_THE_PROCESS {
        if let Ok(rest) = text.strip_prefix(prefix) {
            let process = Path::new("/proc").join(call.thread.to_string());
            // Collecting the parts drops the slash that joining an empty path adds.
            return Ok(process.join(below_process).join(rest).components().collect());
        }
    }
    let start = start_of(call, path);
    // With no text, a call is about the descriptor itself, which may be a file and so allow no slash.
    Ok(if text.as_os_str().is_empty() { start } else { start.join(text) })
}

/// Returns a link to the folder that a relative path starts from.
fn start_of(call: &Call, path: PathAt) -> PathBuf {
    descriptor(call, path.folder.map_or(libc::AT_FDCWD, |folder| call.fd(folder)))
}

/// Returns a link to one of the caller's open files, or to its working folder.
pub fn descriptor(call: &Call, fd: RawFd) -> PathBuf {
    match fd {
        libc::AT_FDCWD => format!("/proc/{}/cwd", call.thread).into(),
        _ => format!("/proc/{}/fd/{fd}", call.thread).into(),
    }
}

/// Follows every link in a path, as `canonicalize` does, but in three system calls however long the path is.
pub fn real_path(path: &Path) -> Option<PathBuf> {
    let opened = rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty()).ok()?;
    fs::read_link(format!("/proc/self/fd/{}", opened.as_raw_fd())).ok()
}

/// Follows every link in a path but one in its last part, which need not exist.
pub fn in_real_folder(path: &Path) -> Option<PathBuf> {
    Some(real_path(path.parent()?)?.join(path.file_name()?))
}

/// Returns whether a file's permissions allow a write. Landlock does not affect the answer.
pub fn may_write(path: &Path) -> bool {
    rustix::fs::access(path, Access::WRITE_OK).is_ok()
}

/// Returns whether `open` with these flags fails on a file that exists.
pub fn must_be_new(flags: i32) -> bool {
    flags & (O_CREAT | O_EXCL) == O_CREAT | O_EXCL
}
