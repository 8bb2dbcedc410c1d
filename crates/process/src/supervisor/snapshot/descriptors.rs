//! The files that a snapshot has open. Forks would share their offsets, so each fork opens them anew.

use std::collections::HashSet;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use libc::{O_ACCMODE, O_CLOEXEC, O_NONBLOCK, O_RDONLY};
use scathe_text::Escaped;

use super::checkpoint::Checkpoint;
use super::{Result, unfit};
use crate::file_id::FileId;
use crate::supervisor::ptrace::Tracee;

/// The memory that we add to a snapshot begins with room for the two descriptors that `pipe2` returns.
const PIPE_ENDS_BYTES: usize = 8;

/// What a process was given at its start, with the flags of each. Fresh processes share these too.
pub struct Inherited(Vec<(FileId, i32)>);

/// What a fork must open, by rising descriptor.
pub struct OpenFiles {
    files: Vec<OpenFile>,
    /// The address of the memory that we added, which holds the paths.
    memory: u64,
}

struct OpenFile {
    number: u64,
    flags: i32,
    kind: Reopening,
}

/// How a fork gets a descriptor of its own.
enum Reopening {
    File {
        /// Where its path begins in the memory that we added.
        path_at: u64,
        position: u64,
    },
    /// The reading end of an empty pipe.
    Pipe { writing_end: u64 },
}

/// One descriptor, as /proc shows it.
struct Descriptor {
    number: u64,
    link: PathBuf,
    file: Metadata,
    flags: i32,
    position: u64,
    is_locked: bool,
}

impl Inherited {
    pub fn of(tracee: Tracee) -> io::Result<Self> {
        Ok(Self(descriptors(tracee)?.iter().map(|given| (given.id(), given.flags)).collect()))
    }
}

impl OpenFiles {
    /// Notes the files that the reader opened itself, and closes them in the snapshot.
    pub fn take_from(tracee: Tracee, at: &Checkpoint, inherited: &Inherited) -> Result<Self> {
        let own = own_descriptors(tracee, inherited)?;
        let mut files = Vec::new();
        let mut paths = vec![0; PIPE_ENDS_BYTES];
        let mut seen = HashSet::new();
        for descriptor in &own {
            let path = descriptor.link.read_link()?;
            let is_first = seen.insert(descriptor.id());
            let kind = if descriptor.file.file_type().is_fifo() && !path.is_absolute() {
                if !is_first {
                    continue;
                }
                descriptor.writing_end(&own)?.map(|writing_end| Reopening::Pipe { writing_end })
            } else {
                let path_at = paths.len() as u64;
                paths.extend(path.as_os_str().as_bytes().iter().chain(&[0]));
                // Two descriptors of one file may share an offset, and /proc does not tell.
                (is_first && descriptor.can_reopen(&path))
                    .then_some(Reopening::File { path_at, position: descriptor.position })
            };
            let Some(kind) = kind else {
                return unfit(format!("it holds {}, which each case cannot have for itself", path.escaped()));
            };
            files.push(OpenFile { number: descriptor.number, flags: descriptor.flags, kind });
        }
        if files.is_empty() {
            return Ok(Self { files, memory: 0 });
        }

        for descriptor in &own {
            tracee.call(at, libc::SYS_close, &[descriptor.number])?;
        }

        // A call takes its paths from the caller's own memory, so the snapshot is given some that holds them.
        let access = (libc::PROT_READ | libc::PROT_WRITE) as u64;
        let private = (libc::MAP_PRIVATE | libc::MAP_ANONYMOUS) as u64;
        let no_file = u64::MAX;
        let memory = tracee.call(at, libc::SYS_mmap, &[0, paths.len() as u64, access, private, no_file])?;
        tracee.memory().write(memory, &paths)?;
        Ok(Self { files, memory })
    }

