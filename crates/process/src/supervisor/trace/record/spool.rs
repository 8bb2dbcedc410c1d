//! The files in which a writer's calls are recorded, so that memory does not grow with them.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;

use scathe_evidence::durability::Record;

use crate::layout::{EVENTS, PRINTED, WRITTEN};
use crate::recording::Event;
use crate::wire;

/// The record of one run after another.
pub struct Spool {
    events: BufWriter<File>,
    written: File,
    printed: File,
    calls: usize,
    /// How many there were at the last reply.
    replied_at: Option<usize>,
    /// How many bytes of writes were shown to it.
    pub bytes: u64,
    /// The first error in storing something.
    failure: Option<io::Error>,
}

impl Spool {
    /// Call it before the confinement, which these files lie outside of.
    pub fn create(scratch: &Path) -> io::Result<Self> {
        let events = BufWriter::new(File::create_new(scratch.join(EVENTS))?);
        let written = File::create_new(scratch.join(WRITTEN))?;
        let printed = File::create_new(scratch.join(PRINTED))?;
        Ok(Self { events, written, printed, calls: 0, replied_at: None, bytes: 0, failure: None })
    }

    /// Empties the files for the next run.
    pub fn restart(&mut self) -> io::Result<()> {
        self.calls = 0;
        self.replied_at = None;
        self.bytes = 0;
        for file in [self.events.get_mut(), &mut self.written, &mut self.printed] {
            file.set_len(0)?;
            file.rewind()?;
        }
        Ok(())
    }

    pub fn push(&mut self, event: &Event) {
        self.calls += 1;
        if self.has_room() {
            self.failure = wire::send(&mut self.events, event).err();
        }
    }

    /// Replies do not count as calls, and several in a row are one.
    pub fn push_reply(&mut self) {
        if self.replied_at.replace(self.calls) != Some(self.calls) && self.has_room() {
            self.failure = wire::send(&mut self.events, &Event::Reply).err();
        }
    }

    pub fn push_bytes(&mut self, bytes: &[u8]) {
        self.bytes += bytes.len() as u64;
        if self.has_room() {
            self.failure = self.written.write_all(bytes).err();
        }
    }

    pub fn push_printed(&mut self, bytes: &[u8]) {
        if self.has_room() {
            self.failure = self.printed.write_all(bytes).err();
        }
    }

    /// Whether the writer went past the limits of a record.
    pub fn has_overflowed(&self) -> bool {
        self.calls > Record::MOST_CALLS || self.bytes > Record::MOST_WRITTEN
    }

    /// Writes out what is buffered, and returns whether the record [overflowed](Self::has_overflowed).
    pub fn finish(&mut self) -> io::Result<bool> {
        self.events.flush()?;
        match self.failure.take() {
            Some(error) => Err(error),
            None => Ok(self.has_overflowed()),
        }
    }

    fn has_room(&self) -> bool {
        self.failure.is_none() && !self.has_overflowed()
    }
}
