//! Scans FASTA files into the truth.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use scathe_engine::{JobError, Result};
use scathe_evidence::EvidenceError;
use scathe_evidence::audit::input;
use scathe_text::{Escaped, Flag, message};

use crate::archive::NativeReader;
use crate::archive::fasta::{self, Contig, FastaError};
use crate::protocol::axis5;

/// The contigs of one file.
pub(super) struct Scanned {
    /// The file as the user named it.
    pub path: PathBuf,
    pub contigs: Vec<Contig>,
}

/// Joins the bases of the files that one reader is asked for.
pub(super) struct Truth<'a> {
    out: &'a mut dyn Write,
    reader: NativeReader,
    stop: &'a AtomicBool,
    most: u64,
    bases: u64,
    /// The offset of the first base that the format has no code for, and the base.
    unheld: Option<(u64, u8)>,
    assemblies: Vec<Scanned>,
}

impl<'a> Truth<'a> {
    pub fn new(out: &'a mut dyn Write, reader: NativeReader, protocol: bool, stop: &'a AtomicBool) -> Self {
        let most = if protocol { axis5::MOST_OUTPUT_BYTES } else { u64::MAX };
        Self { out, reader, stop, most, bases: 0, unheld: None, assemblies: Vec::new() }
    }

    /// Counts the bases of earlier files towards the bound.
    pub fn start_at(&mut self, bases: u64) {
        self.bases = bases;
    }

    /// Adds the file at `copy`, which messages call `path`.
    pub fn add(&mut self, path: &Path, copy: &Path) -> Result<()> {
        let scanned = fasta::scan_file(copy, self);
        let contigs = scanned.map_err(|cause| match cause {
            _ if self.stop.load(Ordering::Relaxed) => JobError::Interrupted,
            _ if self.bases > self.most => JobError::Usage(message! {
                "with " (path.escaped()) ", the requested output is past the axis5 protocol's bound of 8 MiB "
                "of bases; to run outside the protocol, leave out " (Flag::Protocol) ": "
                ["scathe audit ARCHIVE --reader " (self.reader.name()) " --fasta FASTA..."]
            }),
            FastaError::Read(source) => EvidenceError::Io { path: path.into(), source }.into(),
            FastaError::Write(source) => {
                EvidenceError::Io { path: copy.with_file_name(input::TRUTH), source }.into()
            }
            cause => JobError::Usage(message! { (path.escaped()) " {cause}" }),
        })?;
        self.assemblies.push(Scanned { path: path.into(), contigs });
        Ok(())
    }

    /// The scanned files. Fails the control if the format cannot hold one of their bases.
    pub fn finish(self) -> Result<Vec<Scanned>> {
        let Some((mut offset, base)) = self.unheld else { return Ok(self.assemblies) };
        let mut place = String::new();
        'files: for Scanned { path, contigs } in &self.assemblies {
            for contig in contigs {
                if offset < contig.bases {
                    place = format!(
                        " at position {} of contig {} in {}",
                        offset + 1,
                        contig.name,
                        path.escaped()
                    );
                    break 'files;
                }
                offset -= contig.bases;
            }
        }
        Err(JobError::Control(message! {
            "AGC cannot hold the base '" (char::from(base).to_string()) "'" (place)
            ": it has codes only for A, C, G, T, U and the IUPAC ambiguity letters; replace the base with N, "
            "or use another format"
        }))
    }
}

impl Write for Truth<'_> {
    fn write(&mut self, bases: &[u8]) -> io::Result<usize> {
        if self.unheld.is_none() {
            self.unheld = self.reader.first_unheld(bases).map(|at| (self.bases + at as u64, bases[at]));
        }
        self.bases += bases.len() as u64;
        // An error stops the scanner. `add` then finds out which of the two it was.
        if self.bases > self.most || self.stop.load(Ordering::Relaxed) {
            return Err(io::ErrorKind::Other.into());
        }
        self.out.write_all(bases).map(|()| bases.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
