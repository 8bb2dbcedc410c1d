//! Records the calls that go by path, and those that change attributes.

use std::fs::Metadata;
use std::io;
use std::os::fd::RawFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use libc::{O_CREAT, O_EXCL, O_PATH, O_TMPFILE, O_TRUNC};
use rustix::io::Errno;
use scathe_evidence::durability::{Op, StepKind, Unrecorded};
use scathe_evidence::{EntryKind, MODE_BITS, Text};

use super::nodes::{Known, Slot, is_recorded};
use super::{ALONE, Effect, Recorder};
use crate::supervisor::paths::{self, PathChange, Target, in_real_folder, real_path};
use crate::supervisor::trace::Handling;
use crate::supervisor::trace::caller::Caller;
use crate::syscalls::Action;

/// A file's time comes from a coarse clock, and a program may round it down to a second.
const CLOCK_SLACK: Duration = Duration::from_secs(2);

/// What a call on names or attributes will have done.
#[expect(clippy::large_enum_variant, reason = "there is only one at a time")]
pub enum NameEffect {
    /// It opens a file that is not there yet, with these flags.
    Create(PathBuf, i32),
    /// It gives the file at this path a length.
    Resize(PathBuf, Known, u64),
    /// It makes a folder, a link or a special file.
    Make(PathBuf),
    Link(PathBuf),
    Remove(Slot),
    /// Either end may lie outside the record.
    Rename {
        from: Option<Slot>,
        to: Option<Slot>,
        exchanges: bool,
    },
    SetAttributes(PathBuf, Known),
}

impl Recorder {
    pub(super) fn start_on_names(&mut self, caller: &Caller) -> io::Result<Handling> {
        let targets = paths::targets(caller.call)?;
        if let [from, to] = &targets[..]
            && self.crosses_file_systems(from, to)
        {
            return Ok(Handling::Fail(Errno::XDEV));
        }
        let Some(effect) = self.effect_on_names(caller, targets)? else { return Ok(Handling::Pass) };

        self.scan_maps(None);
        if let Some((kind, path)) = self.due_step(caller, &effect) {
            self.fire(&path);
            let needs_room = !matches!(kind, StepKind::Remove | StepKind::SetMode);
            return Ok(Handling::Fail(if needs_room { Errno::NOSPC } else { Errno::IO }));
        }
        Ok(self.follow(caller, Effect::Name(effect), ALONE))
    }

    /// Returns the sort and the path of a call that is to fail now. One that would change nothing never is.
    fn due_step(&self, caller: &Caller, effect: &NameEffect) -> Option<(StepKind, Text)> {
        let kind = match effect {
            NameEffect::Create(..) | NameEffect::Make(_) => StepKind::Create,
            NameEffect::Resize(..) => StepKind::Resize,
            NameEffect::Link(_) => StepKind::Link,
            NameEffect::Remove(_) => StepKind::Remove,
            NameEffect::Rename { .. } => StepKind::Rename,
            NameEffect::SetAttributes(..) => StepKind::SetMode,
        };
        if !self.faults.is_due(kind) {
            return None;
        }
        let (path, is_tested) = match effect {
            NameEffect::Create(path, _) | NameEffect::Make(path) | NameEffect::Link(path) => {
                let slot = self.nodes.slot(path).filter(|slot| slot.found.is_none())?;
                (slot.path, slot.is_tested)
            }
            NameEffect::Resize(_, file, len) if *len != file.found.len() => {
                (file.path.clone(), file.is_tested)
            }
            NameEffect::SetAttributes(_, file)
                if (caller.call.new_mode()? ^ file.found.mode()) & MODE_BITS != 0 =>
            {
                (file.path.clone(), file.is_tested)
            }
            NameEffect::Remove(slot) if slot.node.is_some() => (slot.path.clone(), slot.is_tested),
            NameEffect::Rename { from: Some(from), to: Some(to), .. } if from.node.is_some() => {
                (from.path.clone(), to.is_tested)
            }
            _ => return None,
        };
        is_tested.then_some((kind, path))
    }

