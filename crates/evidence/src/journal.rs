//! Appends a shard's observations so that a run can stop at any moment and go on.
//!
//! Rows gather for a moment and are then written as one zstd frame, followed by a skippable frame: the
//! checkpoint. It counts the cases so far and the length of the pack that their rows point into. Whatever
//! follows the last whole checkpoint is cut off on opening. Nothing is synced until the shard is finished.

use std::fs::{File, TryLockError};
use std::io::{self, BufReader, Read, Seek};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::digest::Sha256;
use crate::error::{At, EvidenceError, Result};
use crate::folder::Folder;
use crate::lines::{COMPRESSION_LEVEL, MAX_WINDOW_LOG, line};
use crate::pack::{Blob, whole_len};
use crate::pack_index::IndexedPack;
use crate::shard::{Receipt, Shard};

/// The most work that `kill -9` can undo.
const FLUSH_EVERY: Duration = Duration::from_millis(250);
const FLUSH_AT_BYTES: usize = 256 << 10;
/// zstd's magic number for a skippable frame, and the length of what follows.
const CHECKPOINT: [u8; 8] = [0x50, 0x2A, 0x4D, 0x18, 24, 0, 0, 0];

/// A point that a journal can go back to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mark {
    cases: u64,
    journal_len: u64,
    pack_len: u64,
}

/// A shard that is being written. It holds the shard's lock.
pub struct Journal<'a> {
    folder: &'a Folder,
    shard: Shard,
    path: PathBuf,
    file: File,
    controls: File,
    pack: IndexedPack,
    compressor: zstd::bulk::Compressor<'static>,
    /// The last checkpoint that was written.
    written: Mark,
    /// The rows since then, not yet compressed.
    pending: Vec<u8>,
    pending_cases: u64,
    flushed: Instant,
}

impl<'a> Journal<'a> {
    /// Locks a shard, and goes on from its last whole record.
    pub fn open(folder: &'a Folder, shard: Shard) -> Result<Self> {
        let path = folder.path().join(shard.folder());
        let file = folder.edit(&shard.file("observations.jsonl.zst"))?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => return Err(EvidenceError::Locked(path)),
            // Some cluster file systems have no locks; the scheduler keeps runs apart there.
            Err(TryLockError::Error(_)) | Ok(()) => {}
        }
        let pack = folder.edit(&shard.file("blobs.pack"))?;
        let controls = folder.edit(&shard.file("controls.jsonl"))?;
        let cases = case_count(folder, shard);
        let written = cut_to_last_checkpoint(&file, &pack, cases).at(&path)?;
        cut_to_whole_lines(&controls).at(&path)?;
        let pack = IndexedPack::open(pack, written.pack_len, cases, folder.path()).at(&path)?;
        let compressor = compressor().at(&path)?;

        let mut journal = Self {
            folder,
            shard,
            path,
            file,
            controls,
            pack,
            compressor,
            written,
            pending: Vec::new(),
            pending_cases: 0,
            flushed: Instant::now(),
        };

        // A new file begins with its stamp.
        if written.journal_len == 0 {
            journal.pending = line(&folder.stamp("observations")).at(&journal.path)?;
            journal.flush()?;
        }
        if journal.controls.metadata().at(&journal.path)?.len() == 0 {
            journal.append_control(&folder.stamp("controls"))?;
        }
        Ok(journal)
    }

    /// The shard.
    pub fn shard(&self) -> Shard {
        self.shard
    }

    /// How many of the shard's cases it holds.
    pub fn recorded(&self) -> u64 {
        self.written.cases + self.pending_cases
    }

    /// The indices of the cases that are still to run.
    pub fn remaining(&self) -> Range<u64> {
        let cases = self.shard.cases(self.folder.plan().cases);
        cases.start + self.recorded()..cases.end
    }

    /// Stores a blob unless the pack has it, and returns its offset for a row to hold.
    pub fn store(&mut self, blob: &Blob) -> Result<u64> {
        self.pack.store(blob).at(&self.path)
    }

    /// Appends all the rows of the next case.
    pub fn append_case<T: Serialize>(&mut self, rows: impl IntoIterator<Item = T>) -> Result<()> {
        let lines = rows.into_iter().map(|row| line(&row)).collect::<io::Result<Vec<_>>>().at(&self.path)?;
        self.pending.extend(lines.iter().flatten());
        self.pending_cases += 1;
        self.flush_if_due()
    }

    /// Appends the record of a control. It is written at once, and so cannot point into the pack.
    pub fn append_control(&mut self, record: &impl Serialize) -> Result<()> {
        let append = || self.controls.write_all_at(&line(record)?, self.controls.metadata()?.len());
        append().at(&self.path)
    }

    /// Writes the rows that have waited long enough. Call it now and then while a slow case runs.
    pub fn flush_if_due(&mut self) -> Result<()> {
        if self.pending.len() >= FLUSH_AT_BYTES || self.flushed.elapsed() >= FLUSH_EVERY {
            self.flush()?;
        }
        Ok(())
    }

    /// Writes the rows that are waiting, and returns the point reached.
    pub fn flush(&mut self) -> Result<Mark> {
        if !self.pending.is_empty() || self.pending_cases > 0 {
            let cases = self.written.cases + self.pending_cases;
            let mut frames = self.compressor.compress(&self.pending).at(&self.path)?;
            frames.extend(checkpoint(cases, self.pack.len).as_flattened());
            self.file.write_all_at(&frames, self.written.journal_len).at(&self.path)?;
            let journal_len = self.written.journal_len + frames.len() as u64;
            self.written = Mark { cases, journal_len, pack_len: self.pack.len };
            self.pending.clear();
            self.pending_cases = 0;
        }
        self.flushed = Instant::now();
        Ok(self.written)
    }

    /// Forgets the cases after a mark, because the control that should vouch for them failed.
    pub fn roll_back(mut self, mark: Mark) -> Result<Self> {
        self.file.set_len(mark.journal_len).at(&self.path)?;
        let pack = self.pack.file.try_clone().at(&self.path)?;
        let cases = case_count(self.folder, self.shard);
        self.pack = IndexedPack::open(pack, mark.pack_len, cases, self.folder.path()).at(&self.path)?;
        self.written = mark;
        self.pending.clear();
        self.pending_cases = 0;
        Ok(self)
    }

    /// Syncs the shard and writes its receipt.
    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        if !self.remaining().is_empty() {
            return Err(EvidenceError::invalid(&self.path, "holds fewer cases than the plan"));
        }
        for file in [&self.file, &self.pack.file, &self.controls] {
            file.sync_data().at(&self.path)?;
        }
        self.folder.write_document(&self.shard.file("done.json"), &Receipt::measure(self.folder, self.shard)?)
    }
}

