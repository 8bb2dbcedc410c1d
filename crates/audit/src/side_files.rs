//! The files that a reader leaves beside an output that is elsewhere, as an index is.
//!
//! A failing call strikes them too. They may be results or mere caches, so harm to one is neither a finding nor harmless.

use std::ffi::{OsStr, OsString};

use scathe_engine::Result;
use scathe_evidence::{Fingerprint, Sha256};

use crate::runner::Runner;

/// Logs, and the index that SQLite builds again at each start.
const ENDINGS_OF_NO_RESULT: [&str; 3] = [".log", ".err", "-shm"];

/// What each run without a fault leaves under one name.
#[derive(Clone)]
pub struct SideFile {
    name: OsString,
    bytes: u64,
    /// `None` if the content varies, as with a time stamp.
    sha256: Option<Sha256>,
}

fn is_no_result(name: &OsStr) -> bool {
    ENDINGS_OF_NO_RESULT.iter().any(|ending| name.as_encoded_bytes().ends_with(ending.as_bytes()))
}

/// Measures what the runner's last run has left, other than its output. An empty file has nothing to lose.
pub fn measure(runner: &Runner) -> Result<Vec<SideFile>> {
    let mut files = Vec::new();
    for name in runner.executor.left_files()? {
        if !is_no_result(&name)
            && !runner.habits().output_files.contains(&name)
            && let Some(Fingerprint { bytes: bytes @ 1.., sha256 }) = runner.executor.measure_left(&name)?
        {
            files.push(SideFile { name, bytes, sha256: Some(sha256) });
        }
    }
    Ok(files)
}

/// Returns what two runs agree on.
pub fn steady(first: Vec<SideFile>, second: &[SideFile]) -> Vec<SideFile> {
    let mut files = Vec::new();
    for file in first {
        if let Some(again) = second.iter().find(|again| again.name == file.name && again.bytes == file.bytes)
        {
            let sha256 = if again.sha256 == file.sha256 { file.sha256 } else { None };
            files.push(SideFile { sha256, ..file });
        }
    }
    files
}

/// Whether the runner's last run has left each of them as usual.
pub fn are_whole(runner: &Runner) -> Result<bool> {
    for file in &runner.habits().side_files {
        let Some(left) = runner.executor.measure_left(&file.name)? else { return Ok(false) };
        if left.bytes != file.bytes || file.sha256.is_some_and(|usual| usual != left.sha256) {
            return Ok(false);
        }
    }
    Ok(true)
}
