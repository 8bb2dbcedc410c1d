//! Builds a state from the record. A file is its starting bytes and a list of changes, laid over each chunk in turn.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{self, Write};
use std::ops::Range;
use std::path::PathBuf;

use scathe_evidence::durability::{Call, Case, Name, Node, Op, Record, Spec, Torn, input};
use scathe_evidence::{At, EntryKind, Extent, Fingerprint, Folder, Hashing, Sha256, Tree};

use crate::mismatch::Result;

const CHUNK: u64 = 1 << 20;

/// What a path leads to, with its mode where that counts.
#[derive(Clone, PartialEq)]
pub(crate) enum StateEntry {
    Folder(Option<u32>),
    Link(Vec<u8>),
    File(Fingerprint, Option<u32>),
}

pub(crate) type FolderState = BTreeMap<PathBuf, StateEntry>;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Change {
    /// A range of the file gets the bytes of `written` from some offset on.
    Bytes(Range<u64>, u64),
    Zeros(Range<u64>),
    /// The file gets this length.
    Length(u64),
    /// The file grows to this length, if it is shorter.
    AtLeast(u64),
}

/// A file, folder or link.
#[derive(Clone)]
struct Inode {
    kind: EntryKind,
    mode: u32,
    /// Where its starting content lies.
    span: Range<u64>,
    changes: Vec<Change>,
}

/// The node that each name in each folder leads to.
type Names = BTreeMap<(Node, PathBuf), Node>;

/// All nodes and names at one moment.
#[derive(Clone)]
pub(crate) struct Disk {
    nodes: Vec<Inode>,
    names: Names,
}

pub(super) struct StateBuilder<'a> {
    folder: &'a Folder,
    spec: &'a Spec,
    counts_modes: bool,
    starting: Extent,
    written: Extent,
    /// The last content of each file that was measured.
    measured: HashMap<Node, (Vec<Change>, Fingerprint)>,
}

impl Inode {
    fn len(&self) -> u64 {
        self.changes.iter().fold(self.span.end - self.span.start, |len, change| match change {
            Change::Bytes(range, _) => len.max(range.end),
            Change::Zeros(_) => len,
            Change::AtLeast(least) => len.max(*least),
            Change::Length(new) => *new,
        })
    }
}

impl Disk {
    pub(super) fn starting(tree: &Tree, spec: &Spec) -> Self {
        // The first two are the writer's working folder and the folder under test.
        let tops = [tree.top(), tree.top()];
        let nodes = tops.iter().chain(tree.entries()).map(|entry| Inode {
            kind: entry.kind.clone(),
            mode: entry.mode(),
            span: entry.span.clone(),
            changes: Vec::new(),
        });
        let numbers: HashMap<_, _> =
            tree.entries().iter().map(|entry| entry.path.as_path()).zip(2..).collect();
        let mut names = Names::from([((0, spec.target.as_path().into()), Record::TOP)]);
        for entry in tree.entries() {
            let path = entry.path.as_path();
            let folder = path.parent().and_then(|parent| numbers.get(parent)).unwrap_or(&Record::TOP);
            let first_name = entry.same_as.as_ref().map_or(path, |first| first.as_path());
            names.insert((*folder, path.file_name().unwrap_or_default().into()), numbers[first_name]);
        }
        Self { nodes: nodes.collect(), names }
    }

