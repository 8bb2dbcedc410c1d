//! The process that made a call, and its open files.

use std::collections::HashMap;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Read};
use std::os::fd::RawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use crate::file_id::FileId;
use crate::supervisor::call::Call;

/// The process of each living thread that was asked about.
#[derive(Default)]
pub struct Callers(HashMap<u32, Pid>);

/// A stopped call, with access to the process behind it.
pub struct Caller<'a> {
    pub call: &'a Call,
    known: &'a mut Callers,
}

/// What the kernel keeps for an open file.
#[derive(Clone, Copy)]
pub struct OpenState {
    pub position: u64,
    /// Those of `open`.
    pub flags: i32,
}

impl Callers {
    pub fn of<'a>(&'a mut self, call: &'a Call) -> Caller<'a> {
        Caller { call, known: self }
    }

    /// Call it when a thread has ended, since its id may pass to another.
    pub fn forget(&mut self, thread: Pid) {
        self.0.remove(&(thread.as_raw_pid() as u32));
    }
}

impl Caller<'_> {
    /// Returns a path that leads to one of its open files, even if that has no name.
    pub fn link(&self, fd: RawFd) -> PathBuf {
        format!("/proc/{}/fd/{fd}", self.call.thread).into()
    }

    /// Returns the metadata of one of its open files.
    pub fn metadata(&self, fd: RawFd) -> io::Result<Metadata> {
        self.link(fd).metadata()
    }

    /// Where an open file lies now.
    pub fn path(&self, fd: RawFd) -> io::Result<PathBuf> {
        self.link(fd).read_link()
    }

    pub fn state(&self, fd: RawFd) -> io::Result<OpenState> {
        // These two fields come first, and one read saves the call that would learn of the end.
        let mut start = [0; 64];
        let len = File::open(self.info_path(fd))?.read(&mut start)?;
        let text = String::from_utf8_lossy(&start[..len]);
        let position = field(&text, "pos:")?.parse().map_err(io::Error::other)?;
        let flags = i32::from_str_radix(field(&text, "flags:")?, 8).map_err(io::Error::other)?;
        Ok(OpenState { position, flags })
    }

    /// Returns the file in which the kernel describes one of its descriptors.
    pub fn info_path(&self, fd: RawFd) -> String {
        format!("/proc/{}/fdinfo/{fd}", self.call.thread)
    }

    /// Returns a duplicate of one of its descriptors.
    pub fn file(&mut self, fd: RawFd) -> io::Result<File> {
        let process = pidfd_open(self.id()?, PidfdFlags::empty())?;
        Ok(pidfd_getfd(process, fd, PidfdGetfdFlags::empty())?.into())
    }

    /// Opens one of its files for writing, even if it has that open only to read, as `sync FILE` does.
    pub fn writable_file(&mut self, fd: RawFd) -> io::Result<File> {
        if self.state(fd)?.is_writable() {
            return self.file(fd);
        }
        let (link, permissions) = (self.link(fd), self.metadata(fd)?.permissions());
        fs::set_permissions(&link, Permissions::from_mode(0o600))?;
        let file = File::options().write(true).open(&link);
        fs::set_permissions(&link, permissions)?;
        file
    }

    /// Returns the id of its process.
    pub fn id(&mut self) -> io::Result<Pid> {
        if let Some(&id) = self.known.0.get(&self.call.thread) {
            return Ok(id);
        }
        let status = fs::read(format!("/proc/{}/status", self.call.thread))?;
        let id = field(&String::from_utf8_lossy(&status), "Tgid:")?.parse().ok().and_then(Pid::from_raw);
        Ok(*self.known.0.entry(self.call.thread).or_insert(id.ok_or(io::ErrorKind::NotFound)?))
    }

    /// How many of its descriptors are open on a file.
    pub fn descriptors_of(&self, file: FileId) -> io::Result<usize> {
        let open = fs::read_dir(format!("/proc/{}/fd", self.call.thread))?.flatten();
        Ok(open.filter(|fd| fd.path().metadata().is_ok_and(|found| FileId::of(&found) == file)).count())
    }
}

impl OpenState {
    pub fn has(self, flag: i32) -> bool {
        self.flags & flag == flag
    }

    pub fn is_writable(self) -> bool {
        matches!(self.flags & libc::O_ACCMODE, libc::O_WRONLY | libc::O_RDWR)
    }
}

fn field<'a>(text: &'a str, name: &str) -> io::Result<&'a str> {
    let value = text.lines().find_map(|line| line.strip_prefix(name));
    Ok(value.ok_or(io::ErrorKind::InvalidData)?.trim())
}
