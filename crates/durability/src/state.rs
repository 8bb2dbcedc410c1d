//! A state of the folder, as the record gives it.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use scathe_evidence::Text;
use scathe_evidence::durability::Node;

use crate::content::Pieces;

/// Everything in the folder, by its path from the top. The folder itself has the empty path.
#[derive(Clone, Debug, Default)]
pub struct State(pub BTreeMap<PathBuf, Item>);

/// What lies at one path.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    /// Two paths with one node are hard links.
    pub node: Node,
    pub kind: Kind,
    pub mode: u32,
    pub time: Time,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Folder,
    Link(OsString),
    File(Pieces),
}

/// When something was last changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Time {
    /// Before the writer ran, at this place in the order of the folder's times.
    Starting(u32),
    /// By the call with this number.
    Changed(u32),
    /// The call with this number set it to the present, and changed nothing else.
    Touched(u32),
    /// A call set it to so many nanoseconds since 1970.
    Fixed(i64),
}

impl State {
    /// Each file with its path.
    pub fn files(&self) -> impl Iterator<Item = (&PathBuf, &Pieces)> {
        self.0.iter().filter_map(|(path, item)| Some((path, item.content()?)))
    }

    /// The content at a path, if a file lies there.
    pub fn file(&self, path: &Path) -> Option<&Pieces> {
        self.0.get(path)?.content()
    }

    /// The paths of each file.
    pub fn names(&self) -> HashMap<Node, Vec<&Path>> {
        let mut names = HashMap::<_, Vec<_>>::new();
        for (path, item) in self.0.iter().filter(|(_, item)| item.content().is_some()) {
            names.entry(item.node).or_default().push(path.as_path());
        }
        names
    }

    /// A number that tells it from other states, with no byte read. A time counts only if a call set it on purpose.
    pub fn identity(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        for (path, item) in &self.0 {
            let time = matches!(item.time, Time::Touched(_) | Time::Fixed(_)).then_some(item.time);
            (path, &item.kind, item.mode, time).hash(&mut hasher);
        }
        hasher.finish()
    }
}

impl Item {
    pub fn content(&self) -> Option<&Pieces> {
        match &self.kind {
            Kind::File(content) => Some(content),
            Kind::Folder | Kind::Link(_) => None,
        }
    }
}

/// Returns the folder that a path lies in. The top one is `.`.
pub fn folder_of(path: &Path) -> Text {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new(".")).into()
}
