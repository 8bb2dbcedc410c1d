//! FlatBuffers tables, as much of them as Arrow uses.

use std::ops::Range;

use crate::cursor::{Step, Stop};

const OUTSIDE: Stop = Stop::Odd("the metadata points outside itself");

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
        Ok(bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    /// The table that the offset at `at` points to.
    pub fn follow(&self, at: usize) -> Step<Self> {
        Ok(Self { buffer: self.buffer, at: at + self.read(at, 4)? as usize })
    }

    /// Where a field is, unless it has its default.
    pub fn place(&self, field: usize) -> Step<Option<usize>> {
        let back = self.read(self.at, 4)? as i32;
        let vtable = self.at.checked_add_signed(-(back as isize)).ok_or(OUTSIDE)?;
        let slot = 4 + 2 * field;
        let offset = if slot < self.read(vtable, 2)? as usize { self.read(vtable + slot, 2)? } else { 0 };
        Ok((offset > 0).then_some(self.at + offset as usize))
    }

    pub fn number(&self, field: usize, width: usize) -> Step<u64> {
        self.place(field)?.map_or(Ok(0), |at| self.read(at, width))
    }

    pub fn table(&self, field: usize) -> Step<Option<Self>> {
        self.place(field)?.map(|at| self.follow(at)).transpose()
    }

    /// The bytes of a vector whose items have this width.
    pub fn vector(&self, field: usize, width: usize) -> Step<Range<usize>> {
        let Some(Self { at, .. }) = self.table(field)? else { return Ok(0..0) };
        let end = at + 4 + width * self.read(at, 4)? as usize;
        if end <= self.buffer.len() { Ok(at + 4..end) } else { Err(OUTSIDE) }
    }
}
