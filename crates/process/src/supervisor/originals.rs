//! Keeps a program from changing the user's own files, of which it was given copies.
//!
//! A program may know where they are, as git does from `core.worktree`. `--no-confine` would let it do anything to them.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use libc::O_CREAT;
use rustix::fs::{Mode, OFlags};
use scathe_evidence::Text;

use super::call::Call;
use super::paths::{PathChange, Target, attribute_target, bound_socket, real_path};
use super::writes::is_python_cache;
use crate::file_id::FileId;
use crate::wire::Setup;

/// How many stopped writes are reported for one case.
const MOST_NOTED: usize = 64;
/// The kernel follows at most this many links in one path.
const MOST_LINKS: usize = 40;

/// The protected files and folders, and what the running case tried on them.
pub struct Originals {
    /// The originals, with their links followed.
    paths: HashSet<PathBuf>,
    /// Their identities, by which they are known under another mount.
    ids: HashSet<FileId>,
    /// The folders and links on the way to them, which must keep their names.
    way: HashSet<FileId>,
    /// The files in them that have several names. They are listed when first needed.
    linked: OnceCell<HashSet<FileId>>,
    /// `TMPDIR` may lie inside an original.
    scratch: PathBuf,
    /// The paths that the running case was kept from changing.
    stopped: Vec<Text>,
}

/// Where a call's path leads.
struct Destination {
    path: PathBuf,
    /// `None` if nothing is there yet.
    found: Option<Metadata>,
}

impl Originals {
    /// An original that no longer exists is left out.
    pub fn new(setup: &Setup) -> io::Result<Self> {
        let typed = setup.originals.iter().map(Text::as_path);
        let paths: HashSet<_> = typed.clone().filter_map(real_path).collect();
        let way: HashSet<_> =
            typed.chain(paths.iter().map(PathBuf::as_path)).flat_map(Path::ancestors).collect();
        Ok(Self {
            ids: paths.iter().filter_map(|path| id_of(path)).collect(),
            way: way.into_iter().filter_map(id_of).collect(),
            paths,
            linked: OnceCell::new(),
            scratch: setup.scratch.as_path().canonicalize()?,
            stopped: Vec::new(),
        })
    }

    /// Returns whether a call must fail, and notes it if so. `targets` are the names that it changes.
    pub fn stops(&mut self, call: &Call, targets: &[Target]) -> bool {
        if self.paths.is_empty() {
            return false;
        }
        let hit = targets
            .iter()
            .find_map(|target| self.hit_by_name(target))
            .or_else(|| self.hit_by_attributes(call))
            .or_else(|| self.hit_by_name(&bound_socket(call)?));
        let Some(path) = hit else { return false };

        if self.stopped.len() < MOST_NOTED && !is_python_cache(&path) {
            self.stopped.push(Text::from(&path));
        }
        true
    }

    /// Returns the paths at which calls were stopped, and forgets them.
    pub fn take(&mut self) -> Vec<Text> {
        std::mem::take(&mut self.stopped)
    }

    /// Returns the real path of a target, if changing it would harm an original.
    fn hit_by_name(&self, target: &Target) -> Option<PathBuf> {
        let place = Destination::of(&target.path, target.change.follows_link())?;
        // A call that changes nothing keeps its own error: `mkdir -p` counts on "it exists".
        let is_hit = match (target.change, &place.found) {
            (PathChange::Create, Some(_))
            | (PathChange::Remove | PathChange::Link { .. } | PathChange::Mode, None) => false,
            (PathChange::Open(flags), None) => flags & O_CREAT != 0 && self.holds(&place.path),
            (PathChange::Create | PathChange::Replace, None) => self.holds(&place.path),
            (PathChange::Remove | PathChange::Replace, Some(found)) => {
                let is_on_the_way =
                    self.way.contains(&FileId::of(found)) && !place.path.starts_with(&self.scratch);
                is_on_the_way || self.holds(&place.path)
            }
            (PathChange::Open(_) | PathChange::Link { .. } | PathChange::Mode, Some(_)) => {
                self.is_original(&place)
            }
        };
        is_hit.then_some(place.path)
    }

    /// Returns the real path of the original whose attributes a call would change.
    fn hit_by_attributes(&self, call: &Call) -> Option<PathBuf> {
        let changed = attribute_target(call).ok()??;
        let place = Destination::of(&changed.path, changed.follows_link)?;
        self.is_original(&place).then_some(place.path)
    }

    /// Whether a file exists, and is an original or a part of one, by this name or another.
    fn is_original(&self, place: &Destination) -> bool {
        let Some(found) = &place.found else { return false };
        if self.holds(&place.path) {
            return true;
        }
        // A hard link elsewhere leads to the same bytes.
        has_other_names(found)
            && !place.path.starts_with(&self.scratch)
            && self.linked.get_or_init(|| linked_files(&self.paths)).contains(&FileId::of(found))
    }

    /// Whether a path with no links is an original, or lies in one.
    fn holds(&self, path: &Path) -> bool {
        // A pipe reads as `pipe:[7]`.
        if path.starts_with(&self.scratch) || !path.is_absolute() {
            return false;
        }
        path.ancestors().any(|above| self.paths.contains(above))
            || path.ancestors().filter_map(id_of).any(|id| self.ids.contains(&id))
    }
}

impl Destination {
    /// Returns `None` if its folder does not exist.
    fn of(path: &Path, follows_link: bool) -> Option<Self> {
        let mut flags = OFlags::PATH | OFlags::CLOEXEC;
        flags.set(OFlags::NOFOLLOW, !follows_link);
        if let Ok(file) = rustix::fs::open(path, flags, Mode::empty()) {
            let path = fs::read_link(format!("/proc/self/fd/{}", file.as_raw_fd())).ok()?;
            return Some(Self { path, found: Some(File::from(file).metadata().ok()?) });
        }

        // Opening a link that leads nowhere makes the file that it names.
        let mut path = path.to_owned();
        for _ in 0..MOST_LINKS {
            let folder = real_path(path.parent()?)?;
            path = folder.join(path.file_name()?);
            match fs::read_link(&path) {
                Ok(next) if follows_link => path = folder.join(next),
                _ => return Some(Self { path, found: None }),
            }
        }
        None
    }
}

/// Returns the identity of what is at a path, without following a link there.
fn id_of(path: &Path) -> Option<FileId> {
    path.symlink_metadata().ok().as_ref().map(FileId::of)
}

fn has_other_names(file: &Metadata) -> bool {
    !file.is_dir() && file.nlink() > 1
}

/// Returns the files in some trees that have hard links.
fn linked_files(tops: &HashSet<PathBuf>) -> HashSet<FileId> {
    let mut linked = HashSet::new();
    let mut pending: Vec<_> = tops.iter().cloned().collect();
    while let Some(path) = pending.pop() {
        let Ok(found) = path.symlink_metadata() else { continue };
        if found.is_dir() {
            pending.extend(fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| entry.path()));
        } else if has_other_names(&found) {
            linked.insert(FileId::of(&found));
        }
    }
    linked
}
