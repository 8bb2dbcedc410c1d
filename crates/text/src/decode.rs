//! Turns bytes into text: UTF-8, or UTF-16 with a byte order mark. No other encoding is guessed.

use std::fmt;
use std::io::{self, BufRead, Cursor, Read};

use encoding_rs::{Decoder, DecoderResult, UTF_8};

/// A byte that UTF-8 never holds.
const INVALID: u8 = 0xff;
const CHUNK_BYTES: usize = 1 << 16;

/// Bytes that are not text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DecodeError {
    /// The first line that holds such bytes, from 1.
    pub line: usize,
}

impl fmt::Display for DecodeError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "line {} is not UTF-8; save the file as UTF-8", self.line)
    }
}

impl std::error::Error for DecodeError {}

/// A whole file as text, with LF line ends and no byte order mark.
pub fn decode(bytes: &[u8]) -> Result<String, DecodeError> {
    // This decoder switches to UTF-16 by itself when it sees that byte order mark.
    let mut decoder = UTF_8.new_decoder();
    let mut text =
        String::with_capacity(decoder.max_utf8_buffer_length_without_replacement(bytes.len()).unwrap_or(0));
    let (result, _) = decoder.decode_to_string_without_replacement(bytes, &mut text, true);
    // A tool may add a mark to a file that has one, and DOS tools end a file with Ctrl-Z.
    let text = text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}');
    // CR CR LF is what comes of converting a CRLF file to CRLF once more.
    let text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n");
    // A parser may take NUL for the end of the file, and drop the rest unnoticed.
    let valid = text.split('\0').next().unwrap_or_default();
    if result != DecoderResult::InputEmpty || valid.len() < text.len() {
        return Err(DecodeError { line: 1 + valid.matches('\n').count() });
    }
    Ok(text)
}

/// Streams a file as UTF-8 with no byte order mark, in constant memory. Line ends stay as they are.
///
/// Malformed input comes out as invalid UTF-8 rather than as U+FFFD, so that the caller can refuse the one
/// record that holds it and read on.
pub struct Utf8Reader<R> {
    source: R,
    decoder: Decoder,
    chunk: Cursor<Vec<u8>>,
    finished: bool,
}

impl<R: BufRead> Utf8Reader<R> {
    /// Reads from the start of a file.
    pub fn new(source: R) -> Self {
        Self { source, decoder: UTF_8.new_decoder(), chunk: Cursor::default(), finished: false }
    }

    fn decode_chunk(&mut self) -> io::Result<()> {
        let input = self.source.fill_buf()?;
        let at_end = input.is_empty();
        let output = self.chunk.get_mut();
        output.resize(CHUNK_BYTES, 0);
        let (result, read, written) = self.decoder.decode_to_utf8_without_replacement(input, output, at_end);
        output.truncate(written);
        if matches!(result, DecoderResult::Malformed(..)) {
            output.push(INVALID);
        }
        self.source.consume(read);
        self.chunk.set_position(0);
        self.finished = at_end && result == DecoderResult::InputEmpty;
        Ok(())
    }
}

impl<R: BufRead> BufRead for Utf8Reader<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.chunk.fill_buf()?.is_empty() && !self.finished {
            self.decode_chunk()?;
        }
        self.chunk.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.chunk.consume(count);
    }
}

impl<R: BufRead> Read for Utf8Reader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "a: é\nb: 🙂\n";

    fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(unit).collect()
    }

    fn with_marks(text: &str) -> [Vec<u8>; 3] {
        let text = format!("\u{feff}{text}");
        [utf16(&text, u16::to_le_bytes), utf16(&text, u16::to_be_bytes), text.into_bytes()]
    }

    /// Streams the bytes, `step` at a time.
    fn stream(bytes: &[u8], step: usize) -> Vec<u8> {
        let mut output = Vec::new();
        Utf8Reader::new(io::BufReader::with_capacity(step, bytes)).read_to_end(&mut output).unwrap();
        output
    }

    #[test]
    fn every_way_to_save_a_file_gives_the_same_text() {
        for line_end in ["\n", "\r\n", "\r", "\r\r\n"] {
            let saved = TEXT.replace('\n', line_end);
            assert_eq!(decode(saved.as_bytes()).unwrap(), TEXT);
            for bytes in with_marks(&saved) {
                assert_eq!(decode(&bytes).unwrap(), TEXT);
            }
        }
        assert_eq!(decode(b"").unwrap(), "");
    }

    #[test]
    fn other_bytes_are_refused_with_their_line() {
        let line = |bytes: &[u8]| decode(bytes).unwrap_err().line;
        assert_eq!(line(b"a\r\nb\rcaf\xe9\n"), 3);
        assert_eq!(line(b"a\n\xc3"), 2);
        assert_eq!(line(b"a\nb\0\n\xff"), 2);
        assert_eq!(line(b"\xff\xfea\0\n\0\0\xd8b\0"), 2);
        assert_eq!(line(b"\xff\xfea\0\n\0b"), 2);
        assert_eq!(line(&utf16(TEXT, u16::to_le_bytes)), 1);
    }

    #[test]
    fn a_stream_is_the_same_wherever_its_input_is_cut() {
        for bytes in with_marks(TEXT) {
            assert_eq!(stream(&bytes, 1), TEXT.as_bytes());
        }
        let long = TEXT.repeat(CHUNK_BYTES / 4);
        for bytes in with_marks(&long) {
            assert!(stream(&bytes, bytes.len()) == long.as_bytes());
        }
    }

    #[test]
    fn a_stream_keeps_malformed_input_invalid_and_reads_on() {
        for step in [1, 100] {
            assert_eq!(stream(b"\xe9\nb\xc3", step), b"\xff\nb\xff");
            assert_eq!(stream(b"\xef\xbb", step), b"\xff");
            assert_eq!(stream(b"\xff\xfe\0\xd8\n\0b\0c", step), b"\xff\nb\xff");
        }
    }
}
