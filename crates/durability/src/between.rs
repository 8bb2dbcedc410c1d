//! Reads states between the commits, to see the values that no commit shows.

use std::collections::VecDeque;

use scathe_engine::Result;
use scathe_evidence::At;
use scathe_evidence::audit::Run;

use crate::frozen::Frozen;
use crate::items::MOST_BYTES;
use crate::model::changes_disk;
use crate::outcome::succeeded;
use crate::runner::Runner;

const MOST_READ: usize = 200;

/// The reader's run on the state after so many calls, with its output.
pub struct Between {
    pub at: u32,
    pub run: Run,
    pub output: Vec<u8>,
}

/// Halves each stretch of calls that changes the output, until one call is left. `commits` has the reader's run on each.
pub fn read(frozen: &Frozen, runner: &mut Runner, commits: &[Run]) -> Result<Vec<Between>> {
    let calls = &frozen.record.calls;
    let ends: Vec<_> =
        frozen.spec.commits.iter().zip(commits).map(|(commit, run)| (commit.at, run.output.sha256)).collect();
    let mut stretches: VecDeque<_> = ends.windows(2).map(|pair| (pair[0], pair[1])).collect();
    let mut found = Vec::new();
    while let Some((start, end)) = stretches.pop_front()
        && found.len() < MOST_READ
    {
        let changes: Vec<_> = (start.0..end.0).filter(|&at| changes_disk(&calls[at as usize].op)).collect();
        if start.1 == end.1 || changes.len() < 2 {
            continue;
        }
        let at = changes[changes.len() / 2];
        let state = frozen.start.disk.after(&calls[..at as usize]).state();
        let reading = runner.read(&state, frozen.store())?.filter(|reading| succeeded(&reading.run));
        let Some(reading) = reading else { continue };
        let middle = (at, reading.run.output.sha256);
        stretches.extend([(start, middle), (middle, end)]);
        let output = reading.execution.answer.output.read(0, MOST_BYTES).at(frozen.folder.path())?;
        found.push(Between { at, run: reading.run, output });
    }
    Ok(found)
}
