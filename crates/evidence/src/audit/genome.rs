//! What a plan stores about a genome archive that a native reader reads.

use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{At, Result};
use crate::lines::Lines;
use crate::text::Text;

/// Where the truth came from, and what read the archive.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Genome {
    /// The FASTA files, in frozen order. AGC is asked for the contigs of all, other formats for the first's.
    pub fasta: Vec<Fasta>,
    /// The contigs in the archive that no FASTA file names, and that are therefore never read.
    pub unrequested: u64,
    /// The versions that the reader's libraries report.
    pub versions: BTreeMap<String, String>,
    /// The settings that the archive was built with, as far as they are known.
    pub built_with: BTreeMap<String, String>,
}

/// A FASTA file.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fasta {
    /// Its file name.
    pub name: Text,
    /// The name in `inputs/` of its unchanged copy.
    pub input: String,
}

/// A complete contig that the reader is asked for. The truth is the bases of all requests, in their order.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Request {
    /// The first word of its header.
    pub contig: String,
    /// Its length in the FASTA.
    pub bases: u64,
    /// In AGC, the sample that it belongs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sample: Option<String>,
    /// In seekable zstd, its bytes in the decompressed stream.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub span: Option<Range<u64>>,
}

impl Request {
    /// The name of the list of requests, both in `inputs/` and as a sidecar.
    pub const FILE: &str = "requests.jsonl.zst";
    /// The list's stamp.
    pub const KIND: &str = "requests";

    /// Reads the list in a folder.
    pub fn list_in(folder: &Path) -> Result<Lines<Self>> {
        let path = folder.join(Self::FILE);
        Lines::open(File::open(&path).at(&path)?, path, Self::KIND)
    }
}
