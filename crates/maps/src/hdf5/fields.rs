//! Takes a structure apart, field by field.

use super::Hdf5;
use crate::cursor::{Step, Stop, little_endian, require, within_limit};

const MAX_STRUCTURE: u64 = 16 << 20;
const TOO_SHORT: Stop = Stop::Odd("a structure is shorter than its fields");

/// The bytes of one structure, and how far they have been read.
#[derive(Clone)]
pub struct Fields {
    bytes: Vec<u8>,
    start: u64,
    taken: usize,
    base: u64,
    address_width: u64,
    length_width: u64,
}

impl Fields {
    pub(super) fn read(file: &mut Hdf5, start: u64, len: u64) -> Step<Self> {
        within_limit(len <= MAX_STRUCTURE, "a structure is longer than 16 MiB")?;
        let bytes = file.walk.file.up_to(start, len)?.to_vec();
        let Hdf5 { base, address_width, length_width, .. } = *file;
        Ok(Self { bytes, start, taken: 0, base, address_width, length_width })
    }

    /// The offset in the file of the next field.
    pub fn at(&self) -> u64 {
        self.start + self.taken as u64
    }

    pub fn left(&self) -> u64 {
        (self.bytes.len() - self.taken) as u64
    }

    /// Moves past the next `len` bytes, and returns them.
    pub fn skip(&mut self, len: u64) -> Step<&[u8]> {
        let bytes = self.bytes[self.taken..].get(..len as usize).ok_or(TOO_SHORT)?;
        self.taken += bytes.len();
        Ok(bytes)
    }

    /// Splits off the next `len` bytes.
    pub fn take(&mut self, len: u64) -> Step<Self> {
        let start = self.at();
        Ok(Self { bytes: self.skip(len)?.to_vec(), start, taken: 0, ..*self })
    }

    pub fn number(&mut self, width: u64) -> Step<u64> {
        self.skip(width).map(little_endian)
    }

    /// Reads a length, whose width the superblock gives.
    pub fn length(&mut self) -> Step<u64> {
        self.number(self.length_width)
    }

    /// Reads an address, as an offset in the file. Returns `None` for all ones, which stands for "not allocated".
    pub fn address(&mut self) -> Step<Option<u64>> {
        let address = self.number(self.address_width)?;
        if address == u64::MAX >> (64 - 8 * self.address_width) {
            return Ok(None);
        }
        // No file is this large, and the margin lets callers add to an address.
        require(address < 1 << 62, "an address lies past the end")?;
        Ok(Some(self.base + address))
    }
}

/// The bytes that it takes to store numbers up to `most`.
pub fn width_for(most: u64) -> u64 {
    u64::from(most.max(1).ilog2() / 8 + 1)
}
