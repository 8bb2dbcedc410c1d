//! A state of the folder: built from the record, or read from the disk.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use scathe_damage::{Source, copy_range};
use scathe_evidence::durability::{Case, Name, Node, Op, Record, Torn};
use scathe_evidence::{EntryKind, Hashing, Sha256, Text, Tree};
use scathe_process::{Change, SubjectFile};

use crate::content::{Content, Origin, Pieces, Readable, Store};

/// All that is below the top of the folder.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct State(pub BTreeMap<PathBuf, Item>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    Folder,
    Link(OsString),
    File(Content),
}

/// The disk while calls are applied to it.
#[derive(Clone)]
pub struct Disk {
    /// By node.
    items: Vec<Item>,
    names: HashMap<Node, BTreeMap<OsString, Node>>,
    top: OsString,
}

impl Disk {
    /// The starting folder, under its name in the working folder.
    pub fn new(tree: &Tree, top: &Text) -> Self {
        let mut disk = Self { items: vec![Item::Folder; 2], names: HashMap::new(), top: top.0.clone() };
        disk.names.entry(0).or_default().insert(top.0.clone(), Record::TOP);
        let mut folders = HashMap::from([(Path::new(""), Record::TOP)]);
        for (node, entry) in (2..).zip(tree.entries()) {
            let path = entry.path.as_path();
            let folder = path.parent().and_then(|parent| folders.get(parent)).copied().unwrap_or(Record::TOP);
            disk.names.entry(folder).or_default().insert(path.file_name().unwrap_or_default().into(), node);
            folders.extend((entry.kind == EntryKind::Folder).then_some((path, node)));
            disk.items.push(item(&entry.kind, Pieces::starting(&entry.span)));
        }
        disk
    }

    /// The state after the first `at` calls.
    pub fn after(&self, record: &Record, at: u32) -> State {
        let mut disk = self.clone();
        record.calls.iter().take(at as usize).for_each(|call| disk.apply(&call.op));
        disk.state()
    }

    /// The state of a case that runs no writer.
    pub fn of_case(&self, record: &Record, case: &Case) -> State {
        let mut disk = self.clone();
        for (index, call) in (0..case.at).zip(&record.calls) {
            match (&call.op, case.torn.as_ref().filter(|torn| torn.call == index)) {
                (op, Some(torn)) => disk.apply_torn(op, torn),
                // A file exists from the start of its making, whether or not its name reaches the disk.
                (Op::Make { kind, .. }, _) if case.drops(index) => {
                    disk.items.push(item(kind, Pieces::default()))
                }
                _ if case.drops(index) => {}
                (op, _) => disk.apply(op),
            }
        }
        disk.state()
    }

    /// The node with a path from the working folder.
    pub fn find(&self, path: &Path) -> Option<Node> {
        path.iter().try_fold(0, |folder, name| self.names.get(&folder)?.get(name).copied())
    }

    pub fn next_node(&self) -> Node {
        self.items.len() as Node
    }

    pub fn is_folder(&self, node: Node) -> bool {
        self.items.get(node as usize) == Some(&Item::Folder)
    }

    /// The length of a file.
    pub fn len(&self, node: Node) -> u64 {
        match self.items.get(node as usize) {
            Some(Item::File(Content::Pieces(pieces))) => pieces.len,
            _ => 0,
        }
    }

    pub fn apply(&mut self, op: &Op) {
        match op {
            Op::Make { at, node, kind } => {
                self.items.push(item(kind, Pieces::default()));
                self.name(at, *node);
            }
            Op::Link { at, node } => self.name(at, *node),
            Op::Remove { at, node } => self.unname(at, *node),
            Op::Rename { from, to, node, replaced, exchanges, .. } => {
                self.unname(from, *node);
                self.name(to, *node);
                replaced.iter().filter(|_| *exchanges).for_each(|&other| self.name(from, other));
            }
            Op::Write { node, offset, len, from } => {
                self.edit(*node, |file| file.write(*offset..offset + len, Origin::Written(*from)));
            }
            Op::Truncate { node, len } => self.edit(*node, |file| file.set_len(*len)),
            Op::Sync { .. } | Op::SyncAll | Op::Close { .. } | Op::Print { .. } => {}
        }
    }

