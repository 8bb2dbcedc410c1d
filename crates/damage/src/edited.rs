//! A file with edits applied, as a view that reads the original on demand.

use std::io::{self, Write};
use std::ops::Range;

use crate::edit::{Edit, Insert};
use crate::line_ends::Conversion;
use crate::source::{Noise, Source, chunks, copy_range};

/// No damage grows a file by more than its own length plus this. The limit matters because edits that are read from
/// evidence may claim anything.
const MAX_GROWTH: u64 = 1 << 30;

/// The original with a chain of steps on top. Each step edits the result of the one before.
pub struct Edited<'a> {
    original: &'a dyn Source,
    pub(crate) donor: Option<&'a dyn Source>,
    layers: Vec<Layer>,
}

/// The edits of one step, and the length of the file after them.
struct Layer {
    pieces: Vec<Piece>,
    len: u64,
}

/// An edit, and where its inserted bytes lie in the result.
struct Piece {
    edit: Edit,
    inserted: Range<u64>,
    conversion: Option<Conversion>,
}

impl Piece {
    fn footprint(&self) -> Range<u64> {
        let Edit { offset, remove, .. } = self.edit;
        let keeps_length = self.inserted.end - self.inserted.start == remove;
        if keeps_length { offset..offset + remove } else { offset..u64::MAX }
    }
}

/// The file after the first `depth` layers.
#[derive(Clone, Copy)]
struct View<'a> {
    edited: &'a Edited<'a>,
    depth: usize,
}

impl<'a> Edited<'a> {
    /// The original, with no edit yet. `donor` is where substituted blocks come from.
    pub fn new(original: &'a dyn Source, donor: Option<&'a dyn Source>) -> Self {
        Self { original, donor, layers: Vec::new() }
    }

    /// Applies one step's edits. Edits that overlap or reach outside the file are `InvalidData`.
    pub fn push(&mut self, edits: &[Edit]) -> io::Result<()> {
        let before = self.len();
        let most = before.saturating_mul(2).saturating_add(MAX_GROWTH);
        let mut pieces = Vec::new();
        // How far the edits have come, in the file before this step and in the file after it.
        let mut read = 0;
        let mut written = 0;
        for edit in edits {
            let removed = edit.offset..edit.offset + fits(edit.offset, edit.remove, before)?;
            written += edit.offset.checked_sub(read).ok_or_else(misfit)?;
            read = removed.end;
            let mut conversion = None;
            let len = match edit.insert {
                Insert::Nothing => 0,
                Insert::Bytes(ref bytes) => bytes.len() as u64,
                Insert::Xor(_) => edit.remove,
                Insert::Fill { len, .. } | Insert::Noise { len, .. } => len,
                Insert::Copy { from, len } => fits(from, len, before)?,
                Insert::Donor { from, len } => fits(from, len, self.donor.ok_or_else(misfit)?.len())?,
                Insert::LineEnds(to) => conversion.insert(Conversion::scan(self, removed, to)?).len,
            };
            let inserted = written..written + fits(written, len, most)?;
            written = inserted.end;
            pieces.push(Piece { edit: edit.clone(), inserted, conversion });
        }
        self.layers.push(Layer { pieces, len: written + (before - read) });
        Ok(())
    }

    /// Takes back the last step.
    pub fn pop(&mut self) {
        self.layers.pop();
    }

