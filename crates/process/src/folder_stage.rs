//! Keeps a copy of a folder equal to the case at hand, at the cost of what the last case and its reader changed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Permissions};
use std::io;
use std::ops::Range;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use scathe_damage::{Slice, Source, copy_range};
use scathe_evidence::{Entry, EntryKind, Text};

use crate::disk::{remove, set_fixed_time, unlock};
use crate::patcher::Patcher;
use crate::scratch::Scratch;
use crate::stamp::Stamp;
use crate::subject::{Change, SubjectFile, SubjectFolder};

/// The copy of a folder. All paths here are below its top, which is the empty path.
pub struct FolderStage {
    name: OsString,
    root: PathBuf,
    /// A free name on the same disk, to move an entry to and back from.
    aside: PathBuf,
    /// Whether the disk lists a folder in the order in which its entries were made.
    lists_by_age: bool,
    /// Each frozen file and link, as it was left for the reader.
    stamps: HashMap<PathBuf, Stamp>,
    /// The frozen files whose bytes were changed in place, and where.
    patched: BTreeMap<PathBuf, Vec<Range<u64>>>,
    /// What must be made anew, or be removed.
    spoiled: BTreeSet<PathBuf>,
    /// What the reader may have changed. `None` if that could be anything.
    suspects: Option<BTreeSet<PathBuf>>,
    /// Whether a reader lives on, and may write to what it opened in an earlier case.
    reader_lives_on: bool,
}

impl FolderStage {
    pub fn new(scratch: &Scratch, name: &OsStr) -> io::Result<Self> {
        let aside = scratch.root().join("aside");
        Ok(Self {
            lists_by_age: lists_by_age(&aside)?,
            aside,
            name: name.into(),
            ..Self::at(scratch.work().join(name))
        })
    }

    /// Returns a stage that knows nothing of what is at `root`, and so will make all of it anew.
    fn at(root: PathBuf) -> Self {
        Self {
            name: OsString::new(),
            root,
            aside: PathBuf::new(),
            lists_by_age: false,
            stamps: HashMap::new(),
            patched: BTreeMap::new(),
            spoiled: BTreeSet::from([PathBuf::new()]),
            suspects: Some(BTreeSet::new()),
            reader_lives_on: false,
        }
    }

    pub fn name(&self) -> &OsStr {
        &self.name
    }

    /// Takes in the paths below the working folder that a run may have changed, if they are known.
    pub fn note_run(&mut self, touched: Option<&[Text]>, reader_lives_on: bool) {
        self.reader_lives_on = reader_lives_on;
        match (&mut self.suspects, touched) {
            (Some(suspects), Some(touched)) => {
                let own = touched.iter().filter_map(|path| path.as_path().strip_prefix(&self.name).ok());
                suspects.extend(own.map(PathBuf::from));
            }
            (suspects, _) => *suspects = None,
        }
    }

    /// Undoes what the last case and its reader changed, and then makes the changes of this case.
    pub fn show(&mut self, folder: &SubjectFolder) -> io::Result<()> {
        self.find_spoiled(folder)?;
        let mut restored: Option<PathBuf> = None;
        // A folder sorts just before what it holds, and is restored with all of that.
        for path in std::mem::take(&mut self.spoiled) {
            if restored.as_ref().is_none_or(|folder| !path.starts_with(folder)) {
                self.restore(folder, &path)?;
                restored = Some(path);
            }
        }

        for path in self.patched.keys().cloned().collect::<Vec<_>>() {
            if let Some(entry) = folder.tree.find(&path) {
                self.patch(&SubjectFile::undamaged(path.as_os_str(), &content_of(folder, entry)))?;
            }
        }
        folder.changes.iter().try_for_each(|change| self.change(folder, change))
    }

