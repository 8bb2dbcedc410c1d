//! Applies a record's calls to the starting folder, in memory.
//!
//! As in a real file system, files are kept apart from their names, since a power cut can lose either without the other.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::ops::Range;
use std::path::Path;

use scathe_evidence::durability::{Call, Case, Name, Node, Op, Record, Torn};
use scathe_evidence::{Entry, EntryKind, Text, Tree};

use crate::content::{Origin, Pieces};
use crate::state::{Item, Kind, State, Time};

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
    /// How many calls there have been.
    clock: u32,
}

impl Disk {
    /// The starting folder, under the name `top` in the working folder.
    pub fn new(tree: &Tree, top: &Text) -> Self {
        let mut disk = Self { items: Vec::new(), names: HashMap::new(), top: top.0.clone(), clock: 0 };
        disk.add_starting(&tree.top());
        disk.add_starting(&tree.top());
        disk.names.entry(WORKING_FOLDER).or_default().insert(top.0.clone(), Record::TOP);

        let mut nodes = HashMap::new();
        for entry in tree.entries() {
            let path = entry.path.as_path();
            let own = disk.add_starting(entry);
            let node =
                entry.same_as.as_ref().and_then(|first| nodes.get(first.as_path())).copied().unwrap_or(own);
            let folder = path.parent().and_then(|parent| nodes.get(parent)).copied().unwrap_or(Record::TOP);
            disk.names.entry(folder).or_default().insert(path.file_name().unwrap_or_default().into(), node);
            nodes.insert(path, node);
        }
        disk
    }

    fn add_starting(&mut self, entry: &Entry) -> Node {
        self.add(
            new_kind(&entry.kind, Pieces::starting(&entry.span)),
            entry.mode(),
            Time::Starting(entry.time_rank),
        )
    }

    fn add(&mut self, kind: Kind, mode: u32, time: Time) -> Node {
        let node = self.next_node();
        self.items.push(Item { node, kind, mode: mode & scathe_evidence::MODE_BITS, time });
        node
    }

    /// The disk after some calls.
    pub fn after(&self, calls: &[Call]) -> Self {
        let mut disk = self.clone();
        for call in calls {
            disk.apply(&call.op);
        }
        disk
    }

    /// The disk that a kill or a power cut leaves.
    pub fn after_case(&self, calls: &[Call], case: &Case) -> Self {
        let mut disk = self.clone();
        for (index, call) in (0..case.at).zip(calls) {
            if let Some(Torn { kept, gap, grew, .. }) = case.torn.as_ref().filter(|torn| torn.call == index) {
                let gap = gap.clone().unwrap_or(kept.end..kept.end);
                disk.apply_in_part(&call.op, &[kept.start..gap.start, gap.end..kept.end], *grew);
                if let Op::Rename { ref from, ref to, node, exchanges, .. } = call.op {
                    if exchanges {
                        disk.remove_name(from, node);
                    }
                    disk.add_name(to, node);
                }
            } else if case.drops(index) {
                disk.apply_in_part(&call.op, &[], case.zeros);
            } else {
                disk.apply(&call.op);
            }
        }
        disk
    }

    /// The number that the next new node gets.
    pub fn next_node(&self) -> Node {
        self.items.len() as Node
    }

    /// The length of a file.
    pub fn len(&self, node: Node) -> u64 {
        self.items.get(node as usize).and_then(Item::content).map_or(0, |content| content.len)
    }

    pub fn is_folder(&self, node: Node) -> bool {
        self.items.get(node as usize).is_some_and(|item| item.kind == Kind::Folder)
    }

