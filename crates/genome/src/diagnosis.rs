//! Why a native reader's control failed, in contigs and bases.

use scathe_engine::{JobError, Result};
use scathe_evidence::audit::Request;
use scathe_evidence::{At, Extent, Folder};
use scathe_process::Answer;
use scathe_text::message;

/// The control's error for a reader that did not accept the undamaged archive.
pub(crate) fn explain_failure(answer: &Answer) -> JobError {
    JobError::Control(message! {
        "the reader could not fetch every contig from the undamaged archive (" (answer.ending.to_string())
        "). Check that the archive is intact, and that its indexes were made from it."
        (answer.stderr_excerpt())
    })
}

/// Fails the control at the first base of `output` that is not the truth's.
pub(crate) fn explain_difference(folder: &Folder, truth: &Extent, output: &Extent) -> Result<()> {
    let Some(at) = output.first_difference(truth).at(folder.path())? else { return Ok(()) };
    let mut place = "after the last contig".into();
    let mut start = 0_u64;
    for request in folder.lines(&format!("inputs/{}", Request::FILE), Request::KIND)? {
        let Request { contig, bases, sample, .. } = request?;
        if at - start < bases {
            let sample = sample.map_or(String::new(), |sample| format!(" of sample {sample}"));
            place = format!("at position {} of contig {contig}{sample}", at - start + 1);
            break;
        }
        start += bases;
    }
    let base = |bases: &Extent| {
        let shown = |byte: &u8| format!("'{}'", byte.escape_ascii());
        bases.read(at, 1).map(|read| read.first().map_or("nothing".into(), shown)).at(folder.path())
    };
    Err(JobError::Control(message! {
        "{place}, the FASTA has " (base(truth)?) " and the undamaged archive gives " (base(output)?)
        ". Either the archive or its index was made from other sequence, or the format cannot hold that "
        "base; pass the FASTA that it was made from."
    }))
}
