//! Catches a reader's stdout and stderr in files of the scratch folder.
//!
//! The reader writes to pipes, as it would in a shell's pipeline. Given the files themselves, it could seek in
//! them, or truncate them by opening /dev/stdout again.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Seek};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::FileExt;

use rustix::fs::{OFlags, fcntl_setfl};

use crate::scratch::{STDERR, STDOUT};
use crate::wire::{Captured, Setup};

/// A larger pipe means fewer wake-ups, but a user's pipes may hold only 64 MiB in all.
const PIPE_BYTES: usize = 256 << 10;

/// Both streams.
pub struct Streams {
    pub stdout: Stream,
    pub stderr: Stream,
}

/// One stream.
pub struct Stream {
    // Kept open across cases: ext4 writes a truncated file to disk when it is closed.
    file: File,
    limit: u64,
    wants_pipe: bool,
    /// None where the reader gets the file itself, and once the limit was passed.
    pipe: Option<Pipe>,
    buffer: Vec<u8>,
    captured: Captured,
}

struct Pipe {
    reader: PipeReader,
    writer: PipeWriter,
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
            buffer: vec![0; PIPE_BYTES],
            captured: Captured::default(),
        })
    }

    fn clear(&mut self) -> io::Result<()> {
        // With a pipe the file is overwritten and not truncated, which is several times faster on a disk.
        self.captured = Captured::default();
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

    /// Readable when there is something to [`Self::drain`].
    pub fn pipe(&self) -> Option<BorrowedFd<'_>> {
        self.pipe.as_ref().map(|pipe| pipe.reader.as_fd())
    }

    /// Stores what waits in the pipe, and says whether more may be waiting.
    pub fn drain(&mut self) -> io::Result<bool> {
        let Some(pipe) = &mut self.pipe else { return Ok(false) };
        let len = match pipe.reader.read(&mut self.buffer) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Ok(false),
            read => read?,
        };
        let buffer = std::mem::take(&mut self.buffer);
        let stored = self.append(&buffer[..len]);
        self.buffer = buffer;
        stored.map(|()| len == PIPE_BYTES)
    }

    /// Stores bytes up to the limit. Past it the pipe is closed, so that the reader's writes fail.
    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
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
            self.captured.overflowed = true;
            self.pipe = None;
        }
        Ok(())
    }

    /// What the case wrote. Call it once the case has ended.
    pub fn finish(&mut self) -> io::Result<Captured> {
        while self.drain()? {}
        if !self.wants_pipe {
            self.captured.bytes = self.file.metadata()?.len();
            self.captured.overflowed |= self.captured.bytes >= self.limit;
        }
        Ok(self.captured)
    }
}

impl Pipe {
    fn new() -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        fcntl_setfl(&reader, OFlags::NONBLOCK)?;
        // The usual size works too, only slower.
        let _ = rustix::pipe::fcntl_setpipe_size(&reader, PIPE_BYTES);
        Ok(Self { reader, writer })
    }
}
