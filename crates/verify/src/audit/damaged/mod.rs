//! A damaged file as a view of the target. Nothing is held but the edits, whatever the size.
//!
//! Each step of a case is a layer: a row of pieces, each of which says where its bytes come from.

mod line_ends;
#[cfg(test)]
mod tests;

use std::cell::Cell;
use std::ops::Range;

use ring::digest::{Context, SHA256};
use scathe_evidence::Sha256;
use scathe_evidence::audit::{Edit, Insert, LineEnd, Step};

use self::line_ends::Conversion;
use super::content::{CHUNK, Comparison, Content, finished};
use crate::Mismatch;
use crate::mismatch::Result;

const MOST_STEPS: usize = 256;
/// A damaged file may be this many times the target, and `MOST_ADDED` more.
const MOST_GROWTH: u64 = 16;
const MOST_ADDED: u64 = 16 << 30;
/// What visiting a piece costs, in bytes read.
const VISIT: u64 = 64;
/// The work, in bytes read, that one pass may take beyond four readings of each layer.
const FREE_WORK: u64 = 128 << 20;

pub(super) struct Damaged<'a> {
    target: &'a Content,
    donor: Option<&'a Content>,
    layers: Vec<Vec<Piece<'a>>>,
    len: u64,
    /// The greatest length that the file has had after any step.
    longest: u64,
    /// No step edits a byte before this.
    untouched: u64,
    /// The work that the current pass may still take. Forged layers could multiply each other's work without end.
    allowance: Cell<u64>,
}

struct Piece<'a> {
    range: Range<u64>,
    source: Source<'a>,
}

/// Where a piece's bytes come from. `from` is an offset in the layer below, or in the donor.
enum Source<'a> {
    Below {
        from: u64,
    },
    Masked {
        from: u64,
        mask: u8,
    },
    /// `marks` are the points from which the conversion can be taken up, one for each chunk.
    Converted {
        from: u64,
        len: u64,
        marks: Vec<Conversion>,
    },
    Donor {
        donor: &'a Content,
        from: u64,
    },
    Bytes(&'a [u8]),
    Fill(u8),
    Noise(u64),
}

/// A layer while its pieces are gathered.
struct Layer<'a> {
    pieces: Vec<Piece<'a>>,
    len: u64,
    /// The length past which it is refused.
    most: u64,
}

impl<'a> Layer<'a> {
    fn push(&mut self, source: Source<'a>, len: u64) -> Result {
        ensure!(len <= self.most - self.len, "its edits make a file of more than {} bytes", self.most);
        if len > 0 {
            self.pieces.push(Piece { range: self.len..self.len + len, source });
            self.len += len;
        }
        Ok(())
    }
}

/// Why a stream ends early.
enum Stop {
    Enough,
    Fault(Mismatch),
}

impl From<Mismatch> for Stop {
    fn from(fault: Mismatch) -> Self {
        Self::Fault(fault)
    }
}

type Flow = std::result::Result<(), Stop>;
type Sink<'a> = &'a mut dyn FnMut(&[u8]) -> Flow;

