//! A reader found on this machine, ready to run in a scratch folder.

mod describe;
mod libraries;
mod locate;
mod template;

use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use scathe_evidence::{Reader, ReaderKind, Text};
use scathe_text::Escaped;

use crate::error::JudgeError;
use crate::stamp::Stamp;

pub use describe::describe;
pub(crate) use template::OUT;
pub use template::{embeds_file_name, file_argument};

/// A reader whose files were found.
#[derive(Clone, Debug)]
pub struct Program {
    reader: Reader,
    pub(crate) executable: PathBuf,
    /// With real paths, and with the placeholders still in them.
    arguments: Vec<Text>,
    pub(crate) links: Vec<(OsString, PathBuf)>,
    /// What `{out}` becomes, and whether it is a folder to make first.
    out: Option<(OsString, bool)>,
    changes: Vec<String>,
    locked: Vec<Locked>,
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
    /// What will run, to show before running what a stranger's plan says.
    pub fn command_line(&self) -> String {
        match self.reader.kind {
            ReaderKind::Python => {
                format!(
                    "{} --interpreter {}",
                    self.reader.command_line(),
                    Text::from(&self.executable).quoted()
                )
            }
            _ => self.arguments.iter().map(Text::quoted).collect::<Vec<_>>().join(" "),
        }
    }

    /// How it differs from the reader that the plan froze, a phrase each.
    pub fn changes(&self) -> &[String] {
        &self.changes
    }

    /// Fails if any of its files was written or replaced since it was found, even by an equal one: another may
    /// have stood there in between.
    pub(crate) fn check_unchanged(&self) -> Result<(), JudgeError> {
        match self.locked.iter().find(|&locked| Locked::now(&locked.path) != *locked) {
            None => Ok(()),
            Some(changed) => Err(JudgeError::Changed(format!(
                "{} was written or replaced during the run, and the cases since then were discarded",
                changed.path.escaped()
            ))),
        }
    }

    /// Whether one process answers many cases.
    pub fn is_warm(&self) -> bool {
        matches!(self.reader.kind, ReaderKind::Python | ReaderKind::Worker)
    }

    /// Whether the file arrives on stdin, because no argument names it.
    pub fn reads_stdin(&self) -> bool {
        !self.is_warm() && !self.names_file()
    }

    /// Whether `{}` stands in an argument. Python's are scathe's own, with braces that mean something else.
    pub(crate) fn names_file(&self) -> bool {
        self.reader.kind != ReaderKind::Python && self.arguments.iter().any(template::names_file)
    }

    /// Whether an argument says where the output goes, by `{out}`.
    pub fn names_output(&self) -> bool {
        !self.is_warm() && self.out.is_some()
    }

    pub(crate) fn is_native(&self) -> bool {
        self.reader.kind == ReaderKind::Native
    }

    pub(crate) fn out_name(&self) -> Option<&OsStr> {
        self.out.as_ref().map(|(name, _)| name.as_os_str())
    }

    pub(crate) fn out_folder(&self) -> Option<&OsStr> {
        self.out.as_ref().filter(|(_, folder)| *folder).map(|(name, _)| name.as_os_str())
    }

    pub(crate) fn arguments_for(&self, file: &Text) -> Vec<Text> {
        match self.reader.kind {
            // The script is long, and has braces of its own.
            ReaderKind::Python => self.arguments.clone(),
            _ => self.arguments.iter().map(|argument| template::fill(argument, file)).collect(),
        }
    }
}

/// scathe's own executable is every native reader. It cannot be written while it runs, so it is examined once.
fn is_own_executable(file: &Metadata) -> bool {
    fs::metadata("/proc/self/exe").is_ok_and(|own| (own.dev(), own.ino()) == (file.dev(), file.ino()))
}