    fn apply_torn(&mut self, op: &Op, torn: &Torn) {
        let Op::Write { node, offset, len, from } = *op else { return self.apply(op) };
        let kept = torn.kept.start.clamp(offset, offset + len)..torn.kept.end.min(offset + len);
        self.edit(node, |file| {
            file.write(kept.clone(), Origin::Written(from + kept.start - offset));
            file.len = file.len.max(if torn.grew { offset + len } else { 0 });
        });
    }

    fn name(&mut self, at: &Name, node: Node) {
        self.names.entry(at.folder).or_default().insert(at.name.0.clone(), node);
    }

    fn unname(&mut self, at: &Name, node: Node) {
        if let Some(names) =
            self.names.get_mut(&at.folder).filter(|names| names.get(&at.name.0) == Some(&node))
        {
            names.remove(&at.name.0);
        }
    }

    fn edit(&mut self, node: Node, edit: impl FnOnce(&mut Pieces)) {
        if let Some(Item::File(Content::Pieces(pieces))) = self.items.get_mut(node as usize) {
            edit(pieces);
        }
    }

    pub fn state(&self) -> State {
        let mut state = State::default();
        if let Some(top) = self.find(self.top.as_ref()).filter(|&top| self.is_folder(top)) {
            self.list(top, "".as_ref(), &mut HashSet::from([top]), &mut state);
        }
        state
    }

    /// Renames that arrive out of order can give a folder two names. It keeps the first.
    fn list(&self, folder: Node, path: &Path, seen: &mut HashSet<Node>, state: &mut State) {
        let is_too_deep = path.components().count() == Tree::MOST_DEPTH;
        for (name, &node) in self.names.get(&folder).filter(|_| !is_too_deep).into_iter().flatten() {
            if !self.is_folder(node) {
                state.0.extend(self.items.get(node as usize).map(|item| (path.join(name), item.clone())));
            } else if seen.insert(node) {
                state.0.insert(path.join(name), Item::Folder);
                self.list(node, &path.join(name), seen, state);
            }
        }
    }
}

fn item(kind: &EntryKind, content: Pieces) -> Item {
    match kind {
        EntryKind::Folder => Item::Folder,
        EntryKind::Link(text) => Item::Link(text.0.clone()),
        EntryKind::File | EntryKind::Program => Item::File(Content::Pieces(content)),
    }
}

impl State {
    /// What really lies in a folder. Sockets and the like are left out.
    pub fn on_disk(top: &Path) -> io::Result<Self> {
        let mut state = Self::default();
        let mut pending =
            Vec::from_iter(top.symlink_metadata().is_ok_and(|top| top.is_dir()).then(PathBuf::new));
        while let Some(folder) = pending.pop() {
            for entry in fs::read_dir(top.join(&folder))? {
                let entry = entry?;
                let path = folder.join(entry.file_name());
                let item = match entry.metadata()? {
                    found if found.is_file() => Item::File(Content::OnDisk(entry.path(), found.len())),
                    found if found.is_symlink() => Item::Link(entry.path().read_link()?.into()),
                    found if found.is_dir() => Item::Folder,
                    _ => continue,
                };
                pending.extend(
                    (item == Item::Folder && path.components().count() < Tree::MOST_DEPTH)
                        .then(|| path.clone()),
                );
                state.0.insert(path, item);
            }
        }
        Ok(state)
    }

    /// Each file by its path.
    pub fn files(&self) -> impl Iterator<Item = (&PathBuf, &Content)> {
        self.0.iter().filter_map(
            |(path, item)| if let Item::File(content) = item { Some((path, content)) } else { None },
        )
    }

    pub fn file(&self, path: &Path) -> Option<&Content> {
        if let Some(Item::File(content)) = self.0.get(path) { Some(content) } else { None }
    }

