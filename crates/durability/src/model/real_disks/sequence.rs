//! Makes seeded calls on a real folder, and writes down their record.
#![expect(unsafe_code, reason = "rustix has no `sync_file_range`")]

use std::collections::HashMap;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, FallocateFlags, RenameFlags, fallocate, renameat_with, syncfs};
use scathe_damage::Rng;
use scathe_evidence::durability::{Call, Flush, Name, Node, Op};
use scathe_evidence::{Entry, EntryKind, Tree};

use super::image::{RealState, read};
use crate::model::changes_disk;
use crate::start::Start;

/// The first three are files at the start, as is the folder `d`. `e` is a folder only once a call has made it.
const PATHS: [&str; 7] = ["a", "b", "d/c", "t", "d/u", "e/v", "t"];
const FOLDERS: [&str; 3] = ["", "d", "e"];
const LENGTHS: [u64; 6] = [1, 100, 512, 4096, 5000, 9000];
/// Each subset of the changes may have to be tried.
const MOST_CHANGES: u64 = 8;

/// Some calls that were made.
pub struct Sequence {
    pub start: Start,
    pub real_start: RealState,
    pub calls: Vec<Call>,
    pub written: Vec<u8>,
    /// What was done, with that which no record holds.
    story: Vec<String>,
    top: PathBuf,
    nodes: HashMap<u64, Node>,
    next_node: Node,
    rng: Rng,
}

impl Sequence {
    /// Makes the folder `top`, syncs it, and then changes it.
    pub fn run(top: &Path, seed: u64) -> Self {
        fs::create_dir_all(top.join("d")).unwrap();
        for (path, len) in PATHS.iter().zip([8192, 700, 5000]) {
            fs::write(top.join(path), vec![200; len]).unwrap();
        }
        syncfs(File::open(top).unwrap()).unwrap();

        let real_start = read(top);
        let mut entries = Vec::new();
        let mut content = Vec::new();
        for (path, item) in real_start.iter().skip(1) {
            let span = content.len() as u64..(content.len() + item.content.len()) as u64;
            let kind = if item.is_folder { EntryKind::Folder } else { EntryKind::File };
            entries.push(Entry { mode: Some(item.mode), ..Entry::new(path.into(), kind, span) });
            content.extend(&item.content);
        }
        let mut tree = Tree::new(entries).unwrap();
        tree.top_mode = Some(real_start[Path::new("")].mode);

        let start = Start::new("top".into(), tree, Box::new(content), 0);
        let inode = |path: &PathBuf| top.join(path).metadata().unwrap().ino();
        let mut sequence = Self {
            nodes: start.state.0.iter().map(|(path, item)| (inode(path), item.node)).collect(),
            next_node: start.disk.next_node(),
            start,
            real_start,
            calls: Vec::new(),
            written: Vec::new(),
            story: Vec::new(),
            top: top.into(),
            rng: Rng::new(seed),
        };
        let changes = sequence.rng.within(2..=MOST_CHANGES) as usize;
        while sequence.calls.iter().filter(|call| changes_disk(&call.op)).count() < changes {
            // Many draws cannot be made, such as a write to a file that is not there.
            let _ = sequence.change();
            if sequence.rng.below(3) == 0 {
                let _ = sequence.sync();
            }
        }
        let _ = sequence.sync();
        sequence
    }

    pub fn story(&self) -> String {
        self.story.join("\n")
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        *self.rng.pick(items).unwrap()
    }

    fn node(&self, path: &str) -> io::Result<Node> {
        Ok(self.nodes[&self.top.join(path).metadata()?.ino()])
    }