    /// Adds what the reader did change to `spoiled`.
    fn find_spoiled(&mut self, folder: &SubjectFolder) -> io::Result<()> {
        let Some(mut suspects) = self.suspects.replace(BTreeSet::new()) else { return self.scan(folder) };
        suspects.retain(|path| {
            let is_intact = self.is_intact(path);
            if !is_intact {
                self.spoiled.insert(path.clone());
            }
            is_intact && self.reader_lives_on
        });
        self.suspects = Some(suspects);
        Ok(())
    }

    fn is_intact(&self, path: &Path) -> bool {
        let now = self.root.join(path).symlink_metadata().ok();
        self.stamps.get(path).is_some_and(|stamp| now.as_ref().map(Stamp::of) == Some(*stamp))
    }

    /// Compares every entry with what was frozen, and adds those that differ to `spoiled`.
    fn scan(&mut self, folder: &SubjectFolder) -> io::Result<()> {
        self.scan_folder(folder, "".as_ref())?;
        for entry in folder.tree.entries() {
            let path = entry.path.as_path();
            if entry.kind == EntryKind::Folder {
                self.scan_folder(folder, path)?;
            } else if !self.is_intact(path) {
                self.spoiled.insert(path.into());
            }
        }
        Ok(())
    }

    fn scan_folder(&mut self, folder: &SubjectFolder, path: &Path) -> io::Result<()> {
        let real = self.real(path);
        let is_as_made = |found: fs::Metadata| found.is_dir() && found.permissions().mode() & 0o777 == 0o755;
        if !real.symlink_metadata().is_ok_and(is_as_made) {
            self.spoiled.insert(path.into());
            return Ok(());
        }
        for child in fs::read_dir(real)? {
            let child = path.join(child?.file_name());
            if folder.tree.find(&child).is_none() {
                self.spoiled.insert(child);
            }
        }
        Ok(())
    }

    /// Makes a path, and all below it, what was frozen.
    fn restore(&mut self, folder: &SubjectFolder, path: &Path) -> io::Result<()> {
        self.clear(path)?;
        let entries = folder.tree.below(path);
        let is_top = path.as_os_str().is_empty();
        if is_top {
            make_folder(&self.root)?;
        }
        for entry in entries {
            self.make(folder, entry)?;
        }

        for entry in entries.iter().filter(|entry| entry.kind == EntryKind::Folder) {
            self.settle_folder(entry.path.as_path())?;
        }
        if self.lists_by_age && !is_top && !entries.is_empty() {
            self.keep_order(folder, path)?;
        }
        self.settle_folder(path.parent().unwrap_or(path))
    }

    /// Removes a path and all below it, and forgets the patches there.
    fn clear(&mut self, path: &Path) -> io::Result<()> {
        let real = self.real(path);
        remove(&real).or_else(|_| {
            if real.symlink_metadata()?.is_dir() {
                unlock(&real);
            }
            remove(&real)
        })?;
        let below = self.patched.range(path.to_owned()..).map(|(patched, _)| patched);
        for patched in below.take_while(|patched| patched.starts_with(path)).cloned().collect::<Vec<_>>() {
            self.patched.remove(&patched);
        }
        Ok(())
    }

    fn make(&mut self, folder: &SubjectFolder, entry: &Entry) -> io::Result<()> {
        let real = self.real(entry.path.as_path());
        match &entry.kind {
            EntryKind::Folder => return make_folder(&real),
            EntryKind::Link(text) => symlink(text.as_path(), &real)?,
            kind => make_file(&real, &content_of(folder, entry), *kind == EntryKind::Program)?,
        }
        self.stamp(entry.path.as_path())
    }

    /// Moves the entries that belong after `made` away and back, which makes them the newest again.
    ///
    /// A reader may print files in the order in which they are listed, so that must not change between cases.
    fn keep_order(&mut self, folder: &SubjectFolder, made: &Path) -> io::Result<()> {
        let parent = made.parent().unwrap_or(made);
        let paths = folder.tree.below(parent).iter().map(|entry| entry.path.as_path());
        for later in paths.filter(|path| path.parent() == Some(parent) && *path > made) {
            let was_intact = self.is_intact(later);
            // One that is missing comes back next, and is then followed by the rest.
            if fs::rename(self.real(later), &self.aside).is_ok() {
                fs::rename(&self.aside, self.real(later))?;
            }
            // A rename changes a file's stamp.
            if was_intact {
                self.stamp(later)?;
            }
        }
        Ok(())
    }

