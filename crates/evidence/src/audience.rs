//! Who may read a copy of the user's data: nobody who could not read the data itself.

use std::fs::{self, DirBuilder, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use crate::resolve::resolved;

const READ: u32 = 0o4;
const SEARCH: u32 = 0o1;
const SET_GROUP: u32 = 0o2000;

/// The extended attribute that holds a file's access control list.
pub(crate) const ACCESS_LIST: &str = "system.posix_acl_access";

/// The widest class of users that a file may be open to. The umask can narrow it further.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Audience {
    /// Only the user who runs scathe.
    Owner,
    /// Also the group that new files get.
    Group,
    /// Anyone.
    Everyone,
}

impl Audience {
    /// Returns the audience of a copy at `destination`: the people who can read all of `sources`, which are files
    /// or folders. The folders on the way to a source count too, except those that guard the destination as well.
    pub fn of(sources: impl IntoIterator<Item = impl AsRef<Path>>, destination: &Path) -> Self {
        let destination = resolved(destination);
        let group = group_of_new_files(&destination);
        let audiences = sources.into_iter().map(|source| match source.as_ref().canonicalize() {
            Ok(source) => Self::of_source(&source, &destination, group).unwrap_or(Self::Owner),
            // Whoever reads the source will say that it is missing.
            Err(_) => Self::Everyone,
        });
        audiences.min().unwrap_or(Self::Everyone)
    }

    /// Returns the audience that a file mode lets read.
    pub(crate) fn of_mode(mode: u32) -> Self {
        match (mode >> 3 & READ != 0, mode & READ != 0) {
            (true, true) => Self::Everyone,
            (true, false) => Self::Group,
            (false, _) => Self::Owner,
        }
    }

    /// Returns `mode` without the rights of the people outside the audience.
    pub fn limit(self, mode: u32) -> u32 {
        match self {
            Self::Owner => mode & !0o077,
            Self::Group => mode & !0o007,
            Self::Everyone => mode,
        }
    }

    /// Makes a file that must not exist.
    pub fn create_file(self, path: &Path) -> io::Result<File> {
        File::options().read(true).write(true).create_new(true).mode(self.limit(0o666)).open(path)
    }

    /// Makes a folder that must not exist.
    pub fn create_folder(self, path: &Path) -> io::Result<()> {
        DirBuilder::new().mode(self.limit(0o777)).create(path)
    }

    /// Closes a file or folder of our own to those outside the audience.
    pub fn close(self, path: &Path) -> io::Result<()> {
        let mode = path.metadata()?.mode();
        if self.limit(mode) == mode {
            return Ok(());
        }
        match fs::set_permissions(path, Permissions::from_mode(self.limit(mode))) {
            // FAT and the like have one mode for the whole disk, and refuse any other.
            Err(error)
                if matches!(error.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::Unsupported) =>
            {
                Ok(())
            }
            closed => closed,
        }
    }

    fn of_source(source: &Path, destination: &Path, group: u32) -> io::Result<Self> {
        let mut audience = Self::Everyone;
        for folder in source.ancestors().skip(1).filter(|folder| !destination.starts_with(folder)) {
            audience = audience.min(Self::with_right(SEARCH, folder, &folder.metadata()?, group));
        }
        let mut pending = vec![source.to_owned()];
        while audience != Self::Owner
            && let Some(path) = pending.pop()
        {
            let found = path.symlink_metadata()?;
            if found.is_dir() {
                audience = audience.min(Self::with_right(READ | SEARCH, &path, &found, group));
                for entry in fs::read_dir(&path)? {
                    pending.push(entry?.path());
                }
            } else if found.is_file() {
                audience = audience.min(Self::with_right(READ, &path, &found, group));
            }
        }
        Ok(audience)
    }

    /// Returns the audience that has `right` on one file or folder. `group` is the copy's group.
    fn with_right(right: u32, path: &Path, found: &Metadata, group: u32) -> Self {
        let own_group_has_it = found.mode() >> 3 & right == right;
        let others_have_it = found.mode() & right == right;
        if own_group_has_it && others_have_it {
            Self::Everyone
        } else if own_group_has_it && found.gid() == group && !has_access_list(path) {
            Self::Group
        } else {
            Self::Owner
        }
    }
}

/// Makes a temporary folder in `parent` that no other user can enter.
pub fn private_folder(prefix: &str, parent: &Path) -> io::Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix(prefix).permissions(Permissions::from_mode(0o700)).tempdir_in(parent)
}

/// Whether a file has an access control list. With one, the group's bits in its mode are only an upper bound for
/// the people whom the list names.
fn has_access_list(path: &Path) -> bool {
    rustix::fs::getxattr(path, ACCESS_LIST, &mut [0_u8; 0]).is_ok()
}

/// Returns the group that a new file at `destination` gets: its folder's if that has the set-group-ID bit, and
/// otherwise ours.
fn group_of_new_files(destination: &Path) -> u32 {
    let nearest = destination.ancestors().find_map(|path| path.metadata().ok().filter(Metadata::is_dir));
    match nearest {
        Some(folder) if folder.mode() & SET_GROUP != 0 => folder.gid(),
        _ => rustix::process::getegid().as_raw(),
    }
}
