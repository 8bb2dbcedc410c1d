//! Applies a record's calls to the starting folder, in memory.
//!
//! As in a real file system, files are kept apart from their names, since a power cut can lose either without the other.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::path::Path;

use scathe_evidence::durability::{Case, Name, Node, Op, Record, Torn};
use scathe_evidence::{EntryKind, Text, Tree};

use crate::content::{Content, Origin, Pieces};
use crate::state::{Item, State};

/// The writer's working folder, in which the folder under test lies.
const WORKING_FOLDER: Node = 0;

/// The disk while calls are applied to it.
#[derive(Clone)]
pub struct Disk {
    /// Each node's file, link or folder, at the node's number.
    items: Vec<Item>,
    /// The names in each folder.
    names: HashMap<Node, BTreeMap<OsString, Node>>,
    /// The name of the folder under test.
    top: OsString,
}

impl Disk {
    /// The starting folder, under the name `top` in the working folder.
    pub fn new(tree: &Tree, top: &Text) -> Self {
        let mut disk = Self { items: vec![Item::Folder; 2], names: HashMap::new(), top: top.0.clone() };
        disk.names.entry(WORKING_FOLDER).or_default().insert(top.0.clone(), Record::TOP);

        let mut folders = HashMap::new();
        for entry in tree.entries() {
            let node = disk.next_node();
            let path = entry.path.as_path();
            let folder = path.parent().and_then(|parent| folders.get(parent)).copied().unwrap_or(Record::TOP);
            disk.names.entry(folder).or_default().insert(path.file_name().unwrap_or_default().into(), node);
            disk.items.push(new_item(&entry.kind, Pieces::starting(&entry.span)));
            if entry.kind == EntryKind::Folder {
                folders.insert(path, node);
            }
        }
        disk
    }

    /// The state after all of a record's calls.
    pub fn after_all(&self, record: &Record) -> State {
        let mut disk = self.clone();
        for call in &record.calls {
            disk.apply(&call.op);
        }
        disk.state()
    }

    /// The state that a kill or a power cut leaves.
    pub fn after_case(&self, record: &Record, case: &Case) -> State {
        let mut disk = self.clone();
        for (index, call) in (0..case.at).zip(&record.calls) {
            if let Some(torn) = &case.torn
                && torn.call == index
            {
                disk.apply_torn(&call.op, torn);
            } else if !case.drops(index) {
                disk.apply(&call.op);
            } else if let Op::Make { kind, .. } = &call.op {
                // Only its name is lost. Later calls may still write to it, or give it another.
                disk.items.push(new_item(kind, Pieces::default()));
            }
        }
        disk.state()
    }

    /// Finds the node at a path that starts in the working folder.
    pub fn find(&self, path: &Path) -> Option<Node> {
        path.iter().try_fold(WORKING_FOLDER, |folder, name| self.names.get(&folder)?.get(name).copied())
    }

    /// The number that the next new node gets.
    pub fn next_node(&self) -> Node {
        self.items.len() as Node
    }

    /// The length of a file.
    pub fn len(&self, node: Node) -> u64 {
        match self.items.get(node as usize) {
            Some(Item::File(content)) => content.len(),
            _ => 0,
        }
    }

    /// Does what a call did.
    pub fn apply(&mut self, op: &Op) {
        match op {
            Op::Make { at, node, kind } => {
                self.items.push(new_item(kind, Pieces::default()));
                self.add_name(at, *node);
            }
            Op::Link { at, node } => self.add_name(at, *node),
            Op::Remove { at, node } => self.remove_name(at, *node),
            Op::Rename { from, to, node, replaced, exchanges, .. } => {
                self.remove_name(from, *node);
                self.add_name(to, *node);
                if *exchanges && let Some(other) = replaced {
                    self.add_name(from, *other);
                }
            }
            Op::Write { node, offset, len, from } => {
                if let Some(file) = self.file_mut(*node) {
                    file.write(*offset..offset + len, Origin::Written(*from));
                }
            }
            Op::Truncate { node, len } => {
                if let Some(file) = self.file_mut(*node) {
                    file.set_len(*len);
                }
            }
            Op::Sync { .. } | Op::SyncAll | Op::Close { .. } | Op::Print { .. } => {}
        }
    }

    fn apply_torn(&mut self, op: &Op, torn: &Torn) {
        let Op::Write { node, offset, len, from } = *op else { return self.apply(op) };
        let Some(file) = self.file_mut(node) else { return };
        // The plan may be a stranger's, so its range is held to the write's.
        let kept = torn.kept.start.clamp(offset, offset + len)..torn.kept.end.min(offset + len);
        file.write(kept.clone(), Origin::Written(from + kept.start - offset));
        if torn.grew {
            file.len = file.len.max(offset + len);
        }
    }

    fn add_name(&mut self, at: &Name, node: Node) {
        self.names.entry(at.folder).or_default().insert(at.name.0.clone(), node);
    }

    /// If an earlier call was lost, the name may belong to another node. Then it stays.
    fn remove_name(&mut self, at: &Name, node: Node) {
        if let Some(names) = self.names.get_mut(&at.folder)
            && names.get(&at.name.0) == Some(&node)
        {
            names.remove(&at.name.0);
        }
    }

    fn file_mut(&mut self, node: Node) -> Option<&mut Pieces> {
        match self.items.get_mut(node as usize) {
            Some(Item::File(Content::Pieces(pieces))) => Some(pieces),
            _ => None,
        }
    }

    /// What can be reached from the top of the folder under test.
    pub fn state(&self) -> State {
        let mut state = State::default();
        if let Some(top) = self.find(self.top.as_ref())
            && self.items.get(top as usize) == Some(&Item::Folder)
        {
            self.list(top, "".as_ref(), &mut HashSet::from([top]), &mut state);
        }
        state
    }

    fn list(&self, folder: Node, path: &Path, listed: &mut HashSet<Node>, state: &mut State) {
        if path.components().count() == Tree::MOST_DEPTH {
            return;
        }
        for (name, &node) in self.names.get(&folder).into_iter().flatten() {
            let Some(item) = self.items.get(node as usize) else { continue };
            // Renames that arrive out of order can give a folder two names. It keeps the first.
            if *item == Item::Folder && !listed.insert(node) {
                continue;
            }
            state.0.insert(path.join(name), item.clone());
            if *item == Item::Folder {
                self.list(node, &path.join(name), listed, state);
            }
        }
    }
}

fn new_item(kind: &EntryKind, content: Pieces) -> Item {
    match kind {
        EntryKind::Folder => Item::Folder,
        EntryKind::Link(text) => Item::Link(text.0.clone()),
        EntryKind::File | EntryKind::Program => Item::File(Content::Pieces(content)),
    }
}
