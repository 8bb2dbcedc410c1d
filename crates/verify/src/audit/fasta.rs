//! Derives a genome plan's requests and truth from its FASTA files again.
//!
//! The genome crate runs a state machine over bytes. This cuts the text into records at each `>` that is
//! outside a header, and filters what lies between.

use std::collections::HashSet;
use std::io::{self, BufRead, BufReader, Read, Write};

use flate2::bufread::MultiGzDecoder;
use scathe_evidence::audit::{Fasta, Genome, Request, Sidecar, Spec, input};
use scathe_evidence::{At, Folder, Hashing, Reader, ReaderKind};

use crate::mismatch::Result;

/// Names are far shorter. What a header holds past this is a description.
const HEADER_KEPT: usize = 64 << 10;
const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];

/// Checks that the requests are every contig in order, and that the truth is their bases. Returns the phrase that
/// says so, or `None` for a plan without FASTA.
pub(super) fn check(folder: &Folder, spec: &Spec) -> Result<Option<String>> {
    let is_native = spec.reader.kind == ReaderKind::Native;
    let Some(genome) = &spec.genome else {
        ensure!(!is_native, "the plan has a native reader, and no FASTA");
        return Ok(None);
    };
    ensure!(is_native, "the plan has FASTA, and no native reader");
    ensure!(
        spec.protocol.is_none() || genome.unrequested == 0,
        "the protocol requests every contig of the archive, and the plan does not"
    );
    ensure!(spec.sidecars.iter().any(is_the_requests), "the reader is not given inputs/{}", Request::FILE);

    let count = scan(folder, &genome.fasta[..requested_files(genome, &spec.reader)])?;
    let plural = if count == 1 { "" } else { "s" };
    Ok(Some(format!("the truth and {count} request{plural} against a second scan of the FASTA")))
}

fn is_the_requests(sidecar: &Sidecar) -> bool {
    sidecar.name.as_bytes() == Request::FILE.as_bytes() && sidecar.input == Request::FILE
}

/// Holds the requests and the truth to the contigs of some FASTA files, and returns the number of those.
fn scan(folder: &Folder, files: &[Fasta]) -> Result<u64> {
    // This refuses a list that the plan does not anchor.
    folder.input(Request::FILE)?;
    let mut requests = Request::list_in(&folder.path().join("inputs"))?;
    let mut truth = Hashing::new(io::sink());
    let mut count = 0;
    for fasta in files {
        let place = folder.path().join("inputs").join(&fasta.input);
        let mut records = Records::open(BufReader::new(folder.input(&fasta.input)?)).at(&place)?;
        while let Some((name, bases)) = records.next_filled(&mut truth).at(&place)? {
            count += 1;
            let request = requests.next().transpose()?;
            ensure!(
                request.is_some_and(|request| request.contig.as_bytes() == name && request.bases == bases),
                "request {count} is not contig {} of {}, with {bases} bases",
                name.escape_ascii(),
                fasta.name
            );
        }
    }

    ensure!(requests.next().is_none() && count > 0, "the requests are not the {count} contigs of the FASTA");
    let frozen_truth = folder.plan().inputs.get(input::TRUTH);
    ensure!(frozen_truth == Some(&truth.finish().0), "the truth is not the bases of the FASTA");
    Ok(count)
}

/// Returns how many of the FASTA files are requested: the whole cohort for AGC, and the first for other formats.
fn requested_files(genome: &Genome, reader: &Reader) -> usize {
    let cohort = reader.arguments.first().is_some_and(|name| matches!(name.as_bytes(), b"agc" | b"ragc"));
    if cohort { genome.fasta.len() } else { genome.fasta.len().min(1) }
}

struct Records<'a> {
    text: Box<dyn BufRead + 'a>,
    /// Whether a `>` was just read.
    more: bool,
    names: HashSet<Vec<u8>>,
}

impl<'a> Records<'a> {
    fn open(mut file: impl BufRead + 'a) -> io::Result<Self> {
        let text: Box<dyn BufRead> = if file.fill_buf()?.starts_with(GZIP_MAGIC) {
            Box::new(BufReader::with_capacity(64 << 10, MultiGzDecoder::new(file)))
        } else {
            Box::new(file)
        };
        let mut records = Self { text, more: false, names: HashSet::new() };
        match records.body(&mut io::sink())? {
            0 => Ok(records),
            _ => Err(malformed("it has bases before its first header")),
        }
    }

    /// The name and length of the next contig that has bases, which go to `out`.
    fn next_filled(&mut self, out: &mut impl Write) -> io::Result<Option<(Vec<u8>, u64)>> {
        while self.more {
            let name = self.name()?;
            if !self.names.insert(name.clone()) {
                return Err(malformed("it has two contigs of one name"));
            }
            if let bases @ 1.. = self.body(out)? {
                return Ok(Some((name, bases)));
            }
        }
        Ok(None)
    }

    fn name(&mut self) -> io::Result<Vec<u8>> {
        let mut header = Vec::new();
        for byte in self.text.by_ref().bytes() {
            match byte? {
                b'\n' | b'\r' => break,
                byte if header.len() < HEADER_KEPT => header.push(byte),
                _ => {}
            }
        }
        let name = header.split(u8::is_ascii_whitespace).find(|word| !word.is_empty());
        name.map(Vec::from).ok_or_else(|| malformed("it has a header with no name"))
    }

    /// Copies the bases up to the next `>`, and counts them.
    fn body(&mut self, out: &mut impl Write) -> io::Result<u64> {
        let mut count = 0;
        let mut piece = Vec::new();
        self.more = false;
        while !self.more && self.text.by_ref().take(64 << 10).read_until(b'>', &mut piece)? > 0 {
            self.more = piece.pop_if(|last| *last == b'>').is_some();
            piece.retain(|byte| !(byte.is_ascii_whitespace() || is_of_a_bom(*byte)));
            piece.make_ascii_uppercase();
            if !piece.iter().all(|byte| matches!(byte, b'A'..=b'Z' | b'-' | b'*' | b'.')) {
                return Err(malformed("it has a character that is not a base"));
            }
            out.write_all(&piece)?;
            count += piece.len() as u64;
            piece.clear();
        }
        Ok(count)
    }
}

/// Whether a byte is one of UTF-8's byte order mark. Files that were joined can have one in the middle.
fn is_of_a_bom(byte: u8) -> bool {
    matches!(byte, 0xef | 0xbb | 0xbf)
}

fn malformed(why: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, why)
}
