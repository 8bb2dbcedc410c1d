//! Knows each file and folder of the record by its inode, and so under any name or with none.

use std::collections::{HashMap, HashSet};
use std::fs::Metadata;
use std::os::fd::RawFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use scathe_evidence::Text;
use scathe_evidence::durability::{Name, Node};

use crate::layout::TMP;
use crate::supervisor::paths::{in_real_folder, real_path};
use crate::supervisor::trace::caller::Caller;
use crate::wire::Recording;

/// All that lies in the working folder.
pub struct Nodes {
    work: PathBuf,
    /// The folder under test.
    top: PathBuf,
    /// The writer's `TMPDIR`, if that stands for one on another file system.
    foreign: Option<PathBuf>,
    by_inode: HashMap<u64, Node>,
    next: Node,
    /// The files that were made with no name, and may still get one.
    pub linkable: HashSet<Node>,
}

/// A file or a folder of the record, as it was just now.
pub struct Known {
    pub node: Node,
    /// From the folder under test, for people.
    pub path: Text,
    /// Whether it lies in that folder.
    pub is_tested: bool,
    pub found: Metadata,
}

/// A name in a folder of the record.
pub struct Slot {
    pub name: Name,
    pub real: PathBuf,
    pub path: Text,
    pub is_tested: bool,
    /// What has the name, unless that is nothing or something like a socket.
    pub found: Option<Metadata>,
    pub node: Option<Node>,
}

impl Nodes {
    pub fn new(recording: &Recording, work: &Path) -> Self {
        let top = work.join(recording.folder.as_path());
        let paths = recording.nodes.iter().map(|(path, node)| (top.join(path.as_path()), *node));
        let inodes = paths
            .chain([(work.to_owned(), 0)])
            .filter_map(|(path, node)| Some((path.symlink_metadata().ok()?.ino(), node)));
        Self {
            by_inode: inodes.collect(),
            foreign: recording.tmpdir_elsewhere.then(|| work.join(TMP)),
            work: work.into(),
            top,
            next: recording.next_node,
            linkable: HashSet::new(),
        }
    }

    /// Numbers something that was just made. Its inode may be that of a file which has gone.
    pub fn add(&mut self, found: &Metadata) -> Node {
        self.by_inode.insert(found.ino(), self.next);
        self.next += 1;
        self.next - 1
    }

    /// Finds one of a caller's open files.
    pub fn open(&self, caller: &Caller, fd: RawFd, found: Metadata) -> Option<Known> {
        if !found.is_file() && !found.is_dir() {
            return None;
        }
        self.known(&caller.path(fd).ok()?, found)
    }

    /// Finds what a path leads to.
    pub fn behind(&self, path: &Path) -> Option<Known> {
        self.known(&real_path(path)?, path.metadata().ok().filter(is_recorded)?)
    }

    /// Finds a file that a line of `/proc/PID/maps` tells of.
    pub fn with_inode(&self, real: &Path, inode: u64) -> Option<Node> {
        if self.holds(real) { self.by_inode.get(&inode).copied() } else { None }
    }

    fn known(&self, real: &Path, found: Metadata) -> Option<Known> {
        let node = self.with_inode(real, found.ino())?;
        let is_tested = real.starts_with(&self.top);
        // No crash can bring such a scratch file into the folder, and it may be huge.
        if found.nlink() == 0 && !is_tested && !self.linkable.contains(&node) {
            return None;
        }
        Some(Known { node, path: self.shown(real), is_tested, found })
    }

    /// Finds the name that a path ends in, without following a link there.
    pub fn slot(&self, path: &Path) -> Option<Slot> {
        let real = in_real_folder(path)?;
        let folder = real.parent()?;
        let name = Name {
            folder: self.with_inode(folder, folder.metadata().ok()?.ino())?,
            name: real.file_name()?.into(),
        };
        let found = real.symlink_metadata().ok().filter(is_recorded);
        let node = found.as_ref().and_then(|found| self.by_inode.get(&found.ino())).copied();
        Some(Slot {
            name,
            path: self.shown(&real),
            is_tested: real.starts_with(&self.top),
            real,
            found,
            node,
        })
    }

    /// Whether a path with no links lies where calls are recorded.
    pub fn holds(&self, real: &Path) -> bool {
        real.starts_with(&self.work) && !self.is_foreign(real)
    }

    /// Whether a path with no links would lie on another file system than the folder, for the user.
    pub fn is_foreign(&self, real: &Path) -> bool {
        self.foreign.as_ref().is_some_and(|foreign| real.starts_with(foreign))
    }

    /// Turns a path with no links into one from the folder under test, as people read it.
    pub fn shown(&self, real: &Path) -> Text {
        match (real.strip_prefix(&self.top), real.strip_prefix(&self.work)) {
            (Ok(own), _) if own.as_os_str().is_empty() => ".".into(),
            (Ok(own), _) => own.into(),
            (_, beside) => {
                Text::from(&Path::new("..").join(beside.unwrap_or(real)).components().collect::<PathBuf>())
            }
        }
    }

    /// Returns a link's text as the record has it.
    pub fn link_text(&self, text: &Path) -> Text {
        crate::recording::portable_link(text, &self.top)
    }
}

/// Sockets, pipes and devices hold no data.
pub fn is_recorded(found: &Metadata) -> bool {
    found.is_file() || found.is_dir() || found.is_symlink()
}