    /// The disk after the first `at` calls, less what a case loses.
    pub(super) fn after(&self, calls: &[Call], at: u32, case: Option<&Case>) -> Self {
        let mut disk = self.clone();
        for (index, Call { op, .. }) in (0..at).zip(calls) {
            if let Op::Make { kind, mode, .. } = op {
                let mode = mode.unwrap_or(kind.usual_mode()) & scathe_evidence::MODE_BITS;
                disk.nodes.push(Inode { kind: kind.clone(), mode, span: 0..0, changes: Vec::new() });
            }
            let torn = case.and_then(|case| case.torn.as_ref()).filter(|torn| torn.call == index);
            let dropping = case.filter(|case| case.dropped.iter().any(|range| range.contains(&index)));
            match (op, torn, dropping) {
                (&Op::Write { node, offset, len, .. }, None, Some(case)) if case.zeros => {
                    disk.nodes[node as usize].changes.push(Change::AtLeast(offset + len));
                }
                (_, None, Some(_)) => {}
                (Op::Rename { from, to, node, exchanges, .. }, Some(_), _) => {
                    if *exchanges {
                        take_name(&mut disk.names, from, *node);
                    }
                    disk.names.insert(key(to), *node);
                }
                (&Op::SetMode { node, mode }, ..) => disk.nodes[node as usize].mode = mode,
                _ => match op.changed_file() {
                    Some(node) => change_content(&mut disk.nodes[node as usize].changes, op, torn),
                    None => change_names(&mut disk.names, op),
                },
            }
        }
        disk
    }

    pub(super) fn len(&self, node: Node) -> u64 {
        self.nodes.get(node as usize).map_or(0, Inode::len)
    }

    pub(super) fn folders(&self) -> impl Iterator<Item = Node> {
        (0..).zip(&self.nodes).filter(|(_, inode)| inode.kind == EntryKind::Folder).map(|(node, _)| node)
    }
}

impl<'a> StateBuilder<'a> {
    pub fn open(folder: &'a Folder, spec: &'a Spec, counts_modes: bool) -> Result<Self> {
        let open = |name| Result::Ok(Extent::of(folder.input(name)?).at(folder.path())?);
        Ok(Self {
            folder,
            spec,
            counts_modes,
            starting: open(input::TARGET)?,
            written: open(input::WRITTEN)?,
            measured: HashMap::new(),
        })
    }

    pub fn list(&mut self, disk: &Disk) -> Result<FolderState> {
        let mut state = FolderState::new();
        let top = disk.names.get(&(0, self.spec.target.as_path().into())).copied();
        let top = top.filter(|&top| disk.nodes[top as usize].kind == EntryKind::Folder);
        let mut pending = Vec::from_iter(top.map(|top| (PathBuf::new(), top)));
        let mut visited = BTreeSet::new();
        while let Some((path, node)) = pending.pop() {
            let inode = &disk.nodes[node as usize];
            let mode = self.counts_modes.then_some(inode.mode);
            let entry = match &inode.kind {
                // A lost rename can leave a folder with two names, or inside itself.
                EntryKind::Folder if !visited.insert(node) => continue,
                EntryKind::Folder => {
                    if path.iter().count() < Tree::MOST_DEPTH {
                        let inside =
                            disk.names.range((node, PathBuf::new())..(node + 1, PathBuf::new())).rev();
                        pending.extend(inside.map(|((_, name), &child)| (path.join(name), child)));
                    }
                    StateEntry::Folder(mode)
                }
                EntryKind::Link(text) => StateEntry::Link(text.as_bytes().into()),
                _ => StateEntry::File(self.measure(node, inode)?, mode),
            };
            // The folder itself is listed only for its mode.
            let is_counted = (self.counts_modes || !path.as_os_str().is_empty())
                && !self.spec.mapped.iter().any(|mapped| mapped.as_path() == path);
            if is_counted {
                state.insert(path, entry);
            }
        }
        Ok(state)
    }

    fn measure(&mut self, node: Node, inode: &Inode) -> Result<Fingerprint> {
        if let Some((_, known)) = self.measured.get(&node).filter(|(known, _)| *known == inode.changes) {
            return Ok(*known);
        }
        let len = inode.len();
        let mut hashing = Hashing::new(io::sink());
        for start in (0..len).step_by(CHUNK as usize) {
            let chunk = self.chunk(&inode.span, &inode.changes, start..len.min(start + CHUNK));
            chunk.and_then(|chunk| hashing.write_all(&chunk)).at(self.folder.path())?;
        }
        let (measured, _) = hashing.finish();
        self.measured.insert(node, (inode.changes.clone(), measured));
        Ok(measured)
    }