impl Drop for Journal<'_> {
    fn drop(&mut self) {
        // A child that another thread is starting holds the descriptor for a moment, and with it the lock.
        let _ = self.file.unlock();
    }
}

/// Returns the bytes of a checkpoint. It ends with a hash of its numbers, or else one whose last bytes never
/// reached the disk would be read with wrong numbers.
fn checkpoint(cases: u64, pack_len: u64) -> [[u8; 8]; 4] {
    let cases = cases.to_le_bytes();
    let pack_len = pack_len.to_le_bytes();
    let Sha256(digest) = Sha256::of([cases, pack_len].as_flattened());
    [CHECKPOINT, cases, pack_len, digest.as_chunks().0[0]]
}

impl Folder {
    /// How many cases a shard that another process is writing has reached. The rows are not read, so it is
    /// only for showing progress. None when the journal does not end in a checkpoint.
    pub fn reached(&self, shard: Shard) -> Option<u64> {
        let journal = self.file(&shard.file("observations.jsonl.zst")).ok()?;
        let mut stored = [[0; 8]; 4];
        let start = journal.metadata().ok()?.len().checked_sub(size_of_val(&stored) as u64)?;
        journal.read_exact_at(stored.as_flattened_mut(), start).ok()?;
        let [_, cases, pack_len, _] = stored.map(u64::from_le_bytes);
        (stored == checkpoint(cases, pack_len)).then_some(cases)
    }
}

fn case_count(folder: &Folder, shard: Shard) -> u64 {
    let cases = shard.cases(folder.plan().cases);
    cases.end - cases.start
}

fn compressor() -> io::Result<zstd::bulk::Compressor<'static>> {
    let mut compressor = zstd::bulk::Compressor::new(COMPRESSION_LEVEL)?;
    // A resumed run tells a whole frame by this checksum.
    compressor.include_checksum(true)?;
    Ok(compressor)
}

fn cut_to_last_checkpoint(journal: &File, pack: &File, most_cases: u64) -> io::Result<Mark> {
    let mark = last_checkpoint(journal, whole_len(pack)?, most_cases)?;
    journal.set_len(mark.journal_len)?;
    Ok(mark)
}

/// Returns the last checkpoint whose rows and blobs are all there.
fn last_checkpoint(journal: &File, pack_len: u64, most_cases: u64) -> io::Result<Mark> {
    let mut input = BufReader::new(journal);
    let mut last = Mark::default();
    loop {
        let mut frame = zstd::Decoder::with_buffer(&mut input)?.single_frame();
        frame.window_log_max(MAX_WINDOW_LOG)?;
        let mut stored = [[0; 8]; 4];
        let read =
            io::copy(&mut frame, &mut io::sink()).and_then(|_| input.read_exact(stored.as_flattened_mut()));
        let [_, cases, blobs, _] = stored;
        let cases = u64::from_le_bytes(cases);
        let blobs = u64::from_le_bytes(blobs);
        match read {
            // An error of the disk is no sign of where the journal ends, and nothing may be cut for it.
            Err(error) if error.raw_os_error().is_some() => return Err(error),
            Ok(())
                if stored == checkpoint(cases, blobs)
                    && (last.cases..=most_cases).contains(&cases)
                    && blobs <= pack_len =>
            {
                last = Mark { cases, journal_len: input.stream_position()?, pack_len: blobs };
            }
            _ => return Ok(last),
        }
    }
}

/// Cuts off a last line that has no line end.
fn cut_to_whole_lines(file: &File) -> io::Result<()> {
    const BLOCK: u64 = 4096;
    let mut end = file.metadata()?.len();
    let mut block = [0; BLOCK as usize];
    while end > 0 {
        let tail = &mut block[..end.min(BLOCK) as usize];
        end -= tail.len() as u64;
        file.read_exact_at(tail, end)?;
        if let Some(last) = tail.iter().rposition(|&byte| byte == b'\n') {
            return file.set_len(end + last as u64 + 1);
        }
    }
    file.set_len(0)
}