    /// Has a fork open the files again, under their old numbers.
    ///
    /// The kernel gives out the lowest free descriptor. So in rising order, each is at most the one that is wanted.
    pub fn give_to(&self, copy: Tracee, at: &Checkpoint) -> io::Result<()> {
        for file in &self.files {
            match file.kind {
                Reopening::File { path_at, position } => {
                    let given = copy.call(at, libc::SYS_open, &[self.memory + path_at, file.flags as u64])?;
                    file.renumber(copy, at, given, file.number)?;
                    if position > 0 {
                        copy.call(at, libc::SYS_lseek, &[file.number, position, libc::SEEK_SET as u64])?;
                    }
                }
                Reopening::Pipe { writing_end } => {
                    copy.call(at, libc::SYS_pipe2, &[self.memory, file.flags as u64])?;
                    // Two numbers of 32 bits: the reading end, and then the writing end.
                    let ends = copy.memory().number_at(self.memory)?;
                    file.renumber(copy, at, ends >> 32, writing_end)?;
                    file.renumber(copy, at, ends & u64::from(u32::MAX), file.number)?;
                }
            }
        }
        Ok(())
    }
}

impl OpenFile {
    /// Moves a fork's descriptor from the number that it was given to the one that the reader knows.
    fn renumber(&self, copy: Tracee, at: &Checkpoint, given: u64, wanted: u64) -> io::Result<()> {
        if given != wanted {
            copy.call(at, libc::SYS_dup3, &[given, wanted, (self.flags & O_CLOEXEC) as u64])?;
            copy.call(at, libc::SYS_close, &[given])?;
        }
        Ok(())
    }
}

/// Returns the descriptors that the reader opened itself. Devices such as /dev/urandom have no offset, and are
/// left out.
fn own_descriptors(tracee: Tracee, inherited: &Inherited) -> Result<Vec<Descriptor>> {
    let mut own = Vec::new();
    for descriptor in descriptors(tracee)? {
        match inherited.0.iter().find(|(id, _)| *id == descriptor.id()) {
            _ if descriptor.file.file_type().is_char_device() => {}
            Some((_, flags)) if (flags ^ descriptor.flags) & O_NONBLOCK != 0 => {
                return unfit("it changes how its output blocks before it looks at the file");
            }
            Some(_) => {}
            None => own.push(descriptor),
        }
    }
    Ok(own)
}

/// Returns all of a process's descriptors, in rising order.
fn descriptors(tracee: Tracee) -> io::Result<Vec<Descriptor>> {
    let process = Path::new("/proc").join(tracee.0.to_string());
    let mut all = Vec::new();
    for entry in fs::read_dir(process.join("fd"))? {
        let entry = entry?;
        let info = fs::read_to_string(process.join("fdinfo").join(entry.file_name()))?;
        let field = |name: &str| info.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
        all.push(Descriptor {
            number: number(entry.file_name().to_str(), 10)?,
            file: entry.path().metadata()?,
            link: entry.path(),
            flags: number(field("flags:"), 8)? as i32,
            position: number(field("pos:"), 10)?,
            is_locked: field("lock:").is_some(),
        });
    }
    all.sort_by_key(|descriptor| descriptor.number);
    Ok(all)
}

/// Parses a number from /proc, which writes flags in octal.
fn number(text: Option<&str>, radix: u32) -> io::Result<u64> {
    text.and_then(|text| u64::from_str_radix(text, radix).ok()).ok_or(io::ErrorKind::InvalidData.into())
}

impl Descriptor {
    fn id(&self) -> FileId {
        FileId::of(&self.file)
    }

    /// Returns whether opening `path` gives a fork the same thing. A lock would be lost, and a file in /proc would be
    /// about the snapshot.
    fn can_reopen(&self, path: &Path) -> bool {
        let is_there = path.metadata().is_ok_and(|found| FileId::of(&found) == self.id());
        is_there
            && (self.file.is_file() || self.file.is_dir())
            && !self.is_locked
            && !path.starts_with("/proc")
    }

    /// The other end, if this is the reading end of a pipe that is as `pipe2` makes it.
    fn writing_end(&self, all: &[Self]) -> io::Result<Option<u64>> {
        let ends: Vec<_> = all.iter().filter(|other| other.id() == self.id()).collect();
        let [_, writer] = ends[..] else { return Ok(None) };
        let pipe = File::options().read(true).custom_flags(O_NONBLOCK).open(&self.link)?;
        let is_new = self.flags & O_ACCMODE == O_RDONLY
            && writer.flags == self.flags | libc::O_WRONLY
            && rustix::io::ioctl_fionread(&pipe)? == 0;
        Ok(is_new.then_some(writer.number))
    }
}