    /// Calls `act` with the changes that make the starting folder this state.
    pub fn with_changes<T>(&self, tree: &Tree, store: Store, act: impl FnOnce(Vec<Change>) -> T) -> T {
        let mut removed: Vec<&Path> = Vec::new();
        let mut kept = HashMap::new();
        for entry in tree.entries() {
            let path = entry.path.as_path();
            let stays = match (&entry.kind, self.0.get(path)) {
                (EntryKind::Link(text), Some(Item::Link(now))) => text.0 == *now,
                (kind, Some(Item::Folder)) => *kind == EntryKind::Folder,
                (_, now) => entry.is_file() && matches!(now, Some(Item::File(_))),
            };
            if stays {
                kept.insert(path, &entry.span);
            } else if removed.last().is_none_or(|folder| !path.starts_with(folder)) {
                removed.push(path);
            }
        }
        let is_as_it_was = |path: &Path, content: &Content| {
            kept.get(path).is_some_and(|span| *content == Content::Pieces(Pieces::starting(span)))
        };
        let files = self.files().filter(|(path, content)| !is_as_it_was(path, content));
        let files: Vec<_> = files.map(|(path, content)| (path, Readable(content, store))).collect();

        let mut changes: Vec<_> = removed.iter().map(|path| Change::Removed(path.as_os_str())).collect();
        for (path, item) in self.0.iter().filter(|(path, _)| !kept.contains_key(path.as_path())) {
            match item {
                Item::Folder => changes.push(Change::Folder(path.as_os_str())),
                Item::Link(text) => changes.push(Change::Link(path.as_os_str(), text)),
                Item::File(_) => {}
            }
        }
        for (path, readable) in &files {
            let mut file = SubjectFile::unrelated(path.as_os_str(), readable);
            if let (Content::Pieces(pieces), Some(span)) = (readable.0, kept.get(path.as_path())) {
                file.changed = pieces.changed_from(span);
            }
            changes.push(Change::File(file));
        }
        act(changes)
    }
}

/// Hashes files and states. It remembers the starting files, which most states share.
pub struct Hasher<'a> {
    pub store: Store<'a>,
    /// Paths that are in no digest.
    skipped: Vec<PathBuf>,
    starting: Mutex<HashMap<Pieces, Option<Sha256>>>,
}

impl<'a> Hasher<'a> {
    pub fn new(tree: &Tree, store: Store<'a>, skipped: &[Text]) -> Self {
        let starting = tree.files().map(|file| (Pieces::starting(&file.span), None)).collect();
        Self {
            store,
            skipped: skipped.iter().map(|path| path.as_path().into()).collect(),
            starting: Mutex::new(starting),
        }
    }

    pub fn skips(&self, path: &Path) -> bool {
        self.skipped.iter().any(|skipped| skipped == path)
    }

    pub fn file(&self, content: &Content) -> io::Result<Sha256> {
        let hash = || {
            let readable = Readable(content, self.store);
            let mut hashing = Hashing::new(io::sink());
            copy_range(&readable, 0..readable.len(), &mut hashing).map(|()| hashing.finish().0.sha256)
        };
        let Content::Pieces(pieces) = content else { return hash() };
        let mut starting = self.starting.lock().unwrap_or_else(PoisonError::into_inner);
        match starting.get_mut(pieces) {
            Some(Some(known)) => Ok(*known),
            Some(unknown) => Ok(*unknown.insert(hash()?)),
            None => {
                drop(starting);
                hash()
            }
        }
    }

    /// For each entry in order: a letter for its kind, its path, a zero, its hash or its text, and a zero.
    pub fn state(&self, state: &State) -> io::Result<Sha256> {
        let mut hashing = Hashing::new(io::sink());
        for (path, item) in state.0.iter().filter(|(path, _)| !self.skips(path)) {
            let (kind, value) = match item {
                Item::Folder => (b"d", Vec::new()),
                Item::Link(text) => (b"l", text.as_encoded_bytes().to_vec()),
                Item::File(content) => (b"f", self.file(content)?.0.to_vec()),
            };
            hashing.write_all(&[kind, path.as_os_str().as_encoded_bytes(), b"\0", &value, b"\0"].concat())?;
        }
        Ok(hashing.finish().0.sha256)
    }
}
