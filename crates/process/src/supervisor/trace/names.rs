//! Carries out a writer's calls that go by path. The listener never learns the result of a call that it lets go
//! on, and only those that succeed belong in the record.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use libc::{O_CREAT, O_TRUNC};
use rustix::fs::{AtFlags, CWD, Mode, RenameFlags};
use scathe_evidence::{EntryKind, Text};

use crate::recording::Event;
use crate::supervisor::call::Call;
use crate::supervisor::paths::{self, PathChange, Target, in_real_folder, may_write, must_be_new, real_path};
use crate::syscalls::Action;

/// A call on names in the working folder, with its paths from there.
pub enum NameCall {
    /// An `open`, and what it will change. It is left to the kernel, which must give the caller a descriptor.
    Foreseen(Event),
    Truncate(PathBuf, u64),
    MakeFolder(PathBuf, Mode),
    MakeLink(PathBuf, Text),
    Link(PathBuf, PathBuf),
    Remove(PathBuf, AtFlags),
    Rename(PathBuf, PathBuf, RenameFlags),
}

impl NameCall {
    /// Returns `None` for a call that changes nothing in `work`.
    pub fn of(call: &Call, work: &Path) -> io::Result<Option<Self>> {
        let targets: Option<Vec<_>> =
            paths::targets(call)?.iter().map(|target| below(work, target)).collect();
        let Some(targets) = targets else { return Ok(None) };

        Ok(match (call.action, &targets[..]) {
            (Action::Open { .. }, [(path, PathChange::Open(flags))]) => {
                opening(work, path, *flags).map(Self::Foreseen)
            }
            (Action::Truncate { len, .. }, [(path, _)]) => {
                Some(Self::Truncate(path.clone(), call.arguments[len]))
            }
            (Action::MakeFolder { mode, .. }, [(path, _)]) => {
                Some(Self::MakeFolder(path.clone(), Mode::from_bits_truncate(call.arguments[mode] as u32)))
            }
            (Action::MakeLink { text, .. }, [(path, _)]) => {
                Some(Self::MakeLink(path.clone(), Text(call.text(text)?)))
            }
            (Action::Remove { flags, .. }, [(path, _)]) => {
                Some(Self::Remove(path.clone(), AtFlags::from_bits_retain(call.flags(flags)? as u32)))
            }
            (Action::Link { .. }, [(from, _), (to, _)]) => Some(Self::Link(from.clone(), to.clone())),
            (Action::Rename { flags, .. }, [(from, _), (to, _)]) => {
                let flags = RenameFlags::from_bits_retain(call.flags(flags)? as u32);
                Some(Self::Rename(from.clone(), to.clone(), flags))
            }
            _ => None,
        })
    }

    /// Does what the call asks for, unless it is foreseen, and says what that was.
    pub fn carry_out(self, work: &Path) -> io::Result<Event> {
        Ok(match self {
            Self::Foreseen(event) => event,
            Self::Truncate(path, len) => {
                fs::File::options().write(true).open(work.join(&path))?.set_len(len)?;
                Event::Truncate(Text::from(&path), len)
            }
            Self::MakeFolder(path, mode) => {
                rustix::fs::mkdir(work.join(&path), mode)?;
                Event::Make(Text::from(&path), EntryKind::Folder)
            }
            Self::MakeLink(path, link) => {
                symlink(link.as_path(), work.join(&path))?;
                Event::Make(Text::from(&path), EntryKind::Link(link))
            }
            Self::Link(from, to) => {
                fs::hard_link(work.join(&from), work.join(&to))?;
                Event::Link(Text::from(&from), Text::from(&to))
            }
            Self::Remove(path, flags) => {
                rustix::fs::unlinkat(CWD, work.join(&path), flags)?;
                Event::Remove(Text::from(&path))
            }
            Self::Rename(from, to, flags) => {
                rustix::fs::renameat_with(CWD, work.join(&from), CWD, work.join(&to), flags)?;
                let (from, to) = (Text::from(&from), Text::from(&to));
                if flags.contains(RenameFlags::EXCHANGE) {
                    Event::Exchange(from, to)
                } else {
                    Event::Rename(from, to)
                }
            }
        })
    }
}

/// Returns a target with its path from the working folder, or `None` if it lies elsewhere.
fn below(work: &Path, target: &Target) -> Option<(PathBuf, PathChange)> {
    let real = match target.change {
        // Opening follows a link. The other calls are about the link itself.
        PathChange::Open(_) => real_path(&target.path).or_else(|| in_real_folder(&target.path)),
        _ => in_real_folder(&target.path),
    };
    Some((real?.strip_prefix(work).ok()?.to_owned(), target.change))
}

/// Returns what opening a file with these flags will change, if anything.
fn opening(work: &Path, path: &Path, flags: i32) -> Option<Event> {
    let real = work.join(path);
    let Ok(found) = real.symlink_metadata() else {
        let makes = flags & O_CREAT != 0 && may_write(real.parent()?);
        return makes.then(|| Event::Make(path.into(), EntryKind::File));
    };
    let empties =
        flags & O_TRUNC != 0 && !must_be_new(flags) && found.is_file() && found.len() > 0 && may_write(&real);
    empties.then(|| Event::Truncate(path.into(), 0))
}
