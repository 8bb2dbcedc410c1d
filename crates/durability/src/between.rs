//! Reads states between the commits, to see the values that no commit shows.

use std::collections::VecDeque;

use scathe_engine::Result;
use scathe_evidence::audit::Run;
use scathe_evidence::durability::{Op, input};
use scathe_evidence::{At, Text};

use crate::disk::Disk;
use crate::frozen::Frozen;
use crate::items::{MOST_BYTES, places};
use crate::model::changes_disk;
use crate::outcome::succeeded;
use crate::runner::Runner;

const MOST_READ: usize = 200;

/// The reader's run on the state after so many calls, and perhaps the start of the next.
pub struct Reading {
    pub at: u32,
    pub run: Run,
    pub output: Vec<u8>,
}

#[derive(Default)]
pub struct Between {
    pub readings: Vec<Reading>,
    /// The calls that change the output.
    changing: Vec<u32>,
}

impl Between {
    /// Halves each stretch of calls that changes the output, until one call is left. `commits` has the reader's run on each.
    pub fn read_calls(&mut self, frozen: &Frozen, runner: &mut Runner, commits: &[Run]) -> Result<()> {
        let calls = &frozen.record.calls;
        let ends: Vec<_> = frozen
            .spec
            .commits
            .iter()
            .zip(commits)
            .map(|(commit, run)| (commit.at, run.output.sha256))
            .collect();
        let mut stretches: VecDeque<_> = ends.windows(2).map(|pair| (pair[0], pair[1])).collect();
        while let Some((start, end)) = stretches.pop_front() {
            let changes: Vec<_> =
                (start.0..end.0).filter(|&at| changes_disk(&calls[at as usize].op)).collect();
            if start.1 == end.1 {
                continue;
            } else if changes.len() < 2 {
                self.changing.extend(changes);
                continue;
            }
            let at = changes[changes.len() / 2];
            if let Some(run) =
                self.read(frozen, runner, at, &frozen.start.disk.after(&calls[..at as usize]))?
            {
                let middle = (at, run.output.sha256);
                stretches.extend([(start, middle), (middle, end)]);
            }
        }
        Ok(())
    }

    /// Cuts each write that changes the output between its records of some items, since a log's may hold several updates.
    pub fn read_inside_writes(&mut self, frozen: &Frozen, runner: &mut Runner, items: &[Text]) -> Result<()> {
        let calls = &frozen.record.calls;
        for at in std::mem::take(&mut self.changing) {
            let Op::Write { node, offset, len, from, .. } = calls[at as usize].op else { continue };
            let mut bytes = vec![0; len.min(MOST_BYTES) as usize];
            frozen.store().written.read_at(from, &mut bytes).at(input::WRITTEN)?;
            let mut disk = frozen.start.disk.after(&calls[..at as usize]);
            for len in cuts(&bytes, items).into_iter().take(MOST_READ) {
                disk.apply(&Op::Write { node, offset, len: len as u64, from, flush: None, mapped: false });
                self.read(frozen, runner, at, &disk)?;
            }
        }
        Ok(())
    }

    /// Adds a reading, unless the reader fails or there are too many.
    fn read(&mut self, frozen: &Frozen, runner: &mut Runner, at: u32, disk: &Disk) -> Result<Option<&Run>> {
        if self.readings.len() >= MOST_READ {
            return Ok(None);
        }
        let reading = runner.read(&disk.state(), frozen.store())?.filter(|reading| succeeded(&reading.run));
        let Some(reading) = reading else { return Ok(None) };
        let output = reading.execution.answer.output.read(0, MOST_BYTES).at(frozen.folder.path())?;
        self.readings.push(Reading { at, run: reading.run, output });
        Ok(self.readings.last().map(|reading| &reading.run))
    }
}

/// Returns a place before each name of an item but the first: where its line starts, if that lies between the two.
fn cuts(bytes: &[u8], items: &[Text]) -> Vec<usize> {
    let mut names: Vec<_> = items.iter().flat_map(|item| places(item.as_bytes(), bytes)).collect();
    names.sort_unstable();
    let line_start =
        |pair: &[usize]| memchr::memrchr(b'\n', &bytes[pair[0]..pair[1]]).map(|end| pair[0] + end + 1);
    names.windows(2).map(|pair| line_start(pair).unwrap_or(pair[1])).collect()
}
