//! An assembly in memory, ready to be written as an archive.

use std::io::{self, Write};
use std::path::Path;

use crate::archive::fasta::{self, Contig, FastaError};

pub(crate) const LINE_WIDTH: usize = 60;

/// The contigs of one FASTA file.
#[derive(Debug)]
pub struct Assembly {
    pub(crate) sample: String,
    contigs: Vec<Contig>,
    bases: Vec<u8>,
}

impl Assembly {
    /// Reads the first `most_bases` of a FASTA file as the named sample. The rest takes no memory.
    pub fn read(sample: &str, path: &Path, most_bases: u64) -> Result<Self, FastaError> {
        let mut start = Start { bases: Vec::new(), most: most_bases };
        let mut contigs = fasta::scan_file(path, &mut start)?;
        let mut left = most_bases;
        contigs.retain_mut(|contig| {
            contig.bases = contig.bases.min(left);
            left -= contig.bases;
            contig.bases > 0
        });
        Ok(Self { sample: sample.into(), contigs, bases: start.bases })
    }

    /// Each contig's name and bases.
    pub(crate) fn sequences(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.contigs.iter().scan(self.bases.as_slice(), |rest, contig| {
            Some((contig.name.as_str(), rest.split_off(..contig.bases as usize)?))
        })
    }

    /// The assembly as FASTA in one fixed style, so that how the input was saved changes no archive.
    pub(crate) fn text(&self) -> Vec<u8> {
        let mut text = Vec::new();
        for (name, bases) in self.sequences() {
            text.extend_from_slice(format!(">{name}\n").as_bytes());
            for line in bases.chunks(LINE_WIDTH) {
                text.extend_from_slice(line);
                text.push(b'\n');
            }
        }
        text
    }
}

/// Keeps the first bases that it is given.
struct Start {
    bases: Vec<u8>,
    most: u64,
}

impl Write for Start {
    fn write(&mut self, bases: &[u8]) -> io::Result<usize> {
        let kept = (self.most - self.bases.len() as u64).min(bases.len() as u64);
        self.bases.extend_from_slice(&bases[..kept as usize]);
        Ok(bases.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The sample name that `agc create` gives a file: its name without the last extension or any FASTA one.
pub fn sample_name(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let mut name = &*stem;
    while let Some(shorter) = [".fna", ".gz", ".fa", ".fasta"]
        .iter()
        .find_map(|suffix| name.strip_suffix(suffix).filter(|shorter| !shorter.is_empty()))
    {
        name = shorter;
    }
    name.into()
}
