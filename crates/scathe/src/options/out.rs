//! Where evidence goes.

use std::path::{Path, PathBuf};
use std::{fs, io};

use scathe_evidence::{At, Audience, Draft, Folder, out_folder};

use crate::failure::Failure;
use crate::interrupt;
use crate::news::News;

#[derive(clap::Args)]
#[command(next_help_heading = "This run")]
pub struct OutOptions {
    /// The evidence folder, new or empty [default: a new one under scathe.out/]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
}

/// A folder that this run has just filled.
pub struct Fresh<T = Folder> {
    pub folder: T,
    path: PathBuf,
    /// Whether the user had made it.
    existed: bool,
}

impl OutOptions {
    /// Lets `prepare` fill the folder. `job` names a default one.
    pub fn prepare<T>(
        &self,
        job: &str,
        prepare: impl FnOnce(&Path) -> Result<T, Failure>,
    ) -> Result<Fresh<T>, Failure> {
        // From here on, Ctrl-C waits for a point at which the folder is whole.
        interrupt::watch()?;
        let (path, existed) = match &self.out {
            Some(path) => (path.clone(), path.exists()),
            None => (claim_default(job)?, false),
        };
        match prepare(&path) {
            Ok(folder) => {
                News::Folder(path.clone()).tell();
                Ok(Fresh { folder, path, existed })
            }
            Err(failure) => {
                remove_if_empty(&path, existed);
                Err(failure)
            }
        }
    }

    /// Claims an empty folder for a set of audits.
    pub fn claim_for_set(&self, command: &str) -> Result<Fresh<PathBuf>, Failure> {
        // A draft refuses a folder that is in use, and leaves nothing behind.
        self.prepare(command, |out| Ok(Draft::create(out, 0).map(|_| out.to_owned())?))
    }
}

impl<T> Fresh<T> {
    /// Removes a folder that holds no result, so that the mended command can use the same `--out`.
    pub fn discard(self) {
        // What cannot be removed is harmless, and the failure that led here matters more.
        for entry in fs::read_dir(&self.path).into_iter().flatten().flatten() {
            let _ = fs::remove_dir_all(entry.path()).or_else(|_| fs::remove_file(entry.path()));
        }
        remove_if_empty(&self.path, self.existed);
    }
}

/// Makes a numbered folder such as `scathe.out/audit-3`. Making it is what settles a race with another run.
fn claim_default(job: &str) -> Result<PathBuf, Failure> {
    let parent = Path::new(out_folder::DEFAULT);
    out_folder::make(parent, Audience::Everyone).at(parent)?;
    let names = fs::read_dir(parent).at(parent)?.flatten().map(|entry| entry.file_name());
    let mut number = names.filter(|name| !name.as_encoded_bytes().starts_with(b".")).count();
    loop {
        number += 1;
        let path = parent.join(format!("{job}-{number}"));
        match fs::create_dir(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            made => return Ok(made.at(&path).map(|()| path)?),
        }
    }
}

fn remove_if_empty(path: &Path, existed: bool) {
    if existed {
        return;
    }
    out_folder::remove_if_empty(path);
    if path.parent() == Some(out_folder::DEFAULT.as_ref()) {
        out_folder::remove_if_empty(out_folder::DEFAULT.as_ref());
    }
}
