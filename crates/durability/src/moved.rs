//! Tells which of the files that a writer makes outside the folder, as in TMPDIR, can be in one of its states.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use scathe_evidence::Text;
use scathe_evidence::durability::{Call, Node, Op};

use crate::model::is_inside;

/// What a record moves or links into the folder.
#[derive(Default)]
pub struct MovedIn {
    nodes: HashSet<Node>,
    /// Whether a folder is among that, with the names in it.
    has_folder: bool,
    made_outside: HashSet<Node>,
}

impl MovedIn {
    pub fn of(calls: &[Call]) -> Self {
        let mut moved_in = Self::default();
        let mut outside = BTreeMap::<PathBuf, Node>::new();
        for Call { path, op } in calls {
            if let Op::Make { node, .. } = op
                && !is_inside(path)
            {
                moved_in.made_outside.insert(*node);
            }
            match op {
                Op::Link { node, .. } if is_inside(path) => _ = moved_in.nodes.insert(*node),
                Op::Make { node, .. } | Op::Link { node, .. } if !is_inside(path) => {
                    outside.insert(path.as_path().into(), *node);
                }
                Op::Remove { .. } => _ = outside.remove(path.as_path()),
                Op::Rename { node, path: to, replaced, exchanges, .. } => {
                    let there = take_below(&mut outside, path, to);
                    let back = if *exchanges { take_below(&mut outside, to, path) } else { BTreeMap::new() };
                    if is_inside(path) || is_inside(to) {
                        moved_in.has_folder |= there.len() > 1 || back.len() > 1;
                        moved_in.nodes.extend(
                            there.into_values().chain(back.into_values()).chain([*node]).chain(*replaced),
                        );
                    } else {
                        outside.extend(there.into_iter().chain(back));
                    }
                }
                _ => {}
            }
        }
        moved_in
    }

    /// Whether a file is made outside the folder, and never comes in.
    pub fn leaves_out(&self, file: Node) -> bool {
        self.made_outside.contains(&file) && !self.nodes.contains(&file)
    }

    /// Whether a change outside the folder may come in: one to a file, or with `None` one to a name.
    pub fn may_bring(&self, file: Option<Node>) -> bool {
        file.map_or(self.has_folder, |file| self.nodes.contains(&file))
    }
}

/// Takes out a name and all below it, and returns them under another.
fn take_below(names: &mut BTreeMap<PathBuf, Node>, from: &Text, to: &Text) -> BTreeMap<PathBuf, Node> {
    let (from, to) = (from.as_path(), to.as_path());
    let below =
        names.range(from.to_owned()..).map_while(|(name, _)| name.strip_prefix(from).ok().map(PathBuf::from));
    let below: Vec<_> = below.collect();
    below.iter().filter_map(|rest| Some((to.join(rest), names.remove(&from.join(rest))?))).collect()
}
