//! Why a program could not be judged.

use std::io;
use std::path::{Path, PathBuf};

use rustix::io::Errno;
use scathe_text::Escaped;

use crate::supervisor::SHARED_MEMORY;

const FEWER_FILES: &str = "lower --jobs, or raise `ulimit -n`";

/// Why a program could not be judged.
#[derive(Debug, thiserror::Error)]
pub enum ProcessError {
    /// The program cannot be found or started, or its arguments cannot work. The text has the remedy.
    #[error("{0}")]
    Start(String),
    /// The program is not the one that the plan froze.
    #[error(
        "the reader is not the one that the plan froze: {0}. Rows from two readers must not be mixed; restore it, or prepare a new plan"
    )]
    Changed(String),
    /// The scratch folder failed, so an answer could be the disk's and not the program's.
    #[error("scratch folder {}: {source}; {}", path.escaped(), scratch_remedy(path, source))]
    Scratch {
        /// The folder.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
    /// The process that watches the program went away.
    #[error("{}", supervisor_trouble(.0))]
    Supervisor(io::Error),
    /// The stop flag was raised.
    #[error("interrupted")]
    Interrupted,
}

impl ProcessError {
    /// For `map_err`.
    pub fn in_scratch(path: &Path) -> impl Fn(io::Error) -> Self {
        move |source| Self::Scratch { path: path.into(), source }
    }
}

fn scratch_remedy(path: &Path, error: &io::Error) -> &'static str {
    match error.kind() {
        _ if path == Path::new(SHARED_MEMORY) => "the reader keeps its locks there, so free some space",
        _ if matches!(Errno::from_io_error(error), Some(Errno::MFILE | Errno::NFILE)) => FEWER_FILES,
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => "set TMPDIR to a folder that exists",
        io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
            "set TMPDIR to a folder that you can write to"
        }
        io::ErrorKind::FileTooLarge => "raise `ulimit -f`",
        _ => "free some space or inodes there, or set TMPDIR to another disk",
    }
}

fn supervisor_trouble(error: &io::Error) -> String {
    match Errno::from_io_error(error) {
        _ if !Path::new("/proc/self").exists() => {
            "/proc is not mounted, and scathe needs it to watch the reader's processes; mount it".into()
        }
        Some(Errno::MFILE | Errno::NFILE) => format!("cannot start the reader: {error}; {FEWER_FILES}"),
        Some(Errno::AGAIN | Errno::NOMEM) => {
            format!("cannot start the reader: {error}; lower --jobs, or raise `ulimit -u`")
        }
        _ => format!(
            "lost the process that supervises the reader ({error}); if something killed it, run again"
        ),
    }
}
