//! Catches a reader's stdout and stderr in files of the scratch folder.
//!
//! The reader writes to pipes, as it would in a shell's pipeline. Given the files themselves, it could seek in
//! them, or truncate them by opening /dev/stdout again.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Seek};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::fs::{OFlags, fcntl_setfl};
use rustix::io::Errno;
use rustix::pipe::{SpliceFlags, fcntl_getpipe_size, fcntl_setpipe_size, splice};

use crate::layout::{STDERR, STDOUT};
use crate::wire::{Captured, Setup};

/// A larger pipe means fewer wake-ups, but a user's pipes may hold only 64 MiB in all. So only a busy one grows.
const PIPE_BYTES: usize = 128 << 10;
const BUSY_PIPE_BYTES: usize = 512 << 10;

/// Waking for each of a reader's writes slows it down, so a busy pipe is left alone until it should be half full.
const SHORTEST_REST: Duration = Duration::from_micros(100);
const LONGEST_REST: Duration = Duration::from_millis(2);

/// A reader that prints more than this as it starts gets no snapshot, since each fork must begin with a copy.
const MOST_REPLAYED_BYTES: u64 = 1 << 20;

/// Moves up to `len` bytes that are waiting in a pipe to a place in a file, and returns their number.
fn move_bytes(mut pipe: &PipeReader, file: &File, offset: u64, len: usize) -> io::Result<usize> {
    match splice(pipe, None, file, Some(&mut { offset }), len, SpliceFlags::NONBLOCK) {
        // Some file systems cannot splice.
        Err(Errno::INVAL) => {
            let mut bytes = vec![0; len];
            let read = io::Read::read(&mut pipe, &mut bytes)?;
            file.write_all_at(&bytes[..read], offset)?;
            Ok(read)
        }
        moved => Ok(moved?),
    }
}

/// What a reader has printed so far, on stdout and on stderr.
pub struct Printed {
    bytes: [Vec<u8>; 2],
    /// Which pipes it holds, as the number that each stream had closed before them.
    pipes: [u64; 2],
}

/// A reader's stdout and stderr.
pub struct Streams {
    pub stdout: Stream,
    pub stderr: Stream,
}

/// One stream, and the file that catches it.
pub struct Stream {
    // Kept open across cases: ext4 writes a truncated file to disk when it is closed.
    file: File,
    limit: u64,
    wants_pipe: bool,
    /// `None` if the reader gets the file itself, and once the limit was passed.
    pipe: Option<Pipe>,
    pipes_closed: u64,
    /// Whether a case has come near to filling the pipe.
    is_busy: bool,
    /// When a busy pipe was last emptied.
    drained: Instant,
    /// How long the pipe is left alone now.
    rest: Option<Duration>,
    captured: Captured,
}

struct Pipe {
    reader: PipeReader,
    writer: PipeWriter,
    capacity: u64,
}

impl Streams {
    pub fn open(setup: &Setup) -> io::Result<Self> {
        Ok(Self { stdout: Stream::open(setup, STDOUT)?, stderr: Stream::open(setup, STDERR)? })
    }

    /// Makes both empty for the next case.
    pub fn clear(&mut self) -> io::Result<()> {
        self.stdout.clear()?;
        self.stderr.clear()
    }

    /// Forgets what waits in the pipes.
    pub fn discard(&mut self) {
        self.stdout.close_pipe();
        self.stderr.close_pipe();
    }

    /// Returns what has been printed so far, to [replay](Self::replay) for each fork of a snapshot.
    pub fn printed(&mut self, setup: &Setup) -> io::Result<Printed> {
        let scratch = setup.scratch.as_path();
        let bytes =
            [self.stdout.printed(&scratch.join(STDOUT))?, self.stderr.printed(&scratch.join(STDERR))?];
        Ok(Printed { bytes, pipes: self.pipes() })
    }

    /// Returns whether the pipes are still those that this was printed to.
    pub fn has_pipes_of(&self, printed: &Printed) -> bool {
        self.pipes() == printed.pipes
    }

    /// Begins a case with what was printed before it.
    pub fn replay(&mut self, printed: &Printed) -> io::Result<()> {
        self.stdout.append(&printed.bytes[0])?;
        self.stderr.append(&printed.bytes[1])
    }

    fn pipes(&self) -> [u64; 2] {
        [self.stdout.pipes_closed, self.stderr.pipes_closed]
    }

    /// Whether either went past the limit.
    pub fn overflowed(&self) -> bool {
        self.stdout.captured.overflowed || self.stderr.captured.overflowed
    }
}

impl Stream {
    fn open(setup: &Setup, name: &str) -> io::Result<Self> {
        Ok(Self {
            file: File::options().write(true).open(setup.scratch.as_path().join(name))?,
            limit: setup.limits.file_bytes,
            wants_pipe: setup.pipes,
            pipe: None,
            pipes_closed: 0,
            is_busy: false,
            drained: Instant::now(),
            rest: None,
            captured: Captured::default(),
        })
    }

