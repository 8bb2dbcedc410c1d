//! Tells which of the files that a writer makes outside the folder, as in TMPDIR, can be in one of its states.

use std::collections::HashSet;

use scathe_evidence::EntryKind;
use scathe_evidence::durability::{Call, Node, Op};

use crate::model::is_inside;

/// What a record moves or links into the folder.
pub struct MovedIn {
    nodes: HashSet<Node>,
    /// Whether a folder is among that, which brings its files along.
    has_folder: bool,
}

impl MovedIn {
    pub fn of(calls: &[Call]) -> Self {
        let (mut nodes, mut folders) = (HashSet::new(), HashSet::new());
        for Call { path, op } in calls {
            match op {
                Op::Rename { node, path: to, replaced, .. } if is_inside(path) || is_inside(to) => {
                    nodes.extend([*node].into_iter().chain(*replaced))
                }
                Op::Link { node, .. } if is_inside(path) => _ = nodes.insert(*node),
                Op::Make { node, kind: EntryKind::Folder, .. } if !is_inside(path) => {
                    _ = folders.insert(*node)
                }
                _ => {}
            }
        }
        Self { has_folder: !nodes.is_disjoint(&folders), nodes }
    }

    /// Whether a change outside the folder may come in: one to a file, or with `None` one to a name.
    pub fn may_bring(&self, file: Option<Node>) -> bool {
        self.has_folder || file.is_some_and(|file| self.nodes.contains(&file))
    }
}