    fn name(&self, path: &str) -> io::Result<Name> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        Ok(Name { folder: self.node(folder)?, name: name.into() })
    }

    fn push(&mut self, path: &str, op: Op) {
        self.story.push(format!("{path}: {}", serde_json::to_string(&op).unwrap()));
        self.calls.push(Call { path: path.into(), op });
    }

    fn open(&self, path: &str, flags: i32) -> io::Result<File> {
        File::options().write(true).custom_flags(flags).open(self.top.join(path))
    }

    fn change(&mut self) -> io::Result<()> {
        let (path, other) = (self.pick(&PATHS), self.pick(&PATHS));
        let (real, other_real) = (self.top.join(path), self.top.join(other));
        let len = self.pick(&LENGTHS);
        let op = match self.rng.below(16) {
            0..=4 => return self.write(path, len),
            5..=7 => return self.make(path, len),
            8 | 9 => {
                let exchanges = self.rng.below(4) == 0;
                let (from, to, node, replaced) =
                    (self.name(path)?, self.name(other)?, self.node(path)?, self.node(other).ok());
                renameat_with(
                    CWD,
                    &real,
                    CWD,
                    &other_real,
                    if exchanges { RenameFlags::EXCHANGE } else { RenameFlags::empty() },
                )?;
                if replaced == Some(node) {
                    return Ok(());
                }
                Op::Rename { from, to, path: other.into(), node, replaced, exchanges }
            }
            10 => {
                fs::hard_link(&other_real, &real)?;
                Op::Link { at: self.name(path)?, node: self.node(path)? }
            }
            11 => {
                let op = Op::Remove { at: self.name(path)?, node: self.node(path)? };
                fs::remove_file(&real)?;
                op
            }
            12 => {
                let len = self.pick(&[0, len]);
                self.open(path, 0)?.set_len(len)?;
                Op::Truncate { node: self.node(path)?, len }
            }
            13 => {
                let mode = self.pick(&[0o600, 0o755]);
                fs::set_permissions(&real, Permissions::from_mode(mode))?;
                Op::SetMode { node: self.node(path)?, mode }
            }
            14 if len > real.metadata()?.len() => {
                fallocate(self.open(path, 0)?, FallocateFlags::empty(), 0, len)?;
                Op::Truncate { node: self.node(path)?, len }
            }
            14 => {
                fallocate(
                    self.open(path, 0)?,
                    FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE,
                    0,
                    len,
                )?;
                Op::Zero { node: self.node(path)?, offset: 0, len }
            }
            _ => {
                fs::create_dir(self.top.join("e"))?;
                return self.made("e", EntryKind::Folder);
            }
        };
        self.push(path, op);
        Ok(())
    }

    /// Makes a file and writes to it, as most programs do in one go.
    fn make(&mut self, path: &str, len: u64) -> io::Result<()> {
        File::create_new(self.top.join(path))?;
        self.made(path, EntryKind::File)?;
        self.write(path, len)
    }

    fn made(&mut self, path: &str, kind: EntryKind) -> io::Result<()> {
        let found = self.top.join(path).metadata()?;
        let node = self.next_node;
        self.next_node += 1;
        self.nodes.insert(found.ino(), node);
        self.push(
            path,
            Op::Make { at: Some(self.name(path)?), node, kind, mode: Some(found.mode() & 0o777) },
        );
        Ok(())
    }

    fn write(&mut self, path: &str, len: u64) -> io::Result<()> {
        let (flags, flush) = match self.rng.below(10) {
            0 => (libc::O_DSYNC, Some(Flush::Data)),
            1 => (libc::O_SYNC, Some(Flush::All)),
            _ => (0, None),
        };
        let file = self.open(path, flags)?;
        let end = file.metadata()?.len();
        let offset = self.pick(&[0, end, end, end / 2, end + 5000]);
        let bytes = vec![self.calls.len() as u8 + 1; len as usize];
        file.write_all_at(&bytes, offset)?;
        self.push(
            path,
            Op::Write {
                node: self.node(path)?,
                offset,
                len,
                from: self.written.len() as u64,
                flush,
                mapped: false,
            },
        );
        self.written.extend(bytes);
        Ok(())
    }

    fn sync(&mut self) -> io::Result<()> {
        let recent = self.calls.last().map(|call| call.path.to_string()).unwrap_or_default();
        let (file, folder) = (self.pick(&PATHS), self.pick(&FOLDERS));
        let path = self.pick(&[&recent, &recent, file, folder, folder]);
        let file = File::open(self.top.join(path))?;
        let flush = match self.rng.below(6) {
            0 | 1 => file.sync_all().map(|()| Flush::All)?,
            2 | 3 => file.sync_data().map(|()| Flush::Data)?,
            // What the rest of the machine may do at any time. It promises nothing.
            choice => {
                if choice == 4 {
                    // SAFETY: every argument is a number.
                    unsafe { libc::sync_file_range(file.as_raw_fd(), 0, 0, libc::SYNC_FILE_RANGE_WRITE) };
                    self.story.push(format!("{path}: the flusher starts to write it"));
                }
                self.story.push("another program syncs its own file".into());
                return File::create(self.top.with_file_name(format!("other-{}", self.story.len())))?
                    .sync_all();
            }
        };
        self.push(path, Op::Sync { node: self.node(path)?, flush, range: None });
        Ok(())
    }
}
