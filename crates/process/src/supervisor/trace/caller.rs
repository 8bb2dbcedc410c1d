//! The process that made a call, and its open files.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::path::PathBuf;

use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, getpid, pidfd_getfd, pidfd_open};

use crate::file_id::FileId;
use crate::supervisor::call::Call;

/// How many threads are remembered. Each costs a descriptor, and a script may start processes without end.
const MOST_KNOWN: usize = 64;

/// For each thread that was asked about, the id of its process and a pidfd of that.
#[derive(Default)]
pub struct Callers(HashMap<u32, (Pid, OwnedFd)>);

/// A waiting call, with access to the process behind it.
pub struct Caller<'a> {
    pub call: &'a Call,
    known: &'a mut Callers,
}

/// Fails where a sandbox forbids taking another process's descriptors.
pub fn check_allowed() -> io::Result<()> {
    let own = pidfd_open(getpid(), PidfdFlags::empty())?;
    Ok(pidfd_getfd(&own, own.as_raw_fd(), PidfdGetfdFlags::empty()).map(drop)?)
}

impl Callers {
    pub fn of<'a>(&'a mut self, call: &'a Call) -> Caller<'a> {
        Caller { call, known: self }
    }
}

impl Caller<'_> {
    /// Returns the metadata of one of its open files.
    pub fn metadata(&self, fd: RawFd) -> io::Result<Metadata> {
        self.link(fd).metadata()
    }

    /// Where an open file lies now.
    pub fn path(&self, fd: RawFd) -> io::Result<PathBuf> {
        self.link(fd).read_link()
    }

    /// Returns a duplicate of one of its descriptors, which shares the position and the flags.
    pub fn file(&mut self, fd: RawFd) -> io::Result<File> {
        let (_, handle) = self.process()?;
        Ok(pidfd_getfd(handle, fd, PidfdGetfdFlags::empty())?.into())
    }

    /// Opens one of the caller's open files again, for writing.
    pub fn reopen(&self, fd: RawFd) -> io::Result<File> {
        let file = File::options().write(true).open(self.link(fd))?;
        // Had the caller's id passed to a stranger, this would be the stranger's file.
        self.call.memory.check_still_waiting()?;
        Ok(file)
    }

    /// Returns the id of its process.
    pub fn id(&mut self) -> io::Result<Pid> {
        Ok(self.process()?.0)
    }

    /// How many of its descriptors are open on a file.
    pub fn descriptors_of(&self, file: FileId) -> io::Result<usize> {
        let open = fs::read_dir(format!("/proc/{}/fd", self.call.thread))?.flatten();
        Ok(open.filter(|fd| fd.path().metadata().is_ok_and(|found| FileId::of(&found) == file)).count())
    }

    fn link(&self, fd: RawFd) -> PathBuf {
        format!("/proc/{}/fd/{fd}", self.call.thread).into()
    }

    fn process(&mut self) -> io::Result<&(Pid, OwnedFd)> {
        if self.known.0.len() > MOST_KNOWN {
            self.known.0.clear();
        }
        Ok(match self.known.0.entry(self.call.thread) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let id = process_of(self.call.thread)?;
                let handle = pidfd_open(id, PidfdFlags::empty())?;
                // If the call still waits, the id had not passed to a stranger, and a pidfd never does.
                self.call.memory.check_still_waiting()?;
                new.insert((id, handle))
            }
        })
    }
}

/// Returns the process that a thread is part of. Before Linux 6.9, a pidfd can be had only for that.
fn process_of(thread: u32) -> io::Result<Pid> {
    let status = fs::read(format!("/proc/{thread}/status"))?;
    let status = String::from_utf8_lossy(&status);
    let id = status.lines().find_map(|line| line.strip_prefix("Tgid:")?.trim().parse().ok());
    id.and_then(Pid::from_raw).ok_or(io::ErrorKind::NotFound.into())
}
