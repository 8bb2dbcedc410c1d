//! Why evidence cannot be read or written.

use std::io;
use std::path::{Path, PathBuf};

use rustix::io::Errno;
use scathe_text::{Escaped, Flag, Message, message};

use crate::unfrozen::Unfrozen;
use crate::{Text, VERSION};

/// The result of reading or writing evidence.
pub type Result<T> = std::result::Result<T, EvidenceError>;

/// Why evidence cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[error("{}", self.message())]
#[expect(missing_docs, reason = "the messages say it")]
pub enum EvidenceError {
    Io { path: PathBuf, source: io::Error },
    Invalid { path: PathBuf, why: String },
    Newer { path: PathBuf, version: u32 },
    NoPlan(PathBuf),
    Occupied { path: PathBuf, what: &'static str },
    InTheWay(PathBuf),
    HalfUpdated { path: PathBuf, source: io::Error },
    Unsealed(String),
    MissingMember { set: PathBuf, name: String },
    UnsealedMember { set: PathBuf, name: String },
    Locked(PathBuf),
    NoRoom { path: PathBuf, free: u64, needed: u64, remedy: Message },
}

fn io_remedy(error: &io::Error) -> Message {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => "free some space and try again".into(),
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => "check the path".into(),
        io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => "check the permissions".into(),
        _ if matches!(Errno::from_io_error(error), Some(Errno::MFILE | Errno::NFILE)) => message! {
            "lower " (Flag::Jobs) ", or raise " ["ulimit -n"]
        },
        _ => "check the file and its disk".into(),
    }
}

/// Looks at the folder, so that every command that finds no plan gives the cause.
fn no_plan_remedy(path: &Path) -> Message {
    match Unfrozen::at(path) {
        Some(Unfrozen::Abandoned) => message! {
            ": scathe was killed while it prepared the plan, and no case has run; delete the folder, and run "
            "the command that made it again"
        },
        Some(Unfrozen::InUse) => " yet: another scathe is preparing it; wait for that to end".into(),
        None => message! { "; give a folder that " ["scathe prepare"] " or " ["scathe audit"] " wrote" },
    }
}

fn occupied_remedy(what: &str) -> Message {
    if what == Unfrozen::Abandoned.description() {
        message! { "it holds no result, so delete it and run this again, or choose another " (Flag::Out) }
    } else {
        message! { "choose another " (Flag::Out) }
    }
}

impl EvidenceError {
    /// The cause and the remedy.
    pub fn message(&self) -> Message {
        match self {
            Self::Io { path, source } => message! { (path.escaped()) ": {source}; " (io_remedy(source)) },
            Self::Invalid { path, why } => message! { (path.escaped()) ": {why}" },
            Self::Newer { path, version } => message! {
                (path.escaped()) " has format version {version}, and this scathe reads up to {VERSION}; "
                "upgrade scathe"
            },
            Self::NoPlan(path) => message! { (path.escaped()) " holds no plan.json" (no_plan_remedy(path)) },
            Self::Occupied { path, what } => message! {
                (path.escaped()) " {what}, and nothing is ever overwritten; " (occupied_remedy(what))
            },
            Self::InTheWay(path) => message! {
                (path.escaped()) " is not scathe's own, and a new file needs that name; move it away"
            },
            Self::HalfUpdated { path, source } => message! {
                "the update of " (path.escaped()) " cannot be finished: {source}; " (io_remedy(source))
                ". The next use of the folder goes on with it"
            },
            Self::Unsealed(folder) => message! {
                "{folder} has no seal.json, so it is unfinished; run " ["scathe evaluate {folder}"]
            },
            Self::MissingMember { set, name } => message! {
                (set.escaped()) " has no audit " ["{name}"] ", so it is unfinished; run the command that "
                "made it again, into a new folder"
            },
            Self::UnsealedMember { set, name } => message! {
                (set.escaped()) " is unfinished, since its audit " ["{name}"] " is; run "
                ["scathe evaluate " (Text::from(set).quoted())]
            },
            Self::Locked(path) => message! {
                "another scathe is working on " (path.escaped()) "; wait for it to end, or stop it"
            },
            Self::NoRoom { path, free, needed, remedy } => {
                let (free, needed) = (free >> 20, needed.div_ceil(1 << 20));
                message! {
                    (path.escaped()) " has {free} MiB free and this needs about {needed} MiB; free some "
                    "space, or " (remedy.clone())
                }
            }
        }
    }

    /// A file whose content is not what the format allows.
    pub fn invalid(path: impl Into<PathBuf>, why: impl ToString) -> Self {
        Self::Invalid { path: path.into(), why: why.to_string() }
    }

    /// Refuses work that the disk under `path` has no room for.
    pub fn need_room(path: &Path, needed: u64, remedy: Message) -> Result<()> {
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
