//! `scathe report`.

use std::io::Write;
use std::path::{Path, PathBuf};

use scathe_audit::compare::{Comparison, readers};
use scathe_engine::report::html::evidence_page;
use scathe_engine::report::{Evidence, ReportError, junit};
use scathe_text::{Flag, message};

use crate::failure::{Exit, Failure, Outcome};
use crate::{evidence, output};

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

    /// Write to this file instead of stdout. It may be an earlier report
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// An older run. For html, show what changed; for junit, skip the findings that it has too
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
    if args.baseline.is_some() && !matches!(format, Format::Junit | Format::Html) {
        return Err(Failure::usage(message! {
            (Flag::Baseline) " applies only to " (Flag::Format) " junit and html; " ["scathe diff OLD NEW"]
            " compares two runs"
        }));
    }
    let evidence = evidence::open(&args.dir)?;
    let baseline = args.baseline.as_deref().map(evidence::open).transpose()?;
    let quoted = evidence.parts().chain(baseline.iter().flat_map(Evidence::parts)).map(|(_, folder)| folder);
    output::write(args.out.as_deref(), quoted, format == Format::Text, |out| {
        render(&evidence, baseline.as_ref(), format, out)
    })?;
    Ok(Exit::Done)
}

fn render(
    evidence: &Evidence,
    baseline: Option<&Evidence>,
    format: Format,
    out: &mut dyn Write,
) -> Result<(), ReportError> {
    let job = evidence.job();
    match (format, evidence.alone()) {
        (Format::Junit, _) => junit(evidence, baseline, out),
        (Format::Text, Some(folder)) => job.report(folder, scathe_engine::Format::Text, out),
        (Format::Json, Some(folder)) => job.report(folder, scathe_engine::Format::Json, out),
        (Format::Jsonl, Some(folder)) => job.report(folder, scathe_engine::Format::Jsonl, out),
        (Format::Csv, Some(folder)) => job.report(folder, scathe_engine::Format::Csv, out),
        (Format::Html, Some(folder)) => {
            let results = job.results(folder)?;
            evidence_page(evidence, baseline, &results.subject(), &results.html()?, out)
        }
        // The folder holds a set of audits.
        (Format::Text, None) => readers::text(evidence, out),
        (Format::Json, None) => readers::json(evidence, out),
        (Format::Jsonl, None) => readers::jsonl(evidence, out),
        (Format::Csv, None) => readers::csv(evidence, out),
        (Format::Html, None) => {
            let content = Comparison::of([evidence])?.section()?;
            evidence_page(evidence, baseline, "readers compared", &content, out)
        }
    }
}
