//! Keeps a file in a scratch folder equal to the case at hand, by writing only what differs from the last.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use scathe_damage::{Edited, Source};
use scathe_judge::{Placed, Scratch};

/// Up to this size, writing the whole file is cheaper than making sure that the reader left it alone.
const SMALL: u64 = 32 << 10;
const CHUNK: u64 = 256 << 10;

/// All of a file.
pub const WHOLE: Range<u64> = 0..u64::MAX;

#[derive(Default)]
pub struct Staged {
    placed: Option<Placed>,
    len: u64,
    /// Outside these, the file equals the original.
    damaged: Vec<Range<u64>>,
    buffer: Vec<u8>,
}

/// Some content, and where it may differ from the original.
pub struct Version<'a> {
    pub content: &'a dyn Source,
    pub damaged: Vec<Range<u64>>,
}

impl<'a> Version<'a> {
    pub fn original(content: &'a dyn Source) -> Self {
        Self { content, damaged: Vec::new() }
    }

    pub fn edited(edited: &'a Edited) -> Self {
        Self { content: edited, damaged: edited.footprint().collect() }
    }
}

impl Staged {
    /// Makes the file `name` hold `version`, and returns it.
    pub fn show(&mut self, scratch: &Scratch, name: &OsStr, version: &Version) -> io::Result<&File> {
        let len = version.content.len();
        let mut stale = std::mem::replace(&mut self.damaged, version.damaged.clone());
        stale.extend_from_slice(&self.damaged);
        let mut placed = match self.placed.take().filter(Placed::is_untouched) {
            Some(placed) => placed,
            None => {
                (stale, self.len) = (vec![WHOLE], 0);
                scratch.place(name)?
            }
        };
        // The last case's file must have been settled exactly for its stamp to be trusted.
        if self.len <= SMALL {
            stale = vec![WHOLE];
        }
        if std::mem::replace(&mut self.len, len) > len {
            placed.file.set_len(len)?;
        }

        stale.sort_unstable_by_key(|range| range.start);
        let mut written = 0;
        for range in stale {
            let end = range.end.min(len);
            for offset in (range.start.max(written)..end).step_by(CHUNK as usize) {
                self.buffer.resize((end - offset).min(CHUNK) as usize, 0);
                version.content.read_at(offset, &mut self.buffer)?;
                placed.file.write_all_at(&self.buffer, offset)?;
            }
            written = written.max(end);
        }
        if len <= SMALL { placed.settle() } else { placed.settle_exactly() }?;
        Ok(&self.placed.insert(placed).file)
    }
}
