//! What a column's pages hold, and where that is bare values, of which every bit pattern is valid.

use std::ops::Range;

use super::decoding::{EncodedPage, MOST_PAGE_BYTES, Values};
use super::thrift::{self, Piece};
use crate::cursor::{Cursor, Step, require};
use crate::walk::{NESTING_LIMIT, Walk};

const COLUMN_LIMIT: usize = 200_000;

const OPTIONAL: u64 = 1;
const REPEATED: u64 = 2;
const PLAIN: u64 = 0;
/// What old writers call a dictionary page's plain values.
const PLAIN_DICTIONARY: u64 = 2;
const RLE: u64 = 3;
const RLE_DICTIONARY: u64 = 8;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Column {
    /// Whether the values are numbers that fill their whole width.
    is_bare: bool,
    is_string: bool,
    codec: Option<u64>,
    /// Known once the dictionary page has been read.
    pub dictionary_entries: u64,
    has_definition_levels: bool,
    has_repetition_levels: bool,
}

/// One node of the schema's tree.
#[derive(Default)]
struct Element {
    physical_type: Option<u64>,
    repetition: Option<u64>,
    children: u64,
    /// Decimals, times of day, small integers, JSON and BSON allow only some values.
    is_narrowed: bool,
}

/// The leaves of the schema, which the footer lists depth first.
pub fn schema(walk: &mut Walk, footer: u64, footer_end: u64) -> Step<Vec<Column>> {
    let mut columns = Vec::new();
    // Each open group, with the number of its children still to come.
    let mut groups: Vec<(Column, u64)> = Vec::new();
    let mut element = Element::default();
    thrift::pieces(walk, footer, footer_end, |_, piece| {
        match (piece.path, piece.number) {
            ([2, 1], number) => element.physical_type = number,
            ([2, 3], number) => element.repetition = number,
            ([2, 5], Some(count)) => element.children = count,
            ([2, 6], Some(5 | 7 | 8 | 11 | 12 | 15 | 16 | 19 | 20)) | ([2, 10, 5 | 7 | 12..], _) => {
                element.is_narrowed = true
            }
            ([2], _) if piece.closes_struct => {
                let element = std::mem::take(&mut element);
                let mut column = Column::default();
                if let Some((parent, left)) = groups.last_mut() {
                    *left -= 1;
                    column = parent.child(&element);
                }
                if element.children > 0 {
                    require(groups.len() < 8 * NESTING_LIMIT as usize, "the schema is nested too deeply")?;
                    groups.push((column, element.children));
                } else if columns.len() < COLUMN_LIMIT {
                    columns.push(column);
                }
                while groups.pop_if(|(_, left)| *left == 0).is_some() {}
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok(if columns.len() < COLUMN_LIMIT { columns } else { Vec::new() })
}

impl Column {
    fn child(self, element: &Element) -> Self {
        Self {
            // INT32, INT64, FLOAT and DOUBLE.
            is_bare: matches!(element.physical_type, Some(1 | 2 | 4 | 5)) && !element.is_narrowed,
            is_string: element.physical_type == Some(6) && !element.is_narrowed,
            has_definition_levels: self.has_definition_levels
                || matches!(element.repetition, Some(OPTIONAL | REPEATED)),
            has_repetition_levels: self.has_repetition_levels || element.repetition == Some(REPEATED),
            ..Self::default()
        }
    }

    pub fn compressed_with(self, codec: Option<u64>) -> Self {
        Self { codec, ..self }
    }

    pub fn compresses(self, page: &PageHeader) -> bool {
        self.codec != Some(0) && !page.is_left_uncompressed
    }

    /// Where the bare values start in the page whose data is at `at`, if it has any.
    pub fn plain_values(self, file: &mut Cursor, page: &PageHeader, mut at: u64) -> Step<Option<u64>> {
        if !self.is_bare || self.compresses(page) || !page.is_plain() {
            return Ok(None);
        }
        if page.kind != Some(0) {
            return Ok(Some(at.saturating_add(page.level_bytes)));
        }
        let Some(level_runs) = self.level_runs(page) else { return Ok(None) };
        for _ in 0..level_runs {
            if at.saturating_add(4) > file.len {
                return Ok(None);
            }
            at += 4 + file.le(at, 4)?;
        }
        Ok(Some(at))
    }

    /// How to decode a page whose values lie in `bytes`, if that is known.
    pub fn encoded_page(self, page: &PageHeader, bytes: Range<u64>) -> Option<EncodedPage> {
        let values = match page.encoding? {
            _ if page.is_plain() && self.is_bare => Values::Bare,
            _ if page.is_plain() && self.is_string => Values::Strings,
            PLAIN_DICTIONARY | RLE_DICTIONARY if !page.is_dictionary() => {
                Values::Indices(self.dictionary_entries)
            }
            _ => return None,
        };
        let decoded_len = page.decoded_size?.checked_sub(page.level_bytes)?;
        (decoded_len.max(bytes.end - bytes.start) <= MOST_PAGE_BYTES).then_some(EncodedPage {
            bytes,
            codec: if self.compresses(page) { self.codec? } else { 0 },
            decoded_len,
            level_runs: if page.kind == Some(0) { self.level_runs(page)? } else { 0 },
            values,
        })
    }

    /// In a page of the first version, each kind of level comes first. None unless each has a length before it.
    fn level_runs(self, page: &PageHeader) -> Option<u8> {
        let runs = |is_present: bool, encoding| {
            (!is_present || encoding == Some(RLE)).then_some(u8::from(is_present))
        };
        let repetition = runs(self.has_repetition_levels, page.repetition_encoding)?;
        Some(repetition + runs(self.has_definition_levels, page.definition_encoding)?)
    }
}

#[derive(Default)]
pub struct PageHeader {
    kind: Option<u64>,
    pub size: Option<u64>,
    decoded_size: Option<u64>,
    pub dictionary_entries: Option<u64>,
    pub has_checksum: bool,
    encoding: Option<u64>,
    definition_encoding: Option<u64>,
    repetition_encoding: Option<u64>,
    /// What the levels take in a page of the second version.
    pub level_bytes: u64,
    is_left_uncompressed: bool,
}

impl PageHeader {
    pub fn read(&mut self, piece: &Piece) {
        match piece.path {
            [1] => self.kind = piece.number,
            [2] => self.decoded_size = piece.number,
            [7, 1] => self.dictionary_entries = piece.number,
            [3] => self.size = piece.number,
            [4] => self.has_checksum = true,
            [5 | 7, 2] | [8, 4] => self.encoding = piece.number,
            [5, 3] => self.definition_encoding = piece.number,
            [5, 4] => self.repetition_encoding = piece.number,
            [8, 7] => self.is_left_uncompressed = piece.number == Some(0),
            [8, 5 | 6] => {
                self.level_bytes = self.level_bytes.saturating_add(piece.number.unwrap_or(u64::MAX))
            }
            _ => {}
        }
    }

    fn is_plain(&self) -> bool {
        self.encoding == Some(PLAIN) || self.is_dictionary() && self.encoding == Some(PLAIN_DICTIONARY)
    }

    pub fn is_dictionary(&self) -> bool {
        self.kind == Some(2)
    }
}
