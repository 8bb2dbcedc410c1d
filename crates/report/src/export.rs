//! A folder of findings for the user's own tests. It appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use scathe_evidence::{At, EvidenceError, Fingerprint, Hashing, Result, Text};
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

    /// Writes a file, and measures it. The parts of its path come from evidence, so each is checked.
    pub fn write<E: From<EvidenceError>>(
        &self,
        parts: &[&Text],
        content: impl FnOnce(&mut dyn Write, &Path) -> std::result::Result<(), E>,
    ) -> std::result::Result<Fingerprint, E> {
        if let Some(part) = parts.iter().find(|part| !part.is_file_name()) {
            let why = format!("the evidence names `{part}`, which would not be inside this folder");
            return Err(EvidenceError::invalid(&self.destination, why).into());
        }
        let name: PathBuf = parts.iter().map(|part| part.as_path()).collect();
        let (path, shown) = (self.draft.path().join(&name), self.destination.join(name));
        path.parent().map_or(Ok(()), fs::create_dir_all).at(&shown)?;
        let mut out = BufWriter::with_capacity(128 << 10, Hashing::new(File::create_new(path).at(&shown)?));
        content(&mut out, &shown)?;
        Ok(out.into_inner().map_err(io::Error::from).at(shown)?.finish().0)
    }

    /// Copies a file of the evidence.
    pub fn copy(&self, parts: &[&Text], mut from: File) -> Result<Fingerprint> {
        self.write(parts, |out, path| io::copy(&mut from, out).map(drop).at(path))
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
