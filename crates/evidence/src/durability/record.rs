//! The writer's calls, by what each did to which file.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Case, StepKind, input};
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
    /// It made the empty `node`, of some `kind` and `mode`, `at` a name or with none. A link's text begins with `{}/`
    /// in place of the absolute path of the folder under test.
    Make {
        at: Option<Name>,
        node: Node,
        kind: EntryKind,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        mode: Option<u32>,
    },
    /// It gave `node` a further name.
    Link { at: Name, node: Node },
    /// It took a name from `node`.
    Remove { at: Name, node: Node },
    /// It moved `node` to a name whose path is `path`. That was the name of `replaced`, which with `exchanges`
    /// gets the other one.
    Rename { from: Name, to: Name, path: Text, node: Node, replaced: Option<Node>, exchanges: bool },
    /// It wrote `len` bytes at `offset`. They start at `from` in the input `written`. It may have synced
    /// them too, with a `flush`. If `mapped`, they are pages that were found changed in a shared map.
    Write {
        node: Node,
        offset: u64,
        len: u64,
        from: u64,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        flush: Option<Flush>,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        mapped: bool,
    },
    /// It turned `len` bytes at `offset` to zeros, as by punching a hole.
    Zero { node: Node, offset: u64, len: u64 },
    /// It set the length of a file.
    Truncate { node: Node, len: u64 },
    /// It set the permissions of a file or a folder.
    SetMode { node: Node, mode: u32 },
    /// It set a time of modification, to so many `nanoseconds` since 1970, or else to the present.
    SetTime { node: Node, nanoseconds: Option<i64> },
    /// It synced a file or a folder. With a `range`, the writes outside that are not covered.
    Sync {
        node: Node,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        flush: Flush,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        range: Option<Range<u64>>,
    },
    /// It synced the whole disk.
    SyncAll,
    /// It closed a file that it had written to.
    Close { node: Node },
    /// It printed the end of a line, or of several. `lines` is their number so far.
    Print {
        lines: u64,
        /// Whether it has sent its server a request since the line before, and got a reply.
        #[serde(default, skip_serializing_if = "crate::is_default")]
        answered: bool,
    },
    /// It exited, and left children or a server that went on.
    Exit,
}

/// What a sync waits for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Flush {
    /// A file's bytes and length, as `fdatasync` does.
    Data,
    /// Its mode and times too, as `fsync` does.
    #[default]
    All,
}

/// What the reader, or the server that it asks, did to a state as it opened it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recovery {
    /// The case that left that state.
    pub first: Case,
    /// The calls. The nodes that they make are numbered on from those that were made before that case.
    pub calls: Vec<Call>,
    /// Whether the writer was only killed, so that the reader still saw the calls that `first` drops. They are lost
    /// when the power is cut after the recovery, which has not synced them.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub saw_dropped: bool,
}

/// A starting folder, and what the writer did to it.
#[derive(Debug)]
pub struct Record {
    /// The starting folder.
    pub tree: Tree,
    /// The calls, in order.
    pub calls: Vec<Call>,
    /// The recoveries that cases crash.
    pub recoveries: Vec<Recovery>,
}

impl Record {
    /// The node of the folder under test.
    pub const TOP: Node = 1;
    /// The most calls in a record.
    pub const MOST_CALLS: usize = 50_000;
    /// The most recoveries in a record.
    pub const MOST_RECOVERIES: usize = 16;
    /// The most bytes that its writes may have together.
    pub const MOST_WRITTEN: u64 = 1 << 30;
    /// The longest that a file may become.
    pub const LONGEST_FILE: u64 = 64 << 30;

    /// Refuses a record that names what it does not have.
    pub fn read(folder: &Folder) -> Result<Self> {
        let name = format!("inputs/{}", input::CALLS);
        folder.input(input::CALLS)?;
        let calls = folder.lines(&name, "calls")?.take(Self::MOST_CALLS + 1).collect::<Result<_>>()?;
        let tree = Tree::read(folder, input::FILES, input::TARGET)?;
        let mut record = Self { tree, calls, recoveries: Vec::new() };
        let written = folder.plan().inputs.get(input::WRITTEN).map_or(0, |input| input.bytes);
        if let Some(index) = first_flaw(&record.calls, record.first_new_node(), written) {
            return Err(
                folder.invalid(&name, format!("has a call that cannot have been made, number {index}"))
            );
        }

        if folder.plan().inputs.contains_key(input::RECOVERIES) {
            let name = format!("inputs/{}", input::RECOVERIES);
            for recovery in folder.lines::<Recovery>(&name, "recoveries")?.take(Self::MOST_RECOVERIES) {
                let recovery = recovery?;
                if !record.may_have(&recovery, written) {
                    return Err(folder.invalid(&name, "has a recovery that cannot have happened"));
                }
                record.recoveries.push(recovery);
            }
        }
        Ok(record)
    }

