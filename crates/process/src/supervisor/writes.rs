//! Watches what a confined reader tries to write.
//!
//! Landlock blocks a write without telling anyone but the reader, whose failure would then pass for a refusal.
//! The same goes for a file that reached the limit, or filled the disk, and was removed before the reader ended.

use std::collections::{BTreeSet, VecDeque};
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use libc::{O_CREAT, O_TMPFILE, O_TRUNC};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;

use super::call::Call;
use super::confine::{Confinement, SHARED_MEMORY};
use super::paths::{
    PathChange, Target, attribute_target, bound_socket, in_real_folder, may_write, must_be_new, real_path,
};
use crate::disk;
use crate::syscalls::Action;
use crate::wire::Writes;

/// How many blocked paths are reported for one case.
const MOST_BLOCKED: usize = 64;
/// Each removed file that is held open keeps its space on the disk.
const MOST_HELD: usize = 16;
/// Beyond this many changed paths, the executor looks at the whole folder.
const MOST_TOUCHED: usize = 4096;

/// The record of the case that is running.
pub struct WriteRecord {
    confinement: Confinement,
    /// Whether a file may be made with no name. A tracer's calls must get the kernel's own answers.
    allows_unnamed: bool,
    seen: SeenWrites,
}

#[derive(Default)]
struct SeenWrites {
    writes: Writes,
    /// The latest files that were removed from the scratch folder. The reader may still be writing to them.
    held: VecDeque<File>,
    /// What the reader made in /dev/shm.
    shared: BTreeSet<PathBuf>,
}

impl WriteRecord {
    pub fn new(confinement: Confinement, allows_unnamed: bool) -> Self {
        Self { confinement, allows_unnamed, seen: SeenWrites::default() }
    }

    /// Takes in a call. Returns the error that it must fail with, if there is one.
    /// `targets` is `None` for a call whose paths could not be read.
    pub fn note(&mut self, call: &Call, targets: Option<&[Target]>) -> Option<Errno> {
        self.seen.writes.unknown |= targets.is_none();
        if let Some(path) = unconfined_target(call) {
            if let Ok(path) = path.strip_prefix(&self.confinement.work) {
                self.seen.note_touched(path);
            } else if matches!(call.action, Action::SetAttributes(_))
                && let Some(errno) = self.seen.note_attributes(&path, &self.confinement)
            {
                return Some(errno);
            }
        }
        match self.seen.note_call(targets?, &self.confinement) {
            Some(Errno::OPNOTSUPP) if self.allows_unnamed => None,
            errno => errno,
        }
    }

    /// Returns what was tried so far, and starts the record afresh.
    pub fn take(&mut self) -> Writes {
        while let Some(file) = self.seen.held.pop_front() {
            self.seen.release(&file);
        }
        std::mem::take(&mut self.seen.writes)
    }

    /// Returns what the reader has made in /dev/shm, and forgets it.
    pub fn take_shared(&mut self) -> BTreeSet<PathBuf> {
        std::mem::take(&mut self.seen.shared)
    }
}

impl SeenWrites {
    /// Returns the error that the call must fail with, if Landlock cannot be left to decide.
    fn note_call(&mut self, targets: &[Target], confinement: &Confinement) -> Option<Errno> {
        // A call that would fail without us is the reader's own affair.
        let places: Vec<_> = targets.iter().map(Place::find).collect::<Option<_>>()?;
        if let [from, to] = &places[..] {
            let moves = from.path.parent() != to.path.parent();
            // An old Landlock fails this with EXDEV, which the reader's answer may then be about.
            if moves && !confinement.allows_moves {
                self.note_blocked(&confinement.work);
                return None;
            }
        }
        places.iter().find_map(|place| self.note_place(place, confinement))
    }

    fn note_place(&mut self, place: &Place, confinement: &Confinement) -> Option<Errno> {
        if let Ok(path) = place.path.strip_prefix(&confinement.work) {
            // A file with no name leaves its folder as it is.
            if !matches!(place.change, PathChange::Open(flags) if flags & O_TMPFILE == O_TMPFILE) {
                self.note_touched(path);
            }
            return self.note_in_scratch(place);
        }
        if place.path.starts_with(&confinement.home) && place.path != confinement.home {
            return self.note_in_scratch(place);
        }
        if place.change == PathChange::Mode {
            return self.note_attributes(&place.path, confinement);
        }
        if confinement.files.contains(&place.path) {
            return None;
        }

        if let Some(entry) = shared_memory_entry(&place.path) {
            if self.shared.contains(&entry) || (entry == place.path && !place.exists) {
                self.writes.used_shared_memory = true;
                self.shared.insert(entry);
                return None;
            }
            // Landlock can open /dev/shm only as a whole, and this is someone else's.
            self.note_blocked(&place.path);
            return Some(Errno::ACCESS);
        }

        if !is_python_cache(&place.path) && !is_setting_of_a_process(&place.path) {
            self.note_blocked(&place.path);
        }
        // Landlock lets truncation through before Linux 6.2.
        matches!(place.change, PathChange::Open(flags) if flags & O_TRUNC != 0).then_some(Errno::ACCESS)
    }

