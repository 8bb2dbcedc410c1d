//! `scathe report`.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use scathe_evidence::At;
use scathe_report::{Evidence, ReportError, readers};
use scathe_text::Escaped;

use crate::failure::{Exit, Failure, Outcome};
use crate::jobs::Job;
use crate::terminal;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  scathe report scathe.out/audit-1 --out report.html
  scathe report scathe.out/audit-1 --format jsonl | jq 'select(.outcome == \"crash\")'")]
pub struct Args {
    /// A finished evidence folder
    dir: PathBuf,

    /// What to write [default: by the ending of --out, or else text]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,

    /// Write to this file instead of stdout
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// For junit: skip the findings that this older run has too, instead of failing them
    #[arg(long, value_name = "DIR")]
    baseline: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Jsonl,
    Csv,
    Junit,
    Html,
}

impl Format {
    fn of_file(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "json" => Some(Self::Json),
            "jsonl" => Some(Self::Jsonl),
            "csv" => Some(Self::Csv),
            "xml" => Some(Self::Junit),
            "html" | "htm" => Some(Self::Html),
            _ => None,
        }
    }
}

pub fn run(args: Args) -> Outcome {
    let format = args.format.or_else(|| Format::of_file(args.out.as_deref()?)).unwrap_or(Format::Text);
    if args.baseline.is_some() && format != Format::Junit {
        return Err(Failure::usage(
            "--baseline applies only to --format junit; `scathe diff OLD NEW` compares two runs",
        ));
    }
    let evidence = Evidence::open(&args.dir)?;
    let baseline = args.baseline.as_deref().map(Evidence::open).transpose()?;
    let alone = evidence.alone().map(|folder| Job::of(folder).map(|job| (job, folder))).transpose()?;
    let render = |out: &mut dyn Write| match (format, alone) {
        (Format::Html, _) => scathe_report::html(&evidence, out),
        (Format::Junit, _) => scathe_report::junit(&evidence, baseline.as_ref(), out),
        (Format::Text, Some((job, folder))) => (job.text)(folder, out),
        (Format::Json, Some((job, folder))) => (job.json)(folder, out),
        (Format::Jsonl, Some((job, folder))) => (job.jsonl)(folder, out),
        (Format::Csv, Some((job, folder))) => (job.csv)(folder, out),
        (Format::Text, None) => readers::text(&evidence, out),
        (Format::Json, None) => readers::json(&evidence, out),
        (Format::Jsonl, None) => readers::jsonl(&evidence, out),
        (Format::Csv, None) => readers::csv(&evidence, out),
    };
    match &args.out {
        Some(path) => {
            keep_out_of_evidence(path)?;
            save(path, |file| match format {
                Format::Text => render(&mut anstream::StripStream::new(file)),
                _ => buffered(file, render),
            })?;
        }
        None if format == Format::Text => terminal::styled(render)?,
        None => match buffered(io::stdout().lock(), render) {
            Err(ReportError::Write(error)) if error.kind() == io::ErrorKind::BrokenPipe => {}
            rendered => rendered?,
        },
    }
    Ok(Exit::Done)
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
    const OWN: [&str; 9] = [
        "plan.json",
        "origin.json",
        "summary.json",
        "seal.json",
        "controls.jsonl",
        "baseline",
        "inputs",
        "shards",
        "cases",
    ];
    let real = resolved(path);
    let is_own = |part: &Path| {
        OWN.iter().any(|name| part.ends_with(name)) && part.with_file_name("plan.json").exists()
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