    /// The node that the writer made first.
    pub fn first_new_node(&self) -> Node {
        Self::TOP + 1 + self.tree.entries().len() as Node
    }

    /// Returns the recovery that a case strikes, if it is a second crash.
    pub fn recovery_of(&self, case: &Case) -> Option<&Recovery> {
        self.recoveries.get(case.recovery? as usize)
    }

    /// Returns the calls that a case's indices count in.
    pub fn calls_of(&self, case: &Case) -> &[Call] {
        self.recovery_of(case).map_or(&self.calls, |recovery| &recovery.calls)
    }

    /// Returns the case of the crash that struck the writer: the case itself, unless it is a second crash.
    pub fn first_crash<'a>(&'a self, case: &'a Case) -> &'a Case {
        self.recovery_of(case).map_or(case, |recovery| &recovery.first)
    }

    fn may_have(&self, Recovery { first, calls, .. }: &Recovery, written: u64) -> bool {
        let Some(before) = self.calls.get(..first.at as usize) else { return false };
        let made = before.iter().filter(|call| matches!(call.op, Op::Make { .. })).count() as Node;
        first.recovery.is_none()
            && first.failing.is_none()
            && first_flaw(calls, self.first_new_node() + made, written).is_none()
    }
}

/// Returns the index of the first call that cannot have been made, after so many nodes and with so many bytes written.
fn first_flaw(calls: &[Call], mut nodes: Node, written: u64) -> Option<usize> {
    for (index, call) in calls.iter().enumerate() {
        if index == Record::MOST_CALLS || !call.op.is_possible(nodes, written) {
            return Some(index);
        }
        if matches!(call.op, Op::Make { .. }) {
            nodes += 1;
        }
    }
    None
}

impl Call {
    /// The sort of call that it is, if it is one on the folder under test that can be made to fail.
    pub fn step_kind(&self) -> Option<StepKind> {
        let (kind, path) = match &self.op {
            Op::Write { mapped: false, .. } => (StepKind::Write, &self.path),
            Op::Sync { .. } => (StepKind::Sync, &self.path),
            // `sync` has no path, and cannot fail. `syncfs` can.
            Op::SyncAll if !self.path.as_bytes().is_empty() => (StepKind::Sync, &self.path),
            Op::Link { .. } => (StepKind::Link, &self.path),
            Op::Make { at: Some(_), .. } => (StepKind::Create, &self.path),
            Op::Remove { .. } => (StepKind::Remove, &self.path),
            Op::Truncate { .. } => (StepKind::Resize, &self.path),
            Op::SetMode { .. } => (StepKind::SetMode, &self.path),
            Op::Close { .. } => (StepKind::Close, &self.path),
            Op::Rename { path, .. } => (StepKind::Rename, path),
            _ => return None,
        };
        (!path.as_path().starts_with("..")).then_some(kind)
    }
}

impl Op {
    /// Whether it names only what exists, when there are this many nodes and written bytes.
    fn is_possible(&self, nodes: Node, written: u64) -> bool {
        let is_name = |at: &Name| at.folder < nodes && at.name.is_file_name();
        match self {
            Self::Make { at, node, .. } => at.as_ref().is_none_or(is_name) && *node == nodes,
            Self::Link { at, node } | Self::Remove { at, node } => is_name(at) && *node < nodes,
            Self::Rename { from, to, node, replaced, .. } => {
                is_name(from) && is_name(to) && *node < nodes && replaced.is_none_or(|other| other < nodes)
            }
            Self::Write { node, offset, len, from, .. } => {
                *node < nodes
                    && from.saturating_add(*len) <= written
                    && offset.saturating_add(*len) <= Record::LONGEST_FILE
            }
            Self::Truncate { node, len } => *node < nodes && *len <= Record::LONGEST_FILE,
            Self::Zero { node, offset, len } => {
                *node < nodes && offset.saturating_add(*len) <= Record::LONGEST_FILE
            }
            Self::SetMode { node, mode } => *node < nodes && *mode <= crate::MODE_BITS,
            Self::Sync { node, .. } | Self::Close { node } | Self::SetTime { node, .. } => *node < nodes,
            Self::SyncAll | Self::Print { .. } | Self::Exit => true,
        }
    }

    /// The file whose content it changes.
    pub fn changed_file(&self) -> Option<Node> {
        match *self {
            Self::Write { node, .. } | Self::Zero { node, .. } | Self::Truncate { node, .. } => Some(node),
            _ => None,
        }
    }

    /// The file or folder whose mode or time it sets.
    pub fn changed_attributes(&self) -> Option<Node> {
        match *self {
            Self::SetMode { node, .. } | Self::SetTime { node, .. } => Some(node),
            _ => None,
        }
    }

    /// Whether it changes the names in a folder.
    pub fn changes_names(&self) -> bool {
        matches!(
            self,
            Self::Make { at: Some(_), .. } | Self::Link { .. } | Self::Remove { .. } | Self::Rename { .. }
        )
    }
}
