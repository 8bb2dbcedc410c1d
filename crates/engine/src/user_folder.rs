//! A folder that the user named. It is only ever read.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use scathe_evidence::{At, Entry, EntryKind, Text, Tree};
use scathe_text::{Escaped, Flag, Message, message};

use crate::error::{JobError, Result};
use crate::user_file::MOST_BYTES;

/// A folder, with its entries as they were when it was listed.
pub struct UserFolder {
    /// As the user typed it.
    path: PathBuf,
    real: PathBuf,
    /// Its entries.
    pub tree: Tree,
}

impl UserFolder {
    /// Refuses a folder that is too large, or that a private copy could not stand for.
    pub fn list(path: &Path) -> Result<Self> {
        let mut folder =
            Self { path: path.into(), real: path.canonicalize().at(path)?, tree: Tree::default() };
        let mut entries = Vec::new();
        folder.list_below("".as_ref(), &mut entries)?;
        folder.tree = Tree::new(entries).map_err(|why| folder.refusal("".as_ref(), why))?;
        Ok(folder)
    }

    /// Its own name, even where it was typed as `.`.
    pub fn name(&self) -> &Path {
        self.path.file_name().or(self.real.file_name()).map_or("folder".as_ref(), Path::new)
    }

    /// Refuses a place for results that lies inside it.
    pub fn keep_out(&self, out: &Path) -> Result<()> {
        let out = std::path::absolute(out).at(out)?;
        // It need not exist yet, so the nearest folder that does is resolved.
        let nearest = out.ancestors().find_map(|start| start.canonicalize().ok());
        if nearest.is_some_and(|real| real.starts_with(&self.real)) {
            let why =
                message! { "would hold the results, and is never written; put " (Flag::Out) " elsewhere" };
            return Err(self.refusal("".as_ref(), why));
        }
        Ok(())
    }

    /// Writes its files end to end. `to` names `out` in errors.
    pub fn pack(&self, out: &mut dyn Write, to: &Path) -> Result<()> {
        for entry in self.tree.files() {
            let path = self.path.join(entry.path.as_path());
            let mut file = File::open(&path).at(&path)?;
            let copied = io::copy(&mut (&mut file).take(entry.bytes()), out).at(to)?;
            if copied != entry.bytes() || file.read(&mut [0]).at(&path)? > 0 {
                return Err(
                    self.refusal(entry.path.as_path(), "changed while it was read; stop what writes to it")
                );
            }
        }
        Ok(())
    }

    fn list_below(&self, folder: &Path, entries: &mut Vec<Entry>) -> Result<()> {
        let shown = self.path.join(folder);
        let names =
            fs::read_dir(&shown).at(&shown)?.take(Tree::MOST_ENTRIES + 1).map(|entry| Ok(entry?.file_name()));
        let mut names = names.collect::<io::Result<Vec<_>>>().at(&shown)?;
        names.sort();

        for path in names.into_iter().map(|name| folder.join(name)) {
            let found = self.path.join(&path).symlink_metadata().at(self.path.join(&path))?;
            let start = entries.last().map_or(0, |last| last.span.end);
            let span = start..start.saturating_add(if found.is_file() { found.len() } else { 0 });
            if entries.len() == Tree::MOST_ENTRIES || span.end > MOST_BYTES {
                let why =
                    "is over the limit of 200,000 entries or 64 GiB; use a smaller store of the same kind";
                return Err(self.refusal("".as_ref(), why));
            } else if path.components().count() > Tree::MOST_DEPTH {
                return Err(
                    self.refusal(&path, "lies deeper than the limit of 64 folders; use a flatter store")
                );
            }

            let kind = self.kind(&path, &found)?;
            entries.push(Entry {
                path: Text::from(&path),
                kind,
                span,
                format: String::new(),
                group: String::new(),
            });
            if found.is_dir() {
                self.list_below(&path, entries)?;
            }
        }
        Ok(())
    }

    fn kind(&self, path: &Path, found: &Metadata) -> Result<EntryKind> {
        let special = match found.file_type() {
            kind if kind.is_dir() => return Ok(EntryKind::Folder),
            kind if kind.is_symlink() => return Ok(EntryKind::Link(Text::from(&self.link_text(path)?))),
            kind if kind.is_file() && found.permissions().mode() & 0o100 != 0 => {
                return Ok(EntryKind::Program);
            }
            kind if kind.is_file() => return Ok(EntryKind::File),
            kind if kind.is_socket() => "a socket",
            kind if kind.is_fifo() => "a pipe",
            _ => "a device",
        };
        Err(self.refusal(
            path,
            format!("is {special}, which cannot be copied; use a copy of the folder without it"),
        ))
    }

    /// Returns the target for a copy of a link. An absolute or roundabout one is made relative and direct.
    fn link_text(&self, path: &Path) -> Result<PathBuf> {
        let link = self.real.join(path);
        let text = link.read_link().at(self.path.join(path))?;
        if Tree::stays_inside(path, &text) {
            return Ok(text);
        }
        let end = link.canonicalize().unwrap_or_else(|_| text.clone());
        let inside = end.strip_prefix(&self.real).ok().map(|end| {
            let up = path.components().skip(1).map(|_| Component::ParentDir);
            [Component::CurDir].into_iter().chain(up).chain(end.components()).collect::<PathBuf>()
        });
        inside.filter(|direct| Tree::stays_inside(path, direct)).ok_or_else(|| {
            let why = format!(
                "is a link to {}, which is outside the folder; replace it with what it leads to, as `cp -rL` does",
                text.escaped()
            );
            self.refusal(path, why)
        })
    }

    fn refusal(&self, path: &Path, why: impl Into<Message>) -> JobError {
        let path: PathBuf = self.path.components().chain(path.components()).collect();
        JobError::Usage(message! { (path.escaped()) " " (why.into()) })
    }
}
