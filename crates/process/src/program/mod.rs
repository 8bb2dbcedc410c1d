//! A reader found on this machine, ready to run in a scratch folder.

mod describe;
mod key_files;
mod libraries;
mod locate;
mod secrets;
mod service;
mod template;

use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Once};

use scathe_evidence::Text;
use scathe_text::Escaped;

use crate::Home;
use crate::error::ProcessError;
use crate::executor::Capabilities;
use crate::file_id::FileId;
use crate::scratch::NamedFile;
use crate::stamp::Stamp;

pub(crate) use describe::measure;
pub use describe::{describe, find_on_path, is_code};
pub use key_files::{echoes_of_files, key_files};
pub use secrets::require_secrets;
pub use service::Service;
pub use template::{OutPath, embeds_file_name, file_argument, fill, names_file, names_port, out};

/// A reader whose files were found.
#[derive(Clone, Debug)]
pub struct Program {
    command_line: String,
    pub(crate) capabilities: Capabilities,
    pub(crate) executable: PathBuf,
    /// The arguments, with real paths and secrets put in, and with the placeholders not yet filled.
    arguments: Vec<Text>,
    pub(crate) echoes: secrets::ProgramEchoes,
    /// False where the arguments are scathe's own, with braces that mean something else.
    has_placeholders: bool,
    /// Whether `{}` is among the placeholders.
    pub(crate) names_file: bool,
    /// The exit code by which it says that it never reached the file.
    pub(crate) unstarted_exit: Option<i32>,
    /// Removes the variables that would change its work.
    pub(crate) clean_environment: fn(&mut Command),
    /// The user's files that it names by a bare relative path, and where they really are.
    pub(crate) links: Vec<NamedFile>,
    /// The absolute paths of the user's files that it must leave alone.
    pub(crate) originals: Vec<Text>,
    /// What each run finds in its home, if it is given one.
    pub(crate) home: Option<Arc<Home>>,
    out: Option<OutPath>,
    changes: Vec<String>,
    /// Its files, which must not change during a run.
    locked: Vec<Locked>,
    /// Many threads may learn that it cannot be snapshotted, and one says so.
    pub(crate) told_fresh: Arc<Once>,
    /// The server that it is a client of.
    pub(crate) service: Option<Arc<Service>>,
    /// What reads from that server once it has succeeded.
    pub(crate) last_reader: Option<Arc<Program>>,
}

/// A file of the reader's, as it was when the reader was found.
#[derive(Clone, Debug, PartialEq)]
struct Locked {
    path: PathBuf,
    stamp: Option<Stamp>,
}

impl Locked {
    fn now(path: &Path) -> Self {
        Self { path: path.into(), stamp: path.metadata().ok().as_ref().map(Stamp::of) }
    }
}

impl Program {
    /// Gives each run its own copy of the data that the arguments name, which a writer may be about to store.
    pub fn with_copied_data(mut self) -> Self {
        self.links.iter_mut().for_each(|named| named.is_copied = named.is_data);
        self
    }

    /// What its executors can do.
    pub fn capabilities(&self) -> Capabilities {
        self.capabilities
    }

    /// What will run, to show before running what a stranger's plan says.
    pub fn command_line(&self) -> String {
        self.command_line.clone()
    }

    /// The folder of which each run gets a copy as its home.
    pub fn home(&self) -> Option<&Path> {
        self.home.as_deref().map(Home::path)
    }

    /// How it differs from the reader that the plan froze, a phrase each.
    pub fn changes(&self) -> &[String] {
        &self.changes
    }

    /// Fails if any of its files was written or replaced since it was found, even by an equal one: another may
    /// have stood there in between.
    pub(crate) fn check_unchanged(&self) -> Result<(), ProcessError> {
        match self.locked.iter().find(|&locked| Locked::now(&locked.path) != *locked) {
            None => Ok(()),
            Some(changed) => Err(ProcessError::Changed(format!(
                "{} was written or replaced during the run, and the cases since then were discarded",
                changed.path.escaped()
            ))),
        }
    }

    /// Returns what `{out}` becomes, if it has such an output.
    pub(crate) fn out_name(&self) -> Option<&OsStr> {
        self.out.as_ref().map(|out| out.name.as_os_str())
    }

    /// Returns what `{out}` becomes, if that is a folder which must be made before each run.
    pub(crate) fn out_folder(&self) -> Option<&OsStr> {
        self.out.as_ref().filter(|out| out.is_folder).map(|out| out.name.as_os_str())
    }

    /// Returns the arguments for one file, with the placeholders filled.
    pub(crate) fn arguments_for(&self, file: &Text, ports: Option<[u16; 2]>) -> Vec<Text> {
        if !self.has_placeholders {
            return self.arguments.clone();
        }
        self.arguments.iter().map(|argument| template::fill(argument, file, ports)).collect()
    }
}

/// Returns whether a file is scathe's own executable. That cannot be written while it runs, so it is examined once.
fn is_own_executable(file: &Metadata) -> bool {
    fs::metadata("/proc/self/exe").is_ok_and(|own| FileId::of(&own) == FileId::of(file))
}

/// The error for a plan whose reader contradicts itself.
fn malformed() -> ProcessError {
    ProcessError::Start(
        "the plan's reader does not match its own list of files; prepare the plan again".into(),
    )
}
