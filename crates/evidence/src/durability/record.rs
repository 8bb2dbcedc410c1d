//! The writer's calls, by what each did to which file.

use serde::{Deserialize, Serialize};

use super::input;
use crate::{EntryKind, Folder, Result, Text, Tree};

/// A file or folder, whatever its names. 0 is the writer's working folder and 1 the folder under test, which lies
/// in it. The starting entries follow in their order, and then each one that the writer made.
pub type Node = u32;

/// A name in a folder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Name {
    /// The folder.
    pub folder: Node,
    /// The name.
    pub name: Text,
}

/// One call that succeeded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    /// The path that it was about at the time, for people. It starts with `../` outside the folder under test.
    pub path: Text,
    /// What it did.
    pub op: Op,
}

/// What a call did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[expect(missing_docs, reason = "each variant's line names its fields")]
pub enum Op {
    /// It made the empty `node`, of some `kind`, `at` a name.
    Make { at: Name, node: Node, kind: EntryKind },
    /// It gave `node` a further name.
    Link { at: Name, node: Node },
    /// It took a name from `node`.
    Remove { at: Name, node: Node },
    /// It moved `node` to a name whose path is `path`. That was the name of `replaced`, which with `exchanges`
    /// gets the other one.
    Rename { from: Name, to: Name, path: Text, node: Node, replaced: Option<Node>, exchanges: bool },
    /// It wrote `len` bytes at `offset`. They start at `from` in the input `written`.
    Write { node: Node, offset: u64, len: u64, from: u64 },
    /// It set the length of a file.
    Truncate { node: Node, len: u64 },
    /// It synced a file or a folder.
    Sync { node: Node },
    /// It synced the whole disk.
    SyncAll,
    /// It closed a file that it had written to.
    Close { node: Node },
    /// It printed the end of a line, or of several. `lines` is their number so far.
    Print { lines: u64 },
}

/// A starting folder, and what the writer did to it.
#[derive(Debug)]
pub struct Record {
    /// The starting folder.
    pub tree: Tree,
    /// The calls, in order.
    pub calls: Vec<Call>,
}

impl Record {
    /// The node of the folder under test.
    pub const TOP: Node = 1;
    /// The most calls in a record.
    pub const MOST_CALLS: usize = 50_000;
    /// The most bytes that its writes may have together.
    pub const MOST_WRITTEN: u64 = 1 << 30;
    /// The longest that a file may become.
    pub const LONGEST_FILE: u64 = 64 << 30;

    /// Refuses a record that names what it does not have.
    pub fn read(folder: &Folder) -> Result<Self> {
        let name = format!("inputs/{}", input::CALLS);
        folder.input(input::CALLS)?;
        let calls = folder.lines(&name, "calls")?.take(Self::MOST_CALLS + 1).collect::<Result<_>>()?;
        let record = Self { tree: Tree::read(folder, input::FILES, input::TARGET)?, calls };
        let written = folder.plan().inputs.get(input::WRITTEN).map_or(0, |input| input.bytes);
        match record.first_flaw(written) {
            Some(index) => {
                Err(folder.invalid(&name, format!("has a call that cannot have been made, number {index}")))
            }
            None => Ok(record),
        }
    }

    /// The node that the writer made first.
    pub fn first_new_node(&self) -> Node {
        Self::TOP + 1 + self.tree.entries().len() as Node
    }

    /// Returns the index of the first call that cannot have been made. `written` is the length of all writes.
    fn first_flaw(&self, written: u64) -> Option<usize> {
        let mut nodes = self.first_new_node();
        for (index, call) in self.calls.iter().enumerate() {
            if index == Self::MOST_CALLS || !call.op.is_possible(nodes, written) {
                return Some(index);
            }
            if matches!(call.op, Op::Make { .. }) {
                nodes += 1;
            }
        }
        None
    }
}

impl Op {
    /// Whether it names only what exists, when there are this many nodes and written bytes.
    fn is_possible(&self, nodes: Node, written: u64) -> bool {
        let is_name = |at: &Name| at.folder < nodes && at.name.is_file_name();
        match self {
            Self::Make { at, node, .. } => is_name(at) && *node == nodes,
            Self::Link { at, node } | Self::Remove { at, node } => is_name(at) && *node < nodes,
            Self::Rename { from, to, node, replaced, .. } => {
                is_name(from) && is_name(to) && *node < nodes && replaced.is_none_or(|other| other < nodes)
            }
            Self::Write { node, offset, len, from } => {
                *node < nodes
                    && from.saturating_add(*len) <= written
                    && offset.saturating_add(*len) <= Record::LONGEST_FILE
            }
            Self::Truncate { node, len } => *node < nodes && *len <= Record::LONGEST_FILE,
            Self::Sync { node } | Self::Close { node } => *node < nodes,
            Self::SyncAll | Self::Print { .. } => true,
        }
    }

    /// The file whose content it changes.
    pub fn changed_file(&self) -> Option<Node> {
        match *self {
            Self::Write { node, .. } | Self::Truncate { node, .. } => Some(node),
            _ => None,
        }
    }

    /// Whether it changes the names in a folder.
    pub fn changes_names(&self) -> bool {
        matches!(self, Self::Make { .. } | Self::Link { .. } | Self::Remove { .. } | Self::Rename { .. })
    }
}
