//! A hidden folder in which a file or folder is made whole before it gets its name.

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, RenameFlags, XattrFlags, renameat_with};
use rustix::io::Errno;

use crate::audience::{ACCESS_LIST, Audience};
use crate::digest::Sha256;

const PREFIX: &str = ".scathe-";
/// The name of what is being made, within the hidden folder.
pub(crate) const CONTENT: &str = "new";
/// Past this many files, one sync of the whole disk is quicker than one for each.
const MOST_SYNCS: usize = 200;

/// A staging folder. It is closed to other users, and removed when dropped. If scathe is killed, the next staging
/// in the same folder removes it.
#[derive(Debug)]
pub struct Staging {
    path: PathBuf,
    /// Tells other processes that it is in use. A kill releases it.
    lock: File,
}

impl Staging {
    /// Makes a staging folder beside `destination`.
    pub fn beside(destination: &Path) -> io::Result<Self> {
        Self::create(parent_of(destination), destination.file_name().unwrap_or_default())
    }

    /// Makes a staging folder in `folder`, for content that will join what is there.
    pub fn within(folder: &Path) -> io::Result<Self> {
        Self::create(folder, "".as_ref())
    }

    fn create(folder: &Path, purpose: &OsStr) -> io::Result<Self> {
        Self::sweep(folder);
        let path = folder.join(name_for(purpose));
        loop {
            let is_new = match Audience::Owner.create_folder(&path) {
                Ok(()) => true,
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists && is_ours(&path) => false,
                Err(error) => return Err(error),
            };
            let lock = match File::open(&path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                opened => opened?,
            };
            // This waits for another scathe that writes the same thing. Some file systems have no locks.
            let _ = lock.lock();
            // Until it was locked, another process could take it for abandoned.
            if !is_at(&lock, &path) {
                continue;
            } else if is_new {
                return Ok(Self { path, lock });
            }
            fs::remove_dir_all(&path)?;
        }
    }

    /// Removes the staging folders that a killed scathe left in `folder`.
    pub fn sweep(folder: &Path) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let path = entry.path();
            if is_staging_name(&entry.file_name())
                && is_ours(&path)
                && let Ok(lock) = File::open(&path)
                && lock.try_lock().is_ok()
                && is_at(&lock, &path)
            {
                // One that cannot be removed is in nobody's way.
                let _ = fs::remove_dir_all(&path);
            }
        }
    }

    /// Where to make the file or folder.
    pub fn content(&self) -> PathBuf {
        self.path.join(CONTENT)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Gives the content its name, and fails if that is taken. Nothing is synced, so a power cut may still lose it.
    pub fn publish(self, destination: &Path) -> io::Result<()> {
        match renameat_with(CWD, self.content(), CWD, destination, RenameFlags::NOREPLACE) {
            // NFS lacks the flag.
            Err(Errno::INVAL | Errno::NOSYS) => match destination.symlink_metadata() {
                Ok(_) => return Err(io::ErrorKind::AlreadyExists.into()),
                Err(_) => fs::rename(self.content(), destination)?,
            },
            renamed => renamed?,
        }
        self.remove_if_nested()
    }

    /// Within another staging folder, it would become a part of that content, where no later run would remove it.
    fn remove_if_nested(&self) -> io::Result<()> {
        let is_nested = self.path.iter().filter(|name| is_staging_name(name)).count() > 1;
        if is_nested { fs::remove_dir_all(&self.path) } else { Ok(()) }
    }

    /// Puts the content in the place of any file at `destination`, so that even a power cut leaves one of them.
    pub fn replace(self, destination: &Path) -> io::Result<()> {
        self.sync()?;
        fs::rename(self.content(), destination)?;
        self.remove_if_nested()?;
        sync_folder(parent_of(destination))
    }

    /// Gives the content the owner and the rights of the file that it will replace, as far as `audience` allows.
    pub fn take_rights_of(&self, old: &Path, audience: Audience) -> io::Result<()> {
        let new = self.content();
        let found = old.metadata()?;
        // Only root can give a file away, and only a member can give it to a group.
        let _ = chown(&new, Some(found.uid()), None);
        let group_is_suitable = audience != Audience::Group || new.metadata()?.gid() == found.gid();
        let has_same_group = chown(&new, None, Some(found.gid())).is_ok();
        let mut mode = audience.limit(found.mode());
        if !has_same_group || !group_is_suitable {
            // The group's bits would speak for other people than they did, so it gets no more than everyone.
            mode &= !0o070 | (mode & 0o007) << 3;
        }
        let mut list = [0_u8; 4096];
        if let Ok(len) = rustix::fs::getxattr(old, ACCESS_LIST, &mut list) {
            rustix::fs::setxattr(&new, ACCESS_LIST, &list[..len], XattrFlags::empty())?;
        }
        if new.metadata()?.mode() == mode {
            return Ok(());
        }
        fs::set_permissions(&new, Permissions::from_mode(mode))
    }

    /// Waits until all of it is on the disk.
    pub(crate) fn sync(&self) -> io::Result<()> {
        let mut paths = vec![self.path.clone()];
        let mut listed = 0;
        while let Some(path) = paths.get(listed).cloned() {
            listed += 1;
            if paths.len() > MOST_SYNCS {
                return Ok(rustix::fs::syncfs(&self.lock)?);
            } else if path.is_dir() {
                for entry in fs::read_dir(&path)?.take(MOST_SYNCS) {
                    let entry = entry?;
                    if !entry.file_type()?.is_symlink() {
                        paths.push(entry.path());
                    }
                }
            }
        }
        // What a folder holds goes before the folder.
        for path in paths.iter().rev() {
            if path.is_dir() {
                sync_folder(path)?;
            } else {
                File::open(path)?.sync_all()?;
            }
        }
        Ok(())
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        if is_at(&self.lock, &self.path) {
            // What stays is removed by the next one.
            let _ = fs::remove_dir_all(&self.path);
        }
    }
}

/// Waits until a folder's names are on the disk.
pub(crate) fn sync_folder(path: &Path) -> io::Result<()> {
    match File::open(path).and_then(|folder| folder.sync_all()) {
        // Some file systems cannot sync a folder, and a folder may be writable and yet not readable.
        Err(error)
            if matches!(error.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::PermissionDenied) =>
        {
            Ok(())
        }
        synced => synced,
    }
}

fn parent_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(".".as_ref())
}

/// Returns a staging folder's name. It ends with a hash of its own beginning, which proves that scathe chose it. A
/// marker in the folder could not prove that, since a kill may come before the marker.
fn name_for(purpose: &OsStr) -> String {
    let user = rustix::process::geteuid().as_raw().to_le_bytes();
    signed(&format!("{PREFIX}{:.12}", Sha256::of(&[&user, purpose.as_encoded_bytes()].concat())))
}

fn signed(start: &str) -> String {
    format!("{start}-{:.12}", Sha256::of(start.as_bytes()))
}

fn is_staging_name(name: &OsStr) -> bool {
    let name = name.to_str().unwrap_or_default();
    name.starts_with(PREFIX) && name.rsplit_once('-').is_some_and(|(start, _)| signed(start) == name)
}

fn is_ours(path: &Path) -> bool {
    path.symlink_metadata()
        .is_ok_and(|found| found.is_dir() && found.uid() == rustix::process::geteuid().as_raw())
}

/// Whether `path` still names the folder that was opened.
fn is_at(opened: &File, path: &Path) -> bool {
    match (opened.metadata(), path.symlink_metadata()) {
        (Ok(opened), Ok(named)) => (opened.dev(), opened.ino()) == (named.dev(), named.ino()),
        _ => false,
    }
}
