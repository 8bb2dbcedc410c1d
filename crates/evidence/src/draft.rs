//! A folder on its way to holding a plan.

use std::collections::BTreeMap;
use std::env::consts::{ARCH, OS};
use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::digest::{Fingerprint, Hashing};
use crate::error::{At, EvidenceError, Result};
use crate::folder::Folder;
use crate::json::{self, Stamp};
use crate::plan::Plan;
use crate::reader::Origin;

/// Collects inputs, then freezes the plan. Dropped before that, it removes what it made.
#[derive(Debug)]
pub struct Draft {
    path: PathBuf,
    inputs: BTreeMap<String, Fingerprint>,
    frozen: bool,
    made_folder: bool,
}

impl Draft {
    /// Claims a folder that is new or empty, on a disk with room for `bytes`.
    pub fn create(path: &Path, bytes: u64) -> Result<Self> {
        let occupied = |what| EvidenceError::Occupied { path: path.into(), what };
        let made_folder = !path.exists();
        if path.join("plan.json").exists() {
            return Err(occupied("already holds evidence"));
        } else if made_folder {
            fs::create_dir_all(path).at(path)?;
        } else if !path.is_dir() {
            return Err(occupied("is a file"));
        } else if fs::read_dir(path).at(path)?.next().is_some() {
            return Err(occupied("is not empty"));
        }
        // Of two runs that race for one folder, only one makes this.
        match fs::create_dir(path.join("inputs")) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                return Err(occupied("is not empty"));
            }
            made => made.at(path)?,
        }
        let draft = Self { path: path.into(), inputs: BTreeMap::new(), frozen: false, made_folder };
        EvidenceError::need_room(path, bytes, "put --out on another disk")?;
        Ok(draft)
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes `inputs/NAME`, and enters its fingerprint in the plan.
    pub fn add_input<T, E: From<EvidenceError>>(
        &mut self,
        name: &str,
        content: impl FnOnce(&mut dyn Write, &Path) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        let path = self.path.join("inputs").join(name);
        let mut out = BufWriter::with_capacity(128 << 10, Hashing::new(File::create_new(&path).at(&path)?));
        let value = content(&mut out, &path)?;
        let (fingerprint, _) = out.into_inner().map_err(io::Error::from).at(&path)?.finish();
        self.inputs.insert(name.into(), fingerprint);
        Ok(value)
    }

    /// Copies a file of the user's to `inputs/NAME`.
    pub fn copy_input(&mut self, name: &str, from: &Path) -> Result<Fingerprint> {
        let mut source = BufReader::with_capacity(128 << 10, File::open(from).at(from)?);
        self.add_input(name, |out, path| io::copy(&mut source, out).at(path))?;
        Ok(self.inputs[name])
    }

    /// Opens an input that was added.
    pub fn input(&self, name: &str) -> Result<File> {
        let path = self.path.join("inputs").join(name);
        File::open(&path).at(path)
    }

    /// Writes the plan. `origin` says where the reader's own files are, which the plan may not.
    pub fn freeze(mut self, job: &str, cases: u64, spec: &impl Serialize, origin: &Origin) -> Result<Folder> {
        let Stamp { format, version } = Stamp::new("plan");
        let plan = Plan {
            format,
            version,
            job: job.into(),
            tool: concat!("scathe ", env!("CARGO_PKG_VERSION")).into(),
            platform: format!("{OS} {ARCH}"),
            cases,
            inputs: std::mem::take(&mut self.inputs),
            spec,
        };
        self.write("origin.json", &origin.seen_from(&self.path).at(&self.path)?)?;
        self.write("plan.json", &plan)?;
        let folder = Folder::open(&self.path)?;
        self.frozen = true;
        Ok(folder)
    }

    fn write(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let path = self.path.join(name);
        json::document(value).and_then(|bytes| fs::write(&path, bytes)).at(path)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if self.frozen {
            return;
        }
        // The error that dropped the draft matters more than one from cleaning up.
        let _ = fs::remove_dir_all(self.path.join("inputs"));
        let _ = fs::remove_file(self.path.join("origin.json"));
        let _ = fs::remove_file(self.path.join("plan.json"));
        if self.made_folder {
            let _ = fs::remove_dir(&self.path);
        }
    }
}