    fn clear(&mut self) -> io::Result<()> {
        // With a pipe the file is overwritten and not truncated, which is several times faster on a disk.
        self.captured = Captured::default();
        self.rest = None;
        match &self.pipe {
            // The last reader may have left it non-blocking, as Node does.
            Some(pipe) => fcntl_setfl(&pipe.writer, OFlags::empty())?,
            None if self.wants_pipe => self.pipe = Some(Pipe::new()?),
            None => {
                self.file.set_len(0)?;
                self.file.rewind()?;
            }
        }
        Ok(())
    }

    /// What a reader is given to write to.
    pub fn input(&self) -> BorrowedFd<'_> {
        self.pipe.as_ref().map_or(self.file.as_fd(), |pipe| pipe.writer.as_fd())
    }

    /// Returns the pipe, if a write to it should wake the watch. It should not while the outputs fit the pipe, nor
    /// while the pipe rests.
    pub fn busy_pipe(&self) -> Option<BorrowedFd<'_>> {
        match &self.pipe {
            Some(pipe) if self.is_busy && self.rest.is_none() => Some(pipe.reader.as_fd()),
            _ => None,
        }
    }

    /// How soon to drain a pipe that rests.
    pub fn rest(&self) -> Option<Duration> {
        self.rest
    }

    /// Takes in that a worker wrote so many bytes to the start of the file itself.
    pub fn take_over(&mut self, bytes: u64) -> io::Result<()> {
        self.captured.bytes = bytes.min(self.file.metadata()?.len());
        Ok(())
    }

    /// Stores what waits in the pipe.
    pub fn drain(&mut self) -> io::Result<()> {
        let Some(pipe) = &mut self.pipe else { return Ok(()) };
        let waiting = rustix::io::ioctl_fionread(&pipe.reader)?;
        let end = self.limit.min(self.captured.bytes + waiting);
        let overflows = self.captured.bytes + waiting > self.limit;
        while self.captured.bytes < end {
            let len = (end - self.captured.bytes) as usize;
            match move_bytes(&pipe.reader, &self.file, self.captured.bytes, len)? {
                0 => return Err(Errno::IO.into()),
                moved => self.captured.bytes += moved as u64,
            }
        }

        if !self.is_busy && self.captured.bytes > pipe.capacity / 2 {
            self.is_busy = true;
            pipe.capacity =
                fcntl_setpipe_size(&pipe.reader, BUSY_PIPE_BYTES).map_or(pipe.capacity, |size| size as u64);
        }
        if self.is_busy {
            let filling = std::mem::replace(&mut self.drained, Instant::now()).elapsed();
            self.rest = rest_after(filling, waiting, pipe.capacity);
        }
        if overflows {
            self.overflow();
        }
        Ok(())
    }

    /// Closes the pipe, so that the reader's writes fail.
    fn overflow(&mut self) {
        self.captured.overflowed = true;
        self.close_pipe();
    }

    fn close_pipe(&mut self) {
        self.pipe = None;
        self.rest = None;
        self.pipes_closed += 1;
    }

    fn printed(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        let captured = self.finish()?;
        if captured.overflowed || captured.bytes > MOST_REPLAYED_BYTES {
            return Err(io::Error::other("it prints too much first"));
        }
        let mut bytes = vec![0; captured.bytes as usize];
        File::open(path)?.read_exact_at(&mut bytes, 0)?;
        Ok(bytes)
    }

    /// Stores bytes up to the limit.
    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        // Without a pipe the reader shares the file's position, and has written without our counting.
        if !self.wants_pipe {
            self.captured.bytes = self.file.seek(io::SeekFrom::End(0))?;
        }
        let room = self.limit.saturating_sub(self.captured.bytes);
        let kept = &bytes[..room.min(bytes.len() as u64) as usize];
        self.file.write_all_at(kept, self.captured.bytes)?;
        self.captured.bytes += kept.len() as u64;
        if !self.wants_pipe {
            self.file.seek(io::SeekFrom::End(0))?;
        }
        if kept.len() < bytes.len() {
            self.overflow();
        }
        Ok(())
    }

    /// What the case wrote. Call it once the case has ended.
    pub fn finish(&mut self) -> io::Result<Captured> {
        self.drain()?;
        if !self.wants_pipe {
            self.captured.bytes = self.file.metadata()?.len();
            // RLIMIT_FSIZE stops the file at the limit, so reaching that is all that shows.
            self.captured.overflowed |= self.captured.bytes >= self.limit;
        }
        Ok(self.captured)
    }
}

/// Returns how long to leave a pipe alone that took `filling` to get `bytes`. It gets no rest if the reader has
/// paused, or if the pipe was so full that the reader may have been kept waiting.
fn rest_after(filling: Duration, bytes: u64, capacity: u64) -> Option<Duration> {
    if bytes == 0 || bytes > capacity / 4 * 3 {
        return None;
    }
    let until_half_full = filling.min(LONGEST_REST).mul_f64(capacity as f64 / 2.0 / bytes as f64);
    if until_half_full < SHORTEST_REST { None } else { Some(until_half_full.min(LONGEST_REST)) }
}

impl Pipe {
    fn new() -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        // The usual size works too, only slower.
        let _ = fcntl_setpipe_size(&reader, PIPE_BYTES);
        let capacity = fcntl_getpipe_size(&reader)? as u64;
        Ok(Self { reader, writer, capacity })
    }
}
