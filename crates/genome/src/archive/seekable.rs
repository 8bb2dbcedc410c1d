//! Seekable zstd through the C code in zstd's `contrib/seekable_format`.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::Path;

use zstd_safe::seekable::{Seekable, SeekableCStream};
use zstd_safe::{InBuffer, OutBuffer};

use crate::archive::error::{ArchiveError, Result};
use crate::archive::fasta::{self, FastaError};
use crate::archive::listing::{ArchivedContig, Deliver, Listing};

/// zstd's default.
pub(crate) const LEVEL: i32 = 3;
/// About a BGZF block, so that both formats decode as much to reach a base.
pub(crate) const FRAME_BYTES: u32 = 64 << 10;

fn failed(code: zstd_safe::ErrorCode) -> ArchiveError {
    ArchiveError::new(format!("zstd: {}", zstd_safe::get_error_name(code)))
}

/// The format has no index of names, so this scans the decompressed text.
pub(crate) fn list(archive: &Path) -> Result<Listing> {
    if let Err(code) = Seekable::create().init_advanced(Box::new(File::open(archive)?)) {
        let cause = failed(code);
        return Err(ArchiveError::new(format!("no seek table ({cause}); plain `zstd` does not write one")));
    }
    let text = || zstd::Decoder::new(File::open(archive)?);
    let entry =
        |contig: fasta::Contig| ArchivedContig { sample: None, contig: contig.name, span: Some(contig.span) };
    match fasta::scan(BufReader::with_capacity(128 << 10, text()?), &mut io::sink()) {
        Ok(contigs) => Ok(Listing::Contigs(contigs.into_iter().map(entry).collect())),
        Err(FastaError::NoHeader(1)) => Ok(Listing::Bare(io::copy(&mut text()?, &mut io::sink())?)),
        Err(error) => Err(ArchiveError::new(format!("the text in it {error}"))),
    }
}

pub(crate) fn fetch(archive: &Path, entries: &[ArchivedContig], deliver: Deliver) -> Result<()> {
    let mut archive = Seekable::create().init_advanced(Box::new(File::open(archive)?)).map_err(failed)?;
    for span in entries.iter().filter_map(|entry| entry.span.as_ref()) {
        let mut text = vec![0; span.end.saturating_sub(span.start) as usize];
        let length = archive.decompress(text.as_mut_slice(), span.start).map_err(failed)?;
        text.truncate(length);
        text.retain(|byte| !matches!(byte, b'\n' | b'\r' | b' ' | b'\t'));
        deliver(&mut text)?;
    }
    Ok(())
}

pub(crate) fn write(text: &[u8], checksums: bool, archive: &Path) -> Result<()> {
    let mut stream = SeekableCStream::create();
    stream.init(LEVEL, checksums, FRAME_BYTES).map_err(failed)?;
    let mut input = InBuffer::around(text);
    let mut packed = Vec::new();
    let mut buffer = vec![0; 128 << 10];
    loop {
        let mut output = OutBuffer::around(buffer.as_mut_slice());
        let finished = if input.pos() < text.len() {
            stream.compress_stream(&mut output, &mut input).map(|_| false)
        } else {
            stream.end_stream(&mut output).map(|left| left == 0)
        };
        packed.extend_from_slice(output.as_slice());
        if finished.map_err(failed)? {
            return Ok(fs::write(archive, packed)?);
        }
    }
}
