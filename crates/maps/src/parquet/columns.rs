//! What a column's pages hold, and where they hold bare values: numbers of which every bit pattern is valid.

use std::ops::Range;

use super::fields::{data_v1, data_v2, dictionary, element, file, page};
use super::thrift::{self, Piece};
use crate::blame::parquet_page::{EncodedPage, MAX_PAGE_BYTES, UNCOMPRESSED, Values};
use crate::cursor::{Cursor, Step, within_limit};
use crate::walk::{NESTING_LIMIT, Walk};

const COLUMN_LIMIT: usize = 200_000;

// Values of `Type`.
const INT32: u64 = 1;
const INT64: u64 = 2;
const FLOAT: u64 = 4;
const DOUBLE: u64 = 5;
const BYTE_ARRAY: u64 = 6;

// Values of `FieldRepetitionType`.
const OPTIONAL: u64 = 1;
const REPEATED: u64 = 2;

// Values of `PageType`.
const DATA_PAGE_V1: u64 = 0;
const DICTIONARY_PAGE: u64 = 2;

// Values of `Encoding`.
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
struct SchemaElement {
    physical_type: Option<u64>,
    repetition: Option<u64>,
    children: u64,
    /// Decimals, times of day, small integers, JSON and BSON allow only some values.
    is_narrowed: bool,
}

impl SchemaElement {
    fn read(&mut self, path: &[i64], number: Option<u64>) {
        match (path, number) {
            ([element::TYPE], _) => self.physical_type = number,
            ([element::REPETITION_TYPE], _) => self.repetition = number,
            ([element::NUM_CHILDREN], Some(count)) => self.children = count,
            // DECIMAL, TIME_MILLIS, TIME_MICROS, UINT_8, UINT_16, INT_8, INT_16, JSON and BSON.
            ([element::CONVERTED_TYPE], Some(5 | 7 | 8 | 11 | 12 | 15 | 16 | 19 | 20)) => {
                self.is_narrowed = true
            }
            // DECIMAL, TIME, and JSON with all the types that came after it.
            ([element::LOGICAL_TYPE, 5 | 7 | 12..], _) => self.is_narrowed = true,
            _ => {}
        }
    }
}

/// Returns the columns: the leaves of the schema, which the footer lists depth first. If there are too many, it
/// returns none.
pub fn schema(walk: &mut Walk, footer: u64, footer_end: u64) -> Step<Vec<Column>> {
    let mut columns = Vec::new();
    // Each open group, with the number of its children still to come.
    let mut groups: Vec<(Column, u64)> = Vec::new();
    let mut current = SchemaElement::default();
    thrift::pieces(walk, footer, footer_end, |_, piece| {
        let [file::SCHEMA, path @ ..] = piece.path else { return Ok(()) };
        if !(path.is_empty() && piece.closes_struct) {
            current.read(path, piece.number);
            return Ok(());
        }

        let element = std::mem::take(&mut current);
        let mut column = Column::default();
        if let Some((parent, left)) = groups.last_mut() {
            *left -= 1;
            column = parent.child(&element);
        }
        if element.children > 0 {
            within_limit(groups.len() < 8 * NESTING_LIMIT as usize, "the schema is nested too deeply")?;
            groups.push((column, element.children));
        } else if columns.len() < COLUMN_LIMIT {
            columns.push(column);
        }
        while groups.pop_if(|(_, left)| *left == 0).is_some() {}
        Ok(())
    })?;
    Ok(if columns.len() < COLUMN_LIMIT { columns } else { Vec::new() })
}

impl Column {
    fn child(self, element: &SchemaElement) -> Self {
        Self {
            is_bare: matches!(element.physical_type, Some(INT32 | INT64 | FLOAT | DOUBLE))
                && !element.is_narrowed,
            is_string: element.physical_type == Some(BYTE_ARRAY) && !element.is_narrowed,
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
        self.codec != Some(UNCOMPRESSED) && !page.is_left_uncompressed
    }

    /// Where the bare values start in the page whose data is at `at`, if it has any.
    pub fn plain_values(self, file: &mut Cursor, page: &PageHeader, mut at: u64) -> Step<Option<u64>> {
        if !self.is_bare || self.compresses(page) || !page.is_plain() {
            return Ok(None);
        }
        if page.kind != Some(DATA_PAGE_V1) {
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
        if decoded_len.max(bytes.end - bytes.start) > MAX_PAGE_BYTES {
            return None;
        }
        Some(EncodedPage {
            bytes,
            codec: if self.compresses(page) { self.codec? } else { UNCOMPRESSED },
            decoded_len,
            level_runs: if page.kind == Some(DATA_PAGE_V1) { self.level_runs(page)? } else { 0 },
            values,
        })
    }

    /// How many runs of levels come before the values in a page of the first version. `None` if one is not in the RLE
    /// encoding, which alone states its length.
    fn level_runs(self, page: &PageHeader) -> Option<u8> {
        let mut runs = 0;
        for (is_present, encoding) in [
            (self.has_repetition_levels, page.repetition_encoding),
            (self.has_definition_levels, page.definition_encoding),
        ] {
            if is_present && encoding != Some(RLE) {
                return None;
            }
            runs += u8::from(is_present);
        }
        Some(runs)
    }
}

#[derive(Default)]
pub struct PageHeader {
    kind: Option<u64>,
    pub size: Option<u64>,
    decoded_size: Option<u64>,
    pub dictionary_entries: Option<u64>,
    pub crc32: Option<u32>,
    encoding: Option<u64>,
    definition_encoding: Option<u64>,
    repetition_encoding: Option<u64>,
    /// The size of the levels in a page of the second version.
    pub level_bytes: u64,
    is_left_uncompressed: bool,
}

impl PageHeader {
    pub fn read(&mut self, piece: &Piece) {
        match piece.path {
            [page::TYPE] => self.kind = piece.number,
            [page::UNCOMPRESSED_SIZE] => self.decoded_size = piece.number,
            [page::COMPRESSED_SIZE] => self.size = piece.number,
            [page::CRC] => self.crc32 = piece.signed.map(|crc| crc as u32),
            [page::DICTIONARY, dictionary::NUM_VALUES] => self.dictionary_entries = piece.number,
            [page::DICTIONARY, dictionary::ENCODING]
            | [page::DATA_V1, data_v1::ENCODING]
            | [page::DATA_V2, data_v2::ENCODING] => self.encoding = piece.number,
            [page::DATA_V1, data_v1::DEFINITION_LEVEL_ENCODING] => self.definition_encoding = piece.number,
            [page::DATA_V1, data_v1::REPETITION_LEVEL_ENCODING] => self.repetition_encoding = piece.number,
            [page::DATA_V2, data_v2::IS_COMPRESSED] => self.is_left_uncompressed = piece.number == Some(0),
            [page::DATA_V2, data_v2::DEFINITION_LEVELS_LENGTH | data_v2::REPETITION_LEVELS_LENGTH] => {
                self.level_bytes = self.level_bytes.saturating_add(piece.number.unwrap_or(u64::MAX))
            }
            _ => {}
        }
    }

    fn is_plain(&self) -> bool {
        self.encoding == Some(PLAIN) || self.is_dictionary() && self.encoding == Some(PLAIN_DICTIONARY)
    }

    pub fn is_dictionary(&self) -> bool {
        self.kind == Some(DICTIONARY_PAGE)
    }
}
