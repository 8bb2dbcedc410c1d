//! FlatBuffers tables, as much of them as Arrow uses.

use std::ops::Range;

use crate::cursor::{Step, Stop, little_endian};

const OUTSIDE: Stop = Stop::Odd("the metadata points outside itself");

/// The width of an offset, and of the length before a vector.
pub const OFFSET_SIZE: usize = 4;
/// A vtable starts with its own size and the table's, and then has an entry for each field.
const VTABLE_HEADER_SIZE: usize = 4;
const VTABLE_ENTRY_SIZE: usize = 2;

#[derive(Clone, Copy)]
pub struct Table<'a> {
    buffer: &'a [u8],
    at: usize,
}

impl<'a> Table<'a> {
    pub fn root(buffer: &'a [u8]) -> Step<Self> {
        Self { buffer, at: 0 }.follow(0)
    }

    /// The little-endian number at an offset in the buffer.
    pub fn read(&self, at: usize, width: usize) -> Step<u64> {
        let bytes = self.buffer.get(at..).and_then(|rest| rest.get(..width)).ok_or(OUTSIDE)?;
        Ok(little_endian(bytes))
    }

    /// The table that the offset at `at` points to.
    pub fn follow(&self, at: usize) -> Step<Self> {
        Ok(Self { buffer: self.buffer, at: at + self.read(at, OFFSET_SIZE)? as usize })
    }

    /// The offset of a field in the buffer. `None` if it has its default value, which is not stored.
    pub fn place(&self, field: usize) -> Step<Option<usize>> {
        // A table starts with the signed distance back to its vtable.
        let back = self.read(self.at, OFFSET_SIZE)? as i32;
        let vtable = self.at.checked_add_signed(-(back as isize)).ok_or(OUTSIDE)?;
        let vtable_size = self.read(vtable, VTABLE_ENTRY_SIZE)? as usize;
        let entry = VTABLE_HEADER_SIZE + VTABLE_ENTRY_SIZE * field;
        if entry >= vtable_size {
            return Ok(None);
        }
        let offset = self.read(vtable + entry, VTABLE_ENTRY_SIZE)? as usize;
        Ok(if offset == 0 { None } else { Some(self.at + offset) })
    }

    /// The value of an integer field whose default is 0.
    pub fn number(&self, field: usize, width: usize) -> Step<u64> {
        let Some(at) = self.place(field)? else { return Ok(0) };
        self.read(at, width)
    }

    pub fn table(&self, field: usize) -> Step<Option<Self>> {
        let Some(at) = self.place(field)? else { return Ok(None) };
        Ok(Some(self.follow(at)?))
    }

    /// The bytes of a vector whose items have this width.
    pub fn vector(&self, field: usize, width: usize) -> Step<Range<usize>> {
        let Some(Self { at, .. }) = self.table(field)? else { return Ok(0..0) };
        let start = at + OFFSET_SIZE;
        let end = start + width * self.read(at, OFFSET_SIZE)? as usize;
        if end <= self.buffer.len() { Ok(start..end) } else { Err(OUTSIDE) }
    }
}
