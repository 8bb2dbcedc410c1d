//! The process that reads one case.

use std::io::{self, BufWriter, Write};
use std::panic::PanicHookInfo;
use std::path::Path;

use scathe_evidence::audit::Request;

use crate::archive::{ArchivedContig, Library, NativeReader};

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
pub fn read_case(reader: NativeReader, archive: &Path, library: Option<&Path>) -> Result<(), Unread> {
    std::panic::set_hook(Box::new(report_panic));
    let library = Library::load(reader, library).map_err(|error| Unread::NotStarted(error.to_string()))?;
    let entry = |Request { contig, sample, span, .. }| ArchivedContig { sample, contig, span };
    let entries: Vec<_> = Request::list_in(".".as_ref())
        .and_then(|requests| requests.map(|request| request.map(entry)).collect())
        .map_err(|error| Unread::NotStarted(error.to_string()))?;

    let mut out = BufWriter::new(io::stdout().lock());
    let fetched = library.fetch(archive, &entries, &mut out);
    // Partial output is evidence too.
    let flushed = out.flush().map_err(Into::into);
    fetched.and(flushed).map_err(|error| Unread::Refused(error.to_string()))
}

/// Rust's own report has the thread's id, which would give the row another hash in each run, and the folder that
/// scathe was built in, which has no place in evidence that is passed on.
fn report_panic(panic: &PanicHookInfo) {
    let place = panic.location().map(|at| format!("{}:{}", from_its_crate(at.file()), at.line()));
    let place = place.unwrap_or_default();
    let message = panic.payload_as_str().unwrap_or_default();
    // The exit code tells of the panic even if stderr is full.
    let _ = writeln!(io::stderr(), "panicked at {place}: {message}");
}

/// `ragc-core-0.1.1/src/lz_diff.rs`, for a path that ends so.
fn from_its_crate(file: &str) -> &str {
    let folder = file.rsplit_once("/src/").and_then(|(root, _)| root.rfind('/'));
    &file[folder.map_or(0, |slash| slash + 1)..]
}
