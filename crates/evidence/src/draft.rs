//! A folder on its way to holding a plan.

use std::collections::BTreeMap;
use std::env::consts::{ARCH, OS};
use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use scathe_text::{Flag, message};
use serde::Serialize;

use crate::audience::Audience;
use crate::digest::{Fingerprint, Hashing};
use crate::error::{At, EvidenceError, Result};
use crate::folder::Folder;
use crate::json::{self, Stamp};
use crate::out_folder;
use crate::plan::Plan;
use crate::reader::Origin;
use crate::sparse::Sparse;
use crate::unfrozen::{PARTIAL_PLAN, Unfrozen};

/// Collects inputs, then freezes the plan. Dropped before that, it removes what it made.
#[derive(Debug)]
pub struct Draft {
    path: PathBuf,
    inputs: BTreeMap<String, Fingerprint>,
    frozen: bool,
    made_folder: bool,
    audience: Audience,
    /// Tells other processes that the draft is in use. A kill releases it.
    _lock: Option<File>,
}

impl Draft {
    /// Claims a folder that is new or empty, on a disk with room for `bytes`.
    pub fn create(path: &Path, bytes: u64) -> Result<Self> {
        let occupied = |what| EvidenceError::Occupied { path: path.into(), what };
        let made_folder = !path.exists();
        if path.join("plan.json").exists() {
            return Err(occupied("already holds evidence"));
        } else if !made_folder && !path.is_dir() {
            return Err(occupied("is a file"));
        } else if !made_folder && !out_folder::is_empty(path).at(path)? {
            return Err(occupied(Unfrozen::at(path).map_or("is not empty", Unfrozen::description)));
        }
        out_folder::make(path, Audience::Everyone).at(path)?;
        // Of two runs that race for one folder, only one makes this.
        match fs::create_dir(path.join("inputs")) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                return Err(occupied("is not empty"));
            }
            made => made.at(path)?,
        }
        // It only improves a message, so a file system without locks is no error.
        let _lock = File::open(path.join("inputs")).ok().filter(|inputs| inputs.try_lock().is_ok());
        let draft = Self {
            path: path.into(),
            inputs: BTreeMap::new(),
            frozen: false,
            made_folder,
            audience: Audience::Everyone,
            _lock,
        };
        EvidenceError::need_room(path, bytes, message! { "put " (Flag::Out) " on another disk" })?;
        Ok(draft)
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Closes the evidence to those who cannot read these files or folders. Call it before their content is added.
    pub fn keep_as_private_as(&mut self, sources: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
        let audience = Audience::of(sources, &self.path);
        if audience >= self.audience {
            return Ok(());
        }
        self.audience = audience;
        // A folder that the user made keeps its mode. All that goes into it is closed one by one.
        if self.made_folder {
            audience.close(&self.path).at(&self.path)?;
        }
        audience.close(&self.path.join("inputs")).at(&self.path)
    }

    /// Writes `inputs/NAME`, and enters its fingerprint in the plan.
    pub fn add_input<T, E: From<EvidenceError>>(
        &mut self,
        name: &str,
        content: impl FnOnce(&mut dyn Write, &Path) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        let path = self.path.join("inputs").join(name);
        let file = self.audience.create_file(&path).at(&path)?;
        let mut out = BufWriter::with_capacity(128 << 10, Hashing::new(Sparse::new(&file)));
        let value = content(&mut out, &path)?;
        let (fingerprint, mut sparse) = out.into_inner().map_err(io::Error::from).at(&path)?.finish();
        sparse.flush().at(&path)?;
        self.inputs.insert(name.into(), fingerprint);
        Ok(value)
    }

    /// Copies a file of the user's to `inputs/NAME`.
    pub fn copy_input(&mut self, name: &str, from: &Path) -> Result<Fingerprint> {
        self.keep_as_private_as([from])?;
        let mut source = BufReader::with_capacity(128 << 10, File::open(from).at(from)?);
        self.add_input(name, |out, path| io::copy(&mut source, out).at(path))?;
        Ok(self.inputs[name])
    }

    /// The inputs that were added.
    pub fn inputs(&self) -> &BTreeMap<String, Fingerprint> {
        &self.inputs
    }

    /// Opens an input that was added.
    pub fn input(&self, name: &str) -> Result<File> {
        let path = self.path.join("inputs").join(name);
        File::open(&path).at(path)
    }

    /// Writes the plan. `origin` says where the reader's own files are, which the plan may not.
    pub fn freeze(mut self, job: &str, cases: u64, spec: &impl Serialize, origin: &Origin) -> Result<Folder> {
        self.keep_as_private_as(&origin.named_files)?;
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
        self.write(PARTIAL_PLAN, &plan)?;
        fs::rename(self.path.join(PARTIAL_PLAN), self.path.join("plan.json")).at(&self.path)?;
        let mut folder = Folder::open(&self.path)?;
        folder.secrets = origin.secrets.clone();
        self.frozen = true;
        Ok(folder)
    }

    fn write(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let path = self.path.join(name);
        json::document(value).and_then(|bytes| self.audience.create_file(&path)?.write_all(&bytes)).at(path)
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
        let _ = fs::remove_file(self.path.join(PARTIAL_PLAN));
        let _ = fs::remove_file(self.path.join("plan.json"));
        if self.made_folder {
            out_folder::remove_if_empty(&self.path);
        }
    }
}
