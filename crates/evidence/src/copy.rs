//! Puts a copy of sealed evidence in the place of older evidence.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, RenameFlags, renameat_with};

use crate::error::{At, Result};
use crate::folder::Folder;
use crate::seal::Seal;

impl Folder {
    /// The names that evidence has at its top. Any other file there is the user's.
    pub const NAMES: [&str; 9] = [
        "plan.json",
        "origin.json",
        "summary.json",
        "seal.json",
        "controls.jsonl",
        "baseline",
        "inputs",
        "shards",
        "cases",
    ];

    /// Makes `path` a copy of this sealed folder, whole or not at all. The user's own files there stay.
    pub fn copy_over(&self, path: &Path) -> Result<()> {
        fs::create_dir_all(path).at(path)?;
        let real = path.canonicalize().at(path)?;
        let parent = real.parent().unwrap_or(&real);
        let mut draft = tempfile::Builder::new().prefix(".scathe-").tempdir_in(parent).at(parent)?;
        for name in Self::NAMES.into_iter().filter(|name| self.has(name)) {
            self.copy_tree(name, draft.path())?;
        }
        // The way to the reader's files starts at the evidence.
        let copy = Self::open(draft.path())?;
        let mut origin = self.origin()?;
        origin.directory.0 = self.path().join(origin.directory.as_path()).into();
        copy.write_document("origin.json", &origin.seen_from(draft.path()).at(path)?)?;
        copy.write_document("seal.json", &Seal::measure(&copy)?)?;

        fs::set_permissions(draft.path(), real.metadata().at(path)?.permissions()).at(path)?;
        renameat_with(CWD, draft.path(), CWD, &real, RenameFlags::EXCHANGE)
            .map_err(io::Error::from)
            .at(path)?;
        // Until the user's files are back, the old folder is all that holds them.
        draft.disable_cleanup(true);
        for entry in fs::read_dir(draft.path()).at(path)? {
            let name = entry.at(path)?.file_name();
            if !Self::NAMES.iter().any(|own| name == *own) {
                fs::rename(draft.path().join(&name), real.join(&name)).at(draft.path())?;
            }
        }
        fs::remove_dir_all(draft.path()).at(draft.path())
    }

    fn copy_tree(&self, name: &str, to: &Path) -> Result<()> {
        let copy: PathBuf = to.join(name);
        if !self.path().join(name).is_dir() {
            let mut file = self.file(name)?;
            return File::create_new(&copy)
                .and_then(|mut out| io::copy(&mut file, &mut out))
                .map(drop)
                .at(copy);
        }
        fs::create_dir(&copy).at(&copy)?;
        self.entries(name)?.try_for_each(|child| self.copy_tree(&format!("{name}/{}", child?), to))
    }
}
