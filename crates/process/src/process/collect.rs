//! Turns the supervisor's report on a run into its facts.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::time::Duration;

use rustix::io::Errno;
use scathe_evidence::{Doubt, Extent, Note};

use super::ProcessExecutor;
use crate::answer::{Answer, excerpt};
use crate::error::ProcessError;
use crate::execution::{Execution, Obstacle, ServerRun};
use crate::layout::{LIVE, LOG};
use crate::signs::Trouble;
use crate::supervisor::SHARED_MEMORY;
use crate::{disk, tree, wire};

/// With fewer inodes free, a reader that tells of a full disk may be right.
const FEW_INODES: u64 = 1024;
/// How much of the end of a server's log is kept.
const KEPT_LOG: u64 = 4 << 10;

impl ProcessExecutor {
    /// Returns the error for a program that did not start, with what it printed on stderr.
    pub(super) fn not_started(&self, why: &str, stderr_bytes: u64) -> ProcessError {
        let stderr = self.program.echoes.in_messages.mask(&self.stderr(stderr_bytes), self.scratch.root());
        let stderr = stderr.and_then(|stderr| self.without_private(stderr));
        let stderr = stderr.map(|stderr| excerpt(&stderr)).unwrap_or_default();
        ProcessError::Start(format!("cannot start `{}`: {why}{stderr}", self.program.command_line()))
    }

    pub(super) fn stderr(&self, len: u64) -> Extent {
        Extent { file: self.scratch.stderr.clone(), len }
    }

    /// Stops the run if the answer may be that of a full disk.
    pub(super) fn check_room(&self, ran: &wire::Ran) -> Result<(), ProcessError> {
        let disk = &self.scratch.stdout;
        if ran.writes.filled_the_disk || disk::is_full(disk) {
            return Err(ProcessError::in_scratch(self.scratch.root())(Errno::NOSPC.into()));
        }
        let failed = ran.ending.exit != Some(0);
        if failed
            && ran.writes.used_shared_memory
            && File::open(SHARED_MEMORY).is_ok_and(|shm| disk::is_full(&shm))
        {
            return Err(ProcessError::in_scratch(SHARED_MEMORY.as_ref())(Errno::NOSPC.into()));
        }
        Ok(())
    }

    /// Whether a complaint is worth a second run, by what the supervisor saw of the first.
    fn is_possible(&self, trouble: Trouble, ran: &wire::Ran) -> bool {
        // A reader may remove its partial output when a write fails, and so hide that the disk was full.
        // After a call that was made to fail, its complaint is about that.
        let may_have_filled = (ran.writes.in_scratch || ran.writes.unknown) && !ran.trace.fired;
        match trouble {
            Trouble::FullDisk => {
                may_have_filled
                    && disk::has_less_than(&self.scratch.stdout, self.limits.file_bytes, FEW_INODES)
            }
            Trouble::Quota => may_have_filled,
            // Otherwise the listener has told of every blocked write.
            Trouble::Denied => self.ready.restricted && ran.writes.unknown,
            Trouble::ChildKilled(signal) => self.ready.listens && ran.sent.is_foreign(signal),
            Trouble::FileSize
            | Trouble::MissingProgram
            | Trouble::MissingModule
            | Trouble::OpenFiles
            | Trouble::Processes => true,
        }
    }

    /// Reads an output that is in files. Returns `None` if the reader made none.
    pub(super) fn read_files(&self, names: &[OsString]) -> io::Result<Option<Extent>> {
        let work = self.scratch.work();
        let paths: Vec<_> = names.iter().map(|name| work.join(name)).collect();
        match &paths[..] {
            [path] => tree::read_output(path, self.scratch.root(), self.limits.file_bytes),
            _ => tree::list(work, paths, self.scratch.root(), self.limits.file_bytes).map(Some),
        }
    }

