//! Where a report goes: to stdout, or to a file that appears whole.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use scathe_evidence::{At, Folder};
use scathe_report::ReportError;
use scathe_text::Escaped;

use crate::failure::Failure;
use crate::terminal;

/// `is_styled` says that the report holds colours, which only a terminal gets.
pub fn write(
    path: Option<&Path>,
    is_styled: bool,
    render: impl FnOnce(&mut dyn Write) -> Result<(), ReportError>,
) -> Result<(), Failure> {
    match path {
        Some(path) => {
            keep_out_of_evidence(path)?;
            save(path, |file| match is_styled {
                true => render(&mut anstream::StripStream::new(file)),
                false => buffered(file, render),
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

/// A report may lie beside a folder's own files, but not in place of one or among them.
fn keep_out_of_evidence(path: &Path) -> Result<(), Failure> {
    let real = resolved(path);
    let is_own = |part: &Path| {
        Folder::NAMES.iter().any(|name| part.ends_with(name)) && part.with_file_name("plan.json").exists()
    };
    match real.ancestors().any(is_own) {
        true => Err(Failure::usage(format!(
            "{} is inside the evidence, which is never changed; choose another --out",
            path.escaped()
        ))),
        false => Ok(()),
    }
}

/// An absolute path, with links followed as far as it exists.
fn resolved(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    let found = path
        .ancestors()
        .find_map(|start| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?)));
    found.unwrap_or(path).components().collect()
}

/// Replaces a file only once the new one is whole. A device or a pipe is written as it is.
fn save(path: &Path, render: impl FnOnce(&mut File) -> Result<(), ReportError>) -> Result<(), Failure> {
    let render = |file: &mut File| match render(file) {
        Err(ReportError::Write(error)) => Ok(Err(error).at(path)?),
        rendered => Ok::<_, Failure>(rendered?),
    };
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        return render(&mut File::create(path).at(path)?);
    }
    let real = resolved(path);
    let folder = real.parent().unwrap_or(&real);
    let permissions = real.metadata().map_or(Permissions::from_mode(0o666), |old| old.permissions());
    let draft = || tempfile::Builder::new().prefix(".scathe-").permissions(permissions).tempfile_in(folder);
    let mut draft = fs::create_dir_all(folder).and_then(|()| draft()).at(path)?;
    render(draft.as_file_mut())?;
    Ok(draft.persist(&real).map(drop).map_err(io::Error::from).at(path)?)
}
