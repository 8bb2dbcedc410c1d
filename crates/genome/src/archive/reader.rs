//! The native readers, and the archives that `scathe genome` builds for them.

use std::str::FromStr;

use crate::archive::{htslib, ragc, seekable};

/// A library that reads one archive format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NativeReader {
    /// htslib on plain FASTA.
    Faidx,
    /// htslib on BGZF.
    Bgzf,
    /// The C reader of zstd's seekable format.
    ZstdSeekable,
    /// The Rust AGC reader.
    Ragc,
    /// The C++ AGC reader.
    Agc,
}

impl NativeReader {
    /// Every reader.
    pub const ALL: [Self; 5] = [Self::Faidx, Self::Bgzf, Self::ZstdSeekable, Self::Ragc, Self::Agc];

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Faidx => "faidx",
            Self::Bgzf => "bgzf",
            Self::ZstdSeekable => "zstd-seekable",
            Self::Ragc => "ragc",
            Self::Agc => "agc",
        }
    }

    /// What is added to an archive's file name to name each of its indexes.
    pub fn index_suffixes(self) -> &'static [&'static str] {
        match self {
            Self::Faidx => &[".fai"],
            Self::Bgzf => &[".fai", ".gzi"],
            Self::ZstdSeekable | Self::Ragc | Self::Agc => &[],
        }
    }

    /// Whether one archive holds every assembly.
    pub fn holds_cohort(self) -> bool {
        matches!(self, Self::Ragc | Self::Agc)
    }

    /// The index of the first of these upper-case bases that the format has no code for.
    pub fn first_unheld(self, bases: &[u8]) -> Option<usize> {
        if self.holds_cohort() { bases.iter().position(|&base| ragc::code(base).is_none()) } else { None }
    }
}

impl FromStr for NativeReader {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::ALL.into_iter().find(|reader| reader.name().eq_ignore_ascii_case(name)).ok_or("no such reader")
    }
}

/// A reader, and one way to build its archive: a row of the comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variant {
    /// The row's name, and its folder's.
    pub name: &'static str,
    /// The reader.
    pub reader: NativeReader,
    /// How the archive's file name ends.
    pub extension: &'static str,
    pub(crate) checksums: bool,
}

impl Variant {
    /// Every row.
    pub const ALL: [Self; 6] = [
        Self::new("faidx", NativeReader::Faidx, "fa"),
        Self::new("bgzf", NativeReader::Bgzf, "fa.gz"),
        Self::new("zstd-seekable", NativeReader::ZstdSeekable, "fa.zst"),
        Self {
            checksums: true,
            ..Self::new("zstd-seekable-checksums", NativeReader::ZstdSeekable, "checksums.fa.zst")
        },
        Self::new("ragc", NativeReader::Ragc, "agc"),
        Self::new("agc", NativeReader::Agc, "agc"),
    ];

    const fn new(name: &'static str, reader: NativeReader, extension: &'static str) -> Self {
        Self { name, reader, extension, checksums: false }
    }

    /// The row with that name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|variant| variant.name == name)
    }

    /// The settings that the archive is built with.
    pub fn settings(self) -> Vec<(&'static str, String)> {
        let mut settings = match self.reader {
            NativeReader::Faidx => vec![("writer", "scathe".into())],
            NativeReader::Bgzf => vec![("writer", "htslib".into()), ("level", htslib::LEVEL.to_string())],
            NativeReader::ZstdSeekable => vec![
                ("writer", "zstd".into()),
                ("level", seekable::LEVEL.to_string()),
                ("frame_bytes", seekable::FRAME_BYTES.to_string()),
                ("frame_checksums", self.checksums.to_string()),
            ],
            NativeReader::Ragc | NativeReader::Agc => ragc::settings(),
        };
        if !self.reader.holds_cohort() {
            settings.push(("line_width", crate::archive::assembly::LINE_WIDTH.to_string()));
        }
        settings
    }
}