    /// Turns the report on a run into its facts. Its complaints are not yet checked.
    pub(super) fn collect(&self, ran: wire::Ran) -> io::Result<Execution> {
        let mut execution = Execution::of(self.answer(&ran)?, &self.limits)?;
        execution.complaints.retain(|complaint| self.is_possible(complaint.trouble, &ran));
        // Only now, since a mask could hide the words by which a panic is known.
        let root = self.scratch.root();
        self.program.echoes.mask(&mut execution.answer, root)?;
        self.own_path.mask_data(&mut execution.answer, root)?;
        execution.answer.stderr = self.own_path.mask(&execution.answer.stderr, root)?;
        for echoes in &self.private {
            echoes.mask_data(&mut execution.answer, root)?;
        }
        execution.answer.stderr = self.without_private(execution.answer.stderr)?;
        execution.server = ran.served.map(|served| self.server_run(served)).transpose()?;

        let obstacles = &mut execution.obstacles;
        if ran.killed {
            obstacles.push(Obstacle::Machine(Doubt::Killed));
        }
        if ran.starved {
            obstacles.push(Obstacle::Machine(Doubt::Starved));
        }
        obstacles
            .extend(ran.writes.at_originals.into_iter().map(|path| Obstacle::OriginalWrite(path.0.into())));
        if ran.over_memory {
            obstacles.push(Obstacle::Limit(Doubt::MemoryLimit));
        }
        if ran.remarks.unwritten {
            obstacles.push(Obstacle::Sign("unwritten", Doubt::Resources));
        }
        obstacles.extend(ran.writes.blocked.into_iter().map(|path| Obstacle::BlockedWrite(path.0.into())));

        Ok(Execution {
            trace: ran.trace,
            returned_none: ran.remarks.none,
            exited: ran.remarks.exited,
            unreadable: ran.remarks.unreadable,
            ..execution
        })
    }

    fn server_run(&self, served: wire::Served) -> io::Result<ServerRun> {
        let root = self.scratch.root();
        let log = self.program.echoes.in_messages.mask(&Extent::of(File::open(root.join(LOG))?)?, root)?;
        let log = self.without_private(log)?;
        let log =
            String::from_utf8_lossy(&log.read(log.len.saturating_sub(KEPT_LOG), KEPT_LOG)?).into_owned();
        let last = match served.last {
            Some(ending) => Some((ending, self.masked_data(LIVE)?)),
            None => None,
        };
        Ok(ServerRun { is_down: served.is_down, log: self.own_path.mask_text(&log), last })
    }

    /// Opens a file beside the working folder that has caught some output.
    pub(super) fn masked_data(&self, name: &str) -> io::Result<Extent> {
        let root = self.scratch.root();
        let data = self.program.echoes.in_data.mask(&Extent::of(File::open(root.join(name))?)?, root)?;
        self.without_private(self.own_path.mask(&data, root)?)
    }

    fn without_private(&self, stream: Extent) -> io::Result<Extent> {
        self.private.iter().try_fold(stream, |stream, echoes| echoes.mask(&stream, self.scratch.root()))
    }

    /// Finds a run's output, and notes the limits that it reached.
    fn answer(&self, ran: &wire::Ran) -> io::Result<Answer> {
        let mut stdout = Extent { file: self.scratch.stdout.clone(), len: ran.stdout.bytes };
        let mut output = stdout.clone();
        let mut largest_file = ran.writes.largest_removed;
        let mut notes = Vec::new();
        if ran.over_memory {
            notes.push(Note::MemoryLimit);
        }

        let mut files = self.output_files.clone();
        if files.is_empty() {
            files.extend(self.program.out_name().map(OsString::from));
        }
        if !files.is_empty() {
            match self.read_files(&files)? {
                Some(content) => {
                    largest_file = largest_file.max(content.len);
                    output = content;
                }
                // A worker may have put its output in its reply instead.
                None if self.program.capabilities.keeps_state && self.output_files.is_empty() => {}
                None => {
                    output.len = 0;
                    if ran.ending.exit == Some(0) {
                        notes.push(Note::NoOutputFile);
                    }
                }
            }
        }
        // A worker's real stdout carries the protocol.
        if self.program.capabilities.keeps_state {
            stdout = output.clone();
        }

        if ran.writes.in_scratch || ran.writes.unknown {
            largest_file = largest_file.max(self.scratch.largest_written_file(ran.writes.all_touched()));
        }
        // RLIMIT_FSIZE stops a file at the limit, and a reader may ignore both the signal and the error.
        if ran.stdout.overflowed || ran.stderr.overflowed || largest_file >= self.limits.file_bytes {
            notes.push(Note::OutputLimit);
        }
        Ok(Answer {
            ending: ran.ending,
            output,
            unmasked: [stdout.clone(), self.stderr(ran.stderr.bytes)],
            stdout,
            stderr: self.stderr(ran.stderr.bytes),
            notes,
            elapsed: Duration::from_micros(ran.micros),
            peak_memory: ran.peak_memory,
        })
    }
}
