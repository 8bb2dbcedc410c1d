//! Keeps a copy of a folder equal to the case at hand, at the cost of what the last case and its reader changed.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::fs::{self, DirBuilder, File, Metadata, Permissions};
use std::io::{self, Write};
use std::ops::Range;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, utimensat};
use scathe_damage::{Slice, Source, copy_range};
use scathe_evidence::{Entry, EntryKind, MODE_BITS, SET_ID_BITS, Sparse, Text, Tree};

use crate::disk::{accessed, remove, set_time, starting_time, unlock};
use crate::patcher::Patcher;
use crate::scratch::Scratch;
use crate::stamp::Stamp;
use crate::subject::{Attributes, Change, SubjectFile, SubjectFolder};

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
    /// The files and folders that must get their frozen mode and time again.
    unsettled: BTreeSet<PathBuf>,
    /// The names of each frozen file that has several. They are listed when first needed.
    linked: OnceCell<Vec<Vec<PathBuf>>>,
    /// Whether some folder was given a mode that keeps its owner out.
    has_locks: bool,
    /// What the reader may have changed. `None` if that could be anything.
    suspects: Option<BTreeSet<PathBuf>>,
    /// Whether a reader lives on, and may write to what it opened in an earlier case.
    reader_lives_on: bool,
    /// The bits that no file gets.
    withheld_bits: u32,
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
            unsettled: BTreeSet::new(),
            linked: OnceCell::new(),
            has_locks: false,
            suspects: Some(BTreeSet::new()),
            reader_lives_on: false,
            withheld_bits: 0,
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
        self.spoil_other_names(folder.tree);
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
                self.patch(&SubjectFile::undamaged(path.as_os_str(), &content_of(folder, entry)), entry)?;
            }
        }
        for change in &folder.changes {
            self.change(folder, change)?;
        }
        self.settle_all(folder)
    }

    /// Gives all that was changed its mode and time. What lies in a folder comes first, since a mode may lock that.
    fn settle_all(&mut self, folder: &SubjectFolder) -> io::Result<()> {
        let mut changed = BTreeMap::new();
        for change in &folder.changes {
            if let Change::Attributes(path, attributes) = *change {
                changed.insert(PathBuf::from(path), attributes);
            }
        }
        for path in changed.keys().chain(&self.unsettled).cloned().collect::<Vec<_>>() {
            self.unlock_way(&path)?;
        }

        let mut wanted = BTreeMap::new();
        for path in std::mem::replace(&mut self.unsettled, changed.keys().cloned().collect()) {
            let frozen =
                folder.tree.find(&path).map_or_else(|| Attributes::of(&folder.tree.top()), Attributes::of);
            wanted.insert(path, frozen);
        }
        wanted.extend(changed);
        wanted.iter().rev().try_for_each(|(path, attributes)| self.settle(path, *attributes))
    }

    /// The names of one file are made anew together, or they would no longer be one file.
    fn spoil_other_names(&mut self, tree: &Tree) {
        for names in self.linked.get_or_init(|| linked_names(tree)) {
            if names.iter().any(|name| name.ancestors().any(|above| self.spoiled.contains(above))) {
                self.spoiled.extend(names.iter().cloned());
            }
        }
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
        let mode = folder.tree.find(path).map_or(folder.tree.top().mode(), Entry::mode);
        let is_as_made =
            |found: fs::Metadata| found.is_dir() && found.permissions().mode() & MODE_BITS == mode;
        if !real.symlink_metadata().is_ok_and(is_as_made) {
            self.spoiled.insert(path.into());
            return Ok(());
        }
        // Any change of its entries has moved its time.
        self.unsettled.insert(path.into());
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
        if self.lists_by_age && !is_top && !entries.is_empty() {
            self.keep_order(folder, path)?;
        }
        Ok(())
    }

    /// Removes a path and all below it, and forgets what was done there.
    fn clear(&mut self, path: &Path) -> io::Result<()> {
        self.unlock_way(path)?;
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
        let below = self.unsettled.range(path.to_owned()..).take_while(|below| below.starts_with(path));
        for unsettled in below.cloned().collect::<Vec<_>>() {
            self.unsettled.remove(&unsettled);
        }
        // Any change of its entries moves a folder's time.
        self.unsettled.insert(path.parent().unwrap_or(path).into());
        Ok(())
    }

    /// Lets us into the folders above a path, where their modes would keep a user other than root out.
    fn unlock_way(&mut self, path: &Path) -> io::Result<()> {
        if !self.has_locks {
            return Ok(());
        }
        for above in path.ancestors().skip(1).collect::<Vec<_>>().into_iter().rev() {
            // A link that the reader has put there must not be followed.
            let Some(found) = self.real(above).symlink_metadata().ok().filter(Metadata::is_dir) else {
                break;
            };
            if found.permissions().mode() & 0o700 != 0o700 {
                fs::set_permissions(self.real(above), Permissions::from_mode(0o700))?;
                self.unsettled.insert(above.into());
            }
        }
        Ok(())
    }

    fn make(&mut self, folder: &SubjectFolder, entry: &Entry) -> io::Result<()> {
        let path = entry.path.as_path();
        let real = self.real(path);
        match (&entry.kind, &entry.same_as) {
            (EntryKind::Folder, _) => {
                self.unsettled.insert(path.into());
                return make_folder(&real);
            }
            (EntryKind::Link(text), _) => {
                symlink(text.as_path(), &real)?;
                self.settle(path, Attributes::of(entry))?;
            }
            (_, Some(first)) => {
                fs::hard_link(self.real(first.as_path()), &real)?;
                self.stamp(first.as_path())?;
            }
            _ => {
                let attributes =
                    Attributes { mode: entry.mode() & !self.withheld_bits, ..Attributes::of(entry) };
                make_file(&real, &content_of(folder, entry), entry.sparse, attributes)?;
            }
        }
        self.stamp(path)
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
            Change::Removed(path)
            | Change::Folder(path)
            | Change::Link(path, _)
            | Change::HardLink(path, _) => path.as_ref(),
            Change::Attributes(..) => return Ok(()),
        };
        if let Change::File(file) = change
            && let Some(entry) = folder.tree.find(path).filter(|entry| entry.is_file())
            && !path.ancestors().any(|above| self.spoiled.contains(above))
        {
            return self.patch(file, entry);
        }

        self.spoiled.insert(path.into());
        self.clear(path)?;
        let real = self.real(path);
        match change {
            Change::File(file) => {
                make_file(&real, file.content, true, Attributes { mode: 0o644, time: starting_time(0) })
            }
            Change::Folder(_) => {
                self.unsettled.insert(path.into());
                make_folder(&real)
            }
            Change::Link(_, text) => symlink(text, real),
            Change::HardLink(_, first) => fs::hard_link(self.real(first.as_ref()), real),
            Change::Removed(_) | Change::Attributes(..) => Ok(()),
        }
    }

    /// Changes a frozen file in place.
    fn patch(&mut self, file: &SubjectFile, entry: &Entry) -> io::Result<()> {
        let path = entry.path.as_path();
        self.unlock_way(path)?;
        // A write would clear the setuid and setgid bits.
        let is_locked = entry.mode() & (SET_ID_BITS | 0o200) != 0o200 || self.unsettled.contains(path);
        if is_locked {
            fs::set_permissions(self.real(path), Permissions::from_mode(0o600))?;
            self.unsettled.insert(path.into());
        }

        let copy = File::options().write(true).open(self.real(path))?;
        let stale = self.patched.remove(path).unwrap_or_default();
        Patcher::known(copy.metadata()?.len(), stale).patch(&copy, file)?;
        set_time(&copy, starting_time(entry.time_rank))?;
        if !file.changed.is_empty() {
            self.patched.insert(path.into(), file.changed.clone());
        }
        self.stamp(path)
    }

    fn stamp(&mut self, path: &Path) -> io::Result<()> {
        self.stamps.insert(path.into(), Stamp::of(&self.real(path).symlink_metadata()?));
        Ok(())
    }

    fn settle(&mut self, path: &Path, Attributes { mode, time }: Attributes) -> io::Result<()> {
        let real = self.real(path);
        let found = real.symlink_metadata()?;
        // By its path, since its mode may not let it be opened.
        utimensat(
            CWD,
            &real,
            &Timestamps { last_access: timespec(accessed()), last_modification: timespec(time) },
            AtFlags::SYMLINK_NOFOLLOW,
        )?;
        let mode = if found.is_file() { mode & !self.withheld_bits } else { mode };
        if !found.is_symlink() && found.permissions().mode() & MODE_BITS != mode {
            fs::set_permissions(&real, Permissions::from_mode(mode))?;
        }
        self.has_locks |= found.is_dir() && mode & 0o700 != 0o700;
        if found.is_file() { self.stamp(path) } else { Ok(()) }
    }

    /// Returns where a path lies on the disk. `join` would add a slash for the top, by which a link is followed.
    fn real(&self, path: &Path) -> PathBuf {
        self.root.components().chain(path.components()).collect()
    }
}

