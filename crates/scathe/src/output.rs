//! Where a report goes: to stdout, or to a file that appears whole.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use scathe_engine::report::ReportError;
use scathe_evidence::{At, Audience, Folder, out_folder, resolved};
use scathe_text::{Escaped, Flag, message};

use crate::failure::Failure;
use crate::recognise::{TELLING_BYTES, is_report};
use crate::replace::Replacement;
use crate::{interrupt, terminal};

/// Writes a report to `path`, or else to stdout.
///
/// `quoted` is the evidence that it is made from: only those who can read that can read the file. `is_styled` says
/// that the report holds colours, which only a terminal gets.
pub fn write<'a>(
    path: Option<&Path>,
    quoted: impl Iterator<Item = &'a Folder>,
    is_styled: bool,
    render: impl FnOnce(&mut dyn Write) -> Result<(), ReportError>,
) -> Result<(), Failure> {
    match path {
        Some(path) => {
            check(path)?;
            let audience = Audience::of(quoted.flat_map(Folder::sources), path);
            save(path, audience, |file| {
                if is_styled { render(&mut anstream::StripStream::new(file)) } else { buffered(file, render) }
            })
        }
        None if is_styled => terminal::styled(render),
        None => match buffered(io::stdout().lock(), render) {
            Err(ReportError::Write(error)) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            rendered => Ok(rendered?),
        },
    }
}

fn buffered(
    out: impl Write,
    render: impl FnOnce(&mut dyn Write) -> Result<(), ReportError>,
) -> Result<(), ReportError> {
    let mut out = BufWriter::with_capacity(64 << 10, out);
    render(&mut out)?;
    Ok(out.flush()?)
}

/// Refuses a path at which a report would take the place of anything but an earlier report.
pub fn check(path: &Path) -> Result<(), Failure> {
    // A device, a pipe or an open descriptor is written to, and not replaced.
    if !path.is_file() && path.exists() || descriptor(path).is_some() {
        return Ok(());
    }
    keep_out_of_evidence(path)?;
    let mut start = Vec::new();
    if path.exists() {
        File::open(path).and_then(|file| file.take(TELLING_BYTES).read_to_end(&mut start)).at(path)?;
    }
    if start.is_empty() || is_report(&start) {
        return Ok(());
    }
    Err(Failure::usage(message! {
        (path.escaped()) " exists and is no report of scathe's, so it is not replaced; choose another "
        (Flag::Out) ", or remove it"
    }))
}

/// A report may lie beside a folder's own files, but not in place of one or among them.
fn keep_out_of_evidence(path: &Path) -> Result<(), Failure> {
    let real = resolved(path);
    let is_own = |part: &Path| {
        Folder::NAMES.iter().any(|name| part.ends_with(name)) && part.with_file_name("plan.json").exists()
    };
    if real.ancestors().any(is_own) {
        return Err(Failure::usage(message! {
            (path.escaped()) " is inside the evidence, which is never changed; choose another " (Flag::Out)
        }));
    }
    Ok(())
}

/// The entry of /proc that a path such as /dev/stdout leads to, if it names an open descriptor.
fn descriptor(path: &Path) -> Option<PathBuf> {
    let mut path = std::path::absolute(path).ok()?;
    // Linux follows at most 40 links, which also ends a circle of them.
    for _ in 0..40 {
        let folder = resolved(path.parent()?);
        if folder.starts_with("/proc") && folder.ends_with("fd") {
            return Some(folder.join(path.file_name()?));
        }
        path = folder.join(path.read_link().ok()?);
    }
    None
}

/// Opens a device, a pipe or an open descriptor. None for a path that is, or will be, an ordinary file.
fn open_stream(path: &Path) -> io::Result<Option<File>> {
    let own = resolved("/proc/self/fd".as_ref());
    // Opened anew, a redirected stdout would have a position of its own, and the shell would write over the report.
    Ok(match descriptor(path) {
        Some(entry) if entry == own.join("1") => Some(io::stdout().as_fd().try_clone_to_owned()?.into()),
        Some(entry) if entry == own.join("2") => Some(io::stderr().as_fd().try_clone_to_owned()?.into()),
        Some(_) => Some(File::options().append(true).open(path)?),
        None if path.exists() && !path.is_file() => Some(File::options().write(true).open(path)?),
        None => None,
    })
}

/// Replaces a file only once the new one is whole.
fn save(
    path: &Path,
    audience: Audience,
    render: impl FnOnce(&mut (dyn Write + 'static)) -> Result<(), ReportError>,
) -> Result<(), Failure> {
    if let Some(mut stream) = open_stream(path).at(path)? {
        return match render(&mut stream) {
            Err(ReportError::Write(error)) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            rendered => name_the_file(rendered, path),
        };
    }
    let stop = interrupt::watch()?;
    if let Some(folder) = resolved(path).parent() {
        out_folder::make(folder, Audience::Everyone).at(path)?;
    }
    let mut out = Stoppable { replacement: Replacement::begin(path, audience).at(path)?, stop };
    let rendered = render(&mut out);
    if out.stop.load(Ordering::Relaxed) {
        return Err(Failure::new(
            interrupt::exit(),
            format!("interrupted; {} was not written", path.escaped()),
        ));
    }
    name_the_file(rendered, path)?;
    Ok(out.replacement.finish().at(path)?)
}

fn name_the_file(rendered: Result<(), ReportError>, path: &Path) -> Result<(), Failure> {
    match rendered {
        Err(ReportError::Write(error)) => Ok(Err(error).at(path)?),
        rendered => Ok(rendered?),
    }
}

/// A file whose writes fail after Ctrl-C, which ends a long report.
struct Stoppable {
    replacement: Replacement,
    stop: Arc<AtomicBool>,
}

impl Write for Stoppable {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.stop.load(Ordering::Relaxed) {
            return Err(io::Error::other("interrupted"));
        }
        self.replacement.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.replacement.file.flush()
    }
}
