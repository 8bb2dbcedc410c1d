//! Puts a copy of sealed evidence in the place of older evidence.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::audience::Audience;
use crate::audit::kept_name;
use crate::error::{At, Result};
use crate::folder::Folder;
use crate::out_folder;
use crate::resolve::resolved;
use crate::seal::Seal;
use crate::sparse::Sparse;
use crate::staging::Staging;
use crate::update::Update;

/// The files that `--keep all` may store for a case.
const KEPT: [&str; 5] = ["damaged", "output", "stderr", "decoder-output", "decoder-stderr"];

#[derive(Deserialize)]
struct RowId {
    id: String,
}

impl Folder {
    /// Whether `path` is free to become a first baseline. Hidden files, such as `.gitkeep`, leave it free.
    pub fn is_vacant(path: &Path) -> bool {
        let Ok(entries) = fs::read_dir(path) else { return !path.exists() };
        let mut names = entries.flatten().map(|entry| entry.file_name());
        !Update::is_pending(path)
            && names.all(|name| name.as_encoded_bytes().starts_with(b".") || name == "lost+found")
    }

    /// Makes `path` a copy of this sealed folder, whole or not at all. The user's own files there stay.
    pub fn copy_over(&self, path: &Path) -> Result<()> {
        if resolved(path) == resolved(self.path()) {
            return Ok(());
        }
        let audience = Audience::of(self.sources(), path);
        out_folder::make(path, audience).at(path)?;
        let update = Update::begin(path, &Self::NAMES)?;
        let has_evidence = path.join("plan.json").exists();
        let old = if has_evidence { Self::open(path)?.own_files()? } else { BTreeSet::new() };

        let staging = Staging::within(path).at(path)?;
        for name in self.own_files()? {
            self.copy_file(&name, &staging.content(), audience).at(path.join(&name))?;
        }
        // The way to the reader's files starts at the evidence.
        let copy = Self::open(&staging.content())?;
        let mut origin = self.origin()?;
        origin.directory.0 = self.path().join(origin.directory.as_path()).into();
        copy.write_document("origin.json", &origin.seen_from(path).at(path)?)?;
        copy.write_document("seal.json", &Seal::measure(&copy)?)?;
        update.commit(staging, &old)
    }

    /// The files that scathe wrote: those under the seal, and those that the rows name.
    fn own_files(&self) -> Result<BTreeSet<PathBuf>> {
        let mut names: Vec<_> = self.check_seal()?.files.into_keys().collect();
        names.push("seal.json".into());
        if self.plan().spec["keep"] == "all" && self.has("cases") {
            for row in self.observations::<RowId>()? {
                let (_, RowId { id }) = row?;
                let kept = KEPT.iter().map(|file| kept_name(&id, file));
                names.extend(kept.filter(|name| self.file(name).is_ok()));
            }
        }
        Ok(names.into_iter().map(PathBuf::from).collect())
    }

    fn copy_file(&self, name: &Path, to: &Path, audience: Audience) -> io::Result<()> {
        let folders: Vec<_> = name.ancestors().skip(1).map(|folder| to.join(folder)).collect();
        for folder in folders.iter().rev().filter(|folder| !folder.exists()) {
            audience.create_folder(folder)?;
        }
        let mut file = BufReader::with_capacity(128 << 10, fs::File::open(self.path().join(name))?);
        let copy = audience.create_file(&to.join(name))?;
        let mut copy = Sparse::new(&copy);
        io::copy(&mut file, &mut copy)?;
        copy.flush()
    }
}
