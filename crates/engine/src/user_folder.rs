//! A folder that the user named. It is only ever read.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use rustix::fs::{SeekFrom, seek};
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
    /// About how much room its files take, which is less than their length if they have holes.
    pub stored_bytes: u64,
}

/// How much a copy keeps of the entries' metadata.
#[derive(Clone, Copy, PartialEq)]
pub enum Likeness {
    /// Their modes, the order of their times, and hard links. A writer may go by any of these.
    Faithful,
    /// Only who else is kept out. Each file can then be damaged by itself, and repaired by a reader.
    Plain,
}

/// An entry that was just listed.
type Listed = (Entry, Metadata);

impl UserFolder {
    /// Refuses a folder that is too large, or that a private copy could not stand for.
    pub fn list(path: &Path, likeness: Likeness) -> Result<Self> {
        let real = path.canonicalize().at(path)?;
        let mut folder = Self { path: path.into(), real, tree: Tree::default(), stored_bytes: 0 };
        let mut listed = Vec::new();
        folder.list_below("".as_ref(), &mut listed)?;
        for (entry, found) in &mut listed {
            entry.mode = likeness.mode(&entry.kind, found);
            entry.sparse = entry.is_file() && has_holes(&path.join(entry.path.as_path()), found);
            folder.stored_bytes += if entry.sparse { found.blocks() * 512 } else { entry.bytes() };
        }
        if likeness == Likeness::Faithful {
            rank_times(&mut listed);
            join_hard_links(&mut listed);
        }

        let entries = listed.into_iter().map(|(entry, _)| entry).collect();
        folder.tree = Tree::new(entries).map_err(|why| folder.refusal("".as_ref(), why))?;
        folder.tree.top_mode = likeness.mode(&EntryKind::Folder, &path.metadata().at(path)?);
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

    fn list_below(&self, folder: &Path, entries: &mut Vec<Listed>) -> Result<()> {
        let shown = self.path.join(folder);
        let names =
            fs::read_dir(&shown).at(&shown)?.take(Tree::MOST_ENTRIES + 1).map(|entry| Ok(entry?.file_name()));
        let mut names = names.collect::<io::Result<Vec<_>>>().at(&shown)?;
        names.sort();

        for path in names.into_iter().map(|name| folder.join(name)) {
            let found = self.path.join(&path).symlink_metadata().at(self.path.join(&path))?;
            let start = entries.last().map_or(0, |(last, _)| last.span.end);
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
            let is_folder = kind == EntryKind::Folder;
            entries.push((Entry::new(Text::from(&path), kind, span), found));
            if is_folder {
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

impl Likeness {
    /// Returns the permissions of a copy, unless they are the usual ones.
    fn mode(self, kind: &EntryKind, found: &Metadata) -> Option<u32> {
        let usual = kind.usual_mode();
        let mode = match self {
            Self::Faithful => found.mode() & scathe_evidence::MODE_BITS,
            Self::Plain => usual & (found.mode() | 0o700),
        };
        (mode != usual).then_some(mode)
    }
}

/// Few blocks alone would not tell, since a file system may compress.
fn has_holes(path: &Path, found: &Metadata) -> bool {
    found.blocks() * 512 < found.len()
        && File::open(path)
            .is_ok_and(|file| seek(&file, SeekFrom::Hole(0)).is_ok_and(|hole| hole < found.len()))
}

/// Only the order is kept, so that the plan is the same for a copy of the folder that was made later.
fn rank_times(listed: &mut [Listed]) {
    let time = |found: &Metadata| (found.mtime(), found.mtime_nsec());
    let mut times: Vec<_> = listed.iter().map(|(_, found)| time(found)).collect();
    times.sort_unstable();
    times.dedup();
    for (entry, found) in listed {
        entry.time_rank = times.partition_point(|earlier| *earlier < time(found)) as u32;
    }
}

fn join_hard_links(listed: &mut [Listed]) {
    let mut first_names = HashMap::new();
    for (entry, found) in listed.iter_mut().filter(|(entry, found)| entry.is_file() && found.nlink() > 1) {
        let first = first_names.entry((found.dev(), found.ino())).or_insert_with(|| entry.path.clone());
        if *first != entry.path {
            entry.same_as = Some(first.clone());
        }
    }
}
