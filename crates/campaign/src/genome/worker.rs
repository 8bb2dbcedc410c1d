//! The process that reads one case.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use scathe_evidence::audit::Request;
use scathe_genome::{Entry, Library, Reader};

/// Why a worker gave no output, or only some.
#[derive(Debug, thiserror::Error)]
pub enum Unread {
    /// It never reached the archive, so this is the harness's failure.
    #[error("{0}")]
    NotStarted(String),
    /// The library reported an error.
    #[error("{0}")]
    Refused(String),
}

/// Writes the bases that the requests in the current folder ask for to stdout.
pub fn read_case(reader: Reader, archive: &Path, library: Option<&Path>) -> Result<(), Unread> {
    let library = Library::load(reader, library).map_err(|error| Unread::NotStarted(error.to_string()))?;
    let entry = |Request { contig, sample, span, .. }| Entry { sample, contig, span };
    let entries: Vec<_> = Request::list_in(".".as_ref())
        .and_then(|requests| requests.map(|request| request.map(entry)).collect())
        .map_err(|error| Unread::NotStarted(error.to_string()))?;

    let mut out = BufWriter::new(io::stdout().lock());
    let fetched = library.fetch(archive, &entries, &mut out);
    // Partial output is evidence too.
    let flushed = out.flush().map_err(Into::into);
    fetched.and(flushed).map_err(|error| Unread::Refused(error.to_string()))
}