    /// Streams the result, in constant memory.
    pub fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        copy_range(self, 0..self.len(), out)
    }

    /// Whether the result differs from the original in any byte.
    pub fn changes_anything(&self) -> io::Result<bool> {
        self.differs_from(0)
    }

    pub(crate) fn last_step_changes_anything(&self) -> io::Result<bool> {
        self.differs_from(self.layers.len().saturating_sub(1))
    }

    /// The ranges outside which the result equals the original. A step that shifts bytes gives a range
    /// that ends at `u64::MAX`.
    pub fn footprint(&self) -> impl Iterator<Item = Range<u64>> {
        self.footprint_since(0)
    }

    fn footprint_since(&self, depth: usize) -> impl Iterator<Item = Range<u64>> {
        self.layers[depth..].iter().flat_map(|layer| &layer.pieces).map(Piece::footprint)
    }

    fn differs_from(&self, depth: usize) -> io::Result<bool> {
        let earlier = View { edited: self, depth };
        if earlier.len() != self.len() {
            return Ok(true);
        }
        for range in self.footprint_since(depth) {
            for (offset, len) in chunks(range.start..range.end.min(self.len())) {
                let mut was = vec![0; len];
                let mut is = vec![0; len];
                earlier.read_at(offset, &mut was)?;
                self.read_at(offset, &mut is)?;
                if was != is {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn top(&self) -> View<'_> {
        View { edited: self, depth: self.layers.len() }
    }
}

impl Source for Edited<'_> {
    fn len(&self) -> u64 {
        self.top().len()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.top().read_at(offset, buffer)
    }
}

impl View<'_> {
    fn layer(&self) -> Option<&Layer> {
        self.edited.layers[..self.depth].last()
    }

    /// Reads the bytes that `piece` inserts, from the `skip`th on. `self` is the view that the piece edits.
    fn read_inserted(&self, piece: &Piece, skip: u64, buffer: &mut [u8]) -> io::Result<()> {
        if let Some(conversion) = &piece.conversion {
            return conversion.read_at(self, skip, buffer);
        }
        match piece.edit.insert {
            Insert::Nothing | Insert::LineEnds(_) => {}
            Insert::Bytes(ref bytes) => bytes.read_at(skip, buffer)?,
            Insert::Xor(mask) => {
                self.read_at(piece.edit.offset + skip, buffer)?;
                for byte in buffer {
                    *byte ^= mask;
                }
            }
            Insert::Fill { byte, .. } => buffer.fill(byte),
            Insert::Noise { seed, len } => Noise { seed, len }.read_at(skip, buffer)?,
            Insert::Copy { from, .. } => self.read_at(from + skip, buffer)?,
            Insert::Donor { from, .. } => {
                self.edited.donor.ok_or(io::ErrorKind::InvalidData)?.read_at(from + skip, buffer)?;
            }
        }
        Ok(())
    }
}

impl Source for View<'_> {
    fn len(&self) -> u64 {
        match self.layer() {
            Some(layer) => layer.len,
            None => self.edited.original.len(),
        }
    }

    fn read_at(&self, mut offset: u64, mut buffer: &mut [u8]) -> io::Result<()> {
        let Some(layer) = self.layer() else { return self.edited.original.read_at(offset, buffer) };
        if offset.saturating_add(buffer.len() as u64) > layer.len {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }

        // Each round reads one stretch: either what a piece inserts, or the untouched bytes before the next piece.
        let below = View { depth: self.depth - 1, ..*self };
        while !buffer.is_empty() {
            let (passed, ahead) =
                layer.pieces.split_at(layer.pieces.partition_point(|piece| piece.inserted.end <= offset));
            let next = ahead.first();
            let inside = next.filter(|piece| piece.inserted.start <= offset);
            let end = match inside {
                Some(piece) => piece.inserted.end,
                None => next.map_or(layer.len, |piece| piece.inserted.start),
            };
            let (part, rest) = buffer.split_at_mut((end - offset).min(buffer.len() as u64) as usize);
            match (inside, passed.last()) {
                (Some(piece), _) => below.read_inserted(piece, offset - piece.inserted.start, part)?,
                // Untouched bytes keep their distance from the end of the last edit.
                (None, Some(Piece { edit, inserted, .. })) => {
                    below.read_at(edit.offset + edit.remove + (offset - inserted.end), part)?;
                }
                (None, None) => below.read_at(offset, part)?,
            }
            offset += part.len() as u64;
            buffer = rest;
        }
        Ok(())
    }
}

/// Returns `len` if that many bytes at `start` end within `limit`.
fn fits(start: u64, len: u64, limit: u64) -> io::Result<u64> {
    match start.checked_add(len) {
        Some(end) if end <= limit => Ok(len),
        _ => Err(misfit()),
    }
}

fn misfit() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "an edit does not fit the file")
}
