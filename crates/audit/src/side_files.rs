//! The files that a reader leaves beside an output that is elsewhere, as an index is.
//!
//! A failing call strikes them too. They may be results or mere caches, so harm to one is neither a finding nor harmless.

use std::ffi::{OsStr, OsString};

use scathe_engine::Result;
use scathe_engine::clock::wait_for_next_second;
use scathe_evidence::{Fingerprint, Sha256};
use scathe_process::is_log;

use crate::lineup::{Lineup, Settings};
use crate::runner::Runner;

/// What each run without a fault leaves under one name. A size or a hash that varies is `None`.
#[derive(Clone)]
pub struct SideFile {
    name: OsString,
    bytes: Option<u64>,
    sha256: Option<Sha256>,
}

/// Finds them after a control, unless the user has said what counts.
pub fn learn(lineup: &Lineup, settings: &Settings) -> Result<Vec<SideFile>> {
    let (audit, reader) = (lineup.audit, &lineup.reader);
    let is_chosen = audit.spec.judging.partial_output || !audit.spec.judging.output_files.is_empty();
    if !audit.spec.traced || is_chosen || audit.spec.server.is_some() {
        return Ok(Vec::new());
    }
    let mut names = reader.executor.left_files()?;
    names.retain(|name| !is_no_result(name) && !reader.habits().output_files.contains(name));
    if names.is_empty() {
        return Ok(Vec::new());
    }

    // A file may hold the time of day, or the path of its folder.
    wait_for_next_second();
    let mut later = Lineup::start(audit, &Settings { reader: reader.habits().clone(), ..settings.clone() })?;
    later.control(None)?;

    let mut files = Vec::new();
    for name in names {
        if let (Some(first), Some(second)) = (content(reader, &name)?, content(&later.reader, &name)?) {
            let bytes = (first.bytes == second.bytes).then_some(first.bytes);
            files.push(SideFile { name, bytes, sha256: (first == second).then_some(first.sha256) });
        }
    }
    Ok(files)
}

/// Whether the runner's last run has left each of them as usual.
pub fn are_whole(runner: &Runner) -> Result<bool> {
    for file in &runner.habits().side_files {
        let Some(left) = content(runner, &file.name)? else { return Ok(false) };
        if file.bytes.is_some_and(|usual| usual != left.bytes)
            || file.sha256.is_some_and(|usual| usual != left.sha256)
        {
            return Ok(false);
        }
    }
    Ok(true)
}

/// SQLite builds its shared index again at each start.
fn is_no_result(name: &OsStr) -> bool {
    is_log(name) || name.as_encoded_bytes().ends_with(b"-shm")
}

/// Measures what the runner's last run has left under a name, unless that is absent or empty.
fn content(runner: &Runner, name: &OsStr) -> Result<Option<Fingerprint>> {
    Ok(runner.executor.measure_left(name)?.filter(|left| left.bytes > 0))
}
