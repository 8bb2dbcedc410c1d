//! AGC through ragc, the Rust port.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use ragc_core::{Decompressor, DecompressorConfig, StreamingQueueCompressor, StreamingQueueConfig};

use crate::archive::assembly::Assembly;
use crate::archive::error::{ArchiveError, Result};
use crate::archive::listing::{ArchivedContig, Deliver, first_word};

pub(crate) const VERSION: &str = "0.1.1";
/// The bases that AGC can store, in the order of their codes.
const ALPHABET: &[u8; 16] = b"ACGTNRYSWKMBDHVU";

/// ragc's defaults. More threads would make the archive's bytes depend on their timing.
fn config() -> StreamingQueueConfig {
    StreamingQueueConfig { num_threads: 1, verbosity: 0, ..StreamingQueueConfig::default() }
}

pub(crate) fn settings() -> Vec<(&'static str, String)> {
    let config = config();
    vec![
        ("writer", format!("ragc-core {VERSION}")),
        ("kmer", config.k.to_string()),
        ("segment_bases", config.segment_size.to_string()),
        ("min_match", config.min_match_len.to_string()),
        ("level", config.compression_level.to_string()),
    ]
}

fn open(archive: &Path) -> Result<Decompressor> {
    let path = archive.to_str().ok_or_else(|| ArchiveError::new("ragc opens only names that are UTF-8"))?;
    Decompressor::open(path, DecompressorConfig { verbosity: 0 }).map_err(ArchiveError::new)
}

pub(crate) fn list(archive: &Path) -> Result<Vec<ArchivedContig>> {
    let mut archive = open(archive)?;
    let mut entries = Vec::new();
    for sample in archive.list_samples() {
        for header in archive.list_contigs(&sample).map_err(ArchiveError::new)? {
            entries.push(ArchivedContig {
                sample: Some(sample.clone()),
                contig: first_word(&header).into(),
                span: None,
            });
        }
    }
    Ok(entries)
}

pub(crate) fn fetch(archive: &Path, entries: &[ArchivedContig], deliver: Deliver) -> Result<()> {
    let mut archive = open(archive)?;
    for entries in entries.chunk_by(|one, next| one.sample == next.sample) {
        let sample = entries[0].sample.as_deref().unwrap_or_default();
        // `agc create` stores whole headers, and ragc matches nothing less.
        let headers = archive.list_contigs(sample).map_err(ArchiveError::new)?;
        let by_name: HashMap<_, _> = headers.iter().map(|header| (first_word(header), header)).collect();
        for entry in entries {
            let header = by_name.get(&*entry.contig).copied().unwrap_or(&entry.contig);
            let mut bases = archive.get_contig(sample, header).map_err(ArchiveError::new)?;
            // ragc's own FASTA output also shows an unknown code as N.
            bases.iter_mut().for_each(|code| *code = *ALPHABET.get(usize::from(*code)).unwrap_or(&b'N'));
            deliver(&mut bases)?;
        }
    }
    archive.close().map_err(ArchiveError::new)
}

/// Follows the steps of `ragc create`: the first assembly is the reference, and is finished before the rest.
pub(crate) fn write(assemblies: &[Assembly], archive: &Path) -> Result<()> {
    let config = config();
    let Some(reference) = assemblies.first() else { return Ok(()) };
    let contigs = reference.sequences().map(|(_, bases)| encode(bases)).collect::<Result<Vec<_>>>()?;
    let (splitters, ..) = ragc_core::determine_splitters(&contigs, config.k, config.segment_size);
    let mut writer =
        StreamingQueueCompressor::with_splitters(archive, config, splitters).map_err(ArchiveError::new)?;
    for (number, assembly) in assemblies.iter().enumerate() {
        for (name, bases) in assembly.sequences() {
            writer.push(assembly.sample.clone(), name.into(), encode(bases)?).map_err(ArchiveError::new)?;
        }
        if number == 0 {
            writer
                .drain()
                .and_then(|()| writer.sync_and_flush(&assembly.sample))
                .map_err(ArchiveError::new)?;
        }
    }
    writer.finalize().map_err(ArchiveError::new)
}

pub(crate) fn code(base: u8) -> Option<u8> {
    static CODES: LazyLock<[Option<u8>; 256]> = LazyLock::new(|| {
        std::array::from_fn(|base| {
            (0..).zip(ALPHABET).find(|&(_, &known)| usize::from(known) == base).map(|(code, _)| code)
        })
    });
    CODES[usize::from(base)]
}

fn encode(bases: &[u8]) -> Result<Vec<u8>> {
    let unknown = |base: u8| ArchiveError::new(format!("AGC has no code for the base {}", char::from(base)));
    bases.iter().map(|&base| code(base).ok_or_else(|| unknown(base))).collect()
}
