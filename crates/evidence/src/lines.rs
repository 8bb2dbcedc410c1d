//! JSON Lines, plain or compressed, one record in memory at a time. The first line is a stamp.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::marker::PhantomData;
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{EvidenceError, Result};
use crate::json::{self, Stamp};

/// The most bytes in one line or one JSON document.
pub const MAX_RECORD: u64 = 16 << 20;

pub(crate) const COMPRESSION_LEVEL: i32 = 3;

/// A zstd frame may make its reader allocate 2^23 bytes, which is 8 MiB, and no more.
pub(crate) const MAX_WINDOW_LOG: u32 = 23;

/// The records of one file. It ends after the first error.
pub struct Lines<T> {
    input: Option<Box<dyn BufRead + Send>>,
    path: PathBuf,
    number: u64,
    line: Vec<u8>,
    record: PhantomData<fn() -> T>,
}

impl<T> Lines<T> {
    pub(crate) fn open(file: File, path: PathBuf, kind: &str) -> Result<Self> {
        let invalid = |error| EvidenceError::invalid(&path, error);
        let input: Box<dyn BufRead + Send> = if path.extension().is_some_and(|extension| extension == "zst") {
            let mut decoder = zstd::Decoder::new(file).map_err(invalid)?;
            decoder.window_log_max(MAX_WINDOW_LOG).map_err(invalid)?;
            Box::new(BufReader::with_capacity(64 << 10, decoder))
        } else {
            Box::new(BufReader::new(file))
        };
        let mut lines = Self { input: Some(input), path, number: 0, line: Vec::new(), record: PhantomData };
        if !lines.advance()? {
            return Err(EvidenceError::invalid(lines.path, "is empty"));
        }
        Stamp::check(&lines.line, kind, &lines.path)?;
        Ok(lines)
    }

    /// Reads the next line into `self.line`. Returns false at the end.
    fn advance(&mut self) -> Result<bool> {
        let Some(input) = &mut self.input else { return Ok(false) };
        self.line.clear();
        self.number += 1;
        match input.take(MAX_RECORD).read_until(b'\n', &mut self.line) {
            Ok(0) => Ok(false),
            Ok(_) if self.line.ends_with(b"\n") => Ok(true),
            Ok(len) if len as u64 == MAX_RECORD => Err(self.fail("longer than the limit of 16 MiB")),
            Ok(_) => Err(self.fail("cut short")),
            Err(error) => Err(self.fail(error)),
        }
    }

    fn fail(&mut self, why: impl std::fmt::Display) -> EvidenceError {
        self.input = None;
        EvidenceError::invalid(&self.path, format!("line {}: {why}", self.number))
    }
}

impl<T: DeserializeOwned> Iterator for Lines<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        match self.advance() {
            Ok(true) => Some(json::parse(&self.line).map_err(|error| self.fail(error))),
            Ok(false) => None,
            Err(error) => Some(Err(error)),
        }
    }
}

/// Writes compressed JSON Lines.
pub struct LinesWriter<W: Write>(BufWriter<zstd::Encoder<'static, W>>);

impl<W: Write> LinesWriter<W> {
    /// Starts a file with the stamp of `kind`.
    pub fn new(out: W, kind: &str) -> io::Result<Self> {
        let mut writer = Self(BufWriter::new(zstd::Encoder::new(out, COMPRESSION_LEVEL)?));
        writer.push(&Stamp::new(kind))?;
        Ok(writer)
    }

    /// Adds a record.
    pub fn push(&mut self, record: &impl Serialize) -> io::Result<()> {
        self.0.write_all(&line(record)?)
    }

    /// Ends the file.
    pub fn finish(self) -> io::Result<W> {
        self.0.into_inner()?.finish()
    }
}

/// Returns a record as a line. One that is too long to be read back is refused now.
pub(crate) fn line(record: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(record)?;
    line.push(b'\n');
    if line.len() as u64 > MAX_RECORD {
        return Err(io::Error::other("a record is longer than the limit of 16 MiB"));
    }
    Ok(line)
}
