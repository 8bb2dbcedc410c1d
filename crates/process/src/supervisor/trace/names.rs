//! Carries out a writer's calls that go by path. The listener never learns the result of a call that it lets go
//! on, and only those that succeed belong in the record.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use libc::{O_CREAT, O_EXCL, O_TRUNC};
use rustix::fs::{Access, AtFlags, CWD, Mode, RenameFlags};
use scathe_evidence::{EntryKind, Text};

use crate::recording::Event;
use crate::supervisor::calls::{self, Change, Detail};
use crate::supervisor::seccomp::Call;
use crate::supervisor::writes::real_path;

/// A call on names in the working folder, with its paths from there.
pub enum NameCall {
    /// It is left to the kernel, which alone can give the caller a descriptor. This is what it will do.
    Foreseen(Event),
    Truncate(PathBuf, u64),
    MakeFolder(PathBuf, Mode),
    MakeLink(PathBuf, Text),
    Link(PathBuf, PathBuf),
    Remove(PathBuf, AtFlags),
    Rename(PathBuf, PathBuf, RenameFlags),
}

impl NameCall {
    /// None for a call that changes nothing in `work`.
    pub fn of(call: &Call, work: &Path) -> io::Result<Option<Self>> {
        let targets = calls::targets(call)?;
        let follows_links = |change| matches!(change, Change::Open(_));
        let own = |target: &calls::Target| {
            let existing = real_path(&target.path).filter(|_| follows_links(target.change));
            let real = existing
                .or_else(|| Some(real_path(target.path.parent()?)?.join(target.path.file_name()?)))?;
            Some((real.strip_prefix(work).ok()?.to_owned(), target.change))
        };
        let Some(paths) = targets.iter().map(own).collect::<Option<Vec<_>>>() else { return Ok(None) };
        let arguments = call.arguments;
        let mode = |argument: usize| Mode::from_bits_truncate(arguments[argument] as u32);
        Ok(match (&paths[..], calls::detail(call.number)) {
            ([(path, _)], Detail::Length) => Some(Self::Truncate(path.clone(), arguments[1])),
            ([(path, Change::Open(flags))], _) => opening(work, path, *flags).map(Self::Foreseen),
            ([(path, _)], Detail::Mode(argument)) => Some(Self::MakeFolder(path.clone(), mode(argument))),
            ([(path, _)], Detail::LinkText) => Some(Self::MakeLink(path.clone(), Text(call.text(0)?))),
            ([(path, Change::Remove)], detail) => {
                Some(Self::Remove(path.clone(), AtFlags::from_bits_retain(detail.flags(call))))
            }
            ([(from, Change::Link), (to, _)], _) => Some(Self::Link(from.clone(), to.clone())),
            ([(from, _), (to, _)], detail) => Some(Self::Rename(
                from.clone(),
                to.clone(),
                RenameFlags::from_bits_retain(detail.flags(call)),
            )),
            _ => None,
        })
    }

    /// Does what the call asks for, unless it is foreseen, and says what that was.
    pub fn carry_out(self, work: &Path) -> io::Result<Event> {
        let text = |path: &PathBuf| Text::from(path);
        Ok(match self {
            Self::Foreseen(event) => event,
            Self::Truncate(path, len) => {
                fs::File::options().write(true).open(work.join(&path))?.set_len(len)?;
                Event::Truncate(text(&path), len)
            }
            Self::MakeFolder(path, mode) => {
                rustix::fs::mkdir(work.join(&path), mode)?;
                Event::Make(text(&path), EntryKind::Folder)
            }
            Self::MakeLink(path, link) => {
                symlink(link.as_path(), work.join(&path))?;
                Event::Make(text(&path), EntryKind::Link(link))
            }
            Self::Link(from, to) => {
                fs::hard_link(work.join(&from), work.join(&to))?;
                Event::Link(text(&from), text(&to))
            }
            Self::Remove(path, flags) => {
                rustix::fs::unlinkat(CWD, work.join(&path), flags)?;
                Event::Remove(text(&path))
            }
            Self::Rename(from, to, flags) => {
                rustix::fs::renameat_with(CWD, work.join(&from), CWD, work.join(&to), flags)?;
                let event =
                    if flags.contains(RenameFlags::EXCHANGE) { Event::Exchange } else { Event::Rename };
                event(text(&from), text(&to))
            }
        })
    }
}

/// What opening a file with these flags will change.
fn opening(work: &Path, path: &Path, flags: i32) -> Option<Event> {
    let real = work.join(path);
    let may_write = |path: &Path| rustix::fs::access(path, Access::WRITE_OK).is_ok();
    match real.symlink_metadata() {
        Err(_) => (flags & O_CREAT != 0 && may_write(real.parent()?))
            .then(|| Event::Make(path.into(), EntryKind::File)),
        Ok(_) if flags & (O_CREAT | O_EXCL) == O_CREAT | O_EXCL => None,
        Ok(found) => {
            let empties = flags & O_TRUNC != 0 && found.is_file() && found.len() > 0 && may_write(&real);
            empties.then(|| Event::Truncate(path.into(), 0))
        }
    }
}
