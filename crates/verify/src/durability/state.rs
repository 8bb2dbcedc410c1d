//! Builds a state from the record. A file is its starting bytes and a list of changes, laid over each chunk in turn.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{self, Write};
use std::ops::Range;
use std::path::PathBuf;

use scathe_evidence::durability::{Case, Name, Node, Op, Record, Spec, Torn, input};
use scathe_evidence::{At, EntryKind, Extent, Fingerprint, Folder, Hashing, Sha256, Tree};

use crate::mismatch::Result;

const CHUNK: u64 = 1 << 20;

/// What a path leads to.
#[derive(Clone, PartialEq)]
pub(super) enum StateEntry {
    Folder,
    Link(Vec<u8>),
    File(Fingerprint),
}

pub(super) type FolderState = BTreeMap<PathBuf, StateEntry>;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Change {
    /// A range of the file gets the bytes of `written` from some offset on.
    Bytes(Range<u64>, u64),
    /// The file gets this length.
    Length(u64),
    /// The file grows to this length, if it is shorter.
    AtLeast(u64),
}

pub(super) struct StateBuilder<'a> {
    folder: &'a Folder,
    spec: &'a Spec,
    pub record: Record,
    starting: Extent,
    written: Extent,
    /// What each node is, with its starting content.
    nodes: Vec<(EntryKind, Range<u64>)>,
    /// The last content of each file that was measured.
    measured: HashMap<Node, (Vec<Change>, Fingerprint)>,
}

/// The node that each name in each folder leads to.
type Names = BTreeMap<(Node, PathBuf), Node>;

impl<'a> StateBuilder<'a> {
    pub fn open(folder: &'a Folder, spec: &'a Spec) -> Result<Self> {
        let record = Record::read(folder)?;
        let open = |name| Result::Ok(Extent::of(folder.input(name)?).at(folder.path())?);
        // The first two are the writer's working folder and the folder under test.
        let mut nodes = vec![(EntryKind::Folder, 0..0); 2];
        nodes.extend(record.tree.entries().iter().map(|entry| (entry.kind.clone(), entry.span.clone())));
        for call in &record.calls {
            if let Op::Make { kind, .. } = &call.op {
                nodes.push((kind.clone(), 0..0));
            }
        }
        Ok(Self {
            folder,
            spec,
            record,
            starting: open(input::TARGET)?,
            written: open(input::WRITTEN)?,
            nodes,
            measured: HashMap::new(),
        })
    }

    /// The state after the first `at` calls, less what a case loses.
    pub fn build(&mut self, at: u32, case: Option<&Case>) -> Result<FolderState> {
        let mut names = self.starting_names();
        let mut changes = HashMap::<Node, Vec<Change>>::new();
        for (index, call) in (0..at).zip(&self.record.calls) {
            let torn = case.and_then(|case| case.torn.as_ref()).filter(|torn| torn.call == index);
            let is_dropped = case.is_some_and(|case| case.dropped.iter().any(|range| range.contains(&index)));
            if is_dropped && torn.is_none() {
                continue;
            }
            change_names(&mut names, &call.op);
            if let Op::Write { node, .. } | Op::Truncate { node, .. } = call.op {
                change_content(changes.entry(node).or_default(), &call.op, torn);
            }
        }
        self.list(&names, &changes)
    }

    fn starting_names(&self) -> Names {
        let tree = &self.record.tree;
        let nodes: HashMap<_, _> = tree.entries().iter().map(|entry| entry.path.as_path()).zip(2..).collect();
        let mut names = Names::from([((0, self.spec.target.as_path().into()), Record::TOP)]);
        for (path, &node) in &nodes {
            let folder = path.parent().and_then(|parent| nodes.get(parent)).unwrap_or(&Record::TOP);
            names.insert((*folder, path.file_name().unwrap_or_default().into()), node);
        }
        names
    }

    fn list(&mut self, names: &Names, changes: &HashMap<Node, Vec<Change>>) -> Result<FolderState> {
        let mut state = FolderState::new();
        let top = names.get(&(0, self.spec.target.as_path().into())).copied();
        let mut pending = Vec::from_iter(top.map(|top| (PathBuf::new(), top)));
        let mut visited = BTreeSet::new();
        while let Some((path, node)) = pending.pop() {
            let entry = match self.nodes[node as usize].0.clone() {
                // A lost rename can leave a folder with two names, or inside itself.
                EntryKind::Folder if !visited.insert(node) => continue,
                EntryKind::Folder => {
                    if path.iter().count() < Tree::MOST_DEPTH {
                        let inside = names.range((node, PathBuf::new())..(node + 1, PathBuf::new())).rev();
                        pending.extend(inside.map(|((_, name), &child)| (path.join(name), child)));
                    }
                    StateEntry::Folder
                }
                EntryKind::Link(text) => StateEntry::Link(text.as_bytes().into()),
                _ => StateEntry::File(self.measure(node, changes.get(&node).map_or(&[], Vec::as_slice))?),
            };
            let is_counted = !path.as_os_str().is_empty()
                && !self.spec.mapped.iter().any(|mapped| mapped.as_path() == path);
            if is_counted {
                state.insert(path, entry);
            }
        }
        Ok(state)
    }

    fn measure(&mut self, node: Node, changes: &[Change]) -> Result<Fingerprint> {
        if let Some((_, known)) = self.measured.get(&node).filter(|(known, _)| known == changes) {
            return Ok(*known);
        }
        let span = &self.nodes[node as usize].1;
        let mut len = span.end - span.start;
        for change in changes {
            len = match change {
                Change::Bytes(range, _) => len.max(range.end),
                Change::AtLeast(least) => len.max(*least),
                Change::Length(new) => *new,
            };
        }

        let mut hashing = Hashing::new(io::sink());
        for start in (0..len).step_by(CHUNK as usize) {
            let chunk = self.chunk(span, changes, start..len.min(start + CHUNK));
            chunk.and_then(|chunk| hashing.write_all(&chunk)).at(self.folder.path())?;
        }
        let (measured, _) = hashing.finish();
        self.measured.insert(node, (changes.into(), measured));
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
        Op::Make { at, node, .. } | Op::Link { at, node } => {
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
            if !kept.is_empty() {
                let from = from + (kept.start - offset);
                changes.push(Change::Bytes(kept, from));
            }
            if torn.is_some_and(|torn| torn.grew) {
                changes.push(Change::AtLeast(offset + len));
            }
        }
        Op::Truncate { len, .. } => changes.push(Change::Length(len)),
        _ => {}
    }
}

/// Hashes a state as the stored format lays down: for each path a letter, the path, and its link or its file's hash.
pub(super) fn digest(state: &FolderState) -> Sha256 {
    let mut bytes = Vec::new();
    for (path, entry) in state {
        let (letter, value) = match entry {
            StateEntry::Folder => (b'd', &[][..]),
            StateEntry::Link(text) => (b'l', &text[..]),
            StateEntry::File(content) => (b'f', &content.sha256.0[..]),
        };
        bytes.push(letter);
        bytes.extend(path.as_os_str().as_encoded_bytes().iter().chain(&[0]).chain(value).chain(&[0]));
    }
    Sha256::of(&bytes)
}