impl<'a> Damaged<'a> {
    pub fn new(target: &'a Content, donor: Option<&'a Content>, steps: &'a [Step]) -> Result<Self> {
        ensure!(steps.len() <= MOST_STEPS, "it chains more than {MOST_STEPS} damages");
        let len = target.len();
        let layers = Vec::with_capacity(steps.len());
        let allowance = Cell::new(0);
        let mut damaged = Self { target, donor, layers, len, longest: len, untouched: len, allowance };
        steps.iter().try_for_each(|step| damaged.apply(&step.edits))?;
        Ok(damaged)
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// Up to `most` bytes from `offset`.
    pub fn read(&self, offset: u64, most: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.scan(offset.min(self.len)..offset.saturating_add(most).min(self.len), &mut |chunk| {
            bytes.extend_from_slice(chunk);
            Ok(())
        })?;
        Ok(bytes)
    }

    pub fn sha256(&self) -> Result<Sha256> {
        let (mut state, hashed) = self.target.hashed_prefix(self.untouched)?;
        self.scan(hashed..self.len, &mut |chunk| {
            state.update(chunk);
            Ok(())
        })?;
        Ok(finished(state))
    }

    /// Hashes some stretches of the file, one after the other.
    pub fn sha256_of(&self, stretches: impl Iterator<Item = Range<u64>>) -> Result<Sha256> {
        let mut state = Context::new(&SHA256);
        for stretch in stretches {
            self.scan(stretch, &mut |chunk| {
                state.update(chunk);
                Ok(())
            })?;
        }
        Ok(finished(state))
    }

    pub fn is_the_target(&self) -> Result<bool> {
        self.equals_from(self.untouched, self.target)
    }

    pub fn equals(&self, other: &Content) -> Result<bool> {
        self.equals_from(0, other)
    }

    pub fn equals_bytes(&self, mut other: &[u8]) -> Result<bool> {
        let same_length = self.len == other.len() as u64;
        self.scan(0..self.len, &mut |chunk| {
            other = other.strip_prefix(chunk).ok_or(Stop::Enough)?;
            Ok(())
        })?;
        Ok(same_length && other.is_empty())
    }

    fn equals_from(&self, from: u64, other: &Content) -> Result<bool> {
        if self.len != other.len() {
            return Ok(false);
        }
        let mut comparison = Comparison::new(other, from, 1);
        self.scan(from..self.len, &mut |chunk| {
            comparison.take(chunk)?;
            if comparison.rest.is_empty() { Ok(()) } else { Err(Stop::Enough) }
        })?;
        Ok(comparison.is_equal())
    }

    /// Adds the layer that one step's edits make.
    fn apply(&mut self, edits: &'a [Edit]) -> Result {
        let most = self.target.len().saturating_mul(MOST_GROWTH).saturating_add(MOST_ADDED);
        let mut layer = Layer { pieces: Vec::with_capacity(2 * edits.len() + 1), len: 0, most };
        let mut passed = 0;
        self.renew_allowance();
        for edit in edits {
            ensure!(edit.offset >= passed, "its edits overlap or are out of order");
            ensure!(fits(edit.offset, edit.remove, self.len), "an edit reaches past the end of the file");
            layer.push(Source::Below { from: passed }, edit.offset - passed)?;
            if let Some(insert) = &edit.insert {
                let (source, more) = self.source(edit, insert)?;
                layer.push(source, more)?;
            }
            passed = edit.offset + edit.remove;
            self.untouched = self.untouched.min(edit.offset);
        }
        layer.push(Source::Below { from: passed }, self.len - passed)?;

        self.len = layer.len;
        self.longest = self.longest.max(layer.len);
        self.layers.push(layer.pieces);
        Ok(())
    }

    /// Where inserted bytes come from, and how many there are.
    fn source(&self, edit: &Edit, insert: &'a Insert) -> Result<(Source<'a>, u64)> {
        Ok(match *insert {
            Insert::Bytes(ref bytes) => (Source::Bytes(&bytes.0), bytes.0.len() as u64),
            Insert::Xor(mask) => (Source::Masked { from: edit.offset, mask }, edit.remove),
            Insert::Fill { byte, len } => (Source::Fill(byte), len),
            Insert::Noise { seed, len } => (Source::Noise(seed), len),
            Insert::Copy { from, len } => {
                ensure!(fits(from, len, self.len), "an edit copies from past the end of the file");
                (Source::Below { from }, len)
            }
            Insert::Donor { from, len } => match self.donor {
                Some(donor) if fits(from, len, donor.len()) => (Source::Donor { donor, from }, len),
                _ => {
                    return Err(Mismatch::Found(
                        "an edit takes bytes that the plan's donor does not have".into(),
                    ));
                }
            },
            Insert::LineEnds(to) => self.converted(edit, to)?,
        })
    }

    /// Converts the edit's bytes once, to learn their new length, and leaves marks for later reads to start from.
    fn converted(&self, edit: &Edit, to: LineEnd) -> Result<(Source<'a>, u64)> {
        let from = edit.offset;
        let len = edit.remove;
        let mut conversion = Conversion::to(to);
        let mut converted = Vec::new();
        let mut marks = vec![conversion];
        settle(self.stream(self.layers.len(), from..from + len, &mut |chunk| {
            conversion.convert(chunk, len, &mut converted);
            if conversion.read >= marks.len() as u64 * CHUNK {
                marks.push(conversion);
            }
            Ok(())
        }))?;
        Ok((Source::Converted { from, len, marks }, conversion.written))
    }

    fn renew_allowance(&self) {
        self.allowance
            .set(self.longest.saturating_mul(4 * (self.layers.len() as u64 + 1)).saturating_add(FREE_WORK));
    }

    fn scan(&self, range: Range<u64>, sink: Sink) -> Result {
        self.renew_allowance();
        settle(self.stream(self.layers.len(), range, sink))
    }

    /// Streams a range of the file as it is after `depth` steps.
    fn stream(&self, depth: usize, range: Range<u64>, sink: Sink) -> Flow {
        let Some(below) = depth.checked_sub(1) else {
            return self.target.chunks(range).try_for_each(|chunk| sink(&chunk?));
        };
        let pieces = &self.layers[below];
        let first = pieces.partition_point(|piece| piece.range.end <= range.start);
        for Piece { range: place, source } in
            pieces[first..].iter().take_while(|piece| piece.range.start < range.end)
        {
            let part = range.start.max(place.start) - place.start..range.end.min(place.end) - place.start;
            self.spend(VISIT + part.end - part.start)?;
            self.stream_piece(below, source, part, sink)?;
        }
        Ok(())
    }

    fn spend(&self, work: u64) -> Result {
        ensure!(
            work <= self.allowance.get(),
            "its edits take far more work than any damage that scathe makes"
        );
        self.allowance.set(self.allowance.get() - work);
        Ok(())
    }

    /// Streams part of one piece. `part` counts from the piece's start, and `below` is the depth that it draws on.
    fn stream_piece(&self, below: usize, source: &Source, part: Range<u64>, sink: Sink) -> Flow {
        let shifted = |from: u64| from + part.start..from + part.end;
        let mut buffer = Vec::new();
        let mut chunks = part.clone().step_by(CHUNK as usize).map(|start| start..part.end.min(start + CHUNK));
        match *source {
            Source::Below { from } => self.stream(below, shifted(from), sink),
            Source::Masked { from, mask } => self.stream(below, shifted(from), &mut |chunk| {
                buffer.clear();
                buffer.extend(chunk.iter().map(|byte| byte ^ mask));
                sink(&buffer)
            }),
            Source::Converted { from, len, ref marks } => {
                // From the last mark before the part to the first one after it.
                let mut conversion = marks[marks.partition_point(|mark| mark.written <= part.start) - 1];
                let end = marks
                    .get(marks.partition_point(|mark| mark.written < part.end))
                    .map_or(len, |mark| mark.read);
                self.spend(end - conversion.read)?;
                self.stream(below, from + conversion.read..from + end, &mut |chunk| {
                    let start = conversion.written;
                    conversion.convert(chunk, len, &mut buffer);
                    let clip = |offset: u64| (offset.clamp(start, conversion.written) - start) as usize;
                    buffer[clip(part.start)..clip(part.end)].chunks(CHUNK as usize).try_for_each(&mut *sink)
                })
            }
            Source::Donor { donor, from } => donor.chunks(shifted(from)).try_for_each(|chunk| sink(&chunk?)),
            Source::Bytes(bytes) => {
                chunks.try_for_each(|chunk| sink(&bytes[chunk.start as usize..chunk.end as usize]))
            }
            Source::Fill(byte) => chunks.try_for_each(|chunk| {
                buffer.resize((chunk.end - chunk.start) as usize, byte);
                sink(&buffer)
            }),
            Source::Noise(seed) => chunks.try_for_each(|chunk| {
                buffer.clear();
                buffer.extend(
                    (chunk.start / 8..chunk.end.div_ceil(8))
                        .flat_map(|word| split_mix(seed, word).to_le_bytes()),
                );
                sink(&buffer[(chunk.start % 8) as usize..][..(chunk.end - chunk.start) as usize])
            }),
        }
    }
}

/// Turns an early end that the sink asked for into success.
fn settle(flow: Flow) -> Result {
    match flow {
        Ok(()) | Err(Stop::Enough) => Ok(()),
        Err(Stop::Fault(fault)) => Err(fault),
    }
}

fn fits(start: u64, len: u64, within: u64) -> bool {
    start.checked_add(len).is_some_and(|end| end <= within)
}

/// Output number `index` of SplitMix64, counted from 0.
fn split_mix(seed: u64, index: u64) -> u64 {
    let state = seed.wrapping_add((index + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    let mixed = (state ^ state >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    mixed ^ mixed >> 31
}
