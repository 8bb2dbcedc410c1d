//! Brings a copy of a file up to date, by writing only the parts that may differ.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use scathe_evidence::Sparse;

use crate::subject::{SubjectFile, WHOLE};

/// The most bytes that are held in memory at once.
const CHUNK: u64 = 256 << 10;

/// What is known of a copy's content.
#[derive(Default)]
pub struct Patcher {
    len: u64,
    /// Outside these ranges, the copy equals the undamaged file. `None` if nothing is known.
    changed: Option<Vec<Range<u64>>>,
    buffer: Vec<u8>,
}

impl Patcher {
    /// Returns the patcher for a copy of `len` bytes that equals the undamaged file outside `changed`.
    pub fn known(len: u64, changed: Vec<Range<u64>>) -> Self {
        Self { len, changed: Some(changed), buffer: Vec::new() }
    }

    /// Has the next patch write the whole file, if the copy is no longer than `len`.
    pub fn distrust_up_to(&mut self, len: u64) {
        if self.len <= len {
            self.changed = None;
        }
    }

    /// Makes `copy` hold the file's content.
    pub fn patch(&mut self, copy: &File, file: &SubjectFile) -> io::Result<()> {
        let len = file.content.len();
        // The last case's edits must be undone, and this one's made.
        let mut stale = self.changed.replace(file.changed.clone()).unwrap_or_else(|| vec![WHOLE]);
        stale.extend_from_slice(&file.changed);
        let old_len = std::mem::replace(&mut self.len, len);
        if old_len > len {
            copy.set_len(len)?;
        }

        // Ranges may overlap, and no byte is written twice.
        stale.sort_unstable_by_key(|range| range.start);
        let mut written = 0;
        for range in stale {
            let end = range.end.min(len);
            for offset in (range.start.max(written)..end).step_by(CHUNK as usize) {
                self.buffer.resize((end - offset).min(CHUNK) as usize, 0);
                file.content.read_at(offset, &mut self.buffer)?;
                // A writer may reserve gigabytes by growing a file, and the hole stays one.
                let is_hole = offset >= old_len && offset + CHUNK < len && Sparse::is_zeros(&self.buffer);
                if !is_hole {
                    copy.write_all_at(&self.buffer, offset)?;
                }
            }
            written = written.max(end);
        }
        Ok(())
    }
}
