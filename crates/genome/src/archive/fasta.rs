//! Scans FASTA as people save it, a buffer at a time. Its result is the truth that readers are held to.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::ops::Range;
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

/// The longest contig name.
const MAX_NAME: usize = 1024;
/// The most contigs in one file.
const MAX_CONTIGS: usize = 10_000_000;
const BOM: &[u8] = b"\xef\xbb\xbf";

/// A contig that has bases. One that has none cannot be requested, and is passed over.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Contig {
    /// The first word of its header.
    pub name: String,
    /// Its length.
    pub bases: u64,
    /// Where it lies in the text: from its first base to the next header.
    pub span: Range<u64>,
}

/// Why a file is not usable FASTA. Each message continues the file's name.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum FastaError {
    #[error("cannot be read: {0}")]
    Read(io::Error),
    #[error("is a damaged or cut gzip file ({0}); fetch it again")]
    Gzip(io::Error),
    #[error("could not be copied: {0}")]
    Write(io::Error),
    #[error("is empty; pass a FASTA file with at least one contig")]
    Empty,
    #[error("has headers but no bases; pass a FASTA file with at least one contig")]
    NoBases,
    #[error(
        "is FASTQ (line {0} starts with @), not FASTA; pass an assembly, or convert it with `seqtk seq -a`"
    )]
    Fastq(u64),
    #[error("is {0}; save it as plain or gzipped FASTA in ASCII or UTF-8")]
    Foreign(&'static str),
    #[error("is not FASTA: line {0} should be a header that starts with >")]
    NoHeader(u64),
    #[error("has a header with no name on line {0}; put the contig's name after the >")]
    Unnamed(u64),
    #[error(
        "has a contig name on line {0} that is not printable UTF-8 of at most {MAX_NAME} bytes; rename it"
    )]
    BadName(u64),
    #[error(
        "has the duplicate contig name {name} on lines {first} and {second}; contigs are requested by the \
         first word of their header, so rename one"
    )]
    Duplicate { name: String, first: u64, second: u64 },
    #[error("has a > in the middle of line {0}, as when files are joined without a final newline; add one")]
    JoinedHeader(u64),
    #[error("has '{}' on line {line}, which is not a base; sequences may hold letters, -, * and .", byte.escape_ascii())]
    NotABase { line: u64, byte: u8 },
    #[error(
        "has more than {MAX_CONTIGS} contigs, which is more than scathe takes; pass an assembly, not reads"
    )]
    TooMany,
}

/// Scans a plain or gzipped file, and writes every base to `bases` in upper case.
pub fn scan_file(path: &Path, bases: &mut dyn Write) -> Result<Vec<Contig>, FastaError> {
    let mut file = BufReader::with_capacity(128 << 10, File::open(path).map_err(FastaError::Read)?);
    if !file.fill_buf().map_err(FastaError::Read)?.starts_with(b"\x1f\x8b") {
        return scan(file, bases);
    }
    match scan(BufReader::with_capacity(128 << 10, MultiGzDecoder::new(file)), bases) {
        Err(FastaError::Read(error)) if error.raw_os_error().is_none() => Err(FastaError::Gzip(error)),
        scanned => scanned,
    }
}

/// Scans FASTA text, and writes every base to `bases` in upper case.
pub fn scan(mut text: impl BufRead, bases: &mut dyn Write) -> Result<Vec<Contig>, FastaError> {
    if let Some(kind) = foreign(text.fill_buf().map_err(FastaError::Read)?) {
        return Err(FastaError::Foreign(kind));
    }
    let mut scanner = Scanner::default();
    loop {
        let buffer = text.fill_buf().map_err(FastaError::Read)?;
        let length = buffer.len();
        if length == 0 {
            return scanner.finish();
        }
        scanner.feed(buffer)?;
        bases.write_all(&scanner.bases).map_err(FastaError::Write)?;
        scanner.bases.clear();
        text.consume(length);
    }
}

fn foreign(head: &[u8]) -> Option<&'static str> {
    Some(match head {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [b'>', 0, ..] | [0, b'>', ..] => "UTF-16 text",
        [0x1f, 0x8b, ..] => "gzipped twice",
        [0x28, 0xb5, 0x2f, 0xfd, ..] => "compressed with zstd",
        [0xfd, b'7', b'z', b'X', b'Z', ..] => "compressed with xz",
        [b'B', b'Z', b'h', ..] => "compressed with bzip2",
        [b'P', b'K', 3, 4, ..] => "a zip archive",
        _ => return None,
    })
}

