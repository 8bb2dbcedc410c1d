//! Inflates deflate data, to find its end or its checksum, within a budget.

use std::ops::Range;

use flate2::{Crc, Decompress, FlushDecompress, Status};

use super::cursor::{CHUNK, Cursor, Step, Stop, require, within_limit};

/// A file may inflate to this many bytes, plus `RATIO` times its size.
const BUDGET: u64 = 256 << 20;
const RATIO: u64 = 32;

pub const BROKEN: &str = "the deflate data does not inflate";

/// The most bytes that a file's compressed data is followed for.
pub fn budget_for(file: &Cursor) -> u64 {
    BUDGET.saturating_add(file.len.saturating_mul(RATIO))
}

pub struct Inflater {
    state: Decompress,
    output: Vec<u8>,
    budget: u64,
}

impl Inflater {
    pub fn new(file: &Cursor) -> Self {
        Self { state: Decompress::new(false), output: vec![0; CHUNK as usize], budget: budget_for(file) }
    }

    /// Whether the file has turned out to be a decompression bomb.
    pub fn is_spent(&self) -> bool {
        self.budget == 0
    }

    /// Inflates `range` into `sink`. If the stream ends within it, returns the offset of that end, and the inflater is
    /// ready for another stream.
    pub fn feed(
        &mut self,
        file: &mut Cursor,
        range: Range<u64>,
        mut sink: impl FnMut(&[u8]),
    ) -> Step<Option<u64>> {
        let mut at = range.start;
        loop {
            within_limit(!self.is_spent(), "the data inflates too far")?;
            let input = file.next_piece(at, range.end)?;

            let read_before = self.state.total_in();
            let written_before = self.state.total_out();
            let status = self.state.decompress(input, &mut self.output, FlushDecompress::None);
            let status = status.map_err(|_| Stop::Odd(BROKEN))?;
            let read = self.state.total_in() - read_before;
            let written = self.state.total_out() - written_before;
            sink(&self.output[..written as usize]);
            self.budget = self.budget.saturating_sub(written);
            at += read;

            if status == Status::StreamEnd {
                self.state.reset(false);
                return Ok(Some(at));
            }
            if read == 0 && written == 0 {
                return Ok(None);
            }
        }
    }

    /// Inflates a stream that must fill `pieces` exactly.
    pub fn whole(file: &mut Cursor, pieces: &[Range<u64>], mut sink: impl FnMut(&[u8])) -> Step {
        let mut inflater = Self::new(file);
        for piece in pieces {
            if let Some(end) = inflater.feed(file, piece.clone(), &mut sink)? {
                return require(pieces.last().is_some_and(|last| last.end == end), BROKEN);
            }
        }
        Err(Stop::Odd(BROKEN))
    }

    /// The CRC-32 and the size of what the stream that fills `range` inflates to.
    pub fn measure(file: &mut Cursor, range: Range<u64>) -> Step<(u32, u64)> {
        let mut crc = Crc::new();
        let mut size = 0;
        Self::whole(file, &[range], |bytes| {
            crc.update(bytes);
            size += bytes.len() as u64;
        })?;
        Ok((crc.sum(), size))
    }
}