    /// Whether the user's kernel would refuse a rename or a link, since their `TMPDIR` lies on another file system.
    fn crosses_file_systems(&self, from: &Target, to: &Target) -> bool {
        let from =
            if from.change.follows_link() { real_path(&from.path) } else { in_real_folder(&from.path) };
        from.zip(in_real_folder(&to.path))
            .is_some_and(|(from, to)| self.nodes.is_foreign(&from) != self.nodes.is_foreign(&to))
    }

    fn effect_on_names(&self, caller: &Caller, targets: Vec<Target>) -> io::Result<Option<NameEffect>> {
        let call = caller.call;
        if let Some(changed) = paths::attribute_target(call)? {
            // A link has no mode, and its time is not kept.
            let is_of_link = !changed.follows_link && changed.path.is_symlink();
            let file = if is_of_link { None } else { self.nodes.behind(&changed.path) };
            return Ok(file.map(|file| NameEffect::SetAttributes(changed.path, file)));
        }

        let mut targets = targets.into_iter();
        let Some(Target { path, change }) = targets.next() else { return Ok(None) };
        Ok(match (call.action, change, targets.next()) {
            (Action::Truncate { len, .. }, ..) => {
                self.nodes.behind(&path).map(|file| NameEffect::Resize(path, file, call.arguments[len]))
            }
            (_, PathChange::Open(flags), _) => self.effect_of_open(path, flags),
            (_, PathChange::Mode, _) => {
                self.nodes.behind(&path).map(|file| NameEffect::SetAttributes(path, file))
            }
            (_, PathChange::Create, _) => Some(NameEffect::Make(path)),
            (_, PathChange::Link { .. }, Some(to)) => Some(NameEffect::Link(to.path)),
            (Action::Rename { flags, .. }, _, Some(to)) => Some(NameEffect::Rename {
                from: self.nodes.slot(&path),
                to: self.nodes.slot(&to.path),
                exchanges: call.flags(flags)? as u32 & libc::RENAME_EXCHANGE != 0,
            }),
            _ => self.nodes.slot(&path).map(NameEffect::Remove),
        })
    }

    /// Opening something that exists is not followed unless it empties a file, since a FIFO could make it wait.
    fn effect_of_open(&self, path: PathBuf, flags: i32) -> Option<NameEffect> {
        if flags & O_PATH != 0 {
            None
        } else if flags & O_TMPFILE == O_TMPFILE || (flags & O_CREAT != 0 && !path.exists()) {
            Some(NameEffect::Create(path, flags))
        } else if flags & O_TRUNC != 0 {
            self.nodes.behind(&path).map(|file| NameEffect::Resize(path, file, 0))
        } else {
            None
        }
    }

    pub(super) fn finish_on_names(
        &mut self,
        caller: &Caller,
        effect: NameEffect,
        result: u64,
    ) -> io::Result<()> {
        match effect {
            NameEffect::Create(_, flags) => self.created(caller, result as RawFd, flags)?,
            NameEffect::Resize(path, file, _) => self.resized(file, &path.metadata()?),
            NameEffect::Make(path) => self.made(&path)?,
            NameEffect::Link(path) => match self.nodes.slot(&path) {
                Some(Slot { name, path, node: Some(node), .. }) => {
                    self.push(path, Op::Link { at: name, node })
                }
                Some(Slot { path, found: Some(_), .. }) => {
                    self.note_unrecorded(&format!("a link {}", Unrecorded::FROM_OUTSIDE), Some(path))
                }
                _ => {}
            },
            NameEffect::Remove(slot) => self.removed(slot),
            NameEffect::Rename { from, to, exchanges } => self.renamed(from, to, exchanges),
            NameEffect::SetAttributes(path, file) => self.set_attributes(&path, file)?,
        }
        Ok(())
    }

    /// Goes by the new descriptor, since a link may have led anywhere.
    fn created(&mut self, caller: &Caller, fd: RawFd, flags: i32) -> io::Result<()> {
        let real = caller.path(fd)?;
        if flags & O_TMPFILE != O_TMPFILE {
            return self.made(&real);
        }
        if self.nodes.holds(&real) {
            let found = caller.metadata(fd)?;
            let node = self.nodes.add(&found);
            if flags & O_EXCL == 0 {
                self.nodes.linkable.insert(node);
            }
            let mode = Some(found.mode() & MODE_BITS);
            self.push(self.nodes.shown(&real), Op::Make { at: None, node, kind: EntryKind::File, mode });
        }
        Ok(())
    }

