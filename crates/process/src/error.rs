//! Why a program could not be judged.

use std::io;
use std::path::{Path, PathBuf};

use rustix::io::Errno;
use scathe_text::{Escaped, Flag, Message, message};

use crate::supervisor::SHARED_MEMORY;

/// Why a program could not be judged.
#[derive(Debug, thiserror::Error)]
#[error("{}", self.message())]
pub enum ProcessError {
    /// The program cannot be found or started, or its arguments cannot work. The text has the remedy.
    Start(String),
    /// The program is not the one that the plan froze.
    Changed(String),
    /// The scratch folder failed, so an answer could be the disk's and not the program's.
    Scratch {
        /// The folder.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
    /// The process that watches the program went away.
    Supervisor(io::Error),
    /// The stop flag was raised.
    Interrupted,
}

impl ProcessError {
    /// The cause and the remedy.
    pub fn message(&self) -> Message {
        match self {
            Self::Start(why) => why.as_str().into(),
            Self::Changed(how) => message! {
                "the reader is not the one that the plan froze: {how}. Rows from two readers must not be "
                "mixed; restore it, or prepare a new plan"
            },
            Self::Scratch { path, source } => message! {
                "scratch folder " (path.escaped()) ": {source}; " (scratch_remedy(path, source))
            },
            Self::Supervisor(error) => supervisor_trouble(error),
            Self::Interrupted => "interrupted".into(),
        }
    }

    /// For `map_err`.
    pub fn in_scratch(path: &Path) -> impl Fn(io::Error) -> Self {
        move |source| Self::Scratch { path: path.into(), source }
    }
}

fn fewer_files() -> Message {
    message! { "lower " (Flag::Jobs) ", or raise " ["ulimit -n"] }
}

fn scratch_remedy(path: &Path, error: &io::Error) -> Message {
    let remedy = match error.kind() {
        _ if path == Path::new(SHARED_MEMORY) => "the reader keeps its locks there, so free some space",
        _ if matches!(Errno::from_io_error(error), Some(Errno::MFILE | Errno::NFILE)) => {
            return fewer_files();
        }
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => "set TMPDIR to a folder that exists",
        io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
            "set TMPDIR to a folder that you can write to"
        }
        io::ErrorKind::FileTooLarge => "raise `ulimit -f`",
        _ => "free some space or inodes there, or set TMPDIR to another disk",
    };
    remedy.into()
}

fn supervisor_trouble(error: &io::Error) -> Message {
    match Errno::from_io_error(error) {
        _ if !Path::new("/proc/self").exists() => {
            "/proc is not mounted, and scathe needs it to watch the reader's processes; mount it".into()
        }
        Some(Errno::MFILE | Errno::NFILE) => message! {
            "cannot start the reader: {error}; " (fewer_files())
        },
        Some(Errno::AGAIN | Errno::NOMEM) => message! {
            "cannot start the reader: {error}; lower " (Flag::Jobs) ", or raise " ["ulimit -u"]
        },
        _ => message! {
            "lost the process that supervises the reader ({error}); if something killed it, run again"
        },
    }
}
