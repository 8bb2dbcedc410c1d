//! Reads a CSV file as records: each row is an object with the header's names.

use std::io::{self, BufRead, Read, Take};
use std::path::Path;

use csv::ByteRecord;
use serde_json::Value;

use super::envelope::OUTPUT_KEYS;
use super::preamble::{Start, table_start};
use super::split::{MAX_RECORD, SplitError, TextFile, open_text};
use crate::contracts::json;

/// An object of strings, or what is wrong with the row.
type TableRow = Result<Value, String>;

pub(super) struct Table {
    /// The limit is renewed for each row, so that a quote that is never closed cannot fill the memory.
    reader: csv::Reader<Take<TextFile>>,
    pub columns: Vec<String>,
    /// How many lines come before the header.
    pub lines_above: u64,
}

/// Whether a file has one of these extensions, in any letter case.
pub(super) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

impl Table {
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut text = open_text(path)?;
        let usual = if has_extension(path, &["tsv"]) { b'\t' } else { b',' };
        let beginning = text.fill_buf()?;
        let Start { offset, delimiter } = table_start(beginning, usual);
        let lines_above = beginning[..offset].iter().filter(|&&byte| byte == b'\n').count() as u64;
        text.consume(offset);
        let text = text.take(MAX_RECORD as u64);
        let mut reader = csv::ReaderBuilder::new().delimiter(delimiter).flexible(true).from_reader(text);
        let columns =
            reader.byte_headers()?.iter().map(|name| String::from_utf8_lossy(name).trim().into()).collect();
        Ok(Self { reader, columns, lines_above })
    }

    /// The column of the output, where the header leaves no doubt.
    pub fn output_column(&self) -> Option<&str> {
        let is_usual = |column: &&String| OUTPUT_KEYS.iter().any(|key| key.eq_ignore_ascii_case(column));
        let mut likely = self.columns.iter().filter(|column| self.columns.len() == 1 || is_usual(column));
        match (likely.next(), likely.next()) {
            (Some(only), None) => Some(only),
            _ => None,
        }
    }

    /// The next row, and the line that it starts on.
    pub fn next(&mut self) -> Result<Option<(u64, TableRow)>, SplitError> {
        let mut row = ByteRecord::new();
        // A spreadsheet saves rows that were only formatted.
        while row.iter().all(|cell| cell.trim_ascii().is_empty()) {
            self.reader.get_mut().set_limit(MAX_RECORD as u64 + 1);
            if !self.reader.read_byte_record(&mut row).map_err(io::Error::from)? {
                return Ok(None);
            }
        }
        let line = self.lines_above + row.position().map_or(0, csv::Position::line);
        if self.reader.get_ref().limit() == 0 {
            return Err(SplitError::TooLarge { line });
        } else if row.len() != self.columns.len() {
            let problem = format!(
                "{} cells under {} columns; quote a cell that holds a comma",
                row.len(),
                self.columns.len()
            );
            return Ok(Some((line, Err(problem))));
        }
        let cell =
            |(column, cell): (&String, &[u8])| Ok((column.clone(), Value::from(str::from_utf8(cell)?)));
        let record: Result<Value, std::str::Utf8Error> = self.columns.iter().zip(&row).map(cell).collect();
        Ok(Some((line, record.map_err(|_| "not UTF-8".into()))))
    }
}

/// A row with the JSON in its cells parsed, so that paths can lead into them.
pub(super) fn parsed(row: &Value) -> Value {
    let cells = row.as_object().into_iter().flatten().map(|(column, cell)| {
        let json = cell.as_str().and_then(|text| json::parse_python(text).ok());
        (
            column.clone(),
            json.filter(|json| json.is_object() || json.is_array()).unwrap_or_else(|| cell.clone()),
        )
    });
    cells.collect()
}
