//! The contigs of an archive, as every library lists and delivers them.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::archive::error::Result;

/// A contig, as an archive is asked for it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ArchivedContig {
    /// In AGC, the sample that it belongs to.
    pub sample: Option<String>,
    /// The first word of its header.
    pub contig: String,
    /// In seekable zstd, which knows no names, its bytes in the decompressed stream.
    pub span: Option<Range<u64>>,
}

/// What an undamaged archive holds.
#[derive(Debug, Serialize, Deserialize)]
pub enum Listing {
    /// Named contigs.
    Contigs(Vec<ArchivedContig>),
    /// This many bytes of bases, with no header among them.
    Bare(u64),
}

/// Takes one contig's bases.
pub(crate) type Deliver<'a> = &'a mut dyn FnMut(&mut [u8]) -> Result<()>;

/// The name of a contig, where an archive stores its whole header.
pub(crate) fn first_word(header: &str) -> &str {
    header.split_ascii_whitespace().next().unwrap_or_default()
}
