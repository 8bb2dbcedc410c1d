//! How an evidence folder stands: its verdict once its seal is checked, or else why it has none.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use scathe_audit::compare::readers;
use scathe_engine::report::{Evidence, Headline, ReportError};
use scathe_evidence::{EvidenceError, Folder, Set, Sha256};
use scathe_text::Message;
use serde::Serialize;

use crate::failure::Failure;

/// How many entries of one folder the window looks at.
pub const MOST_ENTRIES_OF_A_FOLDER: usize = 5000;
/// Where `genome` keeps its archives, beside their audits.
const ARCHIVES: &str = "archives";

#[derive(Serialize)]
pub struct Standing {
    path: String,
    plan_sha256: Option<Sha256>,
    /// Whether `evaluate` takes this folder. The audits of an older comparison must be resumed one by one.
    is_one_run: bool,
    #[serde(flatten)]
    state: FolderState,
    /// The audits that `genome` or `compare` put side by side.
    parts: Vec<Standing>,
}

#[derive(Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
enum FolderState {
    /// `slot` is `None` for a run that this window did not start.
    Running {
        slot: Option<String>,
    },
    Unfinished,
    Broken {
        problem: Message,
    },
    Sealed {
        headline: Headline,
    },
}

/// Reads every file of a sealed folder. `slot_writing` names the window's own run that is at work in a folder.
pub fn look(path: &Path, slot_writing: &dyn Fn(&Path) -> Option<String>) -> Standing {
    let folder = Folder::open(path);
    let parts = match folder {
        Err(EvidenceError::NoPlan(_)) => {
            subfolders(path).filter(|part| part.join("plan.json").exists()).collect()
        }
        _ => Vec::new(),
    };
    let mut parts: Vec<_> = parts.iter().map(|part| look(part, slot_writing)).collect();
    parts.sort_by(|one, other| one.path.cmp(&other.path));
    let any_part = |is: fn(&FolderState) -> bool| parts.iter().any(|part| is(&part.state));

    let slot = slot_writing(path);
    let state = match &folder {
        Ok(folder) if folder.is_sealed() => FolderState::checked(path),
        Ok(folder) if slot.is_some() || is_locked(folder) => FolderState::Running { slot },
        Ok(_) => FolderState::Unfinished,
        _ if slot.is_some() || any_part(|state| matches!(state, FolderState::Running { .. })) => {
            FolderState::Running { slot }
        }
        _ if any_part(|state| matches!(state, FolderState::Unfinished)) => FolderState::Unfinished,
        _ => FolderState::checked(path),
    };
    Standing {
        path: path.to_string_lossy().into_owned(),
        plan_sha256: folder.as_ref().ok().map(Folder::plan_sha256),
        is_one_run: folder.is_ok() || path.join(Set::FILE).is_file(),
        state,
        parts,
    }
}

impl FolderState {
    fn checked(path: &Path) -> Self {
        match Evidence::open(path, scathe::JOBS)
            .map_err(ReportError::from)
            .and_then(|evidence| readers::headline(&evidence))
        {
            Ok(headline) => Self::Sealed { headline },
            Err(ReportError::Evidence(EvidenceError::MissingMember { .. })) => Self::Unfinished,
            Err(error) => Self::Broken { problem: Failure::from(error).message },
        }
    }
}

/// Whether a folder holds several audits and nothing else, as `genome` and `compare --run` leave it.
pub fn is_comparison(path: &Path) -> bool {
    let is_audit =
        |part: &Path| Folder::open(part).is_ok_and(|folder| folder.plan().job == scathe_evidence::audit::JOB);
    if path.join(Set::FILE).is_file() {
        return true;
    }
    // A file does no harm, such as the comparison's saved page.
    let folders: Vec<_> = subfolders(path).collect();
    folders.len() > 1 && folders.iter().all(|folder| folder.ends_with(ARCHIVES) || is_audit(folder))
}

/// Lists the folders in `path`, without following links.
fn subfolders(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(path).into_iter().flatten().flatten().take(MOST_ENTRIES_OF_A_FOLDER);
    entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).map(|entry| entry.path())
}

/// Whether any process holds the lock of a shard. Trying the lock instead could turn away a run that is starting.
fn is_locked(folder: &Folder) -> bool {
    let locks = fs::read_to_string("/proc/locks").unwrap_or_default();
    let shards = folder.shards().unwrap_or_default();
    let journals = shards.iter().map(|shard| folder.path().join(shard.file("observations.jsonl.zst")));
    // A lock is listed as MAJOR:MINOR:INODE. On btrfs and overlays that device is not the one that `stat` gives.
    journals.flat_map(fs::metadata).any(|journal| locks.contains(&format!(":{} ", journal.ino())))
}
