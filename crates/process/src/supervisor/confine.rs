//! Limits and confinement, taken on by the supervisor and inherited by all that it starts.

use std::io;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, AccessFs, LandlockStatus, RestrictionStatus, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError,
    RulesetStatus, path_beneath_rules,
};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use scathe_evidence::{Limits, Memory};

use crate::layout::{HOME, LIVE, LOG, STDERR, STDOUT, WORK};

/// Locks between processes, such as Python's, are files here.
pub const SHARED_MEMORY: &str = "/dev/shm";
/// A reader has no terminal, so opening /dev/tty fails as it does under cron.
const DEVICES: [&str; 4] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/tty"];

/// Applies the limits that the kernel enforces. The watch sees to time and to resident memory.
pub fn limit(limits: &Limits) -> io::Result<()> {
    // Many cases crash, and a core dump of each would take time and fill the disk.
    lower_limit(Resource::Core, 0)?;
    lower_limit(Resource::Fsize, limits.file_bytes)?;
    if let Memory::AddressSpace(bytes) = limits.memory {
        lower_limit(Resource::As, bytes)?;
    }
    Ok(())
}

/// Sets the hard limit too, so that a reader cannot raise it again. A hard limit that is lower already stays.
pub fn lower_limit(resource: Resource, to: u64) -> io::Result<()> {
    let limit = Some(getrlimit(resource).maximum.map_or(to, |most| most.min(to)));
    Ok(setrlimit(resource, Rlimit { current: limit, maximum: limit })?)
}

/// Where a confined reader may write, besides /dev/shm.
pub struct Confinement {
    pub work: PathBuf,
    /// Its home, which exists only if it was given one.
    pub home: PathBuf,
    /// Single files outside `work`: its streams, and harmless devices.
    pub files: Vec<PathBuf>,
    /// Before Linux 5.19, Landlock forbids moving a file to another folder, even within the scratch folder.
    pub allows_moves: bool,
    /// Before Linux 6.2, Landlock lets a reader truncate any file.
    pub stops_truncation: bool,
}

/// Lets this thread write only in the scratch folder. Returns `None` if the kernel has no Landlock.
pub fn writes_to(scratch: &Path) -> Option<Confinement> {
    let scratch = scratch.canonicalize().ok()?;
    let work = scratch.join(WORK);
    // The streams by name too: where they are files, opening /dev/stdout opens the file behind it.
    let mut files = Vec::from([STDOUT, STDERR, LOG, LIVE].map(|name| scratch.join(name)));
    files.extend(DEVICES.map(PathBuf::from));

    let home = scratch.join(HOME);
    let status = allow_writes_only_to(&work, &home, &files).ok()?;
    if status.ruleset == RulesetStatus::NotEnforced {
        return None;
    }
    let LandlockStatus::Available { effective_abi, .. } = status.landlock else { return None };
    Some(Confinement {
        work,
        home,
        files,
        allows_moves: effective_abi >= ABI::V2,
        stops_truncation: effective_abi >= ABI::V3,
    })
}

/// An older kernel enforces as much of this as it knows.
fn allow_writes_only_to(
    work: &Path,
    home: &Path,
    files: &[PathBuf],
) -> Result<RestrictionStatus, RulesetError> {
    let writes = AccessFs::from_write(ABI::V3);
    Ruleset::default()
        .handle_access(writes)?
        .create()?
        .add_rules(path_beneath_rules([work, home, SHARED_MEMORY.as_ref()], writes))?
        .add_rules(path_beneath_rules(files, writes))?
        .restrict_self()
}