    /// Returns a range of a file whose starting content lies at `span`, with all its changes made.
    fn chunk(&self, span: &Range<u64>, changes: &[Change], range: Range<u64>) -> io::Result<Vec<u8>> {
        let first = span.end.min(span.start + range.start);
        let mut bytes = self.starting.read(first, span.end.min(span.start + range.end) - first)?;
        bytes.resize((range.end - range.start) as usize, 0);
        let place = |offset: u64| (offset.clamp(range.start, range.end) - range.start) as usize;
        for change in changes {
            match change {
                Change::Bytes(to, from) if to.start < range.end && to.end > range.start => {
                    let part = &mut bytes[place(to.start)..place(to.end)];
                    part.copy_from_slice(
                        &self.written.read(from + range.start.saturating_sub(to.start), part.len() as u64)?,
                    );
                }
                Change::Zeros(zeros) => bytes[place(zeros.start)..place(zeros.end)].fill(0),
                Change::Length(len) => bytes[place(*len)..].fill(0),
                _ => {}
            }
        }
        Ok(bytes)
    }
}

fn key(name: &Name) -> (Node, PathBuf) {
    (name.folder, name.name.as_path().to_owned())
}

fn change_names(names: &mut Names, op: &Op) {
    match op {
        Op::Make { at: Some(at), node, .. } | Op::Link { at, node } => {
            names.insert(key(at), *node);
        }
        Op::Remove { at, node } => take_name(names, at, *node),
        Op::Rename { from, to, node, replaced, exchanges, .. } => {
            take_name(names, from, *node);
            names.insert(key(to), *node);
            if *exchanges && let Some(other) = *replaced {
                names.insert(key(from), other);
            }
        }
        _ => {}
    }
}

/// If an earlier call was lost, the name may belong to another node, which keeps it.
fn take_name(names: &mut Names, name: &Name, node: Node) {
    if names.get(&key(name)) == Some(&node) {
        names.remove(&key(name));
    }
}

fn change_content(changes: &mut Vec<Change>, op: &Op, torn: Option<&Torn>) {
    match *op {
        Op::Write { offset, len, from, .. } => {
            let kept = torn.map_or(offset..offset + len, |torn| torn.kept.clone());
            let gap = torn.and_then(|torn| torn.gap.clone()).unwrap_or(kept.end..kept.end);
            for part in [kept.start..gap.start, gap.end..kept.end].into_iter().filter(|part| !part.is_empty())
            {
                let from = from + (part.start - offset);
                changes.push(Change::Bytes(part, from));
            }
            if torn.is_some_and(|torn| torn.grew) {
                changes.push(Change::AtLeast(offset + len));
            }
        }
        Op::Zero { offset, len, .. } => changes.push(Change::Zeros(offset..offset + len)),
        Op::Truncate { len, .. } => changes.push(Change::Length(len)),
        _ => {}
    }
}

/// Hashes a state as the stored format lays down: for each path a letter, the path, its link or its file's hash, and
/// its mode.
pub(super) fn digest(state: &FolderState) -> Sha256 {
    let mut bytes = Vec::new();
    for (path, entry) in state {
        let (letter, value, mode) = match entry {
            StateEntry::Folder(mode) => (b'd', &[][..], *mode),
            StateEntry::Link(text) => (b'l', &text[..], None),
            StateEntry::File(content, mode) => (b'f', &content.sha256.0[..], *mode),
        };
        bytes.push(letter);
        bytes.extend(path.as_os_str().as_encoded_bytes().iter().chain(&[0]).chain(value).chain(&[0]));
        bytes.extend(mode.map(|mode| format!("{mode:03o}")).unwrap_or_default().bytes());
    }
    Sha256::of(&bytes)
}