    /// Refuses a change to the mode, owner or times of a file that is not the reader's. Landlock does not cover those.
    fn note_attributes(&mut self, path: &Path, confinement: &Confinement) -> Option<Errno> {
        // A pipe reads as `pipe:[7]`, and a file with no name as `NAME (deleted)`. Neither is found.
        let found = if path.is_absolute() { path.symlink_metadata().ok()? } else { return None };
        let is_own = confinement.work.parent().is_some_and(|scratch| path.starts_with(scratch))
            || shared_memory_entry(path).is_some_and(|entry| self.shared.contains(&entry));
        // Programs copy a mode and times to their output, whatever that is.
        if is_own || is_setting_of_a_process(path) || confinement.files.iter().any(|file| file == path) {
            return None;
        }
        // A call that would fail without us is the reader's own affair.
        if found.uid() == rustix::process::geteuid().as_raw() || may_write(path) {
            self.note_blocked(path);
        }
        Some(Errno::PERM)
    }

    fn note_touched(&mut self, path: &Path) {
        let touched = &mut self.writes.touched;
        if touched.len() == MOST_TOUCHED {
            self.writes.overflowed = true;
        } else if touched.last().is_none_or(|last| last.as_path() != path) {
            touched.push(path.into());
        }
    }

    fn note_in_scratch(&mut self, place: &Place) -> Option<Errno> {
        self.writes.in_scratch = true;
        match place.change {
            // A file with no name could not be measured. Libraries fall back on one that they make and remove.
            PathChange::Open(flags) if flags & O_TMPFILE == O_TMPFILE => return Some(Errno::OPNOTSUPP),
            PathChange::Remove | PathChange::Replace => {
                // Held open, the file can still be measured once its name has gone.
                let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
                let file = File::from(rustix::fs::open(&place.path, flags, Mode::empty()).ok()?);
                self.writes.filled_the_disk |= disk::is_full(&file);
                self.held.push_back(file);
                if self.held.len() > MOST_HELD {
                    let oldest = self.held.pop_front()?;
                    self.release(&oldest);
                }
            }
            _ => {}
        }
        None
    }

    /// Measures a removed file for the last time.
    fn release(&mut self, file: &File) {
        self.writes.filled_the_disk |= disk::is_full(file);
        let written = file.metadata().map_or(0, |found| disk::written_bytes(&found));
        self.writes.largest_removed = self.writes.largest_removed.max(written);
    }

    fn note_blocked(&mut self, path: &Path) {
        if self.writes.blocked.len() < MOST_BLOCKED {
            self.writes.blocked.push(path.into());
        }
    }
}

/// A target with its links followed.
struct Place {
    path: PathBuf,
    change: PathChange,
    exists: bool,
}

impl Place {
    /// Returns `None` if the call would fail unconfined too, or is about a pipe or a socket.
    fn find(target: &Target) -> Option<Self> {
        let change = target.change;
        if let PathChange::Open(flags) = change
            && let Some(path) = real_path(&target.path)
        {
            // A pipe reads as `pipe:[7]`, and so fails the test of access.
            let is_right_kind = path.is_dir() == (flags & O_TMPFILE == O_TMPFILE);
            let succeeds = !must_be_new(flags) && is_right_kind && may_write(&path);
            return succeeds.then_some(Self { path, change, exists: true });
        }
        if matches!(change, PathChange::Mode | PathChange::Link { follows_link: true }) {
            return Some(Self { path: real_path(&target.path)?, change, exists: true });
        }

        // The other changes are to a name, and so need the right to write to its folder.
        let folder = real_path(target.path.parent()?)?;
        let path = folder.join(target.path.file_name()?);
        let exists = path.symlink_metadata().is_ok();
        let succeeds = match change {
            PathChange::Open(flags) => flags & O_CREAT != 0,
            PathChange::Create => !exists,
            PathChange::Remove | PathChange::Link { .. } => exists,
            PathChange::Replace | PathChange::Mode => true,
        };
        (succeeds && may_write(&folder)).then_some(Self { path, change, exists })
    }
}

/// Python tries to cache each module that it imports, and never minds that it cannot.
pub fn is_python_cache(path: &Path) -> bool {
    path.components().any(|part| part.as_os_str() == "__pycache__")
}

/// Such as the name of a thread, which glibc sets through /proc. No program needs that for its answer.
fn is_setting_of_a_process(path: &Path) -> bool {
    let process = path.strip_prefix("/proc").ok().and_then(|inside| inside.iter().next());
    process.is_some_and(|id| id.as_encoded_bytes().iter().all(u8::is_ascii_digit))
}

/// Returns the file whose attributes a call changes, or the socket that it makes. The next case must not find that.
fn unconfined_target(call: &Call) -> Option<PathBuf> {
    match attribute_target(call).ok()? {
        // `link/.` names the folder, and not the link.
        Some(changed) if changed.follows_link || !changed.path.is_symlink() => real_path(&changed.path),
        Some(changed) => in_real_folder(&changed.path),
        None => in_real_folder(&bound_socket(call)?.path),
    }
}

/// The file or folder directly in /dev/shm that a path is, or lies in.
fn shared_memory_entry(path: &Path) -> Option<PathBuf> {
    let top = path.strip_prefix(SHARED_MEMORY).ok()?.components().next()?;
    Some(Path::new(SHARED_MEMORY).join(top))
}
