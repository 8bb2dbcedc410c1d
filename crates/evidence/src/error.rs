//! Why evidence cannot be read or written.

use std::io;
use std::path::{Path, PathBuf};

use rustix::io::Errno;
use scathe_text::Escaped;

use crate::draft::Unfrozen;

/// The result of reading or writing evidence.
pub type Result<T> = std::result::Result<T, EvidenceError>;

/// Why evidence cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum EvidenceError {
    #[error("{}: {source}; {}", path.escaped(), io_remedy(source))]
    Io { path: PathBuf, source: io::Error },
    #[error("{}: {why}", path.escaped())]
    Invalid { path: PathBuf, why: String },
    #[error(
        "{} has format version {version}, and this scathe reads up to {}; upgrade scathe",
        path.escaped(), crate::VERSION
    )]
    Newer { path: PathBuf, version: u32 },
    #[error("{} holds no plan.json{}", .0.escaped(), no_plan_remedy(.0))]
    NoPlan(PathBuf),
    #[error("{} {what}, and nothing is ever overwritten; {}", path.escaped(), occupied_remedy(what))]
    Occupied { path: PathBuf, what: &'static str },
    #[error("{} is not scathe's own, and a new file needs that name; move it away", .0.escaped())]
    InTheWay(PathBuf),
    #[error(
        "the update of {} cannot be finished: {source}; {}. The next use of the folder goes on with it",
        path.escaped(), io_remedy(source)
    )]
    HalfUpdated { path: PathBuf, source: io::Error },
    #[error("{0} has no seal.json, so it is unfinished; run `scathe evaluate {0}`")]
    Unsealed(String),
    #[error(
        "{} has no audit `{name}`, so it is unfinished; run the command that made it again, into a new folder",
        set.escaped()
    )]
    MissingMember { set: PathBuf, name: String },
    #[error("{} is unfinished, since its audit `{name}` is; run `scathe evaluate {}`", set.escaped(), crate::Text::from(set).quoted())]
    UnsealedMember { set: PathBuf, name: String },
    #[error("another scathe is working on {}; wait for it to end, or stop it", .0.escaped())]
    Locked(PathBuf),
    #[error(
        "{} has {} MiB free and this needs about {} MiB; free some space, or {remedy}",
        path.escaped(), free >> 20, needed.div_ceil(1 << 20)
    )]
    NoRoom { path: PathBuf, free: u64, needed: u64, remedy: &'static str },
}

fn io_remedy(error: &io::Error) -> &'static str {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => "free some space and try again",
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => "check the path",
        io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => "check the permissions",
        _ if matches!(Errno::from_io_error(error), Some(Errno::MFILE | Errno::NFILE)) => {
            "lower --jobs, or raise `ulimit -n`"
        }
        _ => "check the file and its disk",
    }
}

/// Looks at the folder, so that every command that finds no plan gives the cause.
fn no_plan_remedy(path: &Path) -> &'static str {
    match Unfrozen::at(path) {
        Some(Unfrozen::Abandoned) => {
            ": scathe was killed while it prepared the plan, and no case has run; delete the folder, and run \
             the command that made it again"
        }
        Some(Unfrozen::InUse) => " yet: another scathe is preparing it; wait for that to end",
        None => "; give a folder that `scathe prepare` or `scathe audit` wrote",
    }
}

fn occupied_remedy(what: &str) -> &'static str {
    if what == Unfrozen::Abandoned.description() {
        "it holds no result, so delete it and run this again, or choose another --out"
    } else {
        "choose another --out"
    }
}

impl EvidenceError {
    /// A file whose content is not what the format allows.
    pub fn invalid(path: impl Into<PathBuf>, why: impl ToString) -> Self {
        Self::Invalid { path: path.into(), why: why.to_string() }
    }

    /// Refuses work that the disk under `path` has no room for.
    pub fn need_room(path: &Path, needed: u64, remedy: &'static str) -> Result<()> {
        let disk = rustix::fs::statvfs(path).map_err(io::Error::from).at(path)?;
        let free = disk.f_bavail.saturating_mul(disk.f_frsize);
        // Some network file systems report no size at all.
        if free < needed && disk.f_blocks > 0 {
            return Err(Self::NoRoom { path: path.into(), free, needed, remedy });
        }
        Ok(())
    }
}

/// Names the file in an I/O error.
pub trait At<T> {
    /// Names the file.
    fn at(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|source| EvidenceError::Io { path: path.as_ref().into(), source })
    }
}
