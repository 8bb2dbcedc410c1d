//! `scathe compare`.

mod list;

use std::io::Write;
use std::path::{Path, PathBuf};

use scathe_audit::compare::Comparison;
use scathe_engine::report::Evidence;

use crate::failure::{Exit, Outcome};
use crate::options::RunOptions;
use crate::{evidence, output};

pub use list::LARGEST_LIST;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  scathe compare scathe.out/audit-1 scathe.out/audit-2
  scathe compare --run pairs.txt --out ranking.html

Each line of the list holds the arguments of one audit, after a name if you like:
  rows.gz -- gzip -dc {}
  parquet: rows.parquet --python pyarrow.parquet:read_table

Exits 0 whatever the verdicts, and 11 if the control of a listed audit failed.")]
pub struct Args {
    /// Finished audits, or folders that hold several
    #[arg(value_name = "DIR", required_unless_present = "list")]
    dirs: Vec<PathBuf>,

    /// First run the audits in this list
    #[arg(long = "run", value_name = "FILE")]
    list: Option<PathBuf>,

    /// The folder for their evidence, new or empty [default: a new one under scathe.out/]
    #[arg(long, value_name = "DIR", requires = "list")]
    evidence: Option<PathBuf>,

    /// What to write [default: by the ending of --out, or else text]
    #[arg(long, value_enum, ignore_case = true, conflicts_with = "json")]
    format: Option<Format>,

    /// Write to this file instead of stdout
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    #[command(flatten)]
    run: RunOptions,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Csv,
    #[value(alias = "htm")]
    Html,
}

fn format_of(path: &Path) -> Option<Format> {
    clap::ValueEnum::from_str(path.extension()?.to_str()?, true).ok()
}

pub fn run(args: Args) -> Outcome {
    let usual = if args.run.json {
        Format::Json
    } else {
        args.out.as_deref().and_then(format_of).unwrap_or(Format::Text)
    };
    let format = args.format.unwrap_or(usual);
    // This is checked first, so that a bad --out wastes no run.
    if let Some(out) = &args.out {
        output::check(out)?;
    }

    let mut all = args.dirs.iter().map(|dir| evidence::open(dir)).collect::<Result<Vec<_>, _>>()?;
    let mut exit = Exit::Done;
    if let Some(list) = &args.list {
        let (audits, their_exit) = list::run(list, args.evidence, &args.run)?;
        all.push(audits);
        exit = their_exit;
    }

    let comparison = Comparison::of(&all)?;
    let quoted = all.iter().flat_map(Evidence::parts).map(|(_, folder)| folder);
    output::write(args.out.as_deref(), quoted, format == Format::Text, |out: &mut dyn Write| match format {
        Format::Text => comparison.text(out),
        Format::Json => comparison.json(out),
        Format::Csv => comparison.csv(out),
        Format::Html => comparison.html(out),
    })?;
    Ok(exit)
}