    /// Does what a call did.
    pub fn apply(&mut self, op: &Op) {
        self.clock += 1;
        match *op {
            Op::Make { ref at, node, ref kind, mode } => {
                self.make(kind, mode);
                at.iter().for_each(|at| self.add_name(at, node));
            }
            Op::Link { ref at, node } => self.add_name(at, node),
            Op::Remove { ref at, node } => self.remove_name(at, node),
            Op::Rename { ref from, ref to, node, replaced, exchanges, .. } => {
                self.remove_name(from, node);
                self.add_name(to, node);
                if exchanges && let Some(other) = replaced {
                    self.add_name(from, other);
                }
            }
            Op::Write { node, offset, len, from, .. } => {
                self.change(node, |file| file.write(offset..offset + len, Origin::Written(from)));
            }
            Op::Zero { node, offset, len } => self.change(node, |file| file.zero(offset..offset + len)),
            Op::Truncate { node, len } => self.change(node, |file| file.set_len(len)),
            Op::SetMode { node, mode } => {
                self.items.get_mut(node as usize).into_iter().for_each(|item| item.mode = mode)
            }
            Op::SetTime { node, nanoseconds } => {
                let time = nanoseconds.map_or(Time::Touched(self.clock), Time::Fixed);
                self.items.get_mut(node as usize).into_iter().for_each(|item| item.time = time);
            }
            Op::Sync { .. } | Op::SyncAll | Op::Close { .. } | Op::Print { .. } | Op::Exit => {}
        }
    }

    /// Does what is left of a call that was lost. Of a write, the bytes at the offsets in `kept` arrive, and if it
    /// `grew` the file, so does its length.
    pub fn apply_in_part(&mut self, op: &Op, kept: &[Range<u64>], grew: bool) {
        self.clock += 1;
        match *op {
            // Only its name is lost. Later calls may still write to it, or give it another.
            Op::Make { ref kind, mode, .. } => self.make(kind, mode),
            Op::Write { node, offset, len, from, .. } if grew || !kept.is_empty() => {
                self.change(node, |file| {
                    for part in kept {
                        // The plan may be a stranger's, so its range is held to the write's.
                        let part = part.start.clamp(offset, offset + len)..part.end.min(offset + len);
                        file.write(part.clone(), Origin::Written(from + part.start - offset));
                    }
                    if grew {
                        file.len = file.len.max(offset + len);
                    }
                })
            }
            _ => {}
        }
    }

    fn make(&mut self, kind: &EntryKind, mode: Option<u32>) {
        self.add(
            new_kind(kind, Pieces::default()),
            mode.unwrap_or(kind.usual_mode()),
            Time::Changed(self.clock),
        );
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

    fn change(&mut self, node: Node, change: impl FnOnce(&mut Pieces)) {
        if let Some(Item { kind: Kind::File(content), time, .. }) = self.items.get_mut(node as usize) {
            change(content);
            *time = Time::Changed(self.clock);
        }
    }

    /// What can be reached from the top of the folder under test.
    pub fn state(&self) -> State {
        let mut state = State::default();
        if let Some(&top) = self.names.get(&WORKING_FOLDER).and_then(|names| names.get(&self.top))
            && self.is_folder(top)
        {
            self.list(top, "".as_ref(), &mut HashSet::new(), &mut state);
        }
        state
    }

    fn list(&self, node: Node, path: &Path, listed: &mut HashSet<Node>, state: &mut State) {
        let Some(item) = self.items.get(node as usize) else { return };
        // Renames that arrive out of order can give a folder two names. It keeps the first.
        if item.kind == Kind::Folder && !listed.insert(node) {
            return;
        }
        state.0.insert(path.into(), item.clone());
        if item.kind == Kind::Folder && path.components().count() < Tree::MOST_DEPTH {
            for (name, &inside) in self.names.get(&node).into_iter().flatten() {
                self.list(inside, &path.join(name), listed, state);
            }
        }
    }
}

fn new_kind(kind: &EntryKind, content: Pieces) -> Kind {
    match kind {
        EntryKind::Folder => Kind::Folder,
        EntryKind::Link(text) => Kind::Link(text.0.clone()),
        EntryKind::File | EntryKind::Program => Kind::File(content),
    }
}