    fn made(&mut self, path: &Path) -> io::Result<()> {
        let Some(Slot { name, real, path, found: Some(found), .. }) = self.nodes.slot(path) else {
            return Ok(());
        };
        let kind = if found.is_symlink() {
            EntryKind::Link(self.nodes.link_text(&real.read_link()?))
        } else if found.is_dir() {
            EntryKind::Folder
        } else {
            EntryKind::File
        };
        let node = self.nodes.add(&found);
        self.push(path, Op::Make { at: Some(name), node, kind, mode: Some(found.mode() & MODE_BITS) });
        Ok(())
    }

    fn removed(&mut self, slot: Slot) {
        if let Some(node) = slot.node {
            self.push(slot.path, Op::Remove { at: slot.name, node });
        }
    }

    fn renamed(&mut self, from: Option<Slot>, to: Option<Slot>, exchanges: bool) {
        match (from, to) {
            // Between two names of one file, a rename does nothing.
            (Some(from), Some(to)) if from.node == to.node => {}
            (Some(Slot { name, path, node: Some(node), .. }), Some(to)) => {
                let rename =
                    Op::Rename { from: name, to: to.name, path: to.path, node, replaced: to.node, exchanges };
                self.push(path, rename);
            }
            // A file that the writer was given lies beside the folder, and is in no record.
            (Some(Slot { found: Some(_), .. }), to @ Some(_)) => self.renamed(None, to, exchanges),
            // What moves is something like a socket, which no state holds.
            (from @ Some(_), to @ Some(_)) if exchanges => self.renamed(to, from, false),
            (Some(_), Some(to)) => self.removed(to),
            (Some(from), None) if !exchanges => self.removed(from),
            (Some(inside), None) | (None, Some(inside)) => {
                if inside.real.symlink_metadata().is_ok_and(|found| is_recorded(&found)) {
                    self.note_unrecorded(
                        &format!("a rename {}", Unrecorded::FROM_OUTSIDE),
                        Some(inside.path),
                    );
                }
            }
            (None, None) => {}
        }
    }

    /// Goes by what has changed, since an access control list sets the mode too.
    fn set_attributes(&mut self, path: &Path, file: Known) -> io::Result<()> {
        let now = path.metadata()?;
        self.note_mode(&file, &now);
        if now.modified()? != file.found.modified()? {
            let nanoseconds = self.fixed_time(&now)?;
            self.push(file.path.clone(), Op::SetTime { node: file.node, nanoseconds });
        }
        if has_user_attributes(path) {
            self.note_unrecorded("setxattr", Some(file.path));
        }
        Ok(())
    }

    /// Records a file's new mode, if it has one.
    pub(super) fn note_mode(&mut self, file: &Known, now: &Metadata) {
        if (now.mode() ^ file.found.mode()) & MODE_BITS != 0 {
            self.push(file.path.clone(), Op::SetMode { node: file.node, mode: now.mode() & MODE_BITS });
        }
    }

    /// Returns a file's time, unless that lies within this run.
    fn fixed_time(&self, file: &Metadata) -> io::Result<Option<i64>> {
        let this_run = self.started - CLOCK_SLACK..SystemTime::now() + CLOCK_SLACK;
        if this_run.contains(&file.modified()?) {
            return Ok(None);
        }
        Ok(Some(file.mtime().saturating_mul(1_000_000_000).saturating_add(file.mtime_nsec())))
    }
}

/// Whether a file has extended attributes of the kind in which programs keep data. No copy starts with any.
fn has_user_attributes(path: &Path) -> bool {
    let mut names = vec![0; 64 << 10];
    let len = rustix::fs::listxattr(path, &mut names[..]).unwrap_or(0);
    names[..len].split(|&byte: &u8| byte == 0).any(|name| name.starts_with(b"user."))
}
