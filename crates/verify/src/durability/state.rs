//! Builds a state from the record. A file is its starting bytes and a list of changes, laid over each chunk in turn.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{self, Write};
use std::ops::Range;
use std::path::PathBuf;

use scathe_evidence::durability::{Case, Name, Node, Op, Record, Spec, input};
use scathe_evidence::{At, EntryKind, Extent, Fingerprint, Folder, Hashing, Sha256, Tree};

use crate::mismatch::Result;

const CHUNK: u64 = 1 << 20;

/// What a path leads to.
#[derive(Clone, PartialEq)]
pub(super) enum Entry {
    Folder,
    Link(Vec<u8>),
    File(Fingerprint),
}

pub(super) type State = BTreeMap<PathBuf, Entry>;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Change {
    /// These offsets get the bytes from this one on, in `written`.
    Bytes(Range<u64>, u64),
    Length(u64),
    AtLeast(u64),
}

pub(super) struct Builder<'a> {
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

type Names = BTreeMap<(Node, PathBuf), Node>;

impl<'a> Builder<'a> {
    pub fn open(folder: &'a Folder, spec: &'a Spec) -> Result<Self> {
        let record = Record::read(folder)?;
        let open = |name| Result::Ok(Extent::of(folder.input(name)?).at(folder.path())?);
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
    pub fn build(&mut self, at: u32, case: Option<&Case>) -> Result<State> {
        let mut names = self.starting_names();
        let mut changes = HashMap::<Node, Vec<Change>>::new();
        let key = |name: &Name| (name.folder, name.name.as_path().to_owned());
        for (index, call) in (0..at).zip(&self.record.calls) {
            let torn = case.and_then(|case| case.torn.as_ref()).filter(|torn| torn.call == index);
            if torn.is_none()
                && case.is_some_and(|case| case.dropped.iter().any(|range| range.contains(&index)))
            {
                continue;
            }
            let mut unname = |name: &Name, node| {
                if names.get(&key(name)) == Some(node) {
                    names.remove(&key(name));
                }
            };
            match &call.op {
                Op::Make { at, node, .. } | Op::Link { at, node } => _ = names.insert(key(at), *node),
                Op::Remove { at, node } => unname(at, node),
                Op::Rename { from, to, node, replaced, exchanges, .. } => {
                    unname(from, node);
                    names.insert(key(to), *node);
                    names.extend(replaced.filter(|_| *exchanges).map(|other| (key(from), other)));
                }
                &Op::Write { node, offset, len, from } => {
                    let kept = torn.map_or(offset..offset + len, |torn| torn.kept.clone());
                    let of_file = changes.entry(node).or_default();
                    of_file.extend(
                        (!kept.is_empty()).then(|| Change::Bytes(kept.clone(), from + (kept.start - offset))),
                    );
                    of_file.extend(torn.filter(|torn| torn.grew).map(|_| Change::AtLeast(offset + len)));
                }
                &Op::Truncate { node, len } => changes.entry(node).or_default().push(Change::Length(len)),
                _ => {}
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

    fn list(&mut self, names: &Names, changes: &HashMap<Node, Vec<Change>>) -> Result<State> {
        let mut state = State::new();
        let top = names.get(&(0, self.spec.target.as_path().into())).copied();
        let mut pending = Vec::from_iter(top.map(|top| (PathBuf::new(), top)));
        let mut visited = BTreeSet::new();
        while let Some((path, node)) = pending.pop() {
            let entry = match self.nodes[node as usize].0.clone() {
                EntryKind::Folder if !visited.insert(node) => continue,
                EntryKind::Folder => {
                    let inside = names.range((node, PathBuf::new())..(node + 1, PathBuf::new())).rev();
                    let inside = inside.filter(|_| path.iter().count() < Tree::MOST_DEPTH);
                    pending.extend(inside.map(|((_, name), &child)| (path.join(name), child)));
                    Entry::Folder
                }
                EntryKind::Link(text) => Entry::Link(text.as_bytes().into()),
                _ => Entry::File(self.measure(node, changes.get(&node).map_or(&[], Vec::as_slice))?),
            };
            let is_counted = !path.as_os_str().is_empty()
                && !self.spec.mapped.iter().any(|mapped| mapped.as_path() == path);
            state.extend(is_counted.then_some((path, entry)));
        }
        Ok(state)
    }

    fn measure(&mut self, node: Node, changes: &[Change]) -> Result<Fingerprint> {
        if let Some((_, known)) = self.measured.get(&node).filter(|(known, _)| known == changes) {
            return Ok(*known);
        }
        let span = &self.nodes[node as usize].1;
        let len = changes.iter().fold(span.end - span.start, |len, change| match change {
            Change::Bytes(range, _) => len.max(range.end),
            Change::AtLeast(least) => len.max(*least),
            Change::Length(new) => *new,
        });
        let mut hashing = Hashing::new(io::sink());
        for start in (0..len).step_by(CHUNK as usize) {
            let chunk = self.chunk(span, changes, start..len.min(start + CHUNK));
            chunk.and_then(|chunk| hashing.write_all(&chunk)).at(self.folder.path())?;
        }
        let (measured, _) = hashing.finish();
        self.measured.insert(node, (changes.into(), measured));
        Ok(measured)
    }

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

pub(super) fn digest(state: &State) -> Sha256 {
    let mut bytes = Vec::new();
    for (path, entry) in state {
        let (letter, value) = match entry {
            Entry::Folder => (b'd', &[][..]),
            Entry::Link(text) => (b'l', &text[..]),
            Entry::File(content) => (b'f', &content.sha256.0[..]),
        };
        bytes.push(letter);
        bytes.extend(path.as_os_str().as_encoded_bytes().iter().chain(&[0]).chain(value).chain(&[0]));
    }
    Sha256::of(&bytes)
}
