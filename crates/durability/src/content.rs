//! The bytes of one file of a state, described and not held.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

use scathe_damage::Source;

/// Where a stretch of bytes comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// This offset in the starting folder's files.
    Start(u64),
    /// This offset in what the writer wrote.
    Written(u64),
}

/// A file as stretches of known bytes, with zeros between them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pieces {
    pub len: u64,
    /// Maps the start of each stretch to its end and its origin. Stretches do not overlap.
    stretches: BTreeMap<u64, (u64, Origin)>,
}

/// A file's content, together with the bytes that its stretches are taken from.
pub struct Readable<'a> {
    pub content: &'a Pieces,
    pub starting: &'a dyn Source,
    pub written: &'a dyn Source,
}

impl Origin {
    fn skip(self, bytes: u64) -> Self {
        match self {
            Self::Start(offset) => Self::Start(offset + bytes),
            Self::Written(offset) => Self::Written(offset + bytes),
        }
    }
}

impl Pieces {
    /// A starting file, which lies at `span` among the others.
    pub fn starting(span: &Range<u64>) -> Self {
        let mut pieces = Self::default();
        pieces.write(0..span.end - span.start, Origin::Start(span.start));
        pieces
    }

    /// Overwrites a range, and grows the file if it ends past the end.
    pub fn write(&mut self, range: Range<u64>, origin: Origin) {
        if range.is_empty() {
            return;
        }
        self.zero(range.clone());
        self.len = self.len.max(range.end);
        // A file that is written from front to back stays one stretch.
        let before = self.stretches.range_mut(..range.start).next_back();
        match before {
            Some((start, (end, earlier))) if *end == range.start && earlier.skip(*end - start) == origin => {
                *end = range.end
            }
            _ => _ = self.stretches.insert(range.start, (range.end, origin)),
        }
    }

    /// Turns a range to zeros. The length stays.
    pub fn zero(&mut self, range: Range<u64>) {
        self.split_at(range.start);
        self.split_at(range.end);
        while let Some((&covered, _)) = self.stretches.range(range.clone()).next() {
            self.stretches.remove(&covered);
        }
    }

    /// A file that holds only zeros.
    pub fn zeros(len: u64) -> Self {
        Self { len, ..Self::default() }
    }

    pub fn set_len(&mut self, len: u64) {
        self.split_at(len);
        self.stretches.split_off(&len);
        self.len = len;
    }

    /// Returns the ranges in which it may differ from the starting file at `span`. The last one is open-ended.
    pub fn changed_from(&self, span: &Range<u64>) -> Vec<Range<u64>> {
        let mut changed = Vec::new();
        let mut passed = 0;
        for (&start, &(end, origin)) in &self.stretches {
            if origin == Origin::Start(span.start + start) && end <= span.end - span.start {
                changed.push(passed..start);
                passed = end;
            }
        }
        changed.push(passed..u64::MAX);
        changed
    }

    /// Makes `offset` an edge between stretches, if it lies inside one.
    fn split_at(&mut self, offset: u64) {
        if let Some((&start, (end, origin))) = self.stretches.range_mut(..offset).next_back()
            && *end > offset
        {
            let rest = (std::mem::replace(end, offset), origin.skip(offset - start));
            self.stretches.insert(offset, rest);
        }
    }
}

impl Source for Readable<'_> {
    fn len(&self) -> u64 {
        self.content.len
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        // A hole reads as zeros.
        buffer.fill(0);
        let before_the_end = self.content.stretches.range(..offset + buffer.len() as u64).rev();
        for (&start, &(end, origin)) in before_the_end.take_while(|(_, (end, _))| *end > offset) {
            let first = start.max(offset);
            let last = (end - offset).min(buffer.len() as u64);
            let part = &mut buffer[(first - offset) as usize..last as usize];
            match origin.skip(first - start) {
                Origin::Start(from) => self.starting.read_at(from, part)?,
                Origin::Written(from) => self.written.read_at(from, part)?,
            }
        }
        Ok(())
    }
}
