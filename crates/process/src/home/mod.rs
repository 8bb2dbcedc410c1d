//! A folder of the user's, of which each run gets a private copy as its home.
//!
//! It is read once, so every case starts from the same home whatever happens to the original meanwhile.

mod copy;
pub(crate) mod secrets;

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use scathe_text::Escaped;

pub(crate) use self::copy::HomeCopy;
use crate::{Echoes, ProcessError};

const MOST_BYTES: u64 = 256 << 20;
const MOST_ENTRIES: usize = 20_000;

/// These would lead a program past its home, to the user's own settings and caches.
const OTHER_HOMES: [&str; 5] =
    ["GNUPGHOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"];

/// borg remembers in its home where a repository lay, and asks before it opens a copy.
const ALLOWS_COPIES: &str = "BORG_RELOCATED_REPO_ACCESS_IS_OK";

/// The content of a home folder.
pub struct Home {
    /// Where the original is, with no links in the path.
    path: PathBuf,
    /// By their paths below the top, so a folder comes before what it holds.
    entries: BTreeMap<PathBuf, HomeEntry>,
    /// Masks the keys and passwords in it, should a program print them.
    pub secrets: Echoes,
}

enum HomeEntry {
    Folder(Metadata),
    File(Metadata, Vec<u8>),
    /// A link to this path below the top, or to this absolute path outside the home.
    Link(PathBuf),
}

impl std::fmt::Debug for Home {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("Home")
    }
}

impl Home {
    /// Reads the folder. Sockets and pipes are left out: they belong to the user's own running programs.
    pub fn read(typed: &Path) -> Result<Self, ProcessError> {
        require_folder(typed)?;
        let path = typed.canonicalize().map_err(|error| unusable(typed, error))?;
        let entries = read_entries(&path).map_err(|error| unusable(typed, error))?;
        let mut found = Vec::new();
        for entry in entries.values() {
            if let HomeEntry::File(_, content) = entry {
                found.extend(secrets::in_file(content));
            }
        }
        let secrets =
            Echoes::numbered(&found).map_err(|_| unusable(typed, "it holds too many keys to mask"))?;
        Ok(Self { path, entries, secrets })
    }

    /// Where the original is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Points a command's environment at the `copy`.
    pub(crate) fn set_environment(&self, copy: &Path, command: &mut Command) {
        for name in OTHER_HOMES {
            command.env_remove(name);
        }
        // With its usual folder, gpg asks the user's own agent, through a socket in /run/user. It goes by the spelling.
        if self.entries.contains_key(Path::new(".gnupg")) {
            command.env("GNUPGHOME", copy.join("./.gnupg"));
        }
        // A variable such as GNUPGHOME may name a part of the original.
        for (name, value) in std::env::vars_os() {
            let value = Path::new(&value);
            if value.is_absolute()
                && let Ok(real) = value.canonicalize()
                && let Ok(below) = real.strip_prefix(&self.path)
            {
                command.env(name, copy.join(".").join(below));
            }
        }
        if std::env::var_os(ALLOWS_COPIES).is_none() {
            command.env(ALLOWS_COPIES, "yes");
        }
        command.env("HOME", copy);
    }
}

pub(crate) fn require_folder(typed: &Path) -> Result<(), ProcessError> {
    if typed.is_dir() { Ok(()) } else { Err(unusable(typed, "there is no such folder")) }
}

fn unusable(typed: &Path, why: impl std::fmt::Display) -> ProcessError {
    ProcessError::Start(format!(
        "cannot use {} as a home: {why}; give --home a folder that holds only what the program needs",
        typed.escaped()
    ))
}

fn read_entries(top: &Path) -> io::Result<BTreeMap<PathBuf, HomeEntry>> {
    let mut entries = BTreeMap::new();
    let mut bytes = 0;
    let mut pending = vec![PathBuf::new()];
    while let Some(folder) = pending.pop() {
        for found in fs::read_dir(top.join(&folder))? {
            let found = found?;
            let below = folder.join(found.file_name());
            let metadata = found.metadata()?;
            bytes += if metadata.is_file() { metadata.len() } else { 0 };
            if bytes > MOST_BYTES || entries.len() == MOST_ENTRIES {
                return Err(io::Error::other(
                    "it holds over 256 MiB or 20,000 files, and each case needs a copy",
                ));
            }

            if metadata.is_dir() {
                pending.push(below.clone());
                entries.insert(below, HomeEntry::Folder(metadata));
            } else if metadata.is_file() {
                entries.insert(below, HomeEntry::File(metadata, fs::read(found.path())?));
            } else if metadata.is_symlink()
                && let Ok(real) = found.path().canonicalize()
            {
                entries.insert(below, HomeEntry::Link(real.strip_prefix(top).unwrap_or(&real).into()));
            }
        }
    }
    Ok(entries)
}