impl SubjectFolder<'_> {
    /// Writes the folder, with its changes, in place of whatever is at `path`. No file is setuid or setgid there, since
    /// other users may reach it, and the evidence may be a stranger's.
    pub fn write_to(&self, path: &Path) -> io::Result<()> {
        FolderStage { withheld_bits: SET_ID_BITS, ..FolderStage::at(path.into()) }.show(self)
    }
}

fn content_of<'a>(folder: &SubjectFolder<'a>, entry: &Entry) -> Slice<'a> {
    Slice { source: folder.content, range: entry.span.clone() }
}

/// It gets its own mode once it is filled.
fn make_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).create(path)
}

fn make_file(path: &Path, content: &dyn Source, is_sparse: bool, attributes: Attributes) -> io::Result<()> {
    let file = File::create_new(path)?;
    let out: &mut dyn Write = if is_sparse { &mut Sparse::new(&file) } else { &mut &file };
    copy_range(content, 0..content.len(), out)?;
    out.flush()?;
    file.set_permissions(Permissions::from_mode(attributes.mode))?;
    set_time(&file, attributes.time)
}

fn linked_names(tree: &Tree) -> Vec<Vec<PathBuf>> {
    let mut files = BTreeMap::<&Path, Vec<PathBuf>>::new();
    for entry in tree.entries() {
        if let Some(first) = entry.same_as.as_ref().map(Text::as_path) {
            files.entry(first).or_insert_with(|| vec![first.into()]).push(entry.path.as_path().into());
        }
    }
    files.into_values().collect()
}

/// A time before 1970 becomes the start of that year.
fn timespec(time: SystemTime) -> Timespec {
    Timespec::try_from(time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()).unwrap_or_default()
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