fn is_base(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || matches!(byte, b'-' | b'*' | b'.')
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    /// Only blanks so far on this line.
    #[default]
    Margin,
    /// After this many bytes of a byte order mark. Joined files have one before any header.
    Mark(usize),
    Name,
    Description,
    Sequence,
}

#[derive(Default)]
struct Scanner {
    place: Place,
    offset: u64,
    lines_ended: u64,
    after_return: bool,
    name: Vec<u8>,
    open: Option<Contig>,
    contigs: Vec<Contig>,
    header_lines: HashMap<String, u64>,
    bases: Vec<u8>,
}

impl Scanner {
    fn line(&self) -> u64 {
        self.lines_ended + 1
    }

    fn feed(&mut self, mut buffer: &[u8]) -> Result<(), FastaError> {
        while let Some(&byte) = buffer.first() {
            let taken = if matches!(self.place, Place::Margin | Place::Sequence) && is_base(byte) {
                self.take_bases(buffer)?
            } else {
                self.step(byte)?;
                1
            };
            self.after_return = byte == b'\r';
            self.offset += taken as u64;
            buffer = &buffer[taken..];
        }
        Ok(())
    }

    fn take_bases(&mut self, buffer: &[u8]) -> Result<usize, FastaError> {
        let line = self.line();
        let contig = self.open.as_mut().ok_or(FastaError::NoHeader(line))?;
        let run = buffer.iter().position(|&byte| !is_base(byte)).unwrap_or(buffer.len());
        if contig.bases == 0 {
            contig.span.start = self.offset;
        }
        contig.bases += run as u64;
        self.bases.extend(buffer[..run].iter().map(u8::to_ascii_uppercase));
        self.place = Place::Sequence;
        Ok(run)
    }

    fn step(&mut self, byte: u8) -> Result<(), FastaError> {
        let line = self.line();
        self.place = match (self.place, byte) {
            (Place::Mark(2), 0xbf) => Place::Margin,
            (Place::Mark(1), 0xbb) => Place::Mark(2),
            (Place::Mark(_), _) => return Err(self.stray(BOM[0])),
            (place, b'\n' | b'\r') => {
                if place == Place::Name {
                    self.open_contig()?;
                }
                self.lines_ended += u64::from(!(self.after_return && byte == b'\n'));
                Place::Margin
            }
            (Place::Name, b' ' | b'\t') if !self.name.is_empty() => {
                self.open_contig()?;
                Place::Description
            }
            (place, b' ' | b'\t') | (place @ Place::Description, _) => place,
            (Place::Name, _) if self.name.len() == MAX_NAME => return Err(FastaError::BadName(line)),
            (Place::Name, _) => {
                self.name.push(byte);
                Place::Name
            }
            (Place::Margin, 0xef) => {
                self.close_contig();
                Place::Mark(1)
            }
            (Place::Margin, b'>') => {
                self.close_contig();
                Place::Name
            }
            (Place::Margin, b'@') if self.header_lines.is_empty() => return Err(FastaError::Fastq(line)),
            (Place::Sequence, b'>') => return Err(FastaError::JoinedHeader(line)),
            (Place::Margin | Place::Sequence, _) => return Err(self.stray(byte)),
        };
        Ok(())
    }

    fn stray(&self, byte: u8) -> FastaError {
        let line = self.line();
        if self.header_lines.is_empty() {
            FastaError::NoHeader(line)
        } else {
            FastaError::NotABase { line, byte }
        }
    }

    fn open_contig(&mut self) -> Result<(), FastaError> {
        let line = self.line();
        let name =
            String::from_utf8(std::mem::take(&mut self.name)).map_err(|_| FastaError::BadName(line))?;
        if name.is_empty() {
            return Err(FastaError::Unnamed(line));
        } else if name.chars().any(char::is_control) {
            return Err(FastaError::BadName(line));
        } else if let Some(first) = self.header_lines.insert(name.clone(), line) {
            return Err(FastaError::Duplicate { name, first, second: line });
        } else if self.header_lines.len() > MAX_CONTIGS {
            return Err(FastaError::TooMany);
        }
        self.open = Some(Contig { name, bases: 0, span: 0..0 });
        Ok(())
    }

    fn close_contig(&mut self) {
        if let Some(mut contig) = self.open.take().filter(|contig| contig.bases > 0) {
            contig.span.end = self.offset;
            self.contigs.push(contig);
        }
    }

    fn finish(mut self) -> Result<Vec<Contig>, FastaError> {
        self.step(b'\n')?;
        self.close_contig();
        match (self.header_lines.is_empty(), self.contigs.is_empty()) {
            (true, _) => Err(FastaError::Empty),
            (_, true) => Err(FastaError::NoBases),
            _ => Ok(self.contigs),
        }
    }
}
