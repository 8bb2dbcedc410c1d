//! A folder of findings for the user's own tests. It appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use scathe_evidence::{At, EvidenceError, Result, Text};
use tempfile::TempDir;

/// Which findings are exported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Which {
    /// Every one.
    All,
    /// The smallest of each group of like findings.
    OneEach,
}

/// The name of the table that lists the files.
pub const TABLE: &str = "findings.csv";

/// An export under way, in a hidden folder beside its destination.
pub(crate) struct Export {
    draft: TempDir,
    destination: PathBuf,
    table: csv::Writer<File>,
}

impl Export {
    /// Claims a folder that is new or empty, on a disk with room for `bytes`.
    pub fn create<'a>(
        destination: &Path,
        bytes: u64,
        columns: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self> {
        let occupied = |what| EvidenceError::Occupied { path: destination.into(), what };
        match fs::read_dir(destination).map(|mut entries| entries.next()) {
            Ok(Some(_)) => return Err(occupied("is not empty")),
            Err(_) if destination.is_file() => return Err(occupied("is a file")),
            _ => {}
        }
        let destination =
            destination.canonicalize().or_else(|_| std::path::absolute(destination)).at(destination)?;
        let parent = destination.parent().unwrap_or(&destination);
        fs::create_dir_all(parent).at(parent)?;
        EvidenceError::need_room(parent, bytes, "pass --one-each")?;
        let shared = fs::Permissions::from_mode(0o777);
        let draft = tempfile::Builder::new()
            .prefix(".scathe-export-")
            .permissions(shared)
            .tempdir_in(parent)
            .at(parent)?;
        let table = csv::Writer::from_writer(File::create_new(draft.path().join(TABLE)).at(parent)?);
        let mut export = Self { draft, destination, table };
        export.list(columns)?;
        Ok(export)
    }

    /// Makes the folders for a file, and gives its path. The parts come from evidence, so each is checked.
    pub fn place(&self, parts: &[&Text]) -> Result<PathBuf> {
        if let Some(part) = parts.iter().find(|part| !part.is_file_name()) {
            let why = format!("the evidence names `{part}`, which would not be inside this folder");
            return Err(EvidenceError::invalid(&self.destination, why));
        }
        let path = parts.iter().fold(self.draft.path().to_owned(), |path, part| path.join(part.as_path()));
        path.parent().map_or(Ok(()), fs::create_dir_all).at(&self.destination)?;
        Ok(path)
    }

    /// Writes a new file.
    pub fn copy(&self, parts: &[&Text], mut from: impl Read) -> Result<()> {
        let file = File::create_new(self.place(parts)?);
        file.and_then(|mut file| io::copy(&mut from, &mut file)).map(drop).at(&self.destination)
    }

    /// Adds a row to the table.
    pub fn list(&mut self, cells: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<()> {
        self.table.write_record(cells).map_err(crate::error::unwritten).at(self.destination.join(TABLE))
    }

    pub fn finish(mut self) -> Result<()> {
        self.table
            .flush()
            .and_then(|()| fs::rename(self.draft.path(), &self.destination))
            .at(&self.destination)?;
        self.draft.disable_cleanup(true);
        Ok(())
    }
}
