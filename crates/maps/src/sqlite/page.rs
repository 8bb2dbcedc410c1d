//! The layout of a b-tree page.

use std::ops::Range;

use crate::cursor::{Step, Stop, big_endian, require};

// The types of page.
const INDEX_INTERIOR: u8 = 2;
const TABLE_INTERIOR: u8 = 5;
const INDEX_LEAF: u8 = 10;
const TABLE_LEAF: u8 = 13;

// Offsets in a page's header. Only an interior page has the last field.
const FIRST_FREE_BLOCK_AT: usize = 1;
const CELL_COUNT_AT: usize = 3;
const CONTENT_START_AT: usize = 5;
const FRAGMENTED_BYTES_AT: usize = 7;
const RIGHT_CHILD_AT: usize = 8;
const LEAF_HEADER_SIZE: usize = 8;
const INTERIOR_HEADER_SIZE: usize = 12;

const OUTSIDE: Stop = Stop::Odd("a cell lies outside its page");

pub struct Page {
    /// The page without its reserved bytes.
    bytes: Vec<u8>,
    /// Where the page's header starts: after the file's header, on the first page.
    header: usize,
}

pub struct Cell {
    pub range: Range<usize>,
    pub overflow: Option<Overflow>,
}

/// The part of a cell's payload that does not fit its page.
pub struct Overflow {
    pub first_page: u64,
    pub bytes: u64,
}

impl Page {
    pub fn is_kind(byte: u8) -> bool {
        matches!(byte, INDEX_INTERIOR | TABLE_INTERIOR | INDEX_LEAF | TABLE_LEAF)
    }

    pub fn new(bytes: Vec<u8>, header: usize) -> Step<Self> {
        let page = Self { bytes, header };
        let is_sound = Self::is_kind(page.kind()) && page.pointers().end <= page.bytes.len();
        require(is_sound, "a page's header is not valid")?;
        Ok(page)
    }

    fn kind(&self) -> u8 {
        self.bytes[self.header]
    }

    fn number(&self, at: usize, width: usize) -> Step<u64> {
        self.bytes.get(at..at + width).map(big_endian).ok_or(OUTSIDE)
    }

    /// A field of the header, which every page is large enough to hold.
    fn field(&self, at: usize, width: usize) -> usize {
        big_endian(&self.bytes[self.header + at..][..width]) as usize
    }

    pub fn is_interior(&self) -> bool {
        matches!(self.kind(), INDEX_INTERIOR | TABLE_INTERIOR)
    }

    pub fn is_index(&self) -> bool {
        matches!(self.kind(), INDEX_INTERIOR | INDEX_LEAF)
    }

    /// The array of two-byte offsets of the cells.
    pub fn pointers(&self) -> Range<usize> {
        let start = self.header + if self.is_interior() { INTERIOR_HEADER_SIZE } else { LEAF_HEADER_SIZE };
        start..start + 2 * self.field(CELL_COUNT_AT, 2)
    }

    /// Where the cells lie, in order. Cells that touch are one range.
    pub fn used(&self) -> Step<Vec<Range<usize>>> {
        let first_free_block = self.field(FIRST_FREE_BLOCK_AT, 2);
        let fragments = self.field(FRAGMENTED_BYTES_AT, 1);
        let content = self.field(CONTENT_START_AT, 2);
        // With no holes, the cells fill the rest of the page, and need not be read. A start of 0 stands for 65,536.
        if first_free_block == 0 && fragments == 0 && content > 0 {
            let all_cells = content..self.bytes.len();
            return Ok(vec![all_cells]);
        }

        let mut used = self.cells().map(|cell| Ok(cell?.range)).collect::<Step<Vec<_>>>()?;
        used.sort_unstable_by_key(|range| range.start);
        used.dedup_by(|next, last| {
            let touches = last.end == next.start;
            if touches {
                last.end = next.end;
            }
            touches
        });
        Ok(used)
    }

    /// The numbers of the pages below this one.
    pub fn children(&self) -> Step<Vec<u64>> {
        if !self.is_interior() {
            return Ok(Vec::new());
        }
        // Each cell starts with its left child.
        let left = self.pointers().step_by(2).map(|at| self.number(self.number(at, 2)? as usize, 4));
        left.chain([self.number(self.header + RIGHT_CHILD_AT, 4)]).collect()
    }

    pub fn cells(&self) -> impl Iterator<Item = Step<Cell>> {
        self.pointers().step_by(2).map(|at| self.cell(self.number(at, 2)? as usize))
    }

    fn cell(&self, start: usize) -> Step<Cell> {
        let mut at = start + if self.is_interior() { 4 } else { 0 };
        let payload = if self.kind() == TABLE_INTERIOR { 0 } else { self.varint(&mut at)? };
        if !self.is_index() {
            let _row_id = self.varint(&mut at)?;
        }
        let local = self.local_size(payload);
        at += local as usize;
        let mut overflow = None;
        if local < payload {
            overflow = Some(Overflow { first_page: self.number(at, 4)?, bytes: payload - local });
            at += 4;
        }
        // No cell is smaller than the free block that it may become.
        let range = start..at.max(start + 4);
        if range.end <= self.bytes.len() { Ok(Cell { range, overflow }) } else { Err(OUTSIDE) }
    }

    /// How much of a payload stays on the page, by the rule in SQLite's description of its file format.
    fn local_size(&self, payload: u64) -> u64 {
        let usable = self.bytes.len() as u64;
        let most = if self.is_index() { (usable - 12) * 64 / 255 - 23 } else { usable - 35 };
        if payload <= most {
            return payload;
        }
        let least = (usable - 12) * 32 / 255 - 23;
        let to_fill_overflow_pages = least + (payload - least) % (usable - 4);
        if to_fill_overflow_pages <= most { to_fill_overflow_pages } else { least }
    }

    /// Reads a number with seven bits in each byte, highest first. A ninth byte gives all eight.
    fn varint(&self, at: &mut usize) -> Step<u64> {
        let mut value = 0;
        for _ in 0..8 {
            let byte = self.number(*at, 1)?;
            *at += 1;
            value = value << 7 | byte & 0x7f;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        *at += 1;
        Ok(value << 8 | self.number(*at - 1, 1)?)
    }
}
