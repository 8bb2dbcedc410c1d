//! Cuts a file into records, in constant memory: JSON Lines, one JSON array, or indented values one after another.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use scathe_text::Utf8Reader;

use crate::contracts::json::{MAX_DEPTH, Nesting};

/// The largest record that is read, in bytes.
pub(super) const MAX_RECORD: usize = 4 << 20;

pub(super) enum SplitError {
    Io(io::Error),
    TooLarge { line: u64 },
    TooDeep { line: u64 },
}

impl From<io::Error> for SplitError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Framing {
    Lines,
    Array,
    Indented,
}

pub(super) struct Splitter {
    reader: TextFile,
    framing: Framing,
    line: u64,
    /// Whether the last byte was a CR, so that an LF after it ends no further line.
    after_return: bool,
    array_is_open: bool,
}

pub(super) type TextFile = Utf8Reader<BufReader<File>>;

pub(super) fn open_text(path: &Path) -> io::Result<TextFile> {
    Ok(Utf8Reader::new(BufReader::with_capacity(1 << 16, File::open(path)?)))
}

impl Splitter {
    pub fn open(path: &Path) -> io::Result<Self> {
        let framing = framing(BufReader::new(open_text(path)?))?;
        Ok(Self { reader: open_text(path)?, framing, line: 1, after_return: false, array_is_open: false })
    }

    /// The next record and the line that it starts on.
    pub fn next(&mut self) -> Result<Option<(u64, Vec<u8>)>, SplitError> {
        let mut record = Vec::new();
        let mut nesting = Nesting::default();
        let mut start = self.line;
        loop {
            let buffer = self.reader.fill_buf()?;
            if buffer.is_empty() {
                // An unclosed array means a truncated file. An empty record gets that reported as broken.
                let cut_off = record.is_empty() && std::mem::take(&mut self.array_is_open);
                return Ok((cut_off || !record.is_empty()).then_some((start, record)));
            }
            let mut used = 0;
            let mut complete = false;
            for &byte in buffer {
                used += 1;
                self.line += u64::from(byte == b'\r' || (byte == b'\n' && !self.after_return));
                self.after_return = byte == b'\r';
                let outside = nesting.depth == 0 && !nesting.in_string;
                let separates = match (self.framing, byte) {
                    (Framing::Lines, b'\n' | b'\r') => true,
                    (Framing::Indented, b'\n') | (Framing::Array, b',') => outside,
                    (Framing::Array, b'[') if !self.array_is_open => {
                        self.array_is_open = true;
                        true
                    }
                    (Framing::Array, b']') if outside => {
                        self.array_is_open = false;
                        true
                    }
                    _ => false,
                };
                if separates && !record.is_empty() {
                    complete = true;
                    break;
                }
                if separates || (record.is_empty() && byte.is_ascii_whitespace()) {
                    start = self.line;
                    continue;
                }
                record.push(byte);
                if nesting.feed(byte) > MAX_DEPTH {
                    return Err(SplitError::TooDeep { line: start });
                }
                if record.len() > MAX_RECORD {
                    return Err(SplitError::TooLarge { line: start });
                }
            }
            self.reader.consume(used);
            if complete {
                return Ok(Some((start, record)));
            }
        }
    }
}

/// Tells from the start of a file how its records are set apart.
fn framing(reader: impl BufRead) -> io::Result<Framing> {
    let mut bytes = reader.bytes().filter(|byte| !matches!(byte, Ok(b' ' | b'\t')));
    let is_newline = |byte: &io::Result<u8>| matches!(byte, Ok(b'\n' | b'\r'));
    match bytes.find(|byte| !is_newline(byte)).transpose()? {
        Some(b'{') if bytes.next().as_ref().is_some_and(is_newline) => {
            // A lone brace before a whole record is a broken line.
            let indented = bytes.find(|byte| !is_newline(byte)).transpose()? == Some(b'"');
            Ok(if indented { Framing::Indented } else { Framing::Lines })
        }
        Some(b'[') => framing_of_list(bytes),
        _ => Ok(Framing::Lines),
    }
}

/// A file that starts with `[` may also be JSON Lines of lists. It is one array if nothing follows that value.
/// `bytes` are those after the bracket, without spaces and tabs.
fn framing_of_list(bytes: impl Iterator<Item = io::Result<u8>>) -> io::Result<Framing> {
    let mut nesting = Nesting::default();
    nesting.feed(b'[');
    let mut previous = b'[';
    let mut one_line = true;
    let mut after_newline = false;
    for byte in bytes {
        let byte = byte?;
        if matches!(byte, b'\n' | b'\r') {
            nesting.feed(byte);
            after_newline = true;
            continue;
        }
        if nesting.depth == 0 {
            return Ok(if one_line { Framing::Lines } else { Framing::Indented });
        }
        // No comma between two lines of lists: the first of them is broken.
        if after_newline && byte == b'[' && !matches!(previous, b'[' | b',' | b':') {
            return Ok(Framing::Lines);
        }

        one_line &= !after_newline;
        after_newline = false;
        previous = byte;
        if nesting.feed(byte) > MAX_DEPTH + 1 {
            break;
        }
    }
    Ok(Framing::Array)
}
