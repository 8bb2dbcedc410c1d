//! The starting folder, and how a copy of it is turned into a state.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use scathe_damage::Source;
use scathe_evidence::{Sha256, Text, Tree};
use scathe_process::{Attributes, Change, SubjectFile, SubjectFolder, starting_time};

use crate::content::{Pieces, Readable};
use crate::disk::Disk;
use crate::state::{Item, Kind, State, Time};

/// The folder before the writer ran.
pub struct Start {
    pub name: Text,
    pub tree: Tree,
    pub content: Box<dyn Source>,
    pub disk: Disk,
    pub state: State,
    /// When the writer was recorded. What it changed is newer than any file of the user's, as it would be for them.
    recorded_at: SystemTime,
    /// Each starting file, with its hash once that was needed. Most states share most of them.
    pub hashes: HashMap<Pieces, OnceLock<Sha256>>,
}

/// All the bytes that the states of one record are made of.
#[derive(Clone, Copy)]
pub struct Store<'a> {
    pub start: &'a Start,
    pub written: &'a dyn Source,
}

impl Start {
    /// `recorded_at` is in seconds since 1970.
    pub fn new(name: Text, tree: Tree, content: Box<dyn Source>, recorded_at: u64) -> Self {
        let disk = Disk::new(&tree, &name);
        Self {
            hashes: tree.files().map(|file| (Pieces::starting(&file.span), OnceLock::new())).collect(),
            state: disk.state(),
            recorded_at: SystemTime::UNIX_EPOCH + Duration::from_secs(recorded_at.min(u32::MAX.into())),
            name,
            tree,
            content,
            disk,
        }
    }

    /// The folder as an executor takes it.
    pub fn folder(&self) -> SubjectFolder<'_> {
        SubjectFolder { name: &self.name.0, tree: &self.tree, content: &*self.content, changes: Vec::new() }
    }

    /// Returns the time that a copy has.
    pub fn time(&self, time: Time) -> SystemTime {
        match time {
            Time::Starting(rank) => starting_time(rank),
            Time::Changed(call) | Time::Touched(call) => {
                self.recorded_at + Duration::from_micros(call.into())
            }
            Time::Fixed(nanoseconds) => {
                SystemTime::UNIX_EPOCH + Duration::from_nanos(nanoseconds.max(0) as u64)
            }
        }
    }

    /// Returns the paths at which a copy of the starting folder can be changed in place to give a state.
    fn kept<'a>(&'a self, state: &State) -> HashSet<&'a Path> {
        let (names_before, names_now) = (self.state.names(), state.names());
        let mut kept = HashSet::from([Path::new("")]);
        for (path, before) in &self.state.0 {
            let Some(now) = state.0.get(path) else { continue };
            let stays = match (&before.kind, &now.kind) {
                // A change in place would reach each of a file's names.
                (Kind::File(_), Kind::File(_)) => {
                    match (&names_before[&before.node], &names_now[&now.node]) {
                        (before_at, now_at) if before_at.len() + now_at.len() > 2 => {
                            before_at == now_at && before.kind == now.kind
                        }
                        _ => true,
                    }
                }
                (before, now) => before == now,
            };
            if stays {
                kept.insert(path);
            }
        }
        kept
    }
}

impl<'a> Store<'a> {
    pub fn readable<'b>(&self, content: &'b Pieces) -> Readable<'b>
    where
        'a: 'b,
    {
        Readable { content, starting: &*self.start.content, written: self.written }
    }

    /// Calls `act` with a state as an executor takes it. That borrows from this function, and so cannot be returned.
    pub fn with_folder<T>(&self, state: &State, act: impl FnOnce(SubjectFolder) -> T) -> T {
        let start = self.start;
        let kept = start.kept(state);
        let mut changes = Vec::new();
        // What lies in a folder goes with it.
        let removed = start.state.0.keys().filter(|path| !kept.contains(path.as_path()));
        for path in removed.filter(|path| path.parent().is_some_and(|folder| kept.contains(folder))) {
            changes.push(Change::Removed(path.as_os_str()));
        }

        let is_untouched =
            |path: &Path, item: &Item| kept.contains(path) && start.state.0.get(path) == Some(item);
        let changed: Vec<_> = state.0.iter().filter(|(path, item)| !is_untouched(path, item)).collect();
        let contents: Vec<_> =
            changed.iter().map(|(_, item)| item.content().map(|content| self.readable(content))).collect();
        let texts: Vec<_> = changed.iter().map(|(path, item)| link_text(path, item)).collect();
        let mut first_names = HashMap::new();
        for (((path, item), content), text) in changed.iter().zip(&contents).zip(&texts) {
            let name = path.as_os_str();
            let before = if kept.contains(path.as_path()) { start.tree.find(path) } else { None };
            match (content, text, before) {
                (_, Some(text), None) => changes.push(Change::Link(name, text.as_os_str())),
                (None, None, None) if !name.is_empty() => changes.push(Change::Folder(name)),
                (Some(content), _, None) => match *first_names.entry(item.node).or_insert(name) {
                    first if first == name => {
                        changes.push(Change::File(SubjectFile::unrelated(name, content)))
                    }
                    first => changes.push(Change::HardLink(name, first)),
                },
                (Some(content), _, Some(entry)) if start.state.file(path) != Some(content.content) => {
                    let changed = content.content.changed_from(&entry.span);
                    changes.push(Change::File(SubjectFile { path: name, content, changed }));
                }
                _ => {}
            }
            changes
                .push(Change::Attributes(name, Attributes { mode: item.mode, time: start.time(item.time) }));
        }
        act(SubjectFolder { changes, ..start.folder() })
    }
}

/// Returns a link's text. One that led into the folder by its absolute path does so by a relative one.
fn link_text(path: &Path, item: &Item) -> Option<PathBuf> {
    let Kind::Link(text) = &item.kind else { return None };
    let Ok(inside) = Path::new(text).strip_prefix("{}") else { return Some(text.into()) };
    let up = path.components().skip(1).map(|_| Component::ParentDir);
    Some([Component::CurDir].into_iter().chain(up).chain(inside.components()).collect())
}