    fn change(&mut self, folder: &SubjectFolder, change: &Change) -> io::Result<()> {
        let path: &Path = match *change {
            Change::File(ref file) => file.path.as_ref(),
            Change::Removed(path) | Change::Folder(path) | Change::Link(path, _) => path.as_ref(),
        };
        let is_frozen_file = folder.tree.find(path).is_some_and(Entry::is_file)
            && !path.ancestors().any(|above| self.spoiled.contains(above));
        if is_frozen_file && let Change::File(file) = change {
            return self.patch(file);
        }

        self.spoiled.insert(path.into());
        self.clear(path)?;
        match change {
            Change::File(file) => make_file(&self.real(path), file.content, false)?,
            Change::Removed(_) => {}
            Change::Folder(_) => make_folder(&self.real(path))?,
            Change::Link(_, text) => symlink(text, self.real(path))?,
        }
        self.settle_folder(path.parent().unwrap_or(path))
    }

    /// Changes a frozen file in place.
    fn patch(&mut self, file: &SubjectFile) -> io::Result<()> {
        let path = Path::new(file.path);
        let copy = File::options().write(true).open(self.real(path))?;
        let stale = self.patched.remove(path).unwrap_or_default();
        Patcher::known(copy.metadata()?.len(), stale).patch(&copy, file)?;
        set_fixed_time(&copy)?;
        if !file.changed.is_empty() {
            self.patched.insert(path.into(), file.changed.clone());
        }
        self.stamp(path)
    }

    fn stamp(&mut self, path: &Path) -> io::Result<()> {
        self.stamps.insert(path.into(), Stamp::of(&self.real(path).symlink_metadata()?));
        Ok(())
    }

    /// Gives a folder back its fixed time, which any change of its entries moves.
    fn settle_folder(&self, path: &Path) -> io::Result<()> {
        set_fixed_time(&File::open(self.real(path))?)
    }

    /// Returns where a path lies on the disk. `join` would add a slash for the top, by which a link is followed.
    fn real(&self, path: &Path) -> PathBuf {
        self.root.components().chain(path.components()).collect()
    }
}

impl SubjectFolder<'_> {
    /// Writes the folder, with its changes, in place of whatever is at `path`.
    pub fn write_to(&self, path: &Path) -> io::Result<()> {
        FolderStage::at(path.into()).show(self)
    }
}

fn content_of<'a>(folder: &SubjectFolder<'a>, entry: &Entry) -> Slice<'a> {
    Slice { source: folder.content, range: entry.span.clone() }
}

fn make_folder(path: &Path) -> io::Result<()> {
    fs::create_dir(path)?;
    fs::set_permissions(path, Permissions::from_mode(0o755))
}

fn make_file(path: &Path, content: &dyn Source, is_program: bool) -> io::Result<()> {
    let mut file = File::create_new(path)?;
    copy_range(content, 0..content.len(), &mut file)?;
    file.set_permissions(Permissions::from_mode(if is_program { 0o755 } else { 0o644 }))?;
    set_fixed_time(&file)
}

/// Finds out at a free path whether the disk lists files by age, as tmpfs does. ext4 goes by a hash of their names.
fn lists_by_age(path: &Path) -> io::Result<bool> {
    Ok(make_and_list(path, ["a", "b", "c"])? != make_and_list(path, ["c", "b", "a"])?)
}

/// Makes a folder with these files, and removes it again once it is listed.
fn make_and_list(folder: &Path, names: [&str; 3]) -> io::Result<Vec<OsString>> {
    fs::create_dir(folder)?;
    for name in names {
        File::create_new(folder.join(name))?;
    }
    let listed = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect();
    fs::remove_dir_all(folder).and(listed)
}
